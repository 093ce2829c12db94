"""Headers that mention a hole-expansion result, with a qualifier such as a repeat number."""

import re

from formability.tables.headers import split_unit, split_words
from formability.tables.table import TableColumn

RATIO, ENGINEERING_STRAIN, STRAIN = "her", "engineering fracture strain", "fracture strain"
DIAMETERS = ("d0", "df")
# The header pattern of each quantity, by a name that `parse_header` recognises
_PATTERNS = {
    RATIO: r"h ?e ?r|hec|λ|lambda|^law|hole ?exp(ansion|anding)?( ratio| coefficient| limit)?"
    r"|loch ?aufweit[^\W\d]*|aufweit(ungs?)?verh[^\W\d]*|expansion (de|du) trou",
    ENGINEERING_STRAIN: r"(engineering|eng|nominal) (edge )?fracture strain",
    STRAIN: r"(true )?(edge )?fracture (true )?strain( true)?|(eps|ε) ?f",
    "df": r"d[fh]|final (hole )?diameter",
    "d0": r"d0|initial (hole )?diameter",
}
_METADATA = re.compile(
    r"\b(date|datum|time|id|(no|nr|number|nummer)$|count|anzahl|n|sd|std|stdev|stddev|dev|deviation|range|cv"
    r"|tol|tolerance|margin|factor|force|speed|predicted|estimated|report|comments?|notes?"
    r"|s$|σ|stabw|standardabweichung)\b"
)
REQUIREMENT = re.compile(r"\b(req|soll|erf|geforder|needed|spec\b|specifi|target|guarante)")
_MEAN = r"mean|avg|average|ave|mittel(wert)?|mw|ø|durchschnitt"
# A qualifier of only these words denotes a plain result. Any other may denote another edge or test.
_PLAIN = re.compile(
    rf"(\d{{1,2}}|[a-e]|(din ?)?(iso)?( ts)? ?16630|{_MEAN}|of|measured|gemessen|ist|actual|result|value|wert"
    r"|retest|test|(specimen|sample|probe|no|nr|rep|repeat|hole|versuch) ?[\da-e]| )*"
)
_STANDARD_DEVIATION = re.compile(r"s|σ|sd|std|(std?|standard) ?(dev|deviation)|stabw|standardabweichung")


def parse_result_header(column: TableColumn) -> tuple[str, str] | None:
    """Return the hole-expansion quantity that the header of `column` mentions, and its remaining words."""
    return parse_result_name(column.header)


def parse_result_name(header: str) -> tuple[str, str] | None:
    """Return the hole-expansion quantity that `header` mentions, and its remaining words.

    >>> parse_result_name("λ1 (%)"), parse_result_name("HER test date")
    (('her', '1'), None)
    """
    parsed = _split_header(header)
    return None if parsed is None or _METADATA.search(parsed[1]) else parsed


def is_plain_qualifier(qualifier: str) -> bool:
    """Return whether `qualifier` only numbers a repeat or names a mean, and so implies no other test."""
    return _PLAIN.fullmatch(qualifier) is not None


def is_mean_qualifier(qualifier: str) -> bool:
    """Return whether `qualifier` names the mean of a coil's repeats."""
    return is_plain_qualifier(qualifier) and re.search(rf"\b({_MEAN})\b", qualifier) is not None


def is_ratio_sd_header(header: str) -> bool:
    """Return whether `header` names the standard deviation of a coil's hole-expansion ratios."""
    parsed = _split_header(header)
    return parsed is not None and parsed[0] == RATIO and _STANDARD_DEVIATION.fullmatch(parsed[1]) is not None


def _split_header(header: str) -> tuple[str, str] | None:
    words = split_words(split_unit(header)[0])
    for name, pattern in _PATTERNS.items():
        regex = re.compile(rf"\b(?:{pattern})(?![^\W\d])")
        if regex.search(words):
            return name, " ".join(regex.sub("", words).split())
    return None
