"""Whether each row of a press log cracked, under the headers and spellings that plants use."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from formability.panel.own_labels import CLASS_WORDS
from formability.tables.headers import normalise_header, split_words
from formability.tables.notation import is_blank
from formability.tables.numbers import strip_text
from formability.tables.table import Table, TableColumn

# Of a row's columns the highest counts, so that no column hides another's crack.
BLANK, INTACT, UNREADABLE, CRACKED = range(4)

# English, German, French, Italian, Spanish, Portuguese, Polish and Czech
_CRACK = (
    r"(?:crack(?:s|ed|ing)?|splits?|splitting|fractured?|fractures|torn|tears?|rupture|neck(?:ed|ing)"
    r"|\w*ri(?:ss|sse|ssen|sser|ssig|ssbildung)|fissur\w*|cricc\w*|rotto|grietas?|agrietad\w|fisur\w*|trinc\w*"
    r"|p[eę]kni\w*|trhlin\w*|praskl\w*)"
)
_FAILURE = r"fail(?:ed|ure|ures)?|nok|n ok|nio|n i o|ng|not ok"
_SUCCESS = r"ok|okay|io|i o|pass(?:ed)?|good|gut|intact"
_NEGATION = r"(?:no|not|non|without|kein\w*|nicht|ohne|sans|pas de|senza|sin|sem|bez|brak)"
_NO_CRACK = re.compile(
    rf"{_NEGATION} (?:edge |visible )?{_CRACK}(?: found| seen)?|un{_CRACK}|{_CRACK} ?(?:free|frei)"
)
_HEADER_FILLER = (
    r"(?:is|was|has|did|it|any|or|and|of|the|at|in|edge|flange|part|parts|pieces|pcs|panel|press|qty|quantity"
    r"|number|num|count|found|observed|seen|rate|pct|length|mm|flag|status|result|anzahl|teil|teile|stück"
    r"|yes|no|not|y|n|j|ja|nein|true|false|0|1)"
)
_OUTCOME_HEADER = re.compile(
    r"(?:(?:press|pressing|part|stamping|forming|quality|qa|qc|inspection|actual) ?)?"
    r"(?:outcome|result|status|condition|defect|defect type|failure mode|ok nok|io nio|pass fail|ergebnis"
    r"|prüfergebnis|befund|zustand|fehler|fehlerart|résultat|resultat|resultado|esito|wynik|výsledek)"
)
_YES = {"yes", "y", "true", "t", "x", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "sì", "sim", "tak", "ano"}
_NO = {"no", "n", "false", "f", "nein", "falsch", "non", "faux", "não", "nao", "nie", "ne", "kein", "keine"}
_INTACT_WORDS = {*CLASS_WORDS["safe"].split(), *CLASS_WORDS["marginal"].split(), "okay", "gut", "intact"}
_CRACKED_WORDS = {*CLASS_WORDS["cracked"].split(), "nichtio", "nichtok", "broken"}
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")  # As in IsCracked
_COUNT = re.compile(r"(\d+(?:[.,]\d+)*)\s*(?:%|pcs|mm|(?:/|of|von)\s*\d+)?")


def read_outcomes(table: Table) -> np.ndarray | None:
    """Return BLANK, INTACT, UNREADABLE or CRACKED for each row of `table`; None without an outcome column."""
    direct_columns, other_columns = [], []
    for column in table.columns:
        if _is_negated_crack_header(column):
            direct_columns.append(_read_column(column, _parse_success_cell))
        elif _matches_header(column, _CRACK):
            direct_columns.append(_read_crack_column(column))
        elif _OUTCOME_HEADER.fullmatch(column.words):
            other_columns.append(_read_column(column, _parse_description))
        elif _matches_header(column, _FAILURE):
            other_columns.append(_read_crack_column(column))
        elif _matches_header(column, _SUCCESS):
            other_columns.append(_read_column(column, _parse_success_cell))
    if not direct_columns and not other_columns:
        return None
    direct, other = (
        np.max([np.full(len(table), BLANK), *group], axis=0) for group in (direct_columns, other_columns)
    )
    # A status such as "shipped" says nothing against a column that asks for cracks by name.
    return np.where((other == UNREADABLE) & (direct != BLANK), direct, np.maximum(direct, other))


def _matches_header(column: TableColumn, subject: str) -> bool:
    """Return whether the header of `column` is the pattern `subject`, with only filler words around it."""
    remainder, count = re.subn(rf"\b(?:{subject})\b", "", split_words(_WORD_BOUNDARY.sub(" ", column.header)))
    return count > 0 and all(re.fullmatch(_HEADER_FILLER, word) for word in remainder.split())


def _is_negated_crack_header(column: TableColumn) -> bool:
    """Return whether `column` is named like "No cracks (y/n)". "No. cracked" is a count."""
    if re.search(r"\bno\.", column.header, re.IGNORECASE) or re.search(
        r"/\s*no", column.header, re.IGNORECASE
    ):
        return False
    return _matches_header(column, _NO_CRACK.pattern) and not re.search(r"\b(?:or|yes) no", column.words)


def _read_column(
    column: TableColumn, parse_cell: Callable[[str], int], blank_code: int = BLANK
) -> np.ndarray:
    codes, texts = pd.factorize(strip_text(column).to_numpy())
    return np.array([blank_code if is_blank(text) else parse_cell(text) for text in texts], dtype=int)[codes]


def _read_crack_column(column: TableColumn) -> np.ndarray:
    """Return the codes of `column`, in which a yes or a count above 0 is a crack."""

    def parse_cell(text: str) -> int:
        if count := _COUNT.fullmatch(text):
            return CRACKED if re.search("[1-9]", count[1]) else INTACT
        key = normalise_header(text)
        return CRACKED if key in _YES else INTACT if key in _NO else _parse_description(text)

    marks = {text.casefold() for text in strip_text(column).unique().to_pylist() if not is_blank(text)}
    return _read_column(column, parse_cell, INTACT if marks == {"x"} else BLANK)


def _parse_success_cell(text: str) -> int:
    """Return the code of `text` under a header such as "OK". A count of good parts excludes no crack."""
    key = normalise_header(text)
    if key in _YES - {"x"} or text == "1":  # An x is a tick in some plants, and a rejection in others.
        return INTACT
    return CRACKED if key in _NO or text == "0" else _parse_description(text)


def _parse_description(text: str) -> int:
    """Return the code of a result in words.

    >>> [_parse_description(text) for text in ("n.i.O.", "Kantenriss", "no cracks", "i.O.", "yes")]
    [3, 3, 1, 1, 2]
    """
    words, key = split_words(text), normalise_header(text)
    if key in _INTACT_WORDS or _NO_CRACK.fullmatch(re.sub(rf"^(?:{_SUCCESS}) ", "", words)):
        return INTACT
    if key in _CRACKED_WORDS:
        return CRACKED
    is_negated = re.search(rf"\b(?:{_NEGATION}|free|frei)\b", words)
    return CRACKED if re.search(rf"\b{_CRACK}\b", words) and not is_negated else UNREADABLE
