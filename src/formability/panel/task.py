"""Training and evaluation of the panel task."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.learning.bundle import read_bundle, write_bundle
from formability.learning.calibration import fit_temperature
from formability.learning.class_metrics import compute_calibration_error, compute_roc_auc
from formability.learning.dataset import Dataset
from formability.learning.domain import Domain
from formability.learning.family import Hyperparameters
from formability.learning.fitted import fit_family, predict_out_of_fold
from formability.learning.metrics import compute_log_loss
from formability.learning.splits import Split
from formability.materials.formability_classes import CLASSES, CRACKED, SAFE
from formability.panel.metadata import PanelMetadata
from formability.panel.model import CANNOT_ASSESS, PanelModel, compute_bend_usages
from formability.panel.spec import SPEC, get_usage_directory
from formability.panel.usage_model import UsageModel, fit_usage
from formability.parallel import map_jobs
from formability.paths import get_model_path
from formability.records import Record, decode_record
from formability.study.card import ModelCard
from formability.study.outer_splits import read_splits
from formability.study.spec import TaskSpec
from formability.study.task import Task
from formability.workspace import Workspace

CALIBRATION_FOLDS = 4
PROBABILITIES = [f"p_{name}" for name in CLASSES]


@dataclass(frozen=True)
class SplitUsage(Record):
    """A split's usage model and its training rows' out-of-fold margins, which all families share."""

    model: UsageModel | None
    oof_margins: np.ndarray


class PanelTask(Task[PanelModel, PanelMetadata]):
    """The panel samples, and the methods that the study stages call."""

    spec = SPEC
    metadata_class = PanelMetadata
    usage_by_split: dict[str, SplitUsage]

    @cached_property
    def x(self) -> np.ndarray:
        """The design inputs, indexed [row, input]."""
        return self.samples[self.metadata.inputs].to_numpy(float)

    @cached_property
    def y(self) -> np.ndarray:
        """Indices into CLASSES."""
        return get_class_codes(self.samples["formability_class"])

    @property
    def strata(self) -> np.ndarray:
        """The classes, by which splits are stratified."""
        return self.y

    def fit_usage(self, seed: int, rows: np.ndarray) -> SplitUsage:
        """Fit the usage model to the training `rows` of one split, with `seed`."""
        metadata = self.metadata
        if not metadata.usage_columns:
            return SplitUsage(None, np.empty((len(rows), 0)))
        model, oof_usages = fit_usage(self.samples.iloc[rows], metadata, seed)
        bend_usages = compute_bend_usages(self.x[rows], metadata.inputs, metadata.panel)
        return SplitUsage(model, model.aggregate_usages(oof_usages, bend_usages))

    def load_split_data(self) -> Self:
        """Load the usage model of each split."""
        paths = get_usage_directory(self.paths).glob("[!.]*.npz")
        self.usage_by_split = {path.stem: decode_record(SplitUsage, read_bundle(path)) for path in paths}
        return self

    def get_training_set(self, split: str, rows: np.ndarray) -> Dataset:
        """Return the inputs and out-of-fold usages of `rows`, the training rows of `split`."""
        x = np.column_stack([self.x[rows], self.usage_by_split[split].oof_margins])
        columns = list(range(x.shape[1]))
        raw, margins = columns[: self.x.shape[1]], columns[self.x.shape[1] :]
        # The class is a function of the panel's usage, which is the first margin.
        # Without a usage column there are no margins, and both views are the inputs.
        views = {"raw": raw, "margins": margins[:1] or raw}
        return Dataset(x, self.y[rows], self.groups[rows], views, len(CLASSES))

    def train(
        self, family: str, hyperparameters: Hyperparameters, split: str, rows: np.ndarray, seed: int
    ) -> PanelModel:
        """Fit and calibrate `family` with `hyperparameters` and `seed` on `rows` of `split`."""
        dataset, metadata = self.get_training_set(split, rows), self.metadata
        oof_probabilities = predict_out_of_fold(family, hyperparameters, dataset, CALIBRATION_FOLDS, seed)
        is_uniform = self.is_uniform[rows]
        return PanelModel(
            input_names=metadata.inputs,
            classifier=fit_family(family, hyperparameters, dataset, seed),
            temperature=fit_temperature(dataset.y[is_uniform], oof_probabilities[is_uniform]),
            usage=self.usage_by_split[split].model,
            margin=metadata.margin,
            panel=metadata.panel,
            domain=None if metadata.panel else Domain.fit(self.x[rows], dataset.groups)[0],
            card=self.create_card([{"family": family, **hyperparameters}], rows),
            trained_steel=metadata.trained_steel,
            pocket_solver="3D",
        )

    def predict_rows(self, model: PanelModel, rows: np.ndarray) -> pd.DataFrame:
        """Return the predictions of `model` for `rows`, with their true classes."""
        predictions = model.classify(self.samples.iloc[rows]).reset_index(drop=True)
        return predictions[["formability_class", *PROBABILITIES, "estimated_usage", "in_domain"]].assign(
            true=np.take(CLASSES, self.y[rows])
        )

    def compute_metrics(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Return the classification metrics of `predictions`."""
        return compute_class_metrics(predictions)

    def compute_constant_error(self, train_rows: np.ndarray, test_rows: np.ndarray) -> float:
        """Return the error on `test_rows` of the majority class of `train_rows`."""
        return float(np.mean(self.y[test_rows] != np.bincount(self.y[train_rows]).argmax()))

    def compute_refit_error(self, model: PanelModel, split_name: str, split: Split, seed: int) -> float:
        """Return the test error of `model` refitted with `seed` on `split`, named `split_name`."""
        classifier = model.classifier
        refitted = self.train(classifier.family, classifier.hyperparameters, split_name, split.train, seed)
        return self.compute_metrics(self.predict_rows(refitted, split.test))[self.spec.error_metric]

    def update_card(self, card: ModelCard, params: Params) -> ModelCard:
        """Return `card` with the grouping that `params` specifies."""
        grouping = None if self.metadata.panel else params.panel.group or "identical inputs"
        return replace(super().update_card(card, params), grouping=grouping)


def run_usage_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Fit and write the usage model of each outer split of the task `spec` in `workspace`."""
    task, params = cast(PanelTask, spec.open_task(workspace)), workspace.params
    splits = read_splits(task.paths.splits)
    training_rows = [split.train for split in splits.values()]
    results = map_jobs(
        partial(task.fit_usage, spec.get_params(params).split.seed), training_rows, params.compute
    )
    for name, usage in zip(splits, results, strict=True):
        write_bundle(get_model_path(get_usage_directory(task.paths), name), usage)


def get_class_codes(names: pd.Series) -> np.ndarray:
    """Return indices into CLASSES for `names`. A failed simulation counts as cracked."""
    return names.map({name: code for code, name in enumerate(CLASSES)}).fillna(CRACKED).to_numpy(int)


def compute_class_metrics(predictions: pd.DataFrame) -> dict[str, float]:
    """Return the metrics of `predictions`.

    Accuracy and recalls use the reported class, in which an uncertain panel is marginal, and count `cannot
    assess` as an error. Probability metrics cover the assessed rows.
    """
    true = get_class_codes(predictions["true"])
    assessed = (predictions["formability_class"] != CANNOT_ASSESS).to_numpy()
    predicted = np.where(assessed, get_class_codes(predictions["formability_class"]), -1)
    probabilities, assessed_true = predictions[PROBABILITIES].to_numpy()[assessed], true[assessed]
    if not assessed.any():  # Scored as uninformative, so that the split still counts against the model.
        probabilities, assessed_true = np.full((len(true), len(CLASSES)), 1 / len(CLASSES)), true
    top_class_error = float(np.mean(probabilities.argmax(axis=1) != assessed_true))
    metrics = {
        "accuracy": float(np.mean(predicted == true)),
        "top_class_error": top_class_error if assessed.any() else 1.0,
        "log_loss": compute_log_loss(assessed_true, probabilities),
        "calibration_error": compute_calibration_error(assessed_true, probabilities),
        "assessed_share": float(assessed.mean()),
    }
    for code, name in enumerate(CLASSES):
        if (true == code).any():
            metrics[f"recall_{name}"] = float(np.mean(predicted[true == code] == code))
        if (area := compute_roc_auc(assessed_true == code, probabilities[:, code])) is not None:
            metrics[f"auc_{name}"] = area
    if (true == CRACKED).any():
        metrics["cracked_called_safe"] = float(np.mean(predicted[true == CRACKED] == SAFE))
    return metrics
