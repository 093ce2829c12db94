"""Tolerances on the sheet and the friction."""

from dataclasses import astuple, dataclass
from itertools import product
from math import inf

from formability.errors import UserError

COLUMNS = ("thickness_mm", "friction", "n_value", "r_value")  # That each field applies to


@dataclass(frozen=True)
class Tolerances:
    """A design must stay safe at plus and minus each of these, in every combination."""

    thickness_mm: float = 0.0
    friction: float = 0.0
    hardening_exponent: float = 0.0  # Applied to the tensile n
    r_value: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= size < inf for size in astuple(self)):
            raise UserError("each tolerance must be finite and 0 or more.")

    def list_corners(self) -> list[tuple[float, ...]]:
        """Return the zero offset and every combination of extreme offsets, in the order of COLUMNS."""
        extremes = product(*({-size, size} for size in astuple(self)))
        return sorted({(0.0,) * len(COLUMNS), *extremes})
