"""Matching a model's columns to a table's, and conversion to the model's units and definitions."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from formability.config.table import PAPER_INPUTS, EdgeTableParams
from formability.errors import UserError
from formability.lab_data.definitions import (
    check_gauge_length,
    convert_definition,
    find_conversion,
    get_stated_meaning,
    get_target_definition,
    get_uniform_definition,
    is_engineering_strain,
    is_secondary,
)
from formability.lab_data.lab_names import (
    CONDITIONS,
    LABELS,
    QUANTITIES,
    HeaderInfo,
    get_header_definition,
    parse_header,
)
from formability.lab_data.labels import match_labels
from formability.lab_data.result_headers import is_plain_qualifier, parse_result_header
from formability.lab_data.schema import READER_VERSION, Column
from formability.materials.strain import to_engineering_strain, to_true_strain
from formability.tables.cell_errors import reject_cells
from formability.tables.headers import normalise_header
from formability.tables.notation import is_blank
from formability.tables.numbers import ParsedNumbers, convert_unit, has_numbers, parse_numbers, strip_text
from formability.tables.table import Table, TableColumn
from formability.tables.units import UNITS, get_dimension, parse_unit

# A hole-expansion ratio below this is a fraction under a header that says %.
LOWEST_EXPANSION_PCT = 3
STEEL_MODULUS_MPA = 210_000
# A lab that records its actual clearance scatters about the nominal 12%, which is one test condition.
STANDARD_CLEARANCE_PCT = (10, 14)
NOT_APPLICABLE = "none"


@dataclass(frozen=True)
class ParsedColumn:
    """One table column, converted to the model's unit and definition."""

    column: Column
    cells: TableColumn
    values: np.ndarray  # floats with NaN, or labels with None
    notes: list[str] = field(default_factory=list)
    declared_unit: str | None = None  # by the file or params.yaml

    @property
    def blank(self) -> np.ndarray:
        """A mask of the rows without a value."""
        return np.isnan(self.values) if self.column.categories is None else ~self.values.astype(bool)


def build_expected_column(name: str) -> Column:
    """Return the column specification that `name` implies, before any table is read."""
    info = parse_header(name)
    if info is None or info.quantity in LABELS:
        return Column(name, categories=[] if info else None)
    unit = QUANTITIES[info.quantity].unit
    return Column(name, unit, info.quantity, info.direction, info.definition)


def read_column(table: Table, column: Column, params: EdgeTableParams) -> ParsedColumn:
    """Read `column` from `table`, with the header mappings, units and conversions in `params`.

    A `column` without a `header` is untrained, and takes its header, unit and definition from `table`.
    """
    source = find_table_column(table, column, params)
    if source is None and column.quantity == "fracture_strain":
        return _compute_strain_from_diameters(table, column, params)
    if source is None:
        raise _build_missing_error(table, column, params)
    if column.header is None:
        column = _infer_column(table, column, source, params)
    else:
        check_gauge_length(table, source, column, params)
    if column.categories is not None:
        return _read_labels(column, _label_numeric_condition(table, column, source, params), params)
    numbers = parse_numbers(table, source)
    unit = _resolve_unit(table, column, source, numbers.unit, params)
    numbers = ParsedNumbers(numbers.values, unit)
    if column.header is None:
        column = replace(column, header=source.header, header_unit=unit, reader_version=READER_VERSION)
        if column.quantity == "other":
            column = replace(column, unit=unit or "")
    if column.quantity == "other":
        return _read_generic_column(table, column, source, numbers)
    return _read_property(table, column, source, numbers, params)


def find_table_column(table: Table, column: Column, params: EdgeTableParams) -> TableColumn | None:
    """Return the column of `table` that `params.columns` or its header matches to `column`, or None."""
    hint = f"Say which in params.yaml, as edge.columns.{column.name}, or remove the other."
    if (mapped := params.columns.get(column.name)) and (source := table.find(mapped)):
        return source
    if mapped and column.header is None:
        raise table.build_missing_column_error(mapped, f"Correct edge.columns.{column.name} in params.yaml.")
    named = table.find_all(column.name)
    if column.header and column.header != column.name and (as_trained := table.find_all(column.header)):
        return table.require_unique(as_trained, column.name, hint)
    # A canonical name denotes a quantity, so a second column of that quantity is a conflict.
    if named and column.name not in (*PAPER_INPUTS, "fracture_strain"):
        return table.require_unique(named, column.name, hint)
    candidates = [source for source in table.columns if source in named or _is_match(source, column)]
    definitions = {source: get_header_definition(source.header) for source in candidates}
    defined = [source for source, stated in definitions.items() if stated and stated == column.definition]
    if defined and all(definitions.values()):
        candidates = defined
    elif [source.header.split("_")[0] for source in candidates] == ["yield", "rp02", "reh", "rel"]:
        # The tensile command writes every definition, with the preferred one first.
        candidates = defined or candidates[:1]
    else:
        candidates = [source for source in candidates if not is_secondary(definitions[source])] or candidates
    return table.require_unique(candidates, column.name, hint)


def has_target(table: Table, params: EdgeTableParams) -> bool:
    """Return whether `table` has `params.target`, its repeats, or a final diameter to compute it from."""
    names, expected = (params.target, "final_diameter"), build_expected_column(params.target)
    results = filter(None, map(parse_result_header, table.columns))
    if expected.quantity == "fracture_strain" and any(
        name != "d0" and is_plain_qualifier(qualifier) for name, qualifier in results
    ):
        return True
    return any(
        name in params.columns or find_table_column(table, build_expected_column(name), params)
        for name in names
    )


def _is_match(source: TableColumn, column: Column) -> bool:
    info = parse_header(source.header) if source.unit != "wt.%" else None
    if info and column.name == "test_hole_mm" and info.quantity == "initial_diameter":
        return True
    if info is None or info.quantity in LABELS:
        return info is not None and info == parse_header(column.name)
    return (info.quantity, info.direction) == (column.quantity, column.direction)


def _infer_column(table: Table, column: Column, source: TableColumn, params: EdgeTableParams) -> Column:
    if column.name in params.categories or (column.quantity == "other" and not has_numbers(source)):
        return Column(column.name, categories=[])
    info = get_stated_meaning(table, source, column)
    if info and info.definition:
        rule = find_conversion(info.definition, params)
        # With a conversion rule the model is trained on the rule's target definition.
        return replace(column, definition=get_target_definition(rule) if rule else info.definition)
    return column


def _resolve_unit(
    table: Table, column: Column, source: TableColumn, in_file: str | None, params: EdgeTableParams
) -> str | None:
    as_trained = column.header is None or normalise_header(column.header) == normalise_header(source.header)
    spelling = params.units.get(column.name)
    if spelling is None:
        # Under the model's own name, values are in the model's own unit.
        is_canonical = source.header == column.name != column.header
        return in_file or (column.header_unit if as_trained and not is_canonical else None)
    if (in_params := parse_unit(spelling)) is None:
        raise UserError(
            f'edge.units.{column.name}: "{spelling}" is not one of {", ".join(UNITS)}. Correct it.'
        )
    if in_file and in_file != in_params and as_trained:
        raise UserError(
            f"{table.format_location(cells=source)} is in {in_file}, but edge.units.{column.name} in "
            f"params.yaml says {in_params}. Correct one of them."
        )
    return in_file or in_params


def _read_labels(column: Column, source: TableColumn, params: EdgeTableParams) -> ParsedColumn:
    """Read `source` as labels, with one spelling for those that are equal under `params.aliases`."""
    encoded = strip_text(source).combine_chunks().dictionary_encode()
    texts, info = encoded.dictionary.to_pylist(), parse_header(column.name) or parse_header(source.header)
    aliases = {} if column.name in CONDITIONS else params.aliases
    labels = match_labels(texts, info.quantity if info else "", column.categories or [], aliases)
    if column.name in CONDITIONS:
        # A machined hole has no burr and no clearance, so there a blank is a value.
        blank = NOT_APPLICABLE if column.name in ("burr_side", "clearance_pct") else None
        labels = [blank if is_blank(text) else label for text, label in zip(texts, labels, strict=True)]
    values = np.array(labels, dtype=object)[encoded.indices.to_numpy()]
    known = sorted({label for label in (*(column.categories or ()), *labels) if label})
    column = replace(column, categories=known, header=column.header or source.header)
    return ParsedColumn(column, source, values)


def _read_generic_column(
    table: Table, column: Column, source: TableColumn, numbers: ParsedNumbers
) -> ParsedColumn:
    if numbers.unit == "%" and not column.unit:
        raise UserError(
            f"{table.format_location(cells=source)} is in %, but the model was trained on {column.name} "
            "without a unit. Give it as in the training table."
        )
    converted = numbers.unit and column.unit and numbers.unit != column.unit
    notes = [f"{numbers.unit} converted to {column.unit}"] if converted else []
    return ParsedColumn(column, source, convert_unit(table, source, numbers, column.unit or None), notes)


def _read_property(
    table: Table, column: Column, source: TableColumn, numbers: ParsedNumbers, params: EdgeTableParams
) -> ParsedColumn:
    info = get_stated_meaning(table, source, column)
    engineering = is_engineering_strain(table, source, column, numbers.unit)
    unit = "%" if engineering else column.unit or "fraction"
    notes = []
    if numbers.unit is None and column.unit and source.header not in PAPER_INPUTS and unit != "true strain":
        notes.append(f"no unit given, so it is in {unit}, as its name is defined")
    elif numbers.unit == "%" and unit == "true strain":
        notes.append("true strain in %, divided by 100")
    elif (
        column.unit
        and numbers.unit not in (None, unit)
        and {numbers.unit, unit} != {"fraction", "true strain"}
    ):
        notes.append(f"{numbers.unit} converted to {unit}")
    if numbers.unit == "true strain" and column.quantity == "elongation":
        numbers = ParsedNumbers(to_engineering_strain(numbers.values), "fraction")
    values = convert_unit(table, source, numbers, unit)
    values = _check_bounds(table, column, source, values, numbers.unit or unit, engineering)

    definition = info.definition if info else None
    rule = find_conversion(definition, params)
    if column.quantity == "uniform_strain" and not rule:
        values_pct = values if engineering else 100 * to_engineering_strain(values)
        converted_pct = _convert_uniform_elongation(table, column, source, values_pct, params, notes)
        if converted_pct is not None:
            values = converted_pct if engineering else to_true_strain(converted_pct / 100)
            definition = column.definition
    values = convert_definition(table, source, column, definition, values, params, notes)
    if engineering:
        values = to_true_strain(values / 100)
        notes.append("engineering strain converted to true strain, ln(1 + x/100)")
    if not rule or get_target_definition(rule):
        column = replace(column, definition=column.definition or definition)
    return ParsedColumn(column, source, values, notes, numbers.unit)


def _convert_uniform_elongation(
    table: Table,
    column: Column,
    source: TableColumn,
    values_pct: np.ndarray,
    params: EdgeTableParams,
    notes: list[str],
) -> np.ndarray | None:
    """Convert between Ag and Agt. Return None if no conversion is needed, or `table` has no Rm for it."""
    given = get_uniform_definition(source.header)
    expected = column.definition or get_uniform_definition(column.header or "")
    if {given, expected} != {"Ag", "Agt"} or source.header == column.header:
        return None
    for direction in (column.direction, None, 0, 90):
        name = HeaderInfo("tensile_strength", direction=direction).name
        if (strength_mpa := _read_optional(table, name, params)) is not None:
            modulus = f"E = {STEEL_MODULUS_MPA:,} MPa"
            notes.append(f"{given} converted to {expected} by Agt = Ag + Rm / E, with {modulus}")
            return values_pct + (100 if expected == "Agt" else -100) * strength_mpa / STEEL_MODULUS_MPA
    raise UserError(
        f"{table.format_location(cells=source)} is {given}, but {column.name} is {expected} in the training "
        f"data. Give {expected}, or add a column Rm, from which it is converted."
    )


def _read_optional(table: Table, name: str, params: EdgeTableParams) -> np.ndarray | None:
    column = replace(build_expected_column(name), header=name)
    return read_column(table, column, params).values if find_table_column(table, column, params) else None


def _label_numeric_condition(
    table: Table, column: Column, source: TableColumn, params: EdgeTableParams
) -> TableColumn:
    """Return `source`, with measured clearances or test hole diameters replaced by their nominal values."""
    if column.name not in ("clearance_pct", "test_hole_mm") or not has_numbers(source):
        return source
    numbers = parse_numbers(table, source)
    if column.name == "test_hole_mm":
        labels = np.char.mod("%g", convert_unit(table, source, numbers, "mm").round())
    else:
        values_pct = _convert_clearance_to_pct(table, source, numbers, params)
        values_pct = np.where(values_pct < 1, values_pct, values_pct.round())
        low, high = STANDARD_CLEARANCE_PCT
        is_standard = (low <= values_pct) & (values_pct <= high)
        labels = np.where(is_standard, f"{low} to {high}", np.char.mod("%g", values_pct))
    return TableColumn(source.header, pa.chunked_array([np.where(labels == "nan", "", labels)], pa.string()))


def _convert_clearance_to_pct(
    table: Table, source: TableColumn, numbers: ParsedNumbers, params: EdgeTableParams
) -> np.ndarray:
    if get_dimension(numbers.unit) != "length":
        return convert_unit(table, source, numbers, "%")
    if (thickness_mm := _read_optional(table, "thickness_mm", params)) is None:
        raise UserError(
            f"{table.format_location(cells=source)} is a length. Give it in %, or add the thickness."
        )
    return 100 * convert_unit(table, source, numbers, "mm") / thickness_mm


def _check_bounds(
    table: Table, column: Column, source: TableColumn, values: np.ndarray, declared: str, engineering: bool
) -> np.ndarray:
    """Reject the `values` that no steel has, and return `values` with NaN for them."""
    quantity = QUANTITIES[column.quantity]
    lowest, highest, unit = quantity.lowest, quantity.highest, quantity.unit
    if engineering:
        lowest, highest = 100 * to_engineering_strain([lowest, min(highest, 2)])
        lowest, unit = LOWEST_EXPANSION_PCT if column.quantity == "fracture_strain" else lowest, "%"
    is_impossible, read_as = (values < lowest) | (values > highest), f" (read as {declared})" if unit else ""
    if not is_impossible.any():
        return values
    texts = source.text
    reject_cells(
        table,
        is_impossible,
        lambda row: (
            f"{table.format_location(row, source)}: {texts[row].as_py().strip()}{read_as} is "
            f"impossible for {column.quantity.replace('_', ' ')} of steel, which lies between {lowest:.4g} "
            f"and {highest:.4g}{unit and ' '}{unit}.\n{format_unit_hint(column)}"
        ),
        values,
    )
    return np.where(is_impossible, np.nan, values)


def format_unit_hint(column: Column) -> str:
    """Return the hint for an out-of-range value of `column`."""
    return (
        "Correct the value, or if the column is in another unit, say so in its header or as "
        f"edge.units.{column.name} in params.yaml."
    )


def _compute_strain_from_diameters(table: Table, column: Column, params: EdgeTableParams) -> ParsedColumn:
    diameters = [build_expected_column(name) for name in ("initial_diameter", "final_diameter")]
    if not all(find_table_column(table, diameter, params) for diameter in diameters):
        raise _build_missing_error(table, column, params)
    initial, final = (read_column(table, diameter, params) for diameter in diameters)
    is_invalid = final.values <= initial.values
    reject_cells(
        table,
        is_invalid,
        lambda row: (
            f"{table.format_location(row, final.cells)}: {final.values[row]:g} mm is not above the initial "
            f"diameter of {initial.values[row]:g} mm. Correct one of them."
        ),
    )
    note = f'true strain taken as ln("{final.cells.header}" / "{initial.cells.header}")'
    source = initial.cells if initial.blank.sum() > final.blank.sum() else final.cells
    column = replace(column, header=column.header or column.name)
    return ParsedColumn(
        column, source, np.where(is_invalid, np.nan, np.log(final.values / initial.values)), [note]
    )


def _build_missing_error(table: Table, column: Column, params: EdgeTableParams) -> UserError:
    hint = f"Add it, or name the column that holds it as edge.columns.{column.name} in params.yaml."
    if column.quantity == "fracture_strain":
        hint += " A hole-expansion ratio (HER) or two diameters (d0, df) will do; or choose another target."
    elif column.header is None and tuple(params.features or ()) == PAPER_INPUTS:
        hint += " To train on the columns that you have, list them as edge.features, or set that to null."
    elif column.header not in (None, column.name):
        hint += f' In the training table it was "{column.header}".'
    return table.build_missing_column_error(column.name, hint)
