"""The model families as scikit-learn estimators, for your own pipelines and cross-validation.

>>> from sklearn.datasets import make_regression
>>> x, y = make_regression(60, 3, random_state=0)
>>> Regressor("svr", {"C": 2.0}).fit(x, y).score(x, y) > 0.9
True
"""

from difflib import get_close_matches
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from formability.errors import UserError
from formability.learning.dataset import Dataset
from formability.learning.family import REGRESSORS, check_family_name, get_family
from formability.learning.fitted import FittedModel, fit_family

__all__ = ["Classifier", "Regressor"]


class Regressor(RegressorMixin, BaseEstimator):
    """The edge model `family`, with scaling. `settings` override the hyperparameters of `tuning: none`."""

    def __init__(
        self, family: str = "gp", settings: dict[str, Any] | None = None, random_state: int = 0
    ) -> None:
        self.family, self.settings, self.random_state = family, settings, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to inputs `X` and target `y`."""
        check_family_name(self.family, REGRESSORS)
        x, target = validate_data(self, X, y, dtype=float, y_numeric=True)
        _check_settings(self.family, self.settings or {})
        self.model_ = _fit_model(
            self.family, self.settings or {}, x, target.astype(float), 0, self.random_state
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return one prediction per row of `X`."""
        return _predict_rows(self, X)


class Classifier(ClassifierMixin, BaseEstimator):
    """The paper's XGBoost classifier, with no safety threshold. `settings` override its hyperparameters."""

    def __init__(self, settings: dict[str, Any] | None = None, random_state: int = 0) -> None:
        self.settings, self.random_state = settings, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to inputs `X` and labels `y`."""
        x, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if (count := len(self.classes_)) < 2:
            raise UserError("y has only one class; at least 2 are required. Add rows of another class.")
        _check_settings("xgb", self.settings or {})
        settings = {**(self.settings or {}), "num_class": count}
        self.model_ = _fit_model("xgb", settings, x, codes, count, self.random_state)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each of `classes_` for each row of `X`."""
        return _predict_rows(self, X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class for each row of `X`."""
        codes = self.predict_proba(X).argmax(axis=1)  # Raises NotFittedError before `classes_` is read.
        return self.classes_[codes]


def _check_settings(family: str, settings: dict[str, Any]) -> None:
    """Raise a UserError if `settings` has a key, kernel, activation or solver unknown to `family`."""
    # The families implement only the values of their search spaces.
    for key in settings.keys() & {"kernel", "activation", "solver"}:
        valid_values = getattr(get_family(family).space(), key, None)
        if valid_values and settings[key] not in valid_values:
            raise UserError(
                f"settings: {key} must be one of {', '.join(valid_values)}; got {settings[key]!r}."
            )
    valid_keys = {key.casefold(): key for key in get_family(family).default_hyperparameters}
    for key, value in settings.items():
        if key in valid_keys.values() or (key, value) == ("inputs", "raw"):
            continue
        matches = get_close_matches(str(key).casefold(), valid_keys, n=1)
        suggestion = f' Did you mean "{valid_keys[matches[0]]}"?' if matches else ""
        raise UserError(
            f'settings: family "{family}" has no setting {key}={value!r}.{suggestion} '
            f"Valid keys: {', '.join(valid_keys.values()) or 'none'}."
        )


def _fit_model(
    family: str, settings: dict[str, Any], x: np.ndarray, y: np.ndarray, class_count: int, seed: int
) -> FittedModel:
    dataset = Dataset(x, y, np.arange(len(y)), {"raw": list(range(x.shape[1]))}, class_count)
    return fit_family(family, {**get_family(family).default_hyperparameters, **settings}, dataset, seed)


def _predict_rows(estimator: Regressor | Classifier, x: ArrayLike) -> np.ndarray:
    check_is_fitted(estimator)
    return estimator.model_.predict(validate_data(estimator, x, dtype=float, reset=False))
