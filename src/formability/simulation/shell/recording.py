"""Runs a stroke and records its history."""

from collections.abc import Callable

import numpy as np

from formability.simulation.history import (
    DEPTH_TOLERANCE,
    FRAME_DTYPE,
    StrokeHistory,
    select_critical_points,
)
from formability.simulation.shell.necking import NeckingMonitor
from formability.simulation.shell.solver import ExplicitSolver
from formability.simulation.shell.stroke import Frame, UnstableRunError, generate_frames


def record_stroke(
    solver: ExplicitSolver,
    speed_mm: float,
    max_depth_mm: float,
    observe_frame: Callable[[Frame], None] | None = None,
    monitor_class: type[NeckingMonitor] = NeckingMonitor,
) -> StrokeHistory:
    """Run `solver` at `speed_mm` per step until the sheet necks, the run fails or it reaches `max_depth_mm`.

    `observe_frame` receives each frame while the solver is in that state. `monitor_class` finds the neck.
    """
    mesh = solver.mesh
    monitor, is_interior = monitor_class(mesh, solver.flow_table), mesh.find_interior_elements()
    rows, previous, failure_reason = [], None, ""
    try:
        for frame in generate_frames(solver, speed_mm):
            measures = frame.measures
            rows.append(
                (
                    frame.depth_mm,
                    frame.punch_force_n,
                    measures.major_strain.max(),
                    measures.thickness_strain.min(),
                    measures.surface_strain.max(),
                    np.fmax.reduce(mesh.compute_edge_hoop_strains(frame.positions_mm), initial=np.nan),
                    *select_critical_points(
                        measures.major_strain[is_interior], measures.minor_strain[is_interior]
                    ),
                )
            )
            monitor.update(previous or frame, frame)
            previous = frame
            if observe_frame:
                observe_frame(frame)
            if monitor.is_finished or frame.depth_mm >= max_depth_mm * (1 - DEPTH_TOLERANCE):
                break
    except UnstableRunError as error:
        failure_reason = f"the run became unstable past a depth of {rows[-1][0]:.2f} mm: {error}"
    return StrokeHistory(np.array(rows, dtype=FRAME_DTYPE), monitor.necking_depth_mm, failure_reason)
