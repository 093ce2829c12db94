"""The name, params and files with which a part joins a workspace."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from formability.config.part import SCATTER_BOUNDS, PartParams
from formability.config.validation import validate_params
from formability.errors import UserError
from formability.materials.forming_limits import MIN_STEEL_MODULUS_MPA
from formability.panel.model import MISMATCH
from formability.part.inputs import read_stated_inputs
from formability.part.part_file import compute_nominal_inputs, read_part_files, write_part_files
from formability.simulation.shell.parts.loading import load_part
from formability.tables.table import Table
from formability.task_registry import PART_PREFIX

# Half-widths of the default ranges, relative to the part file's values. They are our choice, not measured.
RELATIVE_SCATTER = {
    "thickness_mm": 0.05,
    "n_value": 0.2,
    "r_value": 0.25,
    "yield_mpa": 0.2,
    "uts_mpa": 0.1,
    "friction": 0.3,
    "holder_force_kn": 0.2,
}
MIN_HALF_WIDTH = 0.01  # So that a friction of 0 has a range too
MIN_COIL_COUNT = 10
THICKNESS_WINDOW = 0.1  # Relative; past coils of another thickness were bought for other parts
TAIL_SHARE, RANGE_EXTENSION = 0.01, 0.1
SIGNIFICANT_DIGITS = 3


def get_task_name(path: Path) -> str:
    """Return the task name of the part file at `path`: its stem or, for part.yaml, its directory's name."""
    label = path.resolve().parent.name if path.stem.lower() == "part" else path.stem
    ascii_label = unicodedata.normalize("NFKD", label.casefold()).encode("ascii", "ignore").decode()
    return PART_PREFIX + (re.sub("[^a-z0-9]+", "_", ascii_label).strip("_") or "1")


def build_part_params(path: Path, coils: Table | None = None) -> tuple[PartParams, list[str]]:
    """Check the part file at `path`; return its params, with ranges from the past `coils`, and notes."""
    part, nominal = load_part(path), compute_nominal_inputs(path)
    if part.material.youngs_modulus_mpa < MIN_STEEL_MODULUS_MPA:
        raise UserError(
            f"{path.name}, material.youngs_modulus_mpa: a coil's forming limit follows from its n for steel "
            "only. Use `formability simulate` with a measured curve for this part."
        )
    ranges = {}
    for name, value in nominal.items():
        half_width = max(RELATIVE_SCATTER[name] * value, MIN_HALF_WIDTH)
        ranges[name] = (value - half_width, value + half_width)
    measured = compute_coil_ranges(coils, nominal["thickness_mm"]) if coils else {}
    scatter = {name: _round_outwards(name, bounds) for name, bounds in (ranges | measured).items()}
    notes = [
        f"{name}: {low:g} to {high:g}, " + ("from the past coils" if name in measured else "a default range")
        for name, (low, high) in scatter.items()
    ]
    params = validate_params(PartParams, {"scatter": scatter}, get_task_name(path))
    return params, [f"{path.name} will be learnt over:", *(f"  {note}" for note in notes), *part.notes]


def compute_coil_ranges(coils: Table, thickness_mm: float) -> dict[str, tuple[float, float]]:
    """Return the range of each input that enough of `coils` near `thickness_mm` state, less its tails."""
    inputs = read_stated_inputs(coils)
    if error := next(filter(None, inputs.pop(MISMATCH)), None):
        raise UserError(error)
    inputs = inputs[~(np.abs(inputs["thickness_mm"] / thickness_mm - 1) > THICKNESS_WINDOW)]
    ranges = {}
    for name, values in inputs.drop(columns="holder_force_kn").items():
        stated = values.dropna()
        if len(stated) >= MIN_COIL_COUNT and stated.nunique() > 1:
            low, high = stated.quantile([TAIL_SHARE, 1 - TAIL_SHARE], interpolation="nearest")
            if low < high:
                ranges[str(name)] = (
                    low - RANGE_EXTENSION * (high - low),
                    high + RANGE_EXTENSION * (high - low),
                )
    if not ranges:
        raise UserError(
            f"{coils.format_location()}: ranges need Rp0.2, Rm, n or r of at least {MIN_COIL_COUNT} coils "
            f"within {THICKNESS_WINDOW:.0%} of the part's {thickness_mm:g} mm; {len(inputs)} rows have "
            "that thickness."
        )
    return ranges


def _round_outwards(name: str, bounds: tuple[float, float]) -> tuple[float, float]:
    factor = 10.0 ** (SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(bounds[1])))
    ends = np.floor(bounds[0] * factor + 1e-6) / factor, np.ceil(bounds[1] * factor - 1e-6) / factor
    low, high = np.clip(ends, *SCATTER_BOUNDS[name]).round(9).tolist()
    return low, high


def copy_part_files(path: Path, directory: Path) -> None:
    """Copy the part file at `path` into `directory` as part.yaml, with the files that it names beside it."""
    write_part_files(read_part_files(path), directory)
