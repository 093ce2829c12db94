"""Read access to registered models, through the registry cache."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from formability.errors import UserError
from formability.files import compute_digest, read_json, write_atomically, write_json
from formability.records import decode_record, encode_record
from formability.study.card import Registration
from formability.study.lineage import attach_registration
from formability.study.model import load_model
from formability.study.spec import TaskSpec
from formability.tracking.location import locate_store
from formability.tracking.registry_cache import (
    delete_stale_entries,
    get_bundle_cache_path,
    get_cache_path,
    get_server_cache_path,
)
from formability.tracking.server_check import is_current_on_server
from formability.tracking.store_backup import restore_lost_store
from formability.tracking.tags import CHAMPION
from formability.workspace import Workspace


class MissingVersionError(UserError):
    """The store, or the version that was asked for, does not exist."""


class MissingArtifactsError(UserError):
    """A version is registered, and its files are lost."""


class RegisteredBundle(NamedTuple):
    """A version's model, whose card names its registration, and the digest of its stored bundle."""

    model: Any
    model_hash: str


def get_experiment_name() -> str:
    """Return the name of the DVC experiment that is running, or ""."""
    return os.environ.get("DVC_EXP_NAME", "")


def load_registered_model(workspace: Workspace, spec: TaskSpec[Any], reference: str) -> Any:
    """Return the model of the task `spec` that the version or alias `reference` names in `workspace`."""
    return _load_bundle(workspace, spec, reference).model


def find_champion(workspace: Workspace, spec: TaskSpec[Any]) -> RegisteredBundle | None:
    """Return the champion of the task `spec`, or None if `workspace` has none."""
    with suppress(MissingVersionError):
        return _load_bundle(workspace.original, spec, CHAMPION)
    return None


def cache_champion(workspace: Workspace, spec: TaskSpec[Any]) -> None:
    """Check that the champion of the task `spec` loads, and cache it in `workspace` for the next command."""
    with suppress(MissingArtifactsError):  # The gates report it.
        find_champion(workspace, spec)


def require_database(database: Path) -> None:
    """Raise `MissingVersionError` unless the store `database` exists."""
    if not database.exists():
        raise MissingVersionError(
            f"there is no {database.name} here, and so no model yet. "
            "Run `dvc repro` in a workspace, or give --model a bundle."
        )


def _load_bundle(workspace: Workspace, spec: TaskSpec[Any], reference: str) -> RegisteredBundle:
    location, key = locate_store(workspace), ("bundle", spec.name, reference)
    if location.database:
        if location.is_own:
            restore_lost_store(location.database)
        require_database(location.database)
    get_entry_path = get_cache_path if location.database else get_server_cache_path
    entry_path = get_entry_path(workspace, *key)
    if entry_path and (bundle := _read_entry(workspace, entry_path)):
        registration = bundle.model.card.registration
        if location.database or is_current_on_server(location.remote_uri, reference, registration):
            return bundle

    from formability.tracking.registry import Registry, get_registration
    from formability.tracking.store import open_store

    with open_store(workspace) as store:
        registry = Registry(store, spec)
        version = registry.get_version(reference)
        with registry.download_bundle(version) as path:
            registration, model_hash = get_registration(version), compute_digest(path)
            # The store may have changed during the download, and the workspace may be read-only.
            if entry_path and entry_path == get_entry_path(workspace, *key):
                with suppress(OSError):
                    with write_atomically(get_bundle_cache_path(workspace, model_hash)) as temporary_path:
                        shutil.copyfile(path, temporary_path)
                    write_json(entry_path, {"model_hash": model_hash, **encode_record(registration)})
                    delete_stale_entries(entry_path)
            return RegisteredBundle(attach_registration(load_model(path), registration), model_hash)


def _read_entry(workspace: Workspace, entry_path: Path) -> RegisteredBundle | None:
    """Return the bundle that the cache entry at `entry_path` names; None if absent or damaged."""
    with suppress(OSError, ValueError, KeyError):
        entry = read_json(entry_path)
        path = get_bundle_cache_path(workspace, entry["model_hash"])
        if compute_digest(path) == entry["model_hash"]:
            model = attach_registration(load_model(path), decode_record(Registration, entry))
            return RegisteredBundle(model, entry["model_hash"])
    return None
