"""Times `shared/tools/plain_baseline.py` on the outer splits that the pipeline draws.

python -m benchmarks.plain_study TABLE.csv RESULT.json    (the last column is the target)

The study runs whole with `tuning: once`. A nested one repeats the search on each of the 15 outer splits, so
its time is scaled from that one search.
"""

import json
import os
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import wraps
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from benchmarks.measure import SHARED
from formability.learning.splits import draw_splits

PROTOCOL = SimpleNamespace(outer=15, inner=30, trials=30, seed=0, n_jobs=1, tuning="once")


def wrap_with_timer(function, seconds):
    """Return `function`, appending the CPU time of each call to `seconds`."""

    @wraps(function)
    def call(*args, **kwargs):
        start = sum(os.times()[:4])
        result = function(*args, **kwargs)
        seconds.append(sum(os.times()[:4]) - start)
        return result

    return call


def draw_outer_splits(table):
    """Return the pipeline's outer splits of `table`, in which rows with equal inputs are a group."""
    groups = table.groupby(list(table.columns[:-1]), sort=False).ngroup().to_numpy()
    return draw_splits(groups, PROTOCOL.outer, 0.3, PROTOCOL.seed)


def run_baseline(table):
    """Return the baseline script's CPU times and metrics on `table`."""
    sys.path.insert(0, str(SHARED / "tools"))
    baseline = import_module("plain_baseline")
    x, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)
    splits = draw_outer_splits(table)
    inner_splits, outer_splits = baseline.ShuffleSplit, SimpleNamespace(split=lambda _: splits)
    baseline.ShuffleSplit = lambda count, **options: (
        outer_splits if isinstance(options["test_size"], int) else inner_splits(count, **options)
    )
    search_s, logging_s = [], []
    baseline.tune = wrap_with_timer(baseline.tune, search_s)
    baseline.mlflow.sklearn.log_model = wrap_with_timer(baseline.mlflow.sklearn.log_model, logging_s)
    for name in ("start_run", "log_params", "log_metric"):
        setattr(baseline.mlflow, name, wrap_with_timer(getattr(baseline.mlflow, name), logging_s))
    baseline.optuna.logging.set_verbosity(baseline.optuna.logging.WARNING)
    baseline.mlflow.set_tracking_uri("sqlite:///plain.db")
    baseline.mlflow.set_experiment("plain")

    families = {family: baseline.run_family(family, x, y, PROTOCOL) for family in baseline.FAMILIES}
    once_s = sum(os.times()[:4])
    nested_s = once_s + (PROTOCOL.outer - 1) * sum(search_s)
    return {"cpu_s": {"once": once_s, "nested": nested_s}, "logging_s": sum(logging_s), "families": families}


def main():
    table, result = pd.read_csv(sys.argv[1]), Path(sys.argv[2]).resolve()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        result.write_text(json.dumps(run_baseline(table)))


if __name__ == "__main__":
    main()
