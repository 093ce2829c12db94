"""What python-calamine does not report of a sheet: number formats, hidden rows, and its size in advance."""

import re
from dataclasses import dataclass, field

from formability.tables import limits

PERCENT = "%"
BUILTIN_PERCENT_FORMATS = {9: "0%", 10: "0.00%"}

type Position = tuple[int, int]  # Zero-based row and column


@dataclass
class SheetMetadata:
    """The properties of the sheet described by `location`. All indices are zero-based."""

    location: str
    formats: dict[Position, str] = field(default_factory=dict)  # Results of `classify_number_format`
    hidden_rows: list[range] = field(default_factory=list)
    unevaluated_formulas: dict[Position, str] = field(default_factory=dict)
    merged_ranges: list[tuple[Position, Position]] = field(default_factory=list)  # Inclusive
    has_merged_ranges: bool = False  # True for ODS, of which calamine reports none
    row_count: int = 0
    column_count: int = 0

    def include_cell(self, row: int, column: int) -> None:
        """Extend the sheet to a value at `row` and `column`. Raise a UserError past the size limits.

        Calamine allocates the whole rectangle, so one stray cell could exhaust the memory.
        """
        self.row_count, self.column_count = max(self.row_count, row + 1), max(self.column_count, column + 1)
        limits.check_shape(self.location, self.row_count, self.column_count, limits.MAX_WORKBOOK_CELLS)


def classify_number_format(code: str) -> str | None:
    """Return PERCENT or the zero padding of the format `code`, or None if it changes no meaning.

    >>> [classify_number_format(code) for code in ("0.0%", '0.0"%"', "000", "0.00")]
    ['%', None, '000', None]
    """
    code = re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)
    return PERCENT if PERCENT in code else code if re.fullmatch("00+", code) else None


def format_sheet_location(file_name: str, title: str) -> str:
    """Format the sheet `title` of `file_name` for a message."""
    return f'{file_name}, sheet "{title}",'
