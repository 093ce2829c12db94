"""Detect mistyped values: a few rows that a wide gap separates from all others.

Measured tables have heavy tails, so a z-score alone would flag valid rows. Every rule also requires a gap.
"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.promotion import PromotionParams
from formability.edge.model import EdgeModel, TrainingRows
from formability.edge.repeats import get_repeats
from formability.lifecycle.gate_results import MAX_LISTED_ITEMS, GateResult, build_result, format_items

# More rows than both limits beyond one gap are a population, such as a new grade.
MAX_OUTLIER_COUNT, MAX_OUTLIER_SHARE = 3, 0.02
# Minimum ratio of an isolated value to its nearest neighbour. Thickness or chemistry vary in larger steps.
MIN_TENSILE_RATIO, MIN_OTHER_RATIO = 1.5, 3.0
TENSILE_QUANTITIES = ("yield", "tensile_strength", "uniform_strain", "elongation")
MAD_TO_SD = 1.4826
MIN_ROWS_PER_COEFFICIENT = 5


class ResidualRule(NamedTuple):
    """The thresholds that an outlying residual must exceed."""

    min_z_score: float  # In robust standard deviations
    min_gap_ratio: float  # To the next smaller residual


TARGET_RULE = ResidualRule(6.0, 1.8)
INPUT_RULE = REPEAT_RULE = ResidualRule(8.0, 2.5)
MIN_REPEATED_ROWS = 10
MIN_TARGET_DEVIATION = 0.25  # Relative to the prediction


class Outlier(NamedTuple):
    """A suspect value in the row at `row_index`."""

    row_index: int
    description: str


def find_edge_outliers(model: EdgeModel, samples: pd.DataFrame) -> list[Outlier]:
    """Return the outliers in the inputs and target of `samples`, on all of which `model` was trained."""
    columns = [column for column in model.schema.inputs if not column.categories]
    tensile_names = [column.name for column in columns if column.quantity in TENSILE_QUANTITIES]
    other_names = [column.name for column in columns if column.name not in tensile_names]
    target_name = model.schema.target.name
    return [
        *find_isolated_values(samples, tensile_names, MIN_TENSILE_RATIO),
        *find_isolated_values(samples, [*other_names, target_name]),
        *_find_inconsistent_inputs(samples, tensile_names),
        *_find_inconsistent_targets(samples, target_name, model.training_rows),
        *_find_inconsistent_repeats(samples, target_name),
    ]


def find_isolated_values(
    samples: pd.DataFrame, names: Sequence[str], min_ratio: float = MIN_OTHER_RATIO
) -> Iterator[Outlier]:
    """Yield the extreme values in the columns `names` of `samples` that are isolated from the rest.

    The gap exceeds the range of the rest, on a linear or a logarithmic scale, and spans at least `min_ratio`.
    """
    for name in names:
        values = samples[name].to_numpy(float)
        for order in (np.argsort(-values), np.argsort(values)):
            for count in _get_candidate_counts(samples, order):
                value, nearest, farthest = values[order[[count - 1, count, -1]]]
                if _is_isolated(value, nearest, farthest, min_ratio):
                    low, high = sorted((nearest, farthest))
                    others = f"the other rows {low:.4g} to {high:.4g}"
                    yield from (Outlier(i, f"{name} is {values[i]:.4g}, {others}") for i in order[:count])


def _is_isolated(value: float, nearest: float, farthest: float, min_ratio: float) -> bool:
    if min(value, nearest, farthest) > 0:
        log_gap = abs(np.log(value / nearest))
        is_wide = log_gap > abs(np.log(nearest / farthest)) or abs(value - nearest) > abs(nearest - farthest)
        return log_gap >= np.log(min_ratio) and is_wide
    return abs(value - nearest) > min_ratio * abs(nearest - farthest) > 0


def _get_candidate_counts(samples: pd.DataFrame, order: np.ndarray) -> range:
    """Return how many leading rows of `order` may be outliers. Repeats of one id count once."""
    limit = max(MAX_OUTLIER_COUNT, int(MAX_OUTLIER_SHARE * len(order)))
    id_counts = (~samples["id"].iloc[order[: len(order) // 5]].duplicated()).cumsum()
    return range(1, int((id_counts <= limit).sum()) + 1)


def _find_large_residuals(samples: pd.DataFrame, residuals: np.ndarray, rule: ResidualRule) -> np.ndarray:
    """Return the indices of the `residuals` above the last gap that satisfies `rule`."""
    sizes = np.abs(residuals - np.median(residuals))
    order = np.argsort(-sizes)
    threshold = rule.min_z_score * MAD_TO_SD * np.median(sizes)
    counts = [
        count
        for count in _get_candidate_counts(samples, order)
        if sizes[order[count - 1]] > max(threshold, rule.min_gap_ratio * sizes[order[count]])
    ]
    return order[: max(counts, default=0)]


def _find_inconsistent_inputs(samples: pd.DataFrame, names: list[str]) -> Iterator[Outlier]:
    """Yield tensile properties that contradict the row's other ones, by log-linear regression."""
    names = [name for name in names if samples[name].min() > 0]
    if len(names) < 2 or len(samples) < MIN_ROWS_PER_COEFFICIENT * len(names):
        return
    logs = np.log(samples[names].to_numpy(float))
    columns_by_row: dict[int, list[int]] = {}
    for column in range(len(names)):
        design = np.column_stack([np.ones(len(logs)), np.delete(logs, column, axis=1)])
        inverse = np.linalg.pinv(design)
        leverages = np.einsum("ij,ji->i", design, inverse)
        # Leave-one-out residuals
        residuals = (logs[:, column] - design @ (inverse @ logs[:, column])) / (1 - leverages).clip(1e-6)
        for index in _find_large_residuals(samples, residuals, INPUT_RULE):
            if abs(residuals[index]) > np.log(MIN_TENSILE_RATIO):
                columns_by_row.setdefault(index, []).append(column)
    for index, columns in columns_by_row.items():
        values = " or ".join(f"{names[column]} {np.exp(logs[index, column]):.4g}" for column in columns)
        yield Outlier(index, f"{values} contradicts the row's other tensile properties")


def _find_inconsistent_targets(
    samples: pd.DataFrame, name: str, training_rows: TrainingRows
) -> Iterator[Outlier]:
    values, predictions = samples[name].to_numpy(float), training_rows.oof_predictions
    residuals = training_rows.residuals
    for index in _find_large_residuals(samples, residuals, TARGET_RULE):
        if abs(residuals[index]) > MIN_TARGET_DEVIATION * abs(predictions[index]):
            yield Outlier(
                index, f"{name} is {values[index]:.4g}, the other rows predict {predictions[index]:.3g}"
            )


def _find_inconsistent_repeats(samples: pd.DataFrame, name: str) -> Iterator[Outlier]:
    """Yield rows with one result far from the row's others, which their mean would dilute."""
    repeats = get_repeats(samples, name)
    values = np.where(repeats.censoring == 0, repeats.values, np.nan)
    rows = np.flatnonzero(np.sum(~np.isnan(values), axis=1) > 1)
    if len(rows) < MIN_REPEATED_ROWS:
        return
    lowest, highest = np.nanmin(values[rows], axis=1), np.nanmax(values[rows], axis=1)
    for index in _find_large_residuals(samples.iloc[rows], highest - lowest, REPEAT_RULE):
        if highest[index] - lowest[index] > MIN_TARGET_DEVIATION * highest[index]:
            yield Outlier(
                int(rows[index]), f"the repeats of {name} span {lowest[index]:.3g} to {highest[index]:.3g}"
            )


def get_confirmed_mask(samples: pd.DataFrame, params: PromotionParams) -> np.ndarray:
    """Return, for each row of `samples`, whether `params.confirmed_outliers` lists its id."""
    return samples["id"].isin(params.confirmed_outliers).to_numpy()


def check_outliers(outliers: Sequence[Outlier], samples: pd.DataFrame, params: PromotionParams) -> GateResult:
    """Fail if one of the `outliers` of `samples` is not listed in `params.confirmed_outliers`."""
    is_confirmed = get_confirmed_mask(samples, params)
    descriptions: dict[int, str] = {}
    for index, description in outliers:
        if not is_confirmed[index]:
            descriptions.setdefault(index, description)
    if not descriptions:
        return build_result("no outliers", True, "no unconfirmed outlier")
    findings = [f"{_format_location(samples.iloc[index])}: {text}" for index, text in descriptions.items()]
    ids = samples["id"].iloc[list(descriptions)[:MAX_LISTED_ITEMS]].unique().tolist()
    return build_result(
        "no outliers",
        False,
        f"outlier in {format_items(findings, '; in ')}. Correct the value or, if it is right, add "
        f"{json.dumps(ids, ensure_ascii=False)} to promotion.confirmed_outliers in params.yaml",
    )


def _format_location(row: pd.Series) -> str:
    if "source_file" not in row:
        return str(row["id"])
    location = f"{row['source_file']}, row {row['source_row']}"
    return location if row["id"] == location else f'{location} (id "{row["id"]}")'
