"""Multilayer perceptron."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from formability.config.study import IntegerRange, Range
from formability.learning.family import Arrays, Family, Hyperparameters, suggest_value
from formability.learning.network import ACTIVATIONS, DTYPE, Network, train_with_adam, train_with_lbfgs
from formability.strict_model import StrictModel

if TYPE_CHECKING:
    from optuna import Trial


class Space(StrictModel):
    """The search space."""

    layers: IntegerRange = IntegerRange(low=1, high=3)
    nodes: IntegerRange = IntegerRange(low=3, high=20)
    alpha: Range = Range(low=0.0001, high=0.005, log=True)
    activation: list[Literal["tanh", "logistic", "relu"]] = Field(["tanh", "logistic", "relu"], min_length=1)
    solver: list[Literal["lbfgs", "adam"]] = Field(["lbfgs", "adam"], min_length=1)


DEFAULTS = {"nodes": [6, 4, 4], "alpha": 0.0001, "activation": "tanh", "solver": "adam"}


def suggest_hyperparameters(trial: Trial, space: Space) -> Hyperparameters:
    """Sample `space` for `trial`, with a node count per layer."""
    layers = range(suggest_value(trial, "layers", space.layers))
    nodes = [suggest_value(trial, f"nodes_{layer}", space.nodes) for layer in layers]
    names = ("alpha", "activation", "solver")
    return {"nodes": nodes} | {name: suggest_value(trial, name, getattr(space, name)) for name in names}


def fit(x: np.ndarray, y: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> Arrays:
    """Train on `x` and `y` with `hyperparameters` and `seed`. A layer's last row holds its biases."""
    nodes, alpha = np.atleast_1d(hyperparameters["nodes"]).tolist(), hyperparameters["alpha"]
    if min(nodes, default=1) < 1 or not alpha >= 0:
        raise ValueError(f"nodes must be >= 1 and alpha >= 0; got nodes={nodes}, alpha={alpha}.")
    rng = np.random.RandomState(seed)
    inputs, y = np.vstack([x.T, np.ones(len(x))]).astype(DTYPE, order="C"), y.astype(DTYPE)
    network = Network([x.shape[1], *nodes, 1], ACTIVATIONS[hyperparameters["activation"]], alpha, rng)
    if hyperparameters["solver"] == "lbfgs":
        train_with_lbfgs(network, inputs, y)
    else:
        train_with_adam(network, inputs, y, rng)
    arrays = {f"layer_{index}": layer.astype(float) for index, layer in enumerate(network.layers)}
    return {"activation": np.array(hyperparameters["activation"]), **arrays}


def predict(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Return the output for `x` of the network in `arrays`."""
    activation = ACTIVATIONS[str(arrays["activation"])].apply
    *hidden, output = (arrays[f"layer_{index}"] for index in range(len(arrays) - 1))
    for layer in hidden:
        x = activation(x @ layer[:-1] + layer[-1])
    return (x @ output[:-1] + output[-1]).ravel()


FAMILY = Family(fit, predict, Space, DEFAULTS, ("scipy.optimize",), suggest_hyperparameters)
