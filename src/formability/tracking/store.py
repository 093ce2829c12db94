"""The MLflow store: `mlflow.db` in the workspace, or whatever MLFLOW_TRACKING_URI names."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakSet

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from formability.errors import UserError
from formability.files import write_atomically
from formability.study.spec import WORKSPACE_ID_SEPARATOR, TaskSpec
from formability.tracking.location import locate_store
from formability.tracking.lookup import require_database
from formability.tracking.relocation import build_sqlite_uri, get_artifact_location, update_artifact_paths
from formability.tracking.schema_migration import migrate_schema, set_schema_stamp
from formability.tracking.store_backup import restore_artifacts, restore_lost_store, update_backup
from formability.tracking.tags import WORKSPACE_ID_TAG
from formability.tracking.views import build_experiment_tags
from formability.workspace import Workspace

CONNECT_TIMEOUT_S = 5

# It prints the traceback of each database error that it then raises, and `open_store` reports those.
logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)

# MLflow keeps one engine for each database, and has no call that closes it.
_engines: WeakSet[sqlalchemy.Engine] = WeakSet()
sqlalchemy.event.listen(
    sqlalchemy.Engine, "engine_connect", lambda connection: _engines.add(connection.engine)
)


@dataclass(frozen=True)
class Store:
    """An open store, and the workspace that uses it."""

    client: MlflowClient
    uri: str
    workspace: Workspace
    database: Path | None  # None for a server
    is_own: bool  # Whether it is the workspace's mlflow.db

    def get_name_suffix(self, spec: TaskSpec[Any]) -> str:
        """Return what follows the model and experiment name of the task `spec`: a workspace id, or ""."""
        if self.is_own:
            return ""
        workspace_id = self.workspace.params.workspace_id
        models = self.client.search_registered_models(f"name LIKE '{spec.model_name}%'", max_results=1000)
        names = {model.name.removeprefix(spec.model_name): model.tags for model in models}
        if workspace_id:
            # The workspace's own mlflow.db may be the database of this server.
            is_owner = names.get("", {}).get(WORKSPACE_ID_TAG) == workspace_id
            return "" if is_owner else WORKSPACE_ID_SEPARATOR + workspace_id
        suffixes = [suffix for suffix in names if suffix.startswith(WORKSPACE_ID_SEPARATOR)]
        if self.workspace.exists or "" in names or not suffixes:
            return ""
        if len(suffixes) > 1:
            raise UserError(
                f"the store has {spec.model_name} of several workspaces: "
                f"{', '.join(suffix[1:] for suffix in suffixes)}. Run the command in one of them, or beside "
                "a params.yaml with the line `workspace_id: ID`."
            )
        return suffixes[0]

    def find_experiment(self, spec: TaskSpec[Any]) -> Experiment | None:
        """Return the experiment of the task `spec`, or None before its first run."""
        return self.client.get_experiment_by_name(spec.name + self.get_name_suffix(spec))

    def ensure_experiment(self, spec: TaskSpec[Any]) -> str:
        """Return the id of the experiment of the task `spec`, which is created or restored if need be."""
        name = spec.name + self.get_name_suffix(spec)
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            location = get_artifact_location(self.database, name) if self.database else None
            return self.client.create_experiment(name, location, build_experiment_tags(spec))
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id

    @contextmanager
    def set_as_default(self) -> Iterator[None]:
        """Make this the process's default store, where MLflow's registry looks up logged models."""
        previous_uri = os.environ.get("MLFLOW_TRACKING_URI")
        os.environ["MLFLOW_TRACKING_URI"] = self.uri
        try:
            yield
        finally:
            del os.environ["MLFLOW_TRACKING_URI"]
            if previous_uri is not None:
                os.environ["MLFLOW_TRACKING_URI"] = previous_uri


def acquire_store_lock(workspace: Workspace) -> AbstractContextManager[object]:
    """Return the lock on changes to the store of `workspace`. The system releases a killed holder's."""
    return FileLock(workspace.cache_directory / "store.lock")


def strip_credentials(text: str) -> str:
    """Return `text` without the user name and password of any URI in it."""
    return re.sub(r"//[^/\s]*@", "//", text)


@contextmanager
def open_store(workspace: Workspace, create: bool = False) -> Iterator[Store]:
    """Yield the store of `workspace`, new if `create` allows it. A store error becomes a `UserError`."""
    remote_uri, database, is_own = locate_store(workspace)
    uri = build_sqlite_uri(database) if database else remote_uri
    _close_pooled_connections(database)
    try:
        if database:
            _prepare_database(database, is_own, create)
        elif uri.startswith(("postgresql", "mysql")):
            # MLflow would retry for two minutes.
            sqlalchemy.create_engine(
                uri, connect_args={"connect_timeout": CONNECT_TIMEOUT_S}
            ).connect().close()
        yield Store(MlflowClient(uri, uri), uri, workspace, database, is_own)
        if database and is_own:
            # A reader may lack the permission to write. A writer must not leave its changes unprotected.
            with suppress(*[] if create else [OSError]):
                update_backup(database, has_new_artifacts=create)
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error) as error:
        shown = strip_credentials(f"{database or uri} cannot be used: {str(error).strip().splitlines()[0]}")
        hint = "Check the disk and the file" if database else _get_server_hint(error)
        raise UserError(
            f"the MLflow store at {shown[:400]}\n{hint}, then run again. Nothing needs retraining."
        ) from None
    finally:
        _close_pooled_connections(database)


def _close_pooled_connections(database: Path | None) -> None:
    """Close MLflow's idle connections to `database`, which may be deleted or replaced before its next use."""
    for engine in list(_engines):
        if database and engine.url.database == database.as_posix():
            engine.dispose()


def _get_server_hint(error: Exception) -> str:
    status = error.get_http_status_code() if isinstance(error, MlflowException) else None
    # A proxy's response has no MLflow error code.
    if status == 401 or re.search(r"error code 401\b", str(error)):
        return (
            "The server needs valid credentials. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, "
            "or MLFLOW_TRACKING_TOKEN"
        )
    if status == 403 or re.search(r"error code 403\b", str(error)):
        return "The server denies access. Ask its administrator for permission"
    if "SSL" in str(error):
        return "Check the server's certificate, or name its authority in MLFLOW_TRACKING_SERVER_CERT_PATH"
    if status is None or re.search("connection|timeout", str(error), re.IGNORECASE):
        return "Start the server or unset MLFLOW_TRACKING_URI"
    return "Check MLFLOW_TRACKING_URI and the server's log"


def _prepare_database(database: Path, is_own: bool, create: bool) -> None:
    if is_own:
        restore_lost_store(database)
    if is_own and create:
        restore_artifacts(database)
    if create and not database.exists():
        # A schema that is interrupted half way cannot be opened again, so it is built in a temporary file.
        with write_atomically(database) as temporary_path:
            MlflowClient(build_sqlite_uri(temporary_path))
            _close_pooled_connections(temporary_path)
            set_schema_stamp(temporary_path)
    else:
        require_database(database)
        migrate_schema(database)
        update_artifact_paths(database)
