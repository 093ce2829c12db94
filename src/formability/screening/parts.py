"""The parts that coils are screened against: what each requires of its edge, and of its sheet."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.panel import SimulatedPanel
from formability.config.params import Params
from formability.errors import UserError
from formability.lab_data.columns import LOWEST_EXPANSION_PCT
from formability.lab_data.lab_names import parse_header
from formability.lab_data.result_headers import RATIO, REQUIREMENT, parse_result_header
from formability.lab_data.sheet import read_grades, read_thicknesses_mm
from formability.materials.strain import to_engineering_strain, to_true_strain
from formability.panel.cases import build_section, get_case_fields
from formability.panel.geometry import THICKNESS, get_dimension_ranges
from formability.panel.model import PanelModel
from formability.panel.stated_steel import TOLERANCES, read_stated_parameter
from formability.part.inputs import read_press_settings
from formability.screening.labels import read_conditions
from formability.simulation.section.geometry import COLUMN_OF_FIELD, Section
from formability.simulation.section.validation import get_section_errors
from formability.tables.cell_errors import reject_cells
from formability.tables.numbers import (
    convert_unit,
    has_column,
    has_numbers,
    parse_numbers,
    read_number_column,
    read_text_column,
)
from formability.tables.table import Table, TableColumn

EDGE_STRAIN, REQUIRED_HER, HOLE = "edge_strain", "required_her_pct", "hole_radius_mm"
PART_FILE = "part_file"
OUTLINE = (-1,)  # As `FileEdges.edge_indices`
MAX_EDGE_STRAIN = 3.0  # A hole twenty times as wide; anything above it is a percentage.
GEOMETRY = ("L_mm", "a_mm", "rp_mm", "b_mm", "rd_mm", "h_mm", HOLE)


@dataclass(frozen=True)
class PiercedBoss:
    """A part to simulate. `stated_fields` names the fields of `section` that its row gives."""

    section: Section
    stated_fields: frozenset[str]


class FileEdges(NamedTuple):
    """Edges of the part file at `path` that were cut alike: indices of its holes, or -1 for its outline."""

    path: Path
    edge_indices: tuple[int, ...]


@dataclass(frozen=True)
class Parts:
    """One value for each check; NaN or "" where it is not stated.

    Each row of the part table has a check at its own index. A row with several requirements or kinds of edge
    has further checks after those, and takes the worst verdict of them all.
    """

    table_rows: np.ndarray
    edge_strain: np.ndarray
    thickness_mm: np.ndarray
    grade: np.ndarray
    conditions: dict[str, np.ndarray]
    bosses: dict[int, PiercedBoss]  # By check index, as are `designs` and `files`
    designs: pd.DataFrame  # The dimensions of panel designs, without the thickness, and their friction
    files: dict[int, FileEdges]
    press_settings: dict[str, np.ndarray]  # By name, for the part files


def get_simulated_panel(model: PanelModel | None, params: Params) -> SimulatedPanel:
    """Return the features and limits of panel designs: those of `model`, or else those in `params`."""
    return model.panel if model and model.panel else params.panel


def has_panel_designs(table: Table, panel: SimulatedPanel) -> bool:
    """Return whether `table` has a dimension of a feature of `panel`."""
    return any(has_column(table, name) for name in get_dimension_ranges(panel) if name != THICKNESS)


def read_parts(table: Table, params: Params, panel: SimulatedPanel) -> Parts:
    """Return the parts of `table`, whose designs are of `panel`.

    `params.panel` supplies the friction and holder gap that a pierced boss omits.
    """
    ratio_column, designs = _find_required_ratio(table), _read_designs(table, panel)
    if not (
        ratio_column or len(designs) or any(has_column(table, n) for n in (EDGE_STRAIN, HOLE, PART_FILE))
    ):
        raise table.build_missing_column_error(
            EDGE_STRAIN,
            f"Add each part's true hoop strain at its cut edge, its hole-expansion ratio as {REQUIRED_HER}, "
            f"its geometry with {HOLE}, the columns of a panel design, or a {PART_FILE}.",
        )
    edge_strain = np.fmax(_read_edge_strain(table), _read_required_ratio(table, ratio_column))
    thickness_mm, conditions = read_thicknesses_mm(table)[:, 0], read_conditions(table)
    table_rows, occupied = list(range(len(table))), set(np.flatnonzero(~np.isnan(edge_strain)).tolist())

    def add_check(row: int) -> int:
        if row not in occupied:
            occupied.add(row)
            return row
        table_rows.append(row)
        return len(table_rows) - 1

    bosses_by_row = _read_bosses(table, np.isnan(edge_strain), thickness_mm, params)
    bosses = {add_check(row): boss for row, boss in bosses_by_row.items()}
    design_checks = []
    for row, design in zip(designs.index, designs.to_dict("records"), strict=True):
        design_checks.append(add_check(row))
        for name in (name for name, feature in panel.features.items() if feature.hole_radius_mm):
            fields = panel.nominal_coil | {key: value for key, value in design.items() if not np.isnan(value)}
            case = get_case_fields(fields | {THICKNESS: thickness_mm[row]}, name, panel)
            bosses[add_check(row)] = PiercedBoss(build_section(case, fields[f"{name}_depth_mm"]), frozenset())
    files, edge_conditions = {}, {}
    for row, path, blank_mm, edges_by_condition in _read_part_files(table):
        if abs(thickness_mm[row] / blank_mm - 1) > params.screen.thickness_tolerance:
            raise UserError(
                f"{table.format_location(row)}: the thickness is {thickness_mm[row]:g} mm, and {path.name} "
                f"has {blank_mm:g} mm. Correct one of them."
            )
        thickness_mm[row] = blank_mm
        for condition, edge_indices in edges_by_condition:
            check = add_check(row)
            files[check] = FileEdges(path, edge_indices)
            edge_conditions[check] = condition or conditions["edge_condition"][row]
    rows = np.array(table_rows)
    conditions = {name: labels[rows] for name, labels in conditions.items()}
    conditions["edge_condition"][list(edge_conditions)] = list(edge_conditions.values())
    return Parts(
        rows,
        np.pad(edge_strain, (0, len(rows) - len(table)), constant_values=np.nan),
        thickness_mm[rows],
        read_grades(table)[rows],
        conditions,
        bosses,
        designs.set_axis(design_checks),
        files,
        {name: values[rows] for name, values in read_press_settings(table).items()},
    )


def _read_designs(table: Table, panel: SimulatedPanel) -> pd.DataFrame:
    """Return the designs of `panel` in `table` by row index. A row has all of the dimensions, or none."""
    if not has_panel_designs(table, panel):
        return pd.DataFrame()
    names = [name for name in get_dimension_ranges(panel) if name != THICKNESS]
    designs = pd.DataFrame({name: read_number_column(table, name, required=False) for name in names})
    designs = designs.dropna(how="all")
    for row, column in np.argwhere(designs.isna().to_numpy()):
        location = table.format_location(designs.index[row], table.get_column(names[column]))
        raise UserError(f"{location}: a panel design needs every dimension. Enter this one.")
    for feature in panel.features:
        for name in {f"{feature}_hole_radius_mm", f"{feature}_half_length_mm"}.difference(names):
            if has_column(table, name) and (read_number_column(table, name, required=False) > 0).any():
                raise UserError(
                    f"{table.format_location(cells=table.get_column(name))}: panel.features.{feature} has no "
                    "such dimension. Add it to params.yaml and retrain, or remove the column."
                )
    _check_holder_gap(table, designs.index, panel.holder_gap_mm, "panel.holder_gap_mm")
    if (has_force := ~np.isnan(read_stated_parameter(table, "holder_force_kn")[designs.index])).any():
        raise UserError(
            f"{table.format_location(designs.index[has_force][0])}: a panel design has a fixed holder, and "
            f"the row states a holder force. Remove it, or describe the part in a {PART_FILE}."
        )
    return designs.assign(friction=read_stated_parameter(table, "friction")[designs.index])


def _check_holder_gap(table: Table, rows: Iterable[int], gap_mm: float | None, source: str) -> None:
    """Raise UserError if one of `rows` of `table` states a holder gap other than `gap_mm`, from `source`."""
    stated_mm = read_stated_parameter(table, "holder_gap_mm")
    for row in rows:
        if abs(stated_mm[row] - (np.inf if gap_mm is None else gap_mm)) > TOLERANCES["holder_gap_mm"]:
            raise UserError(
                f"{table.format_location(row)}: the holder gap is {stated_mm[row]:g} mm, and {source} is "
                f"{'not set' if gap_mm is None else f'{gap_mm:g} mm'}. Correct one of them."
            )


def _read_part_files(table: Table) -> list[tuple[int, Path, float, list[tuple[str, tuple[int, ...]]]]]:
    """Return the row index, path, thickness and `FileEdges.edge_indices` by condition of each part file."""
    if not has_column(table, PART_FILE):
        return []
    from formability.simulation.shell.parts.loading import read_part_file  # Loads the 3D solver.

    part_files = []
    for row, name in enumerate(read_text_column(table, PART_FILE)):
        if not name:
            continue
        path = (table.path.parent if table.path else Path()) / name.replace("\\", "/")
        try:
            content = read_part_file(path)
        except UserError as error:
            raise UserError(f"{table.format_location(row, table.get_column(PART_FILE))}: {error}") from None
        _check_holder_gap(
            table, [row], content.process.holder_gap_mm, f"process.holder_gap_mm of {path.name}"
        )
        blank = content.blank
        labels = [hole.edge_condition or "" for hole in blank.holes]
        holes = [
            (key, tuple(i for i, label in enumerate(labels) if label == key)) for key in dict.fromkeys(labels)
        ]
        part_files.append((row, path.resolve(), blank.thickness_mm, [*holes, ("", OUTLINE)]))
    return part_files


def _read_edge_strain(table: Table) -> np.ndarray:
    table_column = table.find(EDGE_STRAIN)
    if table_column is None:
        return np.full(len(table), np.nan)
    numbers = parse_numbers(table, table_column)
    hint = "Give the true hoop strain: a hole that grows by 60% has ln 1.6 = 0.47."
    if numbers.unit == "%":
        raise UserError(
            f"{table.format_location(cells=table_column)}: a percentage could be true or engineering "
            f"strain. {hint} For a hole-expansion ratio, name the column {REQUIRED_HER}."
        )
    strains = numbers.values.astype(float)
    is_invalid = (strains < 0) | (strains > MAX_EDGE_STRAIN)

    def describe_error(row: int) -> str:
        location = table.format_location(row, table_column)
        return f"{location}: {strains[row]:g} is not a possible edge strain. {hint}"

    reject_cells(table, is_invalid, describe_error, strains)
    return np.where(is_invalid, np.nan, strains)


def _find_required_ratio(table: Table) -> TableColumn | None:
    """Return the column of a hole-expansion ratio, which in a part table is a requirement."""
    candidates = []
    for column in table.columns:
        header_info, parsed = parse_header(column.header), parse_result_header(column)
        is_known = header_info and header_info.quantity == "fracture_strain" and header_info.engineering
        if is_known or (
            parsed and parsed[0] == RATIO and (has_numbers(column) or REQUIREMENT.search(parsed[1]))
        ):
            candidates.append(column)
    return table.require_unique(candidates, REQUIRED_HER, "Rename or remove one of them.")


def _read_required_ratio(table: Table, table_column: TableColumn | None) -> np.ndarray:
    """Return the hole-expansion ratios in `table_column` as true strain."""
    if table_column is None:
        return np.full(len(table), np.nan)
    ratio_pct = convert_unit(table, table_column, parse_numbers(table, table_column), "%")
    max_pct = 100 * to_engineering_strain(MAX_EDGE_STRAIN)
    is_invalid = (ratio_pct != 0) & ((ratio_pct < LOWEST_EXPANSION_PCT) | (ratio_pct > max_pct))

    def describe_error(row: int) -> str:
        return (
            f"{table.format_location(row, table_column)}: a required hole-expansion ratio must be between "
            f"{LOWEST_EXPANSION_PCT} and {max_pct:.0f}%; got {ratio_pct[row]:g}%. "
            "Write 60 for a hole that grows by 60%."
        )

    reject_cells(table, is_invalid, describe_error, ratio_pct)
    return to_true_strain(np.where(is_invalid, np.nan, ratio_pct) / 100)


def _read_bosses(
    table: Table, lacks_strain: np.ndarray, thickness_mm: np.ndarray, params: Params
) -> dict[int, PiercedBoss]:
    """Return the pierced bosses by row index. Only a row with its own edge strain may omit dimensions."""
    if not has_column(table, HOLE):
        return {}
    is_complete = np.zeros(len(table), bool)
    if all(has_column(table, name) for name in GEOMETRY):
        dimensions = [read_number_column(table, name, required=False) for name in GEOMETRY]
        is_complete = ~np.isnan([thickness_mm, *dimensions]).any(axis=0)
    has_hole = read_number_column(table, HOLE, required=False) > 0
    rows = np.flatnonzero(has_hole & (lacks_strain | is_complete))
    panel = params.panel
    defaults = {**panel.steel.model_dump(), "friction": panel.friction, "holder_gap_mm": panel.holder_gap_mm}
    columns = {
        field: read_number_column(table, column, required=False)
        for field, column in COLUMN_OF_FIELD.items()
        if len(rows) and (column in GEOMETRY or (field in defaults and has_column(table, column)))
    }
    columns |= {"thickness_mm": thickness_mm, "friction": read_stated_parameter(table, "friction")}
    bosses = {}
    for row in map(int, rows):
        stated = {
            field: float(values[row])
            for field, values in columns.items()
            if field not in defaults or not np.isnan(values[row])
        }
        bosses[row] = PiercedBoss(Section("axisymmetric", **defaults | stated), frozenset(stated))
        if errors := get_section_errors(bosses[row].section):
            raise UserError(f"{table.format_location(row)}, {errors[0]}")
    return bosses
