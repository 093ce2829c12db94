"""`Task`: one task's samples, with the operations that tuning, training and evaluation call."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.files import read_json
from formability.learning.dataset import Dataset
from formability.learning.family import Hyperparameters
from formability.paths import TaskPaths
from formability.records import decode_record
from formability.study.card import ModelCard
from formability.study.metadata import DatasetMetadata
from formability.study.model import Model
from formability.study.spec import TaskSpec
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.learning.splits import Split


class Task[M: Model, D: DatasetMetadata](ABC):
    """`rows` are positions in `samples`. Splits are named "01", "02", ... and "final"."""

    spec: TaskSpec[Any]
    metadata_class: type[D]

    def __init__(self, samples: pd.DataFrame, metadata: D, paths: TaskPaths) -> None:
        self.samples, self.metadata, self.paths = samples, metadata, paths
        self.groups = samples["group"].to_numpy()

    @classmethod
    def open(cls, spec: TaskSpec[Any], workspace: Workspace) -> Self:
        """Return the task `spec` over the files that its ingest stage wrote to `workspace`."""
        paths = workspace.get_paths(spec.name)
        metadata = decode_record(cls.metadata_class, read_json(paths.metadata))
        task = cls(pd.read_parquet(paths.samples), metadata, paths)
        task.spec = spec
        return task

    def load_split_data(self) -> Self:
        """Load what the stages before `tune` wrote, since a cluster's workers have no workspace."""
        return self

    @property
    def strata(self) -> np.ndarray | None:
        """A label per row that the outer splits are stratified by, or None."""
        return None

    @property
    def is_uniform(self) -> np.ndarray:
        """Whether each row is a sample of the population. Only such rows test and calibrate a model."""
        return np.ones(len(self.samples), dtype=bool)

    @abstractmethod
    def get_training_set(self, split: str, rows: np.ndarray) -> Dataset:
        """Return the training `rows` of the split named `split`."""

    @abstractmethod
    def train(
        self, family: str, hyperparameters: Hyperparameters, split: str, rows: np.ndarray, seed: int
    ) -> M:
        """Fit `family` with `hyperparameters` and `seed` to the training `rows` of `split`."""

    @abstractmethod
    def predict_rows(self, model: M, rows: np.ndarray) -> pd.DataFrame:
        """Return the predictions of `model` for `rows`, with the target in a column `true`."""

    @abstractmethod
    def compute_metrics(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Return the metrics of `predictions`, as `predict_rows` returns them."""

    @abstractmethod
    def compute_constant_error(self, train_rows: np.ndarray, test_rows: np.ndarray) -> float:
        """Return the error on `test_rows` of the best constant prediction for `train_rows`."""

    @abstractmethod
    def compute_refit_error(self, model: M, split_name: str, split: Split, seed: int) -> float:
        """Return the test error of the hyperparameters of `model`, refitted on `split` with `seed`."""

    def create_card(self, members: list[dict[str, Any]], rows: np.ndarray) -> ModelCard:
        """Return the card of a model with `members` that was trained on `rows`."""
        group_count = len(np.unique(self.groups[rows]))
        return ModelCard(self.spec.name, self.metadata.origin, members, len(rows), group_count)

    def update_card(self, card: ModelCard, params: Params) -> ModelCard:
        """Return the best model's `card` with what it records of `params`."""
        return replace(card, tuning=self.spec.get_params(params).tuning)
