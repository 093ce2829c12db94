import pytest

from tests.tracking.plants import ALL, create_plant, retrain
from tests.workspaces import copy_workspace, run_stages


@pytest.fixture(scope="session")
def original_plant(tmp_path_factory):
    """A workspace whose champion, version 1, was trained on FIRST. Never change it."""
    root = create_plant(tmp_path_factory.mktemp("tracking") / "plant")
    retrain(root=root)
    return root


@pytest.fixture(scope="session")
def original_grown_plant(original_plant, tmp_path_factory):
    """That workspace after training on ALL, before the gates and `publish`. Never change it."""
    root = copy_workspace(original_plant, tmp_path_factory.mktemp("tracking") / "plant")
    ALL.to_csv(root / "data/edge/lab.csv", index=False)
    run_stages(root, prefix="edge")
    return root


@pytest.fixture
def plant(original_plant, tmp_path, monkeypatch):
    """A copy of `original_plant`, as the current directory."""
    monkeypatch.chdir(root := copy_workspace(original_plant, tmp_path / "plant"))
    return root


@pytest.fixture
def grown_plant(original_grown_plant, tmp_path, monkeypatch):
    """A copy of `original_grown_plant`, as the current directory."""
    monkeypatch.chdir(root := copy_workspace(original_grown_plant, tmp_path / "plant"))
    return root
