"""Hyperparameter search: Optuna samples trials on the first inner splits, then successive halving selects."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import optuna
from optuna.trial import FrozenTrial

from formability.config.study import StudyParams
from formability.learning.dataset import Dataset
from formability.learning.family import Family, Hyperparameters
from formability.learning.inner_losses import InnerLosses, to_cache_key
from formability.learning.search_result import SearchResult
from formability.learning.splits import draw_splits
from formability.learning.successive_halving import run_successive_halving, select_cheapest_adequate
from formability.strict_model import StrictModel


class Search(NamedTuple):
    """A `result`, which depends on the inputs alone, and Optuna's `trials`, which hold timestamps."""

    result: SearchResult
    trials: list[FrozenTrial]


def run_search(
    family: Family, space: StrictModel, dataset: Dataset, study: StudyParams, seed: int
) -> SearchResult:
    """Search `space` of `family` on inner splits of `dataset`, as `study` configures and `seed` seeds."""
    return run_optuna_study(family, space, dataset, study, seed).result


def run_optuna_study(
    family: Family, space: StrictModel, dataset: Dataset, study: StudyParams, seed: int
) -> Search:
    """Return the result of `run_search` for `family`, `space`, `dataset`, `study` and `seed`, with trials."""
    if len(dataset) > study.search.max_rows:
        dataset = dataset.take(_sample_across_groups(dataset.groups, study.search.max_rows, seed))
    max_splits = study.split.inner
    min_splits = min(max_splits, max(study.search.prune_after, family.min_inner_splits))
    strata = dataset.y if dataset.class_count else None
    splits = draw_splits(dataset.groups, max_splits, study.split.test_share, seed, strata)
    losses = InnerLosses(family, dataset, splits, seed)

    proposals: list[Hyperparameters] = []

    def evaluate_trial(trial: optuna.Trial) -> float:
        proposals.append(family.suggest(trial, space))
        return float(losses(family.get_low_fidelity_params(proposals[-1]), min_splits).mean())

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, trial_count = _create_sampler(space, study.search.trials, seed)
    optuna_study = optuna.create_study(sampler=sampler)
    optuna_study.optimize(evaluate_trial, n_trials=trial_count)

    candidates = list({to_cache_key(each): each for each in proposals}.values())
    best = _select_candidate(family, candidates, losses, min_splits, max_splits)
    trials, records = optuna_study.get_trials(), {}
    for trial, hyperparameters in zip(trials, proposals, strict=True):
        trial_losses = losses.get_cached(family.get_low_fidelity_params(hyperparameters))
        summary = {"inner_splits": len(trial_losses), "loss": float(np.mean(trial_losses))}
        trial.user_attrs = summary | {"won": hyperparameters == best}
        running_means = np.cumsum(trial_losses) / np.arange(1, len(trial_losses) + 1)
        trial.intermediate_values = dict(enumerate(running_means.tolist(), 1))
        records[to_cache_key(hyperparameters)] = hyperparameters | trial.user_attrs
    result: SearchResult = {
        "hyperparameters": best,
        "trials": list(records.values()),
        "history": [trial.value for trial in trials],
        "importances": _compute_importances(optuna_study),
    }
    return Search(result, trials)


def _select_candidate(
    family: Family, candidates: list[Hyperparameters], losses: InnerLosses, min_splits: int, max_splits: int
) -> Hyperparameters:
    low_fidelity = {to_cache_key(each): each for each in map(family.get_low_fidelity_params, candidates)}
    best_params = run_successive_halving(list(low_fidelity.values()), losses, min_splits, max_splits)
    # Candidates with equal low-fidelity params differ only in variance, so `min_splits` suffice.
    finalists = [each for each in candidates if family.get_low_fidelity_params(each) == best_params]
    return select_cheapest_adequate(sorted(finalists, key=family.estimate_cost), losses, min_splits)


def _compute_importances(study: optuna.Study) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore"):  # Optuna warns of a parameter that few trials have.
        importances = optuna.importance.get_param_importances(study)
    return {name: float(importances[name]) for name in sorted(importances)}


def _create_sampler(space: StrictModel, trials: int, seed: int) -> tuple[optuna.samplers.BaseSampler, int]:
    grid = dict(space)
    grid_size = math.prod(len(values) if isinstance(values, list) else math.inf for values in grid.values())
    if grid_size <= trials:
        return optuna.samplers.GridSampler(grid, seed=seed), int(grid_size)
    return optuna.samplers.TPESampler(seed=seed), trials


def _sample_across_groups(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return `count` random row indices, one per group first, so that the sample can be split by group."""
    shuffled = np.random.RandomState(seed).permutation(len(groups))
    is_repeat = np.ones(len(groups), dtype=bool)
    is_repeat[np.unique(groups[shuffled], return_index=True)[1]] = False
    return np.sort(shuffled[np.argsort(is_repeat, kind="stable")[:count]])
