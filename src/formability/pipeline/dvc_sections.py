"""What DVC shows of each task: its summary metrics, and the `plots` and `artifacts` of dvc.yaml."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from formability.materials.formability_classes import CLASSES
from formability.study.spec import TaskSpec
from formability.workspace import Workspace

RELATIVE = Workspace(Path())
# Few enough for one line of a terminal. metrics.json has every metric of every family.
SUMMARY_METRICS = ("mae", "r2", "coverage", "accuracy", "cracked_called_safe")


def select_summary_metrics(spec: TaskSpec[Any], means: Mapping[str, float]) -> dict[str, float]:
    """Return those of the mean metrics `means` of the task `spec` that DVC's tables show."""
    return {name: means[name] for name in (*SUMMARY_METRICS, spec.ranking_metric) if name in means}


def list_plot_names(spec: TaskSpec[Any]) -> list[str]:
    """Return the data plots that the output columns of the task `spec` allow."""
    if "formability_class" in spec.output_types:
        return ["confusion", "roc"]
    return ["parity"] if "prediction" in spec.output_types else []


def build_sections(specs: Sequence[TaskSpec[Any]]) -> dict[str, Any]:
    """Return the top-level sections of dvc.yaml, other than `stages`, for the tasks `specs`."""
    figures = [RELATIVE.get_paths(spec.name).figures.as_posix() for spec in specs]
    artifacts = {
        spec.model_name: {
            "path": RELATIVE.get_paths(spec.name).champion_bundle.as_posix(),
            "type": "model",
            "desc": f"The champion at the last `dvc repro`. {spec.description}",
        }
        for spec in specs
    }
    return {
        "plots": [*(plot for spec in specs for plot in _iter_plots(spec)), *figures],
        "artifacts": artifacts,
    }


def update_sections(pipeline: dict[str, Any], expected: Mapping[str, Any]) -> bool:
    """Add to `pipeline` the plots and artifacts of `expected` that it lacks; return whether it changed.

    An entry that the user has edited or added is kept.
    """
    plots, artifacts = pipeline.get("plots") or [], pipeline.get("artifacts") or {}
    plot_ids = set(map(_get_plot_id, plots))
    new_plots = [plot for plot in expected["plots"] if _get_plot_id(plot) not in plot_ids]
    new_artifacts = {name: entry for name, entry in expected["artifacts"].items() if name not in artifacts}
    plots.extend(new_plots)
    artifacts.update(new_artifacts)
    pipeline["plots"], pipeline["artifacts"] = plots, artifacts
    return bool(new_plots or new_artifacts)


def _get_plot_id(plot: str | Mapping[str, Any]) -> str:
    return plot if isinstance(plot, str) else next(iter(plot))


def _iter_plots(spec: TaskSpec[Any]) -> Iterator[dict[str, Any]]:
    definitions = {
        "parity": ("predicted against actual", "scatter", "actual", "predicted", {}),
        "confusion": ("confusion matrix", "confusion", "predicted", "actual", {}),
        "roc": (
            "ROC of each class against the rest",
            "simple",
            "false_positive_rate",
            list(CLASSES),
            {"x_label": "false positive rate", "y_label": "true positive rate"},
        ),
    }
    for name in list_plot_names(spec):
        title, template, x, y, labels = definitions[name]
        path = RELATIVE.get_paths(spec.name).get_plot_path(name).as_posix()
        yield {path: {"title": f"{spec.title}: {title}", "template": template, "x": x, "y": y, **labels}}
