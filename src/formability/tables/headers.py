"""Header normalisation, and parsing of the unit and direction in a header."""

import re
import unicodedata
from functools import lru_cache

from formability.tables.units import parse_unit

_BRACKETS = re.compile(r"[(\[{]\s*(?:in\s+)?([^()\[\]{}]*)[)\]}]")
# Without brackets, only spellings that cannot be an ordinary word count as a unit.
_BARE_UNIT = re.compile(
    r"(?:(?:[\s_,/-]+(?:in[\s_]+)?|(?-i:(?<=[a-z0-9])(?=[A-Z])))"
    r"(mpa|gpa|k?n[/_ ]?mm\^?2|kgf?[/_ ]?mm\^?2|ksi|psi|mm/mm|mm\^?2?|pct|percent|fraction|kn|lbf)"
    r"|[\s_,/]+((?-i:N))|[\s_,/]*(?:\bin\s+)?(%))\s*$",
    re.IGNORECASE,
)
# In "Elongation in 50 mm", mm belongs to the gauge length.
_GAUGE_LENGTH = re.compile(r"(?:^A|(?i:elong|dehnung).*?)[\s_]*\d{2,3}[\s_]*mm$")
_DIRECTIONS = {
    0: "0|00|l|rd|long|longitudinal|längs|laengs|langs|rolling|in rolling|parallel",
    45: "45|d|dd|diag|diagonal|diagonal to rolling",
    90: "90|t|td|q|trans|transv|transverse|quer|perpendicular|perpendicular to rolling|transverse to rolling",
}
DIRECTION_OF_WORD = {word: angle for angle, spellings in _DIRECTIONS.items() for word in spellings.split("|")}


@lru_cache(maxsize=4096)
def split_words(header: str) -> str:
    """Return the lower-case words and numbers of `header`, separated by single spaces."""
    normalised = unicodedata.normalize("NFKC", header.replace("º", "°")).casefold()
    return " ".join(re.findall(r"[^\W_]+", normalised))


@lru_cache(maxsize=4096)
def normalise_header(header: str) -> str:
    """Return `header` in lower case, without spaces or punctuation."""
    return split_words(header).replace(" ", "")


@lru_cache(maxsize=4096)
def split_unit(header: str) -> tuple[str, str | None]:
    """Return the name and the unit symbol (or None) of `header`.

    >>> split_unit("Rm (90°) [N/mm²]"), split_unit("elongation_pct"), split_unit("% Elongation")
    (('Rm (90°)', 'MPa'), ('elongation', '%'), ('Elongation', '%'))
    """
    header = unicodedata.normalize("NFKC", header.replace("º", "°")).strip()
    for bracket in reversed(list(_BRACKETS.finditer(header))):
        name = f"{header[: bracket.start()]} {header[bracket.end() :]}".strip()
        if name and (unit := parse_unit(bracket[1])):
            return name, unit
    if (suffix := _BARE_UNIT.search(header)) and suffix.start() > 0 and not _GAUGE_LENGTH.search(header):
        return header[: suffix.start()], parse_unit((suffix[1] or suffix[2] or suffix[3]).replace("_", "/"))
    if header.startswith("%") and len(header) > 1:
        return header[1:].strip(), "%"
    return header, None


def parse_direction(label: str) -> int | None:
    """Return the angle to the rolling direction, in degrees, for a `label` such as `L` or `90°`."""
    return DIRECTION_OF_WORD.get(re.sub(r" ?(deg|degrees?|direction)$", "", split_words(label)))
