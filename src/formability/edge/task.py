"""The edge task's samples, as the study trains and scores them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from formability.config.edge import ASSUMED_REPEAT_SD
from formability.config.params import Params
from formability.edge.features import encode_features
from formability.edge.model import EdgeModel, TrainingRows, predict_mean
from formability.edge.repeats import CENSORING, REPEATS, expand_means, get_censoring, get_repeats
from formability.edge.spec import SPEC
from formability.lab_data.schema import Schema
from formability.learning.censoring import (
    CensoredDataset,
    Repeats,
    clip_predictions,
    estimate_coverage,
    estimate_row_means,
)
from formability.learning.conformal import ConformalInterval
from formability.learning.dataset import Dataset
from formability.learning.domain import Domain
from formability.learning.family import Hyperparameters
from formability.learning.fitted import FittedModel, fit_family, predict_out_of_fold
from formability.learning.metrics import compute_mae, compute_regression_metrics
from formability.learning.splits import Split
from formability.study.card import ModelCard
from formability.study.metadata import DatasetMetadata
from formability.study.task import Task

CALIBRATION_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class EdgeMetadata(DatasetMetadata):
    """Dataset metadata with the schema of the lab table."""

    schema: Schema


class EdgeTask(Task[EdgeModel, EdgeMetadata]):
    """Regression of the edge limit on tensile properties."""

    spec = SPEC
    metadata_class = EdgeMetadata

    @property
    def schema(self) -> Schema:
        """The schema of the samples."""
        return self.metadata.schema

    @cached_property
    def repeats(self) -> Repeats:
        """The single results of each sample."""
        return get_repeats(self.samples, self.schema.target.name)

    @cached_property
    def test_targets(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's target for scoring, and its censoring. No model is fitted to these."""
        return estimate_row_means(self.dataset.y, self.repeats)

    @cached_property
    def dataset(self) -> Dataset:
        """The encoded features, target and groups of all samples. `take` imputes censored targets."""
        x, views = encode_features(self.samples, self.schema)
        y = self.samples[self.schema.target.name].to_numpy(float)
        if not self.repeats.censoring.any():
            return Dataset(x, y, self.groups, views)
        return CensoredDataset(x, y, self.groups, views, reported_y=y, repeats=self.repeats)

    def get_training_set(self, split: str, rows: np.ndarray) -> Dataset:
        """Return the dataset at `rows`, which does not depend on `split`."""
        return self.dataset.take(rows)

    def train(
        self, family: str, hyperparameters: Hyperparameters, split: str, rows: np.ndarray, seed: int
    ) -> EdgeModel:
        """Fit and calibrate `family` with `hyperparameters` and `seed` on `rows`; `split` is unused."""
        dataset = self.dataset.take(rows)
        oof_predictions = predict_out_of_fold(family, hyperparameters, dataset, CALIBRATION_FOLDS, seed)
        return self.assemble_model(
            [fit_family(family, hyperparameters, dataset, seed)], oof_predictions, rows
        )

    def assemble_model(
        self, members: list[FittedModel], oof_predictions: np.ndarray, rows: np.ndarray
    ) -> EdgeModel:
        """Add interval, domain and card to `members`, which were fitted to `rows` with `oof_predictions`."""
        raw_inputs = self.dataset.x[rows][:, self.dataset.views["raw"]]
        domain, distances = Domain.fit(raw_inputs, self.groups[rows])
        repeats, censoring = self.repeats.take(rows), get_censoring(self.samples)[rows]
        ids, codes = self.samples["id"].iloc[rows].tolist(), censoring.tolist() if censoring.any() else []
        return EdgeModel(
            self.schema,
            members,
            self._calibrate_interval(repeats, oof_predictions, distances, self.groups[rows]),
            domain,
            TrainingRows(ids, raw_inputs, self.dataset.y[rows], oof_predictions, codes),
            self.create_card(
                [{"family": member.family, **member.hyperparameters} for member in members], rows
            ),
            max_lower_bound=float(np.nanmax(repeats.values)) if (repeats.censoring > 0).any() else None,
        )

    def _calibrate_interval(
        self, repeats: Repeats, predictions: np.ndarray, distances: np.ndarray, groups: np.ndarray
    ) -> ConformalInterval:
        """Calibrate on single holes, since a part cracks at one hole and not at the coil's mean."""
        rows, values, censoring = expand_means(repeats, self.schema.tested.repeat_sd or ASSUMED_REPEAT_SD)
        # A result such as "<10" may be as low as 0, which is the cautious value for a lower bound.
        values = np.where(censoring < 0, np.minimum(values, 0.0), values)
        interval = ConformalInterval.calibrate(
            values - predictions[rows], distances[rows], groups[rows], censoring > 0
        )
        result_count = float(np.sum(~np.isnan(repeats.values)))
        return replace(interval, effective_rows=min(interval.effective_rows, result_count))

    def predict_rows(self, model: EdgeModel, rows: np.ndarray) -> pd.DataFrame:
        """Return the predictions of `model` for `rows`, with the true target."""
        true, censoring = self.test_targets
        predictions = model.predict(self.samples.iloc[rows])[["prediction", "lower", "upper", "in_domain"]]
        predictions = predictions.assign(true=true[rows])
        if REPEATS not in self.samples:
            return predictions
        return predictions.assign(
            **{CENSORING: censoring[rows], REPEATS: self.samples[REPEATS].to_numpy()[rows]}
        )

    def compute_metrics(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Return the regression metrics of `predictions` for the coils, and coverage for single results."""
        true, predicted, lower, upper = predictions[["true", "prediction", "lower", "upper"]].to_numpy().T
        coverage, below_lower = estimate_coverage(get_repeats(predictions, "true"), lower, upper)
        return {
            **compute_regression_metrics(true, clip_predictions(predicted, true, get_censoring(predictions))),
            "coverage": coverage,
            "below_lower": below_lower,
            "interval_width": float(np.mean(upper - lower)),
        }

    def compute_test_error(self, predictions: np.ndarray, rows: np.ndarray) -> float:
        """Return the MAE of `predictions` for `rows`. One that satisfies a censored target has no error."""
        true, censoring = (values[rows] for values in self.test_targets)
        return compute_mae(true, clip_predictions(predictions, true, censoring))

    def compute_constant_error(self, train_rows: np.ndarray, test_rows: np.ndarray) -> float:
        """Return the MAE on `test_rows` of the median of `train_rows`."""
        median = np.median(self.dataset.take(train_rows).y)
        return self.compute_test_error(np.full(len(test_rows), median), test_rows)

    def compute_refit_error(self, model: EdgeModel, split_name: str, split: Split, seed: int) -> float:
        """Return the test MAE of `model`, refitted on `split` with `seed`; `split_name` is unused."""
        dataset = self.dataset.take(split.train)
        members = [
            fit_family(member.family, member.hyperparameters, dataset, seed) for member in model.members
        ]
        return self.compute_test_error(predict_mean(members, self.dataset.x[split.test]), split.test)

    def update_card(self, card: ModelCard, params: Params) -> ModelCard:
        """Return `card` with the test definition in `params`."""
        return replace(super().update_card(card, params), test=params.edge.test)
