"""The start of a tensile curve: elastic slope, proof stress and yield points (ISO 6892-1)."""

from typing import NamedTuple

import numpy as np

from formability.lab_data.tensile_signal import estimate_record_noise, smooth_signal
from formability.materials.hardening import PROOF_STRAIN

STEEL_MODULUS_MPA = 210_000.0
# ISO 6892-1, annex A: a yield point is a drop of 0.5% that is not recovered within 0.05% of strain.
YIELD_DROP = 0.005
YIELD_SPAN = 0.0005
# A later drop is serration, or an operator intervention.
MAX_YIELD_POINT_STRAIN = 0.015
MAX_PLATEAU_STRAIN = 0.08
# Rp0.2 is interpolated between two points that are this close in strain, or else in relative stress.
MAX_PROOF_STRAIN_STEP, MAX_PROOF_STRESS_STEP = 0.003, 0.03


class ElasticLine(NamedTuple):
    """The fitted elastic line. `measured` is false if steel's modulus was assumed."""

    modulus_mpa: float
    zero_strain: float  # where the line meets zero stress, which takes out slack and preload
    measured: bool = True

    def compute_plastic_strain(self, strain: np.ndarray, stress: np.ndarray) -> np.ndarray:
        """Return `strain` minus the zero offset and the elastic strain at `stress`."""
        return strain - self.zero_strain - stress / self.modulus_mpa


class YieldPoint(NamedTuple):
    """The indices of ReH, ReL and the end of the yield plateau."""

    upper_index: int
    lower_index: int
    is_whole: bool  # the extensometer followed the plateau to its end
    end_index: int


def fit_elastic_line(strain: np.ndarray, stress: np.ndarray) -> ElasticLine:
    """Fit `strain` over `stress` at 20 to 50% of the proof stress: after grip settling, before yielding."""
    highest = np.maximum.accumulate(stress)
    line = ElasticLine(STEEL_MODULUS_MPA, float(strain[0] - stress[0] / STEEL_MODULUS_MPA), measured=False)
    reference = 0.6 * highest[-1]
    for _ in range(4):
        for low, high in ((0.2, 0.5), (0.0, 0.85)):
            mask = (highest >= low * reference) & (highest <= high * reference) & (stress > 0.9 * highest)
            if len(np.unique(stress[mask])) >= 3:
                # Strain is the noisier signal, so it is the one regressed.
                compliance, zero = np.polyfit(stress[mask], strain[mask], 1)
                line = ElasticLine(float(1 / compliance) if compliance else np.inf, float(zero))
                break
        reference = compute_proof_stress_mpa(strain, stress, line) or reference
    return line


def compute_proof_stress_mpa(strain: np.ndarray, stress: np.ndarray, line: ElasticLine) -> float | None:
    """Return Rp0.2: `stress` where `strain` last crosses the 0.2% offset of `line`, or None."""
    plastic = line.compute_plastic_strain(strain, stress)
    below = np.flatnonzero(plastic < PROOF_STRAIN)
    if not len(below) or below[-1] == len(strain) - 1:
        return None
    pair = slice(below[-1], below[-1] + 2)
    return float(np.interp(PROOF_STRAIN, plastic[pair], stress[pair]))


def is_proof_stress_resolved(plastic: np.ndarray, stress: np.ndarray) -> bool:
    """Return whether `stress` has points close to both sides of 0.2% in the strain `plastic`."""
    index = np.flatnonzero(plastic < PROOF_STRAIN)[-1]
    return bool(
        plastic[index + 1] - plastic[index] <= MAX_PROOF_STRAIN_STEP
        or abs(stress[index + 1] - stress[index]) <= MAX_PROOF_STRESS_STEP * stress[index]
    )


def find_yield_point(plastic: np.ndarray, stress: np.ndarray) -> YieldPoint | None:
    """Return the first significant drop in `stress`, or None. `plastic` is the measured plastic strain."""
    early = stress[: len(plastic)]
    highest = np.maximum.accumulate(early)
    records = np.flatnonzero(early >= highest)
    ends = np.append(records[1:], len(early))
    scatter = 8 * estimate_record_noise(stress)
    smoothed = smooth_signal(stress, 5 if scatter > YIELD_DROP * stress.max() / 4 else 1)
    for start, end in zip(records[ends - records > 2], ends[ends - records > 2], strict=True):
        if plastic[start] > MAX_YIELD_POINT_STRAIN:
            break
        beyond = plastic[start:end] - plastic[start]
        span = min(beyond.max(), MAX_PLATEAU_STRAIN)
        if span < YIELD_SPAN or early[start] < 0.3 * stress.max():
            continue
        # The lower yield strength ignores the first swing after the drop.
        plateau = start + np.flatnonzero((beyond >= 0.1 * span) & (beyond <= span))
        if not len(plateau):
            continue
        lowest = int(plateau[smoothed[plateau].argmin()])
        min_drop = max(YIELD_DROP * early[start], scatter)
        hardens_again = smoothed[lowest:].max() - smoothed[lowest] > min_drop
        if early[start] - max(smoothed[lowest], stress[lowest]) >= min_drop and hardens_again:
            on_plateau = plateau[smoothed[plateau] <= 1.02 * smoothed[lowest]]
            return YieldPoint(int(start), lowest, bool(on_plateau[-1] < len(early) - 1), int(on_plateau[-1]))
    return None
