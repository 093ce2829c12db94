"""Tensile records made from a hardening law, so that their properties are known."""

from typing import NamedTuple

import numpy as np

MODULUS_MPA = 205_000


class Record(NamedTuple):
    stress: np.ndarray
    strain: np.ndarray
    rp02: float
    rm: float
    ag: float
    elongation_pct: float


def generate_record(k=550.0, n=0.2, points=3000, noise_mpa=0.0, upper_yield=None, plateau=0.025) -> Record:
    """Hollomon hardening, necking after maximum force, then a break. `upper_yield` is ReH over ReL."""
    ag = np.expm1(n)
    plastic = np.concatenate(
        [np.linspace(0, 0.01, points // 5, endpoint=False), np.linspace(0.01, 1.6 * ag, points)]
    )

    def compute_stress(plastic):
        return (
            k
            * np.log1p(np.maximum(plastic, plateau if upper_yield else 1e-3)) ** n
            / (1 + np.maximum(plastic, plateau if upper_yield else 0))
        )

    stress = compute_stress(plastic) * (1 - 0.25 * np.maximum((plastic - ag) / (0.6 * ag), 0) ** 3)
    if upper_yield:
        stress = stress * np.interp(plastic, [0, 5e-4], [upper_yield, 1])
    elastic = np.linspace(0, stress[0], points // 10, endpoint=False)
    stress = np.concatenate([elastic, stress])
    strain = np.concatenate([0 * elastic, plastic]) + stress / MODULUS_MPA
    stress, strain = np.append(stress, [90, 2, 0]), np.append(strain, strain[-1] + [0.03, 0.05, 0.05])
    rng = np.random.default_rng(0)
    stress = stress + rng.normal(0, noise_mpa, len(stress))
    strain = strain + rng.normal(0, noise_mpa * 1e-5, len(stress)) + 0.0004
    return Record(stress, strain, float(compute_stress(0.002)), float(compute_stress(ag)), ag, 160 * ag)


def generate_crosshead_record(
    switch_strain: float | None, stiffness_n_per_mm: float = 20_000, **record_options
) -> tuple[Record, np.ndarray, np.ndarray]:
    """Return a record, its crosshead travel in mm, and a strain channel that follows it from `switch_strain`.

    The specimen has an area of 16 mm², a parallel length of 120 mm and a gauge length of 80 mm.
    """
    specimen = generate_record(**record_options)
    exact = generate_record(**record_options | {"noise_mpa": 0.0})
    travel_mm = 120 * np.minimum(exact.strain, exact.ag) + 80 * np.maximum(exact.strain - exact.ag, 0)
    travel_mm += 16 * exact.stress / stiffness_n_per_mm
    strain = specimen.strain.copy()
    if switch_strain is not None:
        index = int(np.argmax(strain >= switch_strain))
        strain[index:] = strain[index] + (travel_mm[index:] - travel_mm[index]) / 80
    return specimen, travel_mm, strain


def generate_swift_record(k=530.0, prestrain=0.01, n=0.22, r_value=1.8, points=600, noise_mpa=0.0):
    """Return the engineering stress, strain and width strain of a Swift curve, to 1.5 times its necking."""
    necking = n - prestrain
    plastic = np.concatenate([np.zeros(points // 10), np.linspace(0, 1, points) ** 1.5 * 1.5 * necking])
    true_stress = k * (prestrain + plastic) ** n
    true_stress[: points // 10] *= np.linspace(0, 1, points // 10, endpoint=False)
    true_stress *= 1 - 0.2 * np.maximum(2 * plastic / necking - 2, 0) ** 3
    strain = np.expm1(plastic + true_stress / MODULUS_MPA)
    width_strain = np.expm1(-plastic * r_value / (1 + r_value) - 0.3 * true_stress / MODULUS_MPA)
    noise = np.random.default_rng(0).normal(0, noise_mpa, (3, len(plastic)))
    return true_stress / (1 + strain) + noise[0], strain + 1e-5 * noise[1], width_strain + 1e-4 * noise[2]
