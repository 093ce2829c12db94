"""A sheet's cells as columns of text and numbers."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CellError

from formability.tables.workbooks.metadata import PERCENT, SheetMetadata

MAX_EXACT_INTEGER = 2**53


class SheetCells(NamedTuple):
    """Each column's text, and its plain numbers with NaN elsewhere, from the sheet's first row."""

    texts: list[pa.ChunkedArray]
    numbers: list[np.ndarray]

    def get_rows(self, row_count: int) -> list[tuple[str, ...]]:
        """Return the text of the first `row_count` rows."""
        return list(zip(*(text[:row_count].to_pylist() for text in self.texts), strict=True))


def read_cells(sheet: CalamineSheet, metadata: SheetMetadata) -> SheetCells:
    """Return the cells of `sheet` as they are displayed with the number formats of `metadata`."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    padded_rows = defaultdict(list)
    for (row, column), kind in metadata.formats.items():
        if row >= len(rows) or column >= len(rows[row]):
            continue
        if kind == PERCENT:
            rows[row][column] = _format_percentage(rows[row][column])
        else:
            padded_rows[column].append((row, len(kind)))
    # Columns of formulas without results lie outside calamine's range.
    missing_count = metadata.column_count - len(rows[0]) if rows and metadata.unevaluated_formulas else 0
    cells = SheetCells([], [])
    for column, values in enumerate(chain(zip(*rows, strict=True), [[""] * len(rows)] * missing_count)):
        text, numbers = _convert_column(values, padded_rows[column])
        cells.texts.append(text)
        cells.numbers.append(numbers)
    return cells


def complete_body(cells: SheetCells, metadata: SheetMetadata, start: int) -> SheetCells:
    """Return `cells` from the row index `start`, with the cells that calamine leaves empty.

    A cell that is merged downwards applies to each of its rows, and a formula without a result, from
    `metadata`, becomes its text. Empty rows stay empty.
    """
    ranges = [(first, last) for first, last in metadata.merged_ranges if start <= first[0] < last[0]]
    texts, numbers = list(cells.texts), list(cells.numbers)
    if ranges or metadata.unevaluated_formulas:
        is_filled = np.any([pc.not_equal(text, "").to_numpy() for text in texts], axis=0)
        edited: dict[int, list[str]] = {}
        for column in {first[1] for first, _ in ranges} | {key[1] for key in metadata.unevaluated_formulas}:
            if column < len(texts):
                edited[column] = texts[column].to_pylist()
        for (row, column), formula in metadata.unevaluated_formulas.items():
            if column in edited and row < len(is_filled) and is_filled[row]:
                edited[column][row] = formula
        for (first_row, column), (last_row, _) in ranges:
            for row in range(first_row + 1, min(last_row + 1, len(is_filled))):
                if column in edited and is_filled[row]:
                    edited[column][row] = edited[column][first_row]
                    numbers[column][row] = numbers[column][first_row]
        for column, values in edited.items():
            texts[column] = pa.chunked_array([values], pa.string())
    return SheetCells([text[start:] for text in texts], [values[start:] for values in numbers])


def _convert_column(
    values: Sequence[Any], padded: list[tuple[int, int]]
) -> tuple[pa.ChunkedArray, np.ndarray]:
    """Return the text and numbers of `values`. `padded` holds the index and width of zero-padded cells."""
    numbers = np.array([value if type(value) in (float, int) else np.nan for value in values], dtype=float)
    is_integer = (numbers == np.trunc(numbers)) & (np.abs(numbers) <= MAX_EXACT_INTEGER)
    integers = pa.array(np.where(is_integer, numbers, 0).astype(np.int64))
    text = pc.if_else(is_integer, integers.cast(pa.string()), pa.array(numbers).cast(pa.string()))
    others = {index: _format_value(values[index]) for index in np.flatnonzero(np.isnan(numbers)).tolist()}
    others |= {index: f"{int(numbers[index]):0{width}d}" for index, width in padded if is_integer[index]}
    is_other = np.zeros(len(values), dtype=bool)
    is_other[list(others)] = True
    replacements = pa.array([others[index] for index in sorted(others)], pa.string())
    return pa.chunked_array([pc.replace_with_mask(text, is_other, replacements)]), numbers


def _format_percentage(value: Any) -> Any:
    if type(value) not in (float, int):
        return value
    # The fourth decimal keeps 12.345% from reading as twelve thousand.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value * 100:.15g}") + PERCENT


def _format_value(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.value if isinstance(value, CellError) else str(value)
