"""A family's optimisation history and hyperparameter importances."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from formability.files import write_json
from formability.learning.search_result import SearchResult
from formability.reporting.style import BLUE, GREY, ORANGE, add_title, create_figure, save_figure


def write_search_report(
    search_results: Mapping[str, SearchResult], family: str, metric: str, origin: str, directory: Path
) -> None:
    """Write the figures and importances of the `search_results` of `family`, by split, under `directory`.

    `metric` names the loss, and `origin` the data. Nothing is written for a family that was not searched.
    """
    searches = {split: result for split, result in search_results.items() if result["trials"]}
    if not searches:
        return
    importances = compute_mean_importances(searches)
    write_json(directory / "search/importances.json", importances)
    for name, title, figure in (
        ("history", "optimisation history", draw_history(searches, metric)),
        ("importances", "hyperparameter importances", draw_importances(importances, len(searches))),
    ):
        save_figure(add_title(figure, f"{family}: {title}", origin), directory / f"search/{name}.png")


def compute_mean_importances(searches: Mapping[str, SearchResult]) -> dict[str, float]:
    """Return each hyperparameter's mean importance over `searches`, in descending order."""
    by_split = [result["importances"] for result in searches.values()]
    means = {
        name: float(np.mean([importances.get(name, 0.0) for importances in by_split]))
        for name in sorted(set().union(*by_split))
    }
    return dict(sorted(means.items(), key=lambda item: -item[1]))


def draw_history(searches: Mapping[str, SearchResult], metric: str) -> Figure:
    """Draw the lowest loss `metric` up to each trial for all `searches`, and every trial of the last one."""
    figure = create_figure()
    axes = figure.subplots()
    histories = {split: np.array(result["history"], dtype=float) for split, result in searches.items()}
    *other_splits, last_split = histories
    for index, split in enumerate(other_splits):
        label = None if index else "Lowest so far, other splits"
        axes.plot(np.fmin.accumulate(histories[split]), color=GREY, lw=0.7, ds="steps-post", label=label)
    losses = histories[last_split]
    label = f"Lowest so far, split {last_split}"
    axes.plot(np.fmin.accumulate(losses), color=BLUE, lw=2, ds="steps-post", label=label)
    axes.plot(losses, "o", color=ORANGE, ms=4, label=f"Trials, split {last_split}")
    axes.set(xlabel="Trial", ylabel=f"{metric} on the first inner splits")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3, fontsize=8)
    return figure


def draw_importances(importances: Mapping[str, float], search_count: int) -> Figure:
    """Draw `importances`, which are means over `search_count` searches, as bars."""
    figure = create_figure(height_in=1.6 + 0.35 * len(importances))
    axes = figure.subplots()
    axes.barh(list(importances), list(importances.values()))
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel(f"Importance by PED-ANOVA, mean of {search_count} search(es)")
    return figure
