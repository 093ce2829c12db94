"""The hole-expansion results of a coil table, as evidence for a verdict."""

from dataclasses import replace

import numpy as np

from formability.config.table import EdgeTableParams
from formability.edge.coil_rows import find_echoed_results
from formability.lab_data.hole_results import read_hole_results
from formability.lab_data.lab_names import parse_header
from formability.lab_data.result_headers import RATIO, REQUIREMENT, parse_result_header
from formability.lab_data.schema import Schema
from formability.tables.table import Table

__all__ = ["RATIO", "REQUIREMENT", "parse_result_header", "read_results"]


def read_results(
    table: Table, schema: Schema, params: EdgeTableParams
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the true strains in `table` and their censoring as [row, column], and which columns may release.

    `schema` and `params` define the target's own column. Further columns are repeats, such as "HER 2 (%)",
    or have an unknown qualifier, such as "HER reamed (%)", and can only lower a verdict.
    """
    results = read_hole_results(table, schema.target, params, include_qualified=True)
    if not results.columns:
        return np.full((len(table), 1), np.nan), np.zeros((len(table), 1), dtype=int), np.ones(1, dtype=bool)
    values, censoring = results.values, results.censoring
    diameters = {
        info.quantity: column
        for column in table.columns
        if (info := parse_header(column.header)) and info.quantity.endswith("_diameter")
    }
    if len(diameters) == 2:  # They describe the same test as a ratio beside them, so the lower one counts.
        unmapped = params.model_copy(update={"columns": {}})
        other = read_hole_results(replace(table, columns=list(diameters.values())), schema.target, unmapped)
        is_lower = np.isnan(values[:, 0]) | (other.values[:, 0] < values[:, 0])
        values[is_lower, 0], censoring[is_lower, 0] = other.values[is_lower, 0], other.censoring[is_lower, 0]
    values[find_echoed_results(table, params, values)] = np.nan
    return values, censoring, np.array([column.is_plain for column in results.columns])
