import pytest
from dvc.utils.serialize import load_yaml

from formability.config.params import read_params
from formability.errors import UserError
from formability.yaml_files import format_yaml, read_yaml

SCALARS = [
    "No",
    "yes",
    "on",
    "Off",
    "y",
    "010",
    "0o10",
    "08",
    "1e3",
    "1_000",
    "1:30",
    "~",
    "2024-03-01",
    "TRUE",
]


def test_scalars_mean_the_same_as_to_dvc(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("".join(f"key_{index}: {scalar}\n" for index, scalar in enumerate(SCALARS)))
    assert repr(read_yaml(path)) == repr(load_yaml(path))


@pytest.mark.parametrize("flow_style", [False, True])
def test_written_text_stays_text_for_dvc(tmp_path, flow_style):
    (tmp_path / "params.yaml").write_text(format_yaml({"names": SCALARS}, flow_style))
    assert load_yaml(tmp_path / "params.yaml") == {"names": SCALARS}


def test_params_are_yaml_1_2(tmp_path):
    (tmp_path / "params.yaml").write_text("format_version: 2\nedge: {id: No, header_row: 010}\n")
    params = read_params(tmp_path / "params.yaml").edge
    assert (params.id, params.header_row) == ("No", 10)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"blank:\n\tthickness_mm: 1\n", "line 2 has a tab"),
        ("blank:\n  a: 1\n  b:\xa02\n  c: 3\n".encode(), "line 3 has a no-break space"),
        (b"```yaml\na: 1\n```\n", "line 1 has a Markdown code fence"),
        ("a: 1  # Güte\n".encode("cp1252"), "Save it as UTF-8"),
        (b"a: 1\na: 2\n", "duplicate key"),
    ],
)
def test_syntax_error_names_its_cause(tmp_path, content, message):
    (tmp_path / "part.yaml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_yaml(tmp_path / "part.yaml")
