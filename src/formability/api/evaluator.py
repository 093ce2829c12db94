"""Queries of one design at a time, for interactive use: long ones report progress and can be cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from math import ceil, inf, log10, nan
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from formability.api.models import load_panel_model
from formability.api.parts import load_part_model
from formability.errors import UserError
from formability.panel.feature_strokes import simulate_features
from formability.panel.model import PanelModel
from formability.panel.optimisation.proposal import ChangeProposal, ObservedVerifier, propose_change
from formability.panel.optimisation.windows import build_grid
from formability.panel.tolerances import Tolerances
from formability.panel.verification import DesignVerifier, require_simulated_panel
from formability.part.model import PartModel
from formability.part.simulation import build_case_part, build_cases
from formability.part.verification import PartVerifier
from formability.reporting.formed_sheet import FormedSheet, Outcome, build_feature_sheet, build_part_sheet
from formability.simulation.shell.parts.loading import Part
from formability.simulation.shell.parts.simulation import simulate_part
from formability.tables.frames import convert_frame_to_table
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace

PANEL = "panel"
REGION_SIDE_COUNT = 41

type Design = dict[str, float]
type ProgressCallback = Callable[[str, float], None]
"""Receives a stage and its completed fraction, NaN if unknown. An exception cancels the computation."""


class Simulation(NamedTuple):
    """The outcome of a whole part, its sheets, and the index of the one that governs."""

    outcome: Outcome
    sheets: list[FormedSheet]
    critical_index: int = 0
    notes: str = ""


class ClassMap(NamedTuple):
    """Predicted classes on a grid of two inputs."""

    x_values: list[float]
    y_values: list[float]
    classes: np.ndarray  # [y, x], as names


class _ObservedDesignVerifier(ObservedVerifier, DesignVerifier):
    pass


class _ObservedPartVerifier(ObservedVerifier, PartVerifier):
    pass


@dataclass(frozen=True)
class DesignEvaluator:
    """The champion `model` of `task`, which is the panel or a learnt part with its file at `part_path`."""

    task: str
    model: PanelModel
    part_path: Path | None = None

    @classmethod
    def load(cls, task: str) -> Self:
        """Return the evaluator of `task` in the current workspace."""
        if task == PANEL:
            return cls(task, load_panel_model())
        return cls(task, *load_part_model(Workspace.find(), task, None))

    @property
    def can_simulate(self) -> bool:
        """False for a model of the plant's own results, which has no geometry."""
        return bool(self.part_path or self.model.panel)

    def classify(self, design: Design) -> pd.Series:
        """Return the model's columns of `api.classify` for `design`, without reading params.yaml again."""
        return self.model.predict_table(convert_frame_to_table(pd.DataFrame([design]))).frame.iloc[0]

    def map_classes(self, design: Design, x_name: str, y_name: str) -> ClassMap:
        """Classify `design` over the trained ranges of the inputs `x_name` and `y_name`."""
        x_values, y_values = self._build_axis(x_name), self._build_axis(y_name)
        x_grid, y_grid = np.meshgrid(x_values, y_values)
        designs = pd.DataFrame({**design, x_name: x_grid.ravel(), y_name: y_grid.ravel()})
        classes = self.model.classify(designs)["formability_class"].to_numpy(object)
        if isinstance(self.model, PartModel):
            classes = self.model.apply_edge_limit(classes, self.model.predict_edge_strains(designs))
        return ClassMap(x_values, y_values, classes.reshape(x_grid.shape))

    def simulate(self, design: Design, report_progress: ProgressCallback) -> Simulation:
        """Simulate the valid `design` as `classify` does with `verify`, calling `report_progress`."""
        if isinstance(self.model, PartModel) and self.part_path:
            part = build_case_part(build_cases(self.part_path, pd.DataFrame([design]))[0])
            part, margin = replace(part, min_her_pct=self.model.part.min_her_pct), self.model.margin
            name = self.task.removeprefix(PART_PREFIX)
            return simulate_whole_part(part, name, margin, report_progress)
        panel = require_simulated_panel(self.model)
        label, features = simulate_features(design, panel, report_progress)
        sheets = [build_feature_sheet(feature, name, design, panel) for name, feature in features.items()]
        outcome = Outcome(*label[list(Outcome._fields)])
        return Simulation(outcome, sheets, list(features).index(label["critical_feature"]))

    def propose_change(
        self, design: Design, columns: list[str], report_progress: ProgressCallback
    ) -> ChangeProposal:
        """Return the smallest change to `columns` that makes `design` safe, calling `report_progress`."""
        if unknown := set(columns) - set(self.model.input_names):
            raise UserError(f"{', '.join(sorted(unknown))} cannot be varied: the model has no such input.")
        cache_path = Workspace.find().simulation_cache_path
        verifier: ObservedVerifier | None = None
        if isinstance(self.model, PartModel) and self.part_path:
            verifier = _ObservedPartVerifier(self.model, self.part_path, Tolerances(), cache_path)
        elif self.model.panel:
            verifier = _ObservedDesignVerifier(self.model.panel, Tolerances(), cache_path)
        if verifier:
            numbers = count(1)
            verifier.before_verification = lambda: report_progress(f"check {next(numbers)}", nan)
        return propose_change(self.model, design, columns, verifier)

    def _build_axis(self, name: str) -> list[float]:
        """Return values across the trained range of `name`, rounded so that a form can show them exactly."""
        low, high = self.model.get_range(name)
        if not 0 < high - low < inf:
            return [low]
        return build_grid(low, high, REGION_SIDE_COUNT, 10 ** max(0, 2 + ceil(-log10(high - low))))


def simulate_whole_part(
    part: Part, name: str, margin: float, report_progress: ProgressCallback
) -> Simulation:
    """Form `part`, called `name`, and classify it with `margin`, calling `report_progress`."""
    result = simulate_part(part, report_progress, margin)
    sheet = build_part_sheet(result, name)
    return Simulation(sheet.outcome, [sheet], notes=str(result.build_row()["notes"]))
