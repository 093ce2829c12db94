import errno
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formability.errors import UserError
from formability.files import write_text
from formability.lab_data.groups import compute_group_codes
from formability.lab_data.reading import read_table
from formability.tables.numbers import read_number_column, read_text_column
from formability.tables.writing import SummarySheet, check_output, write_frame, write_result

ADDED = pd.DataFrame({"prediction": [0.5, None], "in_domain": [True, False]})


@pytest.fixture
def build_table(tmp_path):
    def build_table(content):
        (tmp_path / "in.csv").write_text(content, encoding="utf-8")
        return read_table(tmp_path / "in.csv")

    return build_table


def test_a_workbook_keeps_ids_and_formulas_as_text_and_numbers_as_numbers(build_table, tmp_path):
    write_result(build_table("coil;Rm;note\n007;410,5;=1+1\n008;420;\n"), ADDED, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [("007", 410.5, "=1+1", 0.5, True), ("008", 420, None, None, False)]
    assert sheet["C2"].data_type == "s"


def test_a_csv_keeps_the_users_dialect_and_runs_no_formula(build_table, tmp_path):
    write_result(
        build_table("coil;Rm;note\n;MPa;\n007;410,5;=1+1\n008;-420;a\n"), ADDED, tmp_path / "out.csv"
    )
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "coil;Rm (MPa);note;prediction;in_domain",
        "007;410,5;'=1+1;0,5;True",
        "008;-420;a;;False",
    ]
    assert read_text_column(read_table(tmp_path / "out.csv"), "note")[0] == "=1+1"


def test_conflicting_input_column_is_prefixed(build_table, tmp_path):
    write_result(build_table("Prediction,x\n1,2\n3,4\n"), ADDED, tmp_path / "out.csv", rows=[1, 1])
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["input_Prediction"].tolist() == [3, 3]
    assert written["prediction"][0] == 0.5


def test_an_input_is_never_overwritten_under_any_name(build_table, tmp_path):
    table = build_table("a,b\n1,2\n3,4\n")
    (tmp_path / "link.csv").hardlink_to(table.path)
    for output in (table.path, tmp_path / "link.csv"):
        with pytest.raises(UserError, match="never overwritten"):
            write_result(table, ADDED, output)
    assert table.path.read_text() == "a,b\n1,2\n3,4\n"


def raise_sharing_violation(path, *_):
    """Fail as Windows does for a file that Excel has open."""
    raise PermissionError(errno.EACCES, "Permission denied", str(path))


def test_locked_output_is_refused_before_the_work(tmp_path, monkeypatch):
    (tmp_path / "out.xlsx").touch()
    monkeypatch.setattr(Path, "open", raise_sharing_violation)
    with pytest.raises(UserError, match=r"out\.xlsx cannot be replaced.*Excel.*Close it"):
        check_output(tmp_path / "out.xlsx")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_output_locked_during_the_work_loses_neither_result(tmp_path, monkeypatch, suffix):
    earlier = [tmp_path / f"out{suffix}", tmp_path / f"out (2){suffix}"]
    for path in earlier:
        path.write_text("earlier")
    monkeypatch.setattr(Path, "replace", raise_sharing_violation)
    with pytest.raises(UserError, match=rf"out{suffix} was not replaced.*Excel.*out \(3\){suffix}"):
        write_frame(pd.DataFrame({"usage": [0.5]}), earlier[0])
    assert [path.read_text() for path in earlier] == ["earlier"] * 2
    assert read_number_column(read_table(tmp_path / f"out (3){suffix}"), "usage").tolist() == [0.5]
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("method", ["replace", "write_text"])
def test_write_error_names_the_destination(tmp_path, monkeypatch, method):
    monkeypatch.setattr(Path, method, lambda path, *args, **kwargs: raise_sharing_violation(path))
    with pytest.raises(PermissionError) as raised:
        write_text(tmp_path / "report.html", "")
    assert raised.value.filename == str(tmp_path / "report.html")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text('a <&>"é=\n\r😀', max_size=6), st.floats()), max_size=5))
def test_workbook_round_trip_through_openpyxl(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "out.xlsx"
    write_frame(pd.DataFrame(rows, columns=["=label", "value"]).assign(index=range(len(rows))), path)
    expected = [
        (label.strip() or None, {"nan": None, "inf": "inf", "-inf": "-inf"}.get(str(value), value), index)
        for index, (label, value) in enumerate(rows)
    ]
    assert list(openpyxl.load_workbook(path).active.values) == [("=label", "value", "index"), *expected]


def test_summary_sheet_comes_first_with_its_fills(build_table, tmp_path):
    summary = SummarySheet("Release", [["Coil", "door"], ["run", "run"], ["B", ""]], 1, {"run": "C6EFCE"})
    write_result(build_table("a,b\n1,2\n3,4\n"), ADDED, tmp_path / "out.xlsx", summary=summary)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [("Coil", "door"), ("run", "run"), ("B", None)]
    assert [cell.fill.fgColor.rgb for cell in sheet[2]] == ["00000000", "00C6EFCE"]


def test_an_empty_result_still_has_its_header(tmp_path):
    write_frame(pd.DataFrame(columns=["a", "b"]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "a,b\n"


@given(
    st.lists(
        st.tuples(st.text('ab ,;"é=\t', max_size=6), st.floats(allow_nan=False, allow_infinity=False)),
        min_size=1,
        max_size=5,
    )
)
def test_csv_round_trip(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "out.csv"
    write_frame(pd.DataFrame(rows, columns=["label", "value"]), path)
    table = read_table(path)
    assert read_text_column(table, "label").tolist() == [label.strip() for label, _ in rows]
    assert read_number_column(table, "value").tolist() == [value for _, value in rows]


@given(st.lists(st.tuples(*[st.integers(0, 12)] * 3), min_size=1, max_size=15))
def test_groups_are_connected_components(rows):
    frame = pd.DataFrame(rows, columns=["heat", "coil", "x"])
    codes = compute_group_codes([frame["heat"], frame["coil"]], frame[["x"]])
    reached = {0}
    for _ in rows:
        reached |= {
            j
            for i in reached
            for j, row in enumerate(rows)
            if any(map(int.__eq__, row, rows[i], strict=True))
        }
    assert {i for i, code in enumerate(codes) if code == 0} == reached
