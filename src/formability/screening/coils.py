"""What a coil table states beside the model's inputs: thickness, grade and hole-expansion results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.coil_rows import compute_coil_index
from formability.lab_data.lab_names import parse_header
from formability.lab_data.schema import Schema
from formability.lab_data.sheet import read_grades, read_thicknesses_mm
from formability.part.inputs import read_press_settings
from formability.screening.labels import read_conditions
from formability.screening.measured_results import read_results
from formability.tables.cell_errors import collect_cell_errors
from formability.tables.table import Table


@dataclass(frozen=True)
class Coils:
    """One value for each row of the coil table: NaN or "" where it is not stated."""

    coil_index: np.ndarray  # Equal for the rows of one coil
    thickness_mm: np.ndarray
    thickness_range_mm: np.ndarray  # [2, row]: the least and greatest value that the row states
    grade: np.ndarray
    results: np.ndarray  # [row, result column], as true strain
    censoring: np.ndarray  # Of `results`: 1 for a lower bound, -1 for an upper bound
    can_release: np.ndarray  # Per result column; the others can only lower a verdict
    conditions: dict[str, np.ndarray]  # Of the row's results
    stated_quantities: frozenset[str]  # Those that have a column, even an empty one
    press_settings: dict[str, np.ndarray]  # By name, for part files
    errors: np.ndarray  # An invalid cell among these values


def read_coils(table: Table, schema: Schema, params: EdgeTableParams) -> Coils:
    """Return the coils of `table`. A blank thickness or grade is taken from another row of the same coil.

    `schema` defines the measured result, and `params` the user's column names and units.
    """
    coil_index = compute_coil_index(table, params)
    with collect_cell_errors(table) as errors:
        thicknesses_mm = pd.DataFrame(read_thicknesses_mm(table, params))
        results, conditions = read_results(table, schema, params), read_conditions(table, params)
        press_settings = read_press_settings(table)
    thickness_mm = thicknesses_mm[0]
    grade = pd.Series(read_grades(table, params), dtype=object)
    grade = grade.mask(grade == "")
    names = [*table.headers, *(name for name, header in params.columns.items() if table.find_all(header))]
    return Coils(
        coil_index,
        thickness_mm.fillna(thickness_mm.groupby(coil_index).transform("first")).to_numpy(),
        np.array([thicknesses_mm.min(axis=1), thicknesses_mm.max(axis=1)]),
        grade.fillna(grade.groupby(coil_index).transform("first")).fillna("").to_numpy(object),
        *results,
        conditions,
        frozenset(header_info.quantity for name in names if (header_info := parse_header(name))),
        press_settings,
        errors,
    )
