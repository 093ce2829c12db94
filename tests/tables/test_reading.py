import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formability.config.table import ReadOptions
from formability.errors import UserError
from formability.lab_data.reading import convert_frame_to_table, list_table_files, read_tables
from formability.tables import limits
from formability.tables.numbers import read_number_column, read_text_column

CLEAN = "coil,Rm,A50\n007,410,31.5\nB2,1020,8.25\n"


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": 'coil, Rm, A50\n007, "410", "31.5"\nB2, "1020", "8.25"\n',
    "German": "coil;Rm;A50\n007;410;31,5\nB2;1.020;8,25\n",
    "French": "coil;Rm;A50\n007;410;31,5\nB2;1\u202f020;8,25\n",
    "thousands": 'coil,Rm,A50\n007,410,31.5\nB2,"1,020",8.25\n',
    "quoted decimal commas": 'coil,Rm,A50\n007,410,"31,5"\nB2,1020,"8,25"\n',
    "both marks typed": "coil;Rm;A50\n007;410;31,5\nB2;1020;8.25\n",
    "units in cells": "coil,Rm,A50\n007,410 MPa,31.5%\nB2,1020 MPa,8.25 %\n",
    "title": "Tensile tests, March\n\n" + CLEAN,
    "preamble": "Lab,North\nOrder,4711\nSpeed,4.0,mm/min\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "group names": ",Tensile test,\n" + CLEAN,
    "units row": CLEAN.replace("\n", "\n,[N/mm²],(%)\n", 1),
    "dashes for units": CLEAN.replace("\n", "\n,-,-\n", 1),
    "empty rows and columns": ",,,,\n,coil,Rm,,A50\n,007,410,,31.5\n,,,,\n  \n,B2,1020,,8.25\n,,,,\n",
    "separator after data": "coil,Rm,A50\n007,410,31.5,\nB2,1020,8.25,\n",
    "case and spacing": CLEAN.replace("coil,Rm,A50", " COIL ,r m,a_50"),
    "header again": CLEAN.replace("B2", "coil,Rm,A50\nB2"),
    "rule": CLEAN.replace("\n", "\n----,----,----\n", 1),
    "totals": CLEAN + "Mean,715,19.9\nStd. dev.,431,16.4\n",
    "qualified totals": CLEAN + "Mean (n = 2),715,19.9\nTotal: 2 coils\n",
    "unlabelled means": CLEAN + ",715,19.9\n",
    "unlabelled sums and means": CLEAN + "\n,1430,39.75\n,715,19.875\n",
    "statistics as symbols": CLEAN + "x,715,19.9\ns,431,16.4\nν [%],60.3,82.7\n",
    "subtotal": CLEAN.replace("B2", "Mean,410,31.5\nB2"),
    "subtotal with range": CLEAN.replace("B2", "Min,410,31.5\nMittelwert,410,31.5\nMax,410,31.5\nB2"),
    "Excel's subtotals": CLEAN.replace("B2", "007 Average,410,31.5\nB2") + "Grand Average,715,19.9\n",
    "footnote": CLEAN + "\nTested to ISO 6892-1\n",
    "signatures": CLEAN + "Tested by:,J. Smith,\nApproved by,,\nDate:,01.03.2024,\nUnterschrift,________,\n",
    "name and title": CLEAN + "\nJ. Smith\nQA manager\n",
    "specification": CLEAN + "Spec min,270,8\nSpec max,1100,\n",
    "summary section": CLEAN + "\nSummary\nNumber of coils,2,\nMean A50,,19.9\n",
    "footnote with commas": CLEAN + "\nTested to ISO 6892-1, method B, at 23 °C, in duplicate\n",
    "row count": CLEAN + "2 rows selected\n*** End of report ***\n",
    "pages": ("Tensile tests\n" + CLEAN).replace("B2", ",,Page 1 of 2\nTensile tests\ncoil,Rm,A50\nB2")
    + "Seite 2/2\n",
    "units again": CLEAN.replace("\n", "\n,MPa,%\n", 1).replace("B2", "coil,Rm,A50\n,MPa,%\nB2"),
    "template formulas": CLEAN + ",,#DIV/0!\n,,#DIV/0!\n",
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_csv_dialects_give_equal_values(read_content, content):
    table = read_content(content)
    assert read_text_column(table, "coil").tolist() == ["007", "B2"]
    assert read_number_column(table, "Rm").tolist() == [410, 1020]
    assert read_number_column(table, "A50").tolist() == [31.5, 8.25]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(read_content, encoding):
    content = "Prüfung\r\n\r\nGüte\tRm\r\nÄ1\t410\r\n".encode(encoding)
    with pytest.raises(UserError, match=r"not UTF-8.*--encoding"):
        read_content(content)
    assert read_text_column(read_content(content, encoding=encoding), "güte").tolist() == ["Ä1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("coil,Rm\nA\0,410\n", "row 2 has a NUL"),
        ("coil,Rm\n", "no rows below its header"),
        ("1,2\n3,4\n", "no row of column names"),
        ("coil,A50\nA,3\n", 'no column "Rm"'),
        ("Rm,RM\n1,2\n", r'"Rm" \(column 1\) and "RM" \(column 2\)'),
        ("coil,Rm\nA,410\n\nB,high\n", 'row 4, column "Rm": "high" is not a number'),
        ("coil,Rm\nA,410\nB,inf\n", 'row 3, column "Rm": "inf" is not a number'),
        ("coil,Rm\nA,410\nB,\n", 'row 3, column "Rm" has no value'),
        ("coil;Rm\nA;1.020\n", '"1.020" may be 1.02 or 1020.*--decimal'),
        ("coil,Rm\nA,410\nB,410,5\nC,400\n", "row 3 has more cells"),
        ("coil,Rm\nA,410 MPa\nB,60 ksi\n", 'row 3.*"60 ksi" is not in MPa'),
        ('coil,Rm,note\nA,410,"open\nB,420,x\nC,430,y\n', "row 2: a quotation mark"),
        ('coil,Rm,note\n"A,410,x\nB,420,x\nC,430,y\n', "quotation mark"),
    ],
)
def test_error_message_states_location(read_content, content, message):
    with pytest.raises(UserError, match=message):
        read_number_column(read_content(content), "Rm" if "RM" not in content else "r m")


def test_the_decimal_mark_can_be_named(read_content):
    assert read_number_column(read_content("coil;Rm\nA;1.020\n", decimal=","), "Rm").tolist() == [1020]


def test_one_column_of_decimal_commas_is_one_column(read_content):
    assert read_number_column(read_content("strain\n0,25\n0,3\n"), "strain").tolist() == [0.25, 0.3]


def test_row_numbers_are_those_of_a_spreadsheet(read_content):
    table = read_content('Title\n\ncoil,Rm,note\nA,1,"two\nlines"\n\nB,2\nC,3,x\n')
    assert table.row_numbers.tolist() == [4, 6, 7]
    assert table.format_location(2) == "coils.csv, row 7"


def test_text_and_blank_rows_are_preserved(read_content):
    table = read_content("coil,Rm,A50\nA,not tested,not tested\nB,410,30\nC,n/a,-\nD\n")
    assert read_text_column(table, "coil").tolist() == ["A", "B", "C", "D"]


def test_directions_under_merged_names_join_them(read_content):
    table = read_content("Coil,Re (MPa),,Rm (MPa),\n,0°,90°,0°,90°\nA,200,210,330,335\n")
    assert table.headers == ["Coil", "Re 0° (MPa)", "Re 90° (MPa)", "Rm 0° (MPa)", "Rm 90° (MPa)"]


@pytest.mark.parametrize("labels", ["1,2,3,Mean", "Test 1,Test 2,Test 3,Mean", "#1,#2,#3,Mean"])
def test_repeats_under_a_merged_name_join_it(read_content, labels):
    table = read_content(f"Coil,Rm (MPa),HER (%),,,\n,,{labels}\nA,330,90,95,100,95\nB,340,80,85,90,85\n")
    assert table.headers[1:] == ["Rm (MPa)", "HER 1 (%)", "HER 2 (%)", "HER 3 (%)", "HER Mean (%)"]
    assert len(table) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("COIL;RM;N\nA;310;0,21\n", "n"),
        ("coil,Rm,N\nA,310,0.004\n", "N"),
        ("coil,Cr,N\nA,18,0.1\n", "N"),
        ("coil,n,N\nA,0.4,0.1\n", "N"),
    ],
)
def test_capital_n_is_the_hardening_exponent_only_if_it_cannot_be_nitrogen(read_content, content, expected):
    assert read_content(content).headers[-1] == expected


def test_true_strain_is_a_column_name(read_content):
    assert read_content("True strain,True stress\n0.1,300\n").headers == ["True strain", "True stress"]


def test_means_of_specimens_are_not_specimens(read_content):
    table = read_content("coil,specimen,HER\nA,1,80\nA,2,90\nA,Mean,85\nB,1,60\nB,2,70\n,Mean,65\n,SD,7\n")
    assert read_number_column(table, "HER").tolist() == [80, 90, 60, 70]
    assert table.notes == ("coils.csv, rows 4, 7, 8: totals or footnotes, not read as data.",)


@pytest.mark.parametrize(
    "content",
    [
        "coil,operator,Rm\nA,Ann,400\nB,Bob,410\nC,Max,420\n",
        "coil,quality,Rm\nA,good,400\nB,average,410\nC,average,420\n",
        "coil,Rm\nA,400\nB,410\n,450\n",
        "coil,Rm\nA,400\nB,410\ns,450\n",
        "coil,Rm,A50\nA,400,30\n\nNotes\nB,410,31\n",
        "coil,Rm,A50\nA,400,30\n\nB,,31\nC\n",
        "coil,Rm,note\nA,400,\nB,410,\nC,,checked by Ann\n",
        "remark,Rm\nnone,400\nsee page 1 of 2,410\ntested on Monday,420\n",
        "part,edge_strain\nSD 12 bracket,0.3\nfloor total,0.4\ndoor inner hole,\n",
        "part,a,b,c,drawing\n1) door,1,2,3,\n2) seat,1,,,page 1 of 2\n3) roof,,2,,\n",
        "part,part_file\n1) door,door.yaml\n2) seat,seat.yaml\n3) roof,roof.yaml\n",
    ],
)
def test_rows_that_resemble_footers_are_data(read_content, content):
    assert len(read_content(content)) == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "%PDF-1.7", "a.pdf is a PDF document"),
        ("a.csv", "%PDF-1.7\n1 0 obj", "a.csv is a PDF document"),
        ("a.STP", "x", "is a STEP model"),
        ("a.txt", "ISO-10303-21;\n#1=POINT(1,2);", "is a STEP model"),
        ("a", b"\x89PNG\r\n", "is an image"),
        ("a.docx", "PK", "is a Word document"),
        ("a.zip", "PK", "is an archive"),
        ("a.xls", "<html><table>", "is an HTML or XML document"),
        ("~$a.xlsx", "Ann", "lock file.*Name a.xlsx"),
        ("a.xlsx", CLEAN, "not an XLSX"),
        ("a.xlsx", "", "is empty"),
        ("a.json", CLEAN, "not valid JSON"),
    ],
)
def test_file_of_another_type_is_named(read_content, name, content, message):
    with pytest.raises(UserError, match=message):
        read_content(content, name)


def test_delimited_text_named_xls_is_read(read_content):
    assert read_number_column(read_content(CLEAN.replace(",", "\t"), "a.xls"), "Rm").tolist() == [410, 1020]


def test_a_summary_above_a_long_record_is_preamble(read_content):
    record = "".join(f"{i},{i / 2},{i * 3}\n" for i in range(200))
    table = read_content("No,Max load,Modulus\n1,597,210\n\nTime,Extension,Load\n(s),(mm),(N)\n" + record)
    assert (table.headers, len(table)) == (["Time", "Extension", "Load"], 200)


def test_a_name_with_a_unit_converts_and_never_guesses(read_content):
    assert read_number_column(read_content("id,Depth (in)\nA,2\n"), "depth_mm") == pytest.approx([50.8])
    assert read_number_column(read_content("id,strain\nA,25%\n"), "strain", unit="fraction") == pytest.approx(
        [0.25]
    )
    with pytest.raises(UserError, match="no column"):
        read_number_column(read_content("id,Depth\nA,2\n"), "depth_mm")
    with pytest.raises(UserError, match="does not convert to mm"):
        read_number_column(read_content("id,Depth (kN)\nA,2\n"), "depth_mm")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_frame_floats_round_trip_exactly(values):
    table = convert_frame_to_table(pd.DataFrame({"x": values, "text": map(repr, values)}))
    assert read_number_column(table, "x").tolist() == read_number_column(table, "text").tolist() == values


def test_a_frame_passes_the_same_checks():
    table = convert_frame_to_table(
        pd.DataFrame({"x": [1.5, None, "high"], "n": pd.array([1, None, 3], "Int64")})
    )
    assert np.isnan(read_number_column(table, "n", required=False)).tolist() == [False, True, False]
    with pytest.raises(UserError, match='input, row 3, column "x"'):
        read_number_column(table, "x")


def test_row_limit_accepts_one_million_rows_and_rejects_excess(read_content):
    limits.check_shape("large.csv", 1_000_001, 20)
    with pytest.raises(UserError, match="2,000,000 rows"):
        read_content("a\n" + "1\n" * (limits.MAX_ROWS + 1))


def test_directory_listing_excludes_non_table_files(tmp_path):
    for name in (*(tables := ["a.xlsx", "b.CSV", "c.xls", "d.xlsb", "e.ods"]), "~$a.xlsx", ".~lock.e.ods#"):
        (tmp_path / name).touch()
    for name in (".hidden.csv", "README.txt", "photo.png", "die.step"):
        (tmp_path / name).write_text("a,b\n1,2\n")
    assert [file.name for file in list_table_files(tmp_path)] == tables


def test_every_file_under_a_directory_is_read_or_named(tmp_path):
    contents = {
        "2026/lab.csv": "a,b\n1,2\n",
        "2027/lab.csv": "a,b\n3,4\n",
        "2027/lab - Copy.csv": "a,b\n3,4\n",
        "export.dat": "a\tb\n5\t6\n",
        "export.out": "a;b\n7;8\n",
        "notes.pdf": "",
        "plant/dvc.yaml": "",
        "plant/lab.csv": "a,b\n9,9\n",
        ".git/hidden.csv": "a,b\n9,9\n",
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    tables = read_tables(tmp_path, ReadOptions())
    assert [table.name for table in tables] == ["2026/lab.csv", "2027/lab.csv", "export.dat", "export.out"]
    assert set(tables[0].notes) == {
        "2027/lab - Copy.csv is a copy of 2027/lab.csv: counted once.",
        "notes.pdf is not a table: not read.",
        "plant is a workspace: not read.",
    }
    (tmp_path / "2026/older.zip").write_text("PK")
    with pytest.raises(UserError, match=r"older\.zip is an archive"):
        read_tables(tmp_path, ReadOptions())
