"""Simulates a part, from its file to its results."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from formability.simulation.history import DEPTH_TOLERANCE
from formability.simulation.shell.parts.confirmed_necking import ConfirmedNeckingMonitor
from formability.simulation.shell.parts.discretisation import (
    ProgressCallback,
    build_part_solver,
    discretise_part,
)
from formability.simulation.shell.parts.loading import Part, load_part
from formability.simulation.shell.parts.measures import compute_bend_radius_mm, find_outline_segments
from formability.simulation.shell.parts.result import DEFAULT_MARGIN, PartResult
from formability.simulation.shell.recording import record_stroke
from formability.simulation.shell.solver import ExplicitSolver
from formability.simulation.shell.springback import relax_sheet
from formability.simulation.shell.stroke import Frame, UnstableRunError

# The punch overtravels to a necking usage of 1 minus this, so that a neck near the stroke is confirmed.
OVERTRAVEL_SHARE = 0.2
SQUEEZING_FORCE_RATIO = 2.0  # Of a fixed holder's force to the punch's


def ignore_progress(stage: str, fraction: float) -> None:
    """Discard the `stage` and its `fraction`."""


def simulate_part(
    part: Part | Path | str,
    report_progress: ProgressCallback = ignore_progress,
    margin: float = DEFAULT_MARGIN,
) -> PartResult:
    """Form `part`, which may be the path of a part file, passing progress to `report_progress`.

    A usage within `margin` below 1 is marginal.
    """
    part = part if isinstance(part, Part) else load_part(part)
    mesh, speed_mm = discretise_part(part, report_progress)
    solver, stroke_mm = build_part_solver(part, mesh), part.process.stroke_mm
    usage, max_depth_mm = np.zeros(len(mesh.quads)), stroke_mm / (1 - max(margin, OVERTRAVEL_SHARE))
    outline_mesh = replace(mesh, hole_edges=(find_outline_segments(mesh, part.shape),))
    outline_strains: list[float] = []
    last_frames: list[Frame] = []
    formed_solvers: list[ExplicitSolver] = []

    def observe_frame(frame: Frame) -> None:
        report_progress("forming", min(frame.depth_mm / max_depth_mm, 1.0))
        if frame.depth_mm > stroke_mm * (1 + DEPTH_TOLERANCE):
            return
        last_frames[:] = [frame]
        outline_strains.extend(outline_mesh.compute_edge_hoop_strains(frame.positions_mm))
        limit = part.forming_limit(frame.measures.minor_strain) if part.forming_limit else np.nan
        np.maximum(usage, frame.measures.major_strain / limit, out=usage)
        if part.process.springback and frame.depth_mm > stroke_mm * (1 - DEPTH_TOLERANCE):
            formed_solvers.append(deepcopy(solver, memo={id(solver.tooling): solver.tooling}))

    history = record_stroke(solver, speed_mm, max_depth_mm, observe_frame, ConfirmedNeckingMonitor)
    notes, released_mm = list(part.notes), None
    holder_force_n = last_frames[0].holder_force_n
    if (
        not part.process.holder_force_kn
        and holder_force_n > SQUEEZING_FORCE_RATIO * last_frames[0].punch_force_n > 0
    ):
        notes.append(
            f"The fixed holder squeezes the flange with {holder_force_n / 1000:.0f} kN. "
            "If it can lift, give process.holder_force_kn as well."
        )
    if formed_solvers and history.get_status(stroke_mm) == "formed":
        try:
            relax_sheet(formed_solvers[0], lambda step_count: report_progress("springback", np.nan))
            released_mm = formed_solvers[0].compute_positions_mm()
        except UnstableRunError as error:
            notes.append(f"The shape is that under load: {error}.")
    return PartResult(
        part=part,
        mesh=mesh,
        history=history,
        frame=last_frames[0],
        element_usage=usage,
        released_positions_mm=released_mm,
        outline_strain=float(max(outline_strains)),
        bend_radius_mm=compute_bend_radius_mm(part, mesh, last_frames[0]),
        margin=margin,
        notes=tuple(notes),
    )
