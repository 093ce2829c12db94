"""AutoGluon's test MAE on the draws. Run it with the Python of a separate environment that has AutoGluon:

python -m benchmarks.autogluon_baseline .cache/benchmarks/autogluon.json

It takes the tables in turn, writes the file after each draw, and resumes from the draws that the file holds.
The environment needs `autogluon.tabular[lightgbm,catboost,xgboost,fastai]` and openpyxl.

AutoGluon skips a model that fails, and is then a weaker baseline: the result must list all ten. Its FastAI
model fails with plum-dispatch 2.11, and works with 2.5.7.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from autogluon.tabular import TabularPredictor

from benchmarks.draws import TABLES, draw_train_test

DRAW_COUNT = 10


def compute_test_mae(train, test):
    """Return the MAE on `test` of AutoGluon fitted to `train`, its CPU time and the names of its models."""
    start_s = sum(os.times()[:4])
    with tempfile.TemporaryDirectory() as directory:
        predictor = TabularPredictor("target", "regression", "mean_absolute_error", directory, verbosity=0)
        sequential = {"fold_fitting_strategy": "sequential_local"}
        predictor.fit(train.drop(columns="series"), num_bag_folds=5, num_cpus=1, ag_args_ensemble=sequential)
        mae = float((predictor.predict(test) - test.target).abs().mean())
        return {"mae": mae, "cpu_s": sum(os.times()[:4]) - start_s, "models": predictor.model_names()}


def main():
    path, tables = Path(sys.argv[1]), {name: load() for name, load in TABLES.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(path.read_text()) if path.exists() else {}
    for seed in range(DRAW_COUNT):
        for name, table in tables.items():
            if len(results.setdefault(name, [])) <= seed:
                results[name].append(compute_test_mae(*draw_train_test(table, seed)))
                # The package, with its `write_json`, is not installed in this environment.
                (temporary_path := path.with_suffix(".partial")).write_text(json.dumps(results))
                temporary_path.replace(path)


if __name__ == "__main__":
    main()
