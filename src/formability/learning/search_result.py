"""The outcome of a search. Stages that only read it need not import Optuna."""

from typing import Any, TypedDict

from formability.learning.family import Hyperparameters


class SearchResult(TypedDict):
    """The outcome of a search, as the stage files hold it."""

    hyperparameters: Hyperparameters
    trials: list[dict[str, Any]]  # One record per distinct trial
    history: list[float | None]  # The loss of each trial that the sampler saw; None if it failed
    importances: dict[str, float]  # By Optuna's parameter name; they sum to 1


def create_unsearched_result(hyperparameters: Hyperparameters) -> SearchResult:
    """Return the result for a split that takes `hyperparameters` without a search."""
    return {"hyperparameters": hyperparameters, "trials": [], "history": [], "importances": {}}
