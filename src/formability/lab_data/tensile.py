"""Tensile properties from an engineering stress-strain record (ISO 6892-1, 10275 and 10113)."""

from dataclasses import dataclass, field

import numpy as np

from formability.lab_data.crosshead import find_continuation_start
from formability.lab_data.plastic_flow import FlowRecord, fit_n_value, fit_r_value, fit_swift_law
from formability.lab_data.tensile_signal import (
    THINNED_POINT_COUNT,
    estimate_record_noise,
    find_last_loaded_index,
    smooth_signal,
    trim_extensometer_strain,
    trim_width_strain,
)
from formability.lab_data.yielding import (
    MAX_PROOF_STRAIN_STEP,
    ElasticLine,
    compute_proof_stress_mpa,
    find_yield_point,
    fit_elastic_line,
    is_proof_stress_resolved,
)
from formability.materials.forming_limits import MIN_STEEL_MODULUS_MPA
from formability.materials.hardening import SwiftHardening
from formability.materials.material import DEFAULT_MATERIAL, Material
from formability.materials.strain import to_true_strain

MIN_POINTS = 10
MODULUS_RANGE_GPA = (40, 500)
STEEL_MODULUS_GPA = (160, 250)
R_VALUE_RANGE = (0.2, 5.0)
MAX_STRAIN = 2.0  # A higher value is a percentage.
# A larger step between two points does not resolve the strain at maximum force or at fracture.
MAX_STRAIN_STEP, MAX_RELATIVE_STRAIN_STEP = 0.015, 0.15
# Across such a step, Rm needs a second point within this fraction of the highest stress.
MAX_PEAK_STRESS_STEP = 0.03


@dataclass
class TensileResult:
    """Tensile properties. One that the record does not determine is None, with the reason in `remarks`."""

    rp02_mpa: float | None = None
    reh_mpa: float | None = None
    rel_mpa: float | None = None
    uts_mpa: float | None = None
    ag: float | None = None  # plastic engineering strain at maximum force
    elongation_pct: float | None = None
    n_value: float | None = None
    n_range: tuple[float, float] | None = None
    r_value: float | None = None
    r_range: tuple[float, float] | None = None
    swift: SwiftHardening | None = None
    line: ElasticLine | None = None
    strain: np.ndarray = field(default_factory=lambda: np.empty(0))  # the valid part, offset to zero
    remarks: list[str] = field(default_factory=list)

    @property
    def yield_mpa(self) -> float | None:
        """ReH if there is a yield point, otherwise Rp0.2."""
        return self.reh_mpa or self.rp02_mpa

    @property
    def uniform_strain(self) -> float | None:
        """Ag as true strain."""
        return None if self.ag is None else float(to_true_strain(self.ag))

    @property
    def material(self) -> Material | None:
        """The sheet with this Swift law and r-value, or None without both.

        A tensile test measures Young's modulus poorly, so a slope in steel's range gives steel's.
        """
        if not (self.swift and self.r_value and self.line):
            return None
        is_steel = self.line.modulus_mpa >= MIN_STEEL_MODULUS_MPA
        modulus_mpa = DEFAULT_MATERIAL.youngs_modulus_mpa if is_steel else self.line.modulus_mpa
        return Material(youngs_modulus_mpa=modulus_mpa, r_value=self.r_value, **self.swift._asdict())


def compute_tensile_properties(
    stress_mpa: np.ndarray,
    strain: np.ndarray | None,
    travel: np.ndarray | None = None,
    width_strain: np.ndarray | None = None,
) -> TensileResult:
    """Evaluate the engineering `stress_mpa` over the extensometer's `strain` (a fraction, NaN if missing).

    `travel` is the crosshead's, in any unit. Strain that is computed from it is discarded. `width_strain`
    is the engineering strain across the specimen, with either sign.
    """
    result = TensileResult()
    last, has_break = find_last_loaded_index(stress_mpa)
    stress = stress_mpa[: last + 1]
    if len(stress) < MIN_POINTS // 2:
        result.remarks.append("the record has too few points under load")
        return result
    strain = np.empty(0) if strain is None else trim_extensometer_strain(strain[: len(stress)])
    if travel is not None:
        strain = _drop_crosshead_strain(result, stress[: len(strain)], strain, travel[: len(strain)])
    plastic = _compute_plastic_strain(result, stress, strain)
    hardening_start = 0
    if len(plastic) and (point := find_yield_point(plastic, stress)):
        result.reh_mpa = float(stress[point.upper_index])
        hardening_start = point.end_index
        if point.is_whole:
            result.rel_mpa = float(stress[point.lower_index])
        else:
            result.remarks.append("no ReL: the extensometer ends on the yield plateau")

    top = _find_maximum_force(stress, hardening_start)
    if top is None and has_break:
        top = (len(stress) - 1, len(stress) - 1)
        if _compute_strain_step(plastic, top) <= MAX_STRAIN_STEP:
            result.remarks.append("it broke before necking: check that the break is not in the grips")
    necking_strain = None
    if top is None:
        result.remarks.append(
            "no Rm, uniform strain or elongation: the record ends while the force still rises"
        )
    else:
        _set_tensile_strength(result, stress[hardening_start:], _compute_strain_step(plastic, top))
        if len(plastic):
            necking_strain = _set_uniform_strain(result, stress, plastic, top)
        if necking_strain is not None:
            _set_elongation(result, stress, plastic, has_break)
    if result.line:
        measured = result.strain, stress[: len(plastic)], result.line.modulus_mpa
        _set_flow_properties(
            result, FlowRecord(*measured, plastic[hardening_start], necking_strain), width_strain
        )
    return result


def _drop_crosshead_strain(
    result: TensileResult, stress: np.ndarray, strain: np.ndarray, travel: np.ndarray
) -> np.ndarray:
    """Return the part of `strain` that the extensometer measured, and add a remark if there is another."""
    start = find_continuation_start(strain, travel, stress)
    # Crosshead travel includes the machine's compliance, so it never gives steel's elastic slope.
    if start is None or (
        start == 0 and fit_elastic_line(strain, stress).modulus_mpa >= 1000 * STEEL_MODULUS_GPA[0]
    ):
        return strain
    result.remarks.append(
        f"from {max(strain[start], 0):.1%} on, the strain channel is computed from crosshead travel"
    )
    return strain[:start]


def _compute_plastic_strain(result: TensileResult, stress: np.ndarray, strain: np.ndarray) -> np.ndarray:
    """Return the plastic strain, empty if `strain` is invalid. Set the elastic line and Rp0.2 of `result`."""
    if len(strain) < MIN_POINTS // 2:
        result.remarks.append("only Rm: there is no extensometer signal, and crosshead travel is not strain")
        return np.empty(0)
    if strain.max() > MAX_STRAIN:
        result.remarks.append(f"only Rm: the strain reaches {strain.max():.3g}, so its unit is wrong")
        return np.empty(0)
    measured = stress[: len(strain)]
    line = fit_elastic_line(strain, measured)
    gpa = line.modulus_mpa / 1000
    if not MODULUS_RANGE_GPA[0] <= gpa <= MODULUS_RANGE_GPA[1]:
        result.remarks.append(
            f"only Rm: the elastic slope is {gpa:.3g} GPa, so the strain is crosshead travel, or its unit or "
            "the area is wrong"
        )
        return np.empty(0)
    if not line.measured:
        result.remarks.append(f"too few elastic points for a slope, so {gpa:.0f} GPa is assumed")
    elif not STEEL_MODULUS_GPA[0] <= gpa <= STEEL_MODULUS_GPA[1]:
        result.remarks.append(
            f"the elastic slope of {gpa:.0f} GPa is not steel's: check area and extensometer"
        )
    result.line, result.strain = line, strain - line.zero_strain
    result.rp02_mpa = compute_proof_stress_mpa(strain, measured, line)
    plastic = line.compute_plastic_strain(strain, measured)
    if result.rp02_mpa is None:
        result.remarks.append("no Rp0.2: the extensometer ends before 0.2% plastic strain")
    elif not is_proof_stress_resolved(plastic, measured):
        result.rp02_mpa = None
        result.remarks.append("no Rp0.2: too few points near 0.2% plastic strain")
    return plastic


def _find_maximum_force(stress: np.ndarray, start: int) -> tuple[int, int] | None:
    """Return the first and last index of the maximum after `start`, or None if `stress` ends before it."""
    noise = estimate_record_noise(stress)
    width = 1 + len(stress) // 100 if noise > 1e-5 * stress.max() else 1
    smoothed = smooth_signal(stress, width)[start:]
    peak = int(smoothed.argmax())
    tolerance = max(1e-4 * smoothed[peak], 5 * noise / np.sqrt(width))
    falls = smoothed[-1] < smoothed[peak] - 3 * tolerance
    # Unloading gives a sharp peak. Necking gives a parabolic one, with half of the points of a stress band
    # in its top quarter.
    band, top_quarter = (np.sum(smoothed[:peak] > share * smoothed[peak]) for share in (0.98, 0.995))
    falls &= not (smoothed[-1] < 0.3 * smoothed[peak] and top_quarter < 0.36 * band)
    has_plateau = smoothed[int(0.9 * peak)] > 0.998 * smoothed[peak]
    if not (falls or has_plateau):
        return None
    top = start + np.flatnonzero(smoothed >= smoothed[peak] - tolerance)
    return int(top[0]), int(top[-1])


def _compute_strain_step(plastic: np.ndarray, top: tuple[int, int]) -> float:
    """Return the largest step of `plastic` from before the first index in `top` to after the last."""
    return float(np.diff(plastic[max(top[0] - 1, 0) : top[1] + 2]).max(initial=0))


def _set_tensile_strength(result: TensileResult, stress: np.ndarray, strain_step: float) -> None:
    """Set Rm to the maximum of `stress`, unless a `strain_step` around it may hide a higher one."""
    if strain_step > MAX_STRAIN_STEP and np.sum(stress >= (1 - MAX_PEAK_STRESS_STEP) * stress.max()) < 2:
        result.remarks.append("no Rm: too few points near maximum force")
    else:
        result.uts_mpa = float(stress.max())


def _reaches_fracture(stress: np.ndarray, plastic: np.ndarray) -> bool:
    """Return whether `plastic` covers `stress`, but for the last points that add negligible strain."""
    return len(stress) - len(plastic) <= min(2, len(stress) // 50) + len(stress) // 200


def _set_uniform_strain(
    result: TensileResult, stress: np.ndarray, plastic: np.ndarray, top: tuple[int, int]
) -> float | None:
    """Return `plastic` at the maximum force `top`, or None. Set it as Ag if the points resolve it."""
    end = len(plastic) - 1
    if end < top[1] and not _reaches_fracture(stress, plastic):
        result.remarks.append(
            f"no uniform strain or elongation: the extensometer ends at {result.strain[-1]:.1%}, before "
            "maximum force"
        )
        return None
    # ISO 6892-1 takes the middle of a flat top.
    necking_strain = max(float(plastic[np.minimum(top, end)].mean()), 0.0)
    max_step = np.clip(MAX_RELATIVE_STRAIN_STEP * necking_strain, MAX_PROOF_STRAIN_STEP, MAX_STRAIN_STEP)
    if _compute_strain_step(plastic, top) > max_step:
        result.remarks.append("no uniform strain: too few points near maximum force")
    else:
        result.ag = necking_strain
    return necking_strain


def _set_elongation(result: TensileResult, stress: np.ndarray, plastic: np.ndarray, has_break: bool) -> None:
    if not _reaches_fracture(stress, plastic) and stress[len(plastic) - 1] > stress[-1] + 0.02 * stress.max():
        result.remarks.append(
            f"no elongation: the extensometer ends at {result.strain[-1]:.1%}, before fracture, or the neck "
            "formed outside it"
        )
    elif not has_break and stress[-1] > 0.95 * (result.uts_mpa or stress.max()):
        result.remarks.append("no elongation: the record ends before fracture")
    elif len(stress) < THINNED_POINT_COUNT and plastic[-1] - plastic[-2] > MAX_STRAIN_STEP:
        result.remarks.append("no elongation: too few points near fracture")
    else:
        result.elongation_pct = 100 * float(plastic[-1])
        if not has_break:
            result.remarks.append("the record shows no break, so its last point is taken as fracture")


def _set_flow_properties(result: TensileResult, record: FlowRecord, width_strain: np.ndarray | None) -> None:
    """Set n, Swift's law and, if there is a `width_strain`, r of `result` from `record`."""
    if n_value := fit_n_value(record):
        result.n_value, result.n_range = n_value
        result.swift = fit_swift_law(record)
    else:
        result.remarks.append("no n: too little uniform plastic strain was measured")
    if width_strain is None:
        return
    r_value = fit_r_value(record, trim_width_strain(width_strain, record.strain))
    if r_value is None:
        result.remarks.append("no r: the width was measured over too little uniform plastic strain")
    elif R_VALUE_RANGE[0] <= r_value.value <= R_VALUE_RANGE[1]:
        result.r_value, result.r_range = r_value
    else:
        result.remarks.append(f"no r: the width channel gives {r_value.value:.3g}, so check its unit")
