"""Sheet metadata of XLS workbooks (Excel 97 to 2003)."""

import io
from pathlib import Path

import xlrd

from formability.tables.workbooks.metadata import SheetMetadata, classify_number_format, format_sheet_location


def read_xls_metadata(path: Path) -> dict[str, SheetMetadata]:
    """Return the metadata of each sheet, by title, in the workbook at `path`."""
    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(),
            logfile=io.StringIO(),
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from error
    kinds = {key: classify_number_format(each.format_str or "") for key, each in book.format_map.items()}
    style_formats = [kinds.get(style.format_key) for style in book.xf_list]
    sheets = {}
    for sheet in book.sheets():
        metadata = sheets[sheet.name] = SheetMetadata(format_sheet_location(path.name, sheet.name))
        metadata.hidden_rows = [range(row, row + 1) for row, info in sheet.rowinfo_map.items() if info.hidden]
        for row in range(sheet.nrows):
            for column, cell_type in enumerate(sheet.row_types(row)):
                if cell_type not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    metadata.include_cell(row, column)
                    if kind := style_formats[sheet.cell_xf_index(row, column)]:
                        metadata.formats[row, column] = kind
    return sheets
