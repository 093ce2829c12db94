"""One family's model and test predictions for every outer split."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.files import write_json
from formability.learning.family import Hyperparameters, get_family
from formability.learning.search_result import SearchResult
from formability.parallel import map_jobs
from formability.paths import get_model_path, get_predictions_path, get_search_results_path
from formability.study.model import Model
from formability.study.outer_splits import OuterSplits
from formability.study.task import Task


def train_family[M: Model](
    task: Task[M, Any],
    splits: OuterSplits,
    family: str,
    search_results: Mapping[str, SearchResult],
    seed: int,
    compute: ComputeParams,
) -> Iterator[M]:
    """Yield a model of `family` for each of the `splits` of `task`, as its `search_results` specify."""
    get_family(family).import_libraries()
    jobs = [
        (search_results[name]["hyperparameters"], name, split.train, seed + index)
        for index, (name, split) in enumerate(splits.items())
    ]
    return map_jobs(partial(_run_job, task, family), jobs, compute)


def _run_job[M: Model](
    task: Task[M, Any], family: str, job: tuple[Hyperparameters, str, np.ndarray, int]
) -> M:
    return task.train(family, *job)


def write_trained_family[M: Model](
    task: Task[M, Any],
    splits: OuterSplits,
    models: Iterable[M],
    search_results: Mapping[str, SearchResult],
    directory: Path,
) -> None:
    """Write the `models` of `splits`, their test predictions and their `search_results` to `directory`."""
    predictions = []
    for (name, split), model in zip(splits.items(), models, strict=True):
        model.save(get_model_path(directory, name))
        if len(split.test):
            predictions.append(task.predict_rows(model, split.test).assign(split=name, row=split.test))
    pd.concat(predictions, ignore_index=True).to_parquet(get_predictions_path(directory))
    write_json(get_search_results_path(directory), search_results)
