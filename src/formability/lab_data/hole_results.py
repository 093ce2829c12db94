"""The results in a lab table: one column, repeats in several columns, or their mean; exact or censored."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formability.config.table import EdgeTableParams
from formability.lab_data.columns import ParsedColumn, build_expected_column, find_table_column, read_column
from formability.lab_data.lab_names import parse_header
from formability.lab_data.result_headers import (
    DIAMETERS,
    REQUIREMENT,
    is_mean_qualifier,
    is_plain_qualifier,
    is_ratio_sd_header,
    parse_result_header,
    parse_result_name,
)
from formability.lab_data.schema import Column
from formability.tables.cell_errors import reject_cells
from formability.tables.cells import split_censoring
from formability.tables.numbers import convert_unit, has_numbers, parse_numbers, strip_text
from formability.tables.table import Table, TableColumn

FRACTURE_STRAIN = "fracture_strain"
# In true strain. It covers a mean that is rounded to a whole percentage.
MEAN_TOLERANCE = 0.006
# An unqualified column beside repeats is their mean if it equals that in this share of the rows.
MIN_MEAN_SHARE = 0.8
_FAILURE = re.compile(r"(?i)crack|fail|reject|riss|\bn\.? ?i\.? ?o\b|\bn(ot )?ok\b|<")


class ResultColumn(NamedTuple):
    """One column of results, and what its header says about them."""

    parsed: ParsedColumn
    censoring: np.ndarray  # 1 where the value is a lower bound, -1 where it is an upper bound
    is_mean: bool = False
    is_plain: bool = True  # False under a qualifier that may denote another test, as in "HER reamed"


@dataclass(frozen=True)
class HoleResults:
    """The result columns of a table. A mean is blank in the rows whose repeats give it."""

    columns: list[ResultColumn]
    row_count: int

    @property
    def values(self) -> np.ndarray:
        """The results in the target's unit as [row, column], NaN where blank."""
        return np.reshape([column.parsed.values for column in self.columns], (-1, self.row_count)).T

    @property
    def censoring(self) -> np.ndarray:
        """The censoring of each of `values`, 0 where blank."""
        signs = np.reshape([column.censoring for column in self.columns], (-1, self.row_count)).T
        return np.where(np.isnan(self.values), 0, signs).astype(int)


def build_target_column(name: str) -> Column:
    """Return the specification of the target `name`. A qualified ratio, such as `HER min`, is a strain."""
    parsed = None if parse_header(name) else parse_result_name(name)
    if parsed and parsed[0] not in DIAMETERS:
        return replace(build_expected_column(FRACTURE_STRAIN), name=name)
    return build_expected_column(name)


def compute_mean_strain(strains: np.ndarray) -> np.ndarray:
    """Return the true strain of the mean hole-expansion ratio of each row of `strains`, ignoring NaN.

    >>> float(np.expm1(compute_mean_strain(np.log([[1.5, 1.7, np.nan]]))[0]).round(6))
    0.6
    """
    counts = np.sum(~np.isnan(strains), axis=1)
    means = np.log(np.nansum(np.exp(strains), axis=1) / np.where(counts, counts, np.nan))
    return np.where(counts == 1, np.nansum(strains, axis=1), means)


def read_hole_results(
    table: Table,
    target: Column,
    params: EdgeTableParams,
    *,
    include_qualified: bool = False,
    inputs: Collection[TableColumn] = (),
) -> HoleResults:
    """Return the results for `target` in `table`, whose columns `params` may map. There may be none.

    `include_qualified` adds the columns whose header may denote another test. `inputs` are no repeats.
    """
    own_headers = [target.name, target.header, *params.columns.values()]
    own = [column for header in filter(None, own_headers) for column in table.find_all(header)]
    primary, further = [], []
    for column in table.columns:
        parsed = parse_result_header(column) if target.quantity == FRACTURE_STRAIN else None
        if parsed is None or column in inputs:
            primary.append(column)
        elif is_mean_qualifier(parsed[1]) and parsed[0] not in DIAMETERS:
            further.append((column, *parsed))
        elif parse_header(column.header) or column in own:
            primary.append(column)
        elif not REQUIREMENT.search(parsed[1]) and (include_qualified or is_plain_qualifier(parsed[1])):
            further.append((column, *parsed))
    primary_table = replace(table, columns=primary)
    if any(column in own for column, _, _ in further):
        mapping = {name: header for name, header in params.columns.items() if name != target.name}
        params = params.model_copy(update={"columns": mapping})
    results = _read_primary(primary_table, target, params)
    source = results[0].parsed.cells if results else None
    # A target that the user chose among differently qualified columns stands alone.
    if include_qualified or source not in own or source is None or parse_header(source.header):
        further = [item for item in further if _has_results(table, item[0])]
        results += _read_further(primary_table, further, target, params)
    return HoleResults(_resolve_means(results), len(table))


def read_stated_repeat_sd(table: Table, mean_strains: np.ndarray) -> np.ndarray:
    """Return the standard deviation that `table` states beside `mean_strains`, as true strain, or NaN."""
    for column in table.columns:
        if is_ratio_sd_header(column.header) and has_numbers(column):
            sd_pct = convert_unit(table, column, parse_numbers(table, column), "%")
            return sd_pct / 100 / np.exp(mean_strains)
    return np.full(len(table), np.nan)


def _read_primary(table: Table, target: Column, params: EdgeTableParams) -> list[ResultColumn]:
    """Read the target's own column or, without one, the strain between the two diameters."""
    source = find_table_column(table, target, params)
    if source is None and target.quantity == FRACTURE_STRAIN:
        diameter = replace(build_expected_column("final_diameter"), header="final_diameter")
        source = find_table_column(table, diameter, params)
    return [_read_result_column(table, source, target, params)] if source else []


def _read_result_column(
    table: Table, source: TableColumn, target: Column, params: EdgeTableParams
) -> ResultColumn:
    bounds, censoring = split_censoring(source)
    columns = [bounds if column is source else column for column in table.columns]
    return ResultColumn(read_column(replace(table, columns=columns), target, params), censoring)


def _read_further(
    table: Table, columns: list[tuple[TableColumn, str, str]], target: Column, params: EdgeTableParams
) -> list[ResultColumn]:
    """Read `columns`, each with its quantity and qualifier. `table` holds the unqualified columns."""
    strain, results = build_expected_column(FRACTURE_STRAIN), []
    initial = {qualifier: column for column, name, qualifier in columns if name == "d0"}
    for column, name, qualifier in columns:
        if name == "d0":
            continue
        sources = {"final_diameter" if name == "df" else FRACTURE_STRAIN: column}
        if name == "df":
            shared = find_table_column(table, build_expected_column("initial_diameter"), params)
            sources |= {"initial_diameter": d0} if (d0 := initial.get(qualifier, shared)) else {}
        unit = None if column.unit else params.units.get(target.name)
        mapped = params.model_copy(
            update={
                "columns": {key: source.header for key, source in sources.items()},
                "units": params.units | {FRACTURE_STRAIN: unit},
            }
        )
        result = _read_result_column(replace(table, columns=list(sources.values())), column, strain, mapped)
        parsed = replace(result.parsed, column=replace(target, header=target.header or target.name))
        results.append(
            ResultColumn(
                parsed, result.censoring, is_mean_qualifier(qualifier), is_plain_qualifier(qualifier)
            )
        )
    return results


def _resolve_means(results: list[ResultColumn]) -> list[ResultColumn]:
    """Blank each mean in `results` where repeats give it. One below their mean remains as evidence."""
    for index, result in enumerate(results):
        repeats = [r.parsed.values for r in results if r is not result and r.is_plain and not r.is_mean]
        if len(repeats) < 2 or not (result.is_mean or parse_header(result.parsed.cells.header)):
            continue
        strains, values = np.column_stack(repeats), result.parsed.values
        excess = np.where(
            np.sum(~np.isnan(strains), axis=1) > 1, values - compute_mean_strain(strains), np.nan
        )
        is_equal = np.abs(excess[~np.isnan(excess)]) <= MEAN_TOLERANCE
        if result.is_mean or (len(is_equal) and is_equal.mean() >= MIN_MEAN_SHARE):
            parsed = replace(result.parsed, values=np.where(excess >= -MEAN_TOLERANCE, np.nan, values))
            results[index] = result._replace(parsed=parsed, is_mean=True)
    return results


def _has_results(table: Table, column: TableColumn) -> bool:
    """Return whether `column` holds results. In a column of remarks, reject those of a failed test."""
    if has_numbers(split_censoring(column)[0]):
        return True
    texts = strip_text(column).to_pylist()
    _, qualifier = parse_result_header(column) or ("", "")
    has_number = any(re.match(r"[<>≤≥ ]*\d", text) for text in texts)
    # A numbered repeat is a result column however many of its cells are text.
    if is_plain_qualifier(qualifier) and (has_number or re.search(r"(?<!\d)\d\d?$", qualifier)):
        return True
    reject_cells(
        table,
        np.array([bool(_FAILURE.search(text) or re.fullmatch(r"[\d.,% ]+", text)) for text in texts]),
        lambda row: (
            f'{table.format_location(row, column)}: "{texts[row]}" reports a test in a column of text. '
            "Enter the hole-expansion ratio in % under a header such as HER (%), or remove the coil."
        ),
    )
    return False
