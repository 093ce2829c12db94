"""The app on a real server in this process, and a real Chromium. Each request uses the current directory."""

import shutil
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from formability.app.security import REQUEST_HEADER
from formability.app.server import create_app, create_server
from tests.workspaces import copy_workspace

TIMEOUT_MS = 60_000
LAPTOP = {"width": 1366, "height": 650}
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def address():
    server = create_server(create_app(), port=0)
    Thread(target=server.run, daemon=True).start()
    yield f"http://127.0.0.1:{server.effective_port}"
    server.task_dispatcher.shutdown()


@pytest.fixture
def client():
    client = create_app().test_client()
    client.environ_base[f"HTTP_{REQUEST_HEADER.upper().replace('-', '_')}"] = "1"
    return client


@pytest.fixture(scope="session")
def demo_copy(trained_original, tmp_path_factory):
    return copy_workspace(trained_original, tmp_path_factory.mktemp("app") / "plant")


@pytest.fixture
def demo(demo_copy, monkeypatch):
    """A trained workspace as the current directory. Tests share it, and do not change its registry."""
    monkeypatch.chdir(demo_copy)
    return demo_copy


@pytest.fixture(scope="module")  # Playwright's event loop would conflict with those of other modules.
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser, address):
    """Open pages in one new context, and fail on a console error, a dialog or an external request.

    Software WebGL is slow, so the script element of plotly.js is dropped unless `with_plots` is set.
    """
    errors, context = [], browser.new_context(base_url=address, viewport=LAPTOP)
    context.set_default_timeout(TIMEOUT_MS)

    def check_request(request):
        if not request.url.startswith((address, "data:", "blob:", "file:")):
            errors.append(request.url)

    def open_url(url, with_plots=False):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: errors.append(dialog.message))
        page.on("request", check_request)
        if not with_plots:
            page.add_init_script("HTMLHeadElement.prototype.append = () => {}")
        page.goto(url)
        return page

    yield open_url
    context.close()
    assert errors == []
