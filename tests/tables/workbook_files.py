"""Minimal writers of one sheet in each workbook format."""

import struct
import zipfile
from functools import cache
from typing import NamedTuple
from xml.sax.saxutils import escape

import openpyxl
import xlwt


class Formatted(NamedTuple):
    """A number with its number format."""

    value: float
    code: str


def iter_cells(row):
    """Yield the column index, value and number format of each filled cell of `row`."""
    for column, cell in enumerate(row):
        if cell is not None:
            yield column, *(cell if isinstance(cell, Formatted) else (cell, "General"))


def write_xlsx(path, rows, hidden_rows=()):
    book = openpyxl.Workbook()
    for index, row in enumerate(rows):
        for column, value, code in iter_cells(row):
            book.active.cell(index + 1, column + 1, value).number_format = code
    for index in hidden_rows:
        book.active.row_dimensions[index + 1].hidden = True
    book.save(path)


def write_xls(path, rows, hidden_rows=()):
    book = xlwt.Workbook()
    sheet, get_style = book.add_sheet("Data"), cache(xlwt.easyxf)  # A workbook holds 4,094 styles.
    for index, row in enumerate(rows):
        for column, value, code in iter_cells(row):
            sheet.write(index, column, value, get_style(num_format_str=code))
    for index in hidden_rows:
        sheet.row(index).hidden = True
    book.save(str(path))


def write_ods(path, rows, hidden_rows=()):
    def format_cell(cell):
        if cell is None:
            return "<table:table-cell/>"
        value, code = cell if isinstance(cell, Formatted) else (cell, "")
        if isinstance(value, str):
            attributes, text = 'office:value-type="string"', escape(value)
        else:
            # A percentage is marked by its value type or only by its style.
            value_type, style = {"0.0%": ("percentage", ""), "0.00%": ("float", "ce1")}.get(
                code, ("float", "")
            )
            attributes = f'office:value-type="{value_type}" office:value="{value}" table:style-name="{style}"'
            text = str(value).zfill(len(code))
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    body = "".join(
        f'<table:table-row table:visibility="{"collapse" if index in hidden_rows else "visible"}">'
        f"{''.join(map(format_cell, row))}"
        '<table:table-cell table:number-columns-repeated="9"/></table:table-row>'
        for index, row in enumerate(rows)
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style", "datastyle")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:automatic-styles>"
            '<datastyle:percentage-style style:name="N1"/>'
            '<style:style style:name="ce1" style:data-style-name="N1"/>'
            "</office:automatic-styles><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def pack_record(record_type, content=b""):
    def pack_varint(value):
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + pack_varint(value >> 7)

    return pack_varint(record_type) + pack_varint(len(content)) + content


def pack_string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def write_xlsb(path, rows, hidden_rows=()):
    format_ids = {"General": 0, "0.00%": 10, "0.0%": 164, "000": 165}
    custom = [
        struct.pack("<H", number) + pack_string(code) for code, number in format_ids.items() if number > 163
    ]
    styles = [pack_record(615, struct.pack("<I", len(custom))), *(pack_record(44, each) for each in custom)]
    styles.append(pack_record(617, struct.pack("<I", len(format_ids))))
    styles += [pack_record(47, struct.pack("<HH12x", 0, number)) for number in format_ids.values()]
    sheet = [pack_record(129), pack_record(148, struct.pack("<4I", 0, 0, 0, 0)), pack_record(145)]
    for index, row in enumerate(rows):
        sheet.append(pack_record(0, struct.pack("<I7xB5x", index, 0x10 * (index in hidden_rows))))
        for column, value, code in iter_cells(row):
            start = struct.pack("<II", column, list(format_ids).index(code))
            if column and row[column - 1] is not None and not isinstance(value, str) and index % 2:
                sheet.append(pack_record(16, start[4:] + struct.pack("<d", value)))  # Without its column
            elif isinstance(value, str):
                sheet.append(pack_record(6, start + pack_string(value)))
            else:
                sheet.append(pack_record(5, start + struct.pack("<d", value)))
    bundle = pack_record(156, struct.pack("<II", 0, 1) + pack_string("rId1") + pack_string("Data"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.bin", bundle + pack_record(144) + pack_record(157) + pack_record(132))
        archive.writestr(
            "xl/_rels/workbook.bin.rels",
            '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin" '
            'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>',
        )
        archive.writestr("xl/styles.bin", b"".join(styles))
        archive.writestr("xl/worksheets/sheet1.bin", b"".join([*sheet, pack_record(146), pack_record(130)]))


WRITERS = {".xlsx": write_xlsx, ".xls": write_xls, ".xlsb": write_xlsb, ".ods": write_ods}
