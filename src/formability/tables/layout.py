"""Detection of a table's header among titles, unit rows and subheaders."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np

from formability.errors import UserError
from formability.tables.headers import parse_direction, split_unit, split_words
from formability.tables.notation import is_blank, read_number
from formability.tables.units import parse_unit

HEAD_ROWS = 400
LONG_RECORD_ROWS = 100
MAX_HEADING_ROWS = 12
_REPEAT_LABEL = re.compile(
    r"(?:#|(?:no|nr|test|specimen|sample|probe|hole|versuch)\.? ?)?(\d{1,2})\.?", re.IGNORECASE
)
_MEAN_LABEL = re.compile(
    r"mean|average|avg\.?|mittel(wert)?|mw|ø|sd|std\.?( dev\.?)?|min\.?|max\.?", re.IGNORECASE
)

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """Zero-based row indices of the header and the body, and the properties of each column."""

    header_index: int
    body_index: int
    headers: list[str]
    units: list[str | None]
    number_columns: frozenset[int]
    heading_rows: list[Row]  # The text rows above the body, which a printed report repeats on each page


def find_layout(name: str, head: Sequence[Row], header_row: int | None) -> Layout:
    """Return the layout of table `name` from its first rows, `head`.

    Unless the one-based `header_row` is given, the header is the text row above the first numeric row that
    labels the most numeric columns.
    """
    filled = [index for index, row in enumerate(head) if any(cell.strip() for cell in row)]
    if not filled:
        raise UserError(f"{name} is empty. Export it again.")
    numbers = [{i for i, cell in enumerate(row) if read_number(cell)} for row in head]
    counts = Counter(i for row in numbers[header_row or 0 :] for i in row)
    number_columns = frozenset(i for i, count in counts.items() if count >= 0.4 * max(counts.values()))
    if header_row is None:
        index = _find_header_index(name, head, filled, numbers, number_columns)
    elif (index := header_row - 1) not in filled:
        raise UserError(f"{name}, row {header_row} is empty, so it is not the header. Name another row.")

    headers = [" ".join(cell.split()) for cell in head[index]]
    units: list[str | None] = []
    body = index + 1
    for below in (i for i in filled if i > index):
        has_directions = not numbers[below] and _is_direction_row(head[below], number_columns)
        if has_directions or _is_subheader_row(headers, head[below]):
            headers = _join_subheaders(headers, head[below])
        elif not units and is_unit_row(head[below]):
            units = [None if is_blank(c) else parse_unit(c) or c.strip("()[] ") for c in head[below]]
        elif not is_rule_row(head[below]):
            break
        body = below + 1
    # A label merged over two header rows is stored in the upper one.
    if index and len(above := head[index - 1]) == len(headers) and sum(map(bool, above)) > 1:
        headers = [header or upper.strip() for header, upper in zip(headers, above, strict=True)]
    if headers:
        headers[0] = headers[0].removeprefix("# ")
    heading_rows = [head[i] for i in filled if i < body and (i > index or not numbers[i])]
    return Layout(index, body, headers, units, number_columns, heading_rows[-MAX_HEADING_ROWS:])


def _find_header_index(
    name: str, head: Sequence[Row], filled: list[int], numbers: list[set[int]], number_columns: frozenset[int]
) -> int:
    def get_labels(index: int) -> dict[int, str]:
        cells = enumerate(head[index])
        return {i: cell for i, cell in cells if not is_blank(cell) and i not in numbers[index]}

    if not number_columns:
        return max(filled, key=lambda index: len(get_labels(index)))
    best, best_score = None, (0, 0)
    half = len(number_columns) / 2
    for index in filled[_count_summary_rows(head, filled, numbers, number_columns) :]:
        row = head[index]
        if len(numbers[index] & number_columns) > half:
            if best_score[0] > half:
                break
        elif not is_unit_row(row) and not _is_direction_row(row, number_columns):
            named = get_labels(index)
            # Distinct labels, so that a row of "not tested" is not a header.
            score = (len({named[i] for i in number_columns & named.keys()}), len(set(named.values())))
            below = head[index + 1] if index + 1 < len(head) else ()
            if _is_direction_row(below, number_columns) or _is_subheader_row(row, below):
                score = (len(number_columns), len(row))
            # In a tie, prefer the later row only after an empty row: directly below a header, it is data.
            has_gap = best is not None and not set(range(best, index)) <= set(filled)
            if score > best_score or (score == best_score and has_gap):
                best, best_score = index, score
    first_numbers = next(i for i in filled if numbers[i] & number_columns)
    if best is None or (best > first_numbers and best_score[0] <= half):
        raise UserError(
            f"{name} has no row of column names above its numbers. Add one, or name it with --header-row "
            "(header_row in params.yaml)."
        )
    return best


def _count_summary_rows(
    head: Sequence[Row], filled: list[int], numbers: list[set[int]], number_columns: frozenset[int]
) -> int:
    """Return the number of non-empty rows in a summary table that precedes a long record in `head`."""
    data = [index for index in filled if numbers[index] >= number_columns]
    gaps = [index for before, index in pairwise(filled) if index > before + 1]
    for index in gaps if len(data) > LONG_RECORD_ROWS else ():
        above = [row for row in data if row < index]
        names = {split_words(head[index][i]) for i in number_columns if i < len(head[index])} - {""}
        is_new = all(head[index] != head[row] for row in filled if row < index)
        is_header = not numbers[index] and len(names) == len(number_columns) > 1 and is_new
        if is_header and above and 20 * len(above) < len(data):
            return filled.index(index)
    return 0


def is_rule_row(row: Row) -> bool:
    """Return whether `row` is a horizontal rule, such as `-----` or `=====`."""
    return bool(re.fullmatch(r"[-=_:+ ]*(---|===|___)[-=_:+ ]*", " ".join(row)))


def is_unit_row(row: Row) -> bool:
    """Return whether `row` holds the units of the columns."""
    if {cell.strip() for cell in row} - {""} in ({"-"}, {"–"}):
        return True
    cells = [cell.strip() for cell in row if not is_blank(cell)]
    units = [cell for cell in cells if parse_unit(cell) or re.fullmatch(r"\(.*\)|\[.*\]", cell)]
    # Some units double as column names: n, m, s, true strain.
    if len(units) < len(cells):
        units = [cell for cell in units if parse_unit(cell) != "true strain" or cell[0] in "(["]
    is_unambiguous = any(len(cell) > 1 or cell == "%" for cell in units)
    return is_unambiguous and 2 * len(units) >= len(cells) and not any(read_number(cell) for cell in cells)


def _is_direction_row(row: Row, number_columns: frozenset[int]) -> bool:
    cells = [row[i] for i in number_columns if i < len(row) and row[i].strip()]
    directions = [parse_direction(cell) for cell in cells if not read_number(cell)]
    known = [direction for direction in directions if direction is not None]
    return len(known) > len(set(known)) > 1 and len(known) >= 0.7 * len(cells)


def _is_subheader_row(headers: Row, row: Row) -> bool:
    """Return whether `row` only divides merged `headers` into repeats (1, 2, 3, mean) or directions."""
    groups: list[list[str]] = [[]]
    for header, cell in zip_longest(headers, row, fillvalue=""):
        if header.strip():
            groups.append([])
        if cell.strip():
            groups[-1].append(cell.strip())
    divided = [cells for cells in groups[1:] if len(cells) > 1]
    units = [cells[0] for cells in groups if len(cells) == 1]
    return (
        bool(divided)
        and not groups[0]
        and all(map(_is_subheader_group, divided))
        and all(map(parse_unit, units))
    )


def _is_subheader_group(cells: list[str]) -> bool:
    labels = [cell for cell in cells if not _MEAN_LABEL.fullmatch(cell)]
    repeats = [match and int(match[1]) for match in map(_REPEAT_LABEL.fullmatch, labels)]
    directions = set(map(parse_direction, labels)) - {None}
    return len(labels) > 1 and (repeats == list(range(1, len(labels) + 1)) or len(directions) == len(labels))


def _join_subheaders(headers: list[str], row: Row) -> list[str]:
    """Join `headers` with the labels in `row`: `Rm` over `0°` and `90°` gives `Rm 0°` and `Rm 90°`."""
    joined, merged_header = [], ""
    for header, below in zip_longest(headers, map(str.strip, row), fillvalue=""):
        is_direction, repeat = parse_direction(below) is not None, _REPEAT_LABEL.fullmatch(below)
        merged_header = header or (
            merged_header if is_direction or repeat or _MEAN_LABEL.fullmatch(below) else ""
        )
        stem, unit = split_unit(merged_header)
        if not (is_direction or repeat) and parse_unit(below) and not unit:
            below, unit = "", parse_unit(below)
        joined.append(f"{stem} {repeat[1] if repeat else below}".strip() + (f" ({unit})" if unit else ""))
    return joined


def format_row_numbers(numbers: Sequence[int] | np.ndarray, max_count: int = 8) -> str:
    """Format at most `max_count` of the row `numbers` for a message.

    >>> format_row_numbers([3]), format_row_numbers(range(1, 12), max_count=3)
    ('row 3', 'rows 1, 2, 3 and 8 more')
    """
    more = f" and {len(numbers) - max_count:,} more" if len(numbers) > max_count else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(str(number) for number in numbers[:max_count])}{more}"
