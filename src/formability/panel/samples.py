"""The panel task's training table: labelled designs and boundary cases."""

import numpy as np
import pandas as pd

from formability.config.panel import SimulatedPanel
from formability.errors import UserError
from formability.panel.geometry import get_design_space, get_feature_inputs, list_depth_columns
from formability.panel.labels import (
    FAILED,
    MAX_THINNING_USAGE,
    compute_feature_usage,
    label_designs,
    list_stroke_limits,
)
from formability.panel.metadata import PanelMetadata, UsageColumn
from formability.panel.own_table import PanelResults
from formability.panel.strokes import Strokes
from formability.study.origins import OWN, SIMULATED

SCANNED_DEPTHS = 9
Samples = tuple[pd.DataFrame, PanelMetadata]


def build_simulated_samples(designs: pd.DataFrame, strokes: Strokes, panel: SimulatedPanel) -> Samples:
    """Return the samples and metadata for `designs`, labelled from `strokes` with `panel`."""
    labels = label_designs(designs, strokes, panel, panel)
    counts = labels["formability_class"].value_counts()
    if counts.drop(FAILED, errors="ignore").size < 2:
        raise UserError(
            f"params.yaml, panel.features: every sampled panel is {counts.index[0]}, so there is no "
            "boundary to learn. Widen the ranges, above all of depth_mm."
        )
    limits = {
        f"{name}_{limit}_usage": UsageColumn(
            name, columns, MAX_THINNING_USAGE if limit == "thinning" else None
        )
        for name, columns in get_feature_inputs(panel).items()
        for limit in list_stroke_limits(panel.features[name])
    }
    # Designs that share their strokes stay on one side of every split.
    groups = designs.groupby(list(designs.drop(columns=list_depth_columns(panel))), sort=False).ngroup()
    names = pd.DataFrame({"id": (designs.index + 1).astype(str), "group": groups})
    usage = compute_feature_usage(designs, strokes, panel, panel)
    boundary_cases = _build_boundary_cases(designs, strokes, panel, limits)
    # They also share their boundary cases, which count once.
    boundary_cases.loc[groups.duplicated(), [f"{name}_boundary" for name in limits]] = np.nan
    frame = pd.concat([names, designs, labels, usage, boundary_cases], axis=1)
    is_unsafe = labels["formability_class"] != "safe"
    notes = [
        f"{format_shares(labels['formability_class'])}.",
        f"By the forming limit curve alone, as in the paper: {format_shares(labels['flc_class'])}.",
        *(
            f"{title} of the panels that are not safe: {format_shares(labels.loc[is_unsafe, column])}."
            for title, column in (
                ("Critical feature", "critical_feature"),
                ("Governing limit", "governing_limit"),
            )
        ),
        f"{strokes.failed_count} of {len(strokes)} simulations failed; "
        f"{counts.get(FAILED, 0)} panels are unknown for it, and are trained as cracked.",
    ]
    assumptions = SimulatedPanel.model_validate(panel.model_dump(include=set(SimulatedPanel.model_fields)))
    return frame, PanelMetadata(
        origin=SIMULATED,
        notes=notes,
        inputs=list(get_design_space(panel)),
        usage_columns=limits,
        margin=panel.margin,
        panel=assumptions,
    )


def format_shares(values: pd.Series) -> str:
    """Return the share of each of `values`, most frequent first."""
    return ", ".join(f"{share:.1%} {name}" for name, share in values.value_counts(normalize=True).items())


def _build_boundary_cases(
    designs: pd.DataFrame, strokes: Strokes, panel: SimulatedPanel, limits: dict[str, UsageColumn]
) -> pd.DataFrame:
    """For each limit, the depth in the design space that is nearest the marginal band, and its usage there.

    A stroke serves every depth, so each simulation yields these cases at no cost.
    """
    space = get_design_space(panel)
    depths = {
        inputs[-1]: np.linspace(*space[inputs[-1]], SCANNED_DEPTHS)
        for inputs in get_feature_inputs(panel).values()
    }
    steps = [{column: grid[step] for column, grid in depths.items()} for step in range(SCANNED_DEPTHS)]
    scans = [compute_feature_usage(designs.assign(**step), strokes, panel, panel) for step in steps]
    columns = {}
    for name, limit in limits.items():
        usages = np.column_stack([scan[name] for scan in scans])
        nearest = np.nan_to_num(np.abs(usages - (1 - panel.margin / 2)), nan=np.inf).argmin(axis=1)
        columns[f"{name}_boundary_depth_mm"] = depths[limit.inputs[-1]][nearest]
        columns[f"{name}_boundary"] = usages[np.arange(len(usages)), nearest]
    return pd.DataFrame(columns)


def build_own_samples(results: PanelResults, margin: float) -> Samples:
    """Return the samples and metadata for `results`, which were labelled with `margin`."""
    usage_columns = {"usage": UsageColumn("", results.inputs)} if "usage" in results.frame else {}
    return results.frame, PanelMetadata(
        origin=OWN,
        notes=results.notes,
        inputs=results.inputs,
        usage_columns=usage_columns,
        margin=margin,
        trained_steel=results.trained_steel,
    )
