"""Major and minor strains from a measuring system's or a solver's export, as true strain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formability.errors import UserError
from formability.materials.strain import to_true_strain
from formability.tables.headers import split_words
from formability.tables.layout import format_row_numbers
from formability.tables.numbers import (
    convert_unit,
    has_column,
    has_numbers,
    parse_numbers,
    read_number_column,
    read_text_column,
)
from formability.tables.table import Table, TableColumn

Measure = Literal["true", "engineering"]
MAX_TRUE_STRAIN = 3.0
ELASTIC_VOLUME_STRAIN = 0.005  # An upper bound
_MAJOR = re.compile(r"\b(major|max(imum)? (in plane )?principal|haupt)|\b(eps(ilon)?|e|ε|phi|φ|strain) ?1\b")
_MINOR = re.compile(r"\b(minor|min(imum)? (in plane )?principal|neben)|\b(eps(ilon)?|e|ε|phi|φ|strain) ?2\b")
_NO_STRAIN = re.compile(r"stress|spannung|rate|direction|angle|limit|difference")
_TRUE = re.compile(r"\b(true|log|logarithmic|phi|φ)")
_ENGINEERING = re.compile(r"\b(eng|engineering|techn?|technical|nominal)\b")


@dataclass(frozen=True)
class StrainColumns:
    """User overrides for the strain columns' headers and strain measure."""

    major: str | None = None
    minor: str | None = None
    measure: Measure | None = None
    tensor: str | None = None  # An array of a VTU file


@dataclass(frozen=True)
class StrainPoints:
    """The true principal strains of each row of a table."""

    table: Table
    minor: np.ndarray  # both NaN where either is blank
    major: np.ndarray
    notes: list[str]


def read_strains(table: Table, columns: StrainColumns) -> StrainPoints:
    """Read the principal true strains from `table`, detecting whatever `columns` leaves unset."""
    notes = list(table.notes)
    # `simulate --profiles` gives the two strains by direction, and either may be the larger.
    by_direction = not columns.major and table.find("eps_meridional") and table.find("eps_hoop")
    if by_direction:
        first, second = table.get_column("eps_meridional"), table.get_column("eps_hoop")
    else:
        first = _find_strain_column(table, columns.major, _MAJOR, "major")
        second = _find_strain_column(table, columns.minor, _MINOR, "minor")
    if first is second:
        location = table.format_location(cells=first)
        raise UserError(f"{location} cannot be both strains. Name each with --major and --minor.")
    major, minor = (_read_true_strains(table, column, columns.measure, notes) for column in (first, second))
    is_valid = ~np.isnan(major + minor)
    if not is_valid.any():
        raise UserError(
            f'{table.name} has no row with both "{first.header}" and "{second.header}". Export it again.'
        )
    if not by_direction and (swapped := minor > major).any():
        if swapped.sum() > is_valid.sum() / 2:
            raise UserError(
                f'{table.format_location(int(swapped.argmax()), second)} is above "{first.header}", as in '
                "most rows. If the two are swapped, name them with --major and --minor."
            )
        rows = format_row_numbers(table.row_numbers[swapped])
        notes.append(f"{table.name}, {rows}: minor above major, so exchanged.")
    if not columns.minor and _is_lowest_of_three(second, major[is_valid], minor[is_valid]):
        minor = -major - minor
        notes.append(
            f"{table.format_location(cells=second)} is the lowest of three principal strains, so the minor "
            "strain is taken as the middle one. If it is in the sheet's plane, name it with --minor."
        )
    if not is_valid.all():
        notes.append(f"{table.name}, {format_row_numbers(table.row_numbers[~is_valid])}: a strain is blank.")
    return StrainPoints(table, np.minimum(major, minor), np.maximum(major, minor), notes)


def _is_lowest_of_three(column: TableColumn, major: np.ndarray, minor: np.ndarray) -> bool:
    """Return whether `minor`, from `column`, is a solver's minimum principal strain in 3D.

    That is usually the thickness strain, and at constant volume it is never above −`major` / 2.
    """
    is_named = "principal" in column.words and not re.search("plane|minor", column.words)
    return is_named and bool((minor <= -major / 2 + ELASTIC_VOLUME_STRAIN).all())


def read_stated_thinning(table: Table, blank_thickness_mm: float | None) -> np.ndarray | None:
    """Return the thinning that the thickness column of `table` gives, as a fraction of `blank_thickness_mm`.

    None without that column or without `blank_thickness_mm`.
    """
    if blank_thickness_mm is None or not has_column(table, "thickness_mm"):
        return None
    return 1 - read_number_column(table, "thickness_mm", required=False) / blank_thickness_mm


def get_stated_measure(header: str) -> Measure | None:
    """Return the strain measure that `header` names, if any."""
    words = split_words(header)
    return "true" if _TRUE.search(words) else "engineering" if _ENGINEERING.search(words) else None


def has_principal_strains(table: Table, columns: StrainColumns) -> bool:
    """Return whether `table` has a major and a minor strain, under the headers in `columns` or any usual."""
    return all(
        has_column(table, name) if name else _find_candidates(table, pattern)
        for name, pattern in ((columns.major, _MAJOR), (columns.minor, _MINOR))
    )


def _find_candidates(table: Table, pattern: re.Pattern[str]) -> list[TableColumn]:
    stems = {column: split_words(column.stem) for column in table.columns}
    named = [column for column, stem in stems.items() if pattern.search(stem) and not _NO_STRAIN.search(stem)]
    named = [column for column in named if has_numbers(column)]
    return [column for column in named if "in plane" in stems[column]] or named


def _find_strain_column(
    table: Table, name: str | None, pattern: re.Pattern[str], component: str
) -> TableColumn:
    if name:
        return table.get_column(name)
    found = table.find(f"{component}_strain") or table.require_unique(
        _find_candidates(table, pattern),
        f"the {component} strain",
        f"Name one with --{component}.",
    )
    if found is None:
        raise table.build_missing_column_error(f"{component}_strain", f"Name the column with --{component}.")
    return found


def _read_true_strains(
    table: Table, column: TableColumn, measure: Measure | None, notes: list[str]
) -> np.ndarray:
    numbers = parse_numbers(table, column)
    stated = get_stated_measure(column.title) or measure
    if stated is None and numbers.unit == "%":
        raise UserError(
            f"{table.format_location(cells=column)} is in %, which may be true or engineering strain. "
            "Say which in its header, or with --measure."
        )
    values = convert_unit(table, column, numbers, "fraction")
    lowest = -0.95 if stated == "engineering" else -MAX_TRUE_STRAIN
    if (impossible := (values < lowest) | (values > MAX_TRUE_STRAIN)).any():
        row = int(impossible.argmax())
        raise UserError(
            f"{table.format_location(row, column)}: a strain of {values[row]:g} is impossible in sheet. "
            "Correct it, or if the column is in %, say so in its header."
        )
    if stated != "engineering":
        return values
    notes.append(f"{table.format_location(cells=column)}: engineering strain converted to true strain.")
    return to_true_strain(values)


def filter_rows(table: Table, conditions: Sequence[str]) -> np.ndarray:
    """Return a mask of the rows of `table` that meet all `conditions`, each written like `repeat=1,2`."""
    mask = np.ones(len(table), dtype=bool)
    for condition in conditions:
        name, equals, expected = condition.partition("=")
        if not equals:
            raise UserError(f'"{condition}" is not a condition. Write it as COLUMN=VALUE.')
        labels = read_text_column(table, name.strip())
        for value in (values := [value.strip() for value in expected.split(",")]):
            if value not in labels:
                present = ", ".join(list(dict.fromkeys(labels))[:10])
                raise UserError(f'{table.name}, column "{name}" has no "{value}". Choose from: {present}.')
        mask &= np.isin(labels, values)
    return mask
