from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from formability.errors import UserError
from formability.lab_data.reading import convert_frame_to_table, read_table
from formability.lab_data.strain_points import StrainColumns, filter_rows, read_strains
from formability.screening.strain_check import (
    FormingLimit,
    assess_strain_points,
    build_flc_from_points,
    find_worst_points,
)

KEELER = ("--thickness-mm", 1, "--n-value", 0.21)


def build_points(**columns):
    return read_strains(convert_frame_to_table(pd.DataFrame(columns)), StrainColumns())


def test_points_are_classified_in_their_order_and_drawn(run):
    Path("a.csv").write_text(
        "id,Major strain,Minor strain\n01,0.2,0\n02,0.31,0\n03,0.33,0\n04,,0\n05,-0.1,-0.2\n"
    )
    run("check-strains", "a.csv", *KEELER, "--output", "out.csv")
    result = pd.read_csv("out.csv")
    assert result["formability_class"].tolist() == [
        "safe",
        "marginal",
        "cracked",
        "cannot assess",
        "marginal",
    ]
    assert result["usage"][4] == 0
    assert result["usage"][0] == pytest.approx(0.2 / np.log(1.3743), abs=1e-4)
    assert Path("out.png").exists()


def test_a_part_with_a_blank_point_is_not_safe():
    points = build_points(major=[0.1, None, 0.1], minor=0, part=["a", "a", "b"])
    limit = FormingLimit(build_flc_from_points(build_points(major=[0.3, 0.4], minor=[0, 0.2]), None))
    assert find_worst_points(points, assess_strain_points(points, limit, 0.05), "part")[
        "formability_class"
    ].tolist() == [
        "cannot assess",
        "safe",
    ]


def test_strain_is_converted_to_true_principal_strain():
    assert build_points(**{"Major (eng.) [%]": [60], "Minor (eng.) [%]": [0]}).major == pytest.approx(
        [np.log(1.6)]
    )
    assert build_points(**{"phi1 (%)": [60], "phi2 (%)": [0]}).major == pytest.approx([0.6])
    assert build_points(eps_meridional=[0.1], eps_hoop=[0.3]).major.tolist() == [0.3]


def test_minimum_principal_strain_in_3d_is_not_taken_for_the_minor_strain():
    # Plane strain, and equal biaxial stretch.
    columns = {"Max. principal strain": [0.35, 0.2], "Min. principal strain": [-0.35, -0.4]}
    assert build_points(**columns).minor == pytest.approx([0, 0.2])
    assert build_points(**columns | {"Min. in-plane principal": [-0.2, -0.1]}).minor.tolist() == [-0.2, -0.1]
    assert build_points(**columns | {"Min. principal strain": [-0.2, 0.1]}).minor.tolist() == [-0.2, 0.1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("major (%),minor (%)\n30,1\n", KEELER, "true or engineering"),
        ("major,minor\n30,1\n", KEELER, 'row 2, column "major".*impossible'),
        ("major,minor\n0.1,0.4\n", KEELER, "swapped"),
        ("major,minor\n0.3,0.1\n", (), "needs --thickness-mm and --n-value"),
        ("major,minor\n0.3,0.1\n", ("--a80-pct", 40, "--thickness-mm", 1), "needs --r-value"),
        ("major,minor\n0.3,0.1\n", ("--flc", "a.csv"), "two or more points"),
        ("major,minor,criterion\n0.3,0,neck\n0.4,0.1,crack\n", ("--flc", "a.csv"), "--flc-where"),
        ("major,minor\n0.3,0.1\n", (*KEELER, "--output", "a.csv"), "never overwritten"),
    ],
)
def test_ambiguous_input_is_rejected(run, content, options, message):
    Path("a.csv").write_text(content)
    with pytest.raises(UserError, match=message):
        run("check-strains", "a.csv", *options)


def test_workspace_steel_is_the_default_and_is_reported(run):
    Path("a.csv").write_text("major,minor\n0.3,0\n")
    Path("params.yaml").write_text("panel: {margin: 0.2, flc: {kind: abspoel, a80_pct: 40}}")
    output = run("check-strains", "a.csv", "--thickness-mm", 1)
    assert "1 marginal" in output and "params.yaml: --a80-pct 40" in output


def test_workspace_steel_gives_keeler_its_tensile_n_value_from_a_subdirectory(run, monkeypatch):
    steel = "{strength_coefficient_mpa: 560, prestrain: 0.03, hardening_exponent: 0.21}"
    Path("params.yaml").write_text(f"panel: {{steel: {steel}, flc: {{max_thinning: 0.15}}}}")
    Path("exports").mkdir()
    monkeypatch.chdir("exports")
    Path("a.csv").write_text("major,minor\n0.27,0\n0.2,0\n0.1,0\n0.3,-0.25\n")
    run("check-strains", "a.csv", "--thickness-mm", 0.8, "--output", "out.csv")
    result = pd.read_csv("out.csv")
    assert result["limit_strain"][0] == pytest.approx(0.248, abs=5e-4)
    assert result["formability_class"].tolist() == ["cracked", "marginal", "safe", "marginal"]


def test_keeler_is_not_derived_from_an_aluminium_workspace(run):
    curve = "{kind: points, points: [[0, 0.2], [0.2, 0.3]]}"
    Path("params.yaml").write_text(f"panel: {{steel: {{youngs_modulus_mpa: 70000}}, flc: {curve}}}")
    Path("a.csv").write_text("major,minor\n0.1,0\n")
    with pytest.raises(UserError, match=r"steel only.*70000"):
        run("check-strains", "a.csv", "--kind", "keeler")


def test_thinning_and_wrinkling_are_reported_and_the_part_is_not_safe(run):
    # In each part, the point of highest usage is safe.
    rows = ["thin,0.25,0.25,", "wrinkled,0.1,-0.25,", "gauged,0.1,0,0.6", "uniaxial,0.3,-0.2,"]
    rows += [f"{part},0.28,0," for part in ("thin", "wrinkled", "gauged", "uniaxial")]
    Path("a.csv").write_text("\n".join(["part,major,minor,Thickness (mm)", *rows]))
    output = run("check-strains", "a.csv", *KEELER, "--output", "out.csv")
    result = pd.read_csv("out.csv").head(4)
    assert result["thinning_pct"].tolist() == pytest.approx([39.3, -16.2, 40.0, 9.5])
    assert result["excessive_thinning"].tolist() == [True, False, True, False]
    assert result["wrinkling_tendency"].tolist() == [False, True, False, False]
    assert "2 points above 30%" in output and "largest thickening 16.2%" in output
    assert [line.split()[0] for line in output.splitlines() if line.endswith(" safe")] == ["uniaxial"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [(("--r-value", 2), "2 safe"), (("--r-value", 1), "1 safe"), (("--max-thinning", 0.2), "1 safe")],
)
def test_r_value_and_max_thinning_set_the_boundaries(run, options, expected):
    Path("a.csv").write_text("major,minor\n0.3,-0.2\n0.25,0\n")
    assert f"2 points: {expected}" in run("check-strains", "a.csv", *KEELER, *options)


def test_simulation_is_interpolated_to_the_measured_positions(run):
    Path("sim.csv").write_text("x0_mm,major,minor\n0,0.1,0\n10,0.3,0\n")
    Path("grid.csv").write_text("x0 (cm),major,minor\n0.5,0.23,0.01\n2,0.1,0\n")
    output = run("check-strains", "sim.csv", "--measured", "grid.csv", *KEELER, "--output", "out.csv")
    assert pd.read_csv("out_difference.csv")["major_difference"].tolist() == pytest.approx(
        [-0.03, np.nan], nan_ok=True
    )
    assert "difference +0.070" in output and "1 of 2 measured points" in output


def test_a_curve_from_two_surfalex_repeats_predicts_the_third_better_than_a_level_line(shared_data):
    points = read_strains(read_table(shared_data / "measured/surfalex_limit_points.csv"), StrainColumns())
    criterion = "criterion=necking_strain_rate_ratio"
    flc = build_flc_from_points(points, None, [criterion, "repeat=1,2"])
    third = filter_rows(points.table, [criterion, "repeat=3"])
    error = np.abs(FormingLimit(flc)(points.minor[third]) - points.major[third]).mean()
    assert error < np.abs(np.mean(flc.points, axis=0)[1] - points.major[third]).mean()


def test_no_cracked_flange_is_called_safe(run, shared_data):
    directory = shared_data / "measured/hole_flanging"
    output = run("check-strains", directory / "strain_profiles.csv", "--flc", directory / "fracture_line.csv")
    cracked = {line.split()[0] for line in output.splitlines() if line.endswith(" cracked")}
    assert set(pd.read_csv(directory / "tests.csv").query("outcome == 'fail'")["test_id"]) <= cracked
