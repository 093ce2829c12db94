"""Helpers that operate and inspect the app's pages."""

import html
import json
import re
from io import BytesIO
from pathlib import Path

VIEWPORTS = ((375, 740), (820, 1100), (1366, 650))
COMMAND_LINE_TERM = re.compile(r"--[a-z]|params\.yaml|`")


def assert_no_horizontal_overflow(page):
    """Assert that `page` does not scroll sideways at phone, tablet and laptop width."""
    for width, height in VIEWPORTS:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def download_file(page, button_text):
    with page.expect_download() as download:
        page.get_by_role("button", name=button_text).click()
    return Path(download.value.path()).read_bytes()


def post_form(client, url, **fields):
    """Return the last message of the response to `fields`, of which lists of paths are uploads."""
    data = {
        name: [(BytesIO(path.read_bytes()), path.name) for path in value]
        if isinstance(value, list)
        else value
        for name, value in fields.items()
    }
    return json.loads(client.post(url, data=data).text.splitlines()[-1])


def get_text(message):
    """Return the text of the HTML in `message`, with single spaces."""
    assert "html" in message, message
    return " ".join(html.unescape(re.sub("<[^>]+>", "", message["html"])).split())
