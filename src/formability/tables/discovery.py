"""The table files under a data directory."""

import filecmp
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from formability.errors import UserError
from formability.tables.file_types import (
    CONTAINER_SUFFIXES,
    DOCUMENT_SUFFIXES,
    LOCK_FILE_PREFIX,
    TABLE_SUFFIXES,
)

TEXT_SUFFIXES = (".md", ".py", ".ipynb", ".ini", ".log", ".vtu", ".dynain")
SAMPLE_BYTES = 8192
_NUMERIC_ROW = re.compile(rb"\d[\"']?[,;\t| ]+[\"']?[-+.]?\d")


def list_table_files(path: Path | str, notes: list[str] | None = None) -> list[Path]:
    """Return `path` if it is a file, or else the table files in it and its subdirectories, sorted by path.

    Each other file is named in `notes`, except hidden files, READMEs and Excel's lock files.
    """
    path, notes = Path(path), [] if notes is None else notes
    if not path.is_dir():
        return [path]
    files = []
    for file in sorted(_iter_files(path, notes)):
        if _is_table_file(file):
            files.append(file)
        else:
            notes.append(f"{get_relative_name(file, path)} is not a table: not read.")
    if not files:
        raise UserError(f"{path} holds no CSV file or workbook. Put your tables there.")
    return files


def get_relative_name(file: Path, source: Path) -> str:
    """Return the POSIX path of `file` relative to the directory `source`, or its name if it is `source`."""
    return file.name if file == source else file.relative_to(source).as_posix()


def _iter_files(root: Path, notes: list[str]) -> Iterator[Path]:
    def raise_error(error: OSError) -> None:
        raise error

    visited = set()
    for directory, subdirectories, names in root.walk(on_error=raise_error, follow_symlinks=True):
        is_workspace = directory != root and "dvc.yaml" in names
        if is_workspace:
            notes.append(f"{get_relative_name(directory, root)} is a workspace: not read.")
        if is_workspace or directory.resolve() in visited:
            subdirectories.clear()
            continue
        visited.add(directory.resolve())
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith((".", "__MACOSX")))
        yield from (
            directory / name
            for name in names
            if not name.lower().startswith((".", LOCK_FILE_PREFIX, "readme"))
        )


def _is_table_file(file: Path) -> bool:
    """Return whether `file` has a table suffix, or an unknown suffix and text rows of numbers."""
    suffix = file.suffix.lower()
    if suffix in TABLE_SUFFIXES + CONTAINER_SUFFIXES:  # `read_table` refuses a container by name.
        return True
    if suffix in DOCUMENT_SUFFIXES + TEXT_SUFFIXES or not file.is_file():
        return False
    with file.open("rb") as stream:
        sample = stream.read(SAMPLE_BYTES)
    if sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        sample = sample.decode("utf-16", errors="ignore").encode()
    return b"\0" not in sample and any(_NUMERIC_ROW.search(line) for line in sample.splitlines()[1:])


def find_copies(files: list[Path]) -> dict[Path, Path]:
    """Map each duplicate in `files` to the identical file with the shortest path."""
    by_size: dict[int, list[Path]] = defaultdict(list)
    originals = {}
    for file in sorted(files, key=lambda file: len(str(file))):
        candidates = by_size[file.stat().st_size]
        if original := next((other for other in candidates if filecmp.cmp(file, other, shallow=False)), None):
            originals[file] = original
        else:
            candidates.append(file)
    return originals


def copy_table_files(path: Path, directory: Path) -> None:
    """Copy the table file at `path`, or those under it, into `directory`."""
    for file in list_table_files(path):
        destination = directory / get_relative_name(file, path)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, destination)
