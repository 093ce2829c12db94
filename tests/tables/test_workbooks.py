import datetime
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from formability.config.table import ReadOptions
from formability.errors import UserError
from formability.lab_data.reading import read_table
from formability.tables.numbers import read_number_column, read_text_column
from tests.tables.workbook_files import WRITERS, Formatted

ROWS = [
    ["Tensile tests"],
    [],
    [None, "coil", "A50 (%)", "t", "heat"],
    [None, Formatted(7, "000"), Formatted(0.315, "0.0%"), 1.234, 12345678901234],
    [None, Formatted(8, "000"), Formatted(0.12345, "0.00%"), "0,8", "Ä 1"],
    [None, "B2", 28, 2, None],
]


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_displayed_values(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"coils{suffix}", ROWS, hidden_rows=[1, 4])
    table = read_table(path)
    assert table.row_numbers.tolist() == [4, 5, 6]
    assert read_text_column(table, "coil").tolist() == ["007", "008", "B2"]
    assert read_number_column(table, "A50", unit="%").tolist() == [31.5, 12.345, 28]
    assert read_number_column(table, "t").tolist() == [1.234, 0.8, 2]
    assert read_text_column(table, "heat").tolist() == ["12345678901234", "Ä 1", ""]
    assert [note.split(" or ")[0] for note in table.notes] == [f"coils{suffix}, row 5: hidden"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_content_decides_the_format(tmp_path, suffix):
    WRITERS[suffix](tmp_path / "coils.csv", ROWS)
    assert read_number_column(read_table(tmp_path / "coils.csv"), "A50").tolist() == [31.5, 12.345, 28]


@pytest.mark.parametrize("suffix", WRITERS)
def test_truncated_workbook_is_refused(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"coils{suffix}", ROWS)
    content, rng = path.read_bytes(), random.Random(0)
    for length in rng.sample(range(8, len(content) // 2), 10):
        path.write_bytes(content[:length])
        with pytest.raises(UserError, match="is damaged"):
            read_table(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_stray_cell_is_refused_before_the_sheet_is_allocated(tmp_path, suffix):
    rows = [["coil", "Rm"], ["A", 400], *[[]] * 20_000, [*[None] * 250, 1]]
    WRITERS[suffix](path := tmp_path / f"far{suffix}", rows)
    with pytest.raises(UserError, match="past the limit of 4,000,000 cells"):
        read_table(path)


def test_percentage_or_hidden_row_alone_is_found(tmp_path):
    WRITERS[".xlsx"](path := tmp_path / "parts.xlsx", [["part", "HER"], ["door", Formatted(0.6, "0%")]])
    assert read_number_column(read_table(path), "HER", unit="%").tolist() == [60]
    WRITERS[".xlsx"](path, [["part", "HER"], ["door", 60]], hidden_rows=[1])
    assert "row 2: hidden" in read_table(path).notes[0]


def test_error_cell_is_not_a_blank(tmp_path):
    write_workbook(tmp_path / "coils.xlsx", Data=[["coil", "Rm"], ["A", 400], ["B", "#REF!"], ["C", 410]])
    with pytest.raises(UserError, match='row 3, column "Rm": "#REF!"'):
        read_number_column(read_table(tmp_path / "coils.xlsx"), "Rm", required=False)


def test_merged_cells_apply_to_their_columns_and_rows(tmp_path):
    rows = [["coil", "Rm", "HER (%)"], [None, None, 1, 2], ["A", 400, 80, 85], [None, None, 90, 95]]
    book = write_workbook(path := tmp_path / "coils.xlsx", Data=rows)
    for cells in ("A1:A2", "B1:B2", "C1:D1", "A3:A4", "B3:B5"):
        book["Data"].merge_cells(cells)
    book.save(path)
    table = read_table(path)
    assert table.headers == ["coil", "Rm", "HER 1 (%)", "HER 2 (%)"]
    assert read_text_column(table, "coil").tolist() == ["A", "A"]
    assert read_number_column(table, "Rm").tolist() == [400, 400]


def test_formula_results_are_read_without_cell_references(tmp_path):
    write_workbook(tmp_path / "template.xlsx", Data=[])
    body = (
        '<row><c t="str"><v>HER</v></c><c t="str"><v>strain</v></c></row>'
        "<row><c><v>60</v></c><c><f>LN(1+A2/100)</f><v>0.47</v></c></row>"
        '<row hidden="true"><c><v>0</v></c><c t="str"><f>IF(A3,1,"")</f><v/></c></row>'
    )
    with (
        zipfile.ZipFile(tmp_path / "template.xlsx") as template,
        zipfile.ZipFile(tmp_path / "coils.xlsx", "w") as archive,
    ):
        for name in template.namelist():
            is_sheet = name.endswith("sheet1.xml")
            sheet = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            archive.writestr(name, sheet if is_sheet else template.read(name))
    table = read_table(tmp_path / "coils.xlsx")
    np.testing.assert_equal(read_number_column(table, "strain", required=False), [0.47, np.nan])
    assert "row 3: hidden" in table.notes[0]


def test_workbook_cells_are_read_as_they_are_shown(tmp_path):
    path = tmp_path / "coils.xlsx"
    day = datetime.datetime(2024, 3, 1)
    rows = [["coil", "A50", "t", "day"], [7, 0.315, 1.234, day], [8, 0.12345, "0,8", day]]
    book = write_workbook(path, Cover=[["Report"], ["by the lab"]], Data=rows)
    for row in book["Data"].iter_rows(min_row=2):
        row[0].number_format, row[1].number_format = "000", "0.0%"
    book.save(path)
    table = read_table(path)
    assert read_text_column(table, "coil").tolist() == ["007", "008"]
    assert read_number_column(table, "A50", unit="%").tolist() == [31.5, 12.345]
    assert read_number_column(table, "t").tolist() == [1.234, 0.8]
    assert read_text_column(table, "day")[0] == "2024-03-01"


def test_unevaluated_formula_is_rejected(tmp_path):
    write_workbook(tmp_path / "coils.xlsx", Data=[["HER", "strain"], [60, "=LN(1+A2/100)"]])
    with pytest.raises(UserError, match='row 2, column "strain" is a formula'):
        read_number_column(read_table(tmp_path / "coils.xlsx"), "strain", required=False)


def test_similar_sheets_require_sheet_option(tmp_path):
    path = tmp_path / "coils.xlsx"
    write_workbook(path, March=[["coil", "Rm"], ["A", 400]], April=[["coil", "Rm"], ["B", 500]])
    with pytest.raises(UserError, match=r'"March" and "April".*--sheet'):
        read_table(path)
    with pytest.raises(UserError, match='no sheet "May"'):
        read_table(path, ReadOptions(sheet="May"))
    assert read_number_column(read_table(path, ReadOptions(sheet="april")), "Rm").tolist() == [500]


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 20_000_000)
    with pytest.raises(UserError, match="past the limit"):
        read_table(tmp_path / "bomb.xlsx")


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = write_workbook(tmp_path / "far.xlsx", Data=[["coil", "Rm"], ["A", 400]])
    book["Data"]["XFD2000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(UserError, match="past the limit"):
        read_table(tmp_path / "far.xlsx")
