"""MLflow's own pages, on this machine only."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from formability.errors import UserError
from formability.study.spec import list_task_specs
from formability.tracking.store import Store, open_store, strip_credentials
from formability.tracking.views import get_families_url_path
from formability.workspace import Workspace

HOST = "127.0.0.1"
CONNECT_TIMEOUT_S = 0.3


def find_ui_url(store: Store) -> str | None:
    """Return the address of MLflow's pages for `store`, or None if `serve_ui` does not serve them now."""
    if store.uri.startswith("http"):
        return strip_credentials(store.uri).rstrip("/")
    for lock_path in sorted(_get_lock_directory(store.workspace).glob("*.lock")):
        port = int(lock_path.stem)
        if _is_locked(lock_path) and _is_listening(port):
            return f"http://{HOST}:{port}"
    return None


def serve_ui(workspace: Workspace, port: int) -> None:
    """Serve MLflow's pages for the store of `workspace` on loopback at `port`."""
    from mlflow.cli import cli

    with open_store(workspace) as store:  # Opening it updates the paths of a moved workspace.
        if store.uri.startswith("http"):
            raise UserError("MLFLOW_TRACKING_URI names a server, which has its own pages. Open that address.")
        experiments = filter(None, map(store.find_experiment, list_task_specs(workspace.params)))
        links = [
            f"  {found.name}: http://{HOST}:{port}{get_families_url_path(found.experiment_id)}"
            for found in experiments
        ]
    if _is_listening(port):
        raise UserError(f"port {port} is in use. Choose another with --port.")
    print("MLflow is starting; stop it with Ctrl+C. The families side by side:", *links, sep="\n", flush=True)
    # Its job runners serve features that we do not use, and cost a process each.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    # A pooled connection would go on reading an mlflow.db that has since been restored from a backup.
    os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    # The lock announces the port. The system releases it when this process ends, even by a kill.
    with FileLock(_get_lock_directory(workspace) / f"{port}.lock"):
        cli(["ui", "--backend-store-uri", store.uri, "--host", HOST, "--port", str(port), "--workers", "1"])


def _get_lock_directory(workspace: Workspace) -> Path:
    return workspace.cache_directory / "ui"


def _is_locked(path: Path) -> bool:
    with suppress(Timeout), FileLock(path, blocking=False):
        return False
    return True


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), CONNECT_TIMEOUT_S):
        return True
    return False
