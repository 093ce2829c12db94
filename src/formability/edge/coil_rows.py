"""Tables with several rows for one coil: one per specimen, or one per direction."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.grouping import COIL, HEAT, get_coil_keys, normalise_ids
from formability.lab_data.groups import find_heat_cells, find_id_column, is_coil_header
from formability.lab_data.lab_names import (
    CONDITIONS,
    DIRECTIONAL_QUANTITIES,
    is_fracture_result,
    parse_header,
)
from formability.lab_data.result_headers import ENGINEERING_STRAIN, STRAIN, parse_result_header
from formability.tables.cells import find_blank_cells, take_cells
from formability.tables.headers import parse_direction
from formability.tables.numbers import strip_text
from formability.tables.table import Table, TableColumn

# Any other id, such as "Heat ID", may be shared by several coils, whose results must not be pooled.
_SAMPLE_ID = re.compile(r"(coil|bund|sample|specimen|probe).*|id")
NO_DIRECTION = -1
# A table in which fewer coils have several directions records the direction as a label of each test.
MIN_PAIRED_SHARE = 0.7


def compute_coil_index(table: Table, params: EdgeTableParams) -> np.ndarray:
    """Return one code per coil for the rows of `table`. Ids, by `params.id`, may restart in each heat."""
    ids = normalise_ids(table, _find_coil_column(table, params))
    ids = ids.where(ids.str.contains(r"\w"), "").str.replace(r"([a-z])[-_./]", r"\1", regex=True)
    keys = get_coil_keys(pd.DataFrame({COIL: ids, HEAT: normalise_ids(table, find_heat_cells(table))}))
    codes = pd.factorize(keys.mask(keys == ""))[0]
    return pd.factorize(np.where(codes < 0, len(table) + np.arange(len(table)), codes))[0]


def _find_coil_column(table: Table, params: EdgeTableParams) -> TableColumn | None:
    if params.id and (column := table.find(params.id)):
        return column
    column = find_id_column(table)
    return (
        column if column and (is_coil_header(column.header) or _SAMPLE_ID.fullmatch(column.words)) else None
    )


def read_directions(table: Table, params: EdgeTableParams) -> np.ndarray:
    """Return the angle in the direction column of each row of `table`, or NO_DIRECTION. `params` maps it."""
    column = _find_direction_column(table, params)
    if column is None:
        return np.full(len(table), NO_DIRECTION)
    codes, labels = pd.factorize(strip_text(column).to_numpy())
    angles = [parse_direction(re.sub(r"[.,]0+$", "", label)) for label in labels]
    return np.array([NO_DIRECTION if angle is None else angle for angle in angles])[codes]


def _find_direction_column(table: Table, params: EdgeTableParams) -> TableColumn | None:
    mapped = table.find(params.columns["direction"]) if "direction" in params.columns else None
    return mapped or next((column for column in table.columns if _get_quantity(column) == "direction"), None)


def _get_quantity(column: TableColumn) -> str | None:
    return info.quantity if (info := parse_header(column.header)) else None


def complete_coil_rows(table: Table, params: EdgeTableParams) -> Table:
    """Return `table` with the values that a coil states once, as in merged cells, in each of its rows.

    A row continues a coil if it has a result and no tensile value, or another direction. It then takes the
    coil id above it if it has none. Results are never copied. `params` names the id and maps columns.
    """
    id_column = _find_coil_column(table, params)
    tensile = [column for column in table.columns if _get_quantity(column) in DIRECTIONAL_QUANTITIES]
    if id_column is None or not tensile:
        return table
    targets = table.find_all(params.columns.get(params.target, params.target))
    results = [column for column in table.columns if column in targets or _is_result(column)]
    is_specimen = _find_blank_rows(table, tensile) & ~_find_blank_rows(table, results)
    angles, rows = read_directions(table, params), np.arange(len(table))
    has_id = strip_text(id_column).to_numpy() != ""
    is_other_direction = (angles != NO_DIRECTION) & (angles != angles[0])
    if not (is_specimen | is_other_direction).any():
        return table
    is_merged = ~has_id & (is_specimen | (is_other_direction & (not is_other_direction[has_id].any())))
    above = np.maximum.accumulate(np.where(is_merged, 0, rows))
    coils = compute_coil_index(table, params)[above]
    first_rows = pd.Series(rows).mask(is_specimen).groupby(coils).transform("first").fillna(pd.Series(rows))
    sources = np.where(is_specimen | (angles != NO_DIRECTION), first_rows.to_numpy(int), rows)
    conditions = [column for column in table.columns if _get_quantity(column) in CONDITIONS]
    direction_column, columns = _find_direction_column(table, params), []
    for column in table.columns:
        is_copied = find_blank_cells(column) & (column not in results)
        if column in conditions:
            is_copied &= _find_blank_rows(table, conditions)
        elif column in tensile or column is direction_column:
            is_copied &= is_specimen & ((angles == NO_DIRECTION) | (angles == angles[sources]))
        columns.append(take_cells(column, np.where(is_copied, sources, rows)) if is_copied.any() else column)
    return replace(table, columns=columns)


def _is_result(column: TableColumn) -> bool:
    parsed = parse_result_header(column)
    return is_fracture_result(column.header) or (parsed is not None and parsed[0] != "d0")


def _find_blank_rows(table: Table, columns: list[TableColumn]) -> np.ndarray:
    return np.all([np.ones(len(table), dtype=bool), *map(find_blank_cells, columns)], axis=0)


def has_direction_rows(table: Table, params: EdgeTableParams) -> bool:
    """Return whether most coils of `table` have rows in several directions. `params` maps columns."""
    angles = pd.Series(read_directions(table, params))
    if (angles == NO_DIRECTION).all():
        return False
    counts = angles.mask(angles == NO_DIRECTION).groupby(compute_coil_index(table, params)).nunique()
    return bool((counts > 1).mean() >= MIN_PAIRED_SHARE)


def spread_directions(table: Table, params: EdgeTableParams, *, keep_originals: bool = False) -> Table:
    """Return `table` with a column per direction, such as `Rm 90°`, that every row of a coil shares.

    The n-th row of one direction is paired with the n-th of each other, or else its first. Unless
    `keep_originals`, they replace the direction column and the tensile columns that vary within a coil.
    `params` names the id and maps columns.
    """
    angles = read_directions(table, params)
    if (angles == NO_DIRECTION).all():
        return table
    coils = compute_coil_index(table, params)
    occurrences = pd.Series(coils).groupby([coils, angles]).cumcount().to_numpy()
    keys, sources = coils * len(table) + occurrences, {}
    for angle in np.unique(angles[angles != NO_DIRECTION]).tolist():
        rows = np.flatnonzero(angles == angle)
        paired, first = (
            pd.Index(keys[rows]).get_indexer(pd.Index(key)) for key in (keys, keys - occurrences)
        )
        sources[angle] = np.r_[rows, -1][np.where(paired < 0, first, paired)]
    direction_column = _find_direction_column(table, params)
    stated = {info.name for column in table.columns if (info := parse_header(column.header))}
    columns = []
    for column in table.columns:
        info = parse_header(column.header)
        if info is None or info.quantity not in DIRECTIONAL_QUANTITIES or info.direction is not None:
            columns += [column] * (keep_originals or column is not direction_column)
            continue
        is_constant = pd.Series(strip_text(column).to_numpy()).groupby(coils).nunique().max() == 1
        columns += [column] * bool(keep_originals or is_constant)
        if keep_originals or not is_constant:
            unit = f" ({column.unit})" if column.unit else ""
            columns += [
                replace(take_cells(column, indices), header=f"{column.stem} {angle}°{unit}")
                for angle, indices in sources.items()
                if replace(info, direction=angle).name not in stated
            ]
    return replace(table, columns=columns)


def has_directional_results(table: Table, params: EdgeTableParams) -> bool:
    """Return whether the target of `params` differs between the rows of most coils of `table`.

    A hole has no direction, so a hole-expansion ratio never counts: its values are repeats.
    """
    targets = table.find_all(params.columns.get(params.target, params.target))
    for column in table.columns:
        name, _ = parse_result_header(column) or ("", "")
        if name in (STRAIN, ENGINEERING_STRAIN) or (column in targets and not name):
            values = pd.Series(strip_text(column).to_numpy()).mask(find_blank_cells(column))
            if values.groupby(compute_coil_index(table, params)).nunique().median() > 1:
                return True
    return False


def find_echoed_results(
    table: Table, params: EdgeTableParams, values: np.ndarray, *, across_directions: bool = True
) -> np.ndarray:
    """Return a mask of the results `values` [row, column] of `table` that repeat a test of another row.

    A coil's result is written in the row of each direction, and by `screen` in the row of each part.
    Without `across_directions`, each direction is a test of its own. `params` names the id and maps columns.
    """
    contexts = pd.DataFrame({"direction": read_directions(table, params), "part": ""})
    if {"part", "verdict"} <= set(table.headers):
        contexts["part"] = table.columns[table.headers.index("part")].text.to_numpy()
    is_echo = np.zeros(values.shape, dtype=bool)
    if contexts.nunique().max() > 1:
        rows, columns = np.nonzero(~np.isnan(values))
        tests = contexts.iloc[rows].assign(
            coil=compute_coil_index(table, params)[rows], column=columns, value=values[rows, columns]
        )
        tests = tests.reset_index(drop=True)
        tests["occurrence"] = tests.groupby(list(tests.columns)).cumcount()
        keys = ["coil", "column", "value", "occurrence", *([] if across_directions else ["direction"])]
        is_echo[rows, columns] = tests.duplicated(keys)
    return is_echo
