"""The panel study's figures, by file name."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from formability.config.panel import SimulatedPanel
from formability.materials.formability_classes import CLASSES
from formability.panel.feature_strokes import simulate_features
from formability.panel.geometry import THICKNESS, get_dimension_ranges
from formability.panel.labels import compute_sheet_limit
from formability.panel.task import PanelTask
from formability.part.spec import PART_FILE_NAME
from formability.paths import FINAL, get_model_path
from formability.reporting.class_figures import plot_confusion_matrix, plot_importances, plot_roc_curves
from formability.reporting.formed_sheet import FormedSheet, build_feature_sheet, build_part_sheet
from formability.reporting.limit_diagram import plot_limit_diagram
from formability.reporting.sheet_figures import plot_formed_sheets
from formability.simulation.shell.parts.simulation import ignore_progress, simulate_part
from formability.study.evaluation_file import Evaluation
from formability.study.model import load_model
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace


def iter_figures(
    task: PanelTask, evaluation: Evaluation, predictions: pd.DataFrame
) -> Iterator[tuple[str, str, Figure]]:
    """Yield the file name, title and figure of each plot of `task`, `evaluation` and `predictions`."""
    if sheets := simulate_nominal_sheets(task):
        yield "formed", "The part, simulated in its nominal steel", plot_formed_sheets(sheets)
    for family, rows in predictions.groupby("family", sort=False):
        metrics = evaluation.summaries[family]
        areas = {name: metrics[f"auc_{name}"]["mean"] for name in CLASSES if f"auc_{name}" in metrics}
        model = load_model(get_model_path(evaluation.get_directories(task.paths)[family], FINAL))
        yield f"confusion-{family}", f"{family}: all test splits", plot_confusion_matrix(rows)
        yield f"roc-{family}", f"{family}: each class against the rest", plot_roc_curves(rows, areas)
        yield f"importance-{family}", f"{family}: input importances", plot_importances(model.importances)
    if panel := task.metadata.panel:
        minor, major = task.samples[["minor_strain", "major_strain"]].to_numpy().T
        classes = task.samples["formability_class"].to_numpy()
        figure = plot_sheet_limit_diagram(minor, major, classes, panel, task.samples[THICKNESS].median())
        yield "limits", "Each panel's critical point", figure


def simulate_nominal_sheets(task: PanelTask) -> list[FormedSheet]:
    """Simulate the part file of `task`, or its panel at the middle of each range; none for own results."""
    if task.spec.name.startswith(PART_PREFIX):
        workspace = Workspace(task.paths.work.parents[1])
        path = workspace.root / task.spec.get_params(workspace.params).data / PART_FILE_NAME
        result = simulate_part(path, margin=task.metadata.margin)
        return [build_part_sheet(result, task.spec.name.removeprefix(PART_PREFIX))]
    if not (panel := task.metadata.panel):
        return []
    design = {name: sum(bounds) / 2 for name, bounds in get_dimension_ranges(panel).items()}
    _, features = simulate_features(design, panel, ignore_progress)
    return [build_feature_sheet(feature, name, design, panel) for name, feature in features.items()]


def plot_sheet_limit_diagram(
    minor: np.ndarray, major: np.ndarray, classes: np.ndarray, panel: SimulatedPanel, thickness_mm: float
) -> Figure:
    """Plot the strains `minor` and `major` by `classes`, with the limit of `panel` at `thickness_mm`."""
    curve = partial(compute_sheet_limit, thickness_mm=thickness_mm, physics=panel, labelling=panel)
    label = f"limit at {thickness_mm:.2f} mm"
    return plot_limit_diagram(minor, major, classes, curve, margin=panel.margin, title="", curve_label=label)
