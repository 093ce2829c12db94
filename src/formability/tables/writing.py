"""CSV and XLSX output: the unchanged input columns, followed by the result columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.errors import UserError
from formability.files import LOCKED_REASON, write_atomically
from formability.tables.frames import convert_frame_to_table
from formability.tables.headers import normalise_header
from formability.tables.table import Table, TableColumn

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 50_000
# What a spreadsheet would run on opening a CSV file. Signed numbers and plain ids are left alone.
_FORMULA = r"^(\s*(?:[=@]|[+-].*[(|!]))"


class SummarySheet(NamedTuple):
    """A sheet of text cells that precedes the results in a workbook. Its first row is the header."""

    title: str
    rows: Sequence[Sequence[str]]
    label_column_count: int  # The leading columns, which are frozen and never filled
    fill_colours: Mapping[str, str]  # RRGGBB by cell text


def check_output(output: Path, inputs: Sequence[Path | None] = ()) -> None:
    """Raise a UserError unless `output` is a writable CSV or XLSX path that is none of `inputs`.

    Commands call this before their work, so that a locked file costs no computation.
    """
    _check_output_path(output, inputs)
    try:
        if output.is_file():
            output.open("r+b").close()
    except PermissionError as error:
        raise UserError(
            f"{output} cannot be replaced: {LOCKED_REASON}. Close it, or choose another output."
        ) from error


def _check_output_path(output: Path, inputs: Sequence[Path | None]) -> None:
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"{output}: results are written as CSV or XLSX. End the name in .csv or .xlsx.")
    if output.is_dir():
        raise UserError(f"{output} is a directory. Name a file.")
    for input_path in inputs:
        if (
            input_path is not None
            and output.exists()
            and Path(input_path).exists()
            and output.samefile(input_path)
        ):
            raise UserError(f"{output} is an input, and inputs are never overwritten. Choose another output.")


def write_result(
    table: Table,
    added: pd.DataFrame,
    output: Path,
    rows: Sequence[int] | np.ndarray | None = None,
    summary: SummarySheet | None = None,
) -> None:
    """Write the rows of `table` (or those at the indices `rows`) and the columns `added` to `output`.

    A CSV file keeps the separator and decimal mark of `table`. A workbook opens on `summary`, if given.
    """
    _check_output_path(output, [table.path])
    if len(added) != (len(table) if rows is None else len(rows)):
        raise ValueError("each row needs exactly one row of results")
    result_columns = _build_columns(added)
    result_keys = {normalise_header(column.header) for column in result_columns}
    reserved = result_keys | {normalise_header(column.title) for column in table.columns}
    input_columns = []
    for column in table.columns:
        header = column.title
        if normalise_header(header) in result_keys:
            while normalise_header(header) in reserved:
                header = f"input_{header}"
            reserved.add(normalise_header(header))
        column = replace(column, header=header)
        if rows is not None:
            indices = np.asarray(rows, dtype=np.int64)
            stored = None if column.stored is None else column.stored[indices]
            column = replace(column, values=column.values.take(indices), stored=stored)
        input_columns.append(column)
    combined = replace(table, columns=input_columns + result_columns, row_numbers=np.arange(len(added)))
    _write_table(combined, output, summary)


def write_frame(frame: pd.DataFrame, output: Path, inputs: Sequence[Path] = ()) -> None:
    """Write `frame` to the CSV or XLSX file `output`, which must be none of `inputs`."""
    _check_output_path(output, inputs)
    # String columns stay text even if they look numeric.
    columns = [
        c if c.is_numeric else replace(c, stored=np.full(len(frame), np.nan)) for c in _build_columns(frame)
    ]
    _write_table(Table(output.name, columns, np.arange(len(frame))), output)


def _build_columns(frame: pd.DataFrame) -> list[TableColumn]:
    if frame.empty:
        return [TableColumn(str(header), pa.chunked_array([], pa.string())) for header in frame.columns]
    return convert_frame_to_table(frame).columns


def _write_table(table: Table, output: Path, summary: SummarySheet | None = None) -> None:
    with write_atomically(output, keep_if_locked=True) as temporary_path, temporary_path.open("wb") as file:
        if output.suffix.lower() == ".xlsx":
            from formability.tables.workbooks.writing import check_workbook_size, write_workbook

            check_workbook_size(str(output), table, summary)
            write_workbook(table, file, summary)
        else:
            _write_csv(table, file)


def _write_csv(table: Table, file: IO[bytes]) -> None:
    separator = table.separator or ","
    if separator == " ":
        separator = ";" if table.decimal == "," else ","
    headers = pa.array(table.headers)
    texts = [headers, *(column.values for column in table.columns if not column.is_numeric)]
    # Without a byte-order mark, Excel reads UTF-8 as the local code page.
    if any(pc.any(pc.invert(pc.string_is_ascii(text))).as_py() for text in texts):
        file.write("\ufeff".encode())
    file.write((separator.join(_escape_values(headers, separator).to_pylist()) + "\n").encode())
    for start in range(0, len(table), BATCH_ROWS):
        fields = [_escape_values(_format_batch(column, start, table), separator) for column in table.columns]
        lines = pc.binary_join_element_wise(*fields, separator)
        file.write(_join_values(lines, "\n"))
        file.write(b"\n")


def _format_batch(column: TableColumn, start: int, table: Table) -> pa.Array:
    text = pc.fill_null(column.values.slice(start, BATCH_ROWS).cast(pa.string()), "").combine_chunks()
    if column.is_numeric and table.decimal == "," and table.separator:
        return pc.replace_substring(text, ".", ",")
    return text


def _join_values(text: pa.Array, separator: str) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), separator)[0].as_buffer()


def _escape_values(text: pa.Array, separator: str) -> pa.Array:
    # One scan of the bytes lets most columns skip both per-cell regex searches.
    content = _join_values(text, "").to_pybytes()
    if any(mark in content for mark in b"=@(|!"):
        text = pc.replace_substring_regex(text, _FORMULA, r"'\1")
    if any(mark in content for mark in f'"\r\n{separator}'.encode()):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f'["\r\n{separator}]'), quoted, text)
    return text
