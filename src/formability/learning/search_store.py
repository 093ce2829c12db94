"""Finished searches as Optuna studies in an SQLite file, from which an interrupted stage resumes.

Optuna creates the schema. The rows are inserted here, in one transaction per study: a study is then stored
whole or not at all, and `Study.add_trial` takes longer than a whole SVR search (docs/benchmarks.md).
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial

from formability.config.study import StudyParams
from formability.errors import UserError
from formability.files import compute_digest, write_atomically
from formability.learning.dataset import Dataset
from formability.learning.search import Search
from formability.learning.search_result import SearchResult
from formability.strict_model import StrictModel

RESULT_KEY = "formability:result"
LOCK_TIMEOUT_S = 60
LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "GPy", "optuna", "xgboost", "xgboost-cpu")


def compute_search_key(space: StrictModel, dataset: Dataset, params: StudyParams, seed: int) -> str:
    """Return a digest of the code and of `space`, `dataset`, `params` and `seed`, which decide a search."""
    group_ranks = np.unique(dataset.groups, return_inverse=True)[1]
    arrays = (array.tobytes().hex() for array in (dataset.x, dataset.y, group_ranks))
    settings = (dataset.views, dataset.class_count, params.split.inner, params.split.test_share, seed)
    spaces = (space.model_dump_json(), params.search.model_dump_json())
    return compute_digest(_compute_code_digest(), *arrays, json.dumps(settings), *spaces)


@cache
def _compute_code_digest() -> str:
    return compute_digest(*sorted(Path(__file__).parent.rglob("*.py")), *map(_get_version, LIBRARIES))


def _get_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return ""


def read_search_result(path: Path, study_name: str) -> SearchResult | None:
    """Return the result of `study_name` in the database at `path`, or None if it is not stored."""
    with _open_transaction(path) as connection:
        row = connection.execute(
            "SELECT value_json FROM studies JOIN study_system_attributes USING (study_id) "
            "WHERE study_name = ? AND key = ?",
            (study_name, RESULT_KEY),
        ).fetchone()
    return json.loads(row[0]) if row else None


def write_search(path: Path, study_name: str, search: Search, attributes: dict[str, Any]) -> None:
    """Store `search` as `study_name`, with the user `attributes`, in the database at `path`."""
    with _open_transaction(path) as connection:
        cursor = connection.execute("INSERT OR IGNORE INTO studies (study_name) VALUES (?)", (study_name,))
        if not cursor.rowcount:  # A concurrent experiment has stored the same search.
            return
        study = {"study_id": cursor.lastrowid}
        _insert_row(connection, "study_directions", **study, direction="MINIMIZE", objective=0)
        _insert_attributes(connection, "study_user_attributes", study, attributes)
        _insert_attributes(connection, "study_system_attributes", study, {RESULT_KEY: search.result})
        for trial in search.trials:
            _insert_trial(connection, study, trial)


def _insert_trial(connection: sqlite3.Connection, study: dict[str, Any], trial: FrozenTrial) -> None:
    times = {"datetime_start": str(trial.datetime_start), "datetime_complete": str(trial.datetime_complete)}
    trial_id = _insert_row(
        connection, "trials", **study, **times, number=trial.number, state=trial.state.name
    )
    parent = {"trial_id": trial_id}
    if trial.value is not None:
        _insert_row(connection, "trial_values", **parent, objective=0, value=trial.value, value_type="FINITE")
    for name, distribution in trial.distributions.items():
        _insert_row(
            connection,
            "trial_params",
            **parent,
            param_name=name,
            param_value=distribution.to_internal_repr(trial.params[name]),
            distribution_json=optuna.distributions.distribution_to_json(distribution),
        )
    for step, value in trial.intermediate_values.items():
        columns = {"step": step, "intermediate_value": value, "intermediate_value_type": "FINITE"}
        _insert_row(connection, "trial_intermediate_values", **parent, **columns)
    _insert_attributes(connection, "trial_user_attributes", parent, trial.user_attrs)


def _insert_attributes(
    connection: sqlite3.Connection, table: str, parent: dict[str, Any], attributes: dict[str, Any]
) -> None:
    for key, value in attributes.items():
        _insert_row(connection, table, **parent, key=key, value_json=json.dumps(value))


def _insert_row(connection: sqlite3.Connection, table: str, **columns: Any) -> int | None:
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    return connection.execute(statement, tuple(columns.values())).lastrowid


@contextmanager
def _open_transaction(path: Path) -> Iterator[sqlite3.Connection]:
    if not _has_content(path):
        _create_database(path)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_S)) as connection, connection:
            yield connection
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path}: {error}. Check that the disk has space and that no other program is writing to the "
            "file. If it is damaged, delete it: it holds no model, and the searches then run again."
        ) from None


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0  # A dashboard started too early leaves an empty file.


def _create_database(path: Path) -> None:
    with FileLock(path.with_name(f"{path.name}.lock")):
        if _has_content(path):
            return
        # In memory, since a URL would need `path` escaped, and a kill would leave half of the tables.
        storage = optuna.storages.RDBStorage("sqlite://")
        with (
            write_atomically(path) as temporary_path,
            closing(sqlite3.connect(temporary_path)) as destination,
            storage.engine.connect() as source,
        ):
            source.connection.backup(destination)
        storage.engine.dispose()
