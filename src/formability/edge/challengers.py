"""The `challengers` stage: an average of the best models, families beyond the paper's, the learning curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formability.edge.model import EdgeModel
from formability.edge.task import EdgeTask
from formability.files import write_json
from formability.learning.family import get_family
from formability.learning.metrics import compute_mae
from formability.learning.search_result import create_unsearched_result
from formability.learning.splits import Split
from formability.paths import TaskPaths, get_model_path
from formability.study.model import load_model
from formability.study.outer_splits import OuterSplits, get_test_splits, read_splits
from formability.study.spec import TaskSpec
from formability.study.training import train_family, write_trained_family
from formability.workspace import Workspace

EXTRA_FAMILIES = ("gp_ard", "xgb_regressor")
AVERAGE = "average"
AVERAGED_MODEL_COUNT = 3
LEARNING_CURVE_SHARES = (0.2, 0.35, 0.5, 0.75, 1.0)


def get_learning_curve_path(paths: TaskPaths) -> Path:
    """Return the learning curve's table under `paths`. It exists only with `edge.challengers` on."""
    return paths.challengers / "learning_curve.csv"


def run_challengers_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """If `edge.challengers` is on in `workspace`, write each challenger of `spec` like a trained family."""
    params, paths = workspace.params.edge, workspace.get_paths(spec.name)
    # DVC warns of an empty output directory.
    write_json(paths.challengers / "switch.json", {"challengers": params.challengers})
    if not params.challengers:
        return
    task, splits = EdgeTask.open(spec, workspace), read_splits(paths.splits)
    directories = [paths.get_trained_directory(family) for family in params.families]
    extra_families = [family for family in EXTRA_FAMILIES if family not in params.families]
    directories += [_write_extra_family(task, splits, family, workspace) for family in extra_families]
    _write_learning_curve(task, splits, params.candidates[0], params.split.seed)
    _write_average(task, splits, directories)


def _write_extra_family(task: EdgeTask, splits: OuterSplits, family: str, workspace: Workspace) -> Path:
    from formability.study.tuning import tune_family  # Imports Optuna.

    params, directory = workspace.params.edge, task.paths.challengers / family
    search_results = tune_family(task, splits, family, get_family(family).space(), params, workspace)
    models = train_family(task, splits, family, search_results, params.split.seed, workspace.params.compute)
    write_trained_family(task, splits, models, search_results, directory)
    return directory


def _write_average(task: EdgeTask, splits: OuterSplits, directories: Sequence[Path]) -> None:
    averages = {
        name: build_average_model(
            task, [load_model(get_model_path(directory, name)) for directory in directories], split.train
        )
        for name, split in splits.items()
    }
    search_results = {
        name: create_unsearched_result({"members": [member.family for member in model.members]})
        for name, model in averages.items()
    }
    write_trained_family(task, splits, averages.values(), search_results, task.paths.challengers / AVERAGE)


def _write_learning_curve(task: EdgeTask, splits: OuterSplits, family: str, seed: int) -> None:
    directory = task.paths.get_trained_directory(family)
    models = {name: load_model(get_model_path(directory, name)) for name in splits}
    curve = compute_learning_curve(task, splits, models, seed)
    curve.assign(family=family).to_csv(get_learning_curve_path(task.paths), index=False)


def build_average_model(task: EdgeTask, models: Sequence[EdgeModel], rows: np.ndarray) -> EdgeModel:
    """Average those `models` of `task`, all trained on `rows`, that have the least out-of-fold error."""
    ranked = sorted(
        models, key=lambda model: compute_mae(model.training_rows.target, model.training_rows.oof_predictions)
    )
    best = ranked[:AVERAGED_MODEL_COUNT]
    oof_predictions = np.mean([model.training_rows.oof_predictions for model in best], axis=0)
    return task.assemble_model([member for model in best for member in model.members], oof_predictions, rows)


def compute_learning_curve(
    task: EdgeTask, splits: OuterSplits, models: Mapping[str, EdgeModel], seed: int
) -> pd.DataFrame:
    """Return the test MAE of the `models` of `splits`, refitted on growing shares of their training rows.

    Rows of `task` are added group by group, in an order drawn from `seed`.
    """
    points = []
    for index, (name, (train_rows, test_rows)) in enumerate(get_test_splits(splits).items()):
        group_order = np.random.default_rng(seed + index).permutation(task.groups.max() + 1)
        ordered_rows = train_rows[np.argsort(group_order[task.groups[train_rows]], kind="stable")]
        for share in LEARNING_CURVE_SHARES:
            rows = ordered_rows[: max(5, round(share * len(train_rows)))]
            error = task.compute_refit_error(models[name], name, Split(rows, test_rows), seed)
            points.append({"split": name, "share": share, "rows": len(rows), "mae": error})
    return pd.DataFrame(points)
