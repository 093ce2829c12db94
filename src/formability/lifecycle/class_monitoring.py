"""Measure a panel's or a part's classifier on new forming results, and detect drift in its inputs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from formability.config.params import Params
from formability.config.table import PanelTableParams
from formability.errors import UserError
from formability.lifecycle import press_outcomes
from formability.lifecycle.monitoring_report import (
    SIGNIFICANCE,
    Report,
    detect_drift,
    find_new_rows,
    format_limited_list,
)
from formability.panel.designs import read_designs
from formability.panel.model import CANNOT_ASSESS, PanelModel
from formability.panel.own_labels import CLASS_HEADERS, USAGE_HEADERS, find_label_columns, read_labels
from formability.part.inputs import read_stated_inputs
from formability.part.model import PartModel
from formability.tables.headers import normalise_header
from formability.tables.layout import format_row_numbers
from formability.tables.table import Table

NOT_CRACKED = "not cracked"  # Safe or marginal, which a yes/no column does not tell apart
# In the order of the output's rows
FINDINGS = MISSED, WRONG, UNASSESSED, CORRECT, LEFT_OUT = (
    "cracked called safe",
    "wrong class",
    "not assessed",
    "correct",
    "left out",
)
_PREDICTED_COLUMNS = ("formability_class", "split_class", "reason")


@dataclass(frozen=True)
class ClassReport(Report):
    """A classifier's errors and drift on new forming results."""

    rows: int
    left_out: int  # Incomplete, or among the training rows
    cracked: int
    cracked_called_safe: int
    accuracy: float  # `cannot assess` counts as an error, as in the model's record.
    recorded_accuracy: float
    out_of_domain: float
    errors_grew: bool
    drifted_inputs: list[str]
    trained_on: str
    crack_messages: list[str]
    notes: list[str]

    def __str__(self) -> str:
        headline = f"{self.cracked_called_safe} of the {self.cracked} cracked rows were called safe."
        if self.cracked_called_safe:
            headline += " Find the cause before you rely on `safe`:"
        error_note = (
            "That is worse than chance explains." if self.errors_grew else "No sign that it has fallen."
        )
        return "\n".join(
            [
                headline,
                *self.crack_messages,
                f"{self.rows} new results ({self.left_out} left out: incomplete, or trained on). "
                f"Model trained on {self.trained_on}.",
                f"Accuracy: {self.accuracy:.1%} against its record of {self.recorded_accuracy:.1%}. "
                + error_note,
                f"Drift: {', '.join(self.drifted_inputs) or 'none found'}. "
                f"{self.out_of_domain:.0%} of the rows are out of domain.",
                *self.notes,
            ]
        )


def monitor_classifier(
    model: PanelModel, table: Table, params: Params, samples: pd.DataFrame | None = None
) -> ClassReport:
    """Score `model` on the rows of `table` that it was not trained on. `params` maps column names.

    `samples` are its training rows. Without them only the reference rows of its domain are recognised.
    """
    table, notes = _drop_predictions(table), list[str]()
    if isinstance(model, PartModel):
        inputs, predictions = (
            read_stated_inputs(table, params.edge),
            model.predict_table(table, params.edge).frame,
        )
        actual = _read_actual_classes(table, PanelTableParams(), model.margin, notes)
    else:
        predictions = model.classify(inputs := read_designs(table, model))
        # A dimension such as "neck length" is no outcome.
        input_columns = [column for name in model.input_names for column in table.find_all(name)]
        results = replace(table, columns=[column for column in table.columns if column not in input_columns])
        actual = _read_actual_classes(results, params.panel, model.margin, notes)
    x, predicted = model.get_inputs(inputs).to_numpy(float), predictions["formability_class"].to_numpy(object)
    is_usable = (actual != "") & (predicted != "")
    is_missed = (actual == "cracked") & (predicted == "safe")
    # A training row is left out of the accuracy, and still reported if it is missed.
    if samples is not None:
        is_usable &= find_new_rows(x, model.get_inputs(samples).to_numpy(float))
    elif model.domain:
        is_usable &= find_new_rows(x, model.domain.reference_rows)
    if not is_usable.any():
        raise UserError(
            f"{table.name} has no complete row that the model was not trained on. Give it new results."
        )
    is_correct = (actual == predicted) | ((actual == NOT_CRACKED) & np.isin(predicted, ("safe", "marginal")))
    findings = np.select(
        [is_missed, ~is_usable, is_correct, predicted == CANNOT_ASSESS],
        [MISSED, LEFT_OUT, CORRECT, UNASSESSED],
        WRONG,
    )
    row_count, correct_count = int(is_usable.sum()), int((findings == CORRECT).sum())
    recorded_accuracy = model.card.mean_metrics["accuracy"]
    # A record without an error does not show that the error rate is 0.
    expected_accuracy = min(recorded_accuracy, 1 - 1 / model.card.row_count)
    frame = pd.DataFrame({"finding": findings, "actual_class": actual}).join(predictions)
    return ClassReport(
        rows=row_count,
        left_out=len(table) - row_count,
        cracked=int((is_missed | (is_usable & (actual == "cracked"))).sum()),
        cracked_called_safe=int(is_missed.sum()),
        accuracy=correct_count / row_count,
        recorded_accuracy=recorded_accuracy,
        out_of_domain=float(np.mean(predicted[is_usable] == CANNOT_ASSESS)),
        errors_grew=bool(
            binomtest(correct_count, row_count, expected_accuracy, "less").pvalue < SIGNIFICANCE
        ),
        drifted_inputs=np.array(model.input_names)[_find_drifted_inputs(model, x[is_usable])].tolist(),
        trained_on=model.card.origin,
        crack_messages=format_limited_list(np.flatnonzero(is_missed), table.format_location),
        notes=notes,
        task=model.card.task,
        frame=frame.iloc[np.argsort(pd.Index(FINDINGS).get_indexer(pd.Index(findings)), kind="stable")],
    )


def _find_drifted_inputs(model: PanelModel, x: np.ndarray) -> np.ndarray:
    """Return whether each column of `x` has drifted. A simulated sample has only a range to compare with."""
    if model.domain:
        return detect_drift(x, model.domain.reference_rows)
    low, high = model.get_bounds()
    return ((x < low) | (x > high)).any(axis=0)


def _drop_predictions(table: Table) -> Table:
    """Return `table` without the classes that `classify` wrote, which would be read as results."""
    if not {"p_safe", "trained_on"} <= set(table.headers):
        return table
    columns = [column for column in table.columns if column.header not in _PREDICTED_COLUMNS]
    return replace(table, columns=[replace(c, header=c.header.removeprefix("input_")) for c in columns])


def _read_actual_classes(
    table: Table, params: PanelTableParams, margin: float, notes: list[str]
) -> np.ndarray:
    """Return each row's class or NOT_CRACKED, or "" if not stated; append to `notes`.

    A class or usage column is read as in training, with `params` and `margin`. A crack in any column counts.
    """
    if params.target and not table.find_all(params.target):
        params = params.model_copy(update={"target": None})
    actual, outcomes = np.full(len(table), "", dtype=object), press_outcomes.read_outcomes(table)
    has_labels = any(normalise_header(c.stem) in (*CLASS_HEADERS, *USAGE_HEADERS) for c in table.columns)
    if params.target or has_labels or outcomes is None:
        classes = read_labels(table, find_label_columns(table, params), margin, notes)["formability_class"]
        actual = np.where(pd.isna(classes), "", classes)
    if outcomes is not None:
        actual[(outcomes == press_outcomes.INTACT) & (actual == "")] = NOT_CRACKED
        actual[outcomes == press_outcomes.CRACKED] = "cracked"
        if len(rows := table.row_numbers[(outcomes == press_outcomes.UNREADABLE) & (actual == "")]):
            notes.append(
                f"{table.name}, {format_row_numbers(rows)}: the outcome is not understood, and may be a "
                "crack. Write yes or no under `cracked`."
            )
    return actual
