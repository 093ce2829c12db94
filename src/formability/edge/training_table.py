"""The single results of one training table, each with its inputs and labels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.table import NO_GROUPING, EdgeTableParams
from formability.edge.coil_rows import (
    complete_coil_rows,
    compute_coil_index,
    find_echoed_results,
    has_direction_rows,
    has_directional_results,
    spread_directions,
)
from formability.edge.grouping import HEAT, get_coil_keys, read_row_labels
from formability.edge.inputs import build_frame, check_consistency, collect_notes, merge_stored_params
from formability.edge.repeats import CENSORING, IS_MEAN, pool_repeats
from formability.errors import UserError
from formability.lab_data.columns import ParsedColumn, build_expected_column, read_column
from formability.lab_data.definitions import check_training_definition
from formability.lab_data.groups import get_row_ids
from formability.lab_data.hole_results import (
    HoleResults,
    compute_mean_strain,
    read_hole_results,
    read_stated_repeat_sd,
)
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.predicted_ratios import drop_predicted_ratios
from formability.lab_data.schema import Column, Schema
from formability.tables.duplicates import find_identical_rows
from formability.tables.layout import format_row_numbers
from formability.tables.numbers import parse_numbers
from formability.tables.table import Table

MAX_ROWS_PER_NOTE = 50


class TrainingTable(NamedTuple):
    """A table as the user wrote it, and with each direction in columns of its own."""

    original: Table
    wide: Table


class TableResults(NamedTuple):
    """One row per result in `frame` and `labels`."""

    frame: pd.DataFrame  # id, the inputs, the target, source_file, source_row
    labels: pd.DataFrame  # Those of `read_row_labels`, the test metadata, and the flags of each result
    columns: list[Column]  # The inputs and the target, as this table defines them
    exclusion_notes: list[str]
    is_incomplete: np.ndarray  # Per row of the table


def prepare_training_table(table: Table, params: EdgeTableParams) -> TrainingTable:
    """Return `table` without our own results, and with directions in columns where `params` allows that."""
    table = complete_coil_rows(drop_predicted_ratios(table), params)
    if params.features is None:
        has_directions = has_direction_rows(table, params) and not has_directional_results(table, params)
    else:
        has_directions = any(build_expected_column(name).direction is not None for name in params.features)
    if not has_directions:
        return TrainingTable(table, table)
    wide = spread_directions(table, params, keep_originals=params.features is not None)
    if wide is not table:
        note = f"{table.name}: the rows of a coil's directions are read as one, with a column per direction."
        wide = replace(wide, notes=(*wide.notes, note))
    return TrainingTable(table, wide)


def read_table_results(
    tables: TrainingTable,
    columns: list[Column],
    metadata: pd.DataFrame,
    params: EdgeTableParams,
    notes: list[str],
) -> TableResults:
    """Read `columns`, of which the last is the target, from `tables` under `params`; extend `notes`.

    `metadata` has one row per row of the table, and is joined to the labels.
    """
    table = tables.wide
    inputs = [_read_input(tables, column, params) for column in columns[:-1]]
    results = _read_results(table, columns[-1], inputs, params)
    parsed_columns = [*inputs, results.columns[0].parsed]
    check_consistency(table, parsed_columns)
    for earlier, parsed in zip(columns, parsed_columns, strict=True):
        check_training_definition(table, parsed.cells, earlier, parsed.column)
    notes += collect_notes(table, parsed_columns)

    values, censoring = results.values, results.censoring
    is_mean = np.array([column.is_mean for column in results.columns])
    has_repeats = np.sum(~np.isnan(values[:, ~is_mean]), axis=1) > 1
    if (is_contradicted := has_repeats & ~np.isnan(values[:, is_mean]).all(axis=1)).any():
        notes.append(
            f"{_format_rows(table, is_contradicted)}: the mean is below that of the repeats, which count."
        )
    values[np.outer(has_repeats, is_mean)] = np.nan
    notes += _describe_results(table, results, np.where(np.isnan(values), 0, censoring))

    coils = compute_coil_index(table, params)
    has_result = ~np.isnan(values).all(axis=1)
    is_untested = ~has_result & ~(np.isin(coils, coils[has_result]) & (table is not tables.original))
    blanks = [*((parsed.cells, parsed.blank) for parsed in inputs), (parsed_columns[-1].cells, is_untested)]
    exclusion_notes = [
        f'{_format_rows(table, is_blank)}, column "{cells.header}": no value, so left out.'
        for cells, is_blank in blanks
        if is_blank.any()
    ]
    is_used = ~np.isnan(values) & ~np.any([parsed.blank for parsed in inputs], axis=0)[:, None]
    is_used &= ~find_echoed_results(
        tables.original, params, values, across_directions=table is not tables.original
    )
    rows, indices = np.nonzero(is_used)

    frame = build_frame(inputs).iloc[rows].assign(**{columns[-1].name: values[rows, indices]})
    frame = frame.assign(source_file=table.name, source_row=table.row_numbers[rows])
    frame.insert(0, "id", pd.array(get_row_ids(table, params.id)[rows], dtype="str"))
    labels = read_row_labels(table, params, notes).join(metadata)
    if table is not tables.original and "direction" not in frame:
        labels["direction"] = ""
    labels["is_identical"] = _find_duplicate_rows(tables.original, coils)
    means = compute_mean_strain(values[:, is_mean])
    labels["stated_sd"] = read_stated_repeat_sd(table, means) if is_mean.any() else np.nan
    labels = labels.iloc[rows].assign(**{CENSORING: censoring[rows, indices], IS_MEAN: is_mean[indices]})
    is_incomplete = np.any([is_blank for _, is_blank in blanks], axis=0)
    columns = [parsed.column for parsed in parsed_columns]
    return TableResults(frame, labels, columns, exclusion_notes, is_incomplete)


def get_test_codes(frame: pd.DataFrame, labels: pd.DataFrame, features: list[str]) -> np.ndarray:
    """Return equal codes for the results in `frame` that repeat one test: equal coil and `features`.

    Specimens without a coil id are of one coil if their heat and features are equal. Without any id in
    `labels`, only the results of one table row are repeats.
    """
    keys = get_coil_keys(labels).mask(labels["is_specimen_id"], "\n" + labels[HEAT])
    keys = keys.mask(keys == "", frame["source_file"] + "\n\n" + frame["source_row"].astype("str"))
    tests = pd.concat([keys, labels["direction"], frame[features].round(9)], axis=1, ignore_index=True)
    return tests.groupby(list(tests.columns), sort=False, dropna=False).ngroup().to_numpy()


def read_tested_coils(
    table: Table, schema: Schema, params: EdgeTableParams | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the complete results in `table` as samples for `schema`, and a mask of its incomplete rows.

    `params` maps column names and units. A sample is indexed by the position of its first row. The rows of
    a coil are pooled if they were in training.
    """
    changes = {"features": schema.input_names, "target": schema.target.name, "group": NO_GROUPING}
    params = merge_stored_params(schema, params).model_copy(update=changes)
    if params.id and not table.find(params.id):
        params = params.model_copy(update={"id": None})
    metadata = pd.DataFrame({"direction": [""] * len(table)})
    results = read_table_results(
        prepare_training_table(table, params), [*schema.inputs, schema.target], metadata, params, []
    )
    frame, labels = results.frame.reset_index(names="position"), results.labels.reset_index(drop=True)
    is_pooled = schema.tested.has_single_hole_bounds
    codes = get_test_codes(frame, labels, schema.input_names) if is_pooled else frame["position"].to_numpy()
    samples = pool_repeats(frame, labels, schema.target.name, codes)
    return samples.set_index("position").rename_axis(None), results.is_incomplete


def _read_input(tables: TrainingTable, column: Column, params: EdgeTableParams) -> ParsedColumn:
    try:
        return read_column(tables.wide, column, params)
    except UserError:
        if tables.wide is not tables.original and column.direction is not None:
            # The same cell fails here too, and is named by the row and header that the user sees.
            read_lab_quantity(tables.original, column.quantity, params)
        raise


def _read_results(
    table: Table, target: Column, inputs: list[ParsedColumn], params: EdgeTableParams
) -> HoleResults:
    results = read_hole_results(table, target, params, inputs=[parsed.cells for parsed in inputs])
    # Without any result column, `read_column` raises the error that names the missing one.
    parsed = results.columns[0].parsed if results.columns else read_column(table, target, params)
    if parsed.column.categories is not None:
        parse_numbers(table, parsed.cells)
        raise UserError(f"{table.format_location(cells=parsed.cells)} holds labels. Choose a numeric target.")
    return results


def _describe_results(table: Table, results: HoleResults, censoring: np.ndarray) -> list[str]:
    notes = []
    repeats = [f'"{column.parsed.cells.header}"' for column in results.columns if not column.is_mean]
    if len(repeats) > 1:
        notes.append(f"{table.name}: {', '.join(repeats)} are read as repeats of one test.")
    for sign, mark, side in ((1, ">", "lower"), (-1, "<", "upper")):
        if (is_bound := (censoring == sign).any(axis=1)).any():
            notes.append(
                f'{_format_rows(table, is_bound)}: a result with "{mark}" is used as its {side} bound.'
            )
    return notes


def _format_rows(table: Table, mask: np.ndarray) -> str:
    return f"{table.name}, {format_row_numbers(table.row_numbers[mask], MAX_ROWS_PER_NOTE)}"


def _find_duplicate_rows(table: Table, coils: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of `table` that were entered twice.

    Where most `coils` have a row per specimen, equal rows within a coil's first block are equal results.
    """
    is_identical = find_identical_rows(table)
    if np.median(np.bincount(coils[~is_identical])) < 2:
        return is_identical
    blocks = pd.Series(np.cumsum(np.diff(coils, prepend=coils[0]) != 0))
    return is_identical & (blocks != blocks.groupby(coils).transform("first")).to_numpy()
