"""Simulation and storage of the stroke histories of many designs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.config.panel_physics import PanelPhysics
from formability.errors import UserError
from formability.files import write_atomically
from formability.panel.cases import get_case_fields, get_solver_version, load_solvers, simulate_case
from formability.panel.coils import get_coil_errors
from formability.panel.geometry import get_geometry_errors
from formability.parallel import map_jobs
from formability.simulation.batches import solve_in_batches
from formability.simulation.cache import read_cache, write_cache
from formability.simulation.history import FRAME_DTYPE, StrokeHistory

KEY_DECIMALS = 6  # Makes the hash invariant to a round trip through a text file
MIN_LONG_RUN_CASE_COUNT = 100  # From here on, loading the solvers twice costs little
BATCH_SIZE = 4  # Small, since one pocket takes about as long as twenty bosses


@dataclass(frozen=True, eq=False)
class Strokes:
    """Stroke histories keyed by case hash, valid for any subset, order or depth of the designs."""

    keys: np.ndarray  # Ascending
    necking_depths_mm: (
        np.ndarray
    )  # NaN where the solver failed; infinite where the stroke ended without a neck
    frame_counts: np.ndarray
    frames: np.ndarray  # One stroke after another

    @classmethod
    def from_histories(cls, histories: Mapping[int, StrokeHistory]) -> Self:
        """Concatenate `histories` in the order of their keys."""
        keys = sorted(histories)
        return cls(
            np.array(keys, dtype=np.int64),
            np.array([histories[key].necking_depth_mm for key in keys], dtype=float),
            np.array([len(histories[key].frames) for key in keys], dtype=np.int64),
            np.concatenate([np.empty(0, FRAME_DTYPE), *(histories[key].frames for key in keys)]),
        )

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def failed_count(self) -> int:
        """The number of simulations that failed."""
        return int(np.isnan(self.necking_depths_mm).sum())

    def select(self, keys: np.ndarray) -> Strokes:
        """Return the strokes with `keys`, in that order."""
        if not np.isin(keys, self.keys).all():
            raise UserError("the strokes are of other designs or panel params. Simulate these designs.")
        found = np.searchsorted(self.keys, keys)
        counts = self.frame_counts[found]
        shift = np.cumsum(self.frame_counts)[found] - np.cumsum(counts)
        frames = self.frames[np.repeat(shift, counts) + np.arange(counts.sum())]
        return Strokes(keys, self.necking_depths_mm[found], counts, frames)


def build_case_tables(designs: pd.DataFrame, physics: PanelPhysics) -> dict[str, pd.DataFrame]:
    """Return, per feature of `physics`, the simulation case of each of `designs`, indexed by its hash."""
    tables = {}
    for name in physics.features:
        table = pd.DataFrame(get_case_fields(designs.reset_index(drop=True), name, physics)).round(
            KEY_DECIMALS
        )
        hashes = pd.util.hash_pandas_object(table, index=False)
        tables[name] = table.set_axis(hashes.to_numpy().view(np.int64))
    return tables


def simulate_designs(
    designs: pd.DataFrame,
    physics: PanelPhysics,
    compute: ComputeParams,
    cache: Path | None = None,
    progress: str | None = None,
) -> Strokes:
    """Simulate each distinct case of `designs` and `physics` that `cache` lacks, and add it there.

    `compute` selects the workers, and `progress` labels the progress bar.
    """
    for row, error in enumerate(get_geometry_errors(designs, physics) + get_coil_errors(designs), 1):
        if error:
            raise UserError(f"design {row}, {error}")
    cases: dict[int, Any] = {}
    for table in build_case_tables(designs, physics).values():
        cases |= zip(table.index.tolist(), table.to_dict("records"), strict=True)
    cached = read_cache(cache, get_solver_version(), cases) if cache else {}
    histories = {
        key: StrokeHistory(np.frombuffer(data, FRAME_DTYPE), mm) for key, (mm, data) in cached.items()
    }
    missing = {key: case for key, case in cases.items() if key not in histories}
    shapes = sorted({case["shape"] for case in missing.values()})
    if len(missing) >= MIN_LONG_RUN_CASE_COUNT and not compute.scheduler:
        # After an installation, each solver is then compiled on a core of its own.
        list(map_jobs(load_solvers, [[shape] for shape in shapes], compute))
    keys, load = iter(missing), partial(load_solvers, shapes)
    for batch in solve_in_batches(simulate_case, list(missing.values()), compute, progress, load, BATCH_SIZE):
        finished = {next(keys): history for history in batch}
        if cache:
            rows = {key: (item.necking_depth_mm, item.frames.tobytes()) for key, item in finished.items()}
            write_cache(cache, get_solver_version(), rows)
        histories |= finished
    return Strokes.from_histories(histories)


def save_strokes(strokes: Strokes, path: Path) -> None:
    """Write `strokes` to `path` atomically."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **vars(strokes))


def load_strokes(path: Path) -> Strokes:
    """Read the strokes at `path`. Raises `UserError` if the file is invalid."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Strokes(**arrays)
    except BadZipFile, EOFError, TypeError, ValueError:
        raise UserError(f"{path} is not a valid strokes file. Delete it and simulate again.") from None
