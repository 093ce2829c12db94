"""The `publish` stage: the only one that writes to MLflow. It adds only what the store lacks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from formability.files import read_json, write_json
from formability.study.spec import TaskSpec
from formability.tracking.location import locate_store
from formability.tracking.lookup import cache_champion, get_experiment_name
from formability.tracking.registry_cache import compute_study_key, delete_stale_entries, get_cache_path
from formability.tracking.relocation import ARTIFACTS
from formability.workspace import Workspace


def run_publish_stage(specs: Sequence[TaskSpec[Any]], workspace: Workspace) -> None:
    """Publish the studies of the tasks `specs` in `workspace`, and write each outcome for the report."""
    study_keys = {spec.name: compute_study_key(workspace.get_paths(spec.name)) for spec in specs}
    cache_path = _get_cache_path(workspace, study_keys)
    is_cached = cache_path and cache_path.exists()
    publications = (
        read_json(cache_path) if cache_path and is_cached else _publish_all(specs, workspace, study_keys)
    )
    for name, publication in publications.items():
        write_json(workspace.get_paths(name).publication, publication)
    write_json(workspace.publish_stamp_path, study_keys)


def _get_cache_path(workspace: Workspace, study_keys: dict[str, str]) -> Path | None:
    """Return the cache entry for the publication of `study_keys`, which a loss of artifacts changes too."""
    database = locate_store(workspace.original).database
    artifacts = (
        sorted(path.name for path in database.with_name(ARTIFACTS).glob("*/models/*")) if database else []
    )
    promotion = workspace.params.promotion.model_dump_json()
    return get_cache_path(
        workspace.original, *study_keys.values(), promotion, get_experiment_name(), *artifacts
    )


def _publish_all(
    specs: Sequence[TaskSpec[Any]], workspace: Workspace, study_keys: dict[str, str]
) -> dict[str, Any]:
    from formability.tracking.publishing import publish_study
    from formability.tracking.store import acquire_store_lock, open_store

    with acquire_store_lock(workspace.original):
        with open_store(workspace.original, create=True) as store:
            publications = {spec.name: publish_study(store, spec, workspace) for spec in specs}
        if cache_path := _get_cache_path(workspace, study_keys):
            write_json(cache_path, publications)
            delete_stale_entries(cache_path)
        for spec in specs:
            cache_champion(workspace.original, spec)
    return publications
