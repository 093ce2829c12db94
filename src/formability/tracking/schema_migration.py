"""Migration of a store to the schema of the installed MLflow."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from formability.errors import UserError
from formability.files import write_atomically
from formability.tracking.relocation import build_sqlite_uri

MLFLOW_VERSION = version("mlflow")
STAMP = crc32(MLFLOW_VERSION.encode()) >> 1  # Stored in SQLite's user_version


def set_schema_stamp(database: Path) -> None:
    """Record in `database` that its schema is that of the installed MLflow."""
    _execute_sql(database, f"PRAGMA user_version = {STAMP}")


def migrate_schema(database: Path) -> None:
    """Migrate `database` if another MLflow last opened it."""
    if _execute_sql(database, "PRAGMA user_version") != [(STAMP,)]:
        with FileLock(f"{database}.lock"), tempfile.TemporaryDirectory() as directory:
            _migrate_copy(database, Path(directory, "copy.db"))
            set_schema_stamp(database)


def _migrate_copy(database: Path, temporary_path: Path) -> None:
    """MLflow's migrations are not atomic, so they run on a copy. The old file is kept beside the new."""
    shutil.copyfile(database, temporary_path)
    command = [sys.executable, "-m", "mlflow", "db", "upgrade", build_sqlite_uri(temporary_path)]
    process = subprocess.run(command, capture_output=True, encoding="locale", errors="replace")
    if process.returncode:
        raise UserError(
            f"MLflow {MLFLOW_VERSION} cannot migrate {database}, which is unchanged: "
            f"{process.stderr.strip().splitlines()[-1]}\nIf a later MLflow wrote it, upgrade MLflow."
        )
    schema = "SELECT version_num FROM alembic_version"
    if _execute_sql(temporary_path, schema) != _execute_sql(database, schema):
        with write_atomically(database.with_name(f"{database.name}.before-{MLFLOW_VERSION}")) as backup_path:
            shutil.copyfile(database, backup_path)
        # In place and in one transaction, since MLflow's pages may hold the file open.
        with closing(sqlite3.connect(temporary_path)) as new, closing(sqlite3.connect(database)) as old:
            new.backup(old)


def _execute_sql(database: Path, statement: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        return connection.execute(statement).fetchall()
