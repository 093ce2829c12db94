"""The edge study compared with the plain script, and retraining compared with the first run.

python -m benchmarks.study [demo] [weld] [--plain-only]

Both sides have the same table, outer splits and trial count, and run in one process at a time: on cores that
share a physical core, parallel workers would inflate the CPU time of one side only.
"""

import argparse
import shutil
import sys

import numpy as np
import pandas as pd

from benchmarks.draws import load_weld_table
from benchmarks.measure import CACHE_DIRECTORY, ROOT, create_temporary_directory, measure_command
from benchmarks.plain_study import draw_outer_splits
from formability.config.table import PAPER_INPUTS
from formability.edge.demo import generate_demo_table
from formability.files import read_json
from formability.learning.comparison import compare_losses
from formability.process import set_single_threaded
from formability.study.evaluation_file import read_evaluation
from formability.study.outer_splits import read_splits
from formability.workspace import Workspace
from tests.workspaces import edit_params, run_command

TABLES = {
    "demo": lambda: generate_demo_table()[[*PAPER_INPUTS, "fracture_strain"]],
    # The pipeline counts equal rows once, which leaves 497 of 527; the plain script must get the same rows.
    "weld": lambda: (
        load_weld_table()
        .drop(columns="series")
        .drop_duplicates()
        .rename(columns={"target": "true_fracture_strain"})
    ),
}
MONTH_SHARE = 0.05  # A month's rows, as a fraction of the table


def ensure_baseline(name, file):
    """Return the plain script's results on `file`, the table `name`. It runs unless they are cached."""
    if not (cache_path := CACHE_DIRECTORY / f"plain-{name}.json").exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        measure_command(ROOT, sys.executable, "-m", "benchmarks.plain_study", file, cache_path)
    return read_json(cache_path)


def measure_first_run(root, file, changes):
    """Return the CPU seconds and each family's MAEs of a new workspace `root` on `file`, with `changes`."""
    table = pd.read_csv(file)
    *inputs, target = table.columns
    options = ("--edge", file, "--target", target, "--features", ",".join(inputs))
    run_command(root, "formability", "init", ".", *options)
    edit_params(root, {"compute.workers": 1} | changes)
    cpu_s, paths = measure_command(root, "dvc", "repro").cpu_s, Workspace(root).get_paths("edge")
    has_same_split = np.array_equal(read_splits(paths.splits)["01"].test, draw_outer_splits(table)[0].test)
    assert has_same_split, "The pipeline and the plain script have different rows or outer splits."
    return cpu_s, {
        family: [metrics["mae"] for metrics in by_split.values()]
        for family, by_split in read_evaluation(paths).split_metrics.items()
    }


def measure_retraining(root):
    """Return the CPU seconds of `dvc repro` in `root` after a month of synthetic rows is appended."""
    [file] = (root / "data/edge").glob("*.csv")
    month = pd.read_csv(file).sample(frac=MONTH_SHARE, random_state=0)
    month *= np.random.default_rng(0).normal(1, 0.01, month.shape)
    month.round(4).to_csv(file, mode="a", header=False, index=False)
    return measure_command(root, "dvc", "repro").cpu_s


def measure_logging(root):
    """Return the CPU seconds that `publish` takes to log the study in `root` to an empty store."""
    (root / "mlflow.db").unlink()
    shutil.rmtree(root / "mlruns")
    shutil.rmtree(
        root / ".git/formability", ignore_errors=True
    )  # The store's backup, which would be restored
    run_command(root, "formability-stage", "gate", "edge")  # `publish` requires gates on this store.
    return measure_command(root, "formability-stage", "publish", "edge").cpu_s


def print_errors(errors, baseline):
    """Print each family's per-split `errors` beside those of `baseline`, which is tuned once."""
    for family, result in baseline["families"].items():
        baseline_errors = [split["mae"] for split in result["splits"]]
        comparison, mean = compare_losses(errors[family], baseline_errors, 3 / 7), np.mean(baseline_errors)
        relative = "{:+.1%} ({:+.1%} to {:+.1%})".format(
            *(comparison[key] / mean for key in ("difference", "low", "high"))
        )
        print(f"  {family}: MAE {np.mean(errors[family]):.4f} against {mean:.4f}, {relative}", flush=True)


def compare_with_baseline(name, file, baseline):
    """Print the CPU time and MAE of the pipeline on `file`, the table `name`, beside `baseline`."""
    for tuning, baseline_s in baseline["cpu_s"].items():
        with create_temporary_directory() as root:
            cpu_s, errors = measure_first_run(root, file, {"edge.tuning": tuning})
            print(
                f"\n{name}, {tuning}: {cpu_s:.0f} against {baseline_s:.0f} CPU s = {baseline_s / cpu_s:.1f}x"
            )
            print_errors(errors, baseline)
            if tuning == "nested":
                retraining_s = measure_retraining(root)
                print(f"  retraining: {retraining_s:.0f} CPU s = {retraining_s / cpu_s:.0%} of the first run")
            ratio = (baseline_s - baseline["logging_s"]) / (cpu_s - measure_logging(root))
            print(f"  without logging: {ratio:.1f}x", flush=True)


def main(names=tuple(TABLES), plain_only=False):
    for name in names:
        with create_temporary_directory() as directory:
            TABLES[name]().to_csv(file := directory / "table.csv", index=False)
            baseline = ensure_baseline(name, file)
            if not plain_only:
                compare_with_baseline(name, file, baseline)


if __name__ == "__main__":
    set_single_threaded()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=TABLES)
    parser.add_argument(
        "--plain-only", action="store_true", help="run and cache the plain script's side only"
    )
    arguments = parser.parse_args()
    main(arguments.tables or tuple(TABLES), arguments.plain_only)
