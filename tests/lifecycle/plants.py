"""Synthetic plants with monthly lab results, and the training stages without DVC or MLflow."""

from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO

import numpy as np
import pandas as pd
import yaml

from formability.config.params import FORMAT_VERSION, Params
from formability.lifecycle.gates import evaluate_gates
from formability.pipeline.main import run_stage
from formability.study.model import load_model
from formability.study.outer_splits import read_splits
from formability.study.spec import get_task_spec
from formability.workspace import Workspace


@dataclass(frozen=True)
class Plant:
    seed: int = 0
    coils_per_heat: int = 1
    mean_strain: float = 0.55
    noise_sd: float = 0.03  # Of the fracture strain, heat effect included
    heat_variance_share: float = 0.0

    def generate_results(self, row_count, month=0):
        """Return `row_count` lab results, of heats that no other `month` has."""
        rng = np.random.default_rng([self.seed, month])
        heats = np.arange(row_count) // self.coils_per_heat
        strength, ductility = rng.uniform(-1, 1, (2, row_count))[:, heats] + rng.normal(
            0, 0.06, (2, row_count)
        )
        uts_mpa = 450 + 150 * strength
        uniform_pct = 17 - 4 * strength + rng.normal(0, 0.7, row_count)
        share = self.heat_variance_share
        noise = share**0.5 * rng.normal(size=row_count)[heats] + (1 - share) ** 0.5 * rng.normal(
            size=row_count
        )
        trend = self.mean_strain * (1 - 0.22 * np.tanh(1.5 * strength) + 0.18 * ductility)
        return pd.DataFrame(
            {
                "coil": [f"M{month}-{index:03d}" for index in range(row_count)],
                "heat": [f"H{month}-{heat:03d}" for heat in heats],
                "Rp0.2": (uts_mpa * (0.7 + 0.1 * strength + rng.normal(0, 0.02, row_count))).round(),
                "Rm": uts_mpa.round(),
                "Ag": uniform_pct.round(1),
                "A80": (uniform_pct + 12 + 6 * ductility).round(1),
                "fracture_strain": (trend + self.noise_sd * noise).round(3),
            }
        )


def train_on_files(root, files, family="svr", **edge_params):
    """Train `family` in the new directory `root` on `files` (name to table). Return the task and model."""
    (root / "data").mkdir(parents=True)
    for name, table in files.items():
        table.to_csv(root / "data" / name, index=False)
    study = {"tuning": "none", "split": {"outer": 5}, "families": {family: {}}, "candidates": [family]}
    return train_task(
        root, "edge", {"data": "data", "features": None, **study, **edge_params}, ["ingest", "split"]
    )


def train_task(root, task_name, task_params, data_stages):
    """Run `data_stages` and the training stages of `task_name` in `root`. Return the task and best model."""
    params = {"format_version": FORMAT_VERSION, "compute": {"workers": 1}, task_name: task_params}
    (root / "params.yaml").write_text(yaml.safe_dump(params))
    workspace, [family] = Workspace(root), task_params["families"]
    with redirect_stdout(StringIO()):
        for stage in data_stages:
            run_stage(workspace, stage, task_name)
        for stage in ("tune", "train"):
            run_stage(workspace, stage, task_name, family)
        run_stage(workspace, "evaluate", task_name)
    task = get_task_spec(task_name).open_task(workspace).load_split_data()
    return task, load_model(task.paths.best_model)


def get_failed_gates(task, challenger, champion=None, **promotion_params):
    """Return the message of each gate that `challenger` fails, by gate name."""
    params = Params(promotion=promotion_params).promotion
    decision = evaluate_gates(task, read_splits(task.paths.splits), challenger, champion, params, seed=0)
    return {gate["name"]: gate["figures"] for gate in decision.gates if not gate["passed"]}
