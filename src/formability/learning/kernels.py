"""Predictions of the form Σ weight · k(x, centre) + offset, which GPs and support vectors share."""

import numpy as np
from numpy.typing import ArrayLike

from formability.errors import UserError
from formability.learning.family import Arrays
from formability.learning.matrices import compute_squared_distances

# Rounds the exponential kernel's cusp, where the root would amplify a rounding error of 1e-16 to 1e-8.
CUSP_RADIUS = 1e-3


def evaluate_kernel(kernel: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the matrix of `kernel` between rows `a` and `b`, both already divided by the length scale."""
    if kernel == "poly":
        product = a @ b.T
        return product * product * product
    r2 = compute_squared_distances(a, b)
    if kernel == "RBF":
        return np.exp(-r2 / 2)
    if kernel == "exponential":
        return np.exp(-np.sqrt(r2 + CUSP_RADIUS**2))
    if kernel == "Matern32":
        s = np.sqrt(3 * r2)
        return (1 + s) * np.exp(-s)
    if kernel != "Matern52":
        raise UserError(f'this release has no kernel "{kernel}". Upgrade formability.')
    # (1 + s + s²/3) exp(-s), in place: allocating arrays of this size costs more than the arithmetic.
    s = np.sqrt(np.multiply(r2, 5, out=r2), out=r2)
    value = s / 3
    value += 1
    value *= s
    value += 1
    value *= np.exp(np.negative(s, out=s), out=s)
    return value


def build_expansion(
    kernel: str, centres: np.ndarray, length_scale: ArrayLike, weights: np.ndarray, offset: float = 0.0
) -> Arrays:
    """Return the stored arrays for `kernel` with `length_scale`, `weights` at `centres`, and `offset`."""
    return {
        "kernel": np.array(kernel),
        "centres": np.divide(centres, length_scale),
        "length_scale": np.array(length_scale),
        "weights": np.array(weights).ravel(),
        "offset": np.array(offset),
    }


def predict(arrays: Arrays, x: np.ndarray) -> np.ndarray:
    """Evaluate the expansion in `arrays` at the rows of `x`."""
    kernel_values = evaluate_kernel(str(arrays["kernel"]), x / arrays["length_scale"], arrays["centres"])
    return kernel_values @ arrays["weights"] + arrays["offset"]
