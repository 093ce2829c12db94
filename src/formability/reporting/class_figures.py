"""Figures of the panel classifiers on test rows."""

from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from formability.materials.formability_classes import CLASSES
from formability.panel.model import CANNOT_ASSESS, OUTCOMES
from formability.reporting import style
from formability.study.roc import compute_roc_curve

MAX_BARS = 20


def plot_confusion_matrix(predictions: pd.DataFrame) -> Figure:
    """Plot the true against the predicted class of `predictions`, as counts and row shares."""
    counts = pd.crosstab(predictions["true"], predictions["formability_class"])
    outcomes = OUTCOMES if CANNOT_ASSESS in counts else CLASSES
    counts = counts.reindex(index=CLASSES, columns=outcomes, fill_value=0).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure = style.create_figure(4.6, 4.0)
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in product(range(len(CLASSES)), range(len(outcomes))):
        text = f"{counts[row, column]:,}\n{shares[row, column]:.1%}"
        colour = "white" if shares[row, column] > 0.55 else style.INK
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(outcomes)), [name.replace(" ", "\n") for name in outcomes])
    axes.set_yticks(range(len(CLASSES)), CLASSES)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.grid(False)
    return figure


def plot_roc_curves(predictions: pd.DataFrame, areas: dict[str, float]) -> Figure:
    """Plot the one-vs-rest ROC curve of `predictions` for each class in `areas`, which holds its AUC."""
    predictions = predictions.dropna(subset="p_safe")
    figure = style.create_figure(4.6, 4.0)
    axes = figure.subplots()
    for (name, area), line in zip(areas.items(), ("-", "--", "-."), strict=False):
        is_true = (predictions["true"] == name).to_numpy()
        false_rate, true_rate = compute_roc_curve(is_true, predictions[f"p_{name}"].to_numpy())
        axes.plot(false_rate, true_rate, line, c=style.CLASS_COLOURS[name], label=f"{name}, AUC {area:.3f}")
    axes.plot([0, 1], [0, 1], ":", color=style.GREY, label="chance")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    axes.legend(loc="lower right")
    return figure


def plot_importances(shares: dict[str, float]) -> Figure:
    """Plot the largest of `shares`, each input's share of the total gain."""
    largest = pd.Series(shares).sort_values(kind="stable").tail(MAX_BARS)
    figure = style.create_figure(5.6, 1.4 + 0.2 * len(largest))
    axes = figure.subplots()
    axes.barh([style.escape_label(name) for name in largest.index], 100 * largest)
    axes.set_xlabel("Share of the trees' gain, %")
    return figure
