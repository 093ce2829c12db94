"""The safe values of one dimension: scan, bracket, refine by Brent's method, and round to the safe side."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import groupby
from math import log

import numpy as np
from scipy.optimize import brentq

STEPS_PER_MM = 100  # Lengths are multiples of 0.01 mm.
COIL_STEPS_PER_UNIT = {
    "n_value": 1000,
    "r_value": 100,
    "yield_mpa": 1,
    "uts_mpa": 1,
    "friction": 1000,
    "holder_force_kn": 10,
}
USAGE_NOISE = 0.01  # A bound on the relative scatter of simulated usage about a smooth curve

Window = tuple[float, float]


def get_steps_per_unit(column: str) -> int:
    """Return the inverse of the grid step of `column`."""
    return COIL_STEPS_PER_UNIT.get(column, STEPS_PER_MM)


def build_grid(low: float, high: float, count: int, steps_per_unit: int = STEPS_PER_MM) -> list[float]:
    """Return up to `count` evenly spaced multiples of 1 / `steps_per_unit` from `low` to `high`."""
    first, last = np.ceil(low * steps_per_unit - 1e-6), np.floor(high * steps_per_unit + 1e-6)
    steps = np.unique(np.linspace(first, last, count).round())
    return (steps / steps_per_unit).tolist() if first <= last else []


def find_safe_windows(
    compute_excess: Callable[[float], float],
    scanned: Sequence[float],
    excesses: Sequence[float],
    steps_per_unit: int = STEPS_PER_MM,
) -> list[Window]:
    """Return the intervals where `compute_excess` < 0, given its `excesses` at the ascending `scanned`.

    A larger value is not always safer, so there may be several windows, or none. Their ends are multiples
    of 1 / `steps_per_unit`.
    """
    known = dict(zip(scanned, excesses, strict=True))

    @cache
    def compute_step_excess(step: int) -> float:
        value = step / steps_per_unit
        # Exactly 0 is unsafe, and must not be taken as the root.
        return (known[value] if value in known else compute_excess(value)) or 1e-12

    steps = [round(value * steps_per_unit) for value in scanned]
    windows = []
    for is_safe, run in groupby(range(len(steps)), key=lambda index: excesses[index] < 0):
        if is_safe:
            inside = list(run)
            first, last = inside[0], inside[-1]
            low = _find_last_safe_step(compute_step_excess, steps[first], steps[max(first - 1, 0)])
            high = _find_last_safe_step(
                compute_step_excess, steps[last], steps[min(last + 1, len(steps) - 1)]
            )
            windows.append((low / steps_per_unit, high / steps_per_unit))
    return windows


def collect_windows(is_safe: Mapping[float, bool]) -> list[Window]:
    """Return the first and last key of each run of ascending keys for which `is_safe` is true."""
    runs = (list(run) for safe, run in groupby(sorted(is_safe), key=is_safe.__getitem__) if safe)
    return [(run[0], run[-1]) for run in runs]


def verify_windows(
    compute_usage: Callable[[float], float],
    candidates: Sequence[Window],
    limit: float,
    max_elasticity: float,
    steps_per_unit: int = STEPS_PER_MM,
) -> list[Window]:
    """Return the parts of `candidates` in which the usage is below `limit` at every grid value.

    An interval is bisected until its ends are adjacent, or until no usage with |d ln(usage) / d ln(value)|
    <= `max_elasticity` and USAGE_NOISE can reach `limit` in it. It is also bisected if
    its ends violate that bound. The grid step is 1 / `steps_per_unit`.
    """

    @cache
    def compute_log_slack(step: int) -> float:
        return log(limit / max(compute_usage(step / steps_per_unit), 1e-9))

    windows = []
    for low, high in candidates:
        is_safe: dict[float, bool] = {}
        pending = [(round(low * steps_per_unit), round(high * steps_per_unit))]
        while pending:
            first, last = pending.pop()
            slacks = compute_log_slack(first), compute_log_slack(last)
            is_safe |= {first / steps_per_unit: slacks[0] > 0, last / steps_per_unit: slacks[1] > 0}
            max_change = max_elasticity * log(max(last, 1) / max(first, 0.5)) + 2 * USAGE_NOISE
            is_bounded = abs(slacks[0] - slacks[1]) <= max_change < sum(slacks)
            if last - first > 1 and max(slacks) > 0 and not is_bounded:
                middle = (first + last) // 2
                pending += [(first, middle), (middle, last)]
        windows += collect_windows(is_safe)
    return windows


def _find_last_safe_step(compute_excess: Callable[[int], float], safe: int, unsafe: int) -> int:
    if abs(safe - unsafe) <= 1:
        return safe
    outwards = 1 if unsafe > safe else -1
    step = round(brentq(lambda position: compute_excess(round(position)), safe, unsafe, xtol=1.0))
    while compute_excess(step) >= 0:
        step -= outwards
    while compute_excess(step + outwards) < 0:
        step += outwards
    return step
