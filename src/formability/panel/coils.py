"""The coil columns of a design, and the hardening curve that they define."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formability.config.panel_physics import COIL_BOUNDS, PanelPhysics
from formability.materials.hardening import (
    MAX_HARDENING_EXPONENT,
    MIN_PRESTRAIN,
    PROOF_STRAIN,
    compute_tensile_n_value,
)

COIL_COLUMNS = tuple(COIL_BOUNDS)
# ε0 + 0.002 grows as this power of the yield stress, so that Rp0.2/Rm rises with Rp0.2, as in mild steels.
PRESTRAIN_POWER = 2.5
MAX_PRESTRAIN = 0.5
ROOT_BLOCK_SIZE = 8192  # Bounds the memory of the root finder, which holds many temporaries per coil.
# The rounding of a lab report: relative for the yield stress, else absolute.
FIXED_TOLERANCES = {"n_value": 0.005, "r_value": 0.05, "yield_mpa": 0.05, "friction": 0.005}
MISMATCH_PREFIX = "the row states another steel or friction: "

type Designs = Mapping[str, Any] | pd.DataFrame


def get_coil_ranges(physics: PanelPhysics) -> dict[str, tuple[float, float]]:
    """Return the range of each coil column that `physics` samples."""
    return {name: bounds for name, bounds in physics.coils if bounds}


def get_coil_values(designs: Designs, physics: PanelPhysics) -> dict[str, Any]:
    """Return the coil columns of `designs`, with the nominal value of `physics` where absent or NaN."""
    return {
        name: np.where(np.isnan(designs[name]), nominal, designs[name])[()] if name in designs else nominal
        for name, nominal in physics.nominal_coil.items()
    }


def compute_coil_fields(designs: Designs, physics: PanelPhysics) -> dict[str, Any]:
    """Return `friction` and the `Material` fields of each coil in `designs`, as scalars or arrays.

    The Swift curve has the coil's tensile n and Rp0.2. Its prestrain is that of the steel in `physics`,
    scaled by the yield stress to PRESTRAIN_POWER, so the nominal values give that steel exactly.
    """
    coil, nominal, steel = get_coil_values(designs, physics), physics.nominal_coil, physics.steel
    fields = {"friction": coil["friction"], **steel.model_dump(), "r_value": coil["r_value"]}
    is_nominal = (coil["n_value"] == nominal["n_value"]) & (coil["yield_mpa"] == nominal["yield_mpa"])
    if np.all(is_nominal):
        return fields
    offset = (steel.prestrain + PROOF_STRAIN) * (coil["yield_mpa"] / nominal["yield_mpa"]) ** PRESTRAIN_POWER
    prestrain = np.clip(offset - PROOF_STRAIN, MIN_PRESTRAIN, max(MAX_PRESTRAIN, steel.prestrain))
    exponent = _solve_hardening_exponent(prestrain, coil["n_value"])
    strength_mpa = coil["yield_mpa"] * (1 + PROOF_STRAIN) / (prestrain + PROOF_STRAIN) ** exponent
    swift = {"strength_coefficient_mpa": strength_mpa, "prestrain": prestrain, "hardening_exponent": exponent}
    return fields | {name: np.where(is_nominal, fields[name], values)[()] for name, values in swift.items()}


def _solve_hardening_exponent(prestrain: Any, n_value: Any) -> np.ndarray:
    """Return Swift's exponent that has the tensile `n_value` at `prestrain`, or the largest allowed."""
    from scipy.optimize.elementwise import find_root  # Imported late: the solver's workers import this.

    # Each distinct pair is solved once; a complex number holds the pair.
    pairs, indices = np.unique(prestrain + 1j * np.asarray(n_value), return_inverse=True)
    exponents = np.empty(len(pairs))
    for start in range(0, len(pairs), ROOT_BLOCK_SIZE):
        block = slice(start, start + ROOT_BLOCK_SIZE)
        result = find_root(
            lambda exponent, offset, target: compute_tensile_n_value(offset, exponent) - target,
            (0.0, MAX_HARDENING_EXPONENT),
            args=(pairs[block].real, pairs[block].imag),
            tolerances={"xatol": 1e-10},
        )
        exponents[block] = np.where(result.success, result.x, MAX_HARDENING_EXPONENT)
    return exponents[indices]


def get_coil_errors(designs: pd.DataFrame) -> np.ndarray:
    """Return a message for each of `designs` with a coil value that cannot be simulated, or ""."""
    errors = np.full(len(designs), "", dtype=object)
    for name, (low, high) in COIL_BOUNDS.items():
        if name in designs:
            is_invalid = (designs[name] < low) | (designs[name] > high)
            errors[is_invalid.to_numpy()] = f'column "{name}": the value must be from {low:g} to {high:g}.'
    return errors


def describe_assumed_values(designs: pd.DataFrame, physics: PanelPhysics) -> np.ndarray:
    """Return, for each of `designs`, the nominal values of `physics` that replace its missing coil values."""
    return describe_nominal_values(designs, physics.nominal_coil)


def describe_nominal_values(designs: pd.DataFrame, nominal: Mapping[str, float]) -> np.ndarray:
    """Return, for each of `designs`, the values of `nominal` whose columns it leaves blank."""
    texts = [f"{name} {value:.3g}" for name, value in nominal.items()]
    codes = designs.reindex(columns=list(nominal)).isna().to_numpy() @ (1 << np.arange(len(texts)))
    messages = [
        "nominal " + ", ".join(text for bit, text in enumerate(texts) if code >> bit & 1) if code else ""
        for code in range(1 << len(texts))
    ]
    return np.array(messages, dtype=object)[codes]


def compare_fixed_values(designs: pd.DataFrame, physics: PanelPhysics) -> np.ndarray:
    """Return how each of `designs` differs from the coil values that `physics` does not sample, or ""."""
    reasons = np.full(len(designs), "", dtype=object)
    for name, nominal in physics.nominal_coil.items():
        if name in designs and name not in get_coil_ranges(physics):
            values = designs[name].to_numpy(float)
            tolerance = FIXED_TOLERANCES[name] * (nominal if name == "yield_mpa" else 1) + 1e-9
            # Users write either the tensile n or Swift's exponent as n.
            high = physics.steel.hardening_exponent if name == "n_value" else nominal
            differs = (values < nominal - tolerance) | (values > high + tolerance)
            distinct, indices = np.unique(values[differs], return_inverse=True)
            texts = [f"; {name} is {value:.6g}, and the model's is {nominal:.4g}" for value in distinct]
            reasons[differs] += np.array(texts, dtype=object)[indices]
    return format_mismatches(reasons)


def format_mismatches(reasons: np.ndarray) -> np.ndarray:
    """Return `reasons`, which are empty or begin with "; ", as complete messages."""
    messages, differs = reasons.copy(), reasons != ""
    messages[differs] = [MISMATCH_PREFIX + text[2:] for text in reasons[differs]]
    return messages
