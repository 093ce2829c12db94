"""The Part page in a browser: every result belongs to the values shown."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from formability import api
from formability.api.evaluator import DesignEvaluator
from formability.app.design_form import build_design_fields
from formability.config.compute import SERIAL_COMPUTE
from formability.simulation.shell.parts.simulation import ignore_progress
from tests.app.pages import assert_no_horizontal_overflow, download_file, get_text, post_form

pytestmark = pytest.mark.usefixtures("demo")
RADIUS = "screw_punch_radius_mm"
# The pockets are safe at these depths, so the screw's punch radius decides.
SAFE_VALUES = {"ac_depth_mm": 4.2, "av_depth_mm": 5.4, RADIUS: 3.5}
URL = "/part/panel?" + "&".join(f"{name}={value}" for name, value in SAFE_VALUES.items())


def build_safe_design(evaluator):
    return {name: field.default for name, field in build_design_fields(evaluator).items()} | SAFE_VALUES


def read_design(page):
    pairs = page.eval_on_selector_all("#design [name]", "boxes => boxes.map((box) => [box.name, box.value])")
    return {name: float(text.replace(",", ".")) for name, text in pairs}


def assert_class_matches_classify(page):
    """Assert that the page shows the class and probabilities of its values, and return that class."""
    expect(page.locator("#predicted .badge")).to_be_visible()
    expected = api.classify(pd.DataFrame([read_design(page)])).iloc[0]
    assert page.inner_text("#predicted .badge") == expected["formability_class"]
    assert page.inner_text("#probabilities").startswith(f"safe {expected['p_safe']:.1%}, ")
    return expected["formability_class"]


def test_back_reload_a_link_and_the_download_all_have_the_design(open_page):
    page = open_page(URL)
    first_class = assert_class_matches_classify(page)
    page.fill(f"[name={RADIUS}]", "1.5")
    assert assert_class_matches_classify(page) == "cracked" != first_class
    page.get_by_role("link", name="Coils", exact=True).click()
    for navigate in (page.go_back, page.reload):
        navigate()
        assert assert_class_matches_classify(page) == "cracked" and read_design(page)[RADIUS] == 1.5
    linked_page = open_page(page.url)
    assert assert_class_matches_classify(linked_page) == "cracked"
    downloaded = pd.read_csv(BytesIO(download_file(page, "Download design")))
    assert downloaded.to_dict("records") == [read_design(page)] == [read_design(linked_page)]


def test_a_comma_is_a_decimal_mark_and_an_error_marks_its_field(open_page):
    page = open_page(URL)
    page.fill(f"[name={RADIUS}]", "3,875")
    assert_class_matches_classify(page)
    assert read_design(page)[RADIUS] == 3.875
    page.fill(f"[name={RADIUS}]", "30")
    expect(page.locator("#error")).to_contain_text("screw punch radius: the radius does not fit")
    assert "_mm" not in page.inner_text("#error") and page.locator(".badge").count() == 0
    assert page.get_attribute(f"[name={RADIUS}]", "aria-invalid") == "true"


def test_a_slider_drag_queues_no_requests_and_an_edit_cancels_the_simulation(open_page):
    page, urls = open_page(URL), []
    expect(page.locator("#simulated .badge")).to_be_visible()
    page.on("request", lambda request: urls.append(request.url))
    drag = """(slider) => { for (let step = 0; step <= 100; step++) {
        slider.value = 1.5 + step / 50; slider.dispatchEvent(new Event("input", { bubbles: true })); }
        return document.querySelectorAll(".badge").length; }"""
    assert page.eval_on_selector(f"[name={RADIUS}] + input", drag) == 0
    expect(page.locator("#simulated .badge")).to_be_visible()
    assert_class_matches_classify(page)
    assert [sum(url.endswith(end) for url in urls) for end in ("/class", "/simulation")] == [2, 1]

    page.route("**/simulation", lambda route: None)  # It never completes.
    with page.expect_request("**/simulation"):
        page.fill(f"[name={RADIUS}]", "3.4")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/simulation")):
        page.fill(f"[name={RADIUS}]", "3.3")


def test_out_of_range_the_page_has_no_probabilities_and_simulates_as_verify_does(open_page):
    page = open_page(f"{URL}&n_value=0.12&grade=DC04")
    expect(page.locator("#predicted .badge")).to_have_text("cannot assess")
    assert "%" not in page.inner_text("#predicted") and "also states grade" in page.inner_text(".warning")
    expect(page.locator(".out-of-range")).to_contain_text(["0.16 to 0.24"])
    expected = api.classify(pd.DataFrame([read_design(page)]), verify=True, compute=SERIAL_COMPUTE).iloc[0]
    expect(page.locator("#simulated")).to_contain_text(
        f"{expected['simulated_class']} usage {expected['simulated_usage']:.1%}"
    )


def test_the_optimiser_keeps_a_safe_design_and_changes_only_the_unsafe_feature(open_page):
    page = open_page(URL.replace("5.4", "5"))  # The av pocket is outside the trained range, and safe.
    page.click("#optimise")
    expect(page.locator("#proposal")).to_contain_text("safe already")
    page.fill(f"[name={RADIUS}]", "1.5")
    old_design = read_design(page)
    page.click("#optimise")
    page.select_option("#map-y", "friction")  # A change of view does not cancel the search.
    expect(page.locator("#undo")).to_be_visible()
    changes = {name: value for name, value in read_design(page).items() if value != old_design[name]}
    assert changes and all(name.startswith("screw_") for name in changes)
    cells = [f"{value:g}" for name in changes for value in (old_design[name], changes[name])]
    assert page.locator("#proposal td").all_inner_texts() == cells
    expect(page.locator("#simulated .badge")).to_have_text("safe")
    page.click("#undo")
    assert read_design(page) == old_design
    expect(page.locator("#simulated .badge")).to_have_text("cracked")


def test_one_dimension_moves_to_its_nearest_safe_value(client):
    evaluator = DesignEvaluator.load("panel")
    design = build_safe_design(evaluator) | {RADIUS: 1.5}
    nearest = post_form(client, f"/part/panel/proposal?vary={RADIUS}", **design)["changes"][RADIUS]
    outcomes = [
        evaluator.simulate(design | {RADIUS: value}, ignore_progress).outcome
        for value in (nearest, nearest - 0.01)
    ]
    assert [outcome.formability_class for outcome in outcomes] == ["safe", "marginal"]
    blocked = post_form(client, "/part/panel/proposal?vary=ac_depth_mm", **design)
    assert blocked["changes"] == {} and "screw, which ac depth does not affect" in get_text(blocked)


def test_the_surface_is_the_whole_feature_at_its_depth():
    evaluator = DesignEvaluator.load("panel")
    design = build_safe_design(evaluator)
    for sheet in evaluator.simulate(design, ignore_progress).sheets:
        points_mm, quads = sheet.surface
        assert np.ptp(points_mm[:, 2]) == pytest.approx(design[f"{sheet.name}_depth_mm"], rel=0.08)
        np.testing.assert_allclose(points_mm[:, :2].min(axis=0), -points_mm[:, :2].max(axis=0))
        # The strains of the elements must undo the stretch of the quads that they colour.
        corners = points_mm[quads]
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
        stretches = np.resize(np.exp(sheet.major_strain + sheet.minor_strain), len(quads))
        blank_area_mm2 = np.sum(np.linalg.norm(normals, axis=1) / stretches)
        assert blank_area_mm2 == pytest.approx(normals[:, 2].sum(), rel=0.005)


def test_the_plots_are_linked_and_a_click_on_the_map_sets_the_design(open_page):
    page, urls = open_page(URL, with_plots=True), []
    page.wait_for_selector("#sheet-view[aria-busy=false]")
    expect(page.locator("#surface")).to_contain_text("Worst point")
    verdict = page.inner_text("#simulated")
    page.on("request", lambda request: urls.append(request.url))
    page.get_by_role("button", name="av: safe").click()
    page.select_option("#colouring", "usagePct")
    expect(page.locator("#surface")).to_contain_text("Usage %")
    assert urls == [] and page.inner_text("#simulated") == verdict

    page.locator("#diagram .point").last.click(force=True)  # The worst point
    expect(page.locator("#surface")).to_contain_text("Selected")
    page.hover("#surface")  # The flat bottom of the pocket, which has little strain
    expect(page.locator("#point-readout")).to_contain_text("Pointer: major strain 0.0")

    page.wait_for_selector("#map[aria-busy=false]")
    page.locator("#map .nsewdrag").click(position={"x": 4, "y": 8}, force=True)
    expect(page.locator(f"[name={RADIUS}]")).to_have_value("1.5")
    assert read_design(page)["n_value"] > 0.23
    assert_class_matches_classify(page)
    assert_no_horizontal_overflow(page)
