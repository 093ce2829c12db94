"""Single lab quantities of a coil or part table, whether or not a model takes them as inputs."""

from dataclasses import replace

import numpy as np

from formability.config.table import EdgeTableParams
from formability.lab_data.columns import build_expected_column, find_table_column, read_column
from formability.lab_data.definitions import is_secondary
from formability.lab_data.lab_names import LABELS, HeaderInfo, get_header_definition, parse_header
from formability.tables.numbers import resembles_numbers, strip_text
from formability.tables.table import Table, TableColumn


def read_lab_quantity(table: Table, quantity: str, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return `quantity` for each row of `table`, under any lab name and unit.

    `quantity` is a key of `QUANTITIES` or one of `LABELS`. Numbers are in the quantity's unit (MPa, mm, true
    strain) and NaN where absent; labels are "" where absent. Directions are averaged, with weights 1, 2, 1
    where 0°, 45° and 90° are all given. `uniform_strain` is the plastic strain: Agt is
    converted to Ag. `params` supplies `columns` and `units`.
    """
    params = (params or EdgeTableParams()).model_copy(update={"conversions": {}})
    if quantity in LABELS:
        return _read_label_quantity(table, quantity, params)
    by_direction: dict[int | None, np.ndarray] = {}
    for name, source in _find_quantity_columns(table, quantity, params):
        column = replace(build_expected_column(name), definition=None)
        if quantity == "uniform_strain":
            column = replace(column, definition="Ag", header=name)
        mapped = params.model_copy(update={"columns": params.columns | {name: source.header}})
        values = read_column(table, column, mapped).values
        # Of several definitions in one direction, the first column with a value counts.
        earlier = by_direction.get(column.direction, values)
        by_direction[column.direction] = np.where(np.isnan(earlier), values, earlier)
    if not by_direction:
        return np.full(len(table), np.nan)
    stacked = np.ma.masked_invalid(list(by_direction.values()))
    weights = np.ones(stacked.shape)
    if {0, 45, 90} <= by_direction.keys():
        has_all_directions = ~np.isnan(by_direction[0] + by_direction[45] + by_direction[90])
        weights[list(by_direction).index(45), has_all_directions] = 2
    return np.ma.filled(np.ma.average(stacked, axis=0, weights=weights), np.nan)


def _read_label_quantity(table: Table, quantity: str, params: EdgeTableParams) -> np.ndarray:
    column = replace(build_expected_column(quantity), header=quantity)
    if find_table_column(table, column, params) is None:
        return np.full(len(table), "", dtype=object)
    parsed = read_column(table, column, params)
    return np.where(parsed.blank | (strip_text(parsed.cells).to_numpy() == ""), "", parsed.values)


def _find_quantity_columns(
    table: Table, quantity: str, params: EdgeTableParams
) -> list[tuple[str, TableColumn]]:
    """Return the canonical name and the cells of each column of `quantity`, mapped columns first."""
    mapped = [
        (name, source)
        for name, header in params.columns.items()
        if build_expected_column(name).quantity == quantity and (source := table.find(header))
    ]
    recognised = [
        (info.name, source)
        for source in table.columns
        if (info := parse_header(source.header) or HeaderInfo("other")).quantity == quantity
        and source.unit != "wt.%"
        and (len(source.stem) > 1 or resembles_numbers(source))
    ]
    return mapped + sorted(recognised, key=lambda item: is_secondary(get_header_definition(item[1].header)))
