"""Comparison keys for grades, suppliers and other labels, whatever their spelling."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from formability.tables.headers import normalise_header
from formability.tables.notation import is_blank

# Metallic coatings (EN 10346, EN 10152, VDA 239-100), with an optional mass and surface quality after them.
_COATING_CODE = r"(?:z[aefmn]?|a[sz]|g[ai]|eg|hdg|uc)"
_COATING = re.compile(rf"(?:[\s+_/-]+{_COATING_CODE}|(?<=\d)(?:gi|ga|eg))(?:\s*\d.*|[\s+_/-].*)?$")


def normalise_grade(grade: str) -> str:
    """Return `grade` without case, spacing, punctuation and coating suffix.

    A delivery condition, such as +N or +C, changes the steel and is kept.

    >>> [normalise_grade(grade) for grade in ("HX 340 LAD+Z100MB", "dp-600 GI", "DC01+C390")]
    ['hx340lad', 'dp600', 'dc01c390']
    """
    return normalise_header(_COATING.sub("", grade.strip().casefold()))


def normalise_label(label: str, quantity: str = "") -> str:
    """Return the comparison key of `label`. Only for the `quantity` grade or supplier is punctuation lost."""
    if quantity == "grade":
        return normalise_grade(label)
    if quantity == "supplier":
        return normalise_header(label)
    return _fold_case_and_spacing(unicodedata.normalize("NFKC", label)).removesuffix(".")


def _fold_case_and_spacing(label: str) -> str:
    return "".join(label.casefold().split())


def resolve_aliases(labels: Iterable[str], quantity: str, aliases: Mapping[str, str]) -> list[str]:
    """Return `labels` of `quantity`, with each key of `aliases` replaced by its value.

    >>> resolve_aliases(["st 14+ZE", "DP600"], "grade", {"St14": "DC04"})
    ['DC04', 'DP600']
    """
    names = {normalise_label(alias, quantity): name for alias, name in aliases.items()}
    return [label and names.get(normalise_label(label, quantity), label) for label in labels]


def match_labels(
    labels: list[str], quantity: str, categories: list[str], aliases: Mapping[str, str]
) -> list[str | None]:
    """Return one spelling for all `labels` of `quantity` that are equal under `aliases`; None for a blank.

    The spelling is that in `categories`, or else the first; for a grade the shortest, which has no coating.
    """
    # A stored model may have categories that share a key, such as DC04 and DC04+ZE. Each keeps its rows.
    exact = {_fold_case_and_spacing(category): category for category in categories}
    resolved = resolve_aliases(labels, quantity, aliases)
    spellings: dict[str, str] = {}
    for names in (categories, resolved):
        for name in sorted(names, key=len) if quantity == "grade" else names:
            spellings.setdefault(normalise_label(name, quantity), name)

    def match_label(label: str, name: str) -> str | None:
        key = normalise_label(name, quantity)
        # "none" is a value of a label such as the coating or the lubricant.
        is_missing = not key or (is_blank(name) and (key != "none" or quantity in ("grade", "supplier")))
        return exact.get(_fold_case_and_spacing(label)) or (None if is_missing else spellings[key])

    return list(map(match_label, labels, resolved, strict=True))
