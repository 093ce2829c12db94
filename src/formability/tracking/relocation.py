"""The URIs of a store on disk, and their update for a workspace that was moved or copied."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

ARTIFACTS = "mlruns"
PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def build_sqlite_uri(database: Path) -> str:
    """Return the URI of the store `database`, with `%` and `?` in its path escaped."""
    from sqlalchemy import URL  # Imported late: a cached lookup needs only this module's constants.

    return URL.create("sqlite", database=database.as_posix()).render_as_string()


def move_host_to_path(file_uri: str) -> str:
    """Return `file_uri` without an authority, which MLflow refuses. The URI of a UNC path has one.

    >>> move_host_to_path("file://server/share/mlruns"), move_host_to_path("file:///Z:/mlruns")
    ('file:////server/share/mlruns', 'file:///Z:/mlruns')
    """
    return re.sub("^file://(?!/)", "file:////", file_uri)


def get_artifact_location(database: Path, experiment: str) -> str:
    """Return the URI of the artifacts of `experiment`, beside the store `database`."""
    return move_host_to_path((database.parent / ARTIFACTS / experiment).as_uri())


def update_artifact_paths(database: Path) -> None:
    """Point the artifact paths in the store `database` at the directory beside it."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for name, old in connection.execute("SELECT name, artifact_location FROM experiments").fetchall():
            _, found, directory = old.rpartition(f"/{ARTIFACTS}/")
            new = get_artifact_location(database, directory)
            # Only artifacts beside the database move with it.
            is_beside = directory == name or (database.parent / ARTIFACTS / directory).is_dir()
            if found and old.startswith("file:") and old != new and is_beside:
                for table, column in PATH_COLUMNS.items():
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": new},
                    )
