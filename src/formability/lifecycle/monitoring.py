"""Measure a model's error on new lab results, and detect drift in its inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest, mannwhitneyu

from formability.config.table import EdgeTableParams
from formability.edge.features import get_raw_names
from formability.edge.inputs import read_inputs
from formability.edge.model import INTERVAL_RISK, EdgeModel
from formability.edge.repeats import get_censoring, get_repeats
from formability.edge.training_table import read_tested_coils
from formability.errors import UserError
from formability.learning.censoring import clip_predictions, estimate_coverage, impute_residuals
from formability.learning.metrics import compute_mae
from formability.lifecycle.monitoring_report import SIGNIFICANCE, Report, detect_drift, find_new_rows
from formability.materials.strain import to_engineering_strain
from formability.screening.results import add_ratio_columns
from formability.tables.table import Table

# In the order of the output's rows
FINDINGS = (
    "below the lower bound",
    "above the upper bound",
    "inside the interval",
    "trained on",
    "incomplete",
    "counted with its coil",
)


@dataclass(frozen=True)
class MonitoringReport(Report):
    """Error, coverage and drift on new lab results."""

    rows: int
    left_out: int  # Incomplete, or among the training rows
    mae: float
    recorded_mae: float
    bias: float  # Predicted minus measured: above 0, the limit is overestimated.
    coverage: float
    below_lower: float
    out_of_domain: float
    errors_grew: bool
    lower_bound_broken: bool
    drifted_inputs: list[str]
    trained_on: str
    # In points of hole-expansion ratio; None unless the target is a true fracture strain
    mae_her_pct: float | None = None
    bias_her_pct: float | None = None
    # Means over the new results, in %
    her_pct: float | None = None
    her_lower_pct: float | None = None
    measured_her_pct: float | None = None

    def __str__(self) -> str:
        error_note, bound_note = "No sign that it has grown.", "No sign that the bound fails."
        if self.errors_grew:
            error_note = "That is worse than chance explains: retrain."
        if self.lower_bound_broken:
            bound_note = "That is too many: do not rely on `run`."
        ratio_note = ""
        if self.her_pct is not None:
            ratio_note = (
                f"As HER: MAE {self.mae_her_pct:.1f} points, bias {self.bias_her_pct:+.1f}. On average "
                f"{self.measured_her_pct:.0f}% measured and {self.her_pct:.0f}% predicted, with a lower "
                f"bound of {self.her_lower_pct:.0f}%.\n"
            )
        return (
            f"{self.rows} new results ({self.left_out} left out: incomplete, or trained on). "
            f"Model trained on {self.trained_on}.\n"
            f"Error: MAE {self.mae:.3g} against its record of {self.recorded_mae:.3g}, bias "
            f"{self.bias:+.2g}. {error_note}\n{ratio_note}"
            f"Intervals: {self.coverage:.0%} inside, {self.below_lower:.0%} below the lower bound. "
            f"{bound_note}\nDrift: {', '.join(self.drifted_inputs) or 'none found'}. "
            f"{self.out_of_domain:.0%} of the coils are out of domain."
        )


def _compare_with_training_rows(
    model: EdgeModel, raw: np.ndarray, true: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the training inputs, their out-of-fold errors, and which rows of (`raw`, `true`) are new.

    A stripped model has no results: its rows are matched by inputs, and its errors come from the bounds.
    """
    if model.has_training_rows:
        stored = model.training_rows
        inputs, errors = stored.x, stored.residuals
        training_rows, rows = np.column_stack([inputs, stored.target]), np.column_stack([raw, true])
    else:
        inputs, interval = model.domain.reference_rows, model.interval
        errors = interval.scores * interval.compute_error_scale(np.array([interval.typical_distance]))
        training_rows, rows = inputs, raw
    return inputs, errors, find_new_rows(rows, training_rows)


def monitor_model(model: EdgeModel, table: Table, params: EdgeTableParams | None = None) -> MonitoringReport:
    """Score `model` on the rows of `table` that it was not trained on. `params` maps column names."""
    samples, is_incomplete = read_tested_coils(table, model.schema, params)
    target = model.schema.target.name
    raw = model.encode_inputs(samples)
    training_inputs, training_errors, is_usable = _compare_with_training_rows(
        model, raw, samples[target].to_numpy()
    )
    if not is_usable.any():
        raise UserError(
            f"{table.name} has no complete row that the model was not trained on. Give it new lab results."
        )
    coils = samples[is_usable]
    true, censoring, repeats = coils[target].to_numpy(), get_censoring(coils), get_repeats(coils, target)
    predictions = model.predict(coils)
    predicted, lower, upper = predictions[["prediction", "lower", "upper"]].to_numpy().T
    # A prediction that satisfies a result such as ">120" has no known error.
    errors = clip_predictions(predicted, true, censoring) - true
    coverage, below_lower = estimate_coverage(repeats, lower, upper)
    is_below = ((repeats.values < lower[:, None]) & (repeats.censoring <= 0)).any(axis=1)
    growth_test = mannwhitneyu(np.abs(errors), np.abs(training_errors), alternative="greater")
    bound_test = binomtest(round(below_lower * len(true)), len(true), INTERVAL_RISK, "greater")
    has_drifted = detect_drift(raw[is_usable], training_inputs)
    predictions = add_ratio_columns(predictions, model)
    is_above = ((repeats.values > upper[:, None]) & (repeats.censoring >= 0)).any(axis=1)
    finding_codes = np.where(
        is_incomplete, FINDINGS.index("incomplete"), FINDINGS.index("counted with its coil")
    )
    finding_codes[samples.index] = FINDINGS.index("trained on")
    finding_codes[coils.index] = np.select([is_below, is_above], [0, 1], 2)
    scored = predictions.assign(measured=true, error=errors).set_axis(coils.index)
    frame = pd.DataFrame({"finding": np.take(FINDINGS, finding_codes)}).join(
        scored.astype({"in_domain": "boolean"})
    )
    frame["reason"] = frame["reason"].where(
        frame.index.isin(coils.index), read_inputs(table, model.schema, params).errors
    )
    return MonitoringReport(
        rows=len(true),
        left_out=int(is_incomplete.sum()) + len(samples) - len(true),
        mae=float(np.abs(errors).mean()),
        recorded_mae=model.card.metrics["mae"]["mean"],
        bias=-float(impute_residuals(true - predicted, censoring).mean()),
        coverage=coverage,
        below_lower=below_lower,
        out_of_domain=float(1 - predictions["in_domain"].mean()),
        errors_grew=bool(growth_test.pvalue < SIGNIFICANCE),
        lower_bound_broken=bool(bound_test.pvalue < SIGNIFICANCE),
        drifted_inputs=list(dict.fromkeys(np.array(get_raw_names(model.schema))[has_drifted].tolist())),
        trained_on=model.card.origin,
        frame=frame.iloc[np.argsort(finding_codes, kind="stable")],
        task=model.card.task,
        **_summarise_ratios(predictions, true, censoring),
    )


def _summarise_ratios(predictions: pd.DataFrame, true: np.ndarray, censoring: np.ndarray) -> dict[str, float]:
    """Return the HER fields of the report for `predictions` and `true` strains with `censoring`, if any."""
    if "her_pct" not in predictions:
        return {}
    measured_pct, predicted_pct = 100 * to_engineering_strain(true), predictions["her_pct"].to_numpy()
    residuals_pct = impute_residuals(measured_pct - predicted_pct, censoring)
    return {
        "mae_her_pct": compute_mae(measured_pct, clip_predictions(predicted_pct, measured_pct, censoring)),
        "bias_her_pct": -float(residuals_pct.mean()),
        "her_pct": float(predicted_pct.mean()),
        "her_lower_pct": float(predictions["her_lower_pct"].mean()),
        "measured_her_pct": float(np.mean(predicted_pct + residuals_pct)),
    }
