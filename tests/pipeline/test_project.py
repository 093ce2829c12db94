"""The parameters of `mlflow run`, through MLflow's own construction of the command."""

import re
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.projects._project_spec import load_project
from mlflow.utils.string_utils import mslex_quote

from formability.errors import UserError
from formability.pipeline.creation import create_workspace
from formability.pipeline.main import run_stage
from formability.pipeline.project import apply_parameters, join_windows_arguments, parse_arguments
from formability.pipeline.repository import MLPROJECT
from formability.workspace import Workspace
from scripts.write_pipeline import ROOT
from tests.workspaces import copy_workspace


@pytest.fixture(scope="module")
def original_root(tmp_path_factory):
    create_workspace(root := tmp_path_factory.mktemp("plant"), {})
    return root


@pytest.fixture
def root(original_root, tmp_path):
    return copy_workspace(original_root, tmp_path / "plant")


def apply_mlflow_parameters(root, **parameters):
    command = load_project(root).get_entry_point("main").compute_command(parameters, None)
    return apply_parameters(Workspace(root), parse_arguments(shlex.split(command)[2:]))


def simulate_windows_arguments(command):
    """Return the arguments of a program that `Popen(["cmd", "/c", command])` starts, by cmd.exe's rules."""
    line = subprocess.list2cmdline([command])[1:-1]  # cmd /c removes the outer quotes.
    # Outside quotes, ^ escapes the next character; a backslash is no escape.
    line = re.sub(r'("[^"]*"?)|\^(.)', lambda match: match[1] or match[2], line)
    # Every remaining quote is escaped, so the C runtime splits at each space.
    return re.sub(r'(\\*)\1\\"', r'\1"', line).split()


def test_the_repository_has_the_mlproject_of_a_workspace():
    assert (ROOT / "MLproject").read_text(encoding="utf-8") == MLPROJECT


def test_without_parameters_params_yaml_is_untouched(root):
    before = (root / "params.yaml").read_bytes()
    assert apply_mlflow_parameters(root) == [] and (root / "params.yaml").read_bytes() == before


@pytest.mark.parametrize("name", ["Prüfung März (R&D) $HOME; it's #1.csv", "010"])
def test_parameters_reach_params_yaml_and_a_file_name_stays_text(root, name):
    (root / name).touch()
    apply_mlflow_parameters(root, data=name, tuning="none", trials="7", splits="4", seed="010")
    params = Workspace(root).params
    assert (params.edge.data, params.panel.data) == (name, "simulated")
    for block in (params.edge, params.panel):
        assert (block.tuning, block.search.trials, block.split.outer, block.split.seed) == ("none", 7, 4, 10)
    assert "# Seeds the splits" in (root / "params.yaml").read_text(encoding="utf-8")


def test_task_selects_the_block_and_own_panel_results_get_their_stages(root):
    changes = apply_mlflow_parameters(root, task="panel", data=root / "data/edge", seed=3)
    assert changes == ["panel.data = data/edge", "panel.split.seed = 3"]
    run_stage(Workspace(root), "check", "edge", "panel")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"trials": "many"}, "-P trials must be a whole number"),
        ({"seed": "1", "splits": "1"}, "edge.split.outer"),
        ({"tuning": "off"}, "edge.tuning"),
        ({"data": "missing.csv"}, "missing.csv"),
        ({"task": "pannel"}, "edge, panel"),
        ({"trails": "3"}, 'no parameter "trails"'),
    ],
)
def test_a_bad_parameter_is_named_and_changes_nothing(root, parameters, message):
    before = (root / "params.yaml").read_bytes()
    with pytest.raises(UserError, match=message):
        apply_mlflow_parameters(root, **parameters)
    assert (root / "params.yaml").read_bytes() == before


@given(st.lists(st.text("aü1&%!^()'\\", min_size=1), min_size=1, max_size=3))
def test_a_path_survives_the_quoting_on_windows(words):
    path = f"C:\\{' '.join(words)}.xlsx"
    arguments = simulate_windows_arguments(f"--data {mslex_quote(path)} --seed 1")
    assert join_windows_arguments(arguments) == ["--data", path, "--seed", "1"]
