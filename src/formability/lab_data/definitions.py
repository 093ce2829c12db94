"""Which definition a lab column has (gauge length, yield criterion, strain measure), and conversions."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.config.table import Conversion, EdgeTableParams
from formability.errors import UserError
from formability.lab_data.lab_names import (
    HeaderInfo,
    get_gauge_definition,
    get_header_definition,
    parse_header,
)
from formability.lab_data.result_headers import ENGINEERING_STRAIN, RATIO, STRAIN, parse_result_header
from formability.lab_data.schema import READER_VERSION, Column
from formability.tables.headers import normalise_header
from formability.tables.notation import NO_VALUE
from formability.tables.numbers import has_column, read_number_column, strip_text
from formability.tables.table import Table, TableColumn

# These coincide on a yield plateau, and Rp0.2 is what a lab reports without one.
# A plain `Re` may therefore substitute for them.
PLAIN_YIELD_DEFINITIONS = ("Rp0.2", "ReL", "Rt0.5")
UNDEFINED = "undefined"


def normalise_definition(spelling: str) -> str:
    """Return the canonical form of the definition `spelling`, such as `A80` for `a 80 mm`."""
    return get_header_definition(spelling) or spelling


def find_conversion(definition: str | None, params: EdgeTableParams) -> Conversion | None:
    """Return the rule in `params.conversions` that converts from `definition`, if there is one."""
    rules = params.conversions.items()
    return next((rule for name, rule in rules if normalise_definition(name) == definition), None)


def get_target_definition(rule: Conversion) -> str | None:
    """Return the definition that `rule` converts to, or None for an elongation without a gauge length."""
    return None if parse_header(rule.to) == HeaderInfo("elongation") else normalise_definition(rule.to)


def is_secondary(definition: str | None) -> bool:
    """Return whether labs report `definition` beside the usual one, as they do Agt or Rp1.0."""
    return definition not in (None, "Rp0.2") and str(definition).startswith(("Agt", "At", "Rp", "Rt"))


def is_legacy_header(source: TableColumn, column: Column) -> bool:
    """Return whether `source` has the header that an earlier reader version read `column` from."""
    is_training_header = normalise_header(source.header) == normalise_header(column.header or "")
    return is_training_header and column.reader_version < READER_VERSION


def get_uniform_definition(header: str) -> str | None:
    """Return `Ag` or `Agt` for `header`, or None. The `uniform_strain` that `tensile` writes is plastic."""
    info = parse_header(header)
    if info and info.definition is None and header.startswith("uniform_strain"):
        return "Ag"
    return info.definition if info else None


def get_stated_meaning(table: Table, source: TableColumn, column: Column) -> HeaderInfo | None:
    """Parse the header of `source` as `column`, with the definition that another column of `table` gives."""
    info = parse_header(source.header)
    if info is None or info.quantity != column.quantity:
        return None
    if info.definition:
        return info
    stated = _read_row_definitions(table, source, column)
    # The yield definition may vary by row, since it follows the shape of the curve.
    is_single_gauge = len(stated) == 1 and column.quantity == "elongation" and UNDEFINED not in stated
    if column.definition or is_single_gauge:
        return replace(info, definition=" and ".join(sorted(stated)) or None)
    return info


def _read_row_definitions(table: Table, source: TableColumn, column: Column) -> set[str]:
    """Return the definitions that other columns state for the rows in which `source` has a value."""
    if column.quantity not in ("elongation", "yield"):
        return set()
    if stated := table.find(f"{column.quantity}_definition"):
        labels = strip_text(stated).filter(_mask_filled_cells(source)).unique().to_pylist()
        return {normalise_definition(label) if label else UNDEFINED for label in labels}
    if column.quantity == "elongation" and has_column(table, "gauge_length_mm"):
        lengths_mm = read_number_column(table, "gauge_length_mm", required=False)[_mask_filled_cells(source)]
        return {get_gauge_definition(length) if length > 0 else UNDEFINED for length in np.unique(lengths_mm)}
    return set()


def _mask_filled_cells(source: TableColumn) -> np.ndarray:
    return ~pc.is_in(pc.utf8_lower(strip_text(source)), pa.array(NO_VALUE)).to_numpy()


def is_engineering_strain(table: Table, source: TableColumn, column: Column, unit: str | None) -> bool:
    """Return whether `source`, declared in `unit`, hold engineering strain where `column` is true strain."""
    if column.unit != "true strain" or unit == "true strain":
        return False
    info, is_legacy = parse_header(source.header), is_legacy_header(source, column)
    is_true = "true" in source.words.split()
    if info is None and column.quantity == "fracture_strain" and not is_legacy:
        # A qualified header, such as "HER 2", states its strain measure like the plain one.
        name, _ = parse_result_header(source) or ("", "")
        info = parse_header(name) if name in (RATIO, ENGINEERING_STRAIN, STRAIN) else None
    if info is None or info.quantity != column.quantity:
        # Under a lab's own name, a strain in % is engineering strain unless that name says otherwise.
        is_implied = unit == "%" or getattr(parse_header(column.name), "engineering", False)
        return is_implied and (is_legacy or not is_true)
    if info.engineering or unit != "%":
        return info.engineering
    if is_true or (is_legacy and column.header_unit == "%"):
        return False
    if column.quantity == "fracture_strain":
        raise UserError(
            f"{table.format_location(cells=source)} is in %, which may be engineering or true strain: 80% is "
            'a true strain of 0.588 or 0.80.\nState which in the header: "Engineering fracture strain (%)", '
            '"HER (%)" or "True fracture strain (%)".'
        )
    return True


def convert_definition(
    table: Table,
    source: TableColumn,
    column: Column,
    definition: str | None,
    values: np.ndarray,
    params: EdgeTableParams,
    notes: list[str],
) -> np.ndarray:
    """Return the `values` of `source`, measured by `definition`, in the definition of `column`.

    A rule in `params.conversions` converts between two definitions, and is described in `notes`. Without
    one, a different definition is a UserError, and so is a missing one wherever the candidates differ.
    """
    if definition == column.definition:
        return values
    # The model's own name and its training header imply its definition, unless a column leaves it blank.
    is_implied = definition != UNDEFINED and source.header in (column.header, column.name)
    rule = find_conversion(definition, params)
    if rule and get_target_definition(rule) == column.definition and not _is_model_header(source, column):
        target = column.definition or rule.to
        notes.append(f"{definition} converted to {target} by × {rule.factor:g} {rule.offset:+g}")
        return rule.factor * values + rule.offset
    if definition is None or definition == UNDEFINED or column.definition is None:
        is_mapped = normalise_header(source.header) == normalise_header(params.columns.get(column.name, ""))
        if is_implied or (is_mapped and not parse_header(source.header)) or np.isnan(values).all():
            return values
        if requires_definition(column):
            raise _build_undefined_error(table.format_location(cells=source), column)
        origin = "header" if column.definition else "training data"
        assumed = column.definition or definition
        notes.append(f"the {origin} does not say whether it is {assumed}; taken as the same")
        return values
    if is_legacy_header(source, column) and get_header_definition(source.header):
        return values
    raise UserError(
        f"{table.format_location(cells=source)} is {definition}, but {column.name} is "
        f"{column.definition} in the training data, and the two differ.\n"
        f"Give {column.definition}, or your plant's own rule in params.yaml: edge.conversions: "
        f"{{{definition}: {{to: {column.definition}, factor: ..., offset: ...}}}}"
    )


def _is_model_header(source: TableColumn, column: Column) -> bool:
    """Return whether the header of `source` names `column` itself, which has no definition.

    The gauge length in such a header (`e50`, or one that an earlier reader version ignored) is not a claim.
    """
    is_own = source.header == column.name != column.header or is_legacy_header(source, column)
    return is_own and column.definition is None and bool(get_header_definition(source.header))


def check_gauge_length(table: Table, source: TableColumn, column: Column, params: EdgeTableParams) -> None:
    """Raise a UserError if `source` of `table` state a gauge length and the trained `column` has none.

    A rule in `params.conversions` from that gauge length to `elongation` permits it.
    """
    if column.quantity != "elongation" or column.definition or _is_model_header(source, column):
        return
    in_header = get_header_definition(source.header)
    stated = {in_header} if in_header else _read_row_definitions(table, source, column)
    if not (defined := sorted(stated - {UNDEFINED})) or not _mask_filled_cells(source).any():
        return
    rule = find_conversion(defined[0], params)
    if len(stated) > 1 or rule is None or get_target_definition(rule):
        raise UserError(
            f"{table.format_location(cells=source)} is {' and '.join(sorted(stated))}, but the training "
            f'column "{column.header}" does not state its gauge length.\nState it in the training header, as '
            'in "A80 (%)", and train again. Or give one gauge length per file and a rule in params.yaml: '
            f"edge.conversions: {{{defined[0]}: {{to: elongation, factor: ..., offset: ...}}}}"
        )


def requires_definition(column: Column) -> bool:
    """Return whether a value of unknown definition cannot stand in for `column`."""
    if column.quantity == "yield":
        return column.definition not in (None, *PLAIN_YIELD_DEFINITIONS)
    return column.quantity == "elongation" and column.definition is not None


def check_training_definition(table: Table, source: TableColumn, earlier: Column, column: Column) -> None:
    """Raise a UserError if `source` would mix definitions in the training data.

    `earlier` is the column as the preceding files defined it, and `column` as it is with `table`.
    """
    if earlier.header and earlier.definition is None and requires_definition(column):
        raise _build_undefined_error(f'The column "{earlier.header}" of a file before {table.name}', column)
    if column.quantity == "elongation" and column.definition is None:
        stated = sorted(_read_row_definitions(table, source, column))
        if len(stated) > 1:
            raise UserError(
                f"{table.format_location(cells=source)} mixes {' and '.join(stated)}. State every row's "
                "gauge length, put each in a file of its own and give a rule in edge.conversions, or remove "
                "it from the features."
            )


def _build_undefined_error(location: str, column: Column) -> UserError:
    subject = "gauge length" if column.quantity == "elongation" else "yield definition"
    return UserError(
        f"{location} does not state its {subject}, and {column.name} is {column.definition} in the training "
        f'data.\nState the {subject} in the header, as in "{column.definition} ({column.unit})", or in a '
        f"column {column.quantity}_definition."
        + " For raw curves, give the gauge length with the curves."
        * (column.quantity == "elongation")
    )
