"""The coil and the group of each training row."""

import re

import numpy as np
import pandas as pd

from formability.config.table import NO_GROUPING, EdgeTableParams
from formability.lab_data.groups import (
    compute_group_codes,
    find_heat_cells,
    find_id_column,
    find_lot_cells,
    is_coil_header,
    is_heat_header,
)
from formability.tables.headers import normalise_header
from formability.tables.layout import format_row_numbers
from formability.tables.notation import NO_VALUE
from formability.tables.numbers import strip_text
from formability.tables.table import Table, TableColumn

HEAT, COIL = "heat", "coil"
# A longer run of blank heats than this share of the rows is missing data, not a merged cell.
MAX_MERGED_SHARE = 0.25
_SPECIMEN_ID = re.compile("specimen|test ?piece|probe")


def find_group_column(table: Table, params: EdgeTableParams) -> TableColumn | None:
    """Return the column of `table` that `params.group` names, or by default its heat or lot column."""
    if params.group is None:
        return find_heat_cells(table) or find_lot_cells(table)
    if params.group.casefold() == NO_GROUPING:
        return None
    synonym = find_heat_cells(table) if is_heat_header(params.group) else None
    return table.find(params.group) or synonym or table.get_column(params.group)


def get_grouping_name(table_column: TableColumn | None) -> str:
    """Return the name of the grouping by `table_column`, which is the same under every name for a heat."""
    if table_column is None:
        return COIL
    return HEAT if is_heat_header(table_column.header) else normalise_header(table_column.header)


def read_row_labels(table: Table, params: EdgeTableParams, notes: list[str]) -> pd.DataFrame:
    """Return the normalised `coil`, `heat` and `group` labels of `table`, "" where blank; extend `notes`."""
    ids, heats = find_id_column(table, params.id), find_heat_cells(table)
    groups = find_group_column(table, params)
    labels = pd.DataFrame({COIL: normalise_ids(table, ids), HEAT: normalise_ids(table, heats)})
    labels["is_specimen_id"] = bool(ids and not params.id and _SPECIMEN_ID.match(ids.words))
    labels["is_coil_id"] = bool(ids and (params.id or is_coil_header(ids.header)))
    if heats and _has_merged_cells(labels[HEAT]):
        labels[HEAT] = labels[HEAT].mask(labels[HEAT] == "").ffill()
        notes.append(f"{table.format_location(cells=heats)}: a blank cell is read as the heat above it.")
    labels["group"] = labels[HEAT] if groups and groups is heats else normalise_ids(table, groups)
    if ids and len(rows := table.row_numbers[labels[COIL] == ""]):
        notes.append(
            f'{table.name}, {format_row_numbers(rows)}: no "{ids.header}", so not known as repeats of a coil.'
        )
    if groups and len(rows := table.row_numbers[labels["group"] == ""]):
        notes.append(f'{table.name}, {format_row_numbers(rows)}: no "{groups.header}", so in no group.')
    if groups and params.group is None:
        notes.append(f'{table.name}: rows with the same "{groups.header}" stay on one side of every split.')
    return labels


def get_coil_keys(labels: pd.DataFrame) -> pd.Series:
    """Return a key per coil from the `labels` of `read_row_labels`, "" for a row without a coil id.

    Coil numbers may restart in each heat, so the heat is part of the key unless a row of that coil lacks it.
    """
    has_heat = (labels[HEAT] != "").groupby(labels[COIL]).transform("all")
    return labels[COIL].mask(has_heat & (labels[COIL] != ""), labels[COIL] + "\n" + labels[HEAT])


def get_coil_codes(labels: pd.DataFrame, properties: pd.DataFrame) -> np.ndarray:
    """Return one code per coil. Rows whose `labels` name no coil are one if their `properties` are equal."""
    keys = get_coil_keys(labels)
    coil_ids = keys.where(labels["is_coil_id"], "").rename("id")
    return compute_group_codes([keys], pd.concat([properties, coil_ids], axis=1))


def normalise_ids(table: Table, table_column: TableColumn | None) -> pd.Series:
    """Return the ids in `table_column` of `table` without case, spaces and leading zeros; "" if blank."""
    text = pd.Series(
        strip_text(table_column).to_numpy() if table_column else [""] * len(table), dtype="str"
    ).str.casefold()
    text = text.mask(text.isin(NO_VALUE), "")
    return text.str.replace(r"^0+(\d+)$", r"\1", regex=True).str.replace(" ", "")


def _has_merged_cells(heats: pd.Series) -> bool:
    """Return whether each heat is written once, in the first of its rows."""
    filled = np.flatnonzero(heats != "")
    if not 0 < len(filled) <= len(heats) / 2 or filled[0] != 0 or not heats.iloc[filled].is_unique:
        return False
    return bool(np.diff(filled, append=len(heats)).max() <= MAX_MERGED_SHARE * len(heats))
