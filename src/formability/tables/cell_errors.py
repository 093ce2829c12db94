"""Invalid cells: an error by default, or one message per row for callers that answer row by row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from formability.errors import UserError
from formability.tables.table import Table

# This many implausible values, if they are most of a column, point to a wrong unit and not to typing errors.
MIN_SYSTEMATIC_COUNT = 3
_collector: ContextVar[tuple[Table, np.ndarray] | None] = ContextVar("cell_errors", default=None)


@contextmanager
def collect_cell_errors(table: Table) -> Iterator[np.ndarray]:
    """Yield one message per row of `table`: its first invalid cell that is read in this context, or "".

    An invalid cell then reads as a blank, so the caller must withhold the result of each row with a message.
    """
    errors = np.full(len(table), "", dtype=object)
    token = _collector.set((table, errors))
    try:
        yield errors
    finally:
        _collector.reset(token)


def reject_cells(
    table: Table, is_invalid: np.ndarray, describe: Callable[[int], str], values: np.ndarray | None = None
) -> None:
    """Report the rows `is_invalid` of `table`, each with the message `describe(row_index)`.

    Outside `collect_cell_errors`, or if every row is invalid, the first raises a UserError. So it does if
    most of the column's `values` are invalid: the others are then likely to be in the wrong unit too.
    """
    rows = np.flatnonzero(is_invalid)
    if not len(rows):
        return
    is_systematic = len(rows) == len(table) or (
        values is not None and len(rows) >= MIN_SYSTEMATIC_COUNT and 2 * len(rows) > np.sum(~np.isnan(values))
    )
    collector = _collector.get()
    # A table that is derived by selecting or renaming columns shares the array of row numbers.
    if is_systematic or collector is None or collector[0].row_numbers is not table.row_numbers:
        raise UserError(describe(int(rows[0])))
    errors = collector[1]
    for row in rows[errors[rows] == ""].tolist():
        errors[row] = " ".join(describe(row).split())
