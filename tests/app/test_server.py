"""The command, the cancellation of jobs, and the reading of fields and messages."""

from concurrent.futures import CancelledError
from math import nan
from threading import Event, Thread

import pytest
import requests
from flask import Flask
from hypothesis import given
from hypothesis import strategies as st

from formability.app.fields import Field, FieldError
from formability.app.messages import describe_error
from formability.app.server import create_server
from formability.app.streaming import stream_job
from formability.errors import UserError
from tests.app.pages import COMMAND_LINE_TERM
from tests.workspaces import find_free_port, start_process

TIMEOUT_S = 60


def test_the_command_serves_every_page_outside_a_workspace(tmp_path):
    port = find_free_port()
    expected_texts = {"": "no edge model", "part": "no champion", "models": "dvc repro", "plotly.js": "MIT"}
    with start_process(tmp_path, "formability", "app", "--port", port, port=port):
        for path, text in expected_texts.items():
            assert text in requests.get(f"http://127.0.0.1:{port}/{path}", timeout=TIMEOUT_S).text


def test_a_job_stops_when_its_client_disconnects():
    app, is_cancelled = Flask(__name__), Event()

    def run_until_cancelled(report_progress):
        try:
            while not is_cancelled.wait(0.01):
                report_progress("waiting", nan)
        except CancelledError:
            is_cancelled.set()
        return {}

    app.add_url_rule("/", "job", lambda: stream_job(run_until_cancelled))
    server = create_server(app, port=0)
    Thread(target=server.run, daemon=True).start()
    try:
        with requests.get(f"http://127.0.0.1:{server.effective_port}", stream=True, timeout=TIMEOUT_S) as job:
            lines = job.iter_lines(chunk_size=None)
            assert b"progress" in next(lines) and not is_cancelled.is_set()
        assert is_cancelled.wait(TIMEOUT_S)
    finally:
        is_cancelled.set()
        server.task_dispatcher.shutdown()


@given(st.decimals(0, 999, places=3), st.sampled_from(".,"))
def test_a_typed_length_is_the_same_with_either_decimal_mark(value, mark):
    assert Field("x", "Radius", "mm").read_number({"x": str(value).replace(".", mark)}) == float(value)


@pytest.mark.parametrize("text", ["1,200", "1.200", "1,200.5", "1 200", "nan", "1e999", "40 N"])
def test_an_ambiguous_or_invalid_force_is_an_error_in_its_field(text):
    with pytest.raises(FieldError, match=r"^Holder force: "):
        Field("force", "Holder force", "kN").read_number({"force": text})


@pytest.mark.parametrize(
    ("message", "field_name", "kept_text"),
    [
        ("edge.csv: name it with --encoding, or as encoding in params.yaml.", "encoding", "edge.csv"),
        ("Name it with --header-row (header_row in params.yaml).", "header_row", "Header row"),
        ("Put it in the header, or give --force-unit.", "force_unit", "Force unit"),
        ("They differ.\nGive A50, or a rule in params.yaml: edge.conversions: {A80: 1}", None, "Give A50"),
        ("It has 3 rows. Raise --unknown-option.", None, "It has 3 rows. Ask the maintainer"),
    ],
)
def test_a_message_names_fields_instead_of_options(message, field_name, kept_text):
    described = describe_error(UserError(message))
    assert described["field"] == field_name and kept_text in described["error"]
    assert not COMMAND_LINE_TERM.search(described["error"])
