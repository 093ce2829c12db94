"""Text whose columns are separated by spaces: fixed-width reports and the exports of testing machines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from formability.errors import UserError
from formability.tables.layout import is_rule_row, is_unit_row
from formability.tables.notation import read_number
from formability.tables.units import parse_unit

# A quoted name, or a word with the bracketed unit that follows it. A comment mark is no word.
_WORD = re.compile(r'(?!^# )(?:"[^"]*"|[^\s(\[]\S*(?: [(\[][^()\[\]]*[)\]])*|\S+)')
_NUMBERS_ONLY = re.compile(r"[-+\d.,eE ]+")
_DATA_SEPARATOR = re.compile(r"[\t;|]|(?<!\d),|,(?!\d)|,\d+,|\.\d+,")
_HEADER_SEPARATOR = re.compile(r"[\t;|]|,[^\s\d]")


class Span(NamedTuple):
    """A range of character offsets in a line; `end` is exclusive."""

    start: int
    end: int


@dataclass(frozen=True)
class Alignment:
    """The line index of the header, the column count and, if the widths are fixed, each column's span."""

    header_index: int
    column_count: int
    spans: list[Span] | None


def detect_alignment(lines: Sequence[str]) -> Alignment | None:
    """Return the alignment of a file's first `lines`, or None unless spaces separate their columns."""
    candidates = {i: line for i, line in enumerate(lines) if not _DATA_SEPARATOR.search(line.strip())}
    numeric = [i for i, line in candidates.items() if any(map(read_number, line.split()))]
    if len(numeric) <= sum(i not in candidates for i in range(min(numeric, default=0), len(lines))):
        return None
    for find_cells in (_find_phrases, _find_words):
        cells = {index: find_cells(lines[index]) for index in numeric}
        counts = Counter(map(len, cells.values()))
        modal_count = counts.most_common(1)[0][0]
        # Rows with blank cells may outnumber the complete ones.
        for column_count in dict.fromkeys((max(counts), modal_count)):
            complete = [index for index in numeric if len(cells[index]) == column_count > 1]
            header_index = _find_header_index(lines[: median_high(complete or [0])], column_count)
            if header_index is None:
                continue
            header = lines[header_index]
            spans = _merge_spans([cells[index] for index in complete if index > header_index])
            has_names = len(_find_words(header)) == column_count or (
                spans and all(_assign_cells(header, spans))
            )
            if len(_find_phrases(header)) == column_count or (has_names and column_count == modal_count):
                return Alignment(header_index, column_count, spans)
    return None


def split_aligned_lines(name: str, lines: Sequence[str], alignment: Alignment) -> list[list[str]]:
    """Return the cells of each of the `lines` of file `name`, in the columns of `alignment`."""
    rows = [_get_texts(line, _find_phrases(line)) for line in lines[: alignment.header_index]]
    for index, line in enumerate(lines[alignment.header_index :], alignment.header_index):
        if _NUMBERS_ONLY.fullmatch(line) and len(cells := line.split()) == alignment.column_count:
            rows.append(cells)
            continue
        phrases, words = (_get_texts(line, find_cells(line)) for find_cells in (_find_phrases, _find_words))
        is_header = index == alignment.header_index
        has_numbers = 2 * sum(bool(read_number(word)) for word in words) >= len(words) > 0
        if len(phrases) == alignment.column_count:
            rows.append(phrases)
        elif len(words) == alignment.column_count and (is_header or is_unit_row(words)):
            rows.append(words)
        elif alignment.spans:
            cells = _assign_cells(line, alignment.spans)
            is_sentence = len(phrases) == 1 < sum(map(bool, cells)) and not (has_numbers or is_header)
            rows.append(phrases if is_sentence else cells)
        elif len(words) == alignment.column_count and any(map(read_number, words)):
            rows.append(words)
        elif has_numbers:
            raise UserError(
                f"{name}, row {index + 1} has {len(words)} values for {alignment.column_count} columns, "
                "separated by spaces. Write n/a for a missing value, or save the table as CSV."
            )
        else:
            rows.append([line.strip()])
    return rows


def _find_words(line: str) -> list[Span]:
    """Return the spans of the words in `line`. A unit belongs to the name or number before it."""
    spans: list[Span] = []
    for match in _WORD.finditer(line):
        follows_number = (
            spans and match.start() == spans[-1].end + 1 and read_number(_get_text(line, spans[-1]))
        )
        if follows_number and len(match[0]) > 1 and parse_unit(match[0]):
            spans[-1] = Span(spans[-1].start, match.end())
        else:
            spans.append(Span(*match.span()))
    return spans


def _find_phrases(line: str) -> list[Span]:
    """Return the spans in `line` between runs of spaces. One space separates only numbers or quoted names."""
    spans: list[Span] = []
    was_closed = False
    for word in _find_words(line):
        is_closed = line[word.start] == '"' or bool(read_number(_get_text(line, word)))
        if spans and word.start == spans[-1].end + 1 and not (is_closed and was_closed):
            spans[-1], was_closed = Span(spans[-1].start, word.end), False
        else:
            spans.append(word)
            was_closed = is_closed
    return spans


def _find_header_index(lines: Sequence[str], column_count: int) -> int | None:
    """Return the index of the last of `lines` that could name `column_count` columns."""
    for index, line in reversed(list(enumerate(lines))):
        phrases, words = (_get_texts(line, find_cells(line)) for find_cells in (_find_phrases, _find_words))
        cells = phrases if len(phrases) > 1 else words
        is_label_row = not (any(map(read_number, cells)) or is_unit_row(cells) or is_rule_row(cells))
        if is_label_row and len(words) >= column_count:
            return None if _HEADER_SEPARATOR.search(line) else index
    return None


def _merge_spans(rows: list[list[Span]]) -> list[Span] | None:
    """Return the span that each column covers in `rows`, or None if two columns overlap."""
    spans = [
        Span(min(cell.start for cell in column), max(cell.end for cell in column))
        for column in zip(*rows, strict=True)
    ]
    has_padding = any(right.start > left.end + 1 for row in rows for left, right in pairwise(row))
    return spans if has_padding and all(left.end < right.start for left, right in pairwise(spans)) else None


def _assign_cells(line: str, columns: list[Span]) -> list[str]:
    """Return the text of `line` under each of `columns`, by the largest overlap or the smallest gap."""

    def compute_overlaps(cell: Span) -> list[int]:
        return [min(cell.end, column.end) - max(cell.start, column.start) for column in columns]

    texts: list[list[str]] = [[] for _ in columns]
    words = _find_words(line)
    for phrase in _find_phrases(line):
        is_shared = sum(overlap > 0 for overlap in compute_overlaps(phrase)) > 1
        for cell in (
            [word for word in words if phrase.start <= word.start < phrase.end] if is_shared else [phrase]
        ):
            overlaps = compute_overlaps(cell)
            texts[overlaps.index(max(overlaps))].append(_get_text(line, cell))
    # Two spaces, so that two numbers under one column cannot read as one with grouped digits.
    return [("  " if all(map(read_number, parts)) else " ").join(parts) for parts in texts]


def _get_text(line: str, span: Span) -> str:
    return line[span.start : span.end].strip('"')


def _get_texts(line: str, spans: list[Span]) -> list[str]:
    return [_get_text(line, span) for span in spans]
