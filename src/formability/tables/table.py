"""An input table: its unparsed cells and their locations in the source file."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formability.errors import UserError
from formability.tables.headers import normalise_header, split_unit, split_words

MAX_LISTED_HEADERS = 20


@dataclass(frozen=True, eq=False)
class TableColumn:
    """One column's header and unparsed values."""

    header: str
    values: pa.ChunkedArray  # text from a file; text or numbers from a frame
    unit_below: str | None = None  # from a row of units
    stored: np.ndarray | None = None  # the cells that a workbook holds as numbers, else NaN

    @property
    def unit(self) -> str | None:
        """The unit from the unit row, or else from the header."""
        return self.unit_below or split_unit(self.header)[1]

    @property
    def stem(self) -> str:
        """The header without its unit."""
        return split_unit(self.header)[0]

    @property
    def words(self) -> str:
        """The header as lower-case words."""
        return split_words(self.header)

    @property
    def title(self) -> str:
        """The header with its unit, for a table that has no row of units."""
        return self.header if self.unit == split_unit(self.header)[1] else f"{self.header} ({self.unit})"

    @cached_property
    def keys(self) -> tuple[str, str]:
        """The normalised header and title."""
        return normalise_header(self.header), normalise_header(self.title)

    @property
    def is_numeric(self) -> bool:
        """Whether `values` has a numeric Arrow type."""
        return pa.types.is_floating(self.values.type) or pa.types.is_integer(self.values.type)

    @property
    def text(self) -> pa.ChunkedArray:
        """The values as strings, empty where null."""
        return pc.fill_null(self.values.cast(pa.string()), "")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns, their source row numbers, and the detected file format."""

    name: str
    columns: list[TableColumn]
    row_numbers: np.ndarray  # as a spreadsheet shows them
    path: Path | None = None
    header_row: int | None = None
    preamble: tuple[tuple[str, ...], ...] = ()
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def headers(self) -> list[str]:
        """The header of each column."""
        return [column.header for column in self.columns]

    def format_location(self, row_index: int | None = None, cells: TableColumn | None = None) -> str:
        """Format `row_index` and the column `cells` for a message: `coils.xlsx, row 14, column "Rm"`."""
        row = f", row {self.row_numbers[row_index]}" if row_index is not None else ""
        return self.name + row + (f', column "{cells.header}"' if cells else "")

    def find_all(self, name: str) -> list[TableColumn]:
        """Return the columns that match `name` in any case and spacing, or else in another unit."""
        key, (stem, unit) = normalise_header(name), split_unit(name)
        matches = [column for column in self.columns if key in column.keys]
        # Case can carry meaning: t and T, n and N.
        exact = [column for column in matches if column.header == name]
        if exact and len(key) <= 2:
            return exact
        stem = normalise_header(stem)
        return matches or [
            c for c in self.columns if normalise_header(c.stem) == stem and (c.unit or not unit)
        ]

    def find(self, name: str) -> TableColumn | None:
        """Return the column that matches `name`, or None. Several matches raise a UserError."""
        return self.require_unique(self.find_all(name), name, "Rename or remove one of them.")

    def get_column(self, name: str) -> TableColumn:
        """Return the column that matches `name`. No match or several raise a UserError."""
        if column := self.find(name):
            return column
        raise self.build_missing_column_error(name, "Add it, or rename the column that holds it.")

    def require_unique(self, candidates: list[TableColumn], name: str, hint: str) -> TableColumn | None:
        """Return the only one of `candidates` for `name`, or None. Several raise a UserError with `hint`."""
        if len(candidates) > 1:
            description = " and ".join(
                f'"{c.header}" (column {self.columns.index(c) + 1})' for c in candidates
            )
            raise UserError(f"{self.name}: {description} could each be {name}. {hint}")
        return candidates[0] if candidates else None

    def build_missing_column_error(self, name: str, hint: str) -> UserError:
        """Return the error for the missing column `name`, listing the headers and ending with `hint`."""
        header_list = ", ".join(self.headers[:MAX_LISTED_HEADERS])
        ellipsis = ", ..." if len(self.columns) > MAX_LISTED_HEADERS else ""
        by_key = {normalise_header(header): header for header in self.headers}
        close = get_close_matches(normalise_header(name), by_key, n=1, cutoff=0.85)
        suggestion = f' The closest is "{by_key[close[0]]}".' if close else ""
        row_suffix = f" (row {self.header_row})" if self.header_row else ""
        listing = f"Its columns{row_suffix} are: {header_list}{ellipsis}.{suggestion}"
        return UserError(f'{self.name} has no column "{name}". {listing}\n{hint}')
