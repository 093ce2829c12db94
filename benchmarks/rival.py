"""The champion's MAE and CPU time compared with AutoGluon's, on the same draws of four measured tables.

OMP_NUM_THREADS=1 python -m benchmarks.rival [average] [default] [challengers]

It takes as many draws of each table as `autogluon_baseline.py` has cached.
"""

import sys
import time
from collections import Counter

import numpy as np

from benchmarks.champions import train_champion
from benchmarks.draws import TABLES, draw_train_test
from benchmarks.measure import CACHE_DIRECTORY, format_paired_difference
from formability import api
from formability.config.edge import EdgeParams
from formability.edge.features import encode_features
from formability.edge.model import predict_mean
from formability.files import read_json
from formability.learning.family import get_family
from formability.learning.fitted import fit_family
from formability.learning.search import run_search
from tests.learning.plants import build_task

DEFAULT_STUDY = {"edge.split": {}, "edge.search": {}}
STUDIES = {
    # Only the candidates affect the default champion.
    "default": DEFAULT_STUDY | {"edge.tuning": "nested", "edge.families": {"gp": {}, "svr": {}}},
    "challengers": DEFAULT_STUDY
    | {"edge.tuning": "once", "edge.challengers": True, "edge.families": EdgeParams().families},
}
RUNS = ("average", *STUDIES)
MIN_DRAW_COUNT = 2  # For an interval
LAB_NAMES = {"series": "group", "yield_mpa": "re_0", "uts_mpa": "rm_0", "elongation_pct": "e50_0"}


def predict_with_average(train, test):
    """Return predictions for `test` by the candidates' average on `train`, without the outer splits."""
    task, params = build_task(train.rename(columns=LAB_NAMES)), EdgeParams()
    members, seed = [], params.split.seed + params.split.outer  # The seed of the final split
    for name in params.candidates:
        result = run_search(get_family(name), get_family(name).space(), task.dataset, params, seed)
        members.append(fit_family(name, result["hyperparameters"], task.dataset, seed))
    return predict_mean(members, encode_features(test.rename(columns=LAB_NAMES), task.schema)[0])


def predict_draw(run, train, test):
    """Return the family and the predictions for `test` of the model that `run` trains on `train`."""
    if run not in STUDIES:
        return run, predict_with_average(train, test)
    model = train_champion(train, STUDIES[run])
    return model.card.family, api.predict(test, model)["prediction"]


def compare_on_table(name, run, baseline_results):
    """Print the champions of `run` on table `name` beside `baseline_results`; return the ratio of MAEs."""
    table, maes, families, start_s = TABLES[name](), [], Counter(), time.process_time()
    for seed in range(len(baseline_results)):
        train, test = draw_train_test(table, seed)
        family, predictions = predict_draw(run, train, test)
        maes.append((predictions - test["target"]).abs().mean(skipna=False))
        families[family] += 1
    cpu_s = (time.process_time() - start_s) / len(maes)
    baseline_maes = [result["mae"] for result in baseline_results]
    print(
        f"{name}, {run}, {len(maes)} draws: MAE {np.mean(maes):.4f} against {np.mean(baseline_maes):.4f}, "
        f"{format_paired_difference(maes, baseline_maes)}; "
        f"{cpu_s:.1f} against {np.mean([result['cpu_s'] for result in baseline_results]):.0f} CPU s per draw"
    )
    print("  ", np.round(maes, 4).tolist(), dict(families), flush=True)
    return np.mean(maes) / np.mean(baseline_maes)


def main(runs=RUNS):
    if unknown := set(runs) - set(RUNS):
        sys.exit(f"There is no run {unknown.pop()}. Choose from {', '.join(RUNS)}.")
    cache_path = CACHE_DIRECTORY / "autogluon.json"
    cached = read_json(cache_path) if cache_path.exists() else {}
    names = [name for name in TABLES if len(cached.get(name, [])) >= MIN_DRAW_COUNT]
    if skipped := [name for name in TABLES if name not in names]:
        print(
            f"Skipped {', '.join(skipped)}: first write {cache_path} with benchmarks/autogluon_baseline.py."
        )
    for run in runs if names else ():
        ratios = [compare_on_table(name, run, cached[name]) for name in names]
        print(f"{run}, mean of {len(names)} tables: {np.mean(ratios) - 1:+.1%}")


if __name__ == "__main__":
    main(sys.argv[1:] or RUNS)
