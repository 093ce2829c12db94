"""Searches are stored as Optuna studies, resume after an interruption, and are reported by family."""

import optuna
import pytest
from sqlalchemy import URL

from formability.config.study import SearchParams, SplitParams, StudyParams
from formability.errors import UserError
from formability.files import read_json
from formability.learning.family import get_family
from formability.learning.search import run_optuna_study
from formability.learning.search_store import read_search_result, write_search
from formability.study import tuning
from formability.study.outer_splits import draw_outer_splits
from formability.workspace import Workspace
from tests.learning.plants import build_task, generate_plant
from tests.workspaces import create_edge_workspace, run_stages

TABLE = generate_plant(3, heat_count=20)[0]
PARAMS = StudyParams(split=SplitParams(outer=3, inner=3), search=SearchParams(trials=4))
SVR = get_family("svr")


@pytest.fixture
def searched_seeds(monkeypatch):
    """The seed of each search that runs."""
    seeds = []

    def record_search(*arguments):
        seeds.append(arguments[-1])
        return run_optuna_study(*arguments)

    monkeypatch.setattr(tuning, "run_optuna_study", record_search)
    return seeds


def tune_svr(root, table=TABLE, params=PARAMS, **space):
    root.mkdir(exist_ok=True)
    (root / "params.yaml").write_text("compute: {workers: 1}\n")
    task = build_task(table)
    splits = draw_outer_splits(task, params.split)
    return tuning.tune_family(task, splits, "svr", SVR.space(**space), params, Workspace(root))


def test_stored_study_equals_one_that_optuna_stores(tmp_path):
    search = run_optuna_study(SVR, SVR.space(), build_task(TABLE).dataset, PARAMS, 0)
    for _ in range(2):  # As concurrent experiments do
        write_search(tmp_path / "optuna.db", "ours", search, {"rows": 5})
    storage = URL.create("sqlite", database=str(tmp_path / "optuna.db")).render_as_string()
    expected = optuna.create_study(study_name="optuna", storage=storage)
    expected.add_trials(search.trials)
    study = optuna.load_study(study_name="ours", storage=storage)
    assert len(study.trials) == 4
    for trial, expected_trial in zip(study.trials, expected.trials, strict=True):
        assert vars(trial) | {"_trial_id": 0} == vars(expected_trial) | {"_trial_id": 0}
    assert study.direction == expected.direction and study.user_attrs == {"rows": 5}
    assert read_search_result(tmp_path / "optuna.db", "ours") == search.result


def test_interrupted_tuning_resumes_with_the_same_result(tmp_path, searched_seeds, monkeypatch):
    expected = tune_svr(tmp_path / "undisturbed")

    def interrupt_third_study(path, study_name, search, attributes):
        if len(searched_seeds) == 4 + 3:  # A trial of None fails after the study's other rows are inserted.
            search = search._replace(trials=[*search.trials, None])
        write_search(path, study_name, search, attributes)

    with monkeypatch.context() as patch, pytest.raises(AttributeError):
        patch.setattr(tuning, "write_search", interrupt_third_study)
        tune_svr(tmp_path / "100% #1")
    searched_seeds.clear()
    assert repr(tune_svr(tmp_path / "100% #1")) == repr(expected)
    assert searched_seeds == [2, 3]


@pytest.mark.parametrize(
    "change",
    [
        {"table": TABLE.assign(target=TABLE["target"] + 1e-9)},
        {"table": TABLE.assign(rm_0=TABLE["rm_0"] + 1)},
        {"params": PARAMS.model_copy(update={"search": SearchParams(trials=3)})},
        {"params": PARAMS.model_copy(update={"split": SplitParams(outer=3, inner=2)})},
        {"kernel": ["rbf"]},
    ],
)
def test_changed_input_runs_every_search_again(change, tmp_path, searched_seeds):
    tune_svr(tmp_path)
    tune_svr(tmp_path, **change)
    assert searched_seeds == [0, 1, 2, 3] * 2


def test_appended_rows_reuse_the_searches_and_equal_a_run_without_the_database(tmp_path, searched_seeds):
    base_rows = int(0.9 * len(TABLE))
    params = PARAMS.model_copy(update={"split": SplitParams(outer=3, inner=3, base_rows=base_rows)})
    assert tune_svr(tmp_path / "plant", TABLE[:base_rows], params) == tune_svr(
        tmp_path / "null", TABLE[:base_rows]
    )
    searched_seeds.clear()
    retrained = tune_svr(tmp_path / "plant", TABLE, params)
    assert not searched_seeds and retrained == tune_svr(tmp_path / "new", TABLE, params)


def test_damaged_database_is_reported_and_kept(tmp_path):
    (tmp_path / "optuna.db").write_text("not a database, " * 20)
    with pytest.raises(UserError, match=r"optuna\.db.*delete it"):
        tune_svr(tmp_path)
    assert (tmp_path / "optuna.db").read_text().startswith("not a database")


def test_train_stage_reports_the_searched_families_only(tmp_path):
    changes = {
        "edge.families": {"svr": {}, "median": {}},
        "edge.candidates": ["svr"],
        "edge.search.trials": 20,
    }
    features = list(TABLE.columns.drop(["group", "target"]))
    root = create_edge_workspace(tmp_path / "plant", TABLE, changes, target="target", features=features)
    run_stages(root, until="edge_train")
    directory = root / "work/edge/trained/svr/search"
    importances = read_json(directory / "importances.json")
    assert set(importances) == set(SVR.space.model_fields) and sum(importances.values()) == pytest.approx(1)
    for name in ("history", "importances"):
        assert (directory / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert not (root / "work/edge/trained/median/search").exists()
