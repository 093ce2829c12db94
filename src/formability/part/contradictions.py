"""Values in a coil's row that a part's model does not take as inputs, and that contradict its training."""

import numpy as np

from formability.config.table import EdgeTableParams
from formability.lab_data.columns import build_expected_column
from formability.lab_data.hole_results import FRACTURE_STRAIN, read_hole_results
from formability.lab_data.predicted_ratios import drop_predicted_ratios
from formability.lab_data.sheet import read_thicknesses_mm
from formability.materials.strain import to_true_strain
from formability.panel.stated_steel import read_stated_parameter
from formability.part.metadata import PartSummary
from formability.tables.cell_errors import collect_cell_errors
from formability.tables.table import Table


def find_contradictions(table: Table, part: PartSummary, params: EdgeTableParams | None) -> np.ndarray:
    """Return how each row of `table` contradicts `part`, or "". `params` maps column names and units."""
    target, low_mm, high_mm = build_expected_column(FRACTURE_STRAIN), *part.bounds["thickness_mm"]
    with collect_cell_errors(table) as errors:
        gap_mm, force_kn = (read_stated_parameter(table, x) for x in ("holder_gap_mm", "holder_force_kn"))
        thicknesses_mm = read_thicknesses_mm(table, params)
        results = read_hole_results(
            drop_predicted_ratios(table), target, params or EdgeTableParams(), include_qualified=True
        )
    # A result such as "<100" may be as low as 0.
    strains = np.where(results.censoring < 0, 0.0, results.values)
    is_other_thickness = (thicknesses_mm < low_mm) | (thicknesses_mm > high_mm)
    masks_by_reason = {
        "a measured HER is below material.min_her_pct: use `screen`": (
            strains < to_true_strain((part.min_her_pct or 0) / 100) - 1e-9
        ).any(axis=1),
        "the row states a holder gap, which is not an input: use `screen`": ~np.isnan(gap_mm),
        "the row states a holder force, and the part has none": (
            ~np.isnan(force_kn) & ("holder_force_kn" not in part.bounds)
        ),
        "the row states a second thickness, outside the trained range": (
            is_other_thickness.any(axis=1) & ~is_other_thickness[:, 0]
        ),
    }
    reasons = np.select(list(masks_by_reason.values()), list(masks_by_reason), "").astype(object)
    return np.where(errors == "", reasons, errors)
