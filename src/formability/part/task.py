"""Training and evaluation of a part."""

from dataclasses import fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.learning.family import Hyperparameters
from formability.learning.splits import draw_folds
from formability.learning.surrogate import fit_surrogate
from formability.panel.task import PanelTask
from formability.panel.usage_model import BOUNDARY_WIDTH, FOLDS
from formability.part.metadata import PartMetadata
from formability.part.model import EdgeStrainBound, PartModel
from formability.study.card import ModelCard

ALLOWANCE_QUANTILE = 0.99
MIN_FORMED_ROWS = 10


class PartTask(PanelTask):
    """A part's samples. Rows that were selected near the limit train only: they never test or calibrate."""

    metadata_class = PartMetadata  # type: ignore[assignment]
    metadata: PartMetadata

    @property
    def is_uniform(self) -> np.ndarray:
        """Whether each row was drawn uniformly."""
        return self.samples["is_uniform"].to_numpy()

    @cached_property
    def target_usages(self) -> pd.Series:
        """The usage that the surrogates learn. Unlike `usage`, it is continued where a stroke has no neck."""
        limits = self.metadata.usage_columns
        maxima = [limit.max_usage or np.inf for limit in limits.values()]
        return self.samples[list(limits)].clip(upper=maxima, axis=1).max(axis=1)

    def train(
        self, family: str, hyperparameters: Hyperparameters, split: str, rows: np.ndarray, seed: int
    ) -> PartModel:
        """Fit `family` with `hyperparameters` and `seed` on `rows` of `split`, and bound the errors."""
        classifier = super().train(family, hyperparameters, split, rows, seed)
        usages, estimates = (
            self.samples["usage"].to_numpy()[rows],
            self.usage_by_split[split].oof_margins[:, 0],
        )
        # Errors far from the limit change no class. If no coil comes near it, the highest usages count.
        is_near = np.abs(usages - min(1.0, np.nanmax(usages))) < BOUNDARY_WIDTH
        shared = {field.name: getattr(classifier, field.name) for field in fields(classifier)}
        shared["domain"] = None  # The domain is the sampled box.
        # How far a usage exceeds 1 changes none either.
        underestimates = np.minimum(usages, 1.0) - estimates
        return PartModel(
            **shared,
            part=self.metadata.part,
            edges=[self._fit_edge(column, rows, seed) for column in self.metadata.edge_columns],
            usage_allowance=_compute_allowance(underestimates[is_near if is_near.any() else usages > 0]),
        )

    def _fit_edge(self, column: str, rows: np.ndarray, seed: int) -> EdgeStrainBound | None:
        strains = self.samples[column].to_numpy()[rows]
        # A stroke stops at a neck, before its edges have their full strain.
        is_formed = ~np.isnan(strains) & (self.samples["neck_usage"].to_numpy()[rows] <= 1)
        rows = rows[is_formed if is_formed.sum() >= MIN_FORMED_ROWS else ~np.isnan(strains)]
        if len(rows) < MIN_FORMED_ROWS:
            return None
        strains, folds = self.samples[column].to_numpy()[rows], draw_folds(self.groups[rows], FOLDS, seed)
        surrogate, estimates = fit_surrogate(self.x[rows], strains, np.ones(len(rows)), folds, seed)
        return EdgeStrainBound(surrogate, _compute_allowance(strains - estimates))

    def predict_rows(self, model: PartModel, rows: np.ndarray) -> pd.DataFrame:  # type: ignore[override]
        """Return the predictions of `model` for `rows`, with their true classes and usages."""
        return super().predict_rows(model, rows).assign(true_usage=self.target_usages.to_numpy()[rows])

    def compute_metrics(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Return the classification metrics of `predictions`, and the error of their usage."""
        errors = (predictions["estimated_usage"] - predictions["true_usage"]).abs()
        return super().compute_metrics(predictions) | {"usage_mae": float(errors.mean())}

    def compute_constant_error(self, train_rows: np.ndarray, test_rows: np.ndarray) -> float:
        """Return the error on `test_rows` of the median usage of the uniform `train_rows`."""
        usages = self.target_usages
        return float(
            (usages[test_rows] - usages[train_rows[self.is_uniform[train_rows]]].median()).abs().mean()
        )

    def update_card(self, card: ModelCard, params: Params) -> ModelCard:
        """Return `card` with the tuning in `params`. Simulated rows have no groups."""
        return replace(super().update_card(card, params), grouping=None)


def _compute_allowance(underestimates: np.ndarray) -> float:
    return max(float(np.quantile(underestimates, ALLOWANCE_QUANTILE, method="higher")), 0.0)
