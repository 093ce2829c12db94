"""Read a model's inputs and target from a table, in the units of its training data."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from formability.config.table import Conversion, EdgeTableParams
from formability.edge.coil_rows import NO_DIRECTION, complete_coil_rows, read_directions, spread_directions
from formability.errors import UserError
from formability.lab_data.columns import (
    ParsedColumn,
    format_unit_hint,
    read_column,
)
from formability.lab_data.definitions import is_legacy_header
from formability.lab_data.hole_results import compute_mean_strain, read_hole_results
from formability.lab_data.schema import Schema
from formability.materials.strain import to_engineering_strain
from formability.tables.cell_errors import collect_cell_errors, reject_cells
from formability.tables.layout import format_row_numbers
from formability.tables.table import Table

# ISO 6892-1 takes Rm after yielding, so a sharp upper yield point may exceed it.
UPPER_YIELD_ALLOWANCE = 1.15
# A misplaced decimal mark gives a ratio of Rm to yield stress above 10, and a steel one below 5.
MAX_STRENGTH_RATIO = 8
# Labs round elongation to the nearest 0.5 or 1%.
ELONGATION_ALLOWANCE_PCT = 1.0
# Up to this value (2,200 MPa), a tensile strength without a unit may be in ksi. Sheet steel that is so soft
# in MPa still exceeds the minimum strength and ductility (elongation in %, uniform true strain) below.
MAX_STRENGTH_KSI = 320
MIN_SOFT_STEEL_STRENGTH_MPA = 240
MIN_SOFT_STEEL_DUCTILITY = {"elongation": 12.0, "uniform_strain": 0.06}


@dataclass(frozen=True)
class Inputs:
    """The model inputs of a table, with per-row errors and notes on conversions."""

    frame: pd.DataFrame
    errors: np.ndarray  # Per row: why it cannot be predicted, or ""
    notes: list[str]
    is_invalid: np.ndarray  # Per row: whether its error is an invalid cell, as opposed to a blank one


def read_inputs(
    table: Table, schema: Schema, params: EdgeTableParams | None = None, skip: Collection[str] = ()
) -> Inputs:
    """Return the inputs of `schema` from `table`, except those in `skip`, which the caller supplies.

    `params` maps column names and units. An invalid cell is an error of its own row. Where a coil has a row
    per direction, each of its rows gets the inputs of all.
    """
    params = merge_stored_params(schema, params)
    if (read_directions(table, params) != NO_DIRECTION).any():
        table = complete_coil_rows(table, params)
        if any(column.direction is not None for column in schema.inputs):
            table = spread_directions(table, params, keep_originals=True)
    with collect_cell_errors(table) as errors:
        parsed_columns = [
            read_column(table, column, params) for column in schema.inputs if column.name not in skip
        ]
        check_consistency(table, parsed_columns, is_trained=True)
        _check_strength_ratios(table, parsed_columns)
    notes, reasons = collect_notes(table, parsed_columns), _describe_blank_inputs(parsed_columns)
    if (is_invalid := errors != "").any():
        reasons[is_invalid] = errors[is_invalid]
        rows = format_row_numbers(table.row_numbers[is_invalid])
        notes.append(f"{table.name}, {rows}: an invalid cell, so no prediction. {errors[is_invalid][0]}")
    return Inputs(build_frame(parsed_columns), reasons, notes, is_invalid)


def read_target(table: Table, schema: Schema, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return the target of `schema` from `table`, NaN where blank. `params` maps names and units.

    Repeats are averaged. A censored result raises a UserError; `read_tested_coils` reads those.
    """
    params = merge_stored_params(schema, params)
    results = read_hole_results(table, schema.target, params)
    if not results.columns:
        return read_column(table, schema.target, params).values
    for column in results.columns:
        if column.censoring.any():
            location = table.format_location(int(np.flatnonzero(column.censoring)[0]), column.parsed.cells)
            raise UserError(f"{location} is a bound, and an exact result is needed here.")
    return compute_mean_strain(results.values) if len(results.columns) > 1 else results.values[:, 0]


def read_measured_target(table: Table, schema: Schema, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return `read_target` of `table`, `schema` and `params`, or all NaN if `table` has no target."""
    if not read_hole_results(table, schema.target, merge_stored_params(schema, params)).columns:
        return np.full(len(table), np.nan)
    return read_target(table, schema, params)


def build_frame(parsed_columns: list[ParsedColumn]) -> pd.DataFrame:
    """Return the values of `parsed_columns` as a frame, without copying."""
    columns = {r.column.name: pd.Series(r.values, dtype=r.values.dtype, copy=False) for r in parsed_columns}
    return pd.DataFrame(columns, copy=False)


def collect_notes(table: Table, parsed_columns: list[ParsedColumn]) -> list[str]:
    """Return the notes of `table` and of its `parsed_columns`, each with its location."""
    notes = [
        f"{table.format_location(cells=r.cells)}: {'; '.join(r.notes)}." for r in parsed_columns if r.notes
    ]
    return [*table.notes, *notes]


def check_consistency(table: Table, parsed_columns: list[ParsedColumn], is_trained: bool = False) -> None:
    """Reject the rows of `table` in which `parsed_columns` contradict each other.

    If the columns are those of a model that `is_trained`, one under the model's own name has its unit.
    """
    for index, first in enumerate(parsed_columns):
        for second in parsed_columns[:index]:
            if first.cells is second.cells:
                raise UserError(
                    f"{table.format_location(cells=first.cells)} would be both {second.column.name} and "
                    f"{first.column.name}. Name each column once among the features and the target."
                )
        for second in parsed_columns:
            if first.column.direction == second.column.direction:
                _check_pair(table, first, second)
        has_model_unit = is_trained and first.cells.header == first.column.name
        if first.column.quantity == "tensile_strength" and not has_model_unit:
            _check_undeclared_ksi(table, first, parsed_columns)


def _check_undeclared_ksi(table: Table, strength: ParsedColumn, parsed_columns: list[ParsedColumn]) -> None:
    """Reject a `strength` without a unit that fits a strong steel in ksi better than a soft one in MPa."""
    values = strength.values[~strength.blank]
    if strength.declared_unit or is_legacy_header(strength.cells, strength.column):
        return
    if not len(values) or values.max() > MAX_STRENGTH_KSI:
        return
    has_low_ductility = any(
        np.nanmedian(parsed.values) < MIN_SOFT_STEEL_DUCTILITY[parsed.column.quantity]
        for parsed in parsed_columns
        if parsed.column.quantity in MIN_SOFT_STEEL_DUCTILITY and not parsed.blank.all()
    )
    if has_low_ductility or np.median(values) < MIN_SOFT_STEEL_STRENGTH_MPA:
        raise UserError(
            f"{table.format_location(cells=strength.cells)} has no unit, and {np.median(values):g} fits a "
            "high-strength steel in ksi better than a mild steel in MPa.\nState the unit of each stress "
            'column in its header, as in "Rm (ksi)" or "Rm (MPa)", or as '
            f"edge.units.{strength.column.name} in params.yaml."
        )


def _check_pair(table: Table, low: ParsedColumn, high: ParsedColumn) -> None:
    quantities = (low.column.quantity, high.column.quantity)
    if quantities == ("yield", "tensile_strength"):
        minimum, label = low.values, "yield stress"
        is_invalid = high.values * (UPPER_YIELD_ALLOWANCE if low.column.definition == "ReH" else 1) < minimum
    elif quantities == ("uniform_strain", "elongation"):
        minimum, label = 100 * to_engineering_strain(low.values), "uniform elongation"
        is_invalid = high.values + ELONGATION_ALLOWANCE_PCT < minimum
    else:
        return
    unit = high.column.unit
    reject_cells(
        table,
        is_invalid,
        lambda row: (
            f"{table.format_location(row, high.cells)}: {high.values[row]:.4g} {unit} is below the "
            f'{label} of {minimum[row]:.4g} {unit} in "{low.cells.header}".\n{format_unit_hint(high.column)}'
        ),
        high.values,
    )


def _check_strength_ratios(table: Table, parsed_columns: list[ParsedColumn]) -> None:
    """Reject a tensile strength far above the yield stress. In training, the outlier gate finds it."""
    by_quantity = {(parsed.column.quantity, parsed.column.direction): parsed for parsed in parsed_columns}
    for (quantity, direction), strength in by_quantity.items():
        if quantity == "tensile_strength" and (stress := by_quantity.get(("yield", direction))):
            reject_cells(
                table,
                strength.values > MAX_STRENGTH_RATIO * stress.values,
                partial(_describe_strength_ratio, table, stress, strength),
            )


def _describe_strength_ratio(table: Table, stress: ParsedColumn, strength: ParsedColumn, row: int) -> str:
    return (
        f"{table.format_location(row, strength.cells)}: {strength.values[row]:.4g} MPa is over "
        f"{MAX_STRENGTH_RATIO} times the yield stress of {stress.values[row]:.4g} MPa in "
        f'"{stress.cells.header}". Correct one of them.'
    )


def merge_stored_params(schema: Schema, params: EdgeTableParams | None) -> EdgeTableParams:
    """Return `params` with those conversions and aliases of `schema` that it does not override."""
    params = params or EdgeTableParams()
    stored = {name: Conversion(**rule) for name, rule in schema.conversions.items()}
    return params.model_copy(
        update={"conversions": stored | params.conversions, "aliases": schema.aliases | params.aliases}
    )


def _describe_blank_inputs(parsed_columns: list[ParsedColumn]) -> np.ndarray:
    blank = np.column_stack([parsed.blank for parsed in parsed_columns])
    errors = np.full(len(blank), "", dtype=object)
    if len(rows := np.flatnonzero(blank.any(axis=1))):
        packed = np.ascontiguousarray(np.packbits(blank[rows], axis=1))
        _, first_indices, pattern_codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        headers = np.array([parsed.cells.header for parsed in parsed_columns])
        reasons = [f"no value in {', '.join(headers[blank[row]])}" for row in rows[first_indices]]
        errors[rows] = np.array(reasons, dtype=object)[pattern_codes]
    return errors
