"""Models outside the workspace: served and exported."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

from formability import api
from formability.errors import UserError
from tests.workspaces import build_serve_command, edit_params, find_free_port, run_command, start_process


def test_a_served_champion_gives_the_results_of_the_commands(workspace):
    rows, port = pd.read_csv("work/panel/designs.csv").select_dtypes("number").head(20), find_free_port()
    expected, column = api.classify(rows), rows.columns[1]

    def send_request(frame):
        body = {"dataframe_split": json.loads(frame.to_json(orient="split", index=False))}
        return requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)

    with start_process(workspace, *build_serve_command("panel-formability", port), port=port):
        pd.testing.assert_frame_equal(pd.DataFrame(send_request(rows).json()["predictions"]), expected)
        for bad in (rows.drop(columns=column), rows.assign(**{column: "high"})):
            response = send_request(bad)
            assert response.status_code == 400 and column in response.text
        # The model must see a column that its signature does not list.
        other_steel = rows.drop(columns="n_value", errors="ignore").assign(**{"n-Wert": 0.1})
        classes = pd.DataFrame(send_request(other_steel).json()["predictions"])["formability_class"]
        assert set(classes) == {"cannot assess"}


def test_a_verdict_names_the_models_of_its_own_part(workspace):
    coils = pd.read_csv("data/edge/demo.csv").drop(columns="fracture_strain")[:1].assign(thickness_mm=0.8)
    design = pd.read_csv("work/panel/designs.csv").filter(regex="_mm$").drop(columns="thickness_mm")[:1]
    edit_params(workspace, {"screen.max_panel_simulations": 0})
    verdicts = api.screen(coils, pd.concat([pd.DataFrame({"edge_strain": [0.3]}), design]))
    assert verdicts["model_name"].tolist() == ["edge-fracture", "edge-fracture; panel-formability"]
    assert verdicts["model_version"].tolist() == ["1", "1; 1"]
    assert api.screen(coils, design)["run_id"].tolist() == api.classify(api.sample(1))["run_id"].tolist()


def test_a_bundle_predicts_where_there_is_no_store(plant, tmp_path, monkeypatch):
    coils = pd.read_csv("data/edge/lab.csv")
    expected = api.predict(coils)
    run_command(plant, "formability", "models", "export", "edge", "--output", tmp_path / "edge.npz")
    monkeypatch.chdir(tmp_path)
    pd.testing.assert_frame_equal(api.predict(coils, "edge.npz"), expected)
    with pytest.raises(UserError, match="dvc repro"):
        api.predict(coils)
    with pytest.raises(UserError, match="edge task's model"):
        api.classify(coils, "edge.npz")


class MaliciousObject:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_a_bundle_never_runs_code_from_it(tmp_path):
    payload = MaliciousObject(tmp_path / "executed")
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(payload))
    np.savez(tmp_path / "array.npz", content=np.array([payload]))
    for name in ("pickle.npz", "array.npz"):
        with pytest.raises(UserError, match="not a model bundle"):
            api.load("edge", tmp_path / name)
    assert not payload.path.exists()
