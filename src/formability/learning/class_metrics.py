"""Metrics of predicted class probabilities."""

import numpy as np

CALIBRATION_BINS = 10


def compute_roc_auc(is_member: np.ndarray, scores: np.ndarray) -> float | None:
    """Return the one-vs-rest ROC AUC of `scores`, or None if `is_member` has a single value."""
    # The Mann-Whitney form, since importing sklearn.metrics would take a second of each stage that scores.
    members, others = scores[is_member], np.sort(scores[~is_member])
    if not len(members) or not len(others):
        return None
    ranks = np.searchsorted(others, members, "left") + np.searchsorted(others, members, "right")
    return float(ranks.mean() / (2 * len(others)))


def compute_calibration_error(true: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error of the top class of `probabilities` for class codes `true`."""
    confidence = probabilities.max(axis=1)
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, (probabilities.argmax(axis=1) == true) - confidence)
    return float(np.abs(gaps).sum() / len(true))
