"""`check-strains` and `screen` on solvers' result files."""

from pathlib import Path

import meshio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from formability import api
from formability.errors import UserError
from formability.lab_data.field_mesh import compute_principal_strains
from formability.lab_data.strain_fields import read_formed_sheet
from formability.lab_data.strain_points import StrainColumns
from tests.cli.fields import compute_hoop_strain, generate_expanded_hole, write_dynain

SHEET = generate_expanded_hole(seed=3)
FLAT_SHEET = generate_expanded_hole()
pytestmark = pytest.mark.usefixtures("run")


def write_vtu(cell_data, sheet=SHEET, **point_data):
    arrays = {name: [values] for name, values in cell_data.items()}
    meshio.Mesh(sheet.points_mm, [("quad", sheet.quads)], point_data, arrays).write("a.vtu")


def read_sheet(name="a.vtu", **columns):
    return read_formed_sheet(Path(name), StrainColumns(**columns))


def assert_strains_match(formed, expected=SHEET):
    assert formed.points.major == pytest.approx(expected.major, abs=3e-4)
    assert formed.points.minor == pytest.approx(expected.minor, abs=3e-4)


def map_eigenvalues(tensors, function):
    values, vectors = np.linalg.eigh(tensors)
    return vectors * function(values)[:, None] @ vectors.mT


@given(st.floats(-0.5, 0.8), st.floats(-0.5, 0.8), st.integers(0, 1000))
def test_principal_strains_do_not_depend_on_the_orientation_of_the_sheet(first, second, seed):
    axes = Rotation.random(rng=seed).as_matrix()
    tensor = axes * [first, second, -first - second] @ axes.T
    actual = np.ravel(compute_principal_strains(tensor[None], axes[None, :, 2]))
    assert actual == pytest.approx([max(first, second), min(first, second)], abs=1e-7)


@pytest.mark.parametrize("layout", ["standard", "large", "old", "commas"])
def test_dynain_gives_the_mid_surface_strains(layout):
    write_dynain("dynain", SHEET, layout)
    formed = read_sheet("dynain")
    assert_strains_match(formed)
    assert formed.blank_thickness_mm == 0.8


def test_dynain_in_metres_is_converted():
    write_dynain("op10.k", SHEET, length_scale=0.001)
    assert read_sheet("op10.k").edges.loc[1, ["length_mm", "thickness_mm"]].tolist() == [44.0, 0.8]


def test_thickness_option_must_not_exceed_the_files():
    write_dynain("dynain", SHEET)
    with pytest.raises(UserError, match=r"--thickness-mm is 1.5, but the blank of dynain has 0.8 mm"):
        api.check_strains("dynain", thickness_mm=1.5, n_value=0.2)


def test_rigid_elements_do_not_set_the_blank_thickness():
    is_tool = np.arange(len(SHEET.major)) > 500
    arrays = {
        "LE": SHEET.components * ~is_tool[:, None],
        "thickness": np.where(is_tool, 2, SHEET.thickness_mm),
    }
    write_vtu(arrays)
    assert read_sheet().blank_thickness_mm == 0.8


def test_dynain_in_local_axes_is_not_projected():
    write_dynain("dynain", SHEET._replace(tensors=FLAT_SHEET.tensors))
    header_end = f"{1:10}{2:10}{0:10}"
    Path("dynain").write_text(Path("dynain").read_text().replace(header_end, f"{header_end}{1:40}"))
    assert_strains_match(read_sheet("dynain"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[:-2], "cut off"),
        (lambda lines: lines[: lines.index("*INITIAL_STRAIN_SHELL")], "STRFLG"),
        (lambda lines: lines[:3] + lines[4:], "no .NODE card for node 10000001"),
        (lambda lines: lines[lines.index("*INITIAL_STRAIN_SHELL") :], "lacks .NODE"),
        (lambda lines: [*lines[:-2], "1.0E-01" + "x" * 30], 'line \\d+ .*"1.0E-01xxx" is not a number'),
        (lambda lines: ["*KEYWORD LONG=Y", *lines[1:]], "standard format"),
    ],
)
def test_damaged_dynain_is_rejected_with_its_cause(edit, message):
    write_dynain("dynain", SHEET)
    Path("dynain").write_text("\n".join(edit(Path("dynain").read_text().splitlines())))
    with pytest.raises(UserError, match=message):
        read_sheet("dynain")


def test_element_without_strain_cards_cannot_be_assessed():
    write_dynain("dynain", generate_expanded_hole(0.1))
    Path("dynain").write_text("\n".join(Path("dynain").read_text().splitlines()[:-4]))
    report = api.check_strains("dynain", n_value=0.2)
    assert report.frame["formability_class"].iloc[-2:].tolist() == ["safe", "cannot assess"]
    assert report.sheet.edges["edge_strain"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    "arrays",
    [
        {"Major strain": SHEET.major, "Minor strain": SHEET.minor},
        {"LE": SHEET.components, "S": 300 * SHEET.components, "PE": 0.9 * SHEET.components},
        {"Strain (upper)": 1.2 * SHEET.components, "Strain (lower)": 0.8 * SHEET.components},
        {"strain": SHEET.tensors.reshape(-1, 9), "strain_rate": SHEET.components},
        {
            "Green-Lagrange strain": map_eigenvalues(SHEET.tensors, lambda e: np.expm1(2 * e) / 2).reshape(
                -1, 9
            )
        },
        {"Nominal strain": map_eigenvalues(SHEET.tensors, np.expm1).reshape(-1, 9)},
        dict(zip(["LE11", "LE22", "LE33", "LE12", "LE23", "LE13"], SHEET.components.T, strict=True)),
        {"strain": FLAT_SHEET.components},  # In each element's axes
        {"LE": SHEET.components, "LE max principal": SHEET.major, "LE min principal": -SHEET.major},
    ],
    ids=lambda arrays: "+".join(arrays),
)
def test_vtu_arrays_give_true_strains_in_the_plane_of_the_sheet(arrays):
    write_vtu(arrays)
    assert_strains_match(read_sheet())


def test_tensor_on_the_flat_blank_is_projected_on_the_displaced_sheet():
    write_vtu({"LE": SHEET.components}, FLAT_SHEET, U=SHEET.points_mm - FLAT_SHEET.points_mm)
    assert_strains_match(read_sheet())


def test_nodal_tensor_is_assessed_at_the_nodes():
    hoop = np.repeat(compute_hoop_strain(np.linspace(5, 25, 21), 0.4), 48)
    tensors = np.resize(SHEET.components[:48] / SHEET.major[0], (len(hoop), 6)) * hoop[:, None]
    write_vtu({}, strain=tensors)
    formed = read_sheet()
    assert formed.points.major == pytest.approx(hoop)
    assert formed.edges["edge_strain"][1] == pytest.approx(np.log(1.4), abs=1e-4)


def test_solid_elements_give_strains_but_no_cut_edges(run):
    mesh = meshio.Mesh(
        np.eye(4, 3), [("tetra", [[0, 1, 2, 3]])], cell_data={"E": [[[-0.4, 0.1, 0.3, 0, 0, 0]]]}
    )
    mesh.write("a.vtu")
    points = read_sheet().points
    assert (points.major[0], points.minor[0]) == pytest.approx((0.3, 0.1))
    with pytest.raises(UserError, match="no free edge"):
        run("check-strains", "a.vtu", "--thickness-mm", 1, "--n-value", 0.2, "--edges", "edges.csv")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"S": SHEET.components}, "Its arrays are: S"),
        ({"LE": SHEET.components, "strain": SHEET.components}, "Name one with --tensor"),
        ({"LE": SHEET.components[:, [0, 1, 2, 4, 5, 3]]}, "order xx, yy, zz, xy, yz, zx"),
        ({"LE": 100 * SHEET.components}, "as a fraction"),
        ({"LE": 0 * SHEET.components}, "every strain is 0"),
    ],
)
def test_ambiguous_vtu_is_rejected_with_its_cause(arrays, message):
    write_vtu(arrays)
    with pytest.raises(UserError, match=message):
        read_sheet()


def test_tensor_option_selects_an_array():
    write_vtu({"LE": 0.5 * SHEET.components, "result 7": SHEET.components})
    assert_strains_match(read_sheet(tensor="result 7"))


def test_truncated_vtu_is_rejected():
    write_vtu({"LE": SHEET.components})
    Path("a.vtu").write_bytes(Path("a.vtu").read_bytes()[:5000])
    with pytest.raises(UserError, match="cannot be read as a VTU file"):
        read_sheet()


def test_own_file_gives_the_stretch_of_its_edges_unless_its_run_failed():
    arrays = {"major_strain": SHEET.major, "minor_strain": SHEET.minor, "usage": SHEET.major}
    initial_mm = generate_expanded_hole(0).points_mm
    write_vtu(arrays, initial_position_mm=initial_mm)
    assert read_sheet().edges["edge_strain"][1] == pytest.approx(np.log(1.4), abs=1e-4)
    write_vtu(arrays | {"usage": np.nan * SHEET.major}, initial_position_mm=initial_mm)
    with pytest.raises(UserError, match="simulation failed"):
        api.check_strains("a.vtu", thickness_mm=1, n_value=0.2)


@pytest.mark.parametrize("expansion", [0.2, 0.6, 1.0])
def test_edge_strain_is_extrapolated_from_the_element_centres(expansion):
    sheet = generate_expanded_hole(expansion, seed=1)
    write_vtu({"LE": sheet.components}, sheet)
    expected = np.log1p(expansion)
    assert sheet.major.max() < 0.93 * expected
    assert read_sheet().edges["edge_strain"][1] == pytest.approx(expected, rel=0.03)


def test_compressed_edge_has_no_edge_strain():
    write_vtu({"major": 0.2 + 0 * SHEET.major, "minor": -0.4 + 0 * SHEET.major})
    assert read_sheet().edges["edge_strain"].tolist() == [0, 0]


def test_hanging_nodes_and_mirror_planes_are_not_cut_edges():
    # A quarter model of 2 × 2 elements with unshared nodes, whose element at the origin is refined.
    unit_square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], dtype=float)
    points_mm = np.concatenate(
        [unit_square[:, None] + unit_square, 2 * (unit_square[1:, None] + unit_square)]
    )
    major = np.array([0.5] * 4 + [0.1] * 3)
    sheet = SHEET._replace(points_mm=points_mm.reshape(-1, 3), quads=np.arange(28).reshape(7, 4))
    write_vtu({"major": major, "minor": 0 * major}, sheet)
    assert read_sheet().edges[["edge_strain", "length_mm"]].to_numpy().tolist() == [[0.1, 8.0]]


def test_dynain_is_checked_at_its_own_thickness_and_its_edges_are_parts(run):
    write_dynain("dynain", generate_expanded_hole(1.0, seed=2))
    output = run("check-strains", "dynain", "--n-value", 0.1, "--output", "out.csv", "--edges", "edges.csv")
    assert "t = 0.8 mm" in output and "Cut edges are not assessed" in output
    result = pd.read_csv("out.csv", index_col="element")
    assert result["formability_class"].iloc[[0, -1]].tolist() == ["cracked", "safe"]
    assert result.index[0] == 101
    Path("coils.csv").write_text("coil,thickness_mm,HER (%)\nA,0.8,60\nB,1.2,60\n")
    for parts in ("dynain", "edges.csv"):
        run("screen", "coils.csv", parts, "--output", "verdicts.csv")
        assert pd.read_csv("verdicts.csv")["verdict"].tolist() == ["run", "hold", "hold", "hold"]


def test_impossible_edge_strain_only_costs_its_own_part():
    parts = pd.DataFrame({"edge_strain": [0.2, 47, None], "required_her_pct": [None, None, 20]})
    verdicts = api.screen(pd.DataFrame({"coil": ["A"], "HER (%)": [60]}), parts)
    assert verdicts["verdict"].tolist() == ["run", "cannot assess", "run"]
