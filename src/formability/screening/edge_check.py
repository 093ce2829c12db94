"""The check of each pair's cut edge, against the coil's measured or predicted limit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.edge.inputs import Inputs
from formability.edge.model import EdgeModel
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.schema import ONE_HOLE
from formability.materials.strain import to_engineering_strain
from formability.screening.labels import map_labels, normalise_condition
from formability.screening.matching import Comparison, Pairs, compare_with_tests, get_tested_conditions
from formability.screening.measured_limit import (
    MIN_REPEAT_SD,
    MeasuredLimit,
    compute_crack_probability,
    compute_measured_limit,
)
from formability.screening.predicted_limit import PredictedLimit, can_support_risk, compute_predicted_limit
from formability.screening.verdicts import CANNOT_ASSESS, HOLD, RUN, TEST_FIRST, Finding, format_where


class EdgePredictor(NamedTuple):
    """An edge model, and its inputs for each coil."""

    model: EdgeModel
    inputs: Inputs


class EdgeCheck(NamedTuple):
    """The findings, assumptions and output columns for each pair."""

    findings: list[Finding]
    assumptions: list[np.ndarray]
    columns: dict[str, np.ndarray]
    next_test: np.ndarray


def check_edges(
    pairs: Pairs, edge_strain: np.ndarray, predictor: EdgePredictor | None, params: Params
) -> EdgeCheck:
    """Compare the `edge_strain` of each of `pairs` with the coil's limit, at the risk in `params`.

    Without a `predictor`, only a measured result releases a pair.
    """
    model, risk = predictor.model if predictor else None, params.screen.risk
    repeat_sd, scatter_source = _get_repeat_sd(model, params)
    predicted, measured = _compute_limits(predictor, pairs, repeat_sd, params)
    has_result, is_matched = measured.result_count > 0, measured.is_matched
    tests = (
        compare_with_tests(pairs, model, params, is_matched)
        if model
        else Comparison(np.ones(len(has_result)))
    )
    # Dividing the strain by the knock-down factor is equivalent to multiplying every limit by it.
    demand = edge_strain / tests.factor
    findings = [*tests.findings, *_assess_measurement(measured, demand)]
    uses_measurement = is_matched | (has_result & ~(predicted.lower < measured.lower))
    p_crack = np.where(uses_measurement, compute_crack_probability(measured, demand), np.nan)
    if model:
        findings += _assess_prediction(model, predicted, demand, ~is_matched, risk)
        below = model.interval.compute_probability_below(demand, predicted.prediction, predicted.distance)
        if model.max_lower_bound is not None:
            below = np.where(demand < model.max_lower_bound, below, np.nan)
        p_crack = np.where(uses_measurement, p_crack, below)
    else:
        findings.append(Finding(~is_matched, TEST_FIRST, "there is no edge model yet"))
    in_domain = predicted.reason == ""
    lower = np.where(uses_measurement, measured.lower, predicted.lower) * tests.factor
    is_objected = np.any([np.isnan(lower + demand), *(finding.mask for finding in tests.findings)], axis=0)
    limit = np.where(uses_measurement, measured.mean, predicted.prediction) * tests.factor
    columns = {
        "p_crack": np.where(in_domain & ~is_objected, p_crack, np.nan),
        "prediction": predicted.prediction * tests.factor,
        "measured_strain": measured.mean,
        "basis": np.where(uses_measurement, "measurement", "prediction" if model else ""),
        "bound_for": np.where(uses_measurement, ONE_HOLE, model.schema.tested.bound_for if model else ""),
        "lower": lower,
        "upper": np.where(uses_measurement, measured.upper, predicted.upper) * tests.factor,
        "her_pct": 100 * to_engineering_strain(limit),
        "her_lower_pct": 100 * to_engineering_strain(lower),
        "knock_down": tests.factor,
        "in_domain": in_domain,
        "nearest_coils": predicted.nearest_coils,
        "drivers": predicted.drivers,
    }
    scatter = format_where(
        has_result, f"repeat scatter {repeat_sd:.2g} in true strain, from {scatter_source}"
    )
    sides = np.where(measured.censoring > 0, "least", "most")
    bounds = format_where(
        measured.censoring != 0, "a result is a bound, so the measured mean is at {} that given", sides
    )
    return EdgeCheck(
        findings, [scatter, bounds, *tests.assumptions], columns, _name_next_test(pairs, is_matched)
    )


def _name_next_test(pairs: Pairs, is_repeat: np.ndarray) -> np.ndarray:
    """Return the test that would settle each of `pairs`; a repeat where `is_repeat`."""
    labels = pairs.parts.conditions["edge_condition"]
    edges = format_where(labels != "", " with a {} edge", labels)
    tests = "hole-expansion test (ISO 16630) of this coil" + edges
    return np.array(["run a " + tests, "repeat the " + tests])[is_repeat.astype(int), pairs.part_rows]


def _get_repeat_sd(model: EdgeModel | None, params: Params) -> tuple[float, str]:
    """Return the scatter of one coil's results in true strain, and its source."""
    if model is None or (repeat_sd := model.schema.tested.repeat_sd) is None:
        return params.screen.default_repeat_sd, "screen.default_repeat_sd"
    return max(repeat_sd, MIN_REPEAT_SD), "the training table"


def _compute_limits(
    predictor: EdgePredictor | None, pairs: Pairs, repeat_sd: float, params: Params
) -> tuple[PredictedLimit, MeasuredLimit]:
    """Return both limits for each of `pairs`, computed once for each distinct set of part conditions."""
    model, risk = predictor.model if predictor else None, params.screen.risk
    keys = [map_labels(pairs.parts.conditions[name], normalise_condition) for name in CONDITIONS]
    set_of_part, condition_sets = pd.MultiIndex.from_arrays(keys).factorize()
    tested = {
        name: set(map(normalise_condition, labels))
        for name, labels in get_tested_conditions(model, params).items()
    }
    defaults = {name: labels.pop() for name, labels in tested.items() if len(labels) == 1}
    predictions: dict[tuple[str, ...], PredictedLimit] = {}
    predicted, measured = [], []
    for condition_set in condition_sets:
        conditions = dict(zip(CONDITIONS, condition_set, strict=True))
        model_inputs = tuple(
            label for name, label in conditions.items() if model and name in model.input_names
        )
        if model_inputs not in predictions:
            predictions[model_inputs] = (
                compute_predicted_limit(*predictor, conditions, risk)
                if predictor
                else PredictedLimit.build_empty(len(pairs.coils.grade))
            )
        predicted.append(predictions[model_inputs])
        measured.append(compute_measured_limit(pairs.coils, conditions, defaults, repeat_sd, risk))
    index = set_of_part[pairs.part_rows], pairs.coil_rows
    return (
        PredictedLimit(*(np.stack(field)[index] for field in zip(*predicted, strict=True))),
        MeasuredLimit(*(np.stack(field)[index] for field in zip(*measured, strict=True))),
    )


def _assess_measurement(limit: MeasuredLimit, demand: np.ndarray) -> list[Finding]:
    """`hold` depends on the mean, so that more scatter never lifts it, and needs a hole that cracked."""
    findings = []
    for mask, subject in (
        (limit.is_matched, "the measured result"),
        (~limit.is_matched, "a result measured under other or unstated conditions"),
    ):
        reason = f"{subject} does not clear the edge strain"
        findings.append(
            Finding(mask & (limit.mean <= demand) & (limit.exact_minimum <= demand), HOLD, reason)
        )
        is_open = mask & (limit.lower <= demand) & ((limit.censoring < 0) | np.isnan(limit.exact_minimum))
        findings.append(
            Finding(is_open, TEST_FIRST, f"{subject} is only a bound, and may not clear the edge strain")
        )
        findings.append(
            Finding(mask & (limit.lower <= demand), TEST_FIRST, f"{reason} by the repeat scatter")
        )
    reason = "the measured result clears the edge strain by the repeat scatter"
    return [*findings, Finding(limit.is_matched & (limit.lower > demand), RUN, reason)]


def _assess_prediction(
    model: EdgeModel, limit: PredictedLimit, demand: np.ndarray, is_needed: np.ndarray, risk: float
) -> list[Finding]:
    is_valid = is_needed & (limit.reason == "")
    unsupported_risk = (
        f"{model.card.row_count} tested coils in {model.card.group_count} groups cannot support a risk of "
        f"{risk:g}; the least is {np.ceil(model.interval.min_risk * 1000 - 1e-9) / 1000:g}"
    )
    return [
        Finding(is_needed & ~is_valid, CANNOT_ASSESS, limit.reason),
        Finding(
            is_valid & (limit.upper <= demand), HOLD, "even the upper bound does not clear the edge strain"
        ),
        Finding(is_valid & (not can_support_risk(model, risk)), TEST_FIRST, unsupported_risk),
        Finding(is_valid & (limit.lower <= demand), TEST_FIRST, "the edge strain lies between the bounds"),
        Finding(is_valid & (limit.lower > demand), RUN, "the lower bound clears the edge strain"),
    ]
