"""Separation of our own columns from the measurements in a result file that is read again."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from formability.lab_data.lab_names import parse_header
from formability.tables.cells import find_blank_cells, take_cells
from formability.tables.table import Table, TableColumn

PROVENANCE = ("model_name", "model_version", "run_id", "risk", "screened_at")
# Results are written with 6 decimals. A lab reports a ratio with fewer than this.
MIN_COMPUTED_DECIMALS = 3
TOLERANCE_PCT = 1e-3


def drop_provenance(table: Table) -> Table:
    """Return `table` without the `PROVENANCE` columns, if it is a result file."""
    if not {"model_name", "model_version", "screened_at", "trained_on"} & set(table.headers):
        return table
    provenance = _find_columns(table, "|".join(PROVENANCE))
    return replace(table, columns=[column for column in table.columns if column not in provenance])


def drop_predicted_ratios(table: Table) -> Table:
    """Return `table` without the ratios, part columns and provenance that `predict` or `screen` wrote.

    A value that was typed over a predicted `her_pct` is a measurement, and remains. A measured `her_pct`
    that was renamed to make way for the prediction gets its name back.
    """
    table = _drop_part_columns(drop_provenance(table))
    lower_bounds, ratios = _find_columns(table, "her_lower_pct"), _find_columns(table, "her_pct")
    # The bounds may have been deleted, while the prediction that identifies our ratios remains.
    pass_count = len(lower_bounds) or len(_find_columns(table, "prediction"))
    if not pass_count:
        return table
    edited = {column: _find_edited_cells(table, column, lower_bounds) for column in ratios}
    # Each command wrote one ratio column. The last is `her_pct`; an earlier one has a longer prefix.
    ratios.sort(
        key=lambda c: (c.header != "her_pct", np.mean(edited[c] | find_blank_cells(c)), -len(c.header))
    )
    written = [*ratios[:pass_count], *lower_bounds, *_find_columns(table, "her_upper_pct")]
    columns = [
        replace(column, header=re.sub("(?i)^(input_)+(?=her)", "", column.header))
        for column in table.columns
        if column not in written
    ]
    notes = []
    for column in ratios[:pass_count]:
        if not (is_edited := edited[column]).any():
            continue
        if not _find_columns(table, "prediction"):
            # Without the prediction, a rounded one cannot be told from a measurement.
            header, role = "her_pct edited", "may be measured, so they can lower a verdict but not raise it"
        else:
            has_results = any(
                getattr(parse_header(c.header), "quantity", "") == "fracture_strain" for c in columns
            )
            header = "her_pct retest" if has_results else "her_pct"
            role = "are not the predicted ones, so they are read as measured"
        cells = take_cells(column, np.where(is_edited, np.arange(len(table)), -1))
        columns.append(replace(cells, header=header, unit_below="%"))
        notes.append(f"{table.format_location(cells=column)}: {is_edited.sum()} of the values {role}.")
    return replace(table, columns=columns, notes=(*table.notes, *notes))


def _drop_part_columns(table: Table) -> Table:
    """Return `table` without the columns that `screen` copied from the part table.

    A part's edge condition or required ratio would otherwise pass for the coil's test. They stand between
    `part` and `edge_strain`, and have one value for each part.
    """
    if not {"part", "edge_strain", "verdict"} <= set(table.headers):
        return table
    start, end = table.headers.index("part"), table.headers.index("edge_strain")
    parts = table.columns[start].text.to_numpy()
    copied = [
        column
        for column in table.columns[start + 1 : end]
        if pd.Series(column.text.to_numpy()).groupby(parts).nunique().max() == 1
    ]
    if not copied:
        return table
    headers = ", ".join(column.header for column in copied)
    note = f"{table.name}: taken to describe the part, and so not read for the coil: {headers}."
    return replace(table, columns=[c for c in table.columns if c not in copied], notes=(*table.notes, note))


def _find_columns(table: Table, pattern: str) -> list[TableColumn]:
    """Return the columns named `pattern`, also under the prefixes that further commands added."""
    return [column for column in table.columns if re.fullmatch(f"(input_)*({pattern})", column.header)]


def _find_edited_cells(table: Table, ratios: TableColumn, lower_bounds: list[TableColumn]) -> np.ndarray:
    """Return a mask of the cells of `ratios` that no command wrote, allowing for rounding in Excel."""
    values, decimals = _parse_decimals(ratios)
    is_filled = ~find_blank_cells(ratios)
    bounds = [_parse_decimals(column) for column in lower_bounds]
    bound_decimals = max((int(counts.max()) for _, counts in bounds), default=0)
    predictions = _find_columns(table, "prediction")
    if not predictions:
        is_rounded = decimals < min(bound_decimals, MIN_COMPUTED_DECIMALS)
        return is_filled & (is_rounded | ~(values >= np.fmin.reduce([lower for lower, _ in bounds])))
    factors = [_parse_decimals(column)[0] for column in _find_columns(table, "knock_down")] or [np.ones(1)]
    sources = [(column, np.ones(1)) for column in predictions]
    sources += [(column, factor) for column in _find_columns(table, "measured_strain") for factor in factors]
    distance = np.full(len(table), np.inf)
    for column, factor in sources:
        strains, strain_decimals = _parse_decimals(column)
        # A row's own decimals may be few by chance, so the column's precision counts.
        rounding = 0.5 * 10.0 ** -strain_decimals.max()
        diameter_pct = 100 * np.exp(strains * factor)
        distance = np.fmin(distance, np.abs(values + 100 - diameter_pct) - rounding * diameter_pct)
    is_edited = is_filled & ~(distance <= 0.5 * 10.0**-decimals + TOLERANCE_PCT)
    is_unrounded = is_filled & ~is_edited & (decimals >= MIN_COMPUTED_DECIMALS)
    if is_unrounded.any() or (
        is_edited.sum() > is_filled.sum() / 2 and bound_decimals >= MIN_COMPUTED_DECIMALS
    ):
        # The column was not rounded, so a value that equals the rounded prediction was typed too.
        return is_filled & ~(distance <= 0.5 * 10.0**-MIN_COMPUTED_DECIMALS + TOLERANCE_PCT)
    return is_edited


def _parse_decimals(column: TableColumn) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers in `column`, NaN for other text, and the count of decimals of each."""
    text = pd.Series(column.text.to_numpy(), dtype="str").str.strip().str.replace(",", ".")
    decimals = text.str.extract(r"\.(\d*)", expand=False).str.len().fillna(0)
    return pd.to_numeric(text, errors="coerce").to_numpy(float), decimals.to_numpy(int)
