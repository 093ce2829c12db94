"""A solver's result file as strain points for `check-strains`, and as parts for `screen`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from formability.errors import UserError
from formability.lab_data.field_mesh import StrainField
from formability.lab_data.strain_points import MAX_TRUE_STRAIN, StrainColumns, StrainPoints
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

KEYWORD_SUFFIXES = (".dynain", ".k", ".key", ".dyn")
STRAIN_DECIMALS, LENGTH_DECIMALS = 5, 3
EDGE_DECIMALS = {"edge_strain": 4, "x_mm": 1, "y_mm": 1, "z_mm": 1, "length_mm": 1}


class FormedSheet(NamedTuple):
    """The strains in a solver's result file."""

    points: StrainPoints
    edges: pd.DataFrame  # One row for each cut edge, in the columns of a part table
    blank_thickness_mm: float | None
    may_be_incomplete: bool


def is_strain_field(path: Path) -> bool:
    """Return whether the name of `path` is that of a VTU or dynain file."""
    suffix = path.suffix.lower()
    is_dynain = "dynain" in path.name.lower() and not suffix[1:].isalpha()  # dynain, dynain_op10, dynain.2
    return is_dynain or suffix in (".vtu", *KEYWORD_SUFFIXES)


def read_formed_sheet(path: Path, columns: StrainColumns) -> FormedSheet:
    """Read the VTU or dynain file at `path`. `columns` names the arrays of a VTU file, if necessary."""
    import pandas as pd

    from formability.lab_data.cut_edges import find_cut_edges

    field = _read_field(path, columns)
    frame = pd.DataFrame(field.positions_mm.round(LENGTH_DECIMALS), columns=["x_mm", "y_mm", "z_mm"])
    frame.insert(0, "node" if field.is_nodal else "element", field.ids)
    frame["major_strain"], frame["minor_strain"] = np.round([field.major, field.minor], STRAIN_DECIMALS)
    if field.thickness_mm is not None:
        frame["thickness_mm"] = field.thickness_mm.round(STRAIN_DECIMALS)
    table = replace(convert_frame_to_table(frame, path.name), path=path, row_numbers=field.ids)
    edges = find_cut_edges(field).round(EDGE_DECIMALS)
    edges.insert(0, "part", [f"{path.stem} edge {number}" for number in range(1, len(edges) + 1)])
    if blank_thickness_mm := _estimate_blank_thickness_mm(field):
        edges["thickness_mm"] = blank_thickness_mm
    points = StrainPoints(table, field.minor, field.major, field.notes)
    return FormedSheet(points, edges, blank_thickness_mm, field.may_be_incomplete)


def read_edge_table(path: Path) -> Table:
    """Return the cut edges of the VTU or dynain file at `path` as a part table."""
    sheet = read_formed_sheet(path, StrainColumns())
    notes = (
        *sheet.points.notes,
        f"{path.name}: only its cut edges are read. `check-strains` assesses the sheet.",
    )
    return replace(convert_frame_to_table(get_cut_edges(sheet), path.name), path=path, notes=notes)


def get_cut_edges(sheet: FormedSheet) -> pd.DataFrame:
    """Return the edges of `sheet`. Raise UserError if it has none, or they may not be fully formed."""
    if sheet.may_be_incomplete:
        raise build_incomplete_run_error(sheet)
    if sheet.edges.empty:
        raise UserError(
            f"{sheet.points.table.name} has no free edge of shell elements. Export the sheet's mid-surface, "
            "or give a part table with edge_strain."
        )
    return sheet.edges


def build_incomplete_run_error(sheet: FormedSheet) -> UserError:
    """Return the error for a `sheet` that `simulate` wrote without a usage."""
    return UserError(
        f"{sheet.points.table.name} has no usage, so its simulation failed before the end of the stroke or "
        "had no forming limit curve. Correct the part file, and simulate it again."
    )


def _read_field(path: Path, columns: StrainColumns) -> StrainField:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check its name and directory.")
    if path.suffix.lower() == ".vtu":
        from formability.lab_data.vtu import read_vtu

        field = read_vtu(path, columns)
    else:
        from formability.lab_data.dynain import read_dynain

        field = read_dynain(path)
    if not np.nan_to_num(field.major).any() and not np.nan_to_num(field.minor).any():
        raise UserError(f"{path.name}: every strain is 0 or blank. Export the last state, with its strains.")
    if (is_impossible := np.fmax(field.major, -field.minor) > MAX_TRUE_STRAIN).any():
        raise UserError(
            f"{path.name}, element {field.ids[is_impossible.argmax()]}: a strain beyond {MAX_TRUE_STRAIN:g} "
            "is impossible in sheet. Check the simulation."
        )
    if blank_count := np.isnan(field.major + field.minor).sum():
        field.notes.append(f"{path.name}: {blank_count:,} points have no strain.")
    return field


def _estimate_blank_thickness_mm(field: StrainField) -> float | None:
    """Return the thickness of `field` before forming, from its least thinned tenth at constant volume."""
    if field.thickness_mm is None:
        return None
    area_strain = field.major + field.minor
    is_valid = (field.thickness_mm > 0) & ~np.isnan(area_strain)
    is_valid &= (field.major != 0) | (field.minor != 0)  # A rigid tool has a thickness of its own.
    thickness_mm, area_strain = field.thickness_mm[is_valid], area_strain[is_valid]
    if not len(thickness_mm):
        return None
    # A solver that does not update the thickness writes the blank's.
    if not np.ptp(thickness_mm) and np.ptp(area_strain) > 0.01:
        return round(float(thickness_mm[0]), 2)
    is_least = np.abs(area_strain) <= np.quantile(np.abs(area_strain), 0.1)
    return round(float(np.median((thickness_mm * np.exp(area_strain))[is_least])), 2)
