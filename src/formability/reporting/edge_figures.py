"""The edge study's figures, by file name."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from formability.edge.challengers import get_learning_curve_path
from formability.edge.model import INTERVAL_RISK
from formability.edge.task import EdgeTask
from formability.materials.strain import to_engineering_strain
from formability.reporting import data_figures
from formability.reporting.error_figures import plot_learning_curve, plot_metrics_by_split, plot_parity
from formability.study.evaluation_file import Evaluation


def iter_figures(
    task: EdgeTask, evaluation: Evaluation, predictions: pd.DataFrame
) -> Iterator[tuple[str, str, Figure]]:
    """Yield the file name, title and figure of each plot of `task`, `evaluation` and `predictions`."""
    target = task.schema.target
    unit = f" ({target.unit})" if target.unit else ""
    inputs = pd.DataFrame({c.label: task.samples[c.name] for c in task.schema.inputs if not c.categories})
    values = task.samples[target.name].rename(target.label)
    if target.quantity == "fracture_strain":
        rows = predictions[predictions["family"] == evaluation.best_family]
        figure = plot_parity(100 * to_engineering_strain(rows[["true", "prediction"]]), "HER (%)")
        figure.set_size_inches(5, 3.9)
        yield "her", "Hole-expansion ratio of the test rows", figure
    yield "target", "The target", data_figures.plot_target_histogram(values)
    if not inputs.empty:
        yield "pairs", "The inputs in pairs", data_figures.plot_input_pairs(inputs)
        yield (
            "inputs",
            "The target against each input",
            data_figures.plot_target_against_inputs(inputs, values),
        )
    for family, rows in predictions.groupby("family", sort=False):
        yield f"parity-{family}", f"{family} on test rows", plot_parity(rows, target.label)
    errors = {"mae": f"MAE{unit}", "r2": "R²", "rmsre": "RMSRE", "max_error": f"Maximum error{unit}"}
    yield (
        "spread",
        "Errors: each split, and mean ± sd",
        plot_metrics_by_split(evaluation.split_metrics, errors),
    )
    intervals = {"coverage": "Test rows inside their interval", "interval_width": f"Interval width{unit}"}
    figure = plot_metrics_by_split(evaluation.split_metrics, intervals, {"coverage": 1 - 2 * INTERVAL_RISK})
    yield "coverage", "90% intervals: each split, and mean ± sd", figure
    if get_learning_curve_path(task.paths).exists():
        curve = pd.read_csv(get_learning_curve_path(task.paths))
        title = f"Learning curve of {curve['family'].iloc[0]}, mean ± sd"
        yield "learning", title, plot_learning_curve(curve, f"Test MAE{unit}")
