"""Verdicts on a table in which each row states both a coil and the edge of its part."""

from dataclasses import replace

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.edge.model import EdgeModel
from formability.errors import UserError
from formability.lab_data.lab_names import CONDITIONS
from formability.screening.lineage import add_verdict_lineage
from formability.screening.pairs import screen_coils
from formability.screening.parts import EDGE_STRAIN, HOLE, PART_FILE, REQUIRED_HER
from formability.tables.table import Table, TableColumn

PART_COLUMN_PREFIX = "part_"
SHEET_COLUMNS = ("thickness_mm", "grade")


def has_edge_requirement(table: Table) -> bool:
    """Return whether `table` has a column with the strain or ratio that a part requires of its edge."""
    return bool(table.find_all(EDGE_STRAIN) or table.find_all(REQUIRED_HER))


def screen_rows(model: EdgeModel, table: Table, params: Params) -> pd.DataFrame:
    """Return the verdict of `screen` on each row of `table`, by `model` and under `params`.

    The part's columns are its requirement, and its sheet and conditions under PART_COLUMN_PREFIX. A condition
    without the prefix holds for both the coil's measured result and the part. Other columns are the coil's.
    """
    for name in (HOLE, PART_FILE):
        if column := table.find(name):
            raise UserError(
                f"{table.format_location(cells=column)}: a served model does not simulate a part's geometry. "
                "Remove the column, or use `formability screen`."
            )
    own_columns = {name: column for name in (EDGE_STRAIN, REQUIRED_HER) if (column := table.find(name))}
    for name in (*SHEET_COLUMNS, *CONDITIONS):
        if column := table.find(PART_COLUMN_PREFIX + name):
            own_columns[name] = column
    shared_columns = {name: column for name in CONDITIONS if (column := table.find(name))}
    part_columns = [
        replace(column, header=name, unit_below=column.unit)
        for name, column in (shared_columns | own_columns).items()
    ]
    parts, part_indices = _select_distinct_rows(table, part_columns)
    coils = replace(table, columns=[column for column in table.columns if column not in own_columns.values()])
    verdicts = add_verdict_lineage(screen_coils(model, coils, parts, params).frame, parts, params, model)
    is_own_part = np.arange(len(verdicts)) % len(parts) == part_indices[verdicts.index]
    # With the nearest coils, any client of an endpoint could collect the lab's ids and results.
    return verdicts[is_own_part].loc[:, EDGE_STRAIN:].drop(columns="nearest_coils")


def _select_distinct_rows(table: Table, columns: list[TableColumn]) -> tuple[Table, np.ndarray]:
    """Return the distinct rows of `columns` of `table`, and the index among them of each of its rows."""
    codes = pd.MultiIndex.from_arrays([column.text.to_numpy() for column in columns]).factorize()[0]
    rows = np.unique(codes, return_index=True)[1]
    distinct_columns = [replace(column, values=column.values.take(rows)) for column in columns]
    return replace(table, columns=distinct_columns, row_numbers=table.row_numbers[rows]), codes
