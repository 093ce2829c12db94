"""The `tune` stage."""

from typing import Any

from formability.files import write_json
from formability.learning.spaces import read_spaces
from formability.study.outer_splits import read_splits
from formability.study.spec import TaskSpec
from formability.study.tuning import tune_family
from formability.workspace import Workspace


def run_tune_stage(spec: TaskSpec[Any], workspace: Workspace, family: str) -> None:
    """Search the space of `family` for the task `spec` in `workspace`, and write the results."""
    task, params = spec.open_task(workspace).load_split_data(), spec.get_params(workspace.params)
    space = read_spaces({family: params.families[family]}, spec.families, f"{spec.name}.families")[family]
    splits = read_splits(task.paths.splits)
    results = tune_family(task, splits, family, space, params, workspace)
    write_json(task.paths.get_tuned_path(family), results)
