"""Conformal prediction bounds from out-of-fold errors.

Errors are signed, so that each side has its own risk on a skewed target. They are normalised by a fitted
power of the distance to the nearest training row. Errors within a group are correlated, so quantiles use the
effective sample size. Where that is too small for the risk, a bound must also hold under a random-effects
model of a new group.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from formability.learning.censoring import estimate_distribution
from formability.learning.random_effects import (
    MAX_EFFECTIVE_ROWS_PER_GROUP,
    RandomEffects,
    fit_random_effects,
)
from formability.records import Record, store_as

SHRINKAGE_ROWS = 60  # The exponent `growth` is shrunk towards 0 by n / (n + SHRINKAGE_ROWS).
MIN_DISTANCE_QUANTILE, TAIL_QUANTILE = 0.1, 0.05
# The normality assumption is never trusted for a smaller risk than this.
MIN_PARAMETRIC_RISK = 0.05
RISK_TOLERANCE = 1e-12
LOG_OFFSET_SHARE = 0.5  # Fraction of the mean error added before the logarithm, to damp errors near 0.


@dataclass(frozen=True)
class ConformalInterval(Record):
    """Sorted normalised errors, and the parameters of their distance-dependent scale."""

    scores: Annotated[np.ndarray, store_as("scores")]  # Sorted
    typical_distance: Annotated[float, store_as("typical_distance")]
    growth: Annotated[float, store_as("growth")]
    # Distances are clipped to this: too few errors were observed below it to support a narrower bound.
    min_distance: Annotated[float, store_as("least_distance")]
    effective_rows: Annotated[float, store_as("effective_rows")]
    # Both are None in bundles of format 1.
    random_effects: Annotated[RandomEffects | None, store_as("random_effects")] = None
    group_count: Annotated[int | None, store_as("group_count")] = None

    @classmethod
    def calibrate(
        cls,
        errors: np.ndarray,
        distances: np.ndarray,
        groups: np.ndarray,
        is_lower_bound: np.ndarray | None = None,
    ) -> ConformalInterval:
        """Fit to `errors` (true minus predicted) and `distances` to the nearest row of other `groups`.

        Where `is_lower_bound`, the error is at least the given one. The scores are then the quantiles of
        Kaplan and Meier's estimate.
        """
        is_exact = np.ones(len(errors), dtype=bool) if is_lower_bound is None else ~is_lower_bound
        if not is_exact.any():  # At their bounds, errors are understated, and so is the lower bound.
            is_exact = ~is_exact
        median = max(float(np.median(distances)), 1e-6)
        distances = distances.clip(min_distance := float(np.quantile(distances, MIN_DISTANCE_QUANTILE)))
        log_distances, sizes = np.log1p(distances[is_exact] / median), np.abs(errors[is_exact])
        log_distances -= log_distances.mean()
        log_errors = np.log(sizes + LOG_OFFSET_SHARE * sizes.mean() + 1e-12)
        slope = log_distances @ log_errors / (log_distances.var() * (len(sizes) + SHRINKAGE_ROWS) + 1e-9)
        growth = float(np.clip(slope * (1 + LOG_OFFSET_SHARE), 0, 1))  # Compensates for the offset.
        scores = errors / (1 + distances / median) ** growth
        quantiles = np.sort(scores)
        if not is_exact.all():
            support, probabilities = estimate_distribution(scores, ~is_exact)
            quantiles = support[np.searchsorted(probabilities, (np.arange(len(scores)) + 0.5) / len(scores))]
        tail_score = np.quantile(quantiles, TAIL_QUANTILE)
        # A bound below the tail's threshold does not tell whether its row is in the tail.
        is_informative = is_exact | (scores >= tail_score)
        scores, groups = scores[is_informative], groups[is_informative]
        # A quantile's precision depends on how the rows beyond it cluster by group.
        in_tail = (scores < tail_score).astype(float)
        rows = float(min(compute_effective_sample_size(in_tail, groups), len(scores)))
        random_effects = fit_random_effects(scores, groups)
        return cls(quantiles, median, growth, min_distance, rows, random_effects, len(np.unique(groups)))

    @property
    def distribution_free_risk(self) -> float:
        """The smallest one-sided risk that the errors support with no assumption on their distribution."""
        group_level_rows = self.random_effects.effective_rows if self.random_effects else math.inf
        return 1 / (min(self.effective_rows, group_level_rows) + 1)

    @property
    def min_risk(self) -> float:
        """The smallest one-sided risk at which `compute_bounds` is finite."""
        if self.group_count is None:
            return self.distribution_free_risk
        group_count_risk = 1 / (MAX_EFFECTIVE_ROWS_PER_GROUP * self.group_count + 1)
        return min(self.distribution_free_risk, max(MIN_PARAMETRIC_RISK, group_count_risk))

    def compute_error_scale(self, distances: np.ndarray) -> np.ndarray:
        """Return the error scale at `distances` from the nearest training row."""
        return (1 + distances.clip(self.min_distance) / self.typical_distance) ** self.growth

    def compute_bounds(
        self, predictions: np.ndarray, distances: np.ndarray, risk: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return lower and upper bounds on `predictions`, each missed with probability `risk` at most.

        `distances` are to the nearest training row. For `risk` < `min_risk` the bounds are -inf and inf.
        """
        if risk < self.min_risk - RISK_TOLERANCE:
            return predictions - np.inf, predictions + np.inf
        return self.estimate_interval(predictions, distances, risk)

    def estimate_interval(
        self, predictions: np.ndarray, distances: np.ndarray, risk: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return finite bounds at `risk` for `predictions` and `distances`, for reports and not verdicts.

        Unlike `compute_bounds`, this does not check `min_risk`.
        """
        tail_fraction = (risk * (self.effective_rows + 1) - 1) / self.effective_rows
        rank = max(1, math.floor(tail_fraction * len(self.scores) + 1e-9) + 1)
        lower_score, upper_score = self.scores[rank - 1], self.scores[-rank]
        if self.random_effects and risk < self.distribution_free_risk:
            lower_score = min(lower_score, self.random_effects.compute_quantile(risk))
            upper_score = max(upper_score, self.random_effects.compute_quantile(1 - risk))
        scale = self.compute_error_scale(distances)
        return predictions + lower_score * scale, predictions + upper_score * scale

    def compute_probability_below(
        self, limits: np.ndarray, predictions: np.ndarray, distances: np.ndarray
    ) -> np.ndarray:
        """Return the p-values of `limits`, given `predictions` and their `distances`.

        A p-value is at most a risk exactly where the lower bound at that risk exceeds the limit.
        """
        limit_scores = (limits - predictions) / self.compute_error_scale(distances)
        count_below = np.searchsorted(self.scores, limit_scores, side="right")
        p_values = (count_below / len(self.scores) * self.effective_rows + 1) / (self.effective_rows + 1)
        p_values = np.where(count_below == 0, 0.0, p_values)
        if self.random_effects:
            parametric = self.random_effects.compute_cdf(limit_scores)
            p_values = np.maximum(p_values, np.minimum(parametric, self.distribution_free_risk))
        return np.maximum(p_values, self.min_risk)


def compute_effective_sample_size(values: np.ndarray, groups: np.ndarray) -> float:
    """Return the effective sample size of `values` clustered by `groups`: n² var / Σ (group sum)².

    >>> compute_effective_sample_size(np.repeat([1.0, -1.0], 3), np.repeat([0, 1], 3))
    2.0
    """
    centred = values - values.mean()
    sums = np.bincount(groups, centred)
    return len(values) * max(float(centred @ centred), 1e-300) / max(float(sums @ sums), 1e-300)
