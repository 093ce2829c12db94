"""One feature of one design as a simulation case. A boss is a 2D section; a pocket is simulated in 3D."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import inf, isnan
from pathlib import Path
from typing import Any

import pandas as pd

from formability import simulation
from formability.config.panel_physics import PanelPhysics
from formability.materials.material import Material
from formability.panel.coils import COIL_COLUMNS, compute_coil_fields
from formability.panel.geometry import THICKNESS, get_feature_inputs
from formability.simulation.history import StrokeHistory
from formability.simulation.section.geometry import Section
from formability.simulation.section.history import simulate_section_stroke
from formability.simulation.section.result import load_solver
from formability.simulation.shell.material import ShellMaterial
from formability.simulation.shell.pocket_geometry import Pocket
from formability.simulation.version import compute_source_version

DEPTH_DECIMALS = 6

type Case = Mapping[str, Any]


def get_case_fields(
    design: Mapping[str, Any] | pd.DataFrame, name: str, physics: PanelPhysics
) -> dict[str, Any]:
    """Return all that the stroke of the feature `name` of `physics` depends on, which its depth is not.

    The values are scalars or columns, as those of `design` are.
    """
    feature, columns = physics.features[name], get_feature_inputs(physics)[name][:-1]
    dimensions = {
        column.removeprefix(f"{name}_"): design[column] * 1.0
        for column in columns
        if column not in COIL_COLUMNS
    }
    return {
        "shape": feature.shape,
        **dimensions,
        "clamp_distance_mm": feature.clamp_distance_mm,
        # A pierced boss may never neck, so its stroke needs an end.
        **({"min_stroke_mm": feature.depth_mm[1]} if feature.hole_radius_mm else {}),
        "holder_gap_mm": physics.holder_gap_mm,
        **compute_coil_fields(design, physics),
    }


def build_section(case: Case, depth_mm: float = inf) -> Section:
    """Return the axisymmetric section of the boss `case`, stroked to `depth_mm`."""
    die_half_width_mm = case["half_width_mm"] + case["wall_gap_mm"]
    shared = (
        THICKNESS,
        "punch_radius_mm",
        "die_radius_mm",
        "holder_gap_mm",
        "friction",
        *Material.model_fields,
    )
    return Section(
        kind="axisymmetric",
        blank_half_length_mm=die_half_width_mm + case["clamp_distance_mm"],
        punch_half_width_mm=case["half_width_mm"],
        die_half_width_mm=die_half_width_mm,
        depth_mm=depth_mm,
        hole_radius_mm=case.get("hole_radius_mm", 0.0),
        **{name: case[name] for name in shared},
    )


def build_pocket(case: Case) -> tuple[Pocket, ShellMaterial]:
    """Return the geometry and material of the pocket `case`, which is square without a half length."""
    shared = (THICKNESS, "corner_radius_mm", "punch_radius_mm", "wall_gap_mm", "die_radius_mm")
    pocket = Pocket(
        half_width_x_mm=case.get("half_length_mm", case["half_width_mm"]),
        half_width_y_mm=case["half_width_mm"],
        **{name: case[name] for name in (*shared, "clamp_distance_mm", "holder_gap_mm", "friction")},
    )
    return pocket, ShellMaterial.from_material(
        Material.model_construct(**{name: case[name] for name in Material.model_fields})
    )


def simulate_case(case: Case) -> StrokeHistory:
    """Stroke `case` until it necks. The necking depth is infinite without a neck, and NaN on failure."""
    if case["shape"] == "boss":
        history = simulate_section_stroke(build_section(case), case.get("min_stroke_mm", 0.0))
    else:
        from formability.simulation.shell.pocket import simulate_pocket_stroke  # Imports numba.

        history = simulate_pocket_stroke(*build_pocket(case))
    if isnan(history.necking_depth_mm) and not history.failure_reason:
        return StrokeHistory(history.frames, inf)
    # Freshly compiled and cached kernels can differ in the last digits, and workers may have either.
    return replace(history, necking_depth_mm=round(history.necking_depth_mm, DEPTH_DECIMALS))


def load_solvers(shapes: Iterable[str]) -> None:
    """Compile the solvers of `shapes`, or read them from disk, so that forked workers need not each do so."""
    for shape in set(shapes):
        if shape == "boss":
            load_solver()
        else:
            from formability.simulation.shell.pocket import load_pocket_solver

            load_pocket_solver()


def get_solver_version() -> str:
    """Return the version under which the histories of cases are cached."""
    return compute_source_version(Path(simulation.__file__).parent)
