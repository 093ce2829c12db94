"""Gaussian process, with its length scale, variance and noise set by marginal likelihood.

Where rows cluster, as the coils of a heat do, the likelihood takes each cluster's offset for signal: the
length scale collapses, and a new cluster is predicted at the mean. The GP then models only the residuals of
a linear trend, and is scaled by how well it predicts them on held-out groups.
"""

import warnings
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from formability.learning import kernels
from formability.learning.family import Arrays, Family, Hyperparameters
from formability.learning.matrices import compute_scale
from formability.learning.ridge import fit_linear_trend, fit_ridge_path
from formability.learning.splits import Split, draw_folds
from formability.strict_model import StrictModel

# An exact GP is cubic in the row count; above this count, a sparse GP is fitted.
EXACT_ROWS = 600
INDUCING_POINTS = 100
VALIDATION_FOLDS = 10
MIN_VALIDATION_GROUPS = 3
# Below this mean kernel correlation between rows, the length scale has collapsed.
MIN_MEAN_CORRELATION = 0.25
# On pure noise the optimiser can drive a length scale to 1e-308, where scaled distances overflow to NaN.
MIN_LENGTH_SCALE = 1e-4
# Of the log likelihood's gradient. GPy's 1e-5 in total takes up to twice the steps for 0.1% of the MAE.
LOW_FIDELITY_TOLERANCE_PER_ROW = 1e-3
Kernel = Literal["RBF", "Matern32", "Matern52"]


class Space(StrictModel):
    """The search space."""

    kernel: list[Kernel] = Field(list(get_args(Kernel)), min_length=1)
    optimizer: list[Literal["lbfgs", "tnc"]] = Field(["lbfgs", "tnc"], min_length=1)
    inputs: list[Literal["raw", "derived"]] = Field(["raw"], min_length=1)


DEFAULTS = {"kernel": "RBF", "optimizer": "lbfgs"}


def fit(
    x: np.ndarray,
    y: np.ndarray,
    hyperparameters: Hyperparameters,
    seed: int,
    groups: np.ndarray | None = None,
    per_input_scale: bool = False,
) -> Arrays:
    """Fit standardised `x` and `y` with the kernel and optimiser of `hyperparameters`, and `seed`.

    If no two rows share one of `groups`, the result is the paper's zero-mean GP, unless that collapses.
    `per_input_scale` gives each input its own length scale.
    """
    import GPy

    create_kernel = partial(getattr(GPy.kern, hyperparameters["kernel"]), x.shape[1], ARD=per_input_scale)
    if groups is None or not MIN_VALIDATION_GROUPS <= len(np.unique(groups)) < len(y):
        groups = np.arange(len(y))
        start = hyperparameters.get("zero_mean_start")
        model, centres = _optimise_likelihood(x, y, hyperparameters, seed, create_kernel(1.0, 1.0), start)
        if model.kern.K(centres).mean() >= MIN_MEAN_CORRELATION * model.kern.variance[0]:
            return _export_arrays(model, centres, hyperparameters)
    folds = draw_folds(groups, VALIDATION_FOLDS, seed)
    intercept, slopes = fit_linear_trend(x, y, folds)
    residuals = y - intercept - x @ slopes
    residual_sd = float(compute_scale(residuals))
    residuals /= residual_sd
    kernel = create_kernel(variance=0.5, lengthscale=x.shape[1] ** 0.5)
    start = hyperparameters.get("residual_start")
    model, centres = _optimise_likelihood(x, residuals, hyperparameters, seed, kernel, start)
    arrays = _export_arrays(model, centres, hyperparameters)
    weights = arrays["weights"] * residual_sd * _compute_shrinkage(model, centres, x, residuals, folds)
    return arrays | {"weights": weights, "offset": np.array(intercept), "slopes": slopes}


def predict(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Return the posterior mean at standardised `x`, plus the linear trend if `arrays` has one."""
    return kernels.predict(arrays, x) + (x @ arrays["slopes"] if "slopes" in arrays else 0.0)


def _optimise_likelihood(
    x: np.ndarray,
    y: np.ndarray,
    hyperparameters: Hyperparameters,
    seed: int,
    kernel: Any,
    start: np.ndarray | None,
) -> tuple[Any, np.ndarray]:
    """Return the GPy model and its kernel centres. It starts at `start`, or else at `kernel`'s values."""
    import GPy

    # The optimiser's trial steps overflow harmlessly.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if len(y) <= EXACT_ROWS:
            centres = x
            model = GPy.models.GPRegression(x, y[:, None], kernel, noise_var=float(kernel.variance[0]))
        else:
            centres = np.random.RandomState(seed).permutation(np.unique(x, axis=0))[:INDUCING_POINTS]
            model = GPy.models.SparseGPRegression(x, y[:, None], kernel, Z=centres)
            model.inducing_inputs.fix()
        tolerance = hyperparameters.get("tolerance_per_row")
        model.optimize(hyperparameters["optimizer"], start, gtol=tolerance and tolerance * len(y))
        if (kernel.lengthscale.values < MIN_LENGTH_SCALE).any():
            kernel.lengthscale[:] = kernel.lengthscale.values.clip(MIN_LENGTH_SCALE)
    return model, centres


def _export_arrays(model: Any, centres: np.ndarray, hyperparameters: Hyperparameters) -> Arrays:
    weights = model.posterior.woodbury_vector * float(model.kern.variance[0])
    arrays = kernels.build_expansion(
        hyperparameters["kernel"], centres, model.kern.lengthscale.values, weights
    )
    # Only low-fidelity fits, which are never stored, have the optimum.
    return arrays | (
        {"optimum": model.optimizer_array.copy()} if "tolerance_per_row" in hyperparameters else {}
    )


def _compute_shrinkage(
    model: Any, centres: np.ndarray, x: np.ndarray, y: np.ndarray, folds: list[Split]
) -> float:
    """Return the least-squares factor, from 0 to 1, of `model`'s out-of-fold predictions of `y`."""
    # At fixed hyperparameters, a GP's mean is ridge regression on the kernel's eigenfunctions.
    eigenvalues, eigenvectors = np.linalg.eigh(model.kern.K(centres))
    is_significant = eigenvalues > 1e-9 * eigenvalues[-1]
    basis = eigenvectors[:, is_significant] / np.sqrt(eigenvalues[is_significant])
    features = model.kern.K(x, centres) @ basis
    noise_variance = max(float(model.likelihood.variance[0]), 1e-8, 1e-12 * eigenvalues[-1])
    predictions = fit_ridge_path(features, y, np.full((1, features.shape[1]), noise_variance), folds)[1][0]
    return float(np.clip(predictions @ y / (predictions @ predictions + 1e-12), 0, 1))


def get_low_fidelity_params(hyperparameters: Hyperparameters) -> Hyperparameters:
    """Return `hyperparameters` with a tolerance that stops the optimiser earlier."""
    return {**hyperparameters, "tolerance_per_row": LOW_FIDELITY_TOLERANCE_PER_ROW}


def get_warm_start(arrays: Arrays) -> Hyperparameters:
    """Return the hyperparameters that start the optimiser at the optimum in `arrays`, if it has one."""
    return {"residual_start" if "slopes" in arrays else "zero_mean_start": arrays.get("optimum")}


FAMILY = Family(
    fit,
    predict,
    Space,
    DEFAULTS,
    ("GPy",),
    get_low_fidelity_params=get_low_fidelity_params,
    get_warm_start=get_warm_start,
    accepts_groups=True,
)
