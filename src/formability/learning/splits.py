"""Random splits that keep each group on one side."""

import math
from typing import NamedTuple

import numpy as np

from formability.config.study import SplitParams

BASE_GROWTH_FACTOR = 1.25  # So the base holds at least 80% of the rows.
MIN_BASE_GROUPS = 10


class Split(NamedTuple):
    """The row indices of a training set and a test set."""

    train: np.ndarray
    test: np.ndarray

    @classmethod
    def from_mask(cls, is_test: np.ndarray) -> Split:
        """Return the split whose test set is where `is_test` is true."""
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def draw_splits(
    groups: np.ndarray, count: int, test_share: float, seed: int, strata: np.ndarray | None = None
) -> list[Split]:
    """Return `count` splits by `seed` that hold out whole `groups`, near `test_share` of each of `strata`.

    >>> [len(side) for side in draw_splits(np.arange(163), 1, 0.3, seed=0)[0]]
    [115, 48]
    """
    _, first_rows, group_of_row, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    stratum_of_group = np.zeros(len(sizes)) if strata is None else strata[first_rows]
    members = [np.flatnonzero(stratum_of_group == stratum) for stratum in np.unique(stratum_of_group)]
    rng = np.random.RandomState(seed)  # NumPy freezes this generator's stream, so seeds are reproducible.
    splits = []
    for _ in range(count):
        held_out = [
            g for part in members for g in _select_test_groups(rng.permutation(part), sizes, test_share)
        ]
        splits.append(Split.from_mask(np.isin(group_of_row, held_out or [rng.randint(len(sizes))])))
    return splits


def count_base_rows(groups: np.ndarray, base_rows: int | None) -> int:
    """Return how many of the first rows of `groups` the searches use: `base_rows`, grown in steps of 25%.

    >>> [count_base_rows(np.arange(row_count), 100) for row_count in (90, 100, 124, 125, 160)]
    [90, 100, 100, 125, 157]
    """
    if base_rows is None or base_rows >= len(groups):
        return len(groups)
    while (grown := math.ceil(BASE_GROWTH_FACTOR * base_rows)) <= len(groups):
        base_rows = grown
    return base_rows if len(np.unique(groups[:base_rows])) >= MIN_BASE_GROUPS else len(groups)


def draw_extensible_splits(
    groups: np.ndarray, params: SplitParams, strata: np.ndarray | None = None
) -> list[Split]:
    """Return the outer splits of `groups` and `strata` under `params`. Appended rows move no earlier row.

    The base rows are split by `draw_splits`. A later row follows its group, and a later group is held out
    with the probability `params.test_share`. A search on base training rows thus never sees a test row.
    """
    base_count = count_base_rows(groups, params.base_rows)
    base_groups, base_strata = groups[:base_count], None if strata is None else strata[:base_count]
    base_splits = draw_splits(base_groups, params.outer, params.test_share, params.seed, base_strata)
    new_groups = np.array(list(dict.fromkeys(groups[~np.isin(groups, base_groups)])), dtype=groups.dtype)
    draws = np.random.RandomState([params.seed, base_count]).random_sample((len(new_groups), params.outer))
    return [
        Split.from_mask(np.isin(groups, np.r_[base_groups[test], new_groups[draw < params.test_share]]))
        for (_, test), draw in zip(base_splits, draws.T, strict=True)
    ]


def _select_test_groups(shuffled_groups: np.ndarray, sizes: np.ndarray, share: float) -> list[int]:
    missing_rows = int(share * sizes[shuffled_groups].sum())
    selected: list[int] = []
    for group in shuffled_groups:
        # At most half of the groups: beside one dominant group, all others could fit in the test set.
        if missing_rows <= 0 or 2 * len(selected) >= len(shuffled_groups) - 1:
            break
        if sizes[group] < 2 * missing_rows:
            selected.append(group)
            missing_rows -= sizes[group]
    return selected


def draw_folds(groups: np.ndarray, count: int, seed: int) -> list[Split]:
    """Return `count` folds by `seed`, of whole `groups` and near-equal size. Each row is held out once."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.RandomState(seed).permutation(len(sizes))
    fold_sizes = np.zeros(min(count, len(sizes)), dtype=int)
    fold_of_group = np.zeros(len(sizes), dtype=int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of_group[group] = fold_sizes.argmin()
        fold_sizes[fold_of_group[group]] += sizes[group]
    fold_of_row = fold_of_group[group_of_row]
    return [Split.from_mask(fold_of_row == fold) for fold in range(len(fold_sizes))]
