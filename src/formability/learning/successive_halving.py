"""Synchronous successive halving over the inner splits. docs/benchmarks.md compares Optuna's pruners."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

FIRST_REDUCTION_FACTOR = 4  # Later rounds use 2.
# Candidates whose per-split losses differ by less than this fraction are duplicates.
LOSS_TOLERANCE = 0.005


def run_successive_halving[T](
    candidates: Sequence[T], get_losses: Callable[[T, int], np.ndarray], min_splits: int, max_splits: int
) -> T:
    """Return the one of `candidates` with the lowest mean loss.

    `get_losses(candidate, n)` returns the losses on the first n splits. Each round doubles n, from
    `min_splits`; the last two candidates are compared on `max_splits`.
    """
    survivors, split_count, factor = list(candidates), min(min_splits, max_splits), FIRST_REDUCTION_FACTOR
    while len(survivors) > 1:
        survivors = _rank_distinct(survivors, [get_losses(candidate, split_count) for candidate in survivors])
        if split_count == max_splits:
            break
        survivors = survivors[: max(2, math.ceil(len(survivors) / factor))]
        split_count, factor = min(2 * split_count, max_splits) if len(survivors) > 2 else max_splits, 2
    return survivors[0]


def select_cheapest_adequate[T](
    candidates: Sequence[T], get_losses: Callable[[T, int], np.ndarray], split_count: int
) -> T:
    """Return the first of `candidates`, in order of cost, on which the next improves by under the tolerance.

    They are compared by `get_losses` on `split_count` splits.
    """
    for candidate, successor in pairwise(candidates):
        loss, successor_loss = (get_losses(each, split_count).mean() for each in (candidate, successor))
        if successor_loss > (1 - LOSS_TOLERANCE) * loss:
            return candidate
    return candidates[-1]


def _rank_distinct[T](candidates: list[T], losses: list[np.ndarray]) -> list[T]:
    """Sort `candidates` by mean loss, omitting those whose `losses` duplicate a better one's."""
    kept: list[int] = []
    means = [loss.mean() for loss in losses]
    for index in np.argsort(means, kind="stable"):
        if not any(np.abs(losses[index] - losses[i]).mean() <= LOSS_TOLERANCE * means[i] for i in kept):
            kept.append(int(index))
    return [candidates[index] for index in kept]
