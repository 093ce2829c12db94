"""A part file from `init --part` to verdicts. The part is a coarse round boss, which simulates quickly."""

import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import trimesh
import yaml
from typer.testing import CliRunner

from formability import api
from formability.cli.main import program
from formability.errors import UserError
from formability.files import read_json
from formability.materials.formability_classes import CLASSES
from formability.part.part_file import compute_geometry_digest, compute_nominal_inputs
from formability.part.sampling import draw_uniform_inputs
from formability.part.setup import build_part_params, get_task_name
from formability.simulation.shell.parts.schema import Feature
from formability.simulation.shell.parts.tool_generation import generate_tools
from formability.study.spec import get_task_spec
from formability.workspace import Workspace
from tests.workspaces import edit_params, run_stages

BOSS = {"name": "boss", "half_width_mm": 7, "punch_radius_mm": 3, "die_radius_mm": 3, "wall_gap_mm": 1.5}
# A sample this small resolves only one dominant input.
SMALL = {
    "sample": {"count": 24, "boundary_count": 6},
    "tuning": "once",
    "search.trials": 1,
    "split.inner": 1,
    "families": {"xgb_physics": {"min_child_weight": {"low": 0.2, "high": 0.3}}},
    "scatter.n_value": [0.05, 0.24],
    "scatter.thickness_mm": [0.995, 1.005],
}
GOOD_COIL = {"Rp0.2 (MPa)": 170, "Rm (MPa)": 320, "n": 0.235, "r": 1.6}


def write_part(path, depth_mm=3.6, **blocks):
    feature = Feature(**BOSS, depth_mm=depth_mm)
    tools = generate_tools([feature], 1.0, (-16, -16, 16, 16), resolution=0.25)
    for name, triangles in tools.items():
        mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False)
        mesh.export(path.with_name(f"{path.stem} {name}.stl"))
    content = {
        "blank": {"diameter_mm": 32, "thickness_mm": 1.0, "symmetry": ["x", "y"]},
        "material": {"yield_mpa": 190, "uts_mpa": 320, "n_value": 0.2, "r_value": 1.6},
        "tools": {name: f"{path.stem} {name}.stl" for name in tools},
        "process": {"stroke_mm": depth_mm, "holder_force_kn": 120, "friction": 0.12},
        "numerics": {"refinement": 0.5, "time_scale": 0.5},
    }
    path.write_text(yaml.safe_dump({name: block | blocks.get(name, {}) for name, block in content.items()}))
    return path


def run_init(root, *options):
    CliRunner().invoke(program, ["init", *map(str, (root, *options))], catch_exceptions=False)


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """A workspace with a deep boss and, added to it later, a shallow one that no coil splits."""
    directory = tmp_path_factory.mktemp("parts")
    run_init(root := directory / "plant", "--part", write_part(directory / "Deep boss.yaml"))
    run_init(root, "--part", write_part(directory / "shallow.yaml", depth_mm=1.5))
    changes = {
        f"part_{name}.{key}": value for name in ("deep_boss", "shallow") for key, value in SMALL.items()
    }
    edit_params(
        root, changes | {"compute.workers": 1, "part_shallow.sample": {"count": 20, "boundary_count": 0}}
    )
    with chdir(root):
        run_stages(root)
    return root


@pytest.fixture
def parts(plant, monkeypatch):
    monkeypatch.chdir(plant)
    return pd.DataFrame({"part_file": [str(plant.parent / "Deep boss.yaml")]})


def test_each_part_has_its_own_champion_and_report_section(plant, parts):
    for name in ("part_deep_boss", "part_shallow"):
        with api.registry(name) as registry:
            assert registry.aliases()["champion"] == 1 and registry.name.endswith(name.replace("_", "-"))
    report = (plant / "reports/report.html").read_text(encoding="utf-8")
    assert "Part deep_boss, on simulated coils" in report and "Part shallow" in report
    coil = pd.DataFrame([GOOD_COIL | {"n": 0.05}])
    classes = [api.classify(coil, part=name)["formability_class"][0] for name in ("deep_boss", "shallow")]
    assert classes == ["cracked", "safe"]


def test_added_simulations_are_nearer_the_limit_and_are_never_tested_on(plant):
    paths = Workspace(plant).get_paths("part_deep_boss")
    samples = pd.read_parquet(paths.samples)
    distances = (samples["usage"] - 0.975).abs().groupby(samples["is_uniform"]).mean()
    assert distances[False] < 0.7 * distances[True]
    test_rows = [row for rows in read_json(paths.splits)["test_rows"].values() for row in rows]
    assert samples["is_uniform"][test_rows].all()


def test_screen_uses_the_model_in_its_range_and_simulates_beyond_it(parts):
    coils = pd.DataFrame([GOOD_COIL, GOOD_COIL | {"n": 0.04}, GOOD_COIL | {"Rm (MPa)": None}])
    results = api.screen(coils, parts)
    assert results["split_basis"].tolist() == ["classifier", "simulation", ""]
    assert results["verdict"].tolist() == ["run", "hold", "cannot assess"]
    simulated = api.classify(coils[:1], part="deep_boss", verify=True)
    assert results["usage"][0] == pytest.approx(simulated["simulated_usage"][0], abs=0.06)


def test_a_short_uniform_strain_and_a_stated_holder_force_count(parts):
    assert api.screen(pd.DataFrame([GOOD_COIL | {"Ag (%)": 4.5}]), parts)["verdict"].tolist() == ["hold"]
    result = api.screen(pd.DataFrame([GOOD_COIL]), parts.assign(**{"Blank holder force (N)": 110_000}))
    assert "110 kN on the holder" in result["assumptions"][0]
    mistyped = pd.concat([parts] * 2).assign(friction=["0.12", "O.12"])
    assert api.screen(pd.DataFrame([GOOD_COIL]), mistyped)["verdict"].tolist() == ["run", "cannot assess"]
    with pytest.raises(UserError, match=r"holder gap is 0\.3 mm"):
        api.screen(pd.DataFrame([GOOD_COIL]), parts.assign(holder_gap_mm=0.3))


def test_a_changed_part_file_is_not_judged_by_the_old_model(parts, plant, tmp_path):
    deeper = pd.DataFrame({"part_file": [str(write_part(tmp_path / "Deep boss.yaml", depth_mm=8))]})
    result = api.screen(pd.DataFrame([GOOD_COIL]), deeper)
    assert (result["split_basis"][0], result["verdict"][0]) == ("simulation", "hold")
    with pytest.raises(UserError, match="this is the part_shallow task's model"):
        api.classify(pd.DataFrame([GOOD_COIL]), api.load("part_shallow"), part="deep_boss")


def test_a_lower_n_never_improves_a_class(parts):
    model = api.load("part_deep_boss")
    coils = draw_uniform_inputs(model.part.bounds, 200, seed=1)
    classes = [
        model.classify(coils.assign(n_value=n))["formability_class"] for n in np.linspace(0.05, 0.24, 39)
    ]
    changes = np.diff([pd.Categorical(column, CLASSES).codes for column in classes], axis=0)
    assert changes.max() == 0 and (changes < 0).any(axis=0).mean() > 0.5


def test_the_purchase_limit_is_the_last_n_that_simulates_safe(parts):
    coil = pd.DataFrame([GOOD_COIL])
    result = api.optimise(coil, part="deep_boss").iloc[0]
    limit = result["optimum_n_value"]
    assert result["specification"] == f"n_value >= {limit:g}"
    ends = pd.concat([coil.assign(n=limit), coil.assign(n=limit - 0.001)], ignore_index=True)
    assert api.classify(ends, part="deep_boss", verify=True)["simulated_class"].tolist() == [
        "safe",
        "marginal",
    ]


def test_an_invalid_cell_costs_its_own_row_only(parts):
    results = api.classify(
        pd.DataFrame([GOOD_COIL, GOOD_COIL | {"r": "1.6l"}]), part="deep_boss", verify=True
    )
    assert (
        results["formability_class"].tolist() == ["safe", "cannot assess"] and "1.6l" in results["reason"][1]
    )
    assert results["simulated_class"].notna().tolist() == [True, False]


def test_the_usage_error_is_measured_against_the_continued_necking_usage(plant):
    task = get_task_spec("part_shallow").open_task(Workspace(plant))
    task.samples = task.samples.assign(neck_usage=0.7, thinning_usage=[1.2] + [0.5] * (len(task.samples) - 1))
    assert task.target_usages[:2].tolist() == [1.0, 0.7] and task.samples["usage"][1] < 0.7


def test_a_row_that_contradicts_the_part_is_never_safe(parts):
    model = api.load("part_deep_boss")
    model = replace(model, part=replace(model.part, min_her_pct=80))
    changes = [
        {"HER (%)": 80},
        {"HER (%)": 20},
        {"HER (%)": "<100"},
        {"holder_gap_mm": 0.3},
        {"Thickness (mm)": 1.0, "Measured thickness (mm)": 0.8},
        {"Rm (MPa)": None, "Ag (%)": 3},
    ]
    coils = pd.DataFrame([GOOD_COIL | change for change in changes])
    results = model.predict_table(api.read_data(coils, "edge")).frame
    assert results["formability_class"].tolist() == ["safe"] + ["cannot assess"] * 5
    assert "measured HER" in results["reason"][1]


def test_a_part_is_never_added_twice(plant):
    with pytest.raises(UserError, match="has part_shallow already"):
        run_init(plant, "--part", plant.parent / "shallow.yaml")


def test_past_coils_of_the_parts_thickness_give_the_ranges(tmp_path):
    rng = np.random.default_rng(0)
    coils = pd.DataFrame({"Dicke (mm)": [1.0] * 200 + [2.0] * 50, "n": rng.uniform(0.19, 0.22, 250)})
    coils.loc[200:, "n"], coils.loc[0, "n"] = 0.12, 0.02  # Another part's coils, and a typing error
    params, _ = build_part_params(write_part(tmp_path / "boss.yaml"), api.read_data(coils, "edge"))
    assert params.scatter.n_value == pytest.approx((0.187, 0.223), abs=0.002)
    assert params.scatter.yield_mpa == (152, 228)
    with pytest.raises(UserError, match="at least 10 coils"):
        build_part_params(tmp_path / "boss.yaml", api.read_data(coils[200:], "edge"))


def test_nominal_inputs_of_a_swift_curve_follow_considere(tmp_path):
    swift = {"strength_coefficient_mpa": 500, "prestrain": 0.01, "hardening_exponent": 0.22}
    material = swift | dict.fromkeys(("yield_mpa", "uts_mpa", "n_value"))
    nominal = compute_nominal_inputs(write_part(tmp_path / "boss.yaml", material=material))
    assert nominal["uts_mpa"] == pytest.approx(500 * 0.22**0.22 * np.exp(-0.21), rel=1e-4)


def test_the_workspace_copy_of_stl_tools_has_the_same_geometry(tmp_path, request):
    source = shutil.copytree(request.config.rootpath / "data/parts/bracket", tmp_path / "Träger 1")
    (source / "die.stl").rename(tmp_path / "shared die.stl")
    (path := source / "part.yaml").write_text(path.read_text().replace("die.stl", "../shared die.stl"))
    run_init(tmp_path / "plant", "--part", path)
    copy = tmp_path / "plant/data" / get_task_name(path) / "part.yaml"
    assert copy.parent.name == "part_trager_1"
    assert compute_geometry_digest(copy) == compute_geometry_digest(path)
    shutil.copyfile(source / "punch.stl", copy.with_name("holder.stl"))
    assert compute_geometry_digest(copy) != compute_geometry_digest(path)
