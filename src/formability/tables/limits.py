"""Table size limits. Each is checked before the memory is allocated."""

from formability.errors import UserError

MAX_CSV_MB = 500
MAX_WORKBOOK_MB = 250  # unpacked
MAX_CERTIFICATE_MB = 10
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 40_000_000
MAX_WORKBOOK_CELLS = 4_000_000
MAX_WRITTEN_WORKBOOK_CELLS = 20_000_000
MAX_ALIGNED_CELLS = 10_000_000


def check_megabytes(name: str, size_bytes: int, limit_mb: int, hint: str = "Split it.") -> None:
    """Raise a UserError that ends with `hint` if `size_bytes` of file `name` exceeds `limit_mb`."""
    if size_bytes > limit_mb * 1e6:
        raise UserError(f"{name} holds {size_bytes / 1e6:,.0f} MB, and the limit is {limit_mb} MB. {hint}")


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    """Raise a UserError if table `name` has too many `rows` or `columns`, or more than `max_cells`."""
    for count, limit, dimension in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, max_cells, "cells"),
    ):
        if count > limit:
            raise UserError(f"{name} is past the limit of {limit:,} {dimension}. Split or trim it.")
