"""The edge task's `challengers` stage, with the figures of its searches."""

from typing import Any

from formability.edge import challengers
from formability.files import read_json
from formability.paths import get_search_results_path
from formability.study.spec import TaskSpec
from formability.workspace import Workspace


def run_challengers_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Write the challengers of the task `spec` in `workspace`, and a report of each one's searches."""
    challengers.run_challengers_stage(spec, workspace)
    if workspace.params.edge.challengers:
        from formability.reporting.search_figures import write_search_report  # Imports Matplotlib.

        task = spec.open_task(workspace)
        for directory in task.paths.challengers.glob("*/"):
            search_results = read_json(get_search_results_path(directory))
            write_search_report(search_results, directory.name, "MAE", task.metadata.origin, directory)
