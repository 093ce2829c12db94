"""`formability upgrade` on the files that format 1 wrote."""

import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from formability.config.params import FORMAT_VERSION
from formability.errors import UserError
from formability.pipeline import stages
from formability.pipeline.creation import create_workspace
from formability.pipeline.main import run_stage
from formability.pipeline.upgrade import upgrade_workspace
from formability.workspace import Workspace
from tests.workspaces import edit_params, run_command

STORED = Path(__file__).parents[1] / "stored"
OWN_STAGE = {"cmd": "python copy_report.py", "deps": ["reports/report.html"]}


@pytest.fixture
def old_root(tmp_path):
    with tarfile.open(STORED / "format-1.tar.xz") as archive:
        archive.extract("params.yaml", tmp_path, filter="data")
    with (tmp_path / "params.yaml").open("r+", encoding="utf-8") as file:
        text = file.read().replace("id: null", "id: No").replace("risk: 0.05", "risk: 0.1  # Agreed with QA")
        file.seek(0)
        file.write(text)
    pipeline = yaml.safe_load((STORED / "format-1-dvc.yaml").read_text())
    pipeline["stages"]["copy_report"] = OWN_STAGE
    (tmp_path / "dvc.yaml").write_text(yaml.safe_dump(pipeline, sort_keys=False))
    (tmp_path / "data/edge").mkdir(parents=True)
    (tmp_path / "data/edge/demo.csv").touch()
    return tmp_path


def read_files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_upgrade_keeps_values_comments_own_stages_and_a_backup(old_root):
    old_params, old_files = Workspace(old_root).params, read_files(old_root)
    backups = upgrade_workspace(Workspace(old_root))
    assert {path: backup.read_bytes() for path, backup in backups.items()} == {
        path: old_files[path] for path in (old_root / "dvc.yaml", old_root / "params.yaml")
    }
    params = Workspace(old_root).params
    assert params == old_params.model_copy(update={"format_version": FORMAT_VERSION})
    assert params.workspace_id is None  # Its models on a server keep their names.
    assert (params.edge.id, params.screen.risk) == ("No", 0.1)
    text = (old_root / "params.yaml").read_text(encoding="utf-8")
    assert "# Agreed with QA" in text and "confirmed_outliers: []" in text
    assert yaml.safe_load((old_root / "dvc.yaml").read_text())["stages"]["copy_report"] == OWN_STAGE
    run_stage(Workspace(old_root), "check", "edge", "panel")


def test_a_second_upgrade_changes_nothing(old_root):
    upgrade_workspace(Workspace(old_root))
    files = read_files(old_root)
    assert upgrade_workspace(Workspace(old_root)) == {} and read_files(old_root) == files


@pytest.mark.parametrize("restored_name", ["params.yaml", "dvc.yaml"])
def test_an_interrupted_upgrade_is_detected_and_completed(old_root, restored_name):
    backups = upgrade_workspace(Workspace(old_root))
    shutil.copy(backups[old_root / restored_name], old_root)
    command = yaml.safe_load((old_root / "dvc.yaml").read_text())["stages"]["check"]["cmd"].split()[1:]
    with pytest.raises(UserError, match="formability upgrade"):
        run_stage(Workspace(old_root), *command)
    assert list(upgrade_workspace(Workspace(old_root))) == [old_root / restored_name]


def test_every_stage_of_format_1_names_the_upgrade(old_root):
    for name, stage in yaml.safe_load((STORED / "format-1-dvc.yaml").read_text())["stages"].items():
        with pytest.raises(UserError, match="formability upgrade"):
            run_stage(Workspace(old_root), *stage.get("do", stage)["cmd"].split()[1:])
        assert not (old_root / "work").exists(), name


def test_upgrade_switches_the_panel_stages_to_own_results(tmp_path):
    create_workspace(tmp_path, {})
    assert upgrade_workspace(Workspace(tmp_path)) == {}
    edit_params(tmp_path, {"panel.data": "data/edge"})
    with pytest.raises(UserError, match="formability upgrade"):
        run_stage(Workspace(tmp_path), "check", "edge", "panel")
    upgrade_workspace(Workspace(tmp_path))
    assert "panel_simulate" not in (tmp_path / "dvc.yaml").read_text()
    run_stage(Workspace(tmp_path), "check", "edge", "panel")


def test_another_build_of_the_package_changes_the_version_stamp(tmp_path):
    create_workspace(root := tmp_path / "plant", {})
    package = shutil.copytree(Path(stages.__file__).parents[2], tmp_path / "formability")

    def read_stamp():
        run_command(root, "formability-stage", "check", "edge", "panel", PYTHONPATH=str(tmp_path))
        return Workspace(root).version_stamp_path.read_text()

    stamp = read_stamp()
    assert read_stamp() == stamp
    with (package / "learning/domain.py").open("a") as file:
        file.write("# edited\n")
    assert read_stamp() != stamp
