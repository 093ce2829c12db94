"""The real DVC and a real MLflow store."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

from formability.errors import UserError
from formability.pipeline.main import run_stage
from formability.workspace import Workspace
from formability.yaml_files import read_yaml
from scripts.write_pipeline import ROOT, format_repository_pipeline
from tests.workspaces import count_store_rows, edit_params, parse_run_stages, run_command, run_stages

ALWAYS = {"check", "gate", "publish", "report"}
PYFUNC_SCRIPT = """
import mlflow, pandas as pd
mlflow.set_tracking_uri("sqlite:///mlflow.db")
for name, file in (("edge-fracture", "data/edge/demo.csv"), ("panel-formability", "work/panel/designs.csv")):
    mlflow.pyfunc.load_model(f"models:/{name}@champion").predict(pd.read_csv(file)).to_csv(f"{name}.csv")
"""
SERIAL_SCRIPT = """
from pathlib import Path
from formability.process import set_single_threaded
from tests.workspaces import run_stages
set_single_threaded()
run_stages(Path(), until="panel_evaluate")
"""


def test_the_repository_has_the_stages_of_a_workspace():
    assert (ROOT / "dvc.yaml").read_text() == format_repository_pipeline(), (
        "run python -m scripts.write_pipeline"
    )


def test_an_edit_marks_only_the_stages_that_import_the_module(tmp_path):
    shutil.copytree(ROOT / "src/formability", tmp_path / "formability")
    for file in ("dvc.yaml", "params.yaml"):
        shutil.copy(ROOT / file, tmp_path)

    def read_stamps():
        run_command(
            tmp_path,
            sys.executable,
            "-m",
            "scripts.stamp_code",
            PYTHONPATH=os.pathsep.join(map(str, (tmp_path, ROOT))),
        )
        return {(file.stem, file.read_text()) for file in tmp_path.glob("work/code/*")}

    history = [read_stamps()]

    def find_stages_marked_by(module):
        with (tmp_path / "formability" / module).open("a") as file:
            file.write("# edited\n")
        history.append(read_stamps())
        return {stage for stage, _ in history[-1] - history[-2]}

    assert find_stages_marked_by("learning/families/svr.py") == {
        "tune_edge_svr",
        "train_edge_svr",
        "challengers_edge",
        "figures_edge",
    }
    assert "simulate_panel" in find_stages_marked_by("simulation/section/kernels/contact.py")
    assert find_stages_marked_by("app/server.py") == set()


def test_a_copied_workspace_gives_equal_results_through_pyfunc_and_the_commands(workspace):
    run_command(workspace, "formability", "predict", "data/edge/demo.csv", "--output", "coils.csv")
    run_command(workspace, "formability", "classify", "work/panel/designs.csv", "--output", "panels.csv")
    run_command(workspace, sys.executable, "-c", PYFUNC_SCRIPT)
    for name, output in (("edge-fracture", "coils.csv"), ("panel-formability", "panels.csv")):
        served = pd.read_csv(f"{name}.csv", index_col=0)
        pd.testing.assert_frame_equal(
            pd.read_csv(output)[served.columns], served, atol=1e-6, check_dtype=False
        )


def test_every_split_is_a_nested_run_with_params_metrics_predictions_and_a_model(trained_original):
    client = MlflowClient(f"sqlite:///{trained_original / 'mlflow.db'}")
    runs = {
        run.info.run_name: run
        for run in client.search_runs([client.get_experiment_by_name("edge").experiment_id])
    }
    assert len(runs) == 1 + 3 * (1 + 5)
    split, family = runs["svr-02"], runs["svr"]
    assert split.data.tags["mlflow.parentRunId"] == family.info.run_id
    assert {"mae", "r2", "rmsre", "max_error"} <= split.data.metrics.keys() and "C" in split.data.params
    assert [file.path for file in client.list_artifacts(split.info.run_id)] == ["predictions.csv"]
    assert len(client.get_run(split.info.run_id).outputs.model_outputs) == 1
    reported = json.loads((trained_original / "reports/edge/metrics.json").read_text())["families"]["svr"][
        "mae"
    ]
    errors = pd.Series([runs[f"svr-0{number}"].data.metrics["mae"] for number in range(1, 6)])
    assert (errors.mean(), errors.std()) == pytest.approx((reported["mean"], reported["sd"]))


def test_only_what_a_change_touches_runs_again(workspace):
    counts, lock = count_store_rows(workspace), Path("dvc.lock").read_bytes()
    assert parse_run_stages(run_command(workspace, "dvc", "repro")) == ALWAYS
    assert (count_store_rows(workspace), Path("dvc.lock").read_bytes()) == (counts, lock)

    edit_params(workspace, {"edge.families.svr": {"C": {"low": 0.01, "high": 1}}, "panel.margin": 0.1})
    after_svr = {"edge_tune@svr", "edge_train@svr", "edge_challengers", "edge_evaluate"}
    assert parse_run_stages(run_command(workspace, "dvc", "repro", "edge_evaluate", "panel_ingest")) == {
        "check",
        "panel_ingest",
        *after_svr,
    }


def test_a_lock_file_that_a_kill_emptied_retrains_nothing(workspace):
    counts = count_store_rows(workspace)
    Path("dvc.lock").write_bytes(b"")
    steps = {
        name.partition("@")[0].rpartition("_")[2]
        for name in parse_run_stages(run_command(workspace, "dvc", "repro"))
    }
    assert "evaluate" in steps and not steps & {"tune", "train"}
    assert count_store_rows(workspace) == counts


def test_dvc_shows_summary_metrics_data_plots_and_the_champion(workspace):
    table = run_command(workspace, "dvc", "metrics", "show")
    families = json.loads(Path("reports/edge/metrics.json").read_text(encoding="utf-8"))
    mae = families["families"][families["champion"]]["mae"]["mean"]
    assert max(map(len, table.splitlines())) <= 120 and "cracked_called_safe" in table
    assert str(round(mae, 5)) in table

    plots = json.loads(run_command(workspace, "dvc", "plots", "show", "--json"))
    assert "errors" not in plots and "reports/edge/figures/parity-gp.png" in plots["data"]
    for name in ("edge/plots/parity", "panel/plots/confusion", "panel/plots/roc"):
        assert plots["data"][f"reports/{name}.csv"][0]["content"]["data"]["values"]

    artifact = read_yaml(workspace / "dvc.yaml")["artifacts"]["edge-fracture"]
    assert Path(artifact["path"]).read_bytes() == Path("work/edge/best.npz").read_bytes()


def test_mlflow_run_refills_a_deleted_store(workspace):
    counts = count_store_rows(workspace)
    Path("mlflow.db").unlink()
    shutil.rmtree("mlruns")
    shutil.rmtree(".git/formability")  # The backup, from which the store would be restored
    run_command(workspace, "mlflow", "run", ".", "--env-manager", "local", "-P", "task=edge", "-P", "seed=0")
    assert count_store_rows(workspace) == {**counts, "runs": counts["runs"] + 1}  # MLflow's own


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge.families.svr": {"C": {"low": 2, "high": 1}}}, "edge.families.svr.C"),
        ({"panel.features.screw.punch_radius_mm": [1, 9]}, "does not fit"),
        ({"edge.data": "data/missing.csv"}, "data/missing.csv"),
    ],
)
def test_the_first_stage_refuses_bad_params(trained_original, tmp_path, change, message):
    shutil.copytree(trained_original / "data", tmp_path / "data")
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copy(trained_original / name, tmp_path)
    edit_params(tmp_path, change)
    with pytest.raises(UserError, match=message):
        run_stage(Workspace(tmp_path), "check", "edge", "panel")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge.tunning": "once"}, 'Did you mean "tuning"'),
        ({"edge.target": "ductility"}, "ductility"),
    ],
)
def test_bad_params_stop_the_run_and_leave_the_results_whole(workspace, change, message):
    def read_results():
        return {
            file: file.read_bytes()
            for directory in ("work/edge", "reports")
            for file in Path(directory).rglob("*.*")
        }

    before = read_results()
    edit_params(workspace, change)
    assert message in run_command(workspace, "dvc", "repro", succeeds=False)
    assert read_results() == before


def test_the_number_of_workers_changes_no_result(workspace):
    files = [Path("reports", task, "metrics.json") for task in ("edge", "panel")]
    before = [file.read_bytes() for file in files]
    edit_params(workspace, {"compute.workers": 1})
    run_command(
        workspace,
        sys.executable,
        "-c",
        SERIAL_SCRIPT,
        PYTHONPATH=os.pathsep.join(map(str, (ROOT / "src", ROOT))),
    )
    assert [file.read_bytes() for file in files] == before


def test_the_report_leads_with_the_result_escapes_text_and_works_offline(workspace):
    metadata = Path("work/edge/metadata.json")
    metadata.write_text(
        json.dumps({**json.loads(metadata.read_text()), "notes": ["<script>alert(1)</script>"]})
    )
    run_stages(workspace, prefix="report")
    report = Path("reports/report.html").read_text(encoding="utf-8")
    assert report.index("Not for production") < report.index("Data quality") < report.index("Other data")
    assert "&lt;script&gt;" in report and "<script" not in report
    markup = re.sub(r"base64,[\w+/=]+", "", report)
    assert "Model card" in markup and not re.search(r"https?:|url\(|@import|(src|href)=\"(?!data:|#)", markup)
    assert report.count("data:image/png") == len(list(Path("reports").glob("*/figures/*.png")))
