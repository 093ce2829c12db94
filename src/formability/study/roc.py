"""The ROC curve. scikit-learn's takes longer to import than a stage takes to draw it."""

import numpy as np


def compute_roc_curve(is_member: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the false and true positive rates of `scores` at each threshold, from (0, 0) to (1, 1).

    `is_member` marks the positive rows, and must hold both values.
    """
    order = np.argsort(-scores, kind="stable")
    is_threshold = np.append(np.diff(scores[order]) != 0, True)
    false_counts, true_counts = (
        np.append(0, np.cumsum(flags[order])[is_threshold]) for flags in (~is_member, is_member)
    )
    return false_counts / false_counts[-1], true_counts / true_counts[-1]
