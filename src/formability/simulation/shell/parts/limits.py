"""The usage of each limit of a formed part, and the class that follows."""

from collections.abc import Mapping
from math import isnan, nan

import numpy as np

from formability.config.geometry_rules import MAX_UNSTRETCHED_STRAIN
from formability.materials.formability_classes import CLASSES, classify_usage
from formability.materials.strain import to_engineering_strain, to_true_strain
from formability.simulation.history import StrokeHistory
from formability.simulation.shell.parts.loading import Part

FAILED, CANNOT_ASSESS = "failed", "cannot assess"


def compute_peak(history: StrokeHistory, values: np.ndarray, depth_mm: float) -> float:
    """Return the largest of `values`, one per frame of `history`, up to `depth_mm` or an earlier neck."""
    depths_mm = history.frames["depth_mm"]
    return float(np.interp(min(depth_mm, history.valid_depth_mm), depths_mm, np.maximum.accumulate(values)))


def compute_thinning_usage(part: Part, history: StrokeHistory, margin: float) -> float:
    """Return the thinning of `part` in `history`, scaled to be 1 - `margin` at its limit."""
    thinning = compute_peak(
        history, -np.expm1(history.frames["min_thickness_strain"]), part.process.stroke_mm
    )
    return (1 - margin) * thinning / part.max_thinning


def compute_limit_usages(
    part: Part, history: StrokeHistory, outline_strain: float, bend_radius_mm: float, margin: float
) -> dict[str, float]:
    """Return the usage of each limit of `part` in `history`, as for a panel; NaN if the limit is unknown.

    `outline_strain` is that of the blank's outer edge, and `bend_radius_mm` the smallest inner radius.
    `margin` is the width of the marginal band.
    """
    stroke_mm, frames = part.process.stroke_mm, history.frames
    hoop_strain = compute_peak(history, np.nan_to_num(frames["edge_hoop_strain"]), stroke_mm)
    if part.min_her_pct:
        edge_usage = max(hoop_strain, outline_strain) / float(to_true_strain(part.min_her_pct / 100))
    else:
        edge_usage = nan if hoop_strain > MAX_UNSTRETCHED_STRAIN else 0.0
    return {
        "flc": history.compute_flc_usage(part.forming_limit, stroke_mm) if part.forming_limit else nan,
        "neck": history.compute_necking_usage(stroke_mm),
        # Excessive thinning is not fracture: it makes a part marginal, and never cracked.
        "thinning": min(compute_thinning_usage(part, history, margin), 1.0),
        "edge": edge_usage,
        "bend": part.min_bend_ratio * part.shape.thickness_mm / bend_radius_mm,
    }


def classify_limits(usages: Mapping[str, float], margin: float, is_failed: bool) -> tuple[float, str, str]:
    """Return the highest of `usages`, its class at `margin`, and its limit.

    If one is unknown, or the run `is_failed`, there is no usage and no class unless another exceeds 1.
    """
    known = {limit: usage for limit, usage in usages.items() if not isnan(usage)}
    usage = max(known.values(), default=nan)
    if (is_failed or len(known) < len(usages)) and not usage > 1:
        return nan, FAILED if is_failed else CANNOT_ASSESS, "unknown"
    return usage, CLASSES[int(classify_usage(usage, margin))], max(known, key=known.__getitem__)


def describe_unassessed_edges(part: Part, history: StrokeHistory, outline_strain: float) -> list[str]:
    """Return a note on each kind of cut edge of `part` that is stretched and has no limit.

    The strain of the holes is in `history`, and that of the outer edge is `outline_strain`.
    """
    hoop_strain = compute_peak(
        history, np.nan_to_num(history.frames["edge_hoop_strain"]), part.process.stroke_mm
    )
    edges = (
        ("A hole's edge", hoop_strain, "no forming limit curve applies there"),
        ("The blank's outer edge", outline_strain, "it is judged as uncut sheet"),
    )
    return [
        f"{edge} is stretched to a true strain of {strain:.3f}, an expansion of "
        f"{to_engineering_strain(strain):.0%}, and {consequence}. Set material.min_her_pct, the least "
        "hole-expansion ratio of edges cut in that way."
        for edge, strain, consequence in edges
        if strain > MAX_UNSTRETCHED_STRAIN and not part.min_her_pct
    ]
