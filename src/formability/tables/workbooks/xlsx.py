"""Sheet metadata of XLSX workbooks (ECMA-376)."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string

from formability.tables import limits
from formability.tables.workbooks.metadata import (
    BUILTIN_PERCENT_FORMATS,
    SheetMetadata,
    classify_number_format,
    format_sheet_location,
)
from formability.tables.workbooks.package import read_part, read_relationships


def read_xlsx_metadata(path: Path, title: str) -> SheetMetadata:
    """Return the metadata of the sheet `title` in the workbook at `path`."""
    metadata = SheetMetadata(format_sheet_location(path.name, title))
    with ZipFile(path) as archive:
        sheets = ElementTree.fromstring(read_part(archive, "xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
        attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[title]
        relationship_id = next(value for key, value in attributes.items() if key.endswith("}id"))
        content = read_part(archive, read_relationships(archive, "workbook.xml")[relationship_id])
        style_formats = _read_style_formats(archive)
    if not _is_plain_sheet(content, style_formats):
        _scan_sheet(content, style_formats, metadata)
    return metadata


def _is_plain_sheet(content: bytes, style_formats: dict[str, str]) -> bool:
    """Return whether the sheet XML `content` certainly fits the limits and has no metadata to report.

    These searches take a fifth of the time of parsing it. `style_formats` are the styles that matter.
    """
    rows = content.partition(b"<sheetData>")[2]
    markers = (b"<f>", b"<f ", b"hidden=", *(f's="{index}"'.encode() for index in style_formats))
    if not rows or "0" in style_formats or any(marker in rows for marker in markers):
        return False
    letters = re.findall(rb'<c r="([A-Z]{1,2})\d', rows)
    if not letters or len(letters) != rows.count(b"<c ") + rows.count(b"<c>"):
        return False
    row_count = max(map(int, set(re.findall(rb'<c r="[A-Z]+(\d+)', rows))))
    column_count = max(column_index_from_string(each.decode()) for each in set(letters))
    return row_count * column_count <= limits.MAX_WORKBOOK_CELLS


def _read_style_formats(archive: ZipFile) -> dict[str, str]:
    """Return the result of `classify_number_format` by style index, for the styles that have one."""
    styles = ElementTree.fromstring(read_part(archive, "xl/styles.xml") or "<styleSheet/>")
    codes = BUILTIN_PERCENT_FORMATS | {
        int(each.attrib["numFmtId"]): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index): kind
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (kind := classify_number_format(codes.get(int(style.get("numFmtId", 0)), "")))
    }


def _scan_sheet(content: bytes, style_formats: dict[str, str], metadata: SheetMetadata) -> None:
    """Fill in `metadata` from the sheet XML `content`. Only formula cells have their text parsed."""
    parser = expat.ParserCreate()
    row = column = -1
    cell: dict[str, str] = {}
    formula: list[str] = []
    value: list[str] = []

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, cell
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            cell, reference = attributes, attributes.get("r")
            column = column_index_from_string(reference.rstrip("0123456789")) - 1 if reference else column + 1
        elif tag in ("v", "is", "f") and row >= 0:
            if row >= metadata.row_count or column >= metadata.column_count:
                metadata.include_cell(row, column)
            if style_formats and (kind := style_formats.get(cell.get("s", "0"))):
                metadata.formats[row, column] = kind
            if tag == "f" and cell.get("t") != "str":  # The result of a text formula may be empty.
                formula[:], value[:] = ["="], []
                parser.CharacterDataHandler, parser.EndElementHandler = formula.append, end_formula_element
            elif formula:
                parser.CharacterDataHandler = value.append
        elif tag == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
            if attributes.get("hidden") in ("1", "true"):
                metadata.hidden_rows.append(range(row, row + 1))
        elif tag == "extLst" and row >= 0:  # Extensions follow the cells, and have elements named f too.
            parser.StartElementHandler = None

    def end_formula_element(tag: str) -> None:
        parser.CharacterDataHandler = None
        if tag.rpartition(":")[2] == "c":
            if not "".join(value).strip():
                metadata.unevaluated_formulas[row, column] = "".join(formula)
            parser.EndElementHandler = None
            formula.clear()

    parser.StartElementHandler = start_element
    parser.Parse(content, True)
