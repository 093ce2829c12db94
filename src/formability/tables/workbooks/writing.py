"""A table as an XLSX workbook, with numbers as numbers and everything else as text.

openpyxl writes the workbook with its header rows and styles. The other rows are formatted as XML by Arrow,
a column at a time: openpyxl takes over 10 µs for each cell.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from formability.errors import UserError
from formability.tables import limits
from formability.tables.numbers import parse_numbers, strip_text
from formability.tables.table import Table, TableColumn

if TYPE_CHECKING:
    from formability.tables.writing import SummarySheet

MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
BATCH_CELLS = 500_000
# Leading zeros, a plus sign, more digits than Excel keeps, a unit, or a code such as 12E3.
_TEXT_ONLY_PATTERN = r"^(0\d|\+|\d{16}|\d+[eE]\d+$)|\D$"
_LABEL = re.compile(r"\b(id|no|nr|number|coil|heat|batch|lot|grade|part|series)$")
_ILLEGAL_CHARACTERS = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}


def check_workbook_size(name: str, table: Table, summary: SummarySheet | None) -> None:
    """Raise a UserError unless `table` and `summary` fit the workbook called `name`."""
    if len(table) > MAX_SHEET_ROWS or len(table) * len(table.columns) > limits.MAX_WRITTEN_WORKBOOK_CELLS:
        raise UserError(f"{name}: {len(table):,} rows are too many for a workbook. Write a .csv file.")
    if summary and (column_count := len(summary.rows[0])) > MAX_SHEET_COLUMNS:
        raise UserError(f"{name}: {column_count:,} columns are too many for a workbook. Write a .csv file.")


def write_workbook(table: Table, file: IO[bytes], summary: SummarySheet | None = None) -> None:
    """Write `table` to `file` as XLSX, on a sheet after that of `summary`, if given."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    bodies = [_add_summary_sheet(book, summary)] if summary else []
    _add_sheet(book, "Results", table.headers, list(map(len, table.headers)))
    bodies.append([_format_column(table, column) for column in table.columns])
    book.save(template := io.BytesIO())
    parts = {sheet.path.lstrip("/"): body for sheet, body in zip(book.worksheets, bodies, strict=True)}
    with (
        zipfile.ZipFile(template) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in source.namelist():
            with archive.open(name, "w") as part:
                content = source.read(name)
                part.writelines(_insert_rows(content, parts[name]) if name in parts else [content])


def _add_sheet(
    book: Any, title: str, headers: Sequence[str], text_lengths: list[int], frozen_column_count: int = 0
) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = f"{get_column_letter(frozen_column_count + 1)}2"
    for number, (header, length) in enumerate(zip(headers, text_lengths, strict=True), start=1):
        sheet.column_dimensions[get_column_letter(number)].width = min(max(length + 2, 12), 40)
        cell = sheet.cell(1, number, re.sub(_ILLEGAL_CHARACTERS, " ", header))
        cell.data_type = "s"  # or openpyxl makes a formula of text that starts with =
        cell.font = Font(bold=True)
    return sheet


def _add_summary_sheet(book: Any, summary: SummarySheet) -> list[pa.Array]:
    """Add the header of `summary` to `book`, and return the XML of its other cells by column."""
    columns = list(zip(*summary.rows, strict=True))
    text_lengths = [max(map(len, column)) for column in columns]
    sheet = _add_sheet(book, summary.title, summary.rows[0], text_lengths, summary.label_column_count)
    style_ids = {}
    for text, colour in summary.fill_colours.items():
        cell = WriteOnlyCell(sheet)
        cell.fill = PatternFill("solid", fgColor=colour)
        style_ids[text] = cell.style_id
    return [
        _format_text(
            pa.array(column[1:], pa.string()), {} if index < summary.label_column_count else style_ids
        )
        for index, column in enumerate(columns)
    ]


def _insert_rows(sheet_xml: bytes, columns: list[pa.Array]) -> Iterator[bytes]:
    """Yield `sheet_xml` in parts, with the cells of `columns` after its header row."""
    row_count, batch_rows = len(columns[0]) if columns else 0, BATCH_CELLS // max(len(columns), 1)
    dimension = f'<dimension ref="A1:{get_column_letter(max(len(columns), 1))}{row_count + 1}"'
    head, end_tag, tail = re.sub(rb'<dimension ref="[^"]*"', dimension.encode(), sheet_xml).partition(
        b"</sheetData>"
    )
    yield head
    for start in range(0, row_count, batch_rows):
        numbers = pa.array(np.arange(start, min(start + batch_rows, row_count)) + 2).cast(pa.string())
        cells = [
            pc.fill_null(_concatenate(f'<c r="{get_column_letter(index)}', numbers, batch), "")
            for index, batch in enumerate((column.slice(start, batch_rows) for column in columns), start=1)
        ]
        yield "".join(_concatenate('<row r="', numbers, '">', *cells, "</row>").to_pylist()).encode()
    yield end_tag + tail


def _format_column(table: Table, column: TableColumn) -> pa.Array:
    """Return the XML of each cell of `column` that follows its reference, or null for an empty cell."""
    if column.is_numeric:
        values = column.values.combine_chunks()
        text = values.cast(pa.string())
        if pc.all(is_finite := pc.is_finite(values), min_count=0).as_py():
            return _format_values(text)
        return pc.if_else(is_finite, _format_values(text), _format_text(text))
    text = strip_text(column).combine_chunks()
    if set(text.unique()[:4].to_pylist()) <= {"True", "False", ""}:
        flags = pc.index_in(text, pa.array(["False", "True"]))
        return _format_values(flags.cast(pa.string()), ' t="b"')
    numbers = column.stored
    if numbers is None:
        if _LABEL.search(column.words) or pc.any(pc.match_substring_regex(text, _TEXT_ONLY_PATTERN)).as_py():
            return _format_text(text)
        try:
            numbers = parse_numbers(table, column).values
        except UserError:
            return _format_text(text)
    is_text = pc.or_(pa.array(~np.isfinite(numbers)), pc.match_substring_regex(text, r"^0\d"))
    cells = _format_values(pa.array(numbers).cast(pa.string()))
    return pc.if_else(is_text, _format_text(text), cells) if pc.any(is_text).as_py() else cells


def _format_values(values: pa.Array, attributes: str = "") -> pa.Array:
    return _concatenate(f'"{attributes}><v>', values, "</v></c>")


def _format_text(text: pa.Array, style_ids: Mapping[str, int] | None = None) -> pa.Array:
    """Return `text` as inline strings, which are never evaluated, in the styles that `style_ids` give."""
    encoded = text.dictionary_encode()
    distinct = encoded.dictionary
    styles: pa.Array | str = ""
    if style_ids:
        styles = pa.array(
            [f' s="{style_ids[each]}"' if each in style_ids else "" for each in distinct.to_pylist()],
            pa.string(),
        )
    escaped = pc.utf8_slice_codeunits(distinct, 0, MAX_CELL_CHARACTERS)
    escaped = pc.replace_substring_regex(escaped, _ILLEGAL_CHARACTERS, " ")
    for character, entity in _XML_ESCAPES.items():
        escaped = pc.replace_substring(escaped, character, entity)
    cells = _concatenate('"', styles, ' t="inlineStr"><is><t>', escaped, "</t></is></c>")
    return pc.if_else(pc.equal(distinct, ""), None, cells).take(encoded.indices)


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    """Concatenate `parts` element-wise. The result is null where any part is."""
    return pc.binary_join_element_wise(*(p if isinstance(p, str) else p.cast(pa.string()) for p in parts), "")
