"""Losses and regression metrics.

They use NumPy: a search calls the losses after every fit, where scikit-learn's input validation is a
measurable overhead (docs/benchmarks.md), and its import would take a second of each stage that scores.
"""

import numpy as np


def compute_mae(true: np.ndarray, predicted: np.ndarray) -> float:
    """Return the mean absolute error of `predicted` against `true`."""
    return float(np.abs(true - predicted).mean())


def compute_log_loss(true: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean cross-entropy of `probabilities` (rows by classes) for class codes `true`."""
    return float(-np.log(probabilities[np.arange(len(true)), true].clip(1e-12)).mean())


def compute_regression_metrics(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Return equations 8 to 11 of Marques et al. (2022) for `predicted`. RMSRE omits rows with `true` 0."""
    relative = (true - predicted)[true != 0] / true[true != 0]
    return {
        "mae": compute_mae(true, predicted),
        "r2": float(1 - np.mean((true - predicted) ** 2) / true.var()) if np.ptp(true) else 0.0,
        "rmsre": float(np.sqrt(np.mean(relative**2))) if len(relative) else 0.0,
        "max_error": float(np.abs(true - predicted).max()),
    }
