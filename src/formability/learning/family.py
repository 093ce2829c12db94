"""The interface of a model family, and the registry of families."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from formability.config.study import IntegerRange, Range
from formability.errors import UserError
from formability.strict_model import StrictModel

if TYPE_CHECKING:
    from optuna import Trial

Arrays = dict[str, np.ndarray]
Hyperparameters = dict[str, Any]  # One value for each dimension of a search space.

# Each is a file under learning/families, and a key under `families` in params.yaml.
REGRESSORS = ("mlp", "gp", "svr", "rf", "poly", "median", "gp_ard", "xgb_regressor")
CLASSIFIERS = ("xgb", "xgb_physics")


def suggest_value(trial: Trial, name: str, dimension: Range | list[Any]) -> Any:
    """Sample the hyperparameter `name` for `trial` from `dimension`, a range or a list of values."""
    if isinstance(dimension, IntegerRange):
        return trial.suggest_int(name, dimension.low, dimension.high, log=dimension.log)
    if isinstance(dimension, Range):
        return trial.suggest_float(name, dimension.low, dimension.high, log=dimension.log)
    return trial.suggest_categorical(name, dimension)


def suggest_all(trial: Trial, space: Any) -> Hyperparameters:
    """Sample every dimension of `space` for `trial`."""
    return {name: suggest_value(trial, name, dimension) for name, dimension in space}


@dataclass(frozen=True)
class Family:
    """A model type. A library fits it, and its parameters are stored as arrays that no version affects.

    `fit(x, y, hyperparameters, seed)` and `predict(arrays, x)` work on standardised values.
    """

    fit: Callable[..., Arrays]
    predict: Callable[[Arrays, np.ndarray], np.ndarray]
    space: type[StrictModel] = StrictModel
    # The hyperparameters of `tuning: none`.
    default_hyperparameters: Hyperparameters = field(default_factory=dict)
    # Imported before workers fork, so that they are imported once.
    libraries: tuple[str, ...] = ()
    suggest: Callable[[Trial, Any], Hyperparameters] = suggest_all
    # Cheaper hyperparameters with nearly the same loss, for the search and cross-validation.
    get_low_fidelity_params: Callable[[Hyperparameters], Hyperparameters] = dict
    # Arrays of a search's first inner split -> further hyperparameters, which speed up its other splits.
    get_warm_start: Callable[[Arrays], Hyperparameters] = lambda _: {}
    # Orders hyperparameters whose low-fidelity params are equal.
    estimate_cost: Callable[[Hyperparameters], float] = lambda _: 0
    # (x, y, x_test, seed) -> a function from hyperparameters to predictions that reuses earlier fits.
    create_cached_predictor: Callable[..., Callable[[Hyperparameters], np.ndarray]] | None = None
    # A lower bound on `search.prune_after`, for families whose fits are cheap.
    min_inner_splits: int = 1
    # Whether `fit` takes each row's group as the keyword argument `groups`.
    accepts_groups: bool = False

    def fit_arrays(
        self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, hyperparameters: Hyperparameters, seed: int
    ) -> Arrays:
        """Call `fit` with `x`, `y`, `hyperparameters` and `seed`, and `groups` if the family accepts them."""
        return self.fit(x, y, hyperparameters, seed, **({"groups": groups} if self.accepts_groups else {}))

    def import_libraries(self) -> None:
        """Import the libraries that `fit` needs."""
        for library in self.libraries:
            import_module(library)


def check_family_name(name: str, valid_names: tuple[str, ...], prefix: str = "") -> None:
    """Raise a UserError that starts with `prefix` unless `name` is one of `valid_names`."""
    if name not in valid_names:
        raise UserError(f'{prefix}there is no family "{name}". Choose from {", ".join(valid_names)}.')


def get_family(name: str) -> Family:
    """Return the family called `name`."""
    # The name may come from a bundle, so it is validated before the import.
    if name not in REGRESSORS + CLASSIFIERS:
        raise UserError(f'this release has no model family "{name}". Upgrade formability.')
    return import_module(f"formability.learning.families.{name}").FAMILY
