"""Which store a workspace uses: its own `mlflow.db`, or whatever MLFLOW_TRACKING_URI names."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from formability.workspace import Workspace

SQLITE_PREFIX = "sqlite:///"


class StoreLocation(NamedTuple):
    """A store, found without importing MLflow."""

    remote_uri: str  # Of an MLflow or database server; "" for a file
    database: Path | None
    is_own: bool  # Whether `database` is the workspace's mlflow.db


def locate_store(workspace: Workspace) -> StoreLocation:
    """Return the store of `workspace`. A relative SQLite path is relative to its root."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    if uri and not uri.startswith(SQLITE_PREFIX):
        return StoreLocation(uri, None, False)
    stated_path = workspace.root / unquote(uri.removeprefix(SQLITE_PREFIX).partition("?")[0])
    is_own = not uri or stated_path.resolve() == workspace.database_path.resolve()
    # On Windows, `resolve` would turn a mapped drive into a UNC path.
    database = os.path.abspath(workspace.database_path if is_own else stated_path)  # noqa: PTH100
    return StoreLocation("", Path(database), is_own)
