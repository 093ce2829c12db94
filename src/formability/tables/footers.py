"""Rows below the header that are not data: statistics, signatures, footnotes and page lines."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.tables.headers import split_words
from formability.tables.layout import Layout, is_rule_row
from formability.tables.notation import is_blank, read_number

MAX_FOOTER_ROWS = 60
MAX_TOTALLED_ROWS = 10_000
# Patterns are for both Python and RE2. A mean or total can stand anywhere; the other statistics accompany it.
_TOTAL = (
    r"(?:(?:grand|overall|sub) ?)?(?:totals?|sum|means?|averages?|avg)(?: values?)?|x̄|ø|"
    r"(?:zwischen|gesamt)?summe|gesamt(?:ergebnis|mittelwert)?|ergebnis|mittel(?:werte?)?|durchschnitt|"
    r"moyenne|promedio"
)
_STATISTIC = (
    rf"{_TOTAL}|median|min(?:imum)?|max(?:imum)?|count|range|sd|(?:std?|standard)\.? ?(?:dev|deviation)?|"
    r"variance|coefficient of variation|standardabweichung|stabw|anzahl|spannweite|[eé]cart[- ]type|"
    r"(?:spec(?:ification)?|soll)\.? ?(?:min|max|limits?)|(?:lower|upper)(?: spec)? limit|lsl|usl"
)
_COUNT = r"\d+ (?:rows?|records?|coils?|parts?|items?|tests?|specimens?|datensätze|zeilen|proben)\b"
_QUALIFIER = rf"(?:[ .:]*\(.*\)|,? n ?= ?\d+| (?:of|over|aus|all) .*|:? {_COUNT})?[ .:]*"
_SYMBOL = re.compile(r"[xsnν](?: ?\[%\])?")
_PAGE_LINE = (
    r"(?:^|\s)(?:page|seite) ?:? \d+ ?(?:of|von|/) ?\d+\b|"
    r"^[- ]*(?:page|seite) ?:? \d+[- ]*$|^[-=_ ]*(?:---|===|___)[-=_ ]*$"
)
_CLOSING = re.compile(
    r"(?:\w+ed|drawn|written|geprüft|freigegeben|erstellt|gedruckt) (?:by|on|von|am|durch)\b|"
    r"(?:signature|unterschrift|end of (?:the )?(?:report|list|data|file|table|test))\b|"
    r"(?:signed|approved|checked|released|printed|date|operator|inspector|tester|notes?|remarks?|comments?|"
    r"source|legend|geprüft|prüfer|freigabe|datum|hinweis|bemerkung(?:en)?)(?:$| ?:)|"
    rf"\(?{_COUNT}|[#*]+\)? |```|\d\) |[^:]+:$"
)
_SECTION_TITLE = re.compile(
    r"(summary|statistics?|notes?|remarks?|legend|statistik|zusammenfassung|legende) ?:?"
)
_SPECIMEN_HEADER = re.compile(r"\b(specimen|sample|probe|test|repeat|hole|versuch|no|nr)\b")
_UNEVALUATED = re.compile(r"=.*|#[A-Z/0]+[!?]")


def find_footer_rows(rows: np.ndarray, texts: Sequence[pa.ChunkedArray], layout: Layout) -> list[int]:
    """Return those of the non-empty `rows` of the columns `texts`, in `layout`, that are not data."""
    inner = {*_find_page_lines(texts, layout), *_find_subtotals(texts, layout)}
    return sorted(inner | set(_find_trailing_rows(rows, texts, layout, inner)))


def _get_cells(texts: Sequence[pa.ChunkedArray], row: int) -> list[str]:
    return [text[int(row)].as_py().strip() for text in texts]


def _is_label(cell: str) -> bool:
    return not (is_blank(cell) or read_number(cell) or _UNEVALUATED.fullmatch(cell))


def _is_statistic(label: str) -> bool:
    return bool(re.fullmatch(f"(?:{_STATISTIC}){_QUALIFIER}", label.casefold()))


def _find_page_lines(texts: Sequence[pa.ChunkedArray], layout: Layout) -> list[int]:
    """Return the rows that are a page number or a rule, wherever they stand."""
    # Such a row lacks a number in the first or last numeric column, which leaves few rows to search.
    indices = sorted(layout.number_columns & set(range(len(texts)))) or [0]
    is_candidate = np.zeros(len(texts[0]), dtype=bool)
    for index in {indices[0], indices[-1]}:
        is_candidate |= ~pc.match_substring_regex(texts[index], r"^ *-?\d").to_numpy()
    rows = np.flatnonzero(is_candidate)
    lines = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*(text.take(rows) for text in texts), " "))
    matches = rows[pc.match_substring_regex(lines, _PAGE_LINE, ignore_case=True).to_numpy()]
    return [row for row in matches.tolist() if not _has_measurement(_get_cells(texts, row), layout)]


def _has_measurement(cells: list[str], layout: Layout) -> bool:
    """Return whether `cells` have a number in a numeric column of `layout`, other than a page number."""
    remainder = re.sub(_PAGE_LINE, "", " ".join(filter(None, cells)), flags=re.IGNORECASE)
    return _compute_numeric_share(cells, layout) > 0 and any(map(read_number, remainder.split()))


def _compute_numeric_share(cells: list[str], layout: Layout) -> float:
    """Return the share of the numeric columns of `layout` in which `cells` have a number."""
    count = sum(bool(read_number(cells[index])) for index in layout.number_columns if index < len(cells))
    return count / max(len(layout.number_columns), 1)


def _find_subtotals(texts: Sequence[pa.ChunkedArray], layout: Layout) -> list[int]:
    """Return the rows that are a mean or total of the rows above them, and the statistics next to those."""
    found: set[int] = set()
    for column, text in enumerate(texts):
        header = layout.headers[column] if column < len(layout.headers) else ""
        is_specimen = bool(_SPECIMEN_HEADER.search(split_words(header)))
        if column and column in layout.number_columns and not is_specimen:
            continue
        pattern = rf"^\s*(?:.+ )?(?:{_TOTAL})(?:[ .:,(].*)?$"
        for row in np.flatnonzero(
            pc.match_substring_regex(text, pattern, ignore_case=True).to_numpy()
        ).tolist():
            cells, above = _get_cells(texts, row), _get_cells(texts, max(row - 1, 0))
            # Excel's subtotals are named after their group: "DC04 Average".
            label = cells[column].removeprefix(f"{above[column]} ").removesuffix(f" {above[column]}")
            left = zip(cells[:column], above, strict=False)
            is_continuation = all(not cell or (is_specimen and cell == upper) for cell, upper in left)
            if len(text) > 1 and is_continuation and _is_statistic(label):
                found.add(row)
                for step in (-1, 1):
                    other = row + step
                    while (
                        0 < other < len(text)
                        and other not in found
                        and _is_statistic(text[other].as_py().strip())
                    ):
                        found.add(other)
                        other += step
    return sorted(found)


def _find_trailing_rows(
    rows: np.ndarray, texts: Sequence[pa.ChunkedArray], layout: Layout, inner: set[int]
) -> list[int]:
    """Return the trailing `rows` that are not data, given the `inner` ones. A row with only an id is data."""
    footer: list[int] = []
    remarks: list[int] = []  # Footers only below an empty row or another footer row
    symbol_count = 0  # One row named x or s may be a coil; several are statistics.
    first_cells = [cell for cell in _get_cells(texts, rows[0]) if cell] if len(rows) else []
    for position in range(len(rows) - 1, max(len(rows) - 1 - MAX_FOOTER_ROWS, 0), -1):
        row, has_gap = int(rows[position]), rows[position - 1] < rows[position] - 1
        cells = _get_cells(texts, row)
        filled = [cell for cell in cells if cell] or [""]
        share = _compute_numeric_share(cells, layout)
        if has_gap and len(filled) == 1 and _SECTION_TITLE.fullmatch(filled[0].casefold()):
            footer, remarks = rows[position:].tolist(), []
        elif row in inner or _is_summary_row(cells, rows[:position], row, texts):
            footer, remarks = [*footer, *remarks, row], []
        elif share < 0.5 or len(filled) == 1:
            # In a table of text, such as parts and their files, only its form tells a footer from a row.
            is_short = has_gap or len(filled) < len(first_cells)
            is_irregular = (is_short and not share) or ":" in filled[0] or len(filled) == 1
            if (is_irregular and _CLOSING.match(filled[0].casefold())) or _is_filler_row(filled):
                footer, remarks = [*footer, *remarks, row], []
            elif len(texts) > 1 and _is_remark(filled, first_cells[0]):
                remarks.append(row)
            elif layout.number_columns and len(texts) > 1:
                remarks = []
            else:
                break
        elif _SYMBOL.fullmatch(filled[0]) and _is_first_occurrence(filled[0], row, texts):
            remarks.append(row)
            symbol_count += 1
            has_gap = has_gap or symbol_count > 1
        elif share < 1:  # An incomplete row is data, unless a section title stands above it.
            remarks = []
        else:
            break
        if has_gap:
            footer, remarks = footer + remarks, []
    return footer


def _is_filler_row(filled: list[str]) -> bool:
    """Return whether the cells `filled` are a rule, or the formulas of a template's unused row."""
    return is_rule_row(filled) or all(map(_UNEVALUATED.fullmatch, filled))


def _is_remark(filled: list[str], first_id: str) -> bool:
    """Return whether the cells `filled` are a sentence, or a person's name where ids are like `first_id`."""
    word_count = len(filled[0].split())
    is_name = word_count == 2 and " " not in first_id and not re.search(r"\d", filled[0])
    return len(filled) == 1 and _is_label(filled[0]) and (word_count > 2 or is_name)


def _is_summary_row(
    cells: list[str], rows_above: np.ndarray, row: int, texts: Sequence[pa.ChunkedArray]
) -> bool:
    """Return whether `cells`, at `row` of `texts`, are a statistic of `rows_above`."""
    filled = [cell for cell in cells if cell]
    if not (labels := list(filter(_is_label, filled))):
        return _is_unlabelled_total(cells, rows_above, texts)
    if not _is_statistic(labels[0]):
        return False
    # `Max` may also be an operator, but then the row has an id or the name occurs in an earlier row.
    is_edge = labels[0] == filled[0] or labels == [filled[-1]]
    is_alone = len(labels) == 1 or bool(re.fullmatch(f"(?:{_TOTAL}){_QUALIFIER}", labels[0].casefold()))
    return is_edge and is_alone and _is_first_occurrence(labels[0], row, texts)


def _is_first_occurrence(label: str, row: int, texts: Sequence[pa.ChunkedArray]) -> bool:
    text = next(text for text in texts if text[row].as_py().strip() == label)
    return not pc.any(pc.equal(text.slice(0, row), label)).as_py()


def _is_unlabelled_total(cells: list[str], rows_above: np.ndarray, texts: Sequence[pa.ChunkedArray]) -> bool:
    """Return whether `cells` lack the id that all `rows_above` have, and hold their sums or means."""
    if not 2 <= len(rows_above) <= MAX_TOTALLED_ROWS:
        return False
    id_index = next(index for index, cell in enumerate(_get_cells(texts, rows_above[0])) if cell)
    has_id = np.trim_zeros(pc.not_equal(texts[id_index].take(rows_above), "").to_numpy(), "b")
    if cells[id_index] or len(has_id) < 2 or not has_id.all():
        return False
    rows_above = rows_above[: len(has_id)]  # Without other unlabelled totals
    match_count = 0
    for cell, text in zip(cells, texts, strict=True):
        if number := read_number(cell):
            above = filter(None, map(read_number, text.take(rows_above).to_pylist()))
            values = [min(each.values.values(), key=abs) for each in above] or [np.nan]
            decimals = re.search(r"[.,](\d+)", cell)
            tolerance = 0.501 * 10.0 ** -min(len(decimals[1]) if decimals else 0, 9)
            errors = np.subtract([np.sum(values), np.mean(values)], min(number.values.values(), key=abs))
            if not (np.abs(errors) <= tolerance).any():
                return False
            match_count += len(set(values)) > 1
    return match_count > 1  # One column could match by chance.
