"""One sheet of an XLSX, XLSB, XLS or ODS workbook as a table. Python-calamine reads the values."""

import struct
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from formability.config.table import ReadOptions
from formability.errors import UserError
from formability.tables import limits
from formability.tables.body import fill_table_body
from formability.tables.headers import normalise_header
from formability.tables.layout import HEAD_ROWS, Layout, find_layout, format_row_numbers
from formability.tables.notation import detect_decimal_mark
from formability.tables.table import Table
from formability.tables.workbooks.cells import SheetCells, complete_body, read_cells
from formability.tables.workbooks.metadata import SheetMetadata
from formability.tables.workbooks.ods import read_ods_metadata
from formability.tables.workbooks.xls import read_xls_metadata
from formability.tables.workbooks.xlsb import read_xlsb_metadata
from formability.tables.workbooks.xlsx import read_xlsx_metadata

# Real sheets compress about 10 to 1, and up to 30 to 1 when every row is the same.
MAX_COMPRESSION_RATIO = 100
SMALL_PART_BYTES = 5e6
SHEET_HINT = "Choose one with --sheet, or as sheet in params.yaml."
_CORRUPTION_ERRORS = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    expat.ExpatError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    ValueError,
)


class LoadedSheet(NamedTuple):
    """A sheet that holds a table."""

    title: str
    metadata: SheetMetadata
    cells: SheetCells
    layout: Layout


def read_workbook(path: Path, options: ReadOptions) -> Table:
    """Read one sheet of the workbook at `path`, detecting whatever `options` leaves unset."""
    try:
        _check_size(path)
        sheet, notes = _select_sheet(path, options)
    except UserError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise UserError(
            f"{path.name} is damaged, protected by a password, or not an XLSX, XLSB, XLS or ODS workbook. "
            "Open it in your spreadsheet and save it as XLSX or CSV."
        ) from error
    body = complete_body(sheet.cells, sheet.metadata, sheet.layout.body_index)
    text_cells = (
        cell
        for text, numbers in zip(body.texts, body.numbers, strict=True)
        for cell in text[:HEAD_ROWS].filter(np.isnan(numbers[:HEAD_ROWS])).to_pylist()
    )
    table = Table(
        path.name,
        [],
        np.empty(0),
        path,
        preamble=tuple(sheet.cells.get_rows(sheet.layout.header_index)),
        decimal=options.decimal or detect_decimal_mark(text_cells, points_are_decimal=True),
        sheet=sheet.title,
        notes=notes,
    )
    return _report_hidden_rows(fill_table_body(table, sheet.layout, *body), sheet.metadata)


def _check_size(path: Path) -> None:
    hint = "Save the sheet as CSV, which may be larger."
    limits.check_megabytes(path.name, path.stat().st_size, limits.MAX_WORKBOOK_MB, hint)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check_megabytes(f"{path.name}, unpacked,", unpacked, limits.MAX_WORKBOOK_MB, hint)
        if unpacked > max(SMALL_PART_BYTES, MAX_COMPRESSION_RATIO * path.stat().st_size):
            raise UserError(
                f"{path.name} unpacks past the limit of {MAX_COMPRESSION_RATIO} times its size. {hint}"
            )
        # zipfile stops at a part's declared size, so a part that understates it fails its checksum.
        if damaged_part := archive.testzip():
            raise zipfile.BadZipFile(damaged_part)


def _create_metadata_reader(path: Path) -> Callable[[str], SheetMetadata]:
    """Return a function from a sheet's title to its metadata, for the format of the content at `path`."""
    # Calamine loads every sheet of XLS and ODS on opening, so all of their sizes are checked first.
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return read_xls_metadata(path).__getitem__
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
    if "content.xml" in names:
        return read_ods_metadata(path).__getitem__
    return partial(read_xlsb_metadata if "xl/workbook.bin" in names else read_xlsx_metadata, path)


def _select_sheet(path: Path, options: ReadOptions) -> tuple[LoadedSheet, tuple[str, ...]]:
    """Return `options.sheet`, or the visible sheet with most numeric columns, and a note on the choice."""
    read_metadata = _create_metadata_reader(path)
    candidates, failures = [], []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        visibility = {s.name: s.visible for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}
        titles = ", ".join(f'"{title}"' for title in visibility)
        if options.sheet is None:
            selected = [title for title, state in visibility.items() if state == SheetVisibleEnum.Visible]
        else:
            similar = [t for t in visibility if normalise_header(t) == normalise_header(options.sheet)]
            selected = [options.sheet] if options.sheet in similar else similar
        if not selected:
            missing = "visible sheet" if options.sheet is None else f'sheet "{options.sheet}"'
            raise UserError(f"{path.name} has no {missing}. Its sheets are {titles}. {SHEET_HINT}")
        for title in selected:
            metadata = read_metadata(title)
            source = book.get_sheet_by_name(title, load_merged_cells=not metadata.has_merged_ranges)
            if not metadata.has_merged_ranges:
                metadata.merged_ranges = source.merged_cell_ranges
            cells = read_cells(source, metadata)
            head = cells.get_rows(HEAD_ROWS + (options.header_row or 0))
            try:
                layout = find_layout(path.name, head, options.header_row)
                candidates.append(LoadedSheet(title, metadata, cells, layout))
            except UserError as error:
                failures.append(error)
    if not candidates:
        raise failures[0]
    sheet = max(candidates, key=lambda candidate: len(candidate.layout.number_columns))
    title, names = sheet.title, {normalise_header(header) for header in sheet.layout.headers if header}
    for other in candidates:
        shared_names = names & set(map(normalise_header, other.layout.headers))
        if other is not sheet and len(shared_names) > 0.7 * len(names):
            raise UserError(
                f'{path.name}: sheets "{title}" and "{other.title}" hold similar tables. {SHEET_HINT}'
            )
    return sheet, (f'{path.name}: read sheet "{title}" of {titles}.',) if len(candidates) > 1 else ()


def _report_hidden_rows(table: Table, metadata: SheetMetadata) -> Table:
    is_hidden = np.zeros(table.row_numbers[-1], dtype=bool)
    for rows in metadata.hidden_rows:
        is_hidden[rows.start : rows.stop] = True
    if not len(numbers := table.row_numbers[is_hidden[table.row_numbers - 1]]):
        return table
    note = (
        f"{table.name}, {format_row_numbers(numbers)}: hidden or filtered out in the sheet, and read like "
        "the others. Delete a row to exclude it."
    )
    return replace(table, notes=(*table.notes, note))
