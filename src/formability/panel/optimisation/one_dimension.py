"""The safe values of one input, proposed by the classifier and verified by simulation."""

from functools import partial
from math import log10
from typing import Any, NamedTuple

import numpy as np

from formability.errors import UserError
from formability.panel.model import PanelModel
from formability.panel.optimisation.windows import (
    COIL_STEPS_PER_UNIT,
    Window,
    build_grid,
    collect_windows,
    find_safe_windows,
    get_steps_per_unit,
    verify_windows,
)
from formability.panel.verification import Verifier

MODEL_SCAN_POINTS = 64
SIMULATED_SCAN_POINTS = 9
# Bounds on |d ln(usage) / d ln(dimension)|; docs/panel.md gives the measured values.
MAX_ELASTICITY, MAX_DEPTH_ELASTICITY = 3.0, 7.0
MAX_GRID_POINTS = 100_001
NO_SAFE_VALUE = "no safe value"
# Where the whole range is safe, the optimum of these is its high end.
UPPER_BOUNDED_COLUMNS = ("yield_mpa", "friction", "holder_force_kn")


class Proposal(NamedTuple):
    """The predicted safe intervals, and the value with the lowest predicted usage."""

    windows: list[Window]
    best_candidate: float


def list_result_columns(column: str) -> list[str]:
    """Return the result columns for the varied `column`. A coil column is their suffix, else mm."""
    suffix = column if column in COIL_STEPS_PER_UNIT else "mm"
    return [
        f"optimum_{suffix}",
        "simulated_class",
        f"safe_window_{suffix}",
        "binding_limit",
        f"proposal_{suffix}",
        "proposal_confirmed",
        "simulated_usage",
        f"nearest_safe_{suffix}",
        *["specification"] * (column in COIL_STEPS_PER_UNIT),
    ]


def _get_grid(model: PanelModel, column: str, point_count: int) -> list[float]:
    steps_per_unit = get_steps_per_unit(column)
    if grid := build_grid(*model.get_range(column), point_count, steps_per_unit):
        return grid
    raise UserError(
        f"the trained range of {column} contains no multiple of {1 / steps_per_unit:g}. Vary another column."
    )


def _list_coil_limits(model: PanelModel, windows: list[Window], column: str) -> list[tuple[str, float]]:
    """Return the relation and value of each end of the widest of `windows` that is not an end of the range.

    Either end can bind: in clamped stretching, for example, a higher r localises the strain.
    """
    window, range_ends = max(windows, key=lambda ends: ends[1] - ends[0]), _get_grid(model, column, 2)
    return [
        (relation, end)
        for relation, end, range_end in zip(
            (">=", "<="), window, (range_ends[0], range_ends[-1]), strict=True
        )
        if end != range_end
    ]


def _select_optimum(model: PanelModel, windows: list[Window], column: str, default: float = np.nan) -> float:
    """Return the smallest safe length or, for a coil `column`, the limit of a purchase specification."""
    if not windows:
        return default
    if column not in COIL_STEPS_PER_UNIT:
        return windows[0][0]
    if limits := _list_coil_limits(model, windows, column):
        return limits[0][1]
    return windows[0][column in UPPER_BOUNDED_COLUMNS]


def _find_nearest(windows: list[Window], value: float) -> float:
    """Return the point of `windows` that is nearest to `value`; NaN without either."""
    points = [float(np.clip(value, *window)) for window in windows]
    return min(points, key=lambda point: abs(point - value), default=np.nan)


def _build_variants(
    model: PanelModel, design: dict[str, float], column: str, values: list[float]
) -> np.ndarray:
    x = np.tile([float(design[name]) for name in model.input_names], (len(values), 1))
    x[:, model.input_names.index(column)] = values
    return x


def _optimise_by_classifier(model: PanelModel, design: dict[str, float], column: str) -> dict[str, Any]:
    """Classify the whole grid, since the output of a tree ensemble has no bounded slope."""
    grid = _get_grid(model, column, MAX_GRID_POINTS)
    scan = model.assess(_build_variants(model, design, column, grid))
    if (scan.out_of_domain_reason != "").all():
        return {"reason": scan.out_of_domain_reason[len(grid) // 2]}
    windows = collect_windows(dict(zip(grid, (scan.safety_violation < 0).tolist(), strict=True)))
    optimum, nearest = _select_optimum(model, windows, column), _find_nearest(windows, design[column])
    return _build_result(model, column, windows, "not simulated", "not known", optimum, nearest=nearest)


def propose_windows(model: PanelModel, design: dict[str, float], column: str) -> Proposal:
    """Return the intervals of `column` in which `model` classifies `design` as safe."""
    variants = partial(_build_variants, model, design, column)
    scanned = _get_grid(model, column, MODEL_SCAN_POINTS)
    scan = model.assess(variants(scanned))
    windows = find_safe_windows(
        lambda value: float(model.assess(variants([value])).safety_violation[0]),
        scanned,
        scan.safety_violation.tolist(),
        get_steps_per_unit(column),
    )
    scores = scan.safety_violation if model.usage is None else scan.margins[:, 1:].sum(axis=1)
    return Proposal(windows, scanned[int(scores.argmin())])


def find_safe_values(
    model: PanelModel, design: dict[str, float], column: str, verifier: Verifier | None
) -> dict[str, Any]:
    """Return the safe values of `column` in `design`, from `model` and, if given, `verifier`.

    The keys are those of `list_result_columns`. `design[column]` is NaN if there is no current value.
    """
    if verifier is None:
        return _optimise_by_classifier(model, design, column)
    proposal, steps_per_unit = propose_windows(model, design, column), get_steps_per_unit(column)
    first = _select_optimum(model, proposal.windows, column, proposal.best_candidate)
    limit, current = 1 - model.margin, design[column]

    def compute_excess(value: float) -> float:
        return verifier({**design, column: value}).usage - limit

    confirmed = compute_excess(first) < 0
    if blocking := verifier.find_blocking_feature({**design, column: first}, [column]):
        unsafe = verifier({**design, column: first}).formability_class
        return _build_result(
            model, column, [], unsafe, f"{blocking}, which {column} does not affect", first, confirmed
        )

    edges = [edge for window in proposal.windows for edge in window]
    scanned = sorted({first, *edges, *_get_grid(model, column, 3)})
    if min(map(compute_excess, scanned)) >= 0:  # Scan densely before reporting no safe value.
        scanned = sorted(
            {*scanned, proposal.best_candidate, *_get_grid(model, column, SIMULATED_SCAN_POINTS)}
        )
        refined = _refine_around_minimum(scanned, list(map(compute_excess, scanned)), steps_per_unit)
        scanned = sorted({*scanned, *refined})
    features = verifier.get_dependent_features([column])

    def compute_usage(value: float) -> float:
        # The other features are constant and safe, so their usage must not narrow the verified intervals.
        usages = verifier({**design, column: value}).feature_usages
        return (
            max(usages[name] for name in features)
            if compute_excess(value) < 0
            else limit + compute_excess(value)
        )

    max_elasticity = MAX_DEPTH_ELASTICITY if column.endswith("_depth_mm") else MAX_ELASTICITY
    candidates = find_safe_windows(
        compute_excess, scanned, list(map(compute_excess, scanned)), steps_per_unit
    )
    windows = verify_windows(compute_usage, candidates, limit, max_elasticity, steps_per_unit)

    best = _select_optimum(model, windows, column, min(scanned, key=compute_excess))
    at_best = verifier({**design, column: best})
    is_high_end = column in COIL_STEPS_PER_UNIT and best == scanned[-1]
    is_range_end = windows and (is_high_end or best == scanned[0])
    binding = (
        f"the {'high' if is_high_end else 'low'} end of the trained range" if is_range_end else at_best.limit
    )
    nearest = np.nan
    if not np.isnan(current):
        # The current value need not be on the grid, so it is simulated too.
        ends = [(edge, edge) for window in windows for edge in window]
        nearest = current if compute_excess(current) < 0 else _find_nearest(ends, current)
    return _build_result(
        model, column, windows, at_best.formability_class, binding, first, confirmed, at_best.usage, nearest
    )


def _refine_around_minimum(scanned: list[float], excesses: list[float], steps_per_unit: int) -> list[float]:
    """Return a finer grid around the minimum of `excesses`, where `scanned` may miss a narrow window."""
    index = int(np.argmin(excesses))
    low, high = scanned[max(index - 1, 0)], scanned[min(index + 1, len(scanned) - 1)]
    return build_grid(low, high, 7, steps_per_unit) if 0 <= excesses[index] < 0.02 else []


def _build_result(
    model: PanelModel,
    column: str,
    windows: list[Window],
    simulated_class: str,
    binding: str,
    proposal: float,
    confirmed: bool = False,
    usage: float = np.nan,
    nearest: float = np.nan,
) -> dict[str, Any]:
    decimals = round(log10(get_steps_per_unit(column)))
    text = "; ".join(f"{low:.{decimals}f} to {high:.{decimals}f}" for low, high in windows) or NO_SAFE_VALUE
    values = (
        _select_optimum(model, windows, column),
        simulated_class,
        text,
        binding,
        proposal,
        confirmed,
        usage,
        nearest,
    )
    result = dict(zip(list_result_columns(column), values, strict=False))
    if column in COIL_STEPS_PER_UNIT and windows:
        limits = [
            f"{column} {relation} {end:g}" for relation, end in _list_coil_limits(model, windows, column)
        ]
        result["specification"] = " and ".join(limits) or f"any {column} from {text}"
    return result
