import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from formability import api
from formability.config.table import PAPER_INPUTS
from formability.edge.inputs import read_inputs
from formability.errors import UserError
from formability.lab_data.columns import build_expected_column
from formability.lab_data.reading import read_table
from formability.lab_data.schema import Schema
from tests.cli.curves import generate_crosshead_record, generate_record, generate_swift_record

SPECIMEN = generate_record(points=400)
STRESS, STRAIN, WIDTH_STRAIN = generate_swift_record()
SWIFT_COLUMNS = ["swift_fit_k_mpa", "swift_fit_prestrain", "swift_fit_n"]


def write_curve(name, preamble="Width;20;mm\nThickness;0,8;mm\nGauge length;50;mm\n\n", **channels):
    channels = channels or {"Kraft [kN]": SPECIMEN.stress * 0.016, "Dehnung [%]": 100 * SPECIMEN.strain}
    Path(name).write_text(preamble + pd.DataFrame(channels).to_csv(sep=";", decimal=",", index=False))


def read_model_inputs(path, names):
    columns = [replace(build_expected_column(name), header=name) for name in names]
    return read_inputs(read_table(path), Schema(columns, build_expected_column("fracture_strain"))).frame


@pytest.mark.parametrize(
    "channels",
    [
        {},
        {
            "Stress (ksi)": SPECIMEN.stress / 6.894757,
            "Strain": SPECIMEN.strain,
            "Transverse strain (%)": -SPECIMEN.strain,
        },
        {
            "Load (lbf)": SPECIMEN.stress * 16 / 4.44822,
            "Extensometer (mm)": 50 * SPECIMEN.strain,
            "Crosshead (mm)": 1,
        },
    ],
)
def test_a_curve_in_any_units_is_ready_for_predict(run, channels):
    write_curve("a.csv", **channels)
    run("tensile", "a.csv", "--output", "out.csv", "--no-plots")
    row = read_model_inputs("out.csv", ["re", "rm", "eps_rm", "e50"]).iloc[0]
    assert row.tolist() == pytest.approx([SPECIMEN.rp02, SPECIMEN.rm, 0.2, SPECIMEN.elongation_pct], rel=0.02)


def test_two_directions_of_a_coil_make_one_row_for_the_papers_model(run):
    for name in ("007_0.csv", "007_T_1.csv", "007_T_2.csv"):
        write_curve(name, preamble="")
    Path("list.csv").write_text("file,area_mm2\n007_0,16\n007_T_1,20\n007_T_2,10\n")
    options = ("--specimens", "list.csv", "--gauge-length-mm", 50, "--per-coil")
    run("tensile", ".", *options, "--output", "out/coils.xlsx", "--no-plots")
    frame = read_model_inputs("out/coils.xlsx", PAPER_INPUTS)
    assert frame[["rm_0", "rm_90"]].to_numpy().ravel() == pytest.approx(
        [SPECIMEN.rm, 1.2 * SPECIMEN.rm], rel=0.001
    )


def test_each_specimen_is_plotted_despite_duplicate_names_or_missing_strain(run):
    Path("other").mkdir()
    write_curve("a.csv")
    write_curve("other/a.csv", **{"Load (N)": 16 * SPECIMEN.stress, "Time (s)": 1})
    run("tensile", "a.csv", "other/a.csv", "--output", "out.csv")
    assert len(list(Path("out_plots").glob("*.png"))) == 2


@pytest.mark.parametrize("output", ["out.csv", "results/out.xlsx"])
def test_rerun_on_a_directory_skips_earlier_outputs_and_plots(run, output):
    write_curve("a_0.csv")
    run("tensile", ".", "--output", output)
    run("tensile", ".", "--per-coil", "--output", "coils.csv", "--no-plots")
    run("tensile", ".", "--output", output, "--no-plots")
    assert len(read_table(Path(output))) == 1


def test_workers_give_the_same_rows_and_plots_as_one_process(run, monkeypatch):
    monkeypatch.setattr("formability.lab_data.specimens.MIN_FORKED_FILE_COUNT", 2)
    monkeypatch.setattr("formability.lab_data.specimens.MIN_SPAWNED_FILE_COUNT", 2)
    monkeypatch.setattr("formability.reporting.tensile_plot.PLOTS_PER_JOB", 1)
    write_curve("a.csv")
    write_curve("b.csv", **{"Stress (MPa)": STRESS, "Strain": STRAIN})
    for worker_count in (1, 2):
        Path("params.yaml").write_text(f"compute: {{workers: {worker_count}}}")
        run("tensile", "a.csv", "b.csv", "--output", f"{worker_count}.csv")
    for suffix in (".csv", "_plots/b.png"):
        assert Path(f"1{suffix}").read_bytes() == Path(f"2{suffix}").read_bytes()


def test_a_plot_does_not_depend_on_the_other_curves(run):
    for name, scale in (("a", 1.0), ("b", 1.02), ("c", 2.0)):
        write_curve(f"{name}.csv", **{"Stress (MPa)": scale * STRESS, "Strain": STRAIN})
    run("tensile", ".", "--output", "all.csv")
    run("tensile", "b.csv", "c.csv", "--output", "two.csv")
    first, second = (imread(f"{directory}_plots/b.png") for directory in ("all", "two"))
    assert (first == second).all() and (first != imread("all_plots/a.png")).any()


@pytest.mark.parametrize(
    ("preamble", "names", "width"),
    [
        (
            '"Force maximum",308,"MPa"\n"Upper yield point","Unknown"\n"Change in width at break",4.1,"mm"\n'
            '"Specimen thickness a0",0.8,"mm"\n"Specimen width b0",20,"mm"\n"Gage length",80,"mm"\n',
            '"Standard extensometer ","Standard load cell ","Specimen width"',
            20.02 * (1 + WIDTH_STRAIN),
        ),
        (
            '"Messlänge Standardweg";80;"mm"\n"Probendicke";0,8;"mm"\n"Probenbreite";"b0";20;"mm"\n',
            '"Standardweg";"Standardkraft";"Breitenänderung"',
            -20 * WIDTH_STRAIN,
        ),
        (
            '"a0";"b0";"L0";"Rm"\n"mm";"mm";"mm";"MPa"\n0,8;20;80;308\n\n',
            '"Standard travel";"Standard force";"Change in width"',
            20 * WIDTH_STRAIN,
        ),
    ],
    ids=["width", "German", "result table"],
)
def test_zwick_export_gives_a_material(run, preamble, names, width):
    separator, decimal = ";," if ";" in names else ",."
    record = pd.DataFrame([80 * STRAIN, 16 * STRESS, np.where(STRAIN < 0.17, width, 0)]).T
    units = separator.join(['"mm"', '"N"', '"mm"'])
    rows = record.to_csv(sep=separator, decimal=decimal, header=False, index=False)
    Path("C1_0.TRA").write_text(f"{preamble}{names}\n{units}\n{rows}", "cp1252", newline="\r\n")
    run("tensile", ".", "--encoding", "cp1252", "--output", "out.csv", "--no-plots")
    row = pd.read_csv("out.csv").iloc[0]
    assert row[["area_mm2", "gauge_length_mm", "r_value", "r_range_pct"]].tolist() == [
        16,
        80,
        1.8,
        "10 to 17",
    ]
    assert row[SWIFT_COLUMNS].tolist() == pytest.approx([530, 0.01, 0.22], rel=0.04)
    coil = api.tensile(["C1_0.TRA"], per_coil=True, read_overrides={"encoding": "cp1252"}).iloc[0]
    assert coil[["r_value_0", *SWIFT_COLUMNS]].tolist() == row[["r_value", *SWIFT_COLUMNS]].tolist()


def test_unreadable_width_channel_only_costs_the_r_value(run):
    width = np.where(STRAIN < 0.1, WIDTH_STRAIN.astype(str), "error")
    write_curve("a.csv", **{"Stress (MPa)": STRESS, "Strain": STRAIN, "Transverse strain": width})
    row = api.tensile(["a.csv"]).iloc[0]
    assert np.isnan(row["r_value"]) and "no r: a.csv, row" in row["remarks"] and row["n_value"] > 0


@pytest.mark.parametrize(
    "channels",
    [
        {"True strain": np.log1p(STRAIN), "True stress (MPa)": STRESS * (1 + STRAIN)},
        {"Wahre Dehnung (%)": 100 * np.log1p(STRAIN), "Kraft (N)": 16 * STRESS},
        {"Engineering strain": STRAIN, "True stress (MPa)": STRESS * (1 + STRAIN)},
        {"Strain": STRAIN, "Stress (MPa)": STRESS, "True strain": 0.5, "True stress (MPa)": 1},
    ],
    ids="+".join,
)
def test_true_stress_and_strain_give_the_engineering_properties(run, channels):
    write_curve("a.csv", **channels)
    write_curve("b.csv", **{"Strain": STRAIN, "Stress (MPa)": STRESS})
    frame = api.tensile(["a.csv", "b.csv"]).drop(columns="specimen")
    pd.testing.assert_series_equal(frame.iloc[0], frame.iloc[1], check_names=False)
    assert frame["elongation_pct"].notna().all()


def test_space_aligned_curve_equals_the_delimited_one(run):
    write_curve("a.csv", "", **{"Strain (%)": 100 * STRAIN, "Stress (MPa)": STRESS})
    Path("b.txt").write_text(pd.read_csv("a.csv", sep=";", decimal=",").to_string(index=False))
    frame = api.tensile(["a.csv", "b.txt"]).drop(columns="specimen")
    pd.testing.assert_series_equal(frame.iloc[0], frame.iloc[1], check_names=False)


def test_true_strain_in_the_neck_gives_no_elongation(run):
    strain = np.concatenate([np.linspace(0, 0.001, 20), np.linspace(0.0011, 0.9, 900)])
    stress = np.minimum(200_000 * strain, 530 * (0.01 + strain) ** 0.22)
    write_curve("a.csv", **{"True strain": strain, "True stress (MPa)": stress})
    row = api.tensile(["a.csv"]).iloc[0]
    assert np.isnan(row["elongation_pct"]) and row["uniform_strain"] == pytest.approx(0.21, abs=0.005)


def test_true_stress_needs_a_strain_of_known_measure(run):
    write_curve("a.csv", **{"Strain": STRAIN, "True stress (MPa)": STRESS})
    with pytest.raises(UserError, match="may be true or engineering"):
        api.tensile(["a.csv"])


def test_curve_of_15_points_gives_strength_and_hardening_but_no_yield(run):
    strain = np.linspace(0, STRAIN[-1], 15)
    write_curve("a.csv", **{"Strain": strain, "Stress (MPa)": np.interp(strain, STRAIN, STRESS)})
    run("tensile", "a.csv", "--output", "out.csv")
    row = pd.read_csv("out.csv").iloc[0]
    assert row[["uts_mpa", "n_value"]].tolist() == pytest.approx([STRESS.max(), 0.204], rel=0.015)
    assert row[["yield_mpa", "uniform_strain", "elongation_pct", "modulus_gpa"]].isna().all()


def test_output_never_overwrites_a_curve_in_the_input_directory(run):
    write_curve("a.csv")
    write_curve("b.csv")
    with pytest.raises(UserError, match="never overwritten"):
        run("tensile", ".", "--output", "a.csv")


def test_curve_without_an_area_is_rejected(run):
    write_curve("a.csv", preamble="")
    with pytest.raises(UserError, match="--area-mm2"):
        run("tensile", "a.csv", "--output", "out.csv")


@pytest.mark.parametrize(
    ("options", "listing", "message"),
    [
        (("--area-mm2", 19.2), None, "area_mm2 = 16, but --area-mm2 gives 19.2"),
        (("--gauge-length-mm", 80), None, "gauge_length_mm = 50, but --gauge-length-mm gives 80"),
        ((), "area_mm2\na,20", "area_mm2 = 16, but --specimens gives 20"),
        ((), "thickness_mm\na,1.0", "thickness_mm = 0.8, but --specimens gives 1"),
        ((), "gauge_length_mm\na,80", "gauge_length_mm = 50, but --specimens gives 80"),
    ],
)
def test_dimension_that_contradicts_the_file_names_both_values(run, options, listing, message):
    write_curve("a.csv")
    if listing:
        Path("list.csv").write_text(f"file,{listing}\n")
        options = ("--specimens", "list.csv")
    with pytest.raises(UserError, match=message):
        run("tensile", "a.csv", *options, "--output", "out.csv")
    assert not Path("out.csv").exists()


def test_area_that_contradicts_force_over_stress_is_rejected(run):
    write_curve("a.csv", preamble="", **{"Load (N)": 16 * SPECIMEN.stress, "Stress (MPa)": SPECIMEN.stress})
    with pytest.raises(UserError, match="area_mm2 = 16, but --area-mm2 gives 20"):
        run("tensile", "a.csv", "--area-mm2", 20, "--output", "out.csv")


def test_nominal_area_and_extensometer_length_agree_with_the_file(run):
    write_curve("a.csv", preamble="Area;16;mm2\nL0;80;mm\nLe;50;mm\n\n")
    run("tensile", "a.csv", "--area-mm2", 16.2, "--gauge-length-mm", 50, "--output", "out.csv", "--no-plots")
    assert pd.read_csv("out.csv").loc[0, ["area_mm2", "gauge_length_mm"]].tolist() == [16, 50]


def test_strain_continued_from_the_crosshead_column_gives_no_ductility(run):
    specimen, travel_mm, strain = generate_crosshead_record(switch_strain=0.02)
    channels = {
        "Traversenweg [mm]": travel_mm,
        "Kraft [N]": 16 * specimen.stress,
        "Dehnung [%]": 100 * strain,
    }
    write_curve("a.csv", **channels)
    assert "crosshead travel" in run("tensile", "a.csv", "--output", "out.csv", "--no-plots")
    row = pd.read_csv("out.csv").iloc[0]
    assert row[["uniform_strain", "n_value", "elongation_pct"]].isna().all()
    assert row[["rp02_mpa", "uts_mpa"]].tolist() == pytest.approx([specimen.rp02, specimen.rm], rel=0.01)


def test_a_table_of_results_is_rejected_as_a_curve(run):
    write_curve("a.csv", **{"Rm (MPa)": [400, 380, 420] * 20, "A (%)": 30})
    with pytest.raises(UserError, match="not a raw curve"):
        run("tensile", "a.csv", "--output", "out.csv")


@pytest.mark.parametrize("elongation", ["A80", "A5", "A5/A80"])
def test_a_certificate_keeps_its_definitions(run, elongation):
    results = (("C11", "Rp0,2", 30, "ksi"), ("C12", "Rm", 330, "MPa"), ("C13", elongation, 40, "%"))
    test = {field: {"Property": name, "Value": value, "Unit": unit} for field, name, value, unit in results}
    Path("c.json").write_text(
        json.dumps({"Certificate": {"Inspection": {"C00": "0042", "TensileTest": test}}})
    )
    run("tensile", "c.json", "--output", "out.csv")
    row = pd.read_csv("out.csv", dtype={"heat": str}).iloc[0]
    assert row[["heat", "rp02_mpa", "uts_mpa", "elongation_pct"]].tolist() == ["0042", 206.8, 330, 40]
    with pytest.raises(UserError, match=f"is {elongation}, but"):
        read_model_inputs("out.csv", ["e50"])


@pytest.mark.parametrize("specimen", ["Zx1", "Zy2"])
def test_bam_curves_agree_with_the_labs_own_table(run, shared_data, specimen):
    lab = pd.read_csv(shared_data / "lab_files/bam_s355_results.csv", sep=";", index_col="testpiece").loc[
        specimen
    ]
    curve = shared_data / f"lab_files/bam_s355_curve_{specimen}.csv"
    run("tensile", curve, "--area-mm2", lab["S0"], "--output", "out.csv", "--no-plots")
    actual = pd.read_csv("out.csv").iloc[0]
    assert actual["rp02_mpa"] == pytest.approx(lab["Rp0,2"], rel=0.01)
    assert actual[["reh_mpa", "uts_mpa"]].tolist() == pytest.approx([lab["ReH"], lab["Rm"]], rel=0.003)
    assert actual[["uniform_strain", "n_value", "elongation_pct"]].isna().all()
