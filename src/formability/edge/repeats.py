"""One training row per coil and test, with the single results behind its target."""

import json

import numpy as np
import pandas as pd

from formability.lab_data.hole_results import compute_mean_strain
from formability.learning.censoring import Repeats

# Optional columns of the samples. REPEATS is a JSON list of [value, censoring, is_mean] for each row.
CENSORING, REPEATS = "censoring", "repeats"
IS_MEAN = "is_mean"
QUANTILE_COUNT = 9


def pool_repeats(results: pd.DataFrame, flags: pd.DataFrame, target: str, codes: np.ndarray) -> pd.DataFrame:
    """Return the first of the rows of `results` with equal `codes`, with their mean ratio as `target`.

    `flags` has the CENSORING and IS_MEAN of each result. The columns CENSORING and REPEATS are added unless
    every row is one exact result.
    """
    codes = pd.factorize(codes)[0]
    first_rows = np.unique(codes, return_index=True)[1]
    if len(first_rows) == len(results) and not flags[[CENSORING, IS_MEAN]].any(axis=None):
        return results
    fields = results[target].to_numpy(), flags[CENSORING].to_numpy(), flags[IS_MEAN].to_numpy()
    repeats = _build_repeats(codes, *fields)
    texts = [
        json.dumps([result for result in zip(*row, strict=True) if not np.isnan(result[0])])
        for row in zip(*(field.tolist() for field in repeats), strict=True)
    ]
    censoring = np.where(repeats.censoring.min(axis=1) < 0, -1, repeats.censoring.max(axis=1))
    means = compute_mean_strain(repeats.values) if repeats.values.shape[1] > 1 else repeats.values[:, 0]
    pooled = results.iloc[first_rows].reset_index(drop=True)
    return pooled.assign(**{target: means, CENSORING: censoring, REPEATS: texts})


def get_repeats(samples: pd.DataFrame, target: str) -> Repeats:
    """Return the single results of each row of `samples`, whose column `target` holds their mean."""
    if REPEATS not in samples:
        values = samples[[target]].to_numpy(float)
        return Repeats(values, np.zeros(values.shape, dtype=int), np.zeros(values.shape, dtype=bool))
    results = [(row, *result) for row, text in enumerate(samples[REPEATS]) for result in json.loads(text)]
    return _build_repeats(*map(np.array, zip(*results, strict=True)))


def get_censoring(samples: pd.DataFrame) -> np.ndarray:
    """Return 1 for each row of `samples` whose target is a lower bound, -1 for an upper bound, else 0."""
    return samples[CENSORING].to_numpy() if CENSORING in samples else np.zeros(len(samples), dtype=int)


def expand_means(repeats: Repeats, repeat_sd: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row index, value and censoring of the single holes of `repeats`.

    A reported mean stands for holes at QUANTILE_COUNT normal quantiles about it, scaled to `repeat_sd`. Any
    other result then occurs as often, so that all keep their weight.
    """
    rows, columns = np.nonzero(~np.isnan(repeats.values))
    values, censoring, is_mean = (field[rows, columns] for field in repeats)
    if not is_mean.any():
        return rows, values, censoring
    from scipy.special import ndtri

    quantiles = ndtri((np.arange(QUANTILE_COUNT) + 0.5) / QUANTILE_COUNT)
    holes = values[:, None] + is_mean[:, None] * repeat_sd * quantiles / quantiles.std()
    return rows.repeat(QUANTILE_COUNT), holes.ravel(), censoring.repeat(QUANTILE_COUNT)


def _build_repeats(
    rows: np.ndarray, values: np.ndarray, censoring: np.ndarray, is_mean: np.ndarray
) -> Repeats:
    """Arrange results by their `rows`, in ascending order, so that the layout of the file has no effect."""
    order = np.lexsort([censoring, values, rows])
    columns = pd.Series(rows[order]).groupby(rows[order]).cumcount().to_numpy()
    shape = rows.max() + 1, columns.max() + 1
    repeats = Repeats(np.full(shape, np.nan), np.zeros(shape, dtype=int), np.zeros(shape, dtype=bool))
    for field, source in zip(repeats, (values, censoring, is_mean), strict=True):
        field[rows[order], columns] = source[order]
    return repeats
