"""An overview of the registry, for display."""

from contextlib import suppress
from typing import Any

from formability.study.card_text import build_card_sections
from formability.study.spec import TaskSpec, list_task_specs
from formability.tracking.lookup import MissingArtifactsError
from formability.tracking.registry import Registry
from formability.tracking.store import Store, open_store
from formability.tracking.tags import CHAMPION
from formability.tracking.ui import find_ui_url
from formability.tracking.views import get_families_url_path
from formability.workspace import Workspace


def build_overview(workspace: Workspace) -> dict[str, Any]:
    """Return the `tasks` in the store of `workspace`, and the address `mlflow` of its pages, or None."""
    with open_store(workspace) as store:
        return {
            "tasks": [_describe_task(store, s) for s in list_task_specs(workspace.params)],
            "mlflow": find_ui_url(store),
        }


def _describe_task(store: Store, spec: TaskSpec[Any]) -> dict[str, Any]:
    registry = Registry(store, spec)
    champion, experiment = registry.aliases().get(CHAMPION), store.find_experiment(spec)
    card = None
    with suppress(MissingArtifactsError):
        card = champion and build_card_sections(registry.load(registry.get_version(champion)))
    return {
        "task": spec.name,
        "title": spec.title,
        "name": registry.name,
        "families": experiment and get_families_url_path(experiment.experiment_id),
        "champion": champion,
        "pending": registry.find_pending_version(),
        "card": card,
        "versions": registry.versions()[::-1],
        "history": registry.history()[::-1],
    }
