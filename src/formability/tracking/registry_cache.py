"""A cache of lookups in the store. For a SQLite store it is keyed by the hash of the file's bytes.

Importing MLflow takes longer than most commands, and a cache hit does not import it.
"""

from contextlib import suppress
from pathlib import Path

from formability.files import compute_digest
from formability.paths import TaskPaths, get_search_results_path
from formability.study.evaluation_file import read_evaluation
from formability.tracking.location import locate_store
from formability.workspace import Workspace


def compute_study_key(paths: TaskPaths) -> str:
    """Return the digest that identifies the study whose stage files are `paths`."""
    directories = read_evaluation(paths).get_directories(paths).values()
    return compute_digest(paths.evaluation, paths.best_model, *map(get_search_results_path, directories))


def get_cache_path(workspace: Workspace, *key: str) -> Path | None:
    """Return the entry for `key` in `workspace`, or None if one file does not hold the store's state."""
    _, database, is_own = locate_store(workspace)
    if not (database and database.is_file() and (is_own or workspace.exists)):
        return None
    if any(database.with_name(f"{database.name}-{end}").exists() for end in ("wal", "journal")):
        return None
    name = compute_digest(str(database), workspace.params.workspace_id or "", *key)
    return workspace.cache_directory / "store" / f"{compute_digest(database)}-{name}"


def get_server_cache_path(workspace: Workspace, *key: str) -> Path | None:
    """Return the entry for `key` on the MLflow server of `workspace`, which must confirm it before use."""
    uri = locate_store(workspace).remote_uri
    if not (uri.startswith("http") and workspace.exists):
        return None
    state = compute_digest(uri, workspace.params.workspace_id or "")
    return workspace.cache_directory / "server" / f"{state}-{compute_digest(*key)}"


def get_bundle_cache_path(workspace: Workspace, model_hash: str) -> Path:
    """Return the path in `workspace` of the cached bundle whose digest is `model_hash`."""
    return workspace.cache_directory / "bundles" / f"{model_hash}.npz"


def delete_stale_entries(cache_path: Path) -> None:
    """Delete the entries for every state of the store but that of `cache_path`."""
    state = cache_path.name.partition("-")[0]
    for path in cache_path.parent.glob("[!.]*"):
        if not path.name.startswith(state):
            with suppress(OSError):  # On Windows, while another process reads it
                path.unlink()
