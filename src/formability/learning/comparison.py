"""The corrected resampled t-test, which compares two models on the same overlapping splits."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np


class Comparison(TypedDict):
    """A mean paired difference, its 95% interval, and the one-sided p-value for a difference below 0."""

    difference: float
    low: float
    high: float
    p_smaller: float


def compare_losses(
    losses: Sequence[float], baseline_losses: Sequence[float], test_per_train_row: float
) -> Comparison:
    """Compare per-split `losses` with `baseline_losses`; `test_per_train_row` is n_test/n_train.

    Splits share rows, so the variance of the mean is (1/J + n_test/n_train) s², not s²/J
    (Nadeau and Bengio, 2003).
    """
    from scipy.special import stdtr, stdtrit  # Every command imports this module for `Comparison`.

    differences = np.subtract(losses, baseline_losses)
    split_count, mean = len(differences), float(differences.mean())
    variance = (1 / split_count + test_per_train_row) * differences.var(ddof=1)
    standard_error = max(float(np.sqrt(variance)), 1e-12)
    half_width = float(stdtrit(split_count - 1, 0.975)) * standard_error
    p_smaller = float(stdtr(split_count - 1, mean / standard_error))
    return {"difference": mean, "low": mean - half_width, "high": mean + half_width, "p_smaller": p_smaller}
