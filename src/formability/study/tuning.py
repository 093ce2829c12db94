"""One family's hyperparameters for every outer split."""

from functools import partial
from typing import Any

import numpy as np

from formability.config.study import StudyParams
from formability.learning.dataset import Dataset
from formability.learning.family import get_family
from formability.learning.search import Search, run_optuna_study
from formability.learning.search_result import SearchResult, create_unsearched_result
from formability.learning.search_store import compute_search_key, read_search_result, write_search
from formability.learning.splits import count_base_rows
from formability.parallel import map_jobs
from formability.strict_model import StrictModel
from formability.study.outer_splits import OuterSplits
from formability.study.task import Task
from formability.workspace import Workspace

DATABASE_NAME = "optuna.db"


def tune_family(
    task: Task[Any, Any],
    splits: OuterSplits,
    family_name: str,
    space: StrictModel,
    params: StudyParams,
    workspace: Workspace,
) -> dict[str, SearchResult]:
    """Search `space` of `family_name` on the `splits` of `task` that `params.tuning` selects.

    Each search is stored in the Optuna database of `workspace` as it ends, and is not run again while its
    inputs are the same. Only this process opens the database, so workers need no workspace.
    """
    family = get_family(family_name)
    if params.tuning == "none" or not dict(space):
        return dict.fromkeys(splits, create_unsearched_result(family.default_hyperparameters))
    searched_names = list(splits) if params.tuning == "nested" else list(splits)[:1]
    database_path = workspace.original.root / DATABASE_NAME
    base_count = count_base_rows(task.groups, params.split.base_rows)
    results, pending_jobs = {}, {}
    for seed, name in enumerate(searched_names, params.split.seed):
        rows = splits[name].train
        dataset = task.get_training_set(name, rows).take(np.flatnonzero(rows < base_count))
        key = compute_search_key(space, dataset, params, seed)
        study_name = f"{task.spec.name} {family_name} {name} {key}"
        if result := read_search_result(database_path, study_name):
            results[name] = result
        else:
            pending_jobs[name, study_name] = (dataset, seed)
    if pending_jobs:
        family.import_libraries()
    run_job, jobs = partial(_run_job, family_name, space, params), list(pending_jobs.values())
    searches = map_jobs(run_job, jobs, workspace.params.compute, f"Tuning {family_name}")
    for ((name, study_name), (dataset, _)), search in zip(pending_jobs.items(), searches, strict=True):
        results[name] = search.result
        attributes = {
            "selected": search.result["hyperparameters"],
            "rows": len(dataset),
            "trained_on": task.metadata.origin,
        }
        write_search(database_path, study_name, search, attributes)
    reused = create_unsearched_result(results[searched_names[0]]["hyperparameters"])
    return {name: results.get(name, reused) for name in splits}


def _run_job(family_name: str, space: StrictModel, params: StudyParams, job: tuple[Dataset, int]) -> Search:
    dataset, seed = job
    return run_optuna_study(get_family(family_name), space, dataset, params, seed)
