"""Build the training table of the edge task from a file or a directory of files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from formability.config.edge import ASSUMED_REPEAT_SD
from formability.config.table import EdgeTableParams
from formability.edge.grouping import (
    COIL,
    find_group_column,
    get_coil_codes,
    get_coil_keys,
    get_grouping_name,
)
from formability.edge.leakage import check_target_leakage
from formability.edge.repeats import CENSORING, IS_MEAN, REPEATS, pool_repeats
from formability.edge.tested_conditions import find_varying_conditions, read_test_metadata, summarise_tests
from formability.edge.training_table import get_test_codes, prepare_training_table, read_table_results
from formability.errors import UserError
from formability.lab_data.columns import build_expected_column, find_table_column
from formability.lab_data.groups import check_sample_size, compute_group_codes, find_id_column
from formability.lab_data.hole_results import FRACTURE_STRAIN, build_target_column
from formability.lab_data.lab_names import CONDITIONS, LABELS, QUANTITIES, parse_header
from formability.lab_data.reading import read_tables
from formability.lab_data.result_headers import parse_result_header
from formability.lab_data.schema import Column, Schema
from formability.tables.duplicates import describe_duplicates, find_copied_rows
from formability.tables.notation import NO_VALUE
from formability.tables.numbers import has_numbers, strip_text
from formability.tables.table import Table

RESULT_QUANTITIES = ("fracture_strain", "initial_diameter", "final_diameter")
OPTIONAL_QUANTITIES = ("thickness", "r_value", "n_value", *LABELS)
# Below this share of filled cells, a detected column would exclude too many rows, so it is no input.
MIN_FILLED_SHARE = 0.7
MAX_CATEGORIES = 100
_UNGROUPING_HINT = (
    "To group by coil only, use --group none or edge.group: none; the measured error then holds only for "
    "further coils of these groups."
)


@dataclass(frozen=True)
class Samples:
    """The training rows in model units, with their schema and notes on how they were read."""

    frame: pd.DataFrame  # id, group, the inputs, the target, source_file, source_row; see also `pool_repeats`
    schema: Schema
    notes: list[str]
    synthetic: bool = False
    excluded_count: int = 0  # Of the rows of the tables: those that are incomplete or duplicates


def read_samples(path: Path | str, params: EdgeTableParams) -> Samples:
    """Return the samples in the file or directory `path`, read under `params`."""
    return build_samples(read_tables(path, params), params, Path(path).name)


def build_samples(tables: Sequence[Table], params: EdgeTableParams, name: str) -> Samples:
    """Return one row per coil and test from the complete results in `tables`, read under `params`.

    Errors refer to `name`.
    """
    prepared = [prepare_training_table(table, params) for table in tables]
    tables = [table.wide for table in prepared]
    notes: list[str] = []
    requested = params.features or _find_shared_features(tables, params, notes)
    _check_names(requested, params)
    metadata = [read_test_metadata(table, params, notes) for table in tables]
    coil_features = [feature for feature in requested if not _is_condition(feature)]
    if not coil_features:
        raise UserError(
            f"{name}: the features are all test conditions. Add a property of the coil, such as Rm."
        )
    features = [*coil_features, *find_varying_conditions(metadata)]
    columns = [build_expected_column(feature) for feature in features] + [build_target_column(params.target)]
    if params.features is None:
        # A detected feature takes its definition, such as the gauge length, from its header.
        columns = [replace(column, definition=None) for column in columns]
    frames, row_metadata, exclusion_notes, excluded_count = [], [], [], 0
    for table, table_metadata in zip(prepared, metadata, strict=True):
        table_frame, labels, columns, table_notes, is_incomplete = read_table_results(
            table, columns, table_metadata, params, notes
        )
        frames.append(table_frame)
        row_metadata.append(labels)
        exclusion_notes += table_notes
        excluded_count += int(is_incomplete.sum())

    frame, rows = pd.concat(frames, ignore_index=True), pd.concat(row_metadata, ignore_index=True)
    values = frame[[*features, params.target]].join(rows[CENSORING])
    is_duplicate = _find_duplicates(values, rows, frame["source_file"])
    duplicates = frame.loc[is_duplicate, ["source_file", "source_row"]].drop_duplicates()
    excluded_count += len(duplicates)
    exclusion_notes += describe_duplicates(duplicates["source_file"], duplicates["source_row"])
    frame, rows = (item[~is_duplicate].reset_index(drop=True) for item in (frame, rows))
    frame.insert(1, "group", compute_group_codes([get_coil_keys(rows), rows["group"]], frame[coil_features]))
    grouping = _get_grouping(tables, params, notes)
    hint = "" if grouping == COIL else _UNGROUPING_HINT
    check_sample_size(name, frame["group"].to_numpy(), exclusion_notes, hint)
    if frame[params.target].nunique() == 1:
        raise UserError(
            f'{name}: the target "{columns[-1].header}" is {frame[params.target].iloc[0]:g} in every row, '
            "so there is nothing to learn. Check that it is the right column."
        )
    if rows[CENSORING].all():
        raise UserError(f"{name}: every result is a bound, such as >120. Add results with an exact value.")
    coil_codes = get_coil_codes(rows, frame[coil_features])
    tested = summarise_tests(rows, coil_codes, frame[params.target].to_numpy(), notes)
    is_strain, result_count = columns[-1].quantity == FRACTURE_STRAIN, len(frame)
    test_codes = get_test_codes(frame, rows, features) if is_strain else np.arange(len(frame))
    frame = pool_repeats(frame, rows, params.target, test_codes)
    tested = replace(tested, has_single_hole_bounds=bool(len(frame) < result_count or rows[IS_MEAN].any()))
    if len(frame) < result_count:
        notes.append(f"{result_count} results of {len(frame)} tests: the model predicts a coil's mean.")
    if rows[IS_MEAN].any() and tested.repeat_sd is None:
        notes.append(
            f"The table gives means without their scatter, so {ASSUMED_REPEAT_SD:g} in true strain is "
            'assumed between holes. Add the repeats, or a column such as "HER SD (%)".'
        )
    inputs = [_filter_categories(name, column, frame) for column in columns[:-1]]
    check_target_leakage(name, frame, inputs, columns[-1], params)
    categories = {column.name: column.categories or [] for column in inputs if column.name in CONDITIONS}
    tested = replace(tested, conditions=tested.conditions | categories)
    rules = {definition: rule.model_dump() for definition, rule in params.conversions.items()}
    notes += exclusion_notes + _describe_inputs(frame, inputs)
    schema = Schema(inputs, columns[-1], rules, grouping, tested, params.aliases)
    return Samples(frame, schema, notes, any(map(_is_synthetic, tables)), excluded_count)


def _is_condition(name: str) -> bool:
    return (header_info := parse_header(name)) is not None and header_info.quantity in CONDITIONS


def _find_duplicates(values: pd.DataFrame, rows: pd.DataFrame, files: pd.Series) -> np.ndarray:
    is_duplicate = rows["is_identical"].to_numpy(copy=True)
    if files.nunique() > 1:
        unique = ~is_duplicate
        is_duplicate[unique] = find_copied_rows(values[unique], get_coil_keys(rows)[unique], files[unique])
    return is_duplicate


def _get_grouping(tables: Sequence[Table], params: EdgeTableParams, notes: list[str]) -> str:
    names = {table.name: get_grouping_name(find_group_column(table, params)) for table in tables}
    grouping = " and ".join(sorted(set(names.values()) - {COIL})) or COIL
    if grouping != COIL:
        notes += [
            f"{file} has no {grouping} column, so its rows are grouped by coil only."
            for file, name in names.items()
            if name == COIL
        ]
    return grouping


def _check_names(features: list[str], params: EdgeTableParams) -> None:
    if params.target in features:
        raise UserError(
            f'"{params.target}" is the target, so it cannot be an input. Take it out of the features.'
        )
    for name in {"id", "group", "source_file", "source_row", CENSORING, REPEATS} & {*features, params.target}:
        raise UserError(
            f'"{name}" is a reserved column name. List it under another name, and map that to your header '
            "in edge.columns."
        )
    known = [*features, params.target, *RESULT_QUANTITIES, *CONDITIONS, "thickness_mm", "grade", "direction"]
    for block in ("columns", "units", "categories", "independent_inputs"):
        for name in getattr(params, block):
            if name not in known:
                raise UserError(
                    f'edge.{block} in params.yaml names "{name}", which is neither an input nor the target. '
                    f"Use one of: {', '.join(known[: len(features) + 1])}."
                )


def _find_shared_features(tables: Sequence[Table], params: EdgeTableParams, notes: list[str]) -> list[str]:
    """Return the canonical names of the lab columns in all `tables`, independent of their order."""
    found = [_find_known_features(table, params, notes) for table in tables]
    shared = [name for name in found[0] if all(name in names for names in found)]
    for table, names in zip(tables, found, strict=True):
        missing = sorted({name for others in found for name in others} - set(names))
        if {build_expected_column(name).quantity for name in missing} - {*OPTIONAL_QUANTITIES, "other"}:
            raise UserError(
                f"{table.name} lacks {', '.join(missing)}, which other files of the directory have. Add "
                "them, move the file away, or list the inputs as edge.features in params.yaml."
            )
        if missing:
            notes.append(f"{table.name} lacks {', '.join(missing)}: not used as input from any file.")
    if not any(build_expected_column(name).categories is None for name in shared):
        raise UserError(
            f"{tables[0].name} has no column that we know as a lab result, such as Rp0.2, Rm, Ag or A50. Its "
            f"columns are: {', '.join(tables[0].headers[:20])}.\nName the inputs with --features, or as "
            "edge.features in params.yaml."
        )
    return shared


def _find_known_features(table: Table, params: EdgeTableParams, notes: list[str]) -> list[str]:
    # Several columns may hold hole-expansion results, and none of them is a known feature.
    others = replace(table, columns=[column for column in table.columns if not parse_result_header(column)])
    expected = build_expected_column(params.target)
    target = None if expected.quantity == FRACTURE_STRAIN else find_table_column(others, expected, params)
    reserved_columns = [target, find_id_column(table, params.id), find_group_column(table, params)]
    reserved_columns += map(table.find, params.columns.values())
    excluded = (*RESULT_QUANTITIES, *CONDITIONS)
    names = {*params.columns, *params.categories} - {params.target, *excluded}
    if not table.find_all(params.columns.get("direction", "direction")):
        names.discard("direction")
    max_label_count = min(MAX_CATEGORIES, max(10, len(table) / 3))
    for table_column in table.columns:
        header_info = parse_header(table_column.header)
        if header_info is None or header_info.quantity in excluded or table_column in reserved_columns:
            continue
        text = strip_text(table_column)
        filled_share = 1 - pc.mean(pc.is_in(pc.utf8_lower(text), pa.array(NO_VALUE))).as_py()
        location = table.format_location(cells=table_column)
        if filled_share < MIN_FILLED_SHARE:
            notes.append(f"{location} is {1 - filled_share:.0%} blank: not used as input.")
        elif header_info.quantity in LABELS and pc.count_distinct(text).as_py() > max_label_count:
            notes.append(f"{location} has too many different labels: not used as input.")
        elif header_info.quantity in LABELS or len(table_column.stem) > 1 or has_numbers(table_column):
            names.add(header_info.name)
    order = [*QUANTITIES, *LABELS]

    def get_sort_key(name: str) -> tuple[int, int, str]:
        info = parse_header(name)
        return (order.index(info.quantity), info.direction or 0, name) if info else (len(order), 0, name)

    return sorted(names, key=get_sort_key)


def _filter_categories(name: str, column: Column, frame: pd.DataFrame) -> Column:
    if column.categories is None:
        return column
    used = sorted(frame[column.name].unique())
    if len(used) > min(MAX_CATEGORIES, 0.7 * len(frame)):
        hint = (
            f"If it is not the test condition {column.name}, rename it."
            if column.name in CONDITIONS
            else "Take it out of the features, or make it numbers."
        )
        raise UserError(
            f'{name}, column "{column.header}" holds {len(used)} different texts, such as "{used[0]}", and '
            f"a model can learn nothing from labels that hardly repeat. {hint}"
        )
    return replace(column, categories=used)


def _describe_inputs(frame: pd.DataFrame, inputs: list[Column]) -> list[str]:
    notes = []
    for column in inputs:
        if (frame[column.name] == frame[column.name].iloc[0]).all():
            notes.append(f'"{column.header}" is the same in every row, so the model learns nothing from it.')
        elif column.categories is not None:
            role = " It is a test condition, which each part must state." * (column.name in CONDITIONS)
            notes.append(f'"{column.header}" is read as labels: {", ".join(column.categories)}.{role}')
    return notes


def _is_synthetic(table: Table) -> bool:
    origins = table.find("data_origin")
    return origins is not None and "synthetic" in pc.utf8_lower(strip_text(origins)).unique().to_pylist()
