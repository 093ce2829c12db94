"""The Coils page, from files or typed values to the release sheet."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from formability import api
from formability.app.part_choice import build_requirement_fields, read_typed_part
from formability.app.typed_coil import build_typed_form
from formability.config.table import EdgeTableParams
from formability.edge.demo import generate_demo_table
from formability.edge.inputs import read_inputs
from formability.edge.samples import build_samples
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.reading import convert_frame_to_table
from formability.screening.results import write_model_results
from tests.app.pages import (
    COMMAND_LINE_TERM,
    assert_no_horizontal_overflow,
    download_file,
    get_text,
    post_form,
)
from tests.cli.curves import generate_record

COILS = generate_demo_table().head(12).drop(columns="fracture_strain")
CERTIFICATE = {"yield": "350", "tensile_strength": "430", "uniform_strain": "16,5", "elongation": "29"}
TYPED_VALUES = {f"{name}_{angle}": text for name, text in CERTIFICATE.items() for angle in (0, 90)}


def write_csv(path, table, **style):
    table.to_csv(path, index=False, **style)
    return path


def submit_form(page):
    page.get_by_role("button", name="Screen").click()


def assert_error(page, field_name, text):
    expect(page.locator("#error")).to_contain_text(text)
    assert not COMMAND_LINE_TERM.search(page.inner_text("#error"))
    assert page.get_attribute("[aria-invalid]", "name") == field_name and page.is_visible("[aria-invalid]")


def test_the_sheet_has_the_verdicts_of_screen_and_names_rows_by_coil_id(demo, open_page, tmp_path):
    dated = COILS.assign(Datum="08.01.2027")[["Datum", *COILS]]
    coils = write_csv(tmp_path / "März.csv", dated, sep=";", decimal=",")
    parts = pd.DataFrame({"part": ["lid", "hub", "cap", "rim"], "edge_strain": [0.3, 0.7, 0.1, 0.5]})
    page = open_page("/coils")
    expect(page.locator("#demo")).to_be_visible()
    page.set_input_files("[name=coils]", coils)
    page.check("[name=part_source][value=files]")
    page.set_input_files("[name=parts]", write_csv(tmp_path / "parts.csv", parts))
    submit_form(page)
    expected = api.screen(table := api.read_data(coils, "edge"), tmp_path / "parts.csv")
    expect(page.locator("#pairs .badge")).to_have_text(expected["verdict"].tolist())
    assert page.locator("#pairs th[scope=row]").all_inner_texts() == COILS["coil_id"].tolist()
    index = expected["verdict"].tolist().index("demo: test first")
    for text in (f"HER {expected['her_pct'].iloc[index]:.0f}%", "Cut edge", "Next: run a hole-expansion"):
        expect(page.locator("#pairs td").nth(index)).to_contain_text(text)
    page.click("#reading summary")
    expect(page.locator("#reading")).to_contain_text("separated by semicolons")
    assert_no_horizontal_overflow(page)
    write_model_results(table, expected, tmp_path / "expected.csv")
    downloaded, written = (
        pd.read_csv(source, sep=";").drop(columns="screened_at")
        for source in (BytesIO(download_file(page, "Download CSV")), tmp_path / "expected.csv")
    )
    pd.testing.assert_frame_equal(downloaded, written)


def test_a_typed_coil_has_its_verdict_in_view_until_an_edit(demo, open_page):
    page, name = open_page("/coils"), "<script>alert(1)</script><img src=x onerror=alert(1)>"
    page.check("[name=coil_source][value=typed]")
    page.fill("[name=coil]", name)
    for field_name, text in TYPED_VALUES.items():
        page.fill(f"[name={field_name}]", text)
    submit_form(page)
    assert_error(page, "required_her_pct", "Type the HER that the part requires")
    page.fill("[name=required_her_pct]", "12,125")
    page.get_by_label("Rm transverse").fill("43")
    submit_form(page)
    assert_error(page, "tensile_strength_90", "Rm transverse: 43 ")
    page.get_by_label("Rm transverse").fill("430")
    page.select_option("[name=elongation_symbol]", "A80")
    submit_form(page)
    assert_error(page, "elongation_0", "A50")
    page.select_option("[name=elongation_symbol]", "A50")
    submit_form(page)
    expect(page.locator("#pairs th[scope=row]")).to_have_text(name)
    expect(page.locator("#pairs .badge")).to_be_in_viewport(ratio=1)
    values = np.repeat([350, 430, np.log(1.165), 29], 2)
    her_pct = api.predict(pd.DataFrame([values], columns=COILS.columns[1:9]))["her_pct"][0]
    expect(page.locator("#pairs td")).to_contain_text(f"HER {her_pct:.0f}% predicted")
    expect(page.locator("#pairs td")).to_contain_text("The part needs 12%")
    assert "EN 10168" not in page.content()
    assert_no_horizontal_overflow(page)
    page.fill("[name=required_her_pct]", "90")
    expect(page.locator("#release")).to_be_empty()


def test_each_value_that_curves_lack_has_a_field(demo, open_page, tmp_path):
    record, page = generate_record(points=400), open_page("/coils")
    curve = pd.DataFrame({"Force (N)": 20 * record.stress, "Extensometer (mm)": 50 * record.strain})
    paths = [write_csv(tmp_path / name, curve) for name in ("C17_0.csv", "second.csv")]
    page.fill("[name=required_her_pct]", "30")
    page.set_input_files("[name=coils]", paths[0])
    for field_name, text, value in (("area_mm2", "cross-section", "20"), ("gauge_length_mm", "Gauge", "50")):
        submit_form(page)
        assert_error(page, field_name, text)
        page.fill(f"[name={field_name}]", value)
    submit_form(page)
    assert_error(page, "coils", "Coil C17 has no 90° (transverse) curve")
    page.set_input_files("[name=coils]", paths)
    submit_form(page)
    assert_error(page, "specimens", "direction of second")
    page.fill("[name=curve_coil_1]", "C17")
    page.select_option("[name=curve_direction_1]", "90")
    submit_form(page)
    expect(page.locator("#pairs th[scope=row]")).to_have_text("C17")
    expect(page.locator("[data-label^='Area used']")).to_have_text(["20", "20"])
    assert "EN 10168" not in page.content()
    assert_no_horizontal_overflow(page)


def test_the_design_of_the_part_page_reaches_the_sheet(demo, open_page):
    page = open_page("/part/panel?screw_punch_radius_mm=1.5&screw_depth_mm=4.3")
    page.click("#screen-link")
    page.check("[name=coil_source][value=typed]")
    coil = {"thickness": "0,75", "yield_0": "200", "tensile_strength_0": "320"}
    for name, text in (coil | {"n_value_0": "0,2", "r_value_0": "1,6"}).items():
        page.fill(f"[name={name}]", text)
    submit_form(page)
    expect(page.locator("#pairs td")).to_contain_text("hold Splitting governs")
    expect(page.locator("#pairs summary")).to_contain_text("screw")


@pytest.mark.parametrize(
    ("change_table", "fields", "field_name", "expected_text"),
    [
        (lambda table: table.assign(rm_0=38.5), {}, "coils", "38.5"),
        (lambda table: table.drop(columns="rm_90"), {}, "coils", 'no column "rm_90"'),
        (lambda table: table, {"header_row": "0"}, "header_row", "Header row"),
        (lambda table: table, {"encoding": "no such"}, "encoding", "no such"),
        (lambda table: table, {"edge_strain": "47"}, "edge_strain", "not a possible edge strain"),
    ],
)
def test_an_error_names_its_field_and_no_option(
    demo, client, tmp_path, change_table, fields, field_name, expected_text
):
    path = write_csv(tmp_path / "bad.csv", change_table(COILS))
    message = post_form(client, "/coils/release", coils=[path], required_her_pct="40", **fields)
    assert message["field"] == field_name and expected_text in message["error"], message
    assert not COMMAND_LINE_TERM.search(message["error"])


def test_a_bad_cell_stays_text_and_affects_its_own_row(demo, client, tmp_path):
    path = write_csv(tmp_path / "bad.csv", COILS.assign(rm_0=["<b>high", *COILS["rm_0"][1:]]))
    message = post_form(client, "/coils/release", coils=[path], required_her_pct="10")
    assert "demo-001 demo: cannot assess" in get_text(message) and "demo-002 demo: run" in get_text(message)
    assert "<b>high" in get_text(message) and "<b>high" not in message["html"]


def test_without_a_workspace_only_a_measured_result_releases_a_coil(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no edge model yet" in client.get("/coils").text
    form = {"coil_source": "typed", "required_her_pct": "35", **TYPED_VALUES}
    assert "1 test first" in get_text(post_form(client, "/coils/release", **form))
    text = get_text(post_form(client, "/coils/release", her="80", **form))
    assert "1 run" in text and "HER 80% measured" in text and "screen." not in text


def test_a_plants_own_inputs_and_conditions_have_fields():
    table = generate_demo_table(30).assign(edge=["punched", "milled"] * 15, roughness=np.arange(30) % 7)
    params = EdgeTableParams(features=["eps_rm_0", "roughness"])
    schema = build_samples([convert_frame_to_table(table)], params, "lab").schema
    values = {
        "uniform_strain_0": "22,3%",
        "input_0": "1,250",
        "edge_condition": "milled",
        "edge_strain": "0,4",
    }
    inputs = read_inputs(build_typed_form(schema).read_table(values), schema, skip=["edge_condition"]).frame
    assert inputs.iloc[0].tolist() == pytest.approx([np.log(1.223), 1.25])
    parts = read_typed_part(values, build_requirement_fields(schema))
    assert read_lab_quantity(parts, "edge_condition").tolist() == ["milled"]
