"""Usage and class labels, from stroke histories and forming limits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from formability.config.panel_physics import Feature, PanelLabelling, PanelPhysics
from formability.errors import UserError
from formability.materials.formability_classes import CLASSES, classify_usage
from formability.materials.forming_limits import compute_limit_strain
from formability.materials.strain import to_true_strain
from formability.panel.coils import COIL_COLUMNS, get_coil_values
from formability.panel.geometry import THICKNESS, compute_bend_usage
from formability.panel.strokes import Strokes, build_case_tables
from formability.simulation.history import DEPTH_TOLERANCE

FAILED = "failed"
STROKE_LIMITS = ("flc", "neck", "thinning", "edge")
LIMITS = (*STROKE_LIMITS, "bend")
# Excessive thinning is not fracture: it makes a panel marginal, and never cracked.
MAX_THINNING_USAGE = 1.0
# A stroke that ends without a neck is taken to neck at this multiple of its length.
NO_NECK_STROKE_RATIO = 2.0


def list_stroke_limits(feature: Feature) -> tuple[str, ...]:
    """Return the limits that a simulation of `feature` gives a usage of. Only a hole has an edge."""
    return tuple(limit for limit in STROKE_LIMITS if limit != "edge" or feature.hole_radius_mm)


def check_curve_applies(physics: PanelPhysics, labelling: PanelLabelling) -> None:
    """Raise `UserError` if `labelling` applies an empirical steel curve to another metal in `physics`."""
    if not physics.steel.is_curve_applicable(labelling.flc):
        modulus_mpa = physics.steel.youngs_modulus_mpa
        raise UserError(
            f"params.yaml, panel.steel.youngs_modulus_mpa: {modulus_mpa:g} MPa is not a steel's modulus, and "
            f"the {labelling.flc.kind} forming limit curve holds for steel only. Give a measured curve: set "
            "panel.flc.kind to points or nakazima, and list panel.flc.points."
        )


def compute_sheet_limit(
    minor_strain: np.ndarray,
    thickness_mm: np.ndarray | float,
    physics: PanelPhysics,
    labelling: PanelLabelling,
    coil: Mapping[str, Any] | None = None,
) -> np.ndarray:
    """Return the limit major strain at `minor_strain` and `thickness_mm`, on the curve of `labelling`.

    `coil` has the sheet's coil columns; the steel in `physics` supplies those that it lacks.
    """
    check_curve_applies(physics, labelling)
    values = get_coil_values(coil or {}, physics)
    limit = compute_limit_strain(
        minor_strain, thickness_mm, values["n_value"], values["r_value"], labelling.flc
    )
    if labelling.flc.kind == "keeler":
        return limit
    # The other curves describe the nominal steel. A lower n lowers them in proportion; none raises them.
    return limit * np.minimum(values["n_value"] / physics.steel.n_value, 1.0)


def compute_feature_usage(
    designs: pd.DataFrame, strokes: Strokes, physics: PanelPhysics, labelling: PanelLabelling
) -> pd.DataFrame:
    """Return `<feature>_<limit>_usage` of `designs`, from `strokes`, `physics` and `labelling`.

    A usage is NaN where unknown. Thinning is not capped.
    """
    usage = {
        f"{name}_{limit}_usage": table[limit]
        for name, table in _evaluate_features(designs, strokes, physics, labelling).items()
        for limit in list_stroke_limits(physics.features[name])
    }
    return pd.DataFrame(usage).set_axis(designs.index)


def label_designs(
    designs: pd.DataFrame, strokes: Strokes, physics: PanelPhysics, labelling: PanelLabelling
) -> pd.DataFrame:
    """Return the class and maximum usage of `designs`, from `strokes`, `physics` and `labelling`.

    A panel with a failed simulation is `failed`, unless another feature is cracked. `flc_class` is the class
    by the forming limit curve alone, as in Fazily et al. (2023).
    """
    evaluated = _evaluate_features(designs, strokes, physics, labelling)
    features = np.array(list(evaluated))

    def stack_features(column: str) -> np.ndarray:
        return np.column_stack([table[column] for table in evaluated.values()])

    def get_class_names(usage: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(usage), FAILED, np.take(CLASSES, classify_usage(usage, labelling.margin)))

    by_limit = {limit: stack_features(limit) for limit in STROKE_LIMITS}
    by_limit["thinning"] = np.minimum(by_limit["thinning"], MAX_THINNING_USAGE)
    by_limit["bend"] = compute_bend_usage(designs, physics, labelling)
    usages = np.stack([by_limit[limit] for limit in LIMITS], axis=2)  # [design, feature, limit]
    usage = _compute_max_usage(usages)
    is_failed = np.isnan(usage)
    ranked = np.where(np.isnan(usages), np.where(is_failed, np.inf, -np.inf)[:, None, None], usages)
    flat_index = ranked.reshape(len(designs), len(features) * len(LIMITS)).argmax(axis=1)
    feature_index, limit_index = np.divmod(flat_index, len(LIMITS))
    rows = np.arange(len(designs))
    columns = {
        "usage": usage,
        "formability_class": get_class_names(usage),
        "flc_class": get_class_names(_compute_max_usage(by_limit["flc"][:, :, None])),
        "critical_feature": features[feature_index],
        "governing_limit": np.where(is_failed, "unknown", np.take(LIMITS, limit_index)),
        "major_strain": stack_features("major")[rows, feature_index],
        "minor_strain": stack_features("minor")[rows, feature_index],
        "surface_strain": np.fmax.reduce(stack_features("surface"), axis=1),
        **{f"{name}_usage": _compute_max_usage(usages[:, features == name]) for name in physics.features},
    }
    return pd.DataFrame(columns, index=designs.index)


def _compute_max_usage(usages: np.ndarray) -> np.ndarray:
    """Return the maximum of `usages` over features and limits; NaN if one is NaN and none exceeds 1."""
    known = np.fmax.reduce(usages, axis=(1, 2))
    return np.where(known > 1, known, usages.max(axis=(1, 2)))


def _evaluate_features(
    designs: pd.DataFrame, strokes: Strokes, physics: PanelPhysics, labelling: PanelLabelling
) -> dict[str, pd.DataFrame]:
    evaluated = {}
    for name, table in build_case_tables(designs, physics).items():
        selected = strokes.select(table.index.to_numpy())
        frames = _find_critical_points(selected, designs, physics, labelling)
        evaluated[name] = _interpolate_at_depth(selected, frames, designs[f"{name}_depth_mm"].to_numpy(float))
    return evaluated


def _find_critical_points(
    strokes: Strokes, designs: pd.DataFrame, physics: PanelPhysics, labelling: PanelLabelling
) -> pd.DataFrame:
    """Return, for every frame, the point nearest the forming limit curve and the highest usages so far."""
    stroke_index = np.repeat(np.arange(len(strokes)), strokes.frame_counts)
    major, minor, thickness_strain, edge_strain, surface_strain = (
        strokes.frames[f"{name}_strain"].astype(float)
        for name in ("major", "minor", "min_thickness", "edge_hoop", "surface")
    )
    sheet = {
        name: designs[name].to_numpy(float)[stroke_index, None]
        for name in (THICKNESS, *COIL_COLUMNS)
        if name in designs
    }
    usage = major / compute_sheet_limit(minor, sheet[THICKNESS], physics, labelling, sheet)
    critical = np.arange(len(usage)), usage.argmax(axis=1)
    edge_limit = to_true_strain((labelling.min_her_pct or np.nan) / 100)
    usages = pd.DataFrame(
        {
            "flc": usage[critical],
            # Scaled so that the marginal band begins at max_thinning.
            "thinning": (1 - labelling.margin) * -np.expm1(thickness_strain) / labelling.flc.max_thinning,
            "edge": np.where(np.isnan(edge_strain), 0.0, edge_strain / edge_limit),
        }
    )
    return (
        usages.groupby(stroke_index)
        .cummax()
        .assign(major=major[critical], minor=minor[critical], surface=surface_strain)
    )


def _interpolate_at_depth(strokes: Strokes, frames: pd.DataFrame, depth_mm: np.ndarray) -> pd.DataFrame:
    """Interpolate `frames` at `depth_mm`. Past the neck, strains are constant and usage is linear."""
    counts, depths, necking_mm = (
        strokes.frame_counts,
        strokes.frames["depth_mm"].astype(float),
        strokes.necking_depths_mm,
    )
    last = np.cumsum(counts) - 1
    first = last - counts + 1
    known_mm = np.minimum(depth_mm, np.fmin(necking_mm, depths[last]))
    shallower = np.add.reduceat(depths < np.repeat(known_mm, counts), first, dtype=int)
    after = np.minimum(first + shallower, last)
    before = np.maximum(after - 1, first)
    weight = (known_mm - depths[before]) / np.maximum(depths[after] - depths[before], 1e-12)
    values = frames.to_numpy()
    interpolated = values[before] + weight[:, None] * (values[after] - values[before])
    evaluated = pd.DataFrame(interpolated, columns=frames.columns)
    is_past_stroke = ~np.isfinite(necking_mm) & (depth_mm > known_mm * (1 + DEPTH_TOLERANCE))
    is_unknown = is_past_stroke & (evaluated[["flc", "edge"]].max(axis=1) <= 1)
    for limit in ("flc", "thinning", "edge"):
        evaluated[limit] *= depth_mm / np.maximum(known_mm, 1e-12)
    evaluated["neck"] = depth_mm / np.minimum(necking_mm, NO_NECK_STROKE_RATIO * depths[last])
    return evaluated.mask(is_unknown, axis=0)
