"""Each forming limit's usage, as a smooth function of the few dimensions that it depends on."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from formability.learning.splits import draw_folds
from formability.learning.surrogate import KernelRidgeSurrogate, fit_surrogate
from formability.panel.metadata import PanelMetadata
from formability.records import Record, store_as

FOLDS = 5
# Usage is fitted most closely within about this much of 1, where classes are decided.
BOUNDARY_WIDTH, FAR_WEIGHT = 0.15, 0.05
MIN_VALUE = 1e-3


@dataclass(frozen=True)
class Limit(Record):
    """The surrogate of one limit of one feature."""

    feature: Annotated[str, store_as("feature")]
    columns: Annotated[list[int], store_as("columns")]
    # Usage is approximately a power law of the lengths, so it is nearly linear in their logarithms.
    logarithmic: Annotated[bool, store_as("logarithmic")]
    surrogate: Annotated[KernelRidgeSurrogate, store_as("surface")]
    # Applied in `cap_usages` only, so that the optimiser sees a smooth usage
    max_usage: Annotated[float | None, store_as("max_usage")] = None

    def predict_usage(self, x: np.ndarray) -> np.ndarray:
        """Return this limit's usage for the designs `x`."""
        return _to_usage(self.surrogate.predict(_to_coordinates(x[:, self.columns], self.logarithmic)))


@dataclass(frozen=True)
class UsageModel(Record):
    """The surrogates of all limits."""

    limits: Annotated[list[Limit], store_as("limits")]

    @property
    def features(self) -> list[str]:
        """The distinct feature names, in order."""
        return list(dict.fromkeys(limit.feature for limit in self.limits))

    def predict_usages(self, x: np.ndarray) -> np.ndarray:
        """Return the usages of the designs `x`, indexed [design, limit]."""
        return np.column_stack([limit.predict_usage(x) for limit in self.limits])

    def cap_usages(self, usages: np.ndarray) -> np.ndarray:
        """Return `usages` [design, limit], each at most its limit's `max_usage`."""
        return np.minimum(usages, [limit.max_usage or np.inf for limit in self.limits])

    def aggregate_usages(self, usages: np.ndarray, bend: np.ndarray | float) -> np.ndarray:
        """Return the panel's usage and then each feature's, from the limits' `usages` and `bend`."""
        usages = self.cap_usages(usages)
        limit_features = np.array([limit.feature for limit in self.limits])
        maxima = [usages[:, limit_features == name].max(axis=1) for name in self.features]
        features = np.maximum(np.column_stack(maxima), bend)
        return np.column_stack([features.max(axis=1), features])


def fit_usage(samples: pd.DataFrame, metadata: PanelMetadata, seed: int) -> tuple[UsageModel, np.ndarray]:
    """Fit the usage columns of `metadata` in `samples` with `seed`; also return out-of-fold usages.

    A row's group and its boundary cases are in the row's fold.
    """
    limits, oof_usages = [], []
    for name, limit in metadata.usage_columns.items():
        x, usage = samples[limit.inputs].to_numpy(float), samples[name].to_numpy()
        groups = samples["group"].to_numpy()
        if f"{name}_boundary" in samples:
            cases = samples.dropna(subset=f"{name}_boundary")
            at_boundary = cases[[*limit.inputs[:-1], f"{name}_boundary_depth_mm"]].to_numpy(float)
            x, groups = np.vstack([x, at_boundary]), np.append(groups, cases["group"])
            usage = np.append(usage, cases[f"{name}_boundary"])
        weights = np.nan_to_num(FAR_WEIGHT + np.exp(-(((usage - 1) / BOUNDARY_WIDTH) ** 2)))
        logarithmic = bool((x > MIN_VALUE).all())
        log_usage = np.log(np.nan_to_num(usage, nan=1.0).clip(MIN_VALUE))
        folds = draw_folds(groups, FOLDS, seed)
        surrogate, predicted = fit_surrogate(_to_coordinates(x, logarithmic), log_usage, weights, folds, seed)
        columns = [metadata.inputs.index(column) for column in limit.inputs]
        limits.append(Limit(limit.feature, columns, logarithmic, surrogate, limit.max_usage))
        oof_usages.append(_to_usage(predicted[: len(samples)]))
    return UsageModel(limits), np.column_stack(oof_usages)


def _to_coordinates(x: np.ndarray, logarithmic: bool) -> np.ndarray:
    return np.log(x.clip(MIN_VALUE)) if logarithmic else x


def _to_usage(log_usage: np.ndarray) -> np.ndarray:
    return np.exp(log_usage.clip(max=5.0))  # Prevents overflow far outside the domain
