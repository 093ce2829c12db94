"""The `train` stage."""

from typing import Any

from formability.files import read_json
from formability.study.outer_splits import read_splits
from formability.study.spec import TaskSpec
from formability.study.training import train_family, write_trained_family
from formability.workspace import Workspace


def run_train_stage(spec: TaskSpec[Any], workspace: Workspace, family: str) -> None:
    """Fit `family` on each outer split of the task `spec` in `workspace`, and on all rows."""
    task, seed = spec.open_task(workspace).load_split_data(), spec.get_params(workspace.params).split.seed
    splits, search_results = read_splits(task.paths.splits), read_json(task.paths.get_tuned_path(family))
    models = train_family(task, splits, family, search_results, seed, workspace.params.compute)
    directory = task.paths.get_trained_directory(family)
    write_trained_family(task, splits, models, search_results, directory)
    if any(result["trials"] for result in search_results.values()):
        from formability.reporting.search_figures import write_search_report  # Imports Matplotlib.

        metric = "MAE" if task.strata is None else "Log loss"
        write_search_report(search_results, family, metric, task.metadata.origin, directory)
