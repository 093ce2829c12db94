"""Confinement of uploaded part files and part tables to the files that were uploaded with them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from formability import api
from formability.app.uploads import get_file_name
from formability.errors import UserError
from formability.files import write_text
from formability.part.part_file import list_named_files
from formability.screening.parts import PART_FILE
from formability.simulation.shell.parts.loading import read_part_file
from formability.tables.notation import is_blank
from formability.tables.table import Table
from formability.yaml_files import format_yaml, read_yaml

STEP_SUFFIXES = (".step", ".stp")
# The entities through which a STEP assembly makes its reader open other files
_STEP_REFERENCE = re.compile(
    rb"DOCUMENT_FILE|ASSOCIATED_DOC|EXTERNAL_(SOURCE|IDENT)|DCMFL|PDWAD", re.IGNORECASE
)


def confine_part_file(path: Path, uploads: Sequence[Path]) -> list[Path]:
    """Rewrite the uploaded part file at `path` to name only `uploads`, and return those that it names.

    A named file is matched by its last component, so the path in the part file is never opened.
    """
    named_paths = list_named_files(read_part_file(path))
    document, sources = read_yaml(path), dict[Path, str]()
    for (block, key), named_path in named_paths.items():
        upload = _find_upload(named_path, uploads, f"{path.name}, {block}.{key}")
        if sources.setdefault(upload, named_path) != named_path:
            raise UserError(f"{path.name} names two files called {upload.name}. Rename one of them.")
        _check_self_contained(upload)
        document[block][key] = upload.name
    write_text(path, format_yaml(document))
    return list(sources)


def confine_part_table(table: Table, uploads: Sequence[Path]) -> Table:
    """Return the uploaded `table` with each part file replaced by the name of one of `uploads`."""
    part_files, file_columns = list(filter(api.is_part_file, uploads)), table.find_all(PART_FILE)
    columns = list(table.columns)
    for column in file_columns:
        names = [
            "" if is_blank(text) else _find_upload(text, part_files, table.format_location(row, column)).name
            for row, text in enumerate(column.text.to_pylist())
        ]
        columns[columns.index(column)] = replace(column, values=pa.chunked_array([names]), stored=None)
    return replace(table, columns=columns)


def _find_upload(named_path: str, uploads: Sequence[Path], location: str) -> Path:
    name = get_file_name(named_path)
    if upload := next((upload for upload in uploads if upload.name.casefold() == name.casefold()), None):
        return upload
    raise UserError(f'{location}: "{name}" is not among the chosen files. Choose all the files together.')


def _check_self_contained(path: Path) -> None:
    if path.suffix.lower() in STEP_SUFFIXES and _STEP_REFERENCE.search(b"".join(path.read_bytes().split())):
        raise UserError(f"{path.name} may refer to other files. Export the tool on its own, or as STL.")
