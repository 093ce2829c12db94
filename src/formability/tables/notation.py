"""Number parsing with either decimal mark, digit grouping and a unit suffix."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from formability.tables.units import parse_unit

# Excel writes #DIV/0! for the mean of repeats that are all blank.
NO_VALUE = (
    *("", "-", "--", "---", "–", "—", "n/a", "n.a.", "k.a.", "na"),
    *("#n/a", "#nv", "#div/0!", "nan", "null", "none"),
)
# By censoring code: `>120`, `≥ 120` or `120+`, and `<10`. The two groups of each hold the number.
CENSORING_PATTERNS = {
    1: r"^\s*(?:(?:>=?|[≥≧＞])\s*([+-]?[.,]?\d.*)|(\d[\d.,]*\s*%?)\s*\+\s*)$",
    -1: r"^\s*(?:<=?|[≤≦＜])\s*([+-]?[.,]?\d)(.*)$",
}
_NUMBER = re.compile(r"([+-]?)((?:\d[\d.,' ]*)?[.,]?\d[.,]?)(e[+-]?\d+)?\s*(.*)", re.IGNORECASE | re.ASCII)
_PATTERN_BY_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?"),
}
_HOMOGLYPHS = str.maketrans("−–’", "--'")


class ParsedNumber(NamedTuple):
    """A number's value under each decimal mark that its text permits."""

    values: dict[str, float]
    unit: str | None

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the text permits only one."""
        return next(iter(self.values)) if len(self.values) == 1 else None

    @property
    def ambiguous(self) -> bool:
        """Whether the value depends on the decimal mark."""
        return len(set(self.values.values())) > 1


@lru_cache(maxsize=65536)
def read_number(cell: str) -> ParsedNumber | None:
    """Parse `cell` as a number, or return None if it is not one.

    >>> read_number("12,5 %").values, read_number("1.234").values
    ({',': 12.5}, {'.': 1.234, ',': 1234.0})
    """
    if len(cell) > 60:
        return None
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).translate(_HOMOGLYPHS).strip("\"' \t"))
    if not match:
        return None
    sign, digits, exponent, suffix = match.groups(default="")
    unit = parse_unit(suffix) if suffix else None
    if suffix and unit in (None, "fraction", "°"):
        return None
    values = {
        mark: float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent)
        for mark, pattern in _PATTERN_BY_DECIMAL_MARK.items()
        if pattern.fullmatch(digits) and not (exponent and re.search(rf"[^\d{mark}]", digits))
    }
    return ParsedNumber(values, unit) if values else None


def is_blank(cell: str) -> bool:
    """Return whether `cell` is empty or a missing-value marker such as `n/a`."""
    return cell.strip().lower() in NO_VALUE


def detect_decimal_mark(cells: Iterable[str], *, points_are_decimal: bool) -> str | None:
    """Return the decimal mark of `cells`, or None if it is ambiguous.

    With `points_are_decimal`, 1.234 alone implies a decimal point.
    """
    marks: Counter[str | None] = Counter()
    has_ambiguous_point = False
    for cell in cells:
        if ("." in cell or "," in cell) and (number := read_number(cell)):
            marks[number.mark] += 1
            has_ambiguous_point |= number.ambiguous and "." in cell
    # A few ids or version numbers may look like the other notation.
    for mark, other in (".,", ",."):
        if marks[mark] > 4 * marks[other]:
            return mark
    return "." if points_are_decimal and has_ambiguous_point and not marks[","] else None
