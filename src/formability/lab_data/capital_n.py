"""The header `N`: nitrogen in an analysis, but the hardening exponent in an export with capital headers."""

from dataclasses import replace

from formability.tables.layout import HEAD_ROWS
from formability.tables.notation import read_number
from formability.tables.table import Table

# Carbon steels hold under 0.03% nitrogen. Stainless steels hold more, and list these elements beside it.
N_VALUE_RANGE = (0.03, 0.7)
ELEMENTS = frozenset({"c", "mn", "si", "cr", "ni"})


def resolve_capital_n(table: Table) -> Table:
    """Return `table` with its column `N` renamed `n`, and a note, if only the hardening exponent fits it."""
    stems = {column.stem.casefold() for column in table.columns}
    columns = [column for column in table.columns if column.words in ("n", "n value", "n wert")]
    if [column.header for column in columns] != ["N"] or columns[0].unit or stems & ELEMENTS:
        return table
    numbers = filter(None, map(read_number, columns[0].text[:HEAD_ROWS].to_pylist()))
    values = sorted(min(number.values.values()) for number in numbers if not number.unit)
    if not values or not N_VALUE_RANGE[0] <= values[len(values) // 2] <= N_VALUE_RANGE[1]:
        return table
    return replace(
        table,
        columns=[replace(column, header="n") if column is columns[0] else column for column in table.columns],
        notes=(*table.notes, f'{table.name}: "N" is read as the n-value. For nitrogen, write "N (wt.%)".'),
    )
