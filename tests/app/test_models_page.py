"""The Models page, and the report."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from formability import api
from formability.app.security import REQUEST_HEADER
from formability.app.server import create_app
from formability.tracking.tags import CHALLENGER
from tests.app.pages import assert_no_horizontal_overflow, post_form


def get_champion():
    with api.registry("edge") as registry:
        return registry.aliases()["champion"]


def test_a_version_is_approved_and_rolled_back_with_a_reason(workspace, open_page, client):
    with api.registry("edge") as registry:
        first = registry.get_version(1)
        registry.client.create_model_version(registry.name, first.source, first.run_id, first.tags)
        registry.client.set_registered_model_alias(registry.name, CHALLENGER, "2")
    page = open_page("/models")
    expect(page.locator("#edge-fracture")).to_contain_text("points of HER")
    expect(page.locator("#panel-formability")).to_contain_text("Gradient-boosted trees")
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("[name=reason]")).to_have_attribute("aria-invalid", "true")
    assert get_champion() == 1
    page.fill("[name=reason]", "<b>March</b> results")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#edge-fracture .history")).to_contain_text("<b>March</b> results")
    stale = post_form(client, "/models/edge-fracture/rollback", champion="1", reason="from an old page")
    assert "Reload" in stale["error"] and get_champion() == 2
    page.get_by_role("button", name="Roll back").click()
    page.fill("[name=reason]", "cracks at the press")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#edge-fracture h2")).to_contain_text("version 1 is the champion")
    expect(page.get_by_role("button", name="Promote")).to_be_visible()
    assert get_champion() == 1
    page.eval_on_selector_all("details", "all => all.forEach((details) => { details.open = true; })")
    assert_no_horizontal_overflow(page)


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({}, 403),  # As a form on another site
        ({REQUEST_HEADER: "1", "Origin": "http://localhost:8000"}, 403),
        ({REQUEST_HEADER: "1", "Origin": "null"}, 403),
        ({REQUEST_HEADER: "1", "Origin": "http://localhost"}, 200),
    ],
)
def test_only_the_apps_own_pages_can_post(headers, expected_status):
    client = create_app().test_client()
    assert client.post("/models/edge-fracture/rollback", headers=headers).status_code == expected_status
    assert "Access-Control-Allow-Origin" not in client.options("/models/edge-fracture/rollback").headers


def test_a_request_with_an_untrusted_host_header_is_refused(client):
    assert client.get("/models", headers={"Host": "elsewhere.invalid"}).status_code == 400


def test_links_use_the_address_of_mlflow_and_need_it_to_run(demo, client, monkeypatch):
    assert "http://" not in client.get("/models").text
    overview = api.describe_models() | {"mlflow": "http://127.0.0.1:5123"}
    monkeypatch.setattr(api, "describe_models", lambda: overview)
    assert 'href="http://127.0.0.1:5123/#/models/edge-fracture/versions/1' in client.get("/models").text


def test_the_report_leads_with_her_shows_the_part_and_needs_no_other_file(demo, open_page, tmp_path):
    page = open_page(Path(shutil.copy(demo / "reports/report.html", tmp_path)).as_uri())
    expect(page.locator("dl").first).to_contain_text(re.compile(r"^HERTypically off by \d+ points"))
    expect(page.get_by_alt_text("The simulated part")).to_be_in_viewport()
    assert page.evaluate("document.images.length > 9 && [...document.images].every((i) => i.naturalWidth)")
    assert_no_horizontal_overflow(page)
