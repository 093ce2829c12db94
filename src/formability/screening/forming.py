"""What forming a part does to each coil, and the verdict on splitting that follows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from formability.materials.hardening import SwiftHardening, fit_swift_hardening
from formability.screening.coil_properties import CoilProperties
from formability.screening.verdicts import CANNOT_ASSESS, HOLD, RUN, TEST_FIRST, Finding, format_where

SIMULATION, NOT_SIMULATED = "simulation", "not simulated"
LIMIT_NAMES = {"flc": "forming limit curve", "neck": "necking", "bend": "bend radius", "edge": "cut edge"}


@dataclass(frozen=True)
class Forming:
    """One value for each pair; NaN or "" where unknown. Each kind of part fills in its own pairs."""

    edge_strain: np.ndarray
    usage: np.ndarray  # Of the sheet's forming limit
    formability_class: np.ndarray  # Or NOT_SIMULATED
    location: np.ndarray  # Where or when the usage is highest
    basis: np.ndarray
    error: np.ndarray
    assumptions: np.ndarray

    @classmethod
    def from_edge_strains(cls, edge_strain: np.ndarray) -> Self:
        """Return results that are empty apart from the stated `edge_strain` of each pair."""
        texts = np.full((5, len(edge_strain)), "", dtype=object)
        return cls(edge_strain, np.full(len(edge_strain), np.nan), *texts)


class CoilSteel(NamedTuple):
    """What a simulation takes from one coil; None where it is blank."""

    yield_mpa: float | None
    uts_mpa: float | None
    n_value: float | None  # The stated value, or else a cautious one
    uniform_strain: float | None
    min_r_value: float
    max_r_value: float

    @property
    def r_values(self) -> list[float]:
        """The distinct r-values to simulate."""
        return sorted({self.min_r_value, self.max_r_value})

    def fit_hardening(self) -> SwiftHardening:
        """Return the coil's Swift curve. Raises ValueError if its values define none."""
        if not (self.yield_mpa and self.uts_mpa):
            raise ValueError("give the coil's Rp0.2 and Rm")
        # An upper yield point may exceed Rm, which a hardening curve cannot.
        yield_mpa = min(self.yield_mpa, self.uts_mpa)
        return fit_swift_hardening(yield_mpa, self.uts_mpa, self.n_value, self.uniform_strain)


def list_coil_steels(properties: CoilProperties) -> list[CoilSteel]:
    """Return the steel of each coil in `properties`."""
    columns = [properties.yield_mpa, properties.uts_mpa, properties.n_value, properties.uniform_strain]
    values = np.column_stack([*columns, properties.min_r_value, properties.max_r_value])
    return [CoilSteel(*row) for row in np.where(np.isnan(values), None, values).tolist()]  # type: ignore[call-overload]


def assess_splitting(forming: Forming, missing_values: np.ndarray, part_kinds: np.ndarray) -> list[Finding]:
    """Return the findings on `forming`. `missing_values` names each pair's blank n and r, or is "".

    `part_kinds` is "part" for a part file, and "panel" otherwise.
    """
    classes, is_assumed = forming.formability_class, missing_values != ""
    tensile_test = format_where(
        is_assumed, "run a tensile test for {} (ISO 10275, ISO 10113)", missing_values
    )
    next_test = np.where(is_assumed, tensile_test, "stamp a trial part and measure its strains")
    location = format_where(forming.location != "", " ({})", forming.location)

    def build_finding(formability_class: str, verdict: str, template: str, *columns: np.ndarray) -> Finding:
        mask = classes == formability_class
        return Finding(mask, verdict, format_where(mask, template, *columns))

    assumption_hint = format_where(is_assumed, " with the assumed values; to lift this, {}", tensile_test)
    limit = "screen.max_{}_simulations was reached: raise it, screen fewer coils, or {}"
    return [
        Finding(forming.error != "", CANNOT_ASSESS, forming.error),
        build_finding("cracked", HOLD, "the sheet splits{}{}", location, assumption_hint),
        build_finding("marginal", TEST_FIRST, "the sheet is close to splitting{}: {}", location, next_test),
        build_finding(
            NOT_SIMULATED, TEST_FIRST, f"splitting was not simulated, because {limit}", part_kinds, next_test
        ),
        build_finding("safe", RUN, "the sheet stays below its forming limit"),
    ]
