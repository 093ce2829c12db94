"""Comparison keys for test conditions, whatever their spelling."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.lab_data.columns import NOT_APPLICABLE
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.tables.headers import split_words
from formability.tables.table import Table

_SHEAR_CUT = re.compile("punch|pierc|shear|blank|trim|slit|stanz|scher")
_SYNONYMS = {
    "pierced": "punched",
    "gestanzt": "punched",
    "lasercut": "laser",
    "gelasert": "laser",
    "gefräst": "milled",
    "gebohrt": "drilled",
}


def normalise_condition(label: str) -> str:
    """Return the comparison key of a test condition's `label`, which may be a number.

    >>> [normalise_condition(label) for label in ("Laser-cut", "12,0 %", "1.2")]
    ['laser', '12', '1.2']
    """
    if number := re.fullmatch(r"\s*(\d+(?:[.,]\d+)?)\s*%?\s*", label):
        return f"{float(number[1].replace(',', '.')):g}"
    key = split_words(label).replace(" ", "")
    return _SYNONYMS.get(key, key)


def read_conditions(table: Table, params: EdgeTableParams | None = None) -> dict[str, np.ndarray]:
    """Return each test condition's labels in `table`, "" where not stated. `params` maps column names.

    Only an edge that is not shear-cut has no burr and no clearance; for any other, a blank is unknown.
    """
    conditions = {name: read_lab_quantity(table, name, params) for name in CONDITIONS}
    is_machined = map_labels(
        conditions["edge_condition"], lambda label: bool(label) and not _SHEAR_CUT.search(label.casefold())
    ).astype(bool)
    for name in ("burr_side", "clearance_pct"):
        is_blank = (conditions[name] == "") | (conditions[name] == NOT_APPLICABLE)
        conditions[name] = np.where(is_blank, np.where(is_machined, NOT_APPLICABLE, ""), conditions[name])
    return conditions


def map_labels(labels: np.ndarray, function: Callable[[str], object]) -> np.ndarray:
    """Return `function` of each of `labels`, called once for each distinct label. None counts as ""."""
    codes, distinct = pd.factorize(labels)
    return np.array([*map(function, distinct), function("")], dtype=object)[codes]
