"""Random forest: scikit-learn's trees on bootstrap samples.

The trees are fitted directly, because RandomForestRegressor's overhead per tree is twice the cost of a tree
on a hundred rows. The first n trees of a forest equal the forest of n trees.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from pydantic import Field

from formability.config.study import IntegerRange
from formability.learning.family import Arrays, Family, Hyperparameters
from formability.strict_model import StrictModel

LOW_FIDELITY_TREE_COUNT = 32
LEAF = -1  # scikit-learn's child index of a leaf


class Space(StrictModel):
    """The search space."""

    n_estimators: IntegerRange = IntegerRange(low=100, high=1000)
    criterion: list[Literal["squared_error", "absolute_error"]] = Field(
        ["squared_error", "absolute_error"], min_length=1
    )
    min_samples_leaf: IntegerRange = IntegerRange(low=1, high=3)


DEFAULTS = {"n_estimators": 1000, "criterion": "squared_error", "min_samples_leaf": 1}


def _generate_trees(
    x: np.ndarray, y: np.ndarray, hyperparameters: Hyperparameters, seed: int
) -> Iterator[Any]:
    """Yield trees indefinitely. Equal seeds give equal bootstrap samples, so comparisons are paired."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    rng = np.random.default_rng(seed)
    regressor = DecisionTreeRegressor(
        criterion=hyperparameters["criterion"],
        min_samples_leaf=hyperparameters["min_samples_leaf"],
        random_state=np.random.RandomState(seed),
    )
    x = x.astype(np.float32)
    while True:
        counts = np.bincount(rng.integers(len(y), size=len(y)), minlength=len(y)).astype(float)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            regressor.fit(x, y, counts, check_input=False)
        yield regressor.tree_


def fit(x: np.ndarray, y: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> Arrays:
    """Return the nodes of all trees fitted to `x` and `y` with `hyperparameters` and `seed`.

    `value` is a leaf's prediction, or an internal node's threshold.
    """
    roots, features, values, children = [0], [], [], []
    for tree in islice(_generate_trees(x, y, hyperparameters, seed), hyperparameters["n_estimators"]):
        is_leaf = tree.children_left == LEAF
        features.append(np.where(is_leaf, LEAF, tree.feature).astype(np.int16))
        values.append(np.where(is_leaf, tree.value.ravel(), tree.threshold))
        children.append(np.c_[tree.children_left, tree.children_right].astype(np.int32) + roots[-1])
        roots.append(roots[-1] + tree.node_count)
    return {
        "roots": np.array(roots[:-1]),
        "feature": np.concatenate(features),
        "value": np.concatenate(values),
        "children": np.concatenate(children),
    }


def predict(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Return the mean prediction for `x` of the trees in `arrays`."""
    roots, feature, value = arrays["roots"], arrays["feature"], arrays["value"]
    x = x.astype(np.float32)
    nodes = np.tile(roots, len(x))
    active = np.arange(len(nodes))
    while len(active := active[feature[nodes[active]] != LEAF]):
        current = nodes[active]
        goes_right = x[active // len(roots), feature[current]] > value[current]
        nodes[active] = arrays["children"][current, goes_right.astype(int)]
    return value[nodes].reshape(len(x), len(roots)).mean(axis=1)


def create_cached_predictor(
    x: np.ndarray, y: np.ndarray, x_test: np.ndarray, seed: int
) -> Callable[[Hyperparameters], np.ndarray]:
    """Return a function from hyperparameters to predictions for `x_test`, which reuses fitted trees.

    The trees are fitted to `x` and `y` with `seed`.
    """
    forests: dict[tuple[str, int], tuple[Iterator[Any], list[np.ndarray]]] = {}
    x_test = np.ascontiguousarray(x_test, dtype=np.float32)

    def predict_cached(hyperparameters: Hyperparameters) -> np.ndarray:
        structure, count = (
            (hyperparameters["criterion"], hyperparameters["min_samples_leaf"]),
            hyperparameters["n_estimators"],
        )
        trees, predictions = forests.setdefault(structure, (_generate_trees(x, y, hyperparameters, seed), []))
        predictions.extend(
            tree.predict(x_test).ravel() for tree in islice(trees, max(0, count - len(predictions)))
        )
        return np.mean(predictions[:count], axis=0)

    return predict_cached


def get_low_fidelity_params(hyperparameters: Hyperparameters) -> Hyperparameters:
    """Return `hyperparameters` with at most `LOW_FIDELITY_TREE_COUNT` trees."""
    return {**hyperparameters, "n_estimators": min(hyperparameters["n_estimators"], LOW_FIDELITY_TREE_COUNT)}


FAMILY = Family(
    fit,
    predict,
    Space,
    DEFAULTS,
    ("sklearn.tree",),
    get_low_fidelity_params=get_low_fidelity_params,
    estimate_cost=itemgetter("n_estimators"),
    create_cached_predictor=create_cached_predictor,
)
