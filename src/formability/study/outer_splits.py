"""The outer splits, by name."""

from pathlib import Path
from typing import Any

import numpy as np

from formability.config.study import SplitParams
from formability.errors import UserError
from formability.files import read_json, write_json
from formability.learning.splits import Split, draw_extensible_splits
from formability.paths import FINAL
from formability.study.task import Task

MIN_TRAINING_ROWS, MIN_TRAINING_GROUPS = 8, 2

type OuterSplits = dict[str, Split]


def draw_outer_splits(task: Task[Any, Any], params: SplitParams) -> OuterSplits:
    """Draw the test splits of `task` under `params`, and add the final split, which trains on all rows."""
    rows, all_rows = np.flatnonzero(task.is_uniform), np.arange(len(task.groups))
    strata = None if task.strata is None else task.strata[rows]
    drawn = draw_extensible_splits(task.groups[rows], params, strata)
    splits = [Split(np.delete(all_rows, rows[test]), rows[test]) for _, test in drawn]
    for train_rows, _ in splits:
        group_count = len(np.unique(task.groups[train_rows]))
        if len(train_rows) < MIN_TRAINING_ROWS or group_count < MIN_TRAINING_GROUPS:
            raise UserError(
                f"a split leaves only {len(train_rows)} rows in {group_count} group(s) to train on. Add rows "
                f"from more groups, or lower {task.spec.name}.split.test_share in params.yaml."
            )
    final_split = Split(all_rows, np.arange(0))
    return {**{f"{number:02d}": split for number, split in enumerate(splits, 1)}, FINAL: final_split}


def get_test_splits(splits: OuterSplits) -> OuterSplits:
    """Return `splits` without the final split, which has no test rows."""
    return {name: split for name, split in splits.items() if name != FINAL}


def compute_test_train_ratio(splits: OuterSplits) -> float:
    """Return the mean ratio of test rows to training rows in `splits`."""
    return float(np.mean([len(test) / len(train) for train, test in get_test_splits(splits).values()]))


def write_splits(splits: OuterSplits, path: Path) -> None:
    """Write the test rows of `splits` to `path`."""
    test_rows = {name: split.test.tolist() for name, split in splits.items()}
    write_json(path, {"rows": len(splits[FINAL].train), "test_rows": test_rows})


def read_splits(path: Path) -> OuterSplits:
    """Read the splits that `write_splits` wrote to `path`."""
    content = read_json(path)
    rows = np.arange(content["rows"])
    return {name: Split(np.delete(rows, test), rows[test]) for name, test in content["test_rows"].items()}
