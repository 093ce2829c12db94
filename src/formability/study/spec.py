"""`TaskSpec`: what the pipeline, the registry and the report need to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from formability.config.params import Params
from formability.config.study import StudyParams
from formability.config.validation import validate_params
from formability.errors import UserError
from formability.paths import TaskPaths
from formability.task_registry import PART_PREFIX, PART_SPEC_CLASS, TASK_SPECS, is_task_name
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.study.task import Task

WORKSPACE_ID_SEPARATOR = "."  # As in edge-fracture.plant-3fa9c1d2


@dataclass(frozen=True)
class StageSpec:
    """A DVC stage that only one task has."""

    name: str
    description: str
    function: str  # Import path of a function that takes the `TaskSpec` and the workspace
    deps: Sequence[Path | str] = ()
    params: Sequence[str] = ()
    outs: Sequence[Path] = ()


@dataclass(frozen=True)
class TaskStages:
    """A task's own stages, by their position among those that every task has."""

    before_split: Sequence[StageSpec]  # The last one writes the samples and their metadata.
    before_tune: Sequence[StageSpec] = ()
    before_evaluate: Sequence[StageSpec] = ()
    card_params: Sequence[str] = ()  # Params that the model card records


class TaskSpec[P: StudyParams](ABC):
    """The description of a task. It names its code by import path, since every command imports it."""

    name: str  # Of its params block, its stages and its MLflow experiment
    title: str
    model_name: str  # In the registry
    description: ClassVar[str]
    scope: ClassVar[str]  # The limits that the model card states
    params_class: type[P]
    extra_params_blocks: ClassVar[tuple[str, ...]] = ()
    families: ClassVar[tuple[str, ...]]
    ranking_metric: ClassVar[str]  # Selects the best family
    error_metric: ClassVar[str]  # Measures skill
    headline_metrics: ClassVar[Mapping[str, str]]  # Label by metric, for the report and MLflow's view
    output_types: ClassVar[Mapping[str, str]]  # MLflow type by output column
    task_class: ClassVar[str]  # A `Task`
    model_class: ClassVar[str]  # A `Model`
    # Takes the workspace and writes the files that the default params read
    demo_function: ClassVar[str | None] = None
    # Takes a data path, params and a thickness prompt; returns the params adapted to the data, and notes
    data_check_function: ClassVar[str | None] = None
    # Takes a data path and the directory to copy it to
    data_copy_function: ClassVar[str] = "formability.tables.discovery:copy_table_files"
    gates_class: ClassVar[str] = "formability.lifecycle.gates:TaskGates"
    figures_function: ClassVar[str] = "formability.reporting.study_figures:iter_figures"
    trust_notes: ClassVar[Mapping[str, str]] = {}  # By origin: when to trust a model that passed the gates

    @abstractmethod
    def get_stages(self, params: P, paths: TaskPaths) -> TaskStages:
        """Return the task's own stages under `params`, with their files in `paths`."""

    @abstractmethod
    def get_data_path(self, params: P) -> str | None:
        """Return the file or directory that `params` name, or None if the task generates its data."""

    def describe_errors(self, means: Mapping[str, float], constant_error: float, target_unit: str) -> str:
        """Summarise the best model's mean metrics `means`, beside `constant_error` in `target_unit`."""
        metric = self.error_metric
        return f"{metric} {means[metric]:.3g} (a constant prediction: {constant_error:.3g})."

    def get_unused_params(self, params: P) -> set[str]:
        """Return the keys of `params` that have no effect, and so are left out of params.yaml."""
        return set()

    def get_params(self, params: Params) -> P:
        """Return the task's block of `params`."""
        return validate_params(self.params_class, dict(params).get(self.name, {}), self.name)

    def list_param_keys(self, *blocks: Any) -> list[str]:
        """Return the dotted keys of the fields of the params classes `blocks`."""
        return [f"{self.name}.{key}" for block in blocks for key in block.model_fields]

    def open_task(self, workspace: Workspace) -> Task[Any, Any]:
        """Load the samples that the ingest stage wrote to `workspace`."""
        return resolve_name(self.task_class).open(self, workspace)


def get_task_spec(name: str) -> TaskSpec[Any]:
    """Return the task whose own name or registered model's name is `name`, with or without a workspace id."""
    name = name.partition(WORKSPACE_ID_SEPARATOR)[0]
    if name.lower() in TASK_SPECS:
        return resolve_name(TASK_SPECS[name.lower()])
    if spec := next((spec for spec in list_task_specs() if spec.model_name == name.lower()), None):
        return spec
    if is_task_name(part_name := name.lower().replace("-", "_")):
        return resolve_name(PART_SPEC_CLASS)(part_name)
    raise UserError(f'there is no model "{name}". Choose {", ".join(TASK_SPECS)} or {PART_PREFIX}<name>.')


def list_task_specs(params: Params | None = None) -> list[TaskSpec[Any]]:
    """Return every registered task, and then each part in `params`."""
    return [*map(resolve_name, TASK_SPECS.values()), *(list_part_specs(params) if params else [])]


def list_part_specs(params: Params) -> list[TaskSpec[Any]]:
    """Return the task of each part in `params`."""
    return [get_task_spec(name) for name in params.model_extra or {} if name.startswith(PART_PREFIX)]
