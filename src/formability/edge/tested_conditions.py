"""What a training table states about its tests: conditions, thickness range, grades and repeat scatter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.repeats import CENSORING, IS_MEAN
from formability.errors import UserError
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.labels import normalise_label
from formability.lab_data.schema import TestedConditions
from formability.tables.table import Table

# A single coil that is thicker or thinner than all others by this factor does not extend the tested range.
MAX_THICKNESS_GAP_RATIO = 1.5
MIN_REPEAT_DEGREES_OF_FREEDOM = 4


def read_test_metadata(table: Table, params: EdgeTableParams, notes: list[str]) -> pd.DataFrame:
    """Return the thickness, grade, direction and `CONDITIONS` of each row of `table`; extend `notes`."""
    metadata = {name: read_lab_quantity(table, name, params) for name in ("grade", "direction", *CONDITIONS)}
    try:
        metadata["thickness"] = read_lab_quantity(table, "thickness", params)
    except UserError as error:
        metadata["thickness"] = np.full(len(table), np.nan)
        notes.append(f"{table.name} does not count towards the tested thickness range: {error}")
    return pd.DataFrame(metadata)


def find_varying_conditions(metadata: Sequence[pd.DataFrame]) -> list[str]:
    """Return the `CONDITIONS` with more than one label in `metadata`, which has one frame per table."""
    combined = pd.concat(metadata)
    return [name for name in CONDITIONS if len(_get_distinct_labels(combined[name])) > 1]


def summarise_tests(
    metadata: pd.DataFrame, coil_codes: np.ndarray, target: np.ndarray, notes: list[str]
) -> TestedConditions:
    """Summarise the single results, given their `metadata`, `coil_codes` and `target`; extend `notes`."""
    conditions = {name: labels for name in CONDITIONS if (labels := _get_distinct_labels(metadata[name]))}
    label_keys = [_normalise_labels(metadata[name]).to_numpy() for name in ("direction", *conditions)]
    return TestedConditions(
        _compute_thickness_range(metadata["thickness"].to_numpy(), coil_codes, notes),
        _get_distinct_labels(metadata["grade"]),
        conditions,
        _compute_repeat_sd(target, [coil_codes, *label_keys], metadata) or _pool_stated_sd(metadata),
    )


def _normalise_labels(labels: pd.Series) -> pd.Series:
    text = labels.astype("str")
    return text.map({label: normalise_label(label) for label in text.dropna().unique()})


def _get_distinct_labels(labels: pd.Series) -> list[str]:
    return sorted(label for label in labels[~_normalise_labels(labels).duplicated().to_numpy()] if label)


def _compute_thickness_range(
    thickness_mm: np.ndarray, coil_codes: np.ndarray, notes: list[str]
) -> tuple[float, float] | None:
    coils = pd.DataFrame({"thickness_mm": thickness_mm, "coil": coil_codes}).dropna().drop_duplicates()
    values = sorted(coils["thickness_mm"].tolist())
    if not values:
        return None
    for extreme, thinner, thicker in ((0, 0, 1), (-1, -2, -1)):
        if len(values) > 2 and values[thicker] / values[thinner] > MAX_THICKNESS_GAP_RATIO:
            notes.append(
                f"Only one coil is {values.pop(extreme):g} mm thick, far from the others, so it does not "
                "extend the tested thickness range."
            )
    return values[0], values[-1]


def _pool_stated_sd(metadata: pd.DataFrame) -> float | None:
    stated = metadata["stated_sd"].dropna()
    return (
        float(np.sqrt(np.mean(stated**2))) or None if len(stated) >= MIN_REPEAT_DEGREES_OF_FREEDOM else None
    )


def _compute_repeat_sd(
    target: np.ndarray, repeat_keys: list[np.ndarray], metadata: pd.DataFrame
) -> float | None:
    # The exact results of a coil with a censored one are truncated, and would understate the scatter.
    has_bound = (metadata[CENSORING] != 0).groupby(repeat_keys).transform("any")
    is_used = ~(has_bound | metadata[IS_MEAN]).to_numpy()
    target = target[is_used]
    repeats = pd.Series(target).groupby([keys[is_used] for keys in repeat_keys])
    degrees_of_freedom = len(target) - repeats.ngroups
    sum_of_squares = float(((target - repeats.transform("mean")) ** 2).sum())
    if degrees_of_freedom < MIN_REPEAT_DEGREES_OF_FREEDOM or np.isclose(sum_of_squares, 0, atol=1e-18):
        return None
    return float(np.sqrt(sum_of_squares / degrees_of_freedom))
