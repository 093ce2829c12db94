"""A learnt part or own forming results in a workspace without an edge model, and uploaded part files."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect

from formability import api
from formability.app.part_uploads import confine_part_file
from formability.errors import UserError
from formability.reporting.panel_figures import simulate_nominal_sheets
from formability.study.spec import get_task_spec
from formability.workspace import Workspace
from tests.app.pages import assert_no_horizontal_overflow, get_text, post_form
from tests.part.test_own_part import SMALL, run_init, write_part
from tests.workspaces import edit_params, run_stages

COILS = pd.DataFrame({"Coil": ["A7"], "Rp0.2 (MPa)": 185, "Rm (MPa)": 320, "n": 0.21, "r": 1.6, "t (mm)": 1})
FLOW_CURVE = "plastic_strain,stress_mpa\n0,190\n0.05,290\n0.1,335\n0.2,390\n0.5,480\n"


@pytest.fixture(scope="module")
def learnt_root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("learnt")
    run_init(root := directory / "plant", "--part", write_part(directory / "boss.yaml", depth_mm=2.5))
    changes = SMALL | {"sample": {"count": 20, "boundary_count": 0}}
    edit_params(root, {f"part_boss.{key}": value for key, value in changes.items()} | {"compute.workers": 1})
    with chdir(root):
        run_stages(root, until="publish")
    return root


@pytest.fixture
def coil_path(tmp_path, monkeypatch):
    """A table of one coil, in a current directory that is not a workspace."""
    monkeypatch.chdir(tmp_path)
    COILS.to_csv(tmp_path / "coils.csv", index=False)
    return tmp_path / "coils.csv"


def write_part_with_flow_curve(path, named_path):
    content = yaml.safe_load(write_part(path, depth_mm=2.5).read_bytes())
    content["material"] = {"flow_curve": str(named_path), "r_value": 1.6}
    return write_file(path, yaml.safe_dump(content))


def write_file(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_a_learnt_part_is_classified_simulated_and_screened(learnt_root, coil_path, open_page, monkeypatch):
    monkeypatch.chdir(learnt_root)
    page = open_page("/part")
    page.fill("[name=n_value]", "0,18")
    expected = api.classify(pd.DataFrame({"n_value": [0.18]}), part="boss", verify=True).iloc[0]
    expect(page.locator("#predicted .badge")).to_have_text(expected["formability_class"])
    expect(page.locator("#simulated")).to_contain_text(f"safe usage {expected['simulated_usage']:.1%}")
    page.click("#optimise")
    expect(page.locator("#proposal")).to_contain_text("safe already")
    assert page.is_hidden("#map-error")
    page.click("#screen-link")
    expect(page.locator("#no-model")).to_be_visible()
    page.set_input_files("[name=coils]", coil_path)
    page.get_by_role("button", name="Screen").click()
    expect(page.locator("#pairs td")).to_contain_text("run Splitting governs")
    expect(page.locator("#pairs dl")).to_contain_text("classifier")
    page.goto("/part/panel")
    expect(page.get_by_role("status")).to_contain_text("no champion")


def test_the_report_of_a_learnt_part_has_its_formed_sheet(learnt_root):
    (sheet,) = simulate_nominal_sheets(get_task_spec("part_boss").open_task(Workspace(learnt_root)))
    assert sheet.name == "boss" and sheet.reached_depth_mm == pytest.approx(2.5)


def test_a_model_of_own_results_is_optimised_without_a_simulation(tmp_path, open_page, monkeypatch):
    radius_mm, depth_mm = np.random.default_rng(0).uniform([1, 3], [4, 6], (300, 2)).T
    usage = 0.3 * depth_mm / np.sqrt(radius_mm)
    results = pd.DataFrame({"radius_mm": radius_mm, "Depth (mm)": depth_mm, "usage": usage})
    run_init(
        root := tmp_path / "plant", "--panel", write_file(tmp_path / "runs.csv", results.to_csv(index=False))
    )
    edit_params(root, {"panel.tuning": "none", "panel.split.outer": 3, "compute.workers": 1})
    monkeypatch.chdir(root)
    run_stages(root, until="publish")
    page = open_page("/part/panel?radius_mm=1.3")
    expect(page.locator(".badge")).to_have_text("cracked")
    page.click("#optimise")
    expect(page.locator("#proposal")).to_contain_text("It is not simulated")
    expect(page.locator(".badge")).to_have_text("safe")
    assert 0.3 * 4.5 / np.sqrt(float(page.input_value("[name=radius_mm]"))) == pytest.approx(0.9, abs=0.06)


def test_an_uploaded_part_is_simulated_as_by_simulate(coil_path, open_page, tmp_path):
    curve_path = write_file(tmp_path / "tables/curve.csv", FLOW_CURVE)
    path = write_part_with_flow_curve(tmp_path / "boss.yaml", "tables/curve.csv")
    page = open_page("/part-file")
    page.set_input_files("[name=files]", [path, *tmp_path.glob("*.stl")])
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator("#error")).to_contain_text('"curve.csv" is not among the chosen files')
    page.set_input_files("[name=files]", [path, curve_path, *tmp_path.glob("*.stl")])
    page.get_by_role("button", name="Simulate").click()
    expected = api.simulate_part(path).build_row()
    expect(page.locator("#simulated")).to_contain_text(f"safe usage {expected['usage']:.1%}")
    assert_no_horizontal_overflow(page)


def test_an_uploaded_part_is_screened_with_or_without_a_table(coil_path, client, tmp_path):
    path = write_part(tmp_path / "boss.yaml", depth_mm=2.5)
    table_path = write_file(tmp_path / "parts.csv", "part,part_file\nlid,C:\\dies\\Boss.yaml\n")
    for uploads, name in (([path], "boss"), ([table_path, path], "lid")):
        uploads += tmp_path.glob("*.stl")
        message = post_form(client, "/coils/release", coils=[coil_path], part_source="files", parts=uploads)
        assert f"Coil{name} A7 run Splitting governs" in get_text(message)


@pytest.mark.parametrize("is_absolute", [True, False])
def test_an_upload_cannot_read_a_file_that_was_not_uploaded(coil_path, client, tmp_path, is_absolute):
    def format_path(path):
        return str(path) if is_absolute else "../" * 12 + path.relative_to(path.anchor).as_posix()

    curve_path = write_file(tmp_path / "curve.csv", FLOW_CURVE)
    part_path = write_part_with_flow_curve(tmp_path / "upload.yaml", format_path(curve_path))
    other_part = format_path(write_part(tmp_path / "other.yaml"))
    table_path = write_file(tmp_path / "parts.csv", f"part,Part File\nlid,{other_part}\n")
    part_uploads = [part_path, *tmp_path.glob("upload*.stl")]
    messages = [
        post_form(client, "/part-file/simulation", files=part_uploads),
        *(
            post_form(client, "/coils/release", coils=[coil_path], part_source="files", parts=uploads)
            for uploads in (part_uploads, [table_path])
        ),
    ]
    assert all("is not among the chosen files" in message["error"] for message in messages)


def test_every_key_that_names_a_file_is_confined_and_a_step_assembly_is_refused(tmp_path):
    names = ["outline.csv", "curve.csv", "punch.stl", "die.stl", "holder.step"]
    outline, curve, punch, die, holder = (str(tmp_path / "elsewhere" / name) for name in names)
    content = yaml.safe_load(write_part(tmp_path / "part.yaml").read_bytes())
    content["blank"] = {"outline": outline, "thickness_mm": 1}
    content |= {"material": {"flow_curve": curve}, "tools": {"punch": punch, "die": die, "holder": holder}}
    path = write_file(tmp_path / "part.yaml", yaml.safe_dump(content))
    uploads = [write_file(tmp_path / name, "") for name in names]
    assert confine_part_file(path, uploads) == uploads and b"elsewhere" not in path.read_bytes()
    write_file(uploads[-1], "#7=DOCUMENT_FILE('other.step','','',#8,'','');")
    with pytest.raises(UserError, match="may refer to other files"):
        confine_part_file(path, uploads)
