"""The rows and columns of a table's body that hold data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.errors import UserError
from formability.tables.footers import find_footer_rows
from formability.tables.layout import Layout, Row, format_row_numbers
from formability.tables.table import Table, TableColumn


def fill_table_body(
    table: Table, layout: Layout, texts: Sequence[pa.ChunkedArray], stored: Sequence[np.ndarray] | None = None
) -> Table:
    """Return `table` with the body `texts`, without the rows and columns that have no data.

    `layout` supplies headers and units, and `stored` the numeric cell values of a workbook.
    """
    numbers = np.arange(len(texts[0])) + layout.body_index + 1
    headers = [*layout.headers, *[""] * (len(texts) - len(layout.headers))]
    keep = np.ones(len(numbers), dtype=bool)
    first_column = pc.utf8_trim_whitespace(texts[0])
    keep[_find_equal_rows([], first_column, texts)] = False
    notes, header_row = list(table.notes), layout.header_index + 1
    equal_rows = [_find_equal_rows(row, first_column, texts) for row in (headers, *layout.heading_rows)]
    if len(repeats := np.setdiff1d(np.concatenate(equal_rows), np.flatnonzero(~keep))):
        keep[repeats] = False
        notes.append(f"{table.name}, {format_row_numbers(numbers[repeats])}: the header again, skipped.")
    if footer := find_footer_rows(np.flatnonzero(keep), texts, layout):
        keep[footer] = False
        rows = format_row_numbers(numbers[footer])
        notes.append(f"{table.name}, {rows}: totals or footnotes, not read as data.")
    if not keep.any():
        raise UserError(f"{table.name} has no rows below its header (row {header_row}). Export it again.")

    # A slice is zero-copy, and suffices when only trailing rows are dropped.
    count = int(keep.sum())
    is_prefix = keep[:count].all()
    columns = []
    for i, text in enumerate(texts):
        if headers[i] or pc.any(pc.not_equal(pc.utf8_trim_whitespace(text), "")).as_py():
            values = text.slice(0, count) if is_prefix else text.filter(keep)
            unit = layout.units[i] if i < len(layout.units) else None
            name = headers[i] or f"column {i + 1}"
            columns.append(TableColumn(name, values, unit, stored[i][keep] if stored else None))
    return replace(
        table, columns=columns, row_numbers=numbers[keep], header_row=header_row, notes=tuple(notes)
    )


def _find_equal_rows(row: Row, first_column: pa.ChunkedArray, texts: Sequence[pa.ChunkedArray]) -> np.ndarray:
    """Return the indices at which `texts` equal `row`. `first_column` is the first of them, trimmed."""
    cells = [*(cell.strip() for cell in row), *[""] * len(texts)]
    indices = np.flatnonzero(pc.equal(first_column, cells[0]).to_numpy())
    for cell, text in zip(cells[1:], texts[1:], strict=False):
        if len(indices):
            indices = indices[pc.equal(pc.utf8_trim_whitespace(text.take(indices)), cell).to_numpy()]
    return indices
