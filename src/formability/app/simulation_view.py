"""A simulation as the message that the 3D view and the forming limit diagram draw."""

from typing import Any

import numpy as np
from flask import render_template

from formability.api.evaluator import Simulation
from formability.reporting.formed_sheet import FormedSheet

LIMIT_DESCRIPTIONS = {
    "flc": "the forming limit curve",
    "neck": "necking",
    "thinning": "thinning",
    "edge": "a cut edge",
    "bend": "a tight bend",
}
CURVE_POINT_COUNT = 60
DEPTH_TOLERANCE_MM = 0.005


def encode_simulation(simulation: Simulation) -> dict[str, Any]:
    """Return the verdict of `simulation` as HTML, and its sheets as JSON values."""
    return {
        "html": render_template("simulated_class.html", simulation=simulation, limits=LIMIT_DESCRIPTIONS),
        "sheets": [_encode_sheet(sheet) for sheet in simulation.sheets],
        "criticalIndex": simulation.critical_index,
    }


def _encode_sheet(sheet: FormedSheet) -> dict[str, Any]:
    minor_range = min(sheet.minor_strain.min(), -0.1) - 0.02, max(sheet.minor_strain.max(), 0.2) + 0.02
    curve_minor = np.union1d(np.linspace(*minor_range, CURVE_POINT_COUNT), [0.0])
    curve_major = sheet.forming_limit(curve_minor) if sheet.forming_limit else np.empty(0)
    caption = f"Simulated, under load at {sheet.reached_depth_mm:.2f} mm."
    if sheet.depth_mm - sheet.reached_depth_mm > DEPTH_TOLERANCE_MM:
        cause = "the simulation failed" if sheet.outcome.formability_class == "failed" else "the sheet necks"
        caption = f"Simulated to {sheet.reached_depth_mm:.2f} of {sheet.depth_mm:g} mm, where {cause}."
    return {
        "name": sheet.name,
        "formabilityClass": sheet.outcome.formability_class,
        "caption": caption,
        "pointsMm": _encode_array(sheet.surface.points_mm.T, 3),
        "quads": sheet.surface.quads.tolist(),
        "majorStrain": _encode_array(sheet.major_strain, 4),
        "minorStrain": _encode_array(sheet.minor_strain, 4),
        "thinningPct": _encode_array(sheet.thinning_pct, 1),
        "usagePct": _encode_array(100 * sheet.curve_usage, 1),
        "worstElement": sheet.find_worst_element(),
        "curve": {"minorStrain": _encode_array(curve_minor, 4), "majorStrain": _encode_array(curve_major, 4)},
        "margin": sheet.margin,
    }


def _encode_array(values: np.ndarray, decimals: int) -> list[Any]:
    """Return `values` rounded to `decimals`, with None where they are not finite."""
    return np.where(np.isfinite(values), values.astype(float).round(decimals).astype(object), None).tolist()  # type: ignore[call-overload]
