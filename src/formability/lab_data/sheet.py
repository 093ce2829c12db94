"""Read the thickness and grade of a coil or part table, also under qualified headers."""

import re
from dataclasses import replace

import numpy as np

from formability.config.table import EdgeTableParams
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.tables.headers import split_words
from formability.tables.numbers import has_numbers, parse_numbers, resembles_numbers
from formability.tables.table import Table, TableColumn

_QUALIFIERS = (
    r"(?:(?:nom(?:inal)?|act(?:ual)?|measured|ordered|req(?:uired)?|spec(?:ified)?|initial|coil|strip|sheet"
    r"|blank|part|steel|material|soll|ist|nenn|band|blech|stahl|werkstoff) ?)*"
)
_THICKNESS = re.compile(rf"{_QUALIFIERS}(thick(ness)?|thk|dicke|st(ä|ae)rke|[ée]paisseur) ?{_QUALIFIERS}")
_GAUGE = re.compile(rf"{_QUALIFIERS}gau?ge|[st] ?0")
_GRADE = re.compile(
    rf"{_QUALIFIERS}(grade|sorte|g(ü|ue)te|qualit(ä|ae)t|steel type|werkstoff) ?{_QUALIFIERS}"
)
# A "gauge" of at least this value is a gauge length, and one without a unit may be a gauge number.
MIN_GAUGE_LENGTH = {"mm": 20, "in": 1}


def read_thicknesses_mm(table: Table, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return each thickness that `table` states as [row, column]; the first has the preferred value.

    `params` maps column names and units.
    """
    values = [read_lab_quantity(table, "thickness", params)]
    for column in table.columns:
        if _is_thickness(table, column):
            source = replace(table, columns=[replace(column, header="thickness", unit_below=column.unit)])
            values.append(read_lab_quantity(source, "thickness", None if column.unit else params))
            values[0] = np.where(np.isnan(values[0]), values[-1], values[0])
    return np.column_stack(values)


def _is_thickness(table: Table, column: TableColumn) -> bool:
    words = split_words(column.stem)
    if _GAUGE.fullmatch(words) and column.unit in MIN_GAUGE_LENGTH and has_numbers(column):
        return not (parse_numbers(table, column).values >= MIN_GAUGE_LENGTH[column.unit]).any()
    return bool(_THICKNESS.fullmatch(words)) and column.unit != "%" and resembles_numbers(column)


def read_grades(table: Table, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return the grade of each row of `table`, "" where not stated. `params` maps column names."""
    grades = read_lab_quantity(table, "grade", params)
    for column in table.columns:
        if (grades == "").all() and _GRADE.fullmatch(split_words(column.stem)):
            grades = read_lab_quantity(replace(table, columns=[replace(column, header="grade")]), "grade")
    return grades
