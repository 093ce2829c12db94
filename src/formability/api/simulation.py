"""Finite-element simulations."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from formability.api.inputs import Data, read_data
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.simulation.shell.parts.loading import Part
    from formability.simulation.shell.parts.result import PartResult


def simulate(
    cases: Data, refine: float = 1.0, *, progress: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the results and the strains of `cases`, both indexed by `case_id`.

    `cases` is a table of sections or of pockets, or a part file. `refine` multiplies the element and step
    counts. `progress` is the label of a progress display.
    """
    from formability.panel.case_table import is_pocket_table, read_cases, read_pocket_cases

    if isinstance(cases, str | Path) and is_part_file(cases):
        return simulate_part(cases, refine, progress=progress).build_tables()
    table, compute = read_data(cases, "panel"), Workspace.find().params.compute
    if is_pocket_table(table):
        from formability.panel.pocket_cases import simulate_pocket_cases

        return simulate_pocket_cases(read_pocket_cases(table), compute, refine, progress)
    from formability.simulation.section.cases import simulate_cases

    return simulate_cases(read_cases(table), compute, refine, progress)


def is_part_file(path: str | Path) -> bool:
    """Return whether `path` names a part file, by its extension."""
    return Path(path).suffix.lower() in (".yaml", ".yml")


def load_part(path: str | Path) -> Part:
    """Return the checked part in the part file at `path`, with its tools."""
    from formability.simulation.shell.parts import loading

    return loading.load_part(path)


def simulate_part(part: str | Path | Part, refine: float = 1.0, *, progress: str | None = None) -> PartResult:
    """Form `part` in 3D, and classify it with `panel.margin`. See `build_row` and `write_vtu` of the result.

    `refine` multiplies its `numerics.refinement`. `progress` is the label of a progress display.
    """
    from formability.reporting.progress import show_stage_progress
    from formability.simulation.shell.parts import simulation

    part = load_part(part) if isinstance(part, str | Path) else part
    part, margin = part.refine_mesh(refine), Workspace.find().params.panel.margin
    with show_stage_progress(progress) as report_progress:
        return simulation.simulate_part(part, report_progress, margin)
