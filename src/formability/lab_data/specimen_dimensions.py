"""The specimen dimensions that the preamble of a testing machine's export states."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from formability.tables.headers import split_unit, split_words
from formability.tables.notation import read_number
from formability.tables.table import Table
from formability.tables.units import get_conversion_factor, parse_unit

_EXTENSOMETER_GAUGE = re.compile(r"extensometer|\ble\b|gerätemesslänge|standard ?(weg|travel)")
_CROSSHEAD = re.compile(
    r"crosshead|displacement|\bextension\b|(?<!standard )travel|stroke|nominal|traverse|przemieszczenie"
)
_RESULT = re.compile(r"\b(final|grip|after|reduction|change|at|bei|bruch|nach)\b|\bbruch|änderung|\b[abs]u\b")
_WIDTH = r"width|breite|\bb0\b|szerokość"
_DIMENSIONS = {
    "area_mm2": ("mm²", r"\barea\b|cross section|querschnitt|\bs0\b|przekr"),
    "width_mm": ("mm", _WIDTH),
    "thickness_mm": ("mm", r"thickness|dicke|\ba0\b|grubość"),
    "diameter_mm": ("mm", r"diameter|durchmesser|\bd0\b|średnica"),
    "gauge_length_mm": ("mm", rf"^(?!.*({_WIDTH})).*(gau?ge length|messlänge|\bl[0e]\b|długość pomiarowa)"),
}


def read_stated_dimensions(table: Table) -> dict[str, float]:
    """Return the specimen dimensions from the preamble of `table`, such as `Width;6,66;mm`.

    The first value of each is used, except that the extensometer's gauge length, Le, overrides the
    specimen's, L0: the strain channel refers to it.
    """
    stated: dict[str, float] = {}
    for fields in _iter_entries(table.preamble):
        index = next((i for i in range(1, len(fields)) if read_number(fields[i])), 0)
        if not index or not (number := read_number(fields[index])):
            continue
        label, in_label = split_unit(fields[0].rstrip(": "))
        # The unit follows the value or precedes it, and a symbol may follow the label.
        units = map(parse_unit, [*fields[index + 1 : index + 2], *fields[1:index]])
        unit = number.unit or in_label or next(filter(None, units), None)
        value = number.values.get(table.decimal or ".", next(iter(number.values.values())))
        label = split_words(label)
        if value <= 0 or unit is None or _RESULT.search(label) or _CROSSHEAD.search(label):
            continue
        for name, (target_unit, pattern) in _DIMENSIONS.items():
            overrides = name == "gauge_length_mm" and _EXTENSOMETER_GAUGE.search(label)
            factor = get_conversion_factor(unit, target_unit)
            if factor and re.search(pattern, label) and (name not in stated or overrides):
                stated[name] = value * factor
    return stated


def _iter_entries(preamble: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Yield the fields of each row of `preamble`, and of each column of rows of names, units and values."""
    rows = [[cell.strip() for cell in row] for row in preamble]
    for index, row in enumerate(rows):
        fields = list(filter(None, row))
        yield (
            [part.strip() for part in re.split(r"[:=](?!.*[:=])", fields[0])] if len(fields) == 1 else fields
        )
        block = rows[index : index + 3]
        has_number = [any(map(read_number, each)) for each in block]
        # With a second row of values, the block lists several specimens.
        is_last = not any(map(read_number, rows[index + 3][1:2] if index + 3 < len(rows) else ()))
        if has_number == [False, False, True] and sum(map(bool, map(parse_unit, block[1]))) > 1 and is_last:
            yield from (list(filter(None, column)) for column in zip_longest(*block))


def compute_area_mm2(dimensions: dict[str, float]) -> float | None:
    """Return the cross-section from the area, width and thickness, or diameter in `dimensions`, or None."""
    if "area_mm2" in dimensions:
        return dimensions["area_mm2"]
    if {"width_mm", "thickness_mm"} <= dimensions.keys():
        return dimensions["width_mm"] * dimensions["thickness_mm"]
    return np.pi * dimensions["diameter_mm"] ** 2 / 4 if "diameter_mm" in dimensions else None
