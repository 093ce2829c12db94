"""A toy task in one package: the springback angle of a bend, from synthetic radii and yield stresses."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd

from formability.config.study import StudyParams
from formability.learning.dataset import Dataset
from formability.learning.fitted import FittedModel, fit_family
from formability.records import store_as
from formability.study.card import ModelCard
from formability.study.metadata import DatasetMetadata, write_samples
from formability.study.model import Model, TableResult
from formability.study.origins import OWN
from formability.study.spec import StageSpec, TaskSpec, TaskStages
from formability.study.task import Task
from formability.tables.numbers import read_number_column

INPUTS = ["radius_mm", "yield_mpa"]


class SpringbackParams(StudyParams):
    data: str = "data/springback"
    families: dict[str, dict[str, Any]] = {"svr": {}, "poly": {}}  # noqa: RUF012
    candidates: list[str] = ["svr", "poly"]  # noqa: RUF012


class SpringbackSpec(TaskSpec[SpringbackParams]):
    name = "springback"
    title = description = scope = "Springback angle"
    model_name = "springback-angle"
    params_class = SpringbackParams
    families = ("svr", "poly")
    ranking_metric = error_metric = "mae"
    headline_metrics: ClassVar = {"mae": "MAE"}
    output_types: ClassVar = {"angle_deg": "double"}
    task_class = f"{__name__}:SpringbackTask"
    model_class = f"{__name__}:SpringbackModel"

    def get_stages(self, params, paths):
        function, outs = f"{__name__}:run_ingest_stage", [paths.samples, paths.metadata]
        return TaskStages([StageSpec("ingest", "Read the bends", function, [params.data], outs=outs)])

    def get_data_path(self, params):
        return params.data


SPEC = SpringbackSpec()


@dataclass(frozen=True)
class SpringbackModel(Model):
    regressor: Annotated[FittedModel, store_as("regressor")]
    card: Annotated[ModelCard, store_as("card")]

    contract: ClassVar = INPUTS
    ranges: ClassVar = dict.fromkeys(INPUTS, "not recorded")  # Its keys name the inputs of the signature.

    def predict_table(self, table):
        x = np.column_stack([read_number_column(table, name) for name in INPUTS])
        return TableResult(pd.DataFrame({"angle_deg": self.regressor.predict(x)}), [])

    def strip_training_rows(self):
        return self

    def describe_retained_data(self):
        return "It contains the regressor's weights."


class SpringbackTask(Task[SpringbackModel, DatasetMetadata]):
    spec = SPEC
    metadata_class = DatasetMetadata

    def get_training_set(self, split, rows):
        samples = self.samples.iloc[rows]
        return Dataset(
            samples[INPUTS].to_numpy(),
            samples["angle_deg"].to_numpy(),
            self.groups[rows],
            {"raw": [0, 1], "derived": [0, 1]},
        )

    def train(self, family, hyperparameters, split, rows, seed):
        regressor = fit_family(family, hyperparameters, self.get_training_set(split, rows), seed)
        return SpringbackModel(regressor, self.create_card([{"family": family, **hyperparameters}], rows))

    def predict_rows(self, model, rows):
        dataset = self.get_training_set("", rows)
        return pd.DataFrame({"prediction": model.regressor.predict(dataset.x), "true": dataset.y})

    def compute_metrics(self, predictions):
        return {"mae": float((predictions["prediction"] - predictions["true"]).abs().mean())}

    def compute_constant_error(self, train_rows, test_rows):
        angles = self.samples["angle_deg"]
        return float((angles[test_rows] - angles[train_rows].median()).abs().mean())

    def compute_refit_error(self, model, split_name, split, seed):
        regressor = model.regressor
        refitted = self.train(regressor.family, regressor.hyperparameters, split_name, split.train, seed)
        return self.compute_metrics(self.predict_rows(refitted, split.test))["mae"]


def run_ingest_stage(spec, workspace):
    directory = workspace.root / spec.get_params(workspace.params).data
    samples = pd.concat(map(pd.read_csv, sorted(directory.glob("*.csv"))), ignore_index=True)
    samples = samples.assign(id=samples.index.astype(str), group=samples.index)
    write_samples(samples, DatasetMetadata(origin=OWN, notes=[]), workspace.get_paths(spec.name))
