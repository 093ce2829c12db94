"""A backup of the workspace's own store inside its git directory, which `git clean` never deletes.

The backup consists of hard links, so it takes no space, and follows what MLflow's pages write to the
database. A file system without hard links gets copies.
"""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from formability.files import write_atomically
from formability.tracking.relocation import ARTIFACTS


def get_backup_directory(database: Path) -> Path | None:
    """Return the directory for the backup of the store `database`, or None outside a git repository."""
    for root in database.parents:
        git_path = root / ".git"
        if git_path.is_file():  # A linked worktree or a submodule
            git_path = root / git_path.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        if git_path.is_dir():
            return git_path / "formability" / database.parent.relative_to(root)
    return None


def update_backup(database: Path, has_new_artifacts: bool) -> None:
    """Back up the store `database`, and its artifacts if `has_new_artifacts` or there is no backup yet."""
    if not (directory := get_backup_directory(database)):
        return
    backup = directory / database.name
    if has_new_artifacts or not backup.exists():
        _link_missing_files(database.with_name(ARTIFACTS), directory / ARTIFACTS)
    if not (backup.exists() and backup.samefile(database)):
        _link_database(database, backup)


def restore_lost_store(database: Path) -> None:
    """Restore the store `database` and its artifact directory from the backup, if either was deleted."""
    directory = get_backup_directory(database)
    if not directory or not (backup := directory / database.name).exists():
        return
    if database.exists() and not backup.samefile(database) and _is_empty(database) and not _is_empty(backup):
        # MLflow creates a new file when it is run where the store was deleted.
        database.replace(database.with_name(f"{database.name}.replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}"))
    if not (database.exists() and database.with_name(ARTIFACTS).exists()):
        restore_artifacts(database)
    if not database.exists():
        _link_database(backup, database)


def restore_artifacts(database: Path) -> None:
    """Restore from the backup each artifact that the store `database` lacks."""
    if directory := get_backup_directory(database):
        _link_missing_files(directory / ARTIFACTS, database.with_name(ARTIFACTS))


def _is_empty(database: Path) -> bool:
    """Return whether `database` is known to hold no registered model."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(database, timeout=30)) as connection:
        has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'registered_models'")
        return not (has_table.fetchone() and connection.execute("SELECT 1 FROM registered_models").fetchone())
    return False


def _link_missing_files(source: Path, destination: Path) -> None:
    for directory, subdirectories, names in source.walk():
        subdirectories[:] = set(subdirectories) - {"__pycache__"}
        target_directory = destination / directory.relative_to(source)
        target_directory.mkdir(parents=True, exist_ok=True)
        for name in set(names).difference(path.name for path in target_directory.iterdir()):
            try:
                (target_directory / name).hardlink_to(directory / name)
            except OSError:
                with write_atomically(target_directory / name) as temporary_path:
                    shutil.copyfile(directory / name, temporary_path)


def _link_database(source: Path, destination: Path) -> None:
    with write_atomically(destination) as temporary_path:
        try:
            os.link(source, temporary_path)
        except OSError:
            # Unlike a copy of the file, this is consistent while another process writes.
            with (
                closing(sqlite3.connect(source, timeout=30)) as old,
                closing(sqlite3.connect(temporary_path)) as new,
            ):
                old.backup(new)
