"""Censored results, such as ">120": imputation for training, and estimators for errors and coverage.

A censoring code is 1 where a value is a lower bound, -1 where it is an upper bound, and 0 where it is exact.
Imputation is expectation-maximisation under normal errors, so it serves every model family.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formability.learning.dataset import Dataset
from formability.learning.matrices import compute_scale, compute_squared_distances

ITERATION_COUNT = 60
MIN_EXACT_ROWS = 3
MAX_CENTRES = 40
RIDGE_PENALTIES = np.logspace(-2, 3, 11)
MIN_SD = 1e-9


class Repeats(NamedTuple):
    """The single results behind each row's target, as [row, repeat]. `values` is padded with NaN."""

    values: np.ndarray
    censoring: np.ndarray
    is_mean: np.ndarray  # The value is itself a mean of results that the table does not give.

    def take(self, rows: np.ndarray) -> Repeats:
        """Return the subset at the indices `rows`."""
        return Repeats(*(field[rows] for field in self))


@dataclass(frozen=True, kw_only=True)
class CensoredDataset(Dataset):
    """A dataset whose `y` is imputed. Each subset is imputed from its own rows, so no split leaks."""

    reported_y: np.ndarray  # With each censored result at its bound
    repeats: Repeats

    def take(self, rows: np.ndarray) -> CensoredDataset:
        """Return the subset at the indices `rows`, imputed again."""
        x, reported_y, repeats = self.x[rows], self.reported_y[rows], self.repeats.take(rows)
        y = impute_targets(x, *estimate_row_means(reported_y, repeats))
        return replace(self, x=x, y=y, groups=self.groups[rows], reported_y=reported_y, repeats=repeats)


def compute_conditional_moments(
    values: np.ndarray, censoring: np.ndarray, mean: np.ndarray | float, sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the expectation and variance of normal variables with `mean` and `sd`, given `values`.

    A value with nonzero `censoring` truncates its variable; any other is the variable itself.

    >>> compute_conditional_moments(np.zeros(3), np.array([1, 0, -1]), 0.0, 1.0)[0].round(3).tolist()
    [0.798, 0.0, -0.798]
    """
    from scipy.special import erfcx

    sd = max(sd, MIN_SD)
    z = censoring * (values - mean) / sd
    hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
    variance = sd**2 * np.clip(1 + z * hazard - hazard**2, 0, 1)
    return np.where(censoring, mean + censoring * sd * hazard, values), np.where(censoring, variance, 0.0)


def estimate_row_means(reported_y: np.ndarray, repeats: Repeats) -> tuple[np.ndarray, np.ndarray]:
    """Return the targets `reported_y` corrected for their censored `repeats`, and the censoring that remains.

    A row with exact and censored repeats is estimated from them, with the pooled repeat scatter. A row whose
    repeats are all censored on one side remains a bound.
    """
    counts = np.sum(~np.isnan(repeats.values), axis=1)
    signs = repeats.censoring.sum(axis=1)
    censoring = np.where(np.abs(signs) == counts, np.sign(signs), 0)
    is_estimable = (censoring == 0) & (counts > 1)
    values, codes, _ = repeats.take(np.flatnonzero(is_estimable))
    if not codes.any():
        return reported_y, censoring
    imputed, variance, sizes = values, np.zeros(1), counts[is_estimable, None]
    for _ in range(ITERATION_COUNT):
        means = np.nanmean(imputed, axis=1, keepdims=True)
        sum_of_squares = np.nansum((imputed - means) ** 2) + np.sum(variance * (1 - 1 / sizes))
        sd = float(np.sqrt(sum_of_squares / np.sum(sizes - 1)))
        imputed, variance = compute_conditional_moments(values, codes, means, sd)
    y = reported_y.copy()
    y[is_estimable] += np.nanmean(imputed - values, axis=1)
    return y, censoring


def impute_targets(x: np.ndarray, y: np.ndarray, censoring: np.ndarray) -> np.ndarray:
    """Return `y` with each bound, by `censoring`, replaced by its expectation given the inputs `x`.

    The model is a Tobit regression on linear and radial basis functions of `x`, with a ridge penalty that
    generalised cross-validation selects.
    """
    if not censoring.any() or np.sum(censoring == 0) < MIN_EXACT_ROWS:
        return y
    basis, singular_values, _ = np.linalg.svd(_build_features(x), full_matrices=False)
    shrinkage = singular_values**2 / (singular_values**2 + RIDGE_PENALTIES[:, None])
    residual_dof = np.maximum(len(y) - 1 - shrinkage.sum(axis=1), 1e-6)
    imputed, variance = y, np.zeros(1)
    for _ in range(ITERATION_COUNT):
        fits = imputed.mean() + (shrinkage * (basis.T @ (imputed - imputed.mean()))) @ basis.T
        sums_of_squares = np.sum((imputed - fits) ** 2, axis=1) + variance.sum()
        best = np.argmin(sums_of_squares / residual_dof**2)
        sd = float(np.sqrt(sums_of_squares[best] / residual_dof[best]))
        imputed, variance = compute_conditional_moments(y, censoring, fits[best], sd)
    return imputed


def _build_features(x: np.ndarray) -> np.ndarray:
    standardised = (x - x.mean(axis=0)) / compute_scale(x)
    distinct = np.unique(standardised, axis=0)
    centres = distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_CENTRES)).astype(int)]
    radial = np.exp(-compute_squared_distances(standardised, centres) / (2 * x.shape[1]))
    return np.column_stack([standardised, radial - radial.mean(axis=0)])


def impute_residuals(residuals: np.ndarray, censoring: np.ndarray, sd: float | None = None) -> np.ndarray:
    """Return `residuals` with each bound, by `censoring`, replaced by its expectation.

    Residuals are normal about 0 with `sd`, by default its maximum-likelihood estimate.
    """
    if not censoring.any():
        return residuals
    if sd is not None:
        return compute_conditional_moments(residuals, censoring, 0.0, sd)[0]
    imputed, variance = residuals, np.zeros(1)
    for _ in range(ITERATION_COUNT):
        sd = float(np.sqrt(np.mean(imputed**2 + variance)))
        imputed, variance = compute_conditional_moments(residuals, censoring, 0.0, sd)
    return imputed


def clip_predictions(predictions: np.ndarray, values: np.ndarray, censoring: np.ndarray) -> np.ndarray:
    """Return `predictions` for scoring against `values`: one that satisfies a bound by `censoring` is exact.

    >>> clip_predictions(np.array([130.0, 110, 130]), np.full(3, 120.0), np.array([1, 1, 0])).tolist()
    [120.0, 110.0, 130.0]
    """
    return np.where(censoring * (predictions - values) > 0, values, predictions)


def estimate_distribution(values: np.ndarray, is_lower_bound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted `values` and Kaplan and Meier's distribution function at each.

    The probability beyond the highest value stays there, even if that is one of `is_lower_bound`.

    >>> estimate_distribution(np.array([1.0, 2, 3, 4]), np.array([False, True, False, False]))[1].tolist()
    [0.25, 0.25, 0.625, 1.0]
    """
    order = np.lexsort([is_lower_bound, values])
    at_risk_counts = np.arange(len(values), 0, -1)
    probabilities = 1 - np.cumprod(1 - ~is_lower_bound[order] / at_risk_counts)
    probabilities[-1] = 1.0
    return values[order], probabilities


def estimate_coverage(repeats: Repeats, lower: np.ndarray, upper: np.ndarray) -> tuple[float, float]:
    """Return the shares of `repeats` within their row's `lower` to `upper`, and below `lower`.

    Lower bounds enter by Kaplan and Meier's estimator. An upper bound counts as below any positive `lower`.
    """
    rows, columns = np.nonzero(~np.isnan(repeats.values))
    values, censoring = repeats.values[rows, columns], repeats.censoring[rows, columns]
    values = np.where(censoring < 0, np.minimum(values, 0.0), values)
    positions = (values - lower[rows]) / np.maximum(upper - lower, MIN_SD)[rows]
    if not (censoring > 0).any():
        return float(np.mean((positions >= 0) & (positions <= 1))), float(np.mean(positions < 0))
    support, probabilities = estimate_distribution(positions, censoring > 0)
    cumulative = np.r_[0.0, probabilities]
    below = cumulative[np.searchsorted(support, 0.0, "left")]
    return float(cumulative[np.searchsorted(support, 1.0, "right")] - below), float(below)
