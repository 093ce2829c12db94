"""A plant's months, scripted against a real store."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from formability import api
from formability.edge.demo import generate_demo_table
from formability.errors import UserError
from formability.study.model import load_model
from tests.tracking.plants import ALL, FIRST, get_failed_gates, retrain
from tests.workspaces import count_store_rows, edit_params, run_command


def test_good_data_is_promoted_and_a_rollback_restores_the_results_permanently(grown_plant):
    before = api.predict(ALL)
    assert retrain()["champion"]["version"] == 2
    assert not api.predict(ALL).equals(before)
    run_command(
        grown_plant, "formability", "models", "rollback", "edge", "--reason", "the new lab is not yet audited"
    )
    assert retrain()["champion"]["version"] == 1
    pd.testing.assert_frame_equal(api.predict(ALL), before, check_exact=True)
    listed = run_command(grown_plant, "formability", "models", "list")
    assert "version 1 @champion" in listed and "the new lab is not yet audited" in listed


def test_rollback_survives_deletion_of_the_version(grown_plant):
    retrain()
    with api.registry("edge") as registry:
        registry.rollback()
        registry.client.delete_model_version(registry.name, "2")
    publication = retrain()
    assert get_failed_gates(publication) == {"rollback stands"} and publication["champion"]["version"] == 1
    edit_params(grown_plant, {"promotion.min_coverage": 0.7})
    assert retrain()["champion"]["version"] == 1
    with api.registry("edge") as registry:
        assert registry.promote(reason="the lab is audited") == publication["version"]


def test_manual_approval_keeps_a_model_that_passed_as_the_challenger(grown_plant):
    edit_params(grown_plant, {"promotion.approval": "manual"})
    publication = retrain()
    assert (publication["decision"], publication["awaits_approval"]) == ("passed", True)
    edit_params(grown_plant, {"promotion.min_coverage": 0.7})
    assert retrain()["champion"]["version"] == 1 and api.describe_models()["tasks"][0]["pending"] == 2
    with api.registry("edge") as registry:
        registry.client.delete_registered_model_alias(registry.name, "champion")
        with pytest.raises(UserError, match="Version 2 passed the gates, and awaits approval"):
            registry.get_version("champion")
        assert registry.promote() == 2 and registry.aliases() == {"champion": 2}
    publication = retrain()
    assert (publication["champion"]["version"], publication["awaits_approval"]) == (2, False)


def test_deleted_champion_is_restored(plant):
    MlflowClient(f"sqlite:///{plant / 'mlflow.db'}").delete_model_version("edge-fracture", "1")
    assert retrain()["champion"]["version"] == 2


def test_confirmed_outlier_is_promoted_without_retraining(plant):
    table = ALL.copy()
    table.loc[230, "fracture_strain"] += 1
    publication = retrain(table)
    assert "lab.csv, row 232" in publication["why"] and publication["champion"]["version"] == 1
    edit_params(plant, {"promotion.confirmed_outliers": [table.coil_id[230]]})
    assert retrain()["champion"]["version"] == 2


def test_only_the_registered_model_keeps_its_training_rows(plant):
    bundles = list(plant.glob("mlruns/**/*.npz"))
    assert len(bundles) > 1 and sum(load_model(bundle).has_training_rows for bundle in bundles) == 1
    output = run_command(plant, "formability", "models", "export", "edge", "--output", "edge.npz")
    assert "no coil ids" in output and "kernel model" in output
    content = Path("edge.npz").read_bytes()
    assert b"demo-" not in content and FIRST.fracture_strain.to_numpy()[:3].tobytes() not in content
    pd.testing.assert_frame_equal(api.predict(ALL, "edge.npz"), api.predict(ALL))
    with api.registry("edge") as registry:
        registry.export("champion", Path("full.npz"), keep_training_rows=True)
    assert set(api.predict(ALL, "edge.npz")["model_version"]) == {"1"}
    assert api.check_up(ALL, "full.npz") == api.check_up(ALL)


@pytest.mark.parametrize(
    ("corrupt", "gate"),
    [
        (lambda target, rng: rng.permutation(target), "beats a constant"),
        (lambda target, rng: np.r_[target[:130], rng.permutation(target[130:])], "skill kept"),
        (
            lambda target, rng: np.expm1(target),
            "table agrees with the champion",
        ),  # Engineering for true strain
    ],
)
def test_a_corrupted_target_is_not_promoted(plant, corrupt, gate):
    publication = retrain(
        ALL.assign(fracture_strain=corrupt(ALL.fracture_strain.to_numpy(), np.random.default_rng(0)))
    )
    assert gate in get_failed_gates(publication) and publication["champion"]["version"] == 1
    with api.registry("edge") as registry:
        assert registry.aliases() == {"champion": 1, "challenger": 2}
        with pytest.raises(UserError, match="--reason"):
            registry.promote()
        assert registry.promote(reason="checked by the lab") == 2


def test_worse_hyperparameters_are_not_promoted(plant):
    edit_params(plant, {"edge.families": {"median": {}}, "edge.candidates": ["median"]})
    assert "not behind the champion" in get_failed_gates(retrain(FIRST))


def test_demo_data_never_displaces_measured_data(plant):
    assert get_failed_gates(retrain(generate_demo_table(400))) == {"real data"}
    with api.registry("edge") as registry, pytest.raises(UserError, match="never replaces"):
        registry.promote(2, "it scores better")


def test_other_inputs_never_replace_the_champion_silently(plant):
    edit_params(plant, {"edge.features": ["rm_0", "eps_rm_0", "e50_0"]})
    assert get_failed_gates(retrain(FIRST)) == {"same columns"}


def test_an_alias_moved_in_mlflow_is_honoured(grown_plant):
    retrain()
    assert api.load("edge").card.row_count == len(ALL)
    MlflowClient(f"sqlite:///{grown_plant / 'mlflow.db'}").set_registered_model_alias(
        "edge-fracture", "champion", "1"
    )
    assert api.load("edge").card.row_count == len(FIRST)
    assert retrain()["champion"]["version"] == 1


@pytest.mark.parametrize(
    "step",
    [
        "log_batch",
        "log_artifacts",
        "finalize_logged_model",
        "set_terminated",
        "create_model_version",
        "set_model_version_tag",
        "set_registered_model_tag",
        "delete_registered_model_alias",
    ],
)
def test_an_interrupted_publish_is_completed_by_the_next(grown_plant, monkeypatch, step):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    one_study = count_store_rows(grown_plant)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LocalArtifactRepository if step == "log_artifacts" else MlflowClient, step, interrupt)
        retrain()
    assert api.predict(FIRST)["prediction"].notna().all()
    retrain()
    assert count_store_rows(grown_plant) == {name: 2 * count for name, count in one_study.items()}
    with api.registry("edge") as registry:
        assert registry.aliases() == {"champion": 2}
        assert [(event["version"], event["when"] != "unknown") for event in registry.history()] == [
            (1, True),
            (2, True),
        ]


def test_a_running_program_follows_a_store_that_was_restored_from_a_backup(grown_plant):
    before = api.predict(ALL)
    shutil.copy("mlflow.db", "backup.db")
    retrain()
    Path("backup.db").replace("mlflow.db")
    shutil.rmtree(".cache/store")
    pd.testing.assert_frame_equal(api.predict(ALL), before, check_exact=True)


def test_a_store_that_fails_gets_one_plain_message(plant):
    with closing(sqlite3.connect("mlflow.db")) as store:
        store.execute("ALTER TABLE registered_models RENAME COLUMN description TO damaged")
    output = run_command(plant, "formability", "models", "list", succeeds=False)
    assert output.startswith("Error: the MLflow store") and "Nothing needs retraining" in output


def test_new_results_show_how_the_champion_did(plant):
    steady = api.check_up(ALL)
    assert (steady.rows, steady.errors_grew, steady.lower_bound_broken, steady.drifted_inputs) == (
        60,
        False,
        False,
        [],
    )
    brittle = api.check_up(ALL[200:].assign(fracture_strain=ALL.fracture_strain / 2, rm_90=ALL.rm_90 * 1.4))
    assert brittle.errors_grew and brittle.lower_bound_broken and brittle.drifted_inputs == ["rm_90"]
