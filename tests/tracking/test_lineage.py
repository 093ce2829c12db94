"""From a result to its model, and from a model to its rows and params."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from formability import api
from formability.cli.main import program
from formability.errors import UserError
from formability.study.card import Registration
from formability.study.lineage import LINEAGE_COLUMNS, attach_registration, join_lineage_values
from formability.tracking.git_state import read_git_state
from formability.workspace import Workspace
from tests.tracking.plants import ALL, FIRST, retrain
from tests.workspaces import edit_params, run_command

COILS = ALL[200:].drop(columns="fracture_strain")


def run_program(*arguments):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_verdict_is_reproduced_after_the_data_the_params_and_the_champion_changed(plant, monkeypatch):
    COILS.to_csv("coils.csv", index=False)
    pd.DataFrame({"part": ["hub", "rim"], "edge_strain": [0.4, 0.55]}).to_csv("parts.csv", index=False)
    trained_params = Path("params.yaml").read_bytes()
    run_program("screen", "coils.csv", "parts.csv", "--risk", 0.1, "--output", "verdicts.csv")
    verdicts = pd.read_csv("verdicts.csv", dtype=str)
    row = verdicts.iloc[7]
    assert datetime.fromisoformat(row["screened_at"]) <= datetime.now(UTC)

    edit_params(plant, {"screen.risk": 0.02, "edge.split.seed": 1})
    assert retrain(ALL[2:])["champion"]["version"] == 2
    assert set(api.screen("coils.csv", "parts.csv")["model_version"]) == {"2"}

    run_program("models", "unpack", row["model_name"], row["model_version"], "--output", "audit")
    monkeypatch.chdir("audit")
    assert Path("params.yaml").read_bytes() == trained_params
    assert json.loads(Path("lineage.json").read_text(encoding="utf-8"))["run_id"] == row["run_id"]
    rows = pd.read_csv("training_rows.csv", float_precision="round_trip")
    assert rows["id"].tolist() == FIRST["coil_id"].tolist()
    np.testing.assert_array_equal(rows[list(FIRST.select_dtypes("number"))], FIRST.select_dtypes("number"))
    options = ("--model", "model.npz", "--risk", row["risk"], "--output", "again.csv")
    run_program("screen", "../coils.csv", "../parts.csv", *options)
    again = pd.read_csv("again.csv", dtype=str)
    pd.testing.assert_frame_equal(again.drop(columns="screened_at"), verdicts.drop(columns="screened_at"))


def test_unpack_overwrites_nothing_and_detects_changed_rows(plant):
    with pytest.raises(UserError, match="not empty"):
        api.unpack_model("edge", 1, "data")
    ALL.to_parquet(next(plant.glob("mlruns/edge/*/artifacts/samples.parquet")))
    with pytest.raises(UserError, match="not the file that version 1 was trained on"):
        api.unpack_model("edge", 1, "audit")
    assert not Path("audit").exists()


def test_results_and_exports_name_the_version_and_runs_name_their_data(plant):
    with api.registry("edge") as registry:
        version = registry.get_version(1)
        registry.export(1, Path("edge.npz"))
        run = registry.client.get_run(version.run_id)
        [family_run] = registry.client.search_runs([run.info.experiment_id], "tags.level = 'family'")
    parts = pd.DataFrame({"edge_strain": [0.4], "risk": ["high"]})
    verdicts = api.screen(COILS, parts)
    assert (set(verdicts["part_risk"]), set(verdicts["risk"])) == ({"high"}, {0.05})
    for results in (api.predict(COILS), api.predict(COILS, "edge.npz"), api.rank_tests(COILS), verdicts):
        names = results[list(LINEAGE_COLUMNS)].drop_duplicates().to_numpy().tolist()
        assert names == [["edge-fracture", "1", version.run_id]]
    for logged in (run, family_run):
        assert [x.dataset.digest for x in logged.inputs.dataset_inputs] == [version.tags["data_hash"]]
        assert logged.data.params["features"] == ", ".join(api.load("edge").input_names)
        assert logged.data.params["grouping"] == "coil"
    assert version.tags["dirty"] == "true"  # Its params.yaml was edited after the commit.


def test_a_row_lists_each_model_that_was_used(plant):
    model = api.load("edge")
    models = [attach_registration(model, Registration(name, "3", f"run-{name}")) for name in "ab"]
    columns = join_lineage_values(models, np.array([[1, 0], [1, 1], [0, 0], [0, 1], [1, 1]], dtype=bool))
    assert list(columns["model_name"]) == ["a", "a; b", "", "b", "a; b"]
    assert list(columns["run_id"])[:2] == ["run-a", "run-a; run-b"]


@pytest.mark.parametrize(
    ("path", "is_dirty"),
    [
        ("dvc.lock", False),
        ("verdicts.csv", False),
        ("data/edge/~$lab.xlsx", False),
        ("data/edge/lab.csv", True),
        ("data/edge/new.csv", True),
        ("data/edge/ignored.csv", True),
        ("params.yaml", True),
    ],
)
def test_a_commit_is_dirty_unless_it_holds_the_params_and_data(tmp_path, path, is_dirty):
    (tmp_path / "data/edge").mkdir(parents=True)
    for name in ("params.yaml", "dvc.lock", "data/edge/lab.csv"):
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_bytes(b"ignored.csv")
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for arguments in (["init"], ["add", "--all"], [*identity, "commit", "--message", "Start"]):
        run_command(tmp_path, "git", *arguments)
    (tmp_path / path).write_bytes(b"edited")
    commit = run_command(tmp_path, "git", "rev-parse", "HEAD").strip()
    assert read_git_state(Workspace(tmp_path), "data/edge") == (commit, is_dirty)
