"""The edge model: schema, regressors, conformal interval, domain and training rows."""

from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.features import encode_features, get_raw_names
from formability.edge.inputs import read_inputs
from formability.lab_data.schema import Schema
from formability.learning.censoring import impute_residuals
from formability.learning.conformal import ConformalInterval
from formability.learning.domain import Domain
from formability.learning.fitted import FittedModel
from formability.records import Record, store_as
from formability.study.card import ModelCard
from formability.study.model import Model, TableResult
from formability.tables.table import Table

INTERVAL_RISK = 0.05  # On each side, which makes a 90% interval.
CHUNK_ROW_COUNT = 65_536
TREE_FAMILIES = ("rf", "xgb_regressor")


class Estimate(NamedTuple):
    """NaN where a row is incomplete. `reason` is "" for a complete row inside the domain."""

    prediction: np.ndarray
    distance: np.ndarray
    reason: np.ndarray


@dataclass(frozen=True)
class TrainingRows(Record):
    """The training rows. Every field is empty after `EdgeModel.strip_training_rows`."""

    ids: Annotated[list[str], store_as("ids")]
    x: Annotated[np.ndarray, store_as("x")]
    target: Annotated[np.ndarray, store_as("target")]
    oof_predictions: Annotated[np.ndarray, store_as("out_of_fold")]
    # 1 where the target is a lower bound, -1 where it is an upper bound. Empty if every target is exact.
    censoring: Annotated[list[int], store_as("censoring")] = field(default_factory=list)

    @property
    def residuals(self) -> np.ndarray:
        """The target minus the out-of-fold prediction; for a censored target, its expectation."""
        return impute_residuals(self.target - self.oof_predictions, np.array(self.censoring, dtype=int))


@dataclass(frozen=True)
class EdgeModel(Model):
    """A regressor of the edge limit, with conformal bounds and a domain check."""

    schema: Annotated[Schema, store_as("schema")]
    members: Annotated[list[FittedModel], store_as("members")]  # Their predictions are averaged.
    interval: Annotated[ConformalInterval, store_as("interval")]
    domain: Annotated[Domain, store_as("domain")]
    training_rows: Annotated[TrainingRows, store_as("tested")]
    card: Annotated[ModelCard, store_as("card")]
    # Set by `strip_training_rows`, which removes the rows that `compute_noise_share` reads.
    noise_share: Annotated[float | None, store_as("noise_share")] = None
    # With results such as ">120", the highest reported value: no test confirms a lower bound above it.
    max_lower_bound: Annotated[float | None, store_as("max_lower_bound")] = None

    @property
    def has_training_rows(self) -> bool:
        """False after `strip_training_rows`."""
        return bool(self.training_rows.ids)

    def compute_noise_share(self) -> float:
        """Return the out-of-fold mean squared error as a fraction of the target's variance."""
        if self.noise_share is not None:
            return self.noise_share
        errors = self.training_rows.residuals
        return float(np.mean(errors**2) / max(np.var(self.training_rows.oof_predictions + errors), 1e-24))

    def strip_training_rows(self) -> EdgeModel:
        """Return a model with equal predictions and verdicts, and no ids, results or order of the rows."""
        return replace(
            self,
            members=[member.strip_row_order() for member in self.members],
            domain=self.domain.strip_row_order(),
            training_rows=TrainingRows([], self.training_rows.x[:0], np.empty(0), np.empty(0)),
            noise_share=self.compute_noise_share(),
        )

    def describe_retained_data(self) -> str:
        """Return the training data that this model contains, as sentences for the export command."""
        if self.has_training_rows:
            row_count = len(self.training_rows.ids)
            return f"It contains the id, inputs and measured result of {row_count} training rows."
        description = (
            "It contains no coil ids and no measured results. The domain check needs the inputs of "
            f"{len(self.domain.reference_rows)} training rows, and the bounds need the sorted "
            "prediction errors."
        )
        if centre_count := max(member.centre_count for member in self.members):
            description += (
                f" A kernel model also needs the inputs of {centre_count} rows with one weight each, from "
                "which the measured results of those rows can be estimated closely."
            )
        elif any(member.family in TREE_FAMILIES for member in self.members):
            description += " The leaves of a tree model can reveal the measured results of single rows."
        return description

    @property
    def input_names(self) -> list[str]:
        """The names of the inputs, in schema order."""
        return self.schema.input_names

    @property
    def contract(self) -> list[str]:
        """The inputs, units and target, which must be equal for one model to replace another."""
        labels = [
            f"{column.name} [{' '.join(filter(None, (column.definition, column.unit)))}]".removesuffix(" []")
            for column in (*self.schema.inputs, self.schema.target)
        ]
        # A limit for milled holes is another target than one for punched holes.
        edge = self.card.test and self.card.test.edge_condition
        return [*sorted(labels[:-1]), f"target {labels[-1]}" + (f" of {edge} edges" if edge else "")]

    @property
    def ranges(self) -> dict[str, str]:
        """The trained range or categories of each input, as text."""
        limits = zip(get_raw_names(self.schema), self.domain.low, self.domain.high, strict=True)
        texts = {name: f"{low:g} to {high:g}" for name, low, high in limits}
        return {
            column.name: ", ".join(column.categories or [f"{texts[column.name]} {column.unit}".strip()])
            for column in self.schema.inputs
        }

    @property
    def grouping(self) -> str | None:
        """The grouping of the cross-validation, or None if it was not recorded."""
        return self.schema.grouping

    def predict_table(self, table: Table, params: EdgeTableParams | None = None) -> TableResult:
        """Return the prediction for each row of `table`, whose columns `params` may map."""
        inputs = read_inputs(table, self.schema, params)
        return TableResult(self.predict(inputs.frame, inputs.errors), inputs.notes)

    def encode_inputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Return the raw feature matrix of `frame`."""
        return encode_features(frame, self.schema)[0][:, : len(self.domain.mean)]

    def predict_point(self, frame: pd.DataFrame) -> np.ndarray:
        """Return the point prediction for `frame`, whose rows must be complete."""
        return predict_mean(self.members, encode_features(frame, self.schema)[0])

    def estimate(self, frame: pd.DataFrame, errors: np.ndarray | None = None) -> Estimate:
        """Return the `Estimate` for `frame`. `errors` has a message per incomplete row, else ""."""
        reason = np.array([""] * len(frame) if errors is None else errors, dtype=object)
        prediction, distance = np.full((2, len(frame)), np.nan)
        complete_rows = np.flatnonzero(reason == "")
        for start in range(0, len(complete_rows), CHUNK_ROW_COUNT):
            rows = complete_rows[start : start + CHUNK_ROW_COUNT]
            prediction[rows], distance[rows], reason[rows] = self._estimate_complete(frame.iloc[rows])
        return Estimate(prediction, distance, reason)

    def _estimate_complete(self, frame: pd.DataFrame) -> Estimate:
        x, views = encode_features(frame, self.schema)
        raw = x[:, views["raw"]]
        distance = self.domain.compute_distance(raw)
        reason = self.domain.get_out_of_domain_reasons(raw, distance, get_raw_names(self.schema))
        names = np.array(get_raw_names(self.schema))
        for column in self.schema.inputs:
            if column.categories:
                # The domain trims a category of one row, so its indicator column has the range 0 to 0.
                rare = np.array(column.categories)[self.domain.high[names == column.name] == 0]
                is_rare = frame[column.name].isin(rare).to_numpy()
                reason[is_rare] = f"this {column.name} has fewer than 2 distinct training rows"
                is_unknown = ~frame[column.name].isin(column.categories).to_numpy()
                reason[is_unknown] = f"this {column.name} was never seen"
        return Estimate(predict_mean(self.members, x), distance, reason)

    def compute_bounds(self, estimate: Estimate, risk: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the bounds of `estimate` at one-sided `risk`; unbounded below `interval.min_risk`."""
        return self._clip_bounds(*self.interval.compute_bounds(estimate.prediction, estimate.distance, risk))

    def _clip_bounds(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lower = lower if self.max_lower_bound is None else np.minimum(lower, self.max_lower_bound)
        return (lower.clip(0.0) if self.schema.target.quantity == "fracture_strain" else lower), upper

    def predict(self, frame: pd.DataFrame, errors: np.ndarray | None = None) -> pd.DataFrame:
        """Return the output columns for `frame`, with a 90% interval. `errors` is as in `estimate`."""
        estimate = self.estimate(frame, errors)
        interval = self.interval.estimate_interval(estimate.prediction, estimate.distance, INTERVAL_RISK)
        lower, upper = self._clip_bounds(*interval)
        bounds = {"prediction": estimate.prediction, "lower": lower, "upper": upper}
        domain = {"in_domain": estimate.reason == "", "reason": pd.array(estimate.reason, dtype="str")}
        return pd.DataFrame(
            {**bounds, **domain, "trained_on": self.card.origin, "bound_for": self.schema.tested.bound_for}
        )


def predict_mean(members: list[FittedModel], x: np.ndarray) -> np.ndarray:
    """Return the mean prediction of `members` for the feature matrix `x`."""
    return np.mean([member.predict(x) for member in members], axis=0)
