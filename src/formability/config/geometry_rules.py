"""The constraints between a stamped feature's dimensions, for params, design tables and sections alike."""

from collections.abc import Container, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

MIN_RADIUS_RATIO = 0.1  # Radius over thickness; a sharper tool cuts the sheet
MAX_LENGTH_RATIO = 5000  # Blank half length over thickness; above it the units are wrong
TOLERANCE_MM = 1e-9
MAX_UNSTRETCHED_STRAIN = 0.01  # A cut edge is stretched above this true strain


class GeometryRule(NamedTuple):
    """The constraint `dimension` `relation` `factor` × `reference`, evaluated on scalars or arrays."""

    dimension: str
    relation: str
    factor: float
    reference: str
    consequence: str

    def is_violated(self, sizes_mm: Mapping[str, Any]) -> Any:
        """Return where `sizes_mm` violates the rule; False for NaN."""
        value, limit = sizes_mm[self.dimension], self.factor * sizes_mm[self.reference]
        if self.relation == ">":
            return value <= limit + TOLERANCE_MM
        return value < limit if self.relation == ">=" else value > limit + TOLERANCE_MM

    def format_error(self, sizes_mm: Mapping[str, Any], labels: Mapping[str, str], index: int = 0) -> str:
        """Return the message for element `index` of `sizes_mm`; `labels` renames the dimensions."""
        name, reference = (labels.get(key, key) for key in (self.dimension, self.reference))
        value, limit = (np.atleast_1d(sizes_mm[key])[index] for key in (self.dimension, self.reference))
        factor = f"{self.factor:g} × " if self.factor != 1 else ""
        return (
            f"{self.consequence}. {name} must be {self.relation} {factor}{reference} "
            f"({self.factor * limit:g} mm); got {value:g} mm."
        )


def iter_geometry_rules(dimensions: Container[str] = ()) -> Iterator[GeometryRule]:
    """Yield the rules of a feature with `dimensions`: a pocket's corner and length, and a boss's hole."""
    corner = ["corner_radius_mm"] * ("corner_radius_mm" in dimensions)
    for inner, outer in pairwise(["punch_radius_mm", *corner, "half_width_mm"]):
        yield GeometryRule(inner, "<=", 1, outer, "the radius does not fit in the punch")
    if "half_length_mm" in dimensions:
        yield GeometryRule(
            "corner_radius_mm", "<=", 1, "half_length_mm", "the radius does not fit in the punch"
        )
    if "hole_radius_mm" in dimensions:
        yield GeometryRule(
            "hole_radius_mm", ">=", MIN_RADIUS_RATIO, "thickness_mm", "the hole cannot be pierced"
        )
        yield GeometryRule(
            "hole_radius_mm", "<=", 1, "punch_flat_mm", "the hole is wider than the punch's flat"
        )
    for radius in ("punch_radius_mm", "die_radius_mm"):
        yield GeometryRule(radius, ">=", MIN_RADIUS_RATIO, "thickness_mm", "the radius would cut the sheet")
    yield GeometryRule("wall_gap_mm", ">", 1, "thickness_mm", "the sheet does not fit in the wall gap")
    yield GeometryRule("clamp_distance_mm", ">", 1, "die_radius_mm", "the clamp overlaps the die radius")
    yield GeometryRule(
        "blank_half_length_mm", "<=", MAX_LENGTH_RATIO, "thickness_mm", "a length is not in mm"
    )


def add_derived_lengths(sizes_mm: Mapping[str, Any]) -> dict[str, Any]:
    """Return a feature's `sizes_mm` with `blank_half_length_mm` and `punch_flat_mm`."""
    half_length_mm = np.maximum(sizes_mm["half_width_mm"], sizes_mm.get("half_length_mm", 0.0))
    return {
        **sizes_mm,
        "blank_half_length_mm": half_length_mm + sizes_mm["wall_gap_mm"] + sizes_mm["clamp_distance_mm"],
        "punch_flat_mm": sizes_mm["half_width_mm"] - sizes_mm["punch_radius_mm"],
    }
