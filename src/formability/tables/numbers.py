"""Columns as numbers or as text."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.errors import UserError
from formability.tables.cell_errors import reject_cells
from formability.tables.headers import split_unit
from formability.tables.layout import HEAD_ROWS
from formability.tables.notation import NO_VALUE, ParsedNumber, is_blank, read_number
from formability.tables.table import Table, TableColumn
from formability.tables.units import get_conversion_factor, list_compatible_units

_NO_VALUE = sorted({spelling for mark in NO_VALUE for spelling in (mark, mark.upper(), "NaN")})


class ParsedNumbers(NamedTuple):
    """The values of a numeric column and its declared unit."""

    values: np.ndarray  # NaN where blank
    unit: str | None  # as the header, the row of units or the cells declare it


def has_column(table: Table, name: str) -> bool:
    """Return whether `table` has a column that matches `name`."""
    return bool(table.find_all(name))


def read_number_column(
    table: Table, name: str, *, required: bool = True, unit: str | None = None
) -> np.ndarray:
    """Return column `name` of `table` as floats.

    A blank is an error if `required`, otherwise NaN. Values are converted to `unit`, or to the unit in
    `name` (`depth_mm` matches `Depth (in)`), if the file declares another. With neither they are
    unconverted: `unit="fraction"` turns 25% into 0.25.
    """
    column = table.get_column(name)
    values, declared = parse_numbers(table, column)
    if required:
        require_values(table, column, values)
    return convert_unit(table, column, ParsedNumbers(values, declared), unit or split_unit(name)[1])


def read_text_column(table: Table, name: str) -> np.ndarray:
    """Return column `name` of `table` as stripped strings, empty where blank."""
    return strip_text(table.get_column(name)).to_numpy()


def strip_text(column: TableColumn) -> pa.ChunkedArray:
    """Return the text of `column` without surrounding whitespace or formula escapes."""
    text = pc.utf8_trim_whitespace(column.text)
    # Undo the apostrophe with which `write_result` escapes formulas in CSV.
    if pc.any(pc.starts_with(text, "'")).as_py():
        return pc.replace_substring_regex(text, "^'([=@+-])", r"\1")
    return text


def has_numbers(column: TableColumn) -> bool:
    """Return whether at least half of the first non-blank cells of `column` are numbers."""
    if column.is_numeric:
        return True
    is_missing = pc.is_in(pc.utf8_trim_whitespace(column.text), pa.array(_NO_VALUE))
    sample = column.text.filter(pc.invert(is_missing))[:HEAD_ROWS].to_pylist()
    return 2 * sum(bool(read_number(cell)) for cell in sample) >= len(sample)


def resembles_numbers(column: TableColumn) -> bool:
    """Return whether `column` has numbers, or a cell such as `0.2l` or `>0.18` that was meant as one.

    A column with an ambiguous header, such as `n` or `t`, must not be ignored because of a typing error.
    """
    if has_numbers(column):
        return True
    is_decimal = pc.match_substring_regex(column.text, r"^\s*[<>≤≥~≈]?\s*\d*[.,]+\d")
    is_date = pc.match_substring_regex(column.text, r"^\s*\d+\.\d+\.\d")
    return bool(pc.any(pc.and_not(is_decimal, is_date)).as_py())


def require_values(table: Table, column: TableColumn, values: np.ndarray) -> None:
    """Raise a UserError at the first NaN in `values`, which were read from `column` of `table`."""
    if (blank := np.isnan(values)).any():
        location = table.format_location(int(blank.argmax()), column)
        raise UserError(f"{location} has no value. Fill it in, or remove the row.")


def convert_unit(table: Table, column: TableColumn, numbers: ParsedNumbers, unit: str | None) -> np.ndarray:
    """Return `numbers`, read from `column` of `table`, in `unit`; unconverted if either unit is None."""
    if unit is None or numbers.unit is None:
        return numbers.values
    if (factor := get_conversion_factor(numbers.unit, unit)) is None:
        raise UserError(
            f'{table.format_location(cells=column)} is in "{numbers.unit}", which does not convert to '
            f"{unit}. Give it in one of: {list_compatible_units(unit)}."
        )
    return numbers.values * factor if factor != 1 else numbers.values


def parse_numbers(table: Table, column: TableColumn) -> ParsedNumbers:
    """Parse `column` of `table`. A cell that is neither a number nor blank goes to `reject_cells`."""
    in_header = split_unit(column.header)[1]
    if in_header and column.unit != in_header:
        raise UserError(
            f'{table.format_location(cells=column)} has "{column.unit}" in the row of units but {in_header} '
            "in its name. Correct one of them."
        )
    if column.is_numeric:
        numbers = ParsedNumbers(column.values.to_numpy().astype(float), column.unit)
    elif column.stored is None:
        numbers = _parse_text(table, column, column.text)
    else:
        is_text = np.isnan(column.stored)
        parsed = _parse_text(table, column, pc.if_else(is_text, column.text, ""))
        if parsed.unit == "%" and column.unit != "%" and not is_text.all():
            raise UserError(
                f"{table.format_location(int(is_text.argmin()), column)} is a plain number, while other "
                "cells are percentages. Use one format for the whole column."
            )
        numbers = ParsedNumbers(np.where(is_text, parsed.values, column.stored), parsed.unit)
    if (is_infinite := np.isinf(numbers.values)).any():
        reject_cells(table, is_infinite, partial(_describe_parse_error, table, column))
        return numbers._replace(values=np.where(is_infinite, np.nan, numbers.values))
    return numbers


def _parse_text(table: Table, column: TableColumn, text: pa.ChunkedArray) -> ParsedNumbers:
    values = _cast_to_float(text, table.decimal)
    if values is None:
        text = pc.utf8_trim_whitespace(text)
        values = _cast_to_float(pc.if_else(pc.is_in(text, pa.array(_NO_VALUE)), None, text), table.decimal)
    return _parse_cells(table, column, text) if values is None else ParsedNumbers(values, column.unit)


def _cast_to_float(text: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """Cast `text` with Arrow, or return None if any cell needs the full number parser."""
    if decimal != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    try:
        normalised = pc.replace_substring(text, ",", ".") if decimal == "," else text
        return np.require(normalised.cast(pa.float64()).to_numpy(), requirements="W")
    except pa.ArrowInvalid:
        return None


def _parse_cells(table: Table, column: TableColumn, text: pa.ChunkedArray) -> ParsedNumbers:
    encoded = text.combine_chunks().dictionary_encode()
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()

    def build_error(code: int, reason: str) -> UserError:
        location = table.format_location(int(np.argmax(codes == code)), column)
        return UserError(f'{location}: "{distinct[code]}" {reason}')

    numbers = {code: number for code, cell in enumerate(distinct) if (number := read_number(cell))}
    invalid = [
        code for code, cell in enumerate(distinct) if not (code in numbers or is_blank(cell.strip('"')))
    ]
    reject_cells(table, np.isin(codes, invalid), partial(_describe_parse_error, table, column))
    unit = _find_cell_unit(table, column, codes, numbers)
    numbers = {code: number for code, number in numbers.items() if (number.unit or column.unit) == unit}
    marks = {number.mark for number in numbers.values()} - {None}
    mark = marks.pop() if len(marks) == 1 else None if marks else table.decimal
    values = np.full(len(distinct), np.nan)
    for code, number in numbers.items():
        if number.ambiguous and mark is None:
            low, high = sorted(number.values.values(), key=abs)
            hint = "Use one decimal mark, and name it with --decimal, or as decimal in params.yaml."
            raise build_error(code, f"may be {low:g} or {high:g}. {hint}")
        values[code] = number.values.get(mark or "", next(iter(number.values.values())))
    return ParsedNumbers(values[codes], unit)


def _find_cell_unit(
    table: Table, column: TableColumn, codes: np.ndarray, numbers: dict[int, ParsedNumber]
) -> str | None:
    """Return the unit of `column`, or else that of most of its `numbers`. Reject the cells in another."""
    row_counts, counts = np.bincount(codes), Counter[str | None]()
    for code, number in numbers.items():
        counts[number.unit] += row_counts[code]
    unit = column.unit or max(counts, key=lambda name: (counts[name], bool(name)), default=None)

    def describe(row: int) -> str:
        cell = f'{table.format_location(row, column)}: "{str(column.values[row]).strip()}"'
        if unit is None:
            return f"{cell} has a unit, but other cells have no unit. Put it in the header."
        if numbers[codes[row]].unit is None:
            return f"{cell} has no unit, but other cells are in {unit}. Put it in the header."
        return f"{cell} is not in {unit}, the unit of its column. Use one unit in a column."

    others = [code for code, number in numbers.items() if (number.unit or column.unit) != unit]
    reject_cells(table, np.isin(codes, others), describe)
    return unit


def _describe_parse_error(table: Table, column: TableColumn, row: int) -> str:
    cell, location = str(column.values[row]).strip(), table.format_location(row, column)
    if cell.startswith("="):
        return f"{location} is a formula without a result. Open and save the file in Excel."
    return f'{location}: "{cell[:60]}" is not a number. Correct it, or empty the cell.'
