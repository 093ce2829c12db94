import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formability.errors import UserError
from formability.tables.numbers import read_number_column, read_text_column
from formability.tables.writing import write_result

BODY = "      0.125       210.5\n      1.250       305.0\n     12.500       -1.25\n"
CURVES = {
    "right-aligned": " True strain (%)  Stress (MPa)\n" + BODY,
    "one space between names": "True strain (%) Stress (MPa)\n" + BODY,
    "one space throughout": "true_strain [%] Stress [MPa]\n0.125 210.5\n1.250 305.0\n12.500 -1.25\n",
    "quoted names and units": '"True strain" "Stress"\n"%" "MPa"\n' + BODY,
    "unit row and rule": "True strain      Stress\n          %         MPa\n-----------  ----------\n" + BODY,
    "preamble": "Tensile test\nWidth:  20.0 mm\nLab: North, 2\nTrue strain (%)  Stress (MPa)\n" + BODY,
    "decimal commas": "True strain, %  Stress, MPa\n" + BODY.replace(".", ","),
    "exponents": "True strain (%)  Stress (MPa)\r\n1.25E-1 2.105E+02\r\n1.25 3.05E+02\r\n1.25E1 -1.25\r\n",
    "comment lines": "# Test 5 of 2024\n# true_strain(%) Stress(MPa)\n" + BODY,
    "footer": "True strain (%)  Stress (MPa)\n" + BODY + "\nEnd of the test record\n",
}


@pytest.mark.parametrize("content", CURVES.values(), ids=CURVES)
def test_space_separated_curves_give_equal_values(read_content, content):
    table = read_content(content, "curve.txt")
    assert [column.unit for column in table.columns] == ["%", "MPa"]
    assert read_number_column(table, "True strain").tolist() == [0.125, 1.25, 12.5]
    assert read_number_column(table, "Stress").tolist() == [210.5, 305, -1.25]


def test_preamble_of_aligned_text_keeps_names_and_values(read_content):
    assert read_content(CURVES["preamble"]).preamble[1] == ("Width:", "20.0 mm")


@settings(max_examples=40, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from(["DC04", "DP 600", "S 420 MC"]), *[st.none() | st.integers(1, 1500)] * 2),
        max_size=6,
    ),
    st.sampled_from("<>"),
)
def test_blank_cells_of_fixed_width_text_stay_in_their_columns(tmp_path_factory, rows, alignment):
    from formability.lab_data.reading import read_table

    rows = [("DC06", 140, 290), *rows]
    lines = [("Steel grade", "Re (MPa)", "Rm (MPa)"), *rows]
    path = tmp_path_factory.mktemp("aligned") / "coils.prn"
    path.write_text("\n".join("".join(f"{cell or '':{alignment}14}" for cell in line) for line in lines))
    table = read_table(path)
    grades, *strengths = zip(*rows, strict=True)
    assert read_text_column(table, "Steel grade").tolist() == list(grades)
    for name, expected in zip(("Re", "Rm"), strengths, strict=True):
        np.testing.assert_equal(read_number_column(table, name, required=False), np.array(expected, float))


def test_printed_report_gives_only_its_coils(read_content):
    header = "Coil      Grade     Rp0.2     Rm    A80\n--------  --------  -----  -----  -----\n"
    table = read_content(
        f"STEEL LAB               Page 1 of 2\n\n{header}"
        "0041      DC04        178    314   40.3\n0042      DP 600      380    620\n"
        f"\fSTEEL LAB               Page 2 of 2\n\n{header}"
        "0043      DC04        180    311   41.0\n\nMean                  246    415   40.7\n"
        "Checked by: J. Smith      Date: 02.03.2024\n"
    )
    assert read_text_column(table, "Coil").tolist() == ["0041", "0042", "0043"]
    assert read_number_column(table, "Rm").tolist() == [314, 620, 311]


def test_missing_value_without_fixed_widths_is_an_error(read_content):
    with pytest.raises(UserError, match="row 3 has 2 values for 3 columns"):
        read_content("coil Re Rm\nA 200 330\nB 340\nC 210 335\n")


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
def test_spaces_inside_delimited_cells_do_not_separate(read_content, separator):
    table = read_content("steel grade,Rm\nDP 600,610\nDP 800,820\n".replace(",", separator))
    assert read_text_column(table, "steel grade").tolist() == ["DP 600", "DP 800"]


def test_results_of_aligned_text_are_written_as_csv(read_content, tmp_path):
    table = read_content("coil   Rm\nA      410,5\n", "coils.txt")
    write_result(table, pd.DataFrame({"prediction": [0.5]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "coil;Rm;prediction\nA;410,5;0,5\n"
