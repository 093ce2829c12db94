"""The earlier verdicts on each coil and part of a press log."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from formability.errors import UserError
from formability.lab_data.groups import find_heat_cells, find_id_column
from formability.screening.labels import map_labels
from formability.screening.verdicts import BY_SEVERITY, DEMO_PREFIX
from formability.tables.headers import split_words
from formability.tables.notation import is_blank
from formability.tables.numbers import strip_text
from formability.tables.table import Table, TableColumn

COPIED_COLUMNS = ("reason", "governing_mode", "model_name", "model_version", "run_id", "screened_at")
_NUMBER = r"(?:id|no|nr|n|num|number|nummer|numero|numéro|name|code|ref|bezeichnung)"
_COIL = r"(?:coil|bund|ring|spule|band|bobine|bobina|rollo|krąg|kręgu|svitek|svitku)"
_PART = (
    r"(?:part|teile?|bauteil|pressteil|artikel|article|sach|item|component|product|pi[eè]ce|pieza|pezzo|peça"
    r"|część|części|díl|dílu|design|panel|die|tool|werkzeug)"
)
_COIL_HEADER, _PART_HEADER = (
    re.compile(rf"(?:(?:input|part|mill|steel|supplier|{_NUMBER}) (?:de )?)?{noun}(?: ?{_NUMBER})?|{others}")
    for noun, others in ((_COIL, "id"), (_PART, "name|p ?n|part file"))
)


def match_verdicts(log: Table, verdict_tables: Sequence[Table]) -> pd.DataFrame:
    """Return each verdict in `verdict_tables` on the coil and part of a row of `log`, by that row."""
    log_coils, log_parts = _list_coil_columns(log), _list_columns(log, _PART_HEADER)
    if not log_coils:
        raise log.build_missing_column_error("coil", "It needs the id that each coil has in the verdicts.")
    return pd.concat(_match_table(log, log_coils, log_parts, table) for table in verdict_tables)


def get_pair_labels(log: Table) -> dict[str, np.ndarray]:
    """Return the `coil` and `part` of each row of `log` as written there, for messages."""
    candidates = {"coil": _list_coil_columns(log), "part": _list_columns(log, _PART_HEADER)}
    return {name: _read_text(columns[0] if columns else None, log) for name, columns in candidates.items()}


def normalise_id(text: str) -> str:
    """Return `text` without case, leading zeros, or separators other than those between two numbers.

    >>> [normalise_id(text) for text in ("C-0012", "c 12", "4711.0", "47-11")]
    ['c12', 'c12', '4711', '47 11']
    """
    words = "" if is_blank(text) else split_words(re.sub(r"^(\d+)[.,]0$", r"\1", text))
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"(?<!\d)0+(?=\d)", "", words))


def _list_columns(table: Table, pattern: re.Pattern[str]) -> list[TableColumn]:
    return [column for column in table.columns if pattern.fullmatch(column.words)]


def _list_coil_columns(table: Table) -> list[TableColumn]:
    """Return the columns of `table` that may name the coil, the likeliest first."""
    columns = sorted(_list_columns(table, _COIL_HEADER), key=lambda column: column.words == "id")
    named = [column for column in columns if column.words != "id"]
    fallback = find_id_column(table) or find_heat_cells(table)
    # Beside a coil column, "id" is a row number, which would match other coils.
    return named or columns or ([fallback] if fallback and not _PART_HEADER.fullmatch(fallback.words) else [])


def _read_text(column: TableColumn | None, table: Table) -> np.ndarray:
    return strip_text(column).to_numpy() if column else np.full(len(table), "", dtype=object)


def _read_keys(column: TableColumn | None, table: Table) -> np.ndarray:
    return map_labels(_read_text(column, table), normalise_id)


def _select_key_columns(
    log: Table, log_columns: Sequence[TableColumn], table: Table, columns: Sequence[TableColumn]
) -> tuple[TableColumn, TableColumn]:
    """Return the pair of `log_columns` and `columns` that shares most ids, such as two part numbers."""
    ids = {column: set(_read_keys(column, log)) - {""} for column in log_columns}
    ids |= {column: set(_read_keys(column, table)) - {""} for column in columns}
    pairs = [(log_column, column) for log_column in log_columns for column in columns]
    return max(pairs, key=lambda pair: len(ids[pair[0]] & ids[pair[1]]))


def _match_table(
    log: Table, log_coils: Sequence[TableColumn], log_parts: Sequence[TableColumn], table: Table
) -> pd.DataFrame:
    coils, parts = _list_coil_columns(table), _list_columns(table, _PART_HEADER)
    if not coils:
        raise table.build_missing_column_error("coil", "Screen a coil table that has an id column.")
    key_columns = {"coil": _select_key_columns(log, log_coils, table, coils)}
    if log_parts and parts:
        key_columns["part"] = _select_key_columns(log, log_parts, table, parts)
    elif parts and len(set(_read_text(parts[0], table))) > 1:
        raise log.build_missing_column_error("part", f"{table.name} has verdicts on several parts.")
    elif log_parts:
        raise table.build_missing_column_error("part", "Name each part, and screen again.")

    def build_keys(side: int, source: Table) -> pd.DataFrame:
        keys = {name: _read_keys(columns[side], source) for name, columns in key_columns.items()}
        texts = {f"{name}_text": _read_text(columns[side], source) for name, columns in key_columns.items()}
        frame = pd.DataFrame(keys | texts | {"heat": _read_keys(find_heat_cells(source), source)})
        return frame.assign(position=np.arange(len(source)))[(frame[list(keys)] != "").all(axis=1)]

    pairs = build_keys(0, log).merge(build_keys(1, table), on=list(key_columns), suffixes=("_log", ""))
    # Coil numbers may restart in each heat.
    pairs = pairs[(pairs["heat_log"] == pairs["heat"]) | (pairs["heat_log"] == "") | (pairs["heat"] == "")]
    for name in key_columns:  # Ids such as 1.01 and 1.1 have one key, so an exact match takes precedence.
        is_exact = pairs[f"{name}_text_log"] == pairs[f"{name}_text"]
        pairs = pairs[is_exact | ~is_exact.groupby(pairs["position_log"]).transform("any")]
    return _read_verdicts(table).iloc[pairs["position"]].set_axis(pairs["position_log"].to_numpy())


def _read_verdicts(table: Table) -> pd.DataFrame:
    column = table.get_column("verdict")
    verdicts = pd.Series(_read_text(column, table), dtype="str")
    severities = pd.Index(BY_SEVERITY).get_indexer(
        pd.Index(verdicts.str.casefold().str.removeprefix(DEMO_PREFIX))
    )
    if len(rows := np.flatnonzero((severities < 0) & (verdicts != ""))):
        raise UserError(
            f'{table.format_location(int(rows[0]), column)}: "{verdicts[rows[0]]}" is none of '
            f"{', '.join(BY_SEVERITY)}. Give --verdicts a file as `formability screen` wrote it."
        )
    by_header = {column.header: column for column in table.columns}
    return pd.DataFrame(
        {
            "verdict": verdicts,
            "severity": severities,
            **{name: _read_text(by_header.get(name), table) for name in COPIED_COLUMNS},
            "verdict_file": table.name,
            "verdict_row": table.row_numbers,
        }
    )
