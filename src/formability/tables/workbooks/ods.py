"""Sheet metadata of OpenDocument spreadsheets."""

import re
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from formability.tables.workbooks.metadata import PERCENT, SheetMetadata, format_sheet_location

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def read_ods_metadata(path: Path) -> dict[str, SheetMetadata]:
    """Return the metadata of each sheet, by title, in the spreadsheet at `path`."""
    sheets, metadata, row = {}, SheetMetadata(path.name), 0
    percent_styles: set[str] = set()
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if (event, element.tag) == ("start", f"{TABLE}table"):
                title, row = element.get(f"{TABLE}name", ""), 0
                location = format_sheet_location(path.name, title)
                metadata = sheets[title] = SheetMetadata(location, has_merged_ranges=True)
            elif (event, element.tag) == ("end", f"{TABLE}table-row"):
                rows = range(row, row := row + _get_count(element, "rows-repeated"))
                _scan_row(element, rows, percent_styles, metadata)
                element.clear()
            elif event == "end" and element.tag.endswith("}automatic-styles"):
                percent_styles = _find_percent_styles(element)
    return sheets


def _find_percent_styles(styles: ElementTree.Element) -> set[str]:
    """Return the names of the cell `styles` that display a percentage."""
    formats = {each.get(f"{STYLE}name") for each in styles.iterfind("{*}percentage-style")}
    return {
        each.get(f"{STYLE}name", "") for each in styles if each.get(f"{STYLE}data-style-name", "") in formats
    }


def _scan_row(
    element: ElementTree.Element, rows: range, percent_styles: set[str], metadata: SheetMetadata
) -> None:
    """Add the row `element`, which is repeated over `rows`, to `metadata`."""
    if element.get(f"{TABLE}visibility") in ("collapse", "filter"):
        metadata.hidden_rows.append(rows)
    column = 0
    for cell in element:
        columns = range(column, column := column + _get_count(cell, "columns-repeated"))
        if (value_type := cell.get(VALUE_TYPE)) is None:
            continue
        metadata.include_cell(rows[-1], columns[-1])
        if (height := _get_count(cell, "rows-spanned")) > 1:
            metadata.merged_ranges.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0])))
        text = cell.findtext("{*}p", "")
        is_percentage = value_type == "percentage" or cell.get(f"{TABLE}style-name") in percent_styles
        if is_percentage or re.fullmatch(r"0\d+", text):
            kind = PERCENT if is_percentage else "0" * len(text)
            metadata.formats |= dict.fromkeys(product(rows, columns), kind)


def _get_count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{TABLE}number-{name}", 1))
