"""Each pair's edge limit as the model predicts it, under the part's own test conditions."""

from typing import NamedTuple

import numpy as np

from formability.edge.explanation import describe_drivers, describe_nearest_coils
from formability.edge.inputs import Inputs
from formability.edge.model import EdgeModel
from formability.screening.labels import normalise_condition


class PredictedLimit(NamedTuple):
    """For each coil: NaN where it is incomplete, and `reason` "" where it is in domain."""

    prediction: np.ndarray
    distance: np.ndarray
    reason: np.ndarray
    lower: np.ndarray  # NaN at a risk that the model's tests cannot support
    upper: np.ndarray
    nearest_coils: np.ndarray
    drivers: np.ndarray

    @classmethod
    def build_empty(cls, coil_count: int) -> PredictedLimit:
        """Return the limit of `coil_count` coils for which there is no model."""
        numbers, texts = np.full(coil_count, np.nan), np.full(coil_count, "", dtype=object)
        return cls(numbers, numbers, texts + "there is no edge model", numbers, numbers, texts, texts)


def can_support_risk(model: EdgeModel, risk: float) -> bool:
    """Return whether `model` has enough independent tests for a bound at `risk`."""
    return risk >= model.interval.min_risk - 1e-12


def compute_predicted_limit(
    model: EdgeModel, inputs: Inputs, part_conditions: dict[str, str], risk: float
) -> PredictedLimit:
    """Return the bounds of `model`, at `risk`, for the coils in `inputs` under `part_conditions`."""
    frame, errors = inputs.frame.copy(deep=False), inputs.errors.copy()
    for column in model.schema.inputs:
        if column.name in part_conditions:
            label = part_conditions[column.name]
            spellings = {normalise_condition(category): category for category in column.categories or []}
            frame[column.name] = spellings.get(label, label)
            if not label:
                errors[errors == ""] = f"the part states no {column.name}"
    estimate = model.estimate(frame, errors)
    lower, upper = model.compute_bounds(estimate, max(risk, model.interval.min_risk))
    if not can_support_risk(model, risk):
        lower = np.full(len(frame), np.nan)
    explanations = np.full((2, len(frame)), "", dtype=object)
    if (is_complete := errors == "").any():
        explanations[:, is_complete] = (
            describe_nearest_coils(model, frame[is_complete]),
            describe_drivers(model, frame[is_complete]),
        )
    return PredictedLimit(*estimate, lower, upper, *explanations)
