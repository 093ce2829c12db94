"""Recovery from the files that a killed DVC leaves truncated."""

import sys

import pytest
import yaml
from dvc.repo import Repo

from formability.pipeline.recovery import DAMAGED_FILE, RWLOCK_FILE, repair_dvc_files
from formability.pipeline.repository import initialise_repository
from tests.workspaces import parse_run_stages, run_command

# The real stages are slow, and `formability-stage` in the file is what marks a workspace.
PIPELINE = {
    "stages": {
        name: {
            "desc": "In place of formability-stage",
            "cmd": f"git hash-object {source} > {name}.txt",
            "deps": [source],
            "params": ["seed"],
            "outs": [f"{name}.txt"],
        }
        for name, source in (("first", "data/lab.csv"), ("second", "first.txt"))
    }
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A workspace whose two stages have run."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/lab.csv").write_text("rm\n400\n", encoding="utf-8")
    (tmp_path / "params.yaml").write_text("seed: 1\n", encoding="utf-8")
    (tmp_path / "dvc.yaml").write_text(yaml.safe_dump(PIPELINE), encoding="utf-8")
    initialise_repository(tmp_path)
    monkeypatch.chdir(tmp_path)
    with Repo() as repository:
        repository.reproduce()
    return tmp_path


def test_dvc_repro_recovers_from_emptied_files_and_reruns_nothing(root):
    """Runs the installed formability.pth."""
    expected = (root / "dvc.lock").read_bytes()
    (root / "dvc.lock").write_bytes(b"")
    (root / RWLOCK_FILE).write_bytes(b"")
    output = run_command(root, "dvc", "repro")
    assert "dvc.lock was incomplete" in output and parse_run_stages(output) == set()
    assert (root / "dvc.lock").read_bytes() == expected


def test_only_dvc_in_a_workspace_is_affected(root):
    (root / "dvc.lock").write_bytes(b"")
    script = "import sys; print('formability' in sys.modules)"
    assert run_command(root, sys.executable, "-c", script).strip() == "False"
    (root / "dvc.yaml").write_text("stages: {}\n", encoding="utf-8")
    run_command(root, "dvc", "--version")
    assert (root / "dvc.lock").read_bytes() == b""


def test_a_lock_file_cut_at_any_length_is_restored_or_usable(root):
    path = root / "dvc.lock"
    complete = path.read_bytes()
    repair_dvc_files(root)
    snapshot = (root / ".dvc/tmp/dvc.lock.complete").read_bytes()
    restored_count = 0
    for length in [*range(0, len(complete), 41), complete.index(b"  second:"), len(complete) - 2]:
        path.write_bytes(complete[:length])
        (root / ".dvc/tmp/dvc.lock.complete").write_bytes(snapshot)
        repair_dvc_files(root)
        if path.read_bytes() == complete:
            assert (root / DAMAGED_FILE).read_bytes() == complete[:length]
            restored_count += 1
            continue
        with Repo() as repository:
            repository.reproduce()
        assert path.read_bytes() == complete
    assert restored_count > 10


def test_a_merge_conflict_and_a_file_that_dvc_is_writing_are_kept(root, monkeypatch):
    path = root / "dvc.lock"
    path.write_bytes(conflict := b"<<<<<<< HEAD\n" + path.read_bytes())
    repair_dvc_files(root)
    assert path.read_bytes() == conflict

    monkeypatch.setattr("dvc.lock.DEFAULT_TIMEOUT", 0.01)
    with Repo() as repository, repository.lock:
        path.write_bytes(b"")
        repair_dvc_files(root)
        assert path.read_bytes() == b""


def test_an_excel_lock_file_changes_nothing_for_dvc_or_git(root):
    with Repo() as repository:
        repository.stage.add(name="read", cmd="git --version > read.txt", deps=["data"], outs=["read.txt"])
        repository.reproduce()
    (root / "data/~$lab.xlsx").write_bytes(b"user")
    with Repo() as repository:
        assert repository.status() == {}
    assert run_command(root, "git", "status", "--porcelain", "data") == ""
