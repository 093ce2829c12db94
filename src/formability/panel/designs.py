"""Reading and validation of a design table."""

import numpy as np
import pandas as pd

from formability.panel.geometry import get_geometry_errors
from formability.panel.model import MISMATCH, PanelModel
from formability.panel.stated_steel import find_mismatches, read_coil_columns
from formability.tables.cell_errors import collect_cell_errors, reject_cells
from formability.tables.numbers import has_column, read_number_column
from formability.tables.table import Table


def read_designs(table: Table, model: PanelModel, free: str | None = None) -> pd.DataFrame:
    """Return the inputs of `model` from `table`, NaN where blank. The column `free` may be absent.

    A simulated `model` also gets each coil column that `table` states, under any lab name. A MISMATCH column
    is added if a row contradicts the steel or shape that is assumed for it, or has an invalid cell.
    """
    with collect_cell_errors(table) as errors:
        designs, mismatches = _read_rows(table, model, free)
    mismatches = np.where(errors == "", mismatches, errors)
    return designs.assign(**{MISMATCH: mismatches}) if (mismatches != "").any() else designs


def _read_rows(table: Table, model: PanelModel, free: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    columns = {
        name: read_number_column(table, name, required=False)
        if name != free or has_column(table, name)
        else np.full(len(table), np.nan)
        for name in model.input_names
        if name not in model.nominal_inputs
    }
    designs = pd.DataFrame(columns, copy=False)
    if model.panel:
        filled = designs.fillna({free: model.get_range(free)[0]}) if free else designs
        errors = get_geometry_errors(filled, model.panel)
        is_invalid = ((errors != "") & filled.notna().all(axis=1)).to_numpy()
        reject_cells(table, is_invalid, lambda row: f"{table.format_location(row)}, {errors.iloc[row]}")
        designs.loc[is_invalid] = np.nan
        designs = designs.assign(**read_coil_columns(table, model))
    mismatches = find_mismatches(table, model, designs)
    for name in model.panel.features if model.panel else ():
        # A model of square pockets or unpierced bosses must not ignore a stated length or hole.
        for dimension, assumed in (
            ("half_length_mm", designs[f"{name}_half_width_mm"]),
            ("hole_radius_mm", 0),
        ):
            column = f"{name}_{dimension}"
            if column not in designs and has_column(table, column):
                differs = np.abs(read_number_column(table, column, required=False) - assumed) > 1e-6
                mismatches[np.asarray(differs)] = (
                    f"the row states {column}, which the model was not trained with"
                )
    return designs, mismatches
