"""Support vector regression."""

from typing import Literal

import numpy as np
from pydantic import Field

from formability.config.study import Range
from formability.learning import kernels
from formability.learning.family import Arrays, Family, Hyperparameters
from formability.learning.matrices import apply_in_chunks
from formability.strict_model import StrictModel

# scikit-learn lacks the exponential kernel, so its matrix is held whole: 128 MB at this row count.
MAX_EXPONENTIAL_ROWS = 4000


class Space(StrictModel):
    """The search space."""

    kernel: list[Literal["rbf", "poly", "exponential"]] = Field(
        ["rbf", "poly", "exponential"], min_length=1, description="The paper has rbf and poly"
    )
    C: Range = Range(low=0.001, high=2)
    epsilon: Range = Range(low=0.001, high=0.2)
    width: Range = Field(Range(low=1, high=4, log=True), description="Of the kernel; the paper keeps it at 1")
    inputs: list[Literal["raw", "derived"]] = Field(
        ["raw", "derived"], min_length=1, description="The paper has raw only"
    )


DEFAULTS = {"kernel": "rbf", "C": 0.5, "epsilon": 0.01, "width": 1.0}


def fit(x: np.ndarray, y: np.ndarray, hyperparameters: Hyperparameters, seed: int) -> Arrays:
    """Return the kernel expansion fitted to `x` and `y` with `hyperparameters`.

    `seed` samples the rows for the exponential kernel, if there are more than `MAX_EXPONENTIAL_ROWS`.
    """
    from sklearn.svm import SVR

    kernel, gamma = hyperparameters["kernel"], 1 / (x.shape[1] * hyperparameters["width"] ** 2)
    model = SVR(kernel=kernel, gamma=gamma, C=hyperparameters["C"], epsilon=hyperparameters["epsilon"])
    name, scale = ("RBF", (2 * gamma) ** -0.5) if kernel == "rbf" else (kernel, gamma**-0.5)
    if kernel == "exponential":
        if len(y) > MAX_EXPONENTIAL_ROWS:
            rows = np.random.RandomState(seed).permutation(len(y))[:MAX_EXPONENTIAL_ROWS]
            x, y = x[rows], y[rows]
        model.kernel, scaled = "precomputed", x / scale
        model.fit(apply_in_chunks(lambda chunk: kernels.evaluate_kernel(name, chunk, scaled), scaled), y)
    else:
        model.fit(x, y)
    arrays = kernels.build_expansion(name, x[model.support_], scale, model.dual_coef_, *model.intercept_)
    # A cubic diverges outside the training range, which inner splits of a few groups often do not reveal.
    return arrays | ({"input_range": np.array([x.min(axis=0), x.max(axis=0)])} if kernel == "poly" else {})


def predict(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Evaluate the expansion in `arrays` at `x`, clipped to the input range if `arrays` has one."""
    return kernels.predict(arrays, x.clip(*arrays["input_range"]) if "input_range" in arrays else x)


FAMILY = Family(fit, predict, Space, DEFAULTS, ("sklearn.svm",), min_inner_splits=6)
