"""Simulation of one design, with the strain field of each feature and the labels of `verify_designs`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formability.config.panel import SimulatedPanel
from formability.panel.cases import build_pocket, build_section, simulate_case
from formability.panel.labels import label_designs
from formability.panel.strokes import Strokes, build_case_tables
from formability.simulation.history import StrokeHistory
from formability.simulation.section.result import SectionResult, simulate_section
from formability.simulation.shell.mesh import BlankMesh
from formability.simulation.shell.pocket import MAX_DEPTH_SPANS, build_pocket_solver
from formability.simulation.shell.recording import record_stroke
from formability.simulation.shell.solver import ElementMeasures
from formability.simulation.shell.stroke import Frame

CACHED_STROKE_COUNT = 12


class PocketField(NamedTuple):
    """The state of a pocket's `mesh` at `depth_mm`, which is short of the design's after a neck."""

    mesh: BlankMesh
    positions_mm: np.ndarray
    measures: ElementMeasures
    depth_mm: float


class SimulatedFeature(NamedTuple):
    """One feature's strain field, and its row of `label_designs`."""

    strain_field: SectionResult | PocketField
    label: pd.Series


@dataclass(frozen=True)
class _PocketRequest:
    """A cache key, which ignores its callback."""

    case_items: tuple[tuple[Any, Any], ...]
    report_depth: Callable[[float], None] = field(compare=False)


def simulate_features(
    design: dict[str, float], panel: SimulatedPanel, report_progress: Callable[[str, float], None]
) -> tuple[pd.Series, dict[str, SimulatedFeature]]:
    """Return the label of the valid `design` of `panel`, and each feature's result by name.

    `report_progress` receives the feature's name and the completed fraction, and may raise to cancel.
    """
    designs, histories = pd.DataFrame([design]), {}
    fields: dict[str, SectionResult | PocketField] = {}
    for index, (name, table) in enumerate(build_case_tables(designs, panel).items()):
        case: dict[Any, Any] = table.to_dict("records")[0]
        key, depth_mm = int(table.index[0]), design[f"{name}_depth_mm"]

        def report_depth(reached_mm: float, name: str = name, index: int = index) -> None:
            share = min(reached_mm / design[f"{name}_depth_mm"], 1.0)
            report_progress(name, (index + share) / len(panel.features))

        report_depth(0.0)
        if case["shape"] == "boss":
            histories[key] = simulate_case(case)
            fields[name] = simulate_section(build_section(case, depth_mm))
        else:
            histories[key], mesh, frames = _record_pocket(_PocketRequest(tuple(case.items()), report_depth))
            fields[name] = _interpolate_frames(mesh, frames, min(depth_mm, histories[key].valid_depth_mm))
    strokes, features = Strokes.from_histories(histories), {}
    for name, feature in panel.features.items():
        physics = panel.model_copy(update={"features": {name: feature}})
        label = label_designs(designs, strokes, physics, panel).iloc[0]
        features[name] = SimulatedFeature(fields[name], label)
    return label_designs(designs, strokes, panel, panel).iloc[0], features


@lru_cache(maxsize=CACHED_STROKE_COUNT)
def _record_pocket(request: _PocketRequest) -> tuple[StrokeHistory, BlankMesh, list[Frame]]:
    """Return the history that `simulate_case` gives, with its frames, so that it serves every depth."""
    pocket, material = build_pocket(dict(request.case_items))
    solver, speed_mm = build_pocket_solver(pocket, material)
    frames: list[Frame] = []

    def store_frame(frame: Frame) -> None:
        request.report_depth(frame.depth_mm)
        frames.append(frame)

    history = record_stroke(solver, speed_mm, MAX_DEPTH_SPANS * pocket.span_mm, store_frame)
    if isnan(history.necking_depth_mm) and not history.failure_reason:
        history = StrokeHistory(history.frames, inf)
    return history, solver.mesh, frames


def _interpolate_frames(mesh: BlankMesh, frames: list[Frame], depth_mm: float) -> PocketField:
    position = np.interp(depth_mm, [frame.depth_mm for frame in frames], np.arange(len(frames)))
    before, after, weight = frames[int(position)], frames[int(np.ceil(position))], position % 1
    positions_mm = (1 - weight) * before.positions_mm + weight * after.positions_mm
    measures = (1 - weight) * np.array(before.measures) + weight * np.array(after.measures)
    return PocketField(mesh, positions_mm, ElementMeasures(*measures), depth_mm)
