"""Descriptions of how a table and its columns are parsed, for the `inspect` command."""

from dataclasses import dataclass, replace

import numpy as np

from formability.config.table import EdgeTableParams
from formability.errors import UserError
from formability.lab_data.columns import build_expected_column, read_column
from formability.lab_data.curve_files import (
    CurveOptions,
    compute_area_mm2,
    find_load_channel,
    find_strain_channel,
    is_load_record,
    read_stated_dimensions,
)
from formability.lab_data.lab_names import LABELS, get_header_definition, parse_header
from formability.lab_data.result_headers import is_mean_qualifier, is_plain_qualifier, parse_result_header
from formability.lab_data.schema import TestedConditions
from formability.tables.cells import split_censoring
from formability.tables.headers import split_words
from formability.tables.numbers import has_numbers, parse_numbers, strip_text
from formability.tables.table import Table, TableColumn
from formability.tables.units import get_dimension

SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class ColumnSummary:
    """One column's row in the output of `inspect`."""

    header: str
    unit: str
    values: str
    blanks: int
    meaning: str
    remark: str


def describe_layout(table: Table) -> str:
    """Return one sentence on the size and detected format of `table`."""
    details = [f"{len(table):,} row{'s' * (len(table) > 1)}", f"{len(table.columns)} columns"]
    if table.sheet:
        details.append(f'sheet "{table.sheet}"')
    if table.header_row:
        details.append(f"header in row {table.header_row}")
        details += ["units below it"] * any(source.unit_below for source in table.columns)
        details.append(f"data in rows {table.row_numbers[0]} to {table.row_numbers[-1]}")
    else:
        details.append("EN 10168 certificate")
    if table.separator:
        details.append(f"separated by {SEPARATOR_NAMES[table.separator]}")
    if table.decimal and table.header_row:
        details.append(f"decimal {'comma' if table.decimal == ',' else 'point'}")
    return f"{table.name}: {', '.join(details)}."


def describe_tested_conditions(tested: TestedConditions) -> list[str]:
    """Return one line for each fact that `tested` holds."""
    lines = [f"Tested {name}: {', '.join(labels)}." for name, labels in tested.conditions.items()]
    if tested.thickness_mm:
        lines.append("Tested thickness: {:g} to {:g} mm.".format(*tested.thickness_mm))
    if tested.repeat_sd:
        lines.append(f"Standard deviation of one coil's repeats: {tested.repeat_sd:.3g}.")
    lines.append(f"Bounds will hold for {tested.bound_for}.")
    return lines


def is_curve(table: Table) -> bool:
    """Return whether `table` is a raw tensile record rather than a table of results."""
    loads = [source for source in table.columns if get_dimension(source.unit) in ("force", "stress")]
    if any((info := parse_header(source.header)) and info.quantity == "yield" for source in loads):
        return False
    try:
        return any(is_load_record(parse_numbers(table, source).values) for source in loads)
    except UserError:
        return False


def describe_curve_file(table: Table) -> list[str]:
    """Return one sentence for each channel and dimension detected in the tensile record `table`."""
    stated = read_stated_dimensions(table)
    area = compute_area_mm2(stated)
    load = find_load_channel(table, CurveOptions(), has_area=area is not None)
    strain = find_strain_channel(table, CurveOptions())
    details = [f'Load: "{load.header}" in {load.unit}.'] if load else []
    details.append(f'Strain: "{strain.header}".' if strain else "No extensometer, so only Rm can be read.")
    if area:
        details.append(f"Cross-section: {area:.5g} mm².")
    elif load and get_dimension(load.unit) == "force":
        details.append("No cross-section is stated: give --area-mm2.")
    if gauge := stated.get("gauge_length_mm"):
        details.append(f"Gauge length: {gauge:g} mm.")
    return details


def summarise_column(table: Table, source: TableColumn, params: EdgeTableParams | None) -> ColumnSummary:
    """Summarise the column `source` of `table`. With `params`, a lab column is also parsed and validated."""
    unit, remark, result_name = source.unit, "", parse_result_header(source)
    source, censoring = split_censoring(source) if result_name else (source, np.zeros(1))
    table = (
        replace(table, columns=[source if c.header == source.header else c for c in table.columns])
        if censoring.any()
        else table
    )
    text = strip_text(source)
    blanks = int((text.to_numpy() == "").sum())
    examples = [" ".join(label.split())[:24] for label in text.unique()[:4].to_pylist() if label]
    summary = f"text: {', '.join(examples[:3])}" + ", ..." * (len(examples) > 3)
    if blanks == len(table):
        summary = "empty"
    elif has_numbers(source):
        try:
            values, unit = parse_numbers(table, source)
            blanks = int(np.isnan(values).sum())
            summary = (
                f"{np.nanmin(values):.8g} to {np.nanmax(values):.8g}" if blanks < len(table) else "empty"
            )
        except UserError as error:
            summary, remark = "numbers, not all readable", str(error)
    if censoring.any():
        summary += f"; {np.count_nonzero(censoring)} given as a bound"
    info = ""
    if params and result_name and result_name[0] != "d0" and is_plain_qualifier(result_name[1]):
        info = "mean of the repeats" if is_mean_qualifier(result_name[1]) else "one repeat"
    if params and (name := _get_canonical_name(source, params)):
        column = replace(build_expected_column(name), definition=get_header_definition(source.header))
        try:
            mapped = params.model_copy(update={"columns": {name: source.header}})
            parsed = read_column(table, column, mapped)
            column = parsed.column
            if unit is None and column.unit:
                is_engineering = getattr(parse_header(source.header), "engineering", False)
                unit = "(%)" if is_engineering else f"({column.unit})"
            if parsed.notes:
                remark = f"{table.format_location(cells=source)}: {'; '.join(parsed.notes)}."
        except UserError as error:
            remark = str(error)
        direction = "" if column.direction is None else f"{column.direction}°"
        quantity = name if name in LABELS or column.quantity == "other" else column.quantity.replace("_", " ")
        info = " ".join(filter(None, (quantity, column.definition, direction)))
    return ColumnSummary(source.header, unit or "", summary, blanks, info, remark)


def _get_canonical_name(source: TableColumn, params: EdgeTableParams) -> str | None:
    for name, header in params.columns.items():
        if split_words(header) == source.words:
            return name
    info = parse_header(source.header)
    return info.name if info and (info.quantity in LABELS or has_numbers(source)) else None
