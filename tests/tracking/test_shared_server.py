"""Two workspaces on one real MLflow server, which proxies their artifacts."""

import pandas as pd
import pytest

from formability import api
from formability.errors import UserError
from formability.workspace import Workspace
from tests.tracking.plants import ALL, FIRST, create_plant, retrain
from tests.workspaces import copy_workspace, find_free_port, start_process


def test_two_workspaces_keep_their_own_champions(plant, original_grown_plant, tmp_path, monkeypatch):
    other, port = create_plant(tmp_path / "Werk Süd", ALL[100:]), find_free_port()
    local_predictions = api.predict(ALL)["prediction"]
    (server_directory := tmp_path / "server").mkdir()
    (plant / "mlflow.db").unlink()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    with pytest.raises(UserError, match="Start the server"):
        retrain()

    def load_champion(directory):
        monkeypatch.chdir(directory)
        return api.load("edge").card

    command = ("mlflow", "server", "--backend-store-uri", "sqlite:///team.db", "--port", port, "--workers", 1)
    with start_process(server_directory, *command, port=port):
        names = [retrain(root=plant)["model"]]
        assert load_champion(server_directory).row_count == len(FIRST)  # Outside a workspace: the only one
        names.append(retrain(root=other)["model"])
        assert names == [f"edge-fracture.{Workspace(root).params.workspace_id}" for root in (plant, other)]
        with pytest.raises(UserError, match="several workspaces"):
            load_champion(server_directory)
        assert [load_champion(root).row_count for root in (other, plant)] == [len(ALL) - 100, len(FIRST)]
        pd.testing.assert_series_equal(api.predict(ALL)["prediction"], local_predictions, check_exact=True)
        assert len(list(server_directory.glob("mlartifacts/*/models/*/artifacts/registration.json"))) == 2
        assert api.unpack_model(names[1], 1, "audit") == []
        assert len(pd.read_csv("audit/training_rows.csv")) == len(ALL) - 100

        with monkeypatch.context() as patch:  # The server confirms the cached champion in one request.
            patch.setattr("formability.tracking.store.open_store", None)
            assert load_champion(plant).registration.model_version == "1"
        clone = copy_workspace(original_grown_plant, tmp_path / "clone")
        assert retrain(root=clone)["champion"]["version"] == 2
        assert [load_champion(root).registration.model_version for root in (plant, other)] == ["2", "1"]
    with pytest.raises(UserError, match="Start the server"):  # It may have been rolled back meanwhile.
        load_champion(plant)
