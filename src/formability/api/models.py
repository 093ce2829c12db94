"""Models and their registry."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from formability.errors import UserError
from formability.study.model import load_model
from formability.study.spec import WORKSPACE_ID_SEPARATOR, get_task_spec
from formability.task_registry import PART_PREFIX
from formability.tracking.lookup import cache_champion, find_champion, load_registered_model
from formability.tracking.tags import CHAMPION
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.edge.model import EdgeModel
    from formability.panel.model import PanelModel
    from formability.tracking.registry import Registry

Reference = str | int | Path | None


@overload
def load(task: Literal["edge"], model: Reference | EdgeModel = None) -> EdgeModel: ...
@overload
def load(task: Literal["panel"], model: Reference | PanelModel = None) -> PanelModel: ...
@overload
def load(task: str, model: Reference | PanelModel = None) -> Any: ...
def load(task: str, model: Reference | EdgeModel | PanelModel = None) -> Any:
    """Load `model` of `task`, so that several calls can share it."""
    if isinstance(model, Path) or (isinstance(model, str) and (Path(model).suffix or Path(model).is_file())):
        model = _load_bundle(Path(model))
    elif model is None or isinstance(model, str | int):
        reference = CHAMPION if model is None else str(model)
        model = load_registered_model(Workspace.find(), get_task_spec(task), reference)
    if model.card.task != task:
        raise UserError(f"this is the {model.card.task} task's model, and the {task} task's is needed here.")
    return model


def load_panel_model(model: Reference | PanelModel = None) -> PanelModel:
    """Load `model`, and check it against the steel in params.yaml if there is a workspace."""
    from formability.panel.verification import check_stated_steel

    panel_model, workspace = load("panel", model), Workspace.find()
    if workspace.exists:
        check_stated_steel(panel_model, workspace.params)
    return panel_model


def load_part_bundle(path: str | Path) -> Any:
    """Load the exported bundle at `path`, which must be a learnt part's."""
    model = _load_bundle(Path(path))
    if not model.card.task.startswith(PART_PREFIX):
        raise UserError(f"{path} is the {model.card.task} task's model, and a part's is needed here.")
    return model


def _load_bundle(path: Path) -> Any:
    if not path.is_file():
        raise UserError(f"there is no bundle {path}. Check its path.")
    return load_model(path)


def load_optional_model(task: Any, model: Any) -> Any:
    """Return `model` of `task` as `load` does, or None if it is None and there is no champion."""
    if model is not None:
        return load(task, model)
    champion = find_champion(Workspace.find(), get_task_spec(task))
    return champion.model if champion else None


@contextmanager
def registry(task: str) -> Iterator[Registry]:
    """Open the registry of `task`: `versions`, `aliases`, `history`, `promote`, `rollback` and `export`.

    `task` may also be a result's `model_name`, which on a shared server may be another workspace's.
    """
    from formability.tracking.registry import Registry
    from formability.tracking.store import open_store

    spec = get_task_spec(task)
    with open_store(Workspace.find()) as store:
        task_registry = Registry(store, spec, task if WORKSPACE_ID_SEPARATOR in task else None)
        champion = task_registry.aliases().get(CHAMPION)
        yield task_registry
        if task_registry.aliases().get(CHAMPION) != champion:
            cache_champion(store.workspace, spec)


def unpack_model(task: str, version: str | int, output_directory: str | Path) -> list[str]:
    """Write `version` of `task` to `output_directory`: model.npz, training_rows.csv and params.yaml.

    Return the names of the files that its run lacks, as that of an earlier release does its training rows.
    """
    from formability.tracking.unpacking import unpack_version

    with registry(task) as task_registry:
        return unpack_version(task_registry, version, Path(output_directory))


def describe_models() -> dict[str, Any]:
    """Return each task's champion, model card, versions and history, with links to MLflow's pages."""
    from formability.tracking.overview import build_overview

    return build_overview(Workspace.find())
