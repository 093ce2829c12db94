"""Sheet metadata of XLSB workbooks, whose parts are sequences of binary records (MS-XLSB)."""

import struct
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from zipfile import ZipFile

from formability.tables.workbooks.metadata import (
    BUILTIN_PERCENT_FORMATS,
    SheetMetadata,
    classify_number_format,
    format_sheet_location,
)
from formability.tables.workbooks.package import read_part, read_relationships

ROW_HEADER, NUMBER_FORMAT, STYLE, SHEET, BEGIN_CELL_STYLES = 0, 44, 47, 156, 617
CELLS = frozenset({*range(1, 12), 62})
SHORT_CELLS = range(12, 19)  # Without a column index: each follows the previous cell.
BLANK_CELLS = (1, 12)
HIDDEN_ROW_FLAG = 0x10
STYLE_INDEX_MASK = 0xFFFFFF


def read_xlsb_metadata(path: Path, title: str) -> SheetMetadata:
    """Return the metadata of the sheet `title` in the workbook at `path`."""
    metadata, row, column = SheetMetadata(format_sheet_location(path.name, title)), 0, -1
    with ZipFile(path) as archive:
        style_formats = _read_style_formats(archive)
        content = read_part(archive, _read_sheet_parts(archive)[title])
    for record_type, record in _iter_records(content):
        if record_type == ROW_HEADER:
            row, column = struct.unpack_from("<I", record)[0], -1
            if record[11] & HIDDEN_ROW_FLAG:
                metadata.hidden_rows.append(range(row, row + 1))
        elif record_type in CELLS or record_type in SHORT_CELLS:
            if record_type in CELLS:
                column, style = struct.unpack_from("<II", record)
            else:
                column, style = column + 1, struct.unpack_from("<I", record)[0]
            if record_type in BLANK_CELLS:
                continue
            if row >= metadata.row_count or column >= metadata.column_count:
                metadata.include_cell(row, column)
            if kind := style_formats.get(style & STYLE_INDEX_MASK):
                metadata.formats[row, column] = kind
    return metadata


def _read_sheet_parts(archive: ZipFile) -> dict[str, str]:
    relationships, parts = read_relationships(archive, "workbook.bin"), {}
    for record_type, record in _iter_records(read_part(archive, "xl/workbook.bin")):
        if record_type == SHEET:
            relationship_id, offset = _read_string(record, 8)
            if relationship_id in relationships:
                parts[_read_string(record, offset)[0]] = relationships[relationship_id]
    return parts


def _read_style_formats(archive: ZipFile) -> dict[int, str | None]:
    """Return the result of `classify_number_format` by style index."""
    records = list(_iter_records(read_part(archive, "xl/styles.bin")))
    codes = BUILTIN_PERCENT_FORMATS | {
        struct.unpack_from("<H", record)[0]: _read_string(record, 2)[0]
        for record_type, record in records
        if record_type == NUMBER_FORMAT
    }
    cell_styles = dropwhile(lambda pair: pair[0] != BEGIN_CELL_STYLES, records)
    ids = [
        struct.unpack_from("<H", record, 2)[0] for record_type, record in cell_styles if record_type == STYLE
    ]
    return {index: classify_number_format(codes.get(format_id, "")) for index, format_id in enumerate(ids)}


def _iter_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(content):
        record_type, offset = _read_varint(content, offset)
        size, offset = _read_varint(content, offset)
        yield record_type, content[offset : offset + size]
        offset += size


def _read_varint(content: bytes, offset: int) -> tuple[int, int]:
    """Return the integer of up to four 7-bit groups at `offset`, and the offset after it."""
    value = 0
    for index in range(4):
        value |= (content[offset + index] & 0x7F) << (7 * index)
        if content[offset + index] < 0x80:
            break
    return value, offset + index + 1


def _read_string(record: bytes, offset: int) -> tuple[str, int]:
    """Return the length-prefixed UTF-16 string at `offset`, and the offset after it."""
    end = offset + 4 + 2 * max(struct.unpack_from("<i", record, offset)[0], 0)
    return record[offset + 4 : end].decode("utf-16-le"), end
