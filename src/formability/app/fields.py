"""Form fields, their numbers, and errors that name them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import isfinite

from formability.errors import UserError

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
UNITS_WITH_THOUSANDS = ("MPa", "kN")  # In these, both readings of 1,200 are plausible.


class FieldError(UserError):
    """An error in the form field `field_name`."""

    def __init__(self, field_name: str, message: str) -> None:
        super().__init__(message)
        self.field_name = field_name


@dataclass(frozen=True)
class Field:
    """One input of a form. It takes a number, unless `is_text` is set."""

    name: str
    label: str
    unit: str = ""
    example: str = ""
    is_text: bool = False
    choices: Sequence[str] = ()

    def read_value(self, values: Mapping[str, str]) -> str | float | None:
        """Return this field's entry in `values`, or None if it is blank."""
        return (values.get(self.name, "").strip() or None) if self.is_text else self.read_number(values)

    def read_number(self, values: Mapping[str, str]) -> float | None:
        """Return this field's number in `values`, or None if it is blank. A comma is a decimal mark.

        >>> Field("r", "Radius", "mm").read_number({"r": "3,875 mm"})
        3.875
        """
        if not (typed := values.get(self.name, "").strip()):
            return None
        text = typed.removesuffix(self.unit).strip().replace("−", "-")
        if not _NUMBER.fullmatch(text) or not isfinite(value := float(text.replace(",", "."))):
            raise self.build_error(f'"{typed[:40]}" is not a number. Type digits, with one decimal mark.')
        if self.unit in UNITS_WITH_THOUSANDS and _GROUPED_THOUSANDS.fullmatch(text):
            raise self.build_error(
                f"{text} could be {value:g} or {1000 * value:g} {self.unit}. Type it without a thousands "
                "separator, and with at most two decimals."
            )
        return value

    def read_positive_number(self, values: Mapping[str, str]) -> float | None:
        """Return `read_number` of `values`, which must be above 0."""
        if (value := self.read_number(values)) is not None and value <= 0:
            raise self.build_error(f"the value must be above 0; got {value:g}.")
        return value

    def build_error(self, message: str) -> FieldError:
        """Return an error that marks this field, with its label before `message`."""
        return FieldError(self.name, f"{self.label}: {message}")


@contextmanager
def locate_field_errors(table_name: str, fields: Mapping[str, Field]) -> Iterator[None]:
    """Convert an error in a column of the typed table `table_name` to one in `fields`, keyed by header."""
    try:
        yield
    except UserError as error:
        match = re.match(rf'{re.escape(table_name)}(?:, row \d+)?, column "(.+?)":? (.*)', str(error), re.S)
        if not match or match[1] not in fields:
            raise
        message = replace_headers(match[2], fields)
        message = re.sub(r", or if the column is in another unit.*", ".", message)
        raise fields[match[1]].build_error(message) from None


def replace_headers(text: str, fields: Mapping[str, Field]) -> str:
    """Return `text` with the label of each of `fields` in place of its header, unless that is one word."""
    headers = sorted((header for header in fields if not header.isalnum()), key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, headers))})(?!\w)"
    return re.sub(pattern, lambda match: fields[match[1]].label, text) if headers else text
