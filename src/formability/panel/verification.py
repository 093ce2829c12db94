"""Verification of designs by simulation, with the params that the model was trained with."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formability.config.compute import SERIAL_COMPUTE, ComputeParams
from formability.config.panel import SIMULATED, SimulatedPanel
from formability.config.params import Params
from formability.errors import UserError
from formability.panel.coils import get_coil_errors, get_coil_values
from formability.panel.geometry import get_feature_inputs, get_geometry_errors
from formability.panel.labels import FAILED, label_designs
from formability.panel.model import PanelModel, get_mismatches
from formability.panel.strokes import simulate_designs
from formability.panel.tolerances import COLUMNS, Tolerances

INFEASIBLE_USAGE = 2.0  # The usage assigned to an invalid or unconverged design


class Verification(NamedTuple):
    """The simulated result of one design."""

    usage: float
    formability_class: str
    limit: str  # As in "screw: neck"
    feature_usages: dict[str, float]


def require_simulated_panel(model: PanelModel) -> SimulatedPanel:
    """Return the simulation params of `model`, or raise `UserError` if it has none."""
    if model.panel is None:
        raise UserError(
            "this model was trained on your own results, so there is no geometry to simulate. "
            "Check the design in your solver."
        )
    return model.panel


def check_stated_steel(model: PanelModel, params: Params) -> None:
    """Raise `UserError` if the steel, friction or limits in `params` differ from those of `model`."""
    if model.panel is None or params.panel.data != SIMULATED:
        return
    stated, trained = _flatten_assumptions(params.panel), _flatten_assumptions(model.panel)
    if changed := [name for name in stated if stated[name] != trained[name]]:
        stated_text, trained_text = (
            ", ".join(f"panel.{name} = {values[name]}" for name in changed) for values in (stated, trained)
        )
        raise UserError(
            f"params.yaml states {stated_text}, but the model was trained with {trained_text}. "
            "Run `dvc repro` to train a champion for the stated values, or restore them in params.yaml."
        )


def _flatten_assumptions(panel: SimulatedPanel) -> dict[str, Any]:
    """Return the params that change the label of a given design, by dotted key."""
    return {
        **{f"steel.{name}": value for name, value in panel.steel.model_dump().items()},
        **{f"flc.{name}": value for name, value in panel.flc.model_dump().items()},
        **panel.model_dump(include={"friction", "holder_gap_mm", "margin", "min_bend_ratio", "min_her_pct"}),
    }


def verify_designs(model: PanelModel, designs: pd.DataFrame, compute: ComputeParams) -> pd.DataFrame:
    """Simulate each complete row of `designs` without a mismatch in its own steel, as `model` labels."""
    panel = require_simulated_panel(model)
    designs = designs[(get_mismatches(designs) == "") & (get_coil_errors(designs) == "")]
    designs = designs.dropna(subset=model.contract)
    columns = {"formability_class": "simulated_class", "usage": "simulated_usage"}
    columns |= {"governing_limit": "governing_limit", "flc_class": "simulated_flc_class"}
    if designs.empty:
        return pd.DataFrame(columns=list(columns.values()))
    strokes = simulate_designs(designs, panel, compute, progress="Simulating")
    return label_designs(designs, strokes, panel, panel)[list(columns)].rename(columns=columns)


class Verifier(ABC):
    """Simulates variants of a design over `tolerances`. `feature_inputs` lists each feature's columns."""

    def __init__(self, feature_inputs: dict[str, list[str]], margin: float, tolerances: Tolerances) -> None:
        self.margin, self._feature_inputs = margin, feature_inputs
        self._corners = tolerances.list_corners()
        self._results: dict[tuple[float, ...], Verification] = {}

    @abstractmethod
    def evaluate_corner(self, design: dict[str, float], offsets: tuple[float, ...]) -> Verification:
        """Simulate `design` with `offsets` added to the columns that have tolerances."""

    def __call__(self, design: dict[str, float]) -> Verification:
        """Return the worst result of `design` over the tolerance corners."""
        key = tuple(design.values())
        if key not in self._results:
            results = [self.evaluate_corner(design, offsets) for offsets in self._corners]
            usages = {
                name: max(result.feature_usages.get(name, 0.0) for result in results)
                for name in self._feature_inputs
            }
            self._results[key] = max(results, key=lambda result: result.usage)._replace(feature_usages=usages)
        return self._results[key]

    def get_dependent_features(self, columns: list[str]) -> set[str]:
        """Return the names of the features whose usage depends on any of `columns`."""
        return {name for name, inputs in self._feature_inputs.items() if set(inputs) & set(columns)}

    def find_blocking_feature(self, design: dict[str, float], columns: list[str]) -> str | None:
        """Return a feature of `design` that is unsafe and independent of `columns`, or None."""
        moved = self.get_dependent_features(columns)
        fixed = {name: usage for name, usage in self(design).feature_usages.items() if name not in moved}
        worst = max(fixed, key=fixed.__getitem__, default=None)
        return worst if worst and fixed[worst] >= 1 - self.margin else None


class DesignVerifier(Verifier):
    """Simulates variants of a design of `panel` over `tolerances`, reusing the simulations in `cache`."""

    def __init__(self, panel: SimulatedPanel, tolerances: Tolerances, cache: Path) -> None:
        super().__init__(get_feature_inputs(panel), panel.margin, tolerances)
        self._cache, self._panel = cache, panel

    def _apply_offsets(self, design: dict[str, float], offsets: tuple[float, ...]) -> pd.DataFrame:
        """Return `design` as one row, with `offsets` added to the columns that have tolerances."""
        values = design | get_coil_values(design, self._panel)
        values |= {name: values[name] + offset for name, offset in zip(COLUMNS, offsets, strict=True)}
        frame = pd.DataFrame([values | {"friction": max(values["friction"], 0.0)}])
        if error := get_coil_errors(frame)[0]:
            raise UserError(
                f"the tolerances reach an impossible value in {error} "
                "Give smaller ones, as absolute values such as 0.02."
            )
        return frame

    def evaluate_corner(self, design: dict[str, float], offsets: tuple[float, ...]) -> Verification:
        """Simulate `design` with `offsets` added to the columns that have tolerances."""
        panel, frame = self._panel, self._apply_offsets(design, offsets)
        if get_geometry_errors(frame, panel).iloc[0]:
            return Verification(INFEASIBLE_USAGE, FAILED, "the geometry is impossible", {})
        strokes = simulate_designs(frame, panel, SERIAL_COMPUTE, self._cache)
        label = label_designs(frame, strokes, panel, panel).iloc[0]
        usages = {
            name: float(np.nan_to_num(label[f"{name}_usage"], nan=INFEASIBLE_USAGE))
            for name in panel.features
        }
        limit = f"{label['critical_feature']}: {label['governing_limit']}"
        return Verification(max(usages.values()), label["formability_class"], limit, usages)
