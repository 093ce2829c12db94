"""Stores that are deleted, oddly placed or closed to the user."""

import os
import shutil
import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import mlflow.cli
import mlflow.pyfunc
import pandas as pd
import pytest
from mlflow import MlflowClient

from formability import api
from formability.errors import UserError
from formability.tracking.location import locate_store
from formability.tracking.ui import serve_ui
from formability.workspace import Workspace
from tests.tracking.plants import ALL, FIRST, get_failed_gates, retrain
from tests.workspaces import count_store_rows, find_free_port, run_command


def get_registry_state():
    with api.registry("edge") as registry:
        row_counts = [registry.load(version).card.row_count for version in registry.versions()]
        return registry.aliases(), registry.history(), row_counts


def delete_artifacts(root):
    for name in ("mlruns", ".cache", ".git/formability"):
        shutil.rmtree(root / name)


def test_git_clean_loses_neither_the_history_nor_a_rollback(grown_plant):
    retrain()
    with api.registry("edge") as registry:
        registry.rollback("not audited")
    state, predictions = get_registry_state(), api.predict(ALL)
    run_command(grown_plant, "git", "clean", "-xfd")
    assert not Path("mlflow.db").exists() and not Path("mlruns").exists()
    pd.testing.assert_frame_equal(api.predict(ALL), predictions, check_exact=True)
    assert retrain(ALL)["champion"]["version"] == 1 and get_registry_state() == state


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_an_empty_store_never_replaces_the_backup(plant, monkeypatch, has_hard_links):
    def refuse_link(*args, **kwargs):
        raise OSError

    if not has_hard_links:
        monkeypatch.setattr("os.link", refuse_link)
    shutil.rmtree(".git/formability")  # As in a workspace of an earlier release
    state = get_registry_state()
    run_command(plant, "git", "clean", "-xfd")
    Path("mlflow.db").touch()
    assert get_registry_state() == state


def test_git_clean_keeps_a_change_made_in_mlflow(plant):
    get_registry_state()
    with api.registry("edge") as registry:
        client = MlflowClient(registry.client.tracking_uri)
    client.set_registered_model_alias("edge-fracture", "audited", "1")
    run_command(plant, "git", "clean", "-xfd")
    assert get_registry_state()[0] == {"champion": 1, "audited": 1}


def test_lost_artifacts_of_the_present_study_are_stored_again(plant):
    predictions, counts = api.predict(ALL), count_store_rows(plant)
    delete_artifacts(plant)
    with pytest.raises(UserError, match="version 1 of edge-fracture are lost"):
        api.predict(ALL)
    assert retrain()["champion"]["version"] == 1 and count_store_rows(plant) == counts
    pd.testing.assert_frame_equal(api.predict(ALL), predictions)
    directories = [path.parent for path in plant.glob("mlruns/edge/models/*/artifacts/MLmodel")]
    assert len(directories) == counts["models"] and api.unpack_model("edge", 1, "audit") == []
    assert all(len(mlflow.pyfunc.load_model(str(path), True).predict(FIRST[:2])) == 2 for path in directories)


def test_a_champion_without_files_is_replaced_only_by_hand(grown_plant):
    delete_artifacts(grown_plant)
    publication = retrain()
    assert get_failed_gates(publication) == {"champion loads"} and publication["champion"]["version"] == 1
    with api.registry("edge") as registry:
        assert registry.promote(reason="the disk failed") == 2
        with pytest.raises(UserError, match="are lost"):
            registry.rollback()
    assert set(api.predict(ALL)["model_version"]) == {"2"}


def test_a_relative_uri_names_the_workspace_store_from_a_subdirectory(grown_plant, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    monkeypatch.chdir("data")
    assert retrain(root=grown_plant)["champion"]["version"] == 2
    assert set(api.predict(ALL)["model_name"]) == {"edge-fracture"} and not Path("mlflow.db").exists()
    monkeypatch.setattr("formability.tracking.store.open_store", None)  # The cache must answer.
    assert set(api.predict(ALL)["model_version"]) == {"2"}


def test_url_characters_in_the_path_do_not_misplace_the_store(grown_plant, monkeypatch):
    monkeypatch.chdir(root := grown_plant.rename(grown_plant.with_name("Werk Süd 50%25 %41 #2 why?")))
    assert retrain()["champion"]["version"] == 2 and get_registry_state()[2] == [len(FIRST), len(ALL)]
    assert list(root.parent.iterdir()) == [root]


def test_the_store_path_keeps_a_link_as_a_mapped_drive_must_be_kept(tmp_path):
    (tmp_path / "share").mkdir()
    (tmp_path / "drive").symlink_to(tmp_path / "share")
    assert locate_store(Workspace(tmp_path / "drive")).database == tmp_path / "drive/mlflow.db"


@contextmanager
def serve_status(status):
    """Yield the URI of a server that answers every request with `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://anna:secret@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("status", "hint"), [(401, "MLFLOW_TRACKING_PASSWORD"), (403, "permission"), (404, "server's log")]
)
def test_a_refusal_is_not_reported_as_a_stopped_server(tmp_path, monkeypatch, status, hint):
    monkeypatch.chdir(tmp_path)
    with serve_status(status) as uri, pytest.raises(UserError, match=hint) as error:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        api.load("edge")
    assert "Start the server" not in str(error.value) and "secret" not in str(error.value)


def test_links_name_the_port_of_the_pages_only_while_they_run(plant, monkeypatch):
    addresses, port = [api.describe_models()["mlflow"]], find_free_port()

    def listen(arguments):
        with socket.create_server(("127.0.0.1", int(arguments[arguments.index("--port") + 1]))):
            addresses.append(api.describe_models()["mlflow"])

    monkeypatch.setattr(mlflow.cli, "cli", listen)
    monkeypatch.setattr("os.environ", dict(os.environ))
    serve_ui(Workspace.find(), port)
    with socket.create_server(("127.0.0.1", port)):  # Another program
        addresses.append(api.describe_models()["mlflow"])
        with pytest.raises(UserError, match="in use"):
            serve_ui(Workspace.find(), port)
    assert addresses == [None, f"http://127.0.0.1:{port}", None]
