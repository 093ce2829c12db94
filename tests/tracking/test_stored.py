"""What users stored with each format version must open whole in every later release.

Each archive in tests/stored is a small demo workspace: params.yaml, the store, both exported bundles, and the
results that they gave. Its dvc.yaml lies beside it.
"""

import dataclasses
import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
from alembic import command
from mlflow.store.db.utils import _get_alembic_config

from formability import api
from formability.config import params
from formability.edge.demo import write_demo_table
from formability.errors import UserError
from formability.learning import bundle
from formability.pipeline.repository import DVC_CONFIG
from formability.study.card_text import format_card_markdown
from formability.study.spec import get_task_spec, list_task_specs
from formability.tracking import tags
from formability.workspace import Workspace
from tests.workspaces import count_store_rows, edit_params, run_command, run_stages

ROOT = Path(__file__).parents[2]
ARCHIVES = {int(path.name[7:-7]): path for path in sorted(ROOT.glob("tests/stored/format-*.tar.xz"))}
PYFUNC_SCRIPT = """
import mlflow, pandas as pd
for task, name in (("edge", "edge-fracture"), ("panel", "panel-formability")):
    model = mlflow.pyfunc.load_model(f"models:/{name}@champion")
    model.predict(pd.read_csv(f"{task}-rows.csv")).to_csv(f"{task}-served.csv", index=False)
"""


def unpack_archive(version, directory, monkeypatch):
    shutil.unpack_archive(ARCHIVES[version], directory, filter="data")
    shutil.copy(ROOT / f"tests/stored/format-{version}-dvc.yaml", directory / "dvc.yaml")
    monkeypatch.chdir(directory)
    return directory


def assert_results_unchanged(task, results):
    expected = pd.read_csv(f"{task}-answers.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(results[expected.columns], expected, atol=1e-6, check_dtype=False)


def predict_rows(task, model=None):
    return {"edge": api.predict, "panel": api.classify}[task](f"{task}-rows.csv", model)


def read_bundle_version(path):
    return json.loads(np.load(path)["content"].tobytes())["format_version"]


def test_every_format_version_has_an_archive():
    versions = {params.FORMAT_VERSION, bundle.FORMAT_VERSION, tags.FORMAT_VERSION}
    assert versions == {max(ARCHIVES)} and list(ARCHIVES) == list(range(1, max(ARCHIVES) + 1))


@pytest.mark.parametrize("version", ARCHIVES)
def test_params_store_and_bundles_open_and_give_the_same_results(version, tmp_path, monkeypatch):
    unpack_archive(version, tmp_path, monkeypatch)
    assert (Workspace.find().params.format_version, Workspace.find().params.edge.split.outer) == (version, 4)
    for task in ("edge", "panel"):
        assert read_bundle_version(f"{task}.npz") == version
        assert_results_unchanged(task, predict_rows(task))
        assert_results_unchanged(task, predict_rows(task, f"{task}.npz"))
        with api.registry(task) as registry:
            assert [event["version"] for event in registry.history()] == [1]
            assert "Data hash" in format_card_markdown(registry.load(registry.get_version(1)))
            registry.export(1, Path("exported.npz"))
        assert read_bundle_version("exported.npz") == bundle.FORMAT_VERSION
        assert_results_unchanged(task, predict_rows(task, "exported.npz"))
    run_command(tmp_path, sys.executable, "-c", PYFUNC_SCRIPT)
    for task in ("edge", "panel"):
        assert_results_unchanged(task, pd.read_csv(f"{task}-served.csv", keep_default_na=False))


def test_a_format_1_workspace_retrains_after_upgrade_with_its_history(tmp_path, monkeypatch):
    root = unpack_archive(1, tmp_path, monkeypatch)
    write_demo_table(Workspace(root))
    run_command(root, "git", "init")
    (root / ".dvc").mkdir()
    (root / ".dvc/config").write_text(DVC_CONFIG)
    old_counts = count_store_rows(root)
    assert "Run `formability upgrade`" in run_command(root, "dvc", "repro", succeeds=False)

    run_command(root, "formability", "upgrade")
    edit_params(root, {"edge.tuning": "none", "panel.tuning": "none", "panel.sample.count": 30})
    run_stages(root)
    assert count_store_rows(root)["versions"] == 2 * old_counts["versions"]
    for task in ("edge", "panel"):
        assert_results_unchanged(task, predict_rows(task, 1))
        with api.registry(task) as registry:
            assert registry.history()[0]["version"] == 1
            assert registry.get_version(2).tags["decision"] in ("passed", "rejected")


def test_a_store_of_an_earlier_mlflow_is_migrated_and_the_old_file_kept(tmp_path, monkeypatch):
    def read_schema_version(path):
        with closing(sqlite3.connect(path)) as store:
            return store.execute("SELECT version_num FROM alembic_version").fetchone()

    unpack_archive(1, tmp_path, monkeypatch)
    command.downgrade(_get_alembic_config(f"sqlite:///{tmp_path / 'mlflow.db'}"), "-1")
    old_version = read_schema_version("mlflow.db")
    assert_results_unchanged("edge", predict_rows("edge"))
    backup = next(tmp_path.glob("mlflow.db.before-*"))
    assert read_schema_version(backup) == old_version != read_schema_version("mlflow.db")


def test_files_of_a_later_format_ask_for_an_upgrade(tmp_path, monkeypatch):
    unpack_archive(1, tmp_path, monkeypatch)
    np.savez("later.npz", content=np.frombuffer(b'{"format_version": 99}', np.uint8))
    with pytest.raises(UserError, match=r"format 99.*Upgrade formability"):
        api.load("edge", "later.npz")
    with api.registry("edge") as registry:
        registry.client.set_model_version_tag(registry.name, "1", "format_version", "99")
    with pytest.raises(UserError, match=r"format 99.*Upgrade formability"):
        api.load("edge")
    edit_params(tmp_path, {"format_version": 99})
    with pytest.raises(UserError, match=r"got 99. Upgrade formability"):
        _ = Workspace.find().params


def iter_record_classes(annotation):
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for inner in (
        get_type_hints(annotation).values() if dataclasses.is_dataclass(annotation) else get_args(annotation)
    ):
        yield from iter_record_classes(inner)


def test_every_stored_key_is_explicit_and_documented():
    documented = set(re.findall(r"`([\w.]+)`", (ROOT / "docs/formats.md").read_text(encoding="utf-8")))
    keys = {*tags.RunTag, *tags.VersionTag, *tags.HistoryEvent.__annotations__}
    for spec in [*list_task_specs(), get_task_spec("part_any")]:
        for record_class in iter_record_classes(resolve_name(spec.model_class)):
            for name, hint in get_type_hints(record_class, include_extras=True).items():
                assert hasattr(hint, "__metadata__"), f"{record_class.__name__}.{name} lacks store_as"
                keys.add(hint.__metadata__[0].alias)
    assert "reach" in keys and keys - documented == set()
