"""The design columns of a panel, and the checks on them."""

import numpy as np
import pandas as pd

from formability.config.geometry_rules import add_derived_lengths, iter_geometry_rules
from formability.config.panel_physics import PanelLabelling, PanelPhysics
from formability.panel.coils import Designs, get_coil_ranges

THICKNESS = "thickness_mm"
DIMENSIONS = (
    "punch_radius_mm",
    "half_width_mm",
    "die_radius_mm",
    "wall_gap_mm",
    "depth_mm",
    "corner_radius_mm",
    "half_length_mm",
    "hole_radius_mm",
)
# The design column that an error names for a dimension that has no column.
REPORTED_DIMENSION = {"clamp_distance_mm": "die_radius_mm", "blank_half_length_mm": "half_width_mm"}


def get_design_space(physics: PanelPhysics) -> dict[str, tuple[float, float]]:
    """Return the range of each sampled column of `physics`: the dimensions, then the coil's."""
    return get_dimension_ranges(physics) | get_coil_ranges(physics)


def get_dimension_ranges(physics: PanelPhysics) -> dict[str, tuple[float, float]]:
    """Return the range of each length in a design of `physics`."""
    return {THICKNESS: physics.thickness_mm} | {
        f"{name}_{dimension}": bounds
        for name, feature in physics.features.items()
        for dimension in DIMENSIONS
        if (bounds := getattr(feature, dimension))
    }


def get_feature_inputs(physics: PanelPhysics) -> dict[str, list[str]]:
    """Return the design columns that each feature of `physics` depends on, the depth last."""
    return {
        name: [
            THICKNESS,
            *get_coil_ranges(physics),
            *(f"{name}_{key}" for key in DIMENSIONS if getattr(feature, key) and key != "depth_mm"),
            f"{name}_depth_mm",
        ]
        for name, feature in physics.features.items()
    }


def list_depth_columns(physics: PanelPhysics) -> list[str]:
    """Return the depth column of each feature of `physics`."""
    return [f"{name}_depth_mm" for name in physics.features]


def get_geometry_errors(designs: pd.DataFrame, physics: PanelPhysics) -> pd.Series:
    """Return the first geometry error of each of `designs`, or "". The ranges of `physics` are ignored."""
    errors = np.full(len(designs), "", dtype=object)
    is_valid = np.ones(len(designs), dtype=bool)
    values = {column: designs[column].to_numpy(dtype=float) for column in get_dimension_ranges(physics)}
    for column, lengths_mm in values.items():
        is_invalid = is_valid & ~(np.isfinite(lengths_mm) & (lengths_mm > 0))
        errors[is_invalid] = f'column "{column}": the length must be finite and > 0 mm.'
        is_valid &= ~is_invalid
    for name, feature in physics.features.items():
        columns = {key: f"{name}_{key}" for key in DIMENSIONS if getattr(feature, key)} | {
            THICKNESS: THICKNESS
        }
        sizes_mm = {key: values[column] for key, column in columns.items()}
        clamp_mm = np.full(len(designs), feature.clamp_distance_mm)
        sizes_mm = add_derived_lengths(sizes_mm | {"clamp_distance_mm": clamp_mm})
        for rule in iter_geometry_rules(sizes_mm):
            column = columns[REPORTED_DIMENSION.get(rule.dimension, rule.dimension)]
            for row in np.flatnonzero(is_valid & rule.is_violated(sizes_mm)).tolist():
                errors[row] = f'column "{column}": {rule.format_error(sizes_mm, columns, row)}'
                is_valid[row] = False
    return pd.Series(errors, index=designs.index, dtype=str)


def compute_bend_usage(designs: Designs, physics: PanelPhysics, labelling: PanelLabelling) -> np.ndarray:
    """Return `labelling.min_bend_ratio` over the least R/t of `designs`, per feature of `physics`."""
    radii_mm = [
        np.minimum(designs[f"{name}_punch_radius_mm"], designs[f"{name}_die_radius_mm"])
        for name in physics.features
    ]
    return labelling.min_bend_ratio * np.asarray(designs[THICKNESS])[:, None] / np.column_stack(radii_mm)
