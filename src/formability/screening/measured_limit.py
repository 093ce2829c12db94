"""A coil's edge limit from its own hole-expansion results, allowing for repeat scatter."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from formability.lab_data.columns import NOT_APPLICABLE
from formability.screening.coils import Coils
from formability.screening.labels import map_labels, normalise_condition

# A few repeats, or rows copied in a spreadsheet, can pool to a scatter that no hole-expansion test has.
MIN_REPEAT_SD = 0.02


class MeasuredLimit(NamedTuple):
    """True strains for each row of the coil table; NaN where its coil has no result."""

    mean: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    minimum: np.ndarray
    spread: np.ndarray  # Standard deviation of one more result about `mean`
    result_count: np.ndarray
    is_matched: np.ndarray  # A result was obtained under the part's conditions, so it replaces the prediction
    exact_minimum: np.ndarray  # Of the results other than lower bounds, such as ">120"
    censoring: np.ndarray  # -1 if a result is an upper bound, or else 1 if one is a lower bound


def compute_measured_limit(
    coils: Coils, part_conditions: dict[str, str], defaults: dict[str, str], repeat_sd: float, risk: float
) -> MeasuredLimit:
    """Return the bounds, at `risk`, on one more result of each of `coils` under `part_conditions`.

    `part_conditions` and `defaults` hold comparison keys; `defaults` replaces a blank on either side.
    The n matching results give mean ± z `repeat_sd` √(1 + 1/n). A result under unknown conditions can only
    lower that, as can one under other conditions if none matches. The lower bound is at most the lowest
    result. The results' own scatter is not used: lowering the highest result would then raise the bound.
    A result such as ">120" enters at its bound and leaves no upper bound; "<10" leaves a lower bound of 0.
    """
    is_equal, is_different = np.ones(len(coils.results), bool), np.zeros(len(coils.results), bool)
    for name, labels in coils.conditions.items():
        required = part_conditions[name] or defaults.get(name, "")
        stated = map_labels(labels, normalise_condition)
        if name == "edge_condition" and name in coils.stated_quantities:
            is_equal &= stated != ""  # Where the table records the edge, a blank one is unknown.
        else:
            stated[stated == ""] = defaults.get(name, "")
        # A machined edge has no burr or clearance, so its edge_condition alone decides.
        agrees = (stated == required) | (stated == NOT_APPLICABLE) | (required == NOT_APPLICABLE)
        is_equal &= agrees
        is_different |= ~agrees & (stated != "") & bool(required)

    def reduce_by_coil(operation: np.ufunc, values: np.ndarray, initial: float) -> np.ndarray:
        reduced = np.full(len(values), initial)
        operation.at(reduced, coils.coil_index, operation.reduce(values, axis=1))
        return reduced[coils.coil_index]

    has_result = ~np.isnan(coils.results)
    matching = has_result & is_equal[:, None] & coils.can_release
    match_count = reduce_by_coil(np.add, matching.astype(float), 0.0)
    limiting = has_result & ~matching & (~is_different | (match_count == 0))[:, None]
    divisor = np.where(match_count > 0, match_count, np.nan)
    match_mean = reduce_by_coil(np.add, np.where(matching, coils.results, 0.0), 0.0) / divisor
    ceiling = reduce_by_coil(np.fmin, np.where(limiting, coils.results, np.nan), np.nan)
    minimum = reduce_by_coil(np.fmin, np.where(matching | limiting, coils.results, np.nan), np.nan)

    quantile = -ndtri(risk)
    match_spread, single_spread = repeat_sd * np.sqrt(1 + 1 / divisor), repeat_sd * np.sqrt(2)
    match_lower, single_lower = match_mean - quantile * match_spread, ceiling - quantile * single_spread
    mean = np.fmin(match_mean, ceiling)
    lower = np.fmin(match_lower, single_lower)
    spread = (mean - lower) / quantile
    result_count = reduce_by_coil(np.add, (matching | limiting).astype(float), 0.0)
    lower, upper = np.fmin(lower, minimum).clip(0.0), mean + quantile * spread
    codes = np.where(matching | limiting, coils.censoring, 0).astype(float)
    has_lower_bound, has_upper_bound = (reduce_by_coil(np.fmax, sign * codes, 0.0) > 0 for sign in (1, -1))
    is_failure = (matching | limiting) & (coils.censoring <= 0)
    return MeasuredLimit(
        mean,
        np.where(has_upper_bound, 0.0, lower),
        np.where(has_lower_bound, np.nan, upper),
        minimum,
        spread,
        result_count,
        match_count > 0,
        reduce_by_coil(np.fmin, np.where(is_failure, coils.results, np.nan), np.nan),
        np.where(has_upper_bound, -1, has_lower_bound),
    )


def compute_crack_probability(limit: MeasuredLimit, edge_strain: np.ndarray) -> np.ndarray:
    """Return the probability that one more result is below `edge_strain`.

    It is normal about the mean of `limit`, and at least 1 / n if one of its n results is that low. It is NaN
    where a censored result leaves it open.
    """
    observed_share = (limit.minimum <= edge_strain) / limit.result_count.clip(1)
    is_open = (limit.censoring < 0) | (
        (limit.censoring > 0) & (limit.minimum <= edge_strain) & ~(limit.exact_minimum <= edge_strain)
    )
    return np.where(
        is_open, np.nan, np.maximum(ndtr((edge_strain - limit.mean) / limit.spread), observed_share)
    )
