"""`formability monitor` on the champions of a stored workspace."""

import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from typer.testing import CliRunner

from formability import api
from formability.cli.main import program
from formability.edge.demo import generate_demo_table
from formability.errors import UserError
from tests.lifecycle.plants import train_task


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("monitor")
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format-2.tar.xz", directory, filter="data")
    with chdir(directory):
        yield directory


def run_program(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False).output


def test_lab_results_are_written_worst_first_and_logged(root):
    results = generate_demo_table()[:12].assign(rm_0=lambda table: table["rm_0"] + 1)
    results.loc[7, "fracture_strain"], results.loc[2, "fracture_strain"] = 0.05, np.nan
    results.to_csv("march.csv", index=False)
    run_id = run_program("monitor", "march.csv", "--output", "checked.csv").split()[-1].rstrip(".")
    checked = pd.read_csv("checked.csv")
    assert checked["finding"].iloc[[0, -1]].tolist() == ["below the lower bound", "incomplete"]
    assert checked["measured"][0] == checked["fracture_strain"][0] == 0.05
    client = MlflowClient(f"sqlite:///{root / 'mlflow.db'}")
    run = client.get_run(run_id)
    assert run.data.metrics["monitor.mae"] == pytest.approx(checked["error"].abs().mean(), abs=1e-5)
    assert run.data.params["model_version"] == str(checked["model_version"][0])
    assert {file.path for file in client.list_artifacts(run_id)} == {"results.csv", "summary.txt"}


def test_press_outcomes_are_compared_with_a_directory_of_screen_results(root):
    coils = generate_demo_table()[:4].drop(columns="fracture_strain")
    coils.to_csv("coils.csv", index=False)
    pd.DataFrame({"part": ["Arm", "Hub"], "edge_strain": [0.02, 1.9]}).to_csv("parts.csv", index=False)
    run_program("screen", "coils.csv", "parts.csv", "--output", "verdicts/week 1.xlsx")
    coil_id = coils.iloc[1, 0]
    log = f"Bund;Teil;Befund\n{coil_id};Hub;Riss\n{coil_id.lower()};ARM;Riß\n"
    Path("verdicts/press.csv").write_text(log, encoding="utf-8")
    output = run_program("monitor", "verdicts/press.csv", "--verdicts", "verdicts", "-o", "press.xlsx")
    assert output.startswith("1 of the 1 rows that got `run` cracked") and "Logged to MLflow" in output
    first = pd.read_excel("press.xlsx", engine="openpyxl").iloc[0]
    assert (first["Teil"], first["finding"], first["model_name"]) == (
        "ARM",
        "cracked after run",
        "edge-fracture",
    )
    with pytest.raises(UserError, match="never overwritten"):
        run_program("monitor", "verdicts/press.csv", "--verdicts", "verdicts", "-o", "verdicts/week 1.xlsx")


def test_a_result_of_classify_with_an_outcome_column_is_scored_on_that_column(root):
    run_program("classify", "panel-rows.csv", "--output", "classes.csv")
    classes = pd.read_csv("classes.csv")
    is_safe = classes["formability_class"] == "safe"
    is_cracked = (classes["formability_class"] == "cracked") | (classes.index == is_safe[::-1].idxmax())
    report = api.check_up(classes.assign(Cracked=np.where(is_cracked, "yes", "no")))
    assert (report.task, report.cracked_called_safe) == ("panel", 1)
    assert report.frame.index[0] == is_safe[::-1].idxmax() and report.accuracy == 1 - 1 / len(classes)


def test_own_panel_results_leave_out_training_rows_and_show_drift_without_a_store(tmp_path, monkeypatch):
    def generate_designs(seed, low_mm=5):
        depth_mm, radius_mm = np.random.default_rng(seed).uniform([low_mm, 2], [15, 8], (150, 2)).T.round(3)
        classes = np.where(depth_mm - radius_mm > 5, "cracked", "safe")
        return pd.DataFrame({"depth_mm": depth_mm, "neck_length_mm": radius_mm, "formability_class": classes})

    monkeypatch.chdir(tmp_path)
    generate_designs(0).to_csv("designs.csv", index=False)
    study = {"tuning": "none", "split": {"outer": 2}, "families": {"xgb": {}}, "candidates": ["xgb"]}
    params = {"data": "designs.csv", "inputs": ["depth_mm", "neck_length_mm"], **study}
    model = train_task(tmp_path, "panel", params, ["ingest", "split", "usage"])[1]
    steady = api.check_up(pd.concat([generate_designs(0), generate_designs(1)]), model)
    assert (steady.rows, steady.errors_grew, steady.drifted_inputs) == (150, False, [])

    model.save(tmp_path / "panel.npz")
    swapped = generate_designs(2, low_mm=9).replace({"safe": "cracked", "cracked": "safe"})
    swapped.to_csv("new.csv", index=False)
    output = run_program("monitor", "new.csv", "--model", "panel.npz")
    assert all(
        text in output for text in ("rely on `safe`", "worse than chance", "Drift: depth_mm.", "Not logged")
    )
