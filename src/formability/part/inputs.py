"""The inputs of a part's model, from a table of coils."""

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.sheet import read_thicknesses_mm
from formability.materials.hardening import compute_tensile_n_value, fit_swift_hardening
from formability.panel.model import MISMATCH
from formability.panel.stated_steel import read_stated_parameter
from formability.tables.cell_errors import collect_cell_errors
from formability.tables.table import Table

LAB_QUANTITIES = {
    "n_value": "n_value",
    "r_value": "r_value",
    "yield_mpa": "yield",
    "uts_mpa": "tensile_strength",
}


def read_press_settings(table: Table) -> dict[str, np.ndarray]:
    """Return the friction and holder force that each row of `table` states, NaN where blank."""
    return {name: read_stated_parameter(table, name) for name in ("friction", "holder_force_kn")}


def read_stated_inputs(table: Table, params: EdgeTableParams | None = None) -> pd.DataFrame:
    """Return the inputs that each row of `table` states, NaN where blank. `params` maps names and units.

    The column MISMATCH describes a row's invalid cell, or is "".
    """
    with collect_cell_errors(table) as errors:
        columns = {
            name: read_lab_quantity(table, quantity, params) for name, quantity in LAB_QUANTITIES.items()
        }
        thickness_mm = read_thicknesses_mm(table, params)[:, 0]
        inputs = pd.DataFrame({"thickness_mm": thickness_mm, **columns, **read_press_settings(table)})
        uniform_strain = read_lab_quantity(table, "uniform_strain", params)
    return inputs.assign(n_value=compute_governing_n(inputs, uniform_strain), **{MISMATCH: errors})


def compute_governing_n(inputs: pd.DataFrame, uniform_strain: np.ndarray) -> np.ndarray:
    """Return the n of each row of `inputs`, or that which its `uniform_strain` gives if that is lower."""
    n_values = inputs["n_value"].to_numpy(float, copy=True)
    values = np.column_stack([inputs["yield_mpa"], inputs["uts_mpa"], uniform_strain])
    # The tensile n of a Swift curve is never below its uniform strain, so a larger one cannot govern.
    is_candidate = (values > 0).all(axis=1) & ~(uniform_strain >= n_values) & (uniform_strain > 1e-3)
    distinct, indices = np.unique(values[is_candidate], axis=0, return_inverse=True)
    curves = [
        fit_swift_hardening(min(low, high), high, None, min(strain, 0.8)) for low, high, strain in distinct
    ]
    fitted = np.array([compute_tensile_n_value(*curve[1:]) for curve in curves])
    n_values[is_candidate] = np.fmin(n_values[is_candidate], fitted[indices])
    # Without both strengths there is no curve, and Considère's n = Ag is the cautious value.
    has_curve = (values[:, :2] > 0).all(axis=1) & ~np.isnan(n_values)
    return np.where(has_curve, n_values, np.fmin(n_values, uniform_strain))
