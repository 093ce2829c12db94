from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper

import pytest

from formability.cli.main import program
from formability.process import escape_unencodable_output
from tests.workspaces import decode_output, get_output_encoding


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Return a function that runs a command in an empty directory and returns its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        stream = TextIOWrapper(BytesIO(), get_output_encoding(), write_through=True)
        with redirect_stdout(stream), redirect_stderr(stream):
            escape_unencodable_output()
            exit_code = program(list(map(str, arguments)), standalone_mode=False)
        output = decode_output(stream.buffer.getvalue())
        assert not exit_code, output
        return output

    return run_command
