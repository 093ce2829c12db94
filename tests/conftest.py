import multiprocessing
import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from formability.process import set_single_threaded
from tests.workspaces import SMALL, build_windows_variables, copy_workspace, edit_params, run_command

set_single_threaded()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With --forbid-skips, report a skipped test as failed."""
    report = yield
    if report.skipped and item.config.getoption("forbid_skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --forbid-skips: {report.longrepr}"
    return report


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail a test that would be skipped.")
    parser.addoption(
        "--emulate-windows", action="store_true", help="Spawn workers, and write output in cp1252."
    )


def pytest_configure(config):
    """With --emulate-windows, apply the emulation to this process and to those that it starts."""
    if config.getoption("emulate_windows"):
        multiprocessing.set_start_method("spawn", force=True)
        os.environ.update(build_windows_variables())


@pytest.fixture(scope="session")
def shared_data():
    """Other people's data, which lies beside the project and never in it."""
    if not SHARED_DATA.parent.is_dir():
        pytest.skip("no ../shared beside the project")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def no_outside_store():
    """A developer's own server must never receive test runs."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def trained_original(tmp_path_factory, worker_id):
    """Both demos on small params, through the real `dvc repro`, once for all workers. Never change it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "Prüf stand"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            run_command(root.parent, "formability", "init", root.name)
            edit_params(root, SMALL)
            run_command(root, "dvc", "repro")
    assert (root / "reports/report.html").exists(), "the shared workspace failed to train"
    return root


@pytest.fixture
def workspace(trained_original, tmp_path, monkeypatch):
    """A copy of it, as the current directory."""
    root = copy_workspace(trained_original, tmp_path / "copy")
    monkeypatch.chdir(root)
    return root
