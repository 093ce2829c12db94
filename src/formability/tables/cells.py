"""Operations on the unparsed cells of a column."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.tables.notation import CENSORING_PATTERNS, NO_VALUE
from formability.tables.table import TableColumn


def find_blank_cells(column: TableColumn) -> np.ndarray:
    """Return a mask of the cells of `column` that are empty or a missing-value marker such as `n/a`."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(column.text))
    return pc.is_in(text, pa.array(NO_VALUE)).to_numpy()


def take_cells(column: TableColumn, indices: np.ndarray) -> TableColumn:
    """Return the cells of `column` at `indices`. A negative index gives an empty cell."""
    values = column.values.take(pa.array(indices, mask=indices < 0))
    stored = None if column.stored is None else np.where(indices < 0, np.nan, column.stored[indices])
    return replace(column, values=values if column.is_numeric else pc.fill_null(values, ""), stored=stored)


def split_censoring(column: TableColumn) -> tuple[TableColumn, np.ndarray]:
    """Return `column` without inequality signs, and per cell 1 for `>120`, -1 for `<10` and otherwise 0."""
    censoring = np.zeros(len(column.values), dtype=int)
    if column.is_numeric:
        return column, censoring
    text = column.text
    for sign, pattern in CENSORING_PATTERNS.items():
        censoring[pc.match_substring_regex(text, pattern).to_numpy()] = sign
        text = pc.replace_substring_regex(text, pattern, r"\1\2")
    return (replace(column, values=text) if censoring.any() else column), censoring
