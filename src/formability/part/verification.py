"""Verification of a part's coils by simulation."""

from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.compute import SERIAL_COMPUTE, ComputeParams
from formability.config.part import SCATTER_BOUNDS
from formability.errors import UserError
from formability.materials.formability_classes import CLASSES, classify_usage
from formability.materials.strain import to_true_strain
from formability.panel.model import get_mismatches
from formability.panel.tolerances import COLUMNS, Tolerances
from formability.panel.verification import INFEASIBLE_USAGE, Verification, Verifier
from formability.part.model import PartModel
from formability.part.part_file import compute_geometry_digest
from formability.part.simulation import build_cases, simulate_cases
from formability.simulation.shell.parts.loading import read_part_file

PART = "part"  # The one feature, which depends on every input


def check_part_unchanged(model: PartModel, path: Path) -> None:
    """Raise `UserError` if the part file at `path` is not the one that `model` was trained on."""
    trained = model.part.geometry_digest, model.part.min_her_pct
    if (compute_geometry_digest(path), read_part_file(path).material.min_her_pct) != trained:
        raise UserError(
            f"{path} or its tools have changed since this model was trained. "
            "Run `dvc repro` to train a champion for them, or restore them."
        )


def find_invalid_rows(coils: pd.DataFrame) -> np.ndarray:
    """Return a mask of the `coils` with a value that cannot be simulated."""
    low, high = np.array([SCATTER_BOUNDS[name] for name in coils]).T
    return ((coils < low) | (coils > high)).any(axis=1).to_numpy()


def verify_coils(
    model: PartModel, path: Path, coils: pd.DataFrame, compute: ComputeParams, cache_path: Path | None
) -> pd.DataFrame:
    """Simulate `coils` in the part file at `path` of `model`, on `compute` and cached at `cache_path`."""
    inputs = model.get_inputs(coils)
    inputs = inputs[~find_invalid_rows(inputs) & (get_mismatches(coils) == "")]
    results = simulate_cases(build_cases(path, inputs), model.margin, compute, cache_path)
    strains = np.array([result.edge_strains or [np.nan] * len(model.edges) for result in results])
    classes = np.array([result.formability_class for result in results], dtype=object)
    columns = {
        "simulated_class": model.apply_edge_limit(classes, strains.reshape(-1, len(model.edges))),
        "simulated_usage": [result.usage for result in results],
        "governing_limit": [result.limit for result in results],
    }
    return pd.DataFrame(columns, inputs.index)


class PartVerifier(Verifier):
    """Simulates coils in the part file at `path` over `tolerances`, with the margin of `model`."""

    def __init__(self, model: PartModel, path: Path, tolerances: Tolerances, cache_path: Path | None) -> None:
        super().__init__({PART: model.input_names}, model.margin, tolerances)
        self._model, self._path, self._cache_path = model, path, cache_path

    def evaluate_corner(self, design: dict[str, float], offsets: tuple[float, ...]) -> Verification:
        """Simulate `design` with `offsets` added to the columns that have tolerances."""
        values = design | {name: design[name] + offset for name, offset in zip(COLUMNS, offsets, strict=True)}
        coil = pd.DataFrame([values | {"friction": max(values["friction"], 0.0)}])
        if find_invalid_rows(coil)[0]:
            raise UserError("the tolerances reach an impossible value. Give smaller ones, such as 0.02.")
        cases = build_cases(self._path, coil)
        (result,) = simulate_cases(cases, self.margin, SERIAL_COMPUTE, self._cache_path, None)
        usage, limit = float(np.nan_to_num(result.usage, nan=INFEASIBLE_USAGE)), result.limit
        if (min_her_pct := self._model.part.min_her_pct) and result.edge_strains:
            edge_usage = float(np.nanmax(result.edge_strains) / to_true_strain(min_her_pct / 100))
            usage, limit = max((usage, limit), (edge_usage, "edge"))
        is_failed = result.formability_class not in CLASSES
        formability_class = (
            result.formability_class if is_failed else CLASSES[int(classify_usage(usage, self.margin))]
        )
        return Verification(usage, formability_class, limit, {PART: usage})
