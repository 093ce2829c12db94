"""The strain check of one file: its forming limit, each point's class, and a text summary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from formability.errors import UserError
from formability.lab_data.strain_fields import FormedSheet, build_incomplete_run_error, read_formed_sheet
from formability.lab_data.strain_points import (
    Measure,
    StrainColumns,
    StrainPoints,
    read_stated_thinning,
    read_strains,
)
from formability.materials.flc_params import FlcKind
from formability.screening import strain_check, strain_comparison
from formability.tables.table import Table
from formability.workspace import Workspace

MAX_LISTED_PARTS = 30
THICKNESS_TOLERANCE = 0.1  # Relative


@dataclass(frozen=True)
class StrainCheckOptions:
    """The options of `formability check-strains`. None selects the default."""

    kind: FlcKind | None = None
    flc_where: Sequence[str] | None = None
    thickness_mm: float | None = None
    n_value: float | None = None
    r_value: float | None = None
    a80_pct: float | None = None
    a80_min_pct: float | None = None
    margin: float | None = None
    max_thinning: float | None = None
    major: str | None = None
    minor: str | None = None
    tensor: str | None = None
    measure: Measure | None = None
    by: str | None = None
    along: str | None = None


class StrainReport(NamedTuple):
    """The result columns `frame` for `points`, and the `differences` at the `measured` points.

    `sheet` has the cut edges, if the points are from a solver's result file.
    """

    points: StrainPoints
    limit: strain_check.FormingLimit
    margin: float
    frame: pd.DataFrame
    summary: list[str]
    measured: StrainPoints | None
    differences: pd.DataFrame | None
    sheet: FormedSheet | None = None


def build_strain_report(
    source: Table | Path,
    flc: Table | None,
    measured: Table | Path | None,
    options: StrainCheckOptions,
    workspace: Workspace,
) -> StrainReport:
    """Assess `source` against the points `flc` or the curve in `options`, and compare it with `measured`.

    A path is a solver's result file. `workspace` supplies the defaults of `options`.
    """
    panel = workspace.params.panel
    max_thinning = options.max_thinning or panel.flc.max_thinning
    margin = panel.margin if options.margin is None else options.margin
    columns = StrainColumns(options.major, options.minor, options.measure, options.tensor)
    points, formed_sheet = _read_points(source, columns)
    table, notes, default_columns = points.table, list(points.notes), StrainColumns(measure=options.measure)
    if formed_sheet:
        # Without a curve of its own, a metal other than steel has no usage either.
        if formed_sheet.may_be_incomplete and not flc:
            raise build_incomplete_run_error(formed_sheet)
        options = _apply_blank_thickness(options, formed_sheet, notes)
        notes += _describe_sheet(formed_sheet)
    if flc:
        limit_points = read_strains(flc, default_columns)
        notes += limit_points.notes
        curve = strain_check.build_flc_from_points(limit_points, options.kind, options.flc_where or ())
        limit = strain_check.FormingLimit(curve, r_value=options.r_value or math.nan)
    else:
        sheet = strain_check.SheetSteel(*(getattr(options, name) for name in strain_check.SheetSteel._fields))
        defaults = panel if workspace.exists else None
        limit = strain_check.build_limit_from_properties(options.kind, sheet, defaults, notes)
    stated_thinning = read_stated_thinning(table, options.thickness_mm)
    frame = strain_check.assess_strain_points(points, limit, margin, max_thinning, stated_thinning)
    part_column = strain_check.find_part_column(table, options.by)
    worst = strain_check.sort_worst_first(strain_check.find_worst_points(points, frame, part_column))
    counts, omitted_count = frame["formability_class"].value_counts(sort=False), len(worst) - MAX_LISTED_PARTS
    summary = [
        f"Forming limit: {limit.description}; margin {margin:.0%}.",
        f"{len(table):,} points: {', '.join(f'{n:,} {name}' for name, n in counts.items() if n)}.",
        *strain_check.summarise_thickness(frame, max_thinning, limit.r_value),
        f"Highest usage{f' by {part_column}' if part_column else ''}:",
        worst.head(MAX_LISTED_PARTS).to_string(index=False, na_rep="-"),
        *[f"... and {omitted_count:,} more, none of them worse."] * (omitted_count > 0),
        *notes,
        *strain_check.describe_curve(points, limit),
    ]
    reference, differences = _read_points(measured, default_columns)[0] if measured else None, None
    if reference:
        summary += [*reference.notes, *strain_comparison.summarise_peaks(points, reference, limit)]
        if along := options.along or strain_comparison.find_shared_column(points, reference):
            differences = strain_comparison.compute_differences(points, reference, along, part_column)
            summary += strain_comparison.summarise_differences(differences, along)
        else:
            summary.append("For pointwise differences, name a position that both files share with --along.")
    return StrainReport(points, limit, margin, frame, summary, reference, differences, formed_sheet)


def _read_points(source: Table | Path, columns: StrainColumns) -> tuple[StrainPoints, FormedSheet | None]:
    if isinstance(source, Table):
        return read_strains(source, columns), None
    sheet = read_formed_sheet(source, columns)
    return sheet.points, sheet


def _apply_blank_thickness(
    options: StrainCheckOptions, sheet: FormedSheet, notes: list[str]
) -> StrainCheckOptions:
    """Return `options` with the thickness of `sheet` if they give none, and say so in `notes`.

    A thicker sheet than the file's would raise the limit, and is an error.
    """
    if not (blank_mm := sheet.blank_thickness_mm):
        return options
    if options.thickness_mm is None:
        notes.append(f"The blank's thickness of {blank_mm:g} mm is taken from the file.")
        return replace(options, thickness_mm=blank_mm)
    name = sheet.points.table.name
    mismatch = f"--thickness-mm is {options.thickness_mm:g}, but the blank of {name} has {blank_mm:g} mm."
    if options.thickness_mm > (1 + THICKNESS_TOLERANCE) * blank_mm:
        raise UserError(f"{mismatch} Omit the option to use the file's.")
    if options.thickness_mm < (1 - THICKNESS_TOLERANCE) * blank_mm:
        notes.append(mismatch)
    return options


def _describe_sheet(sheet: FormedSheet) -> list[str]:
    """Return report lines on the cut edges of `sheet`, and on a run that may have failed."""
    lines = ["The file has no usage: if its simulation failed, it stops short."] * sheet.may_be_incomplete
    if sheet.edges.empty:
        return lines
    edges = sheet.edges.sort_values("edge_strain", ascending=False, na_position="first")
    return [
        *lines,
        "Cut edges are not assessed, since no forming limit curve applies there. Give this file to "
        "`screen` as the parts. Highest strains:",
        edges.head(MAX_LISTED_PARTS).to_string(index=False, na_rep="-"),
    ]
