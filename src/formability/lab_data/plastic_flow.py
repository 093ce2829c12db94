"""Regressions over the uniform plastic range of a tensile test: n, r and Swift's law."""

from typing import NamedTuple

import numpy as np

from formability.materials.hardening import (
    LOWEST_N_STRAIN,
    MAX_HARDENING_EXPONENT,
    MIN_PRESTRAIN,
    N_MIN_SPAN,
    N_RANGE,
    PROOF_STRAIN,
    SwiftHardening,
)
from formability.materials.material import DEFAULT_MATERIAL
from formability.materials.strain import to_true_strain

MIN_REGRESSION_POINTS = 5
# In a thinned record, this many points suffice, and those within this strain of the range count.
MIN_THINNED_POINTS, THINNED_RANGE_TOLERANCE = 3, 0.01
SWIFT_SAMPLE_COUNT, PRESTRAIN_GRID_SIZE = 200, 400


class FlowRecord(NamedTuple):
    """The points of a tensile record that have a strain. Strains and stresses are engineering values."""

    strain: np.ndarray
    stress_mpa: np.ndarray
    modulus_mpa: float
    plateau_end: float  # The plastic strain at which hardening starts
    necking_strain: float | None  # The plastic strain at maximum force, if the record reaches it

    @property
    def plastic_strain(self) -> np.ndarray:
        """The engineering plastic strain."""
        return self.strain - self.stress_mpa / self.modulus_mpa

    def truncate(self, point_count: int) -> FlowRecord:
        """Return the first `point_count` points."""
        return self._replace(strain=self.strain[:point_count], stress_mpa=self.stress_mpa[:point_count])

    def select_points(self, low: float, high: float) -> np.ndarray:
        """Return a mask of the points under full load with a plastic strain from `low` to `high`."""
        is_loaded = self.stress_mpa > 0.9 * np.maximum.accumulate(self.stress_mpa)
        return (self.plastic_strain >= low) & (self.plastic_strain <= high) & is_loaded

    def compute_true_values(self, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the true plastic strain and the true stress of the points in `mask`."""
        true_stress_mpa = self.stress_mpa[mask] * (1 + self.strain[mask])
        return to_true_strain(self.strain[mask]) - true_stress_mpa / self.modulus_mpa, true_stress_mpa


class Regression(NamedTuple):
    """A regression's result, and the range of plastic strain that it covers."""

    value: float
    strain_range: tuple[float, float]


def fit_n_value(record: FlowRecord) -> Regression | None:
    """Return the slope of ln σ over ln ε in `record` (ISO 10275), or None if it has too few points."""
    if (selection := _select_range(record, may_start_low=record.necking_strain is not None)) is None:
        return None
    log_strain, log_stress = np.log(record.compute_true_values(selection[0]))
    return Regression(float(np.polyfit(log_strain, log_stress, 1)[0]), selection[1])


def fit_r_value(record: FlowRecord, width_strain: np.ndarray) -> Regression | None:
    """Return the plastic strain ratio of `record` (ISO 10113), or None if it has too few points.

    `width_strain` is the engineering strain across the specimen, from the first point for as long as it was
    measured. With m the slope through the origin of true plastic width strain over true plastic length
    strain, r = −m / (1 + m).
    """
    record = record.truncate(len(width_strain))
    if not len(width_strain) or (selection := _select_range(record, may_start_low=True)) is None:
        return None
    width_strain = width_strain + DEFAULT_MATERIAL.poissons_ratio * record.stress_mpa / record.modulus_mpa
    # The plastic width strain is zero in the elastic range, which gives the gauge's zero offset.
    is_elastic = np.maximum.accumulate(record.plastic_strain) < PROOF_STRAIN / 4
    if is_elastic.any():
        width_strain = width_strain - np.median(width_strain[is_elastic])
    length, width = record.compute_true_values(selection[0])[0], to_true_strain(width_strain[selection[0]])
    slope = float(width @ length / (length @ length))
    return Regression(-slope / (1 + slope) if slope > -1 else np.inf, selection[1])


def _select_range(record: FlowRecord, may_start_low: bool) -> tuple[np.ndarray, tuple[float, float]] | None:
    """Return the mask and bounds of the points of `record` from 10 to 20% plastic strain, or to necking.

    With `may_start_low`, a range that would be too short starts at 2%.
    """
    end = min(record.plastic_strain[-1], np.inf if record.necking_strain is None else record.necking_strain)
    low, high = max(N_RANGE[0], record.plateau_end), min(N_RANGE[1], end)
    if high < low + N_MIN_SPAN and may_start_low:
        low = max(LOWEST_N_STRAIN, record.plateau_end)
    if high < low + N_MIN_SPAN:
        return None
    if (mask := record.select_points(low, high)).sum() >= MIN_REGRESSION_POINTS:
        return mask, (float(low), float(high))
    mask = record.select_points(
        max(low - THINNED_RANGE_TOLERANCE, record.plateau_end), min(high + THINNED_RANGE_TOLERANCE, end)
    )
    strains = record.plastic_strain[mask]
    if len(strains) < MIN_THINNED_POINTS or np.ptp(strains) < N_MIN_SPAN:
        return None
    return mask, (float(strains.min()), float(strains.max()))


def fit_swift_law(record: FlowRecord) -> SwiftHardening | None:
    """Return the least-squares fit of ln σ = ln K + n ln(ε0 + εp) to `record`, from yielding to necking.

    The fitted curve necks at εp = n − ε0 (Considère), which is limited to the specimen's uniform strain: a
    steel whose hardening saturates would otherwise be given more ductility than it has. None if `record` has
    too few points.
    """
    necking_strain = np.inf if record.necking_strain is None else record.necking_strain
    mask = record.select_points(max(PROOF_STRAIN, record.plateau_end), necking_strain)
    if mask.sum() < MIN_REGRESSION_POINTS:
        return None
    strain, stress_mpa = record.compute_true_values(mask)
    # Means over equal intervals of strain, since machines record the start of a test more densely.
    bins = np.digitize(strain, np.linspace(strain.min(), strain.max(), SWIFT_SAMPLE_COUNT))
    counts = np.bincount(bins)
    strain, stress_mpa = (
        np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (strain, stress_mpa)
    )
    weights = np.gradient(strain) / np.gradient(strain).sum()
    # For each prestrain on a grid, the other two parameters are a linear regression.
    prestrains = np.geomspace(MIN_PRESTRAIN, MAX_HARDENING_EXPONENT, PRESTRAIN_GRID_SIZE)
    x, y = np.log(prestrains[:, None] + strain), np.log(stress_mpa)
    centred_x, centred_y = x - (x @ weights)[:, None], y - y @ weights
    exponents = (centred_x * centred_y) @ weights / (centred_x**2 @ weights)
    exponents = np.minimum(
        exponents, np.minimum(prestrains + np.log1p(necking_strain), MAX_HARDENING_EXPONENT)
    )
    best = int(np.argmin((centred_y - exponents[:, None] * centred_x) ** 2 @ weights))
    if exponents[best] <= 0:
        return None
    strength_coefficient_mpa = np.exp((y - exponents[best] * x[best]) @ weights)
    return SwiftHardening(float(strength_coefficient_mpa), float(prestrains[best]), float(exponents[best]))
