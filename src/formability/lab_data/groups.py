"""Row ids, and the groups of rows that stay on one side of every split."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from formability.errors import UserError
from formability.lab_data.predicted_ratios import drop_provenance
from formability.tables.cells import find_blank_cells
from formability.tables.headers import split_unit, split_words
from formability.tables.notation import is_blank
from formability.tables.numbers import strip_text
from formability.tables.table import Table, TableColumn

MIN_ROWS = 20
MIN_GROUPS = 5
_NUMBER_SUFFIX = "( ?(id|no|nr|number|nummer|name))"
# A coil id has priority: rows with distinct specimen ids may be replicates of one coil.
_ID_NAMES = (
    rf"(coil|bund|ring|spule|bobine)({_NUMBER_SUFFIX}| ?(code|ref|num|ident))?|band{_NUMBER_SUFFIX}"
    r"|(id|no|nr|n)( de)? (coil|bobine)",
    rf"id|(panel|design|case){_NUMBER_SUFFIX}?",
    rf"(sample|specimen|test ?piece|probe|proben|test){_NUMBER_SUFFIX}?",
    r".+(?<!val)(?<!gr)(?<!m)(?<!sol) ?id",
)
# In order of preference. English, German, French, Italian, Spanish, Portuguese, Polish and Czech.
_HEAT_WORDS = ("heat|schmelzen?|schmelz", "melt|cast|chargen?|coul[ée]e|colata|colada|corrida|wytopu?|tavba")
_LOT_WORDS = "batch|lot|los|series|serie"
_NUMBER_WORDS = "id|no|nr|n|num|number|nummer|name|code|ref"


def is_heat_header(header: str) -> bool:
    """Return whether `header` names a heat of steel.

    >>> is_heat_header("Schmelzen-Nr."), is_heat_header("Heat / cast no"), is_heat_header("Heat treatment")
    (True, True, False)
    """
    return any(_is_identifier(header, nouns) for nouns in _HEAT_WORDS)


def is_coil_header(header: str) -> bool:
    """Return whether `header` names a coil, as opposed to a specimen or a row."""
    return re.fullmatch(_ID_NAMES[0], split_words(header)) is not None


def find_heat_cells(table: Table) -> TableColumn | None:
    """Return the column of `table` that names each row's heat, if there is one."""
    return next(filter(None, (_find_identifier(table, nouns, 1) for nouns in _HEAT_WORDS)), None)


def find_lot_cells(table: Table) -> TableColumn | None:
    """Return the lot, batch or series column of `table`, if it has enough labels to split by."""
    return _find_identifier(table, _LOT_WORDS, MIN_GROUPS)


def _is_identifier(header: str, nouns: str) -> bool:
    synonyms = "|".join((*_HEAT_WORDS, _LOT_WORDS))
    pattern = rf"((mill|steel|supplier|{_NUMBER_WORDS}) (de )?)?({nouns})( ?({_NUMBER_WORDS}|{synonyms}))*"
    return re.fullmatch(pattern, split_words(header)) is not None and split_unit(header)[1] is None


def _find_identifier(table: Table, nouns: str, min_label_count: int) -> TableColumn | None:
    for column in table.columns:
        if _is_identifier(column.header, nouns) and column.unit is None:
            labels = strip_text(column).unique().to_pylist()
            if sum(not is_blank(label) for label in labels) >= min_label_count:
                return column
    return None


def find_id_column(table: Table, name: str | None = None) -> TableColumn | None:
    """Return the column `name` of `table`, or by default its detected id column, or None."""
    if name:
        return table.get_column(name)
    columns = drop_provenance(table).columns
    for pattern in _ID_NAMES:
        candidates = [column for column in columns if re.fullmatch(pattern, column.words)]
        candidates = [column for column in candidates if not is_heat_header(column.header)]
        counts = {column: pc.count_distinct(column.text).as_py() for column in candidates}
        # A supplier id or a replicate number has few distinct values, and does not identify a row.
        best = max(counts, key=counts.__getitem__, default=None)
        if best and (pattern == _ID_NAMES[0] or 4 * counts[best] >= len(table)):
            return best
    return None


def get_row_ids(table: Table, name: str | None = None) -> np.ndarray:
    """Return the id of each row of `table` from column `name`, or its location if blank or `n/a`."""
    column = find_id_column(table, name)
    ids = np.array(strip_text(column).to_numpy() if column else [""] * len(table), dtype=object)
    blank = np.flatnonzero(find_blank_cells(column) if column else ids == "")
    ids[blank] = [table.format_location(int(row)) for row in blank]
    return ids


def compute_group_codes(labels: Sequence[pd.Series], inputs: pd.DataFrame) -> np.ndarray:
    """Return the connected components of rows that share a non-blank `labels` value or all `inputs`.

    >>> inputs = pd.DataFrame({"x": [1, 2, 3, 3, 4]})
    >>> compute_group_codes([pd.Series(["a", "b", "A", "", ""])], inputs).tolist()
    [0, 1, 0, 0, 2]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    normalised = [label.astype("str").str.casefold().replace("", None) for label in labels]
    links = [pd.factorize(label)[0] for label in normalised]
    # Rounding absorbs the floating-point error of unit conversions.
    links.append(inputs.round(9).groupby(list(inputs.columns), sort=False).ngroup().to_numpy())
    rows = np.arange(len(inputs))
    roots = [np.where(codes < 0, rows, pd.Series(rows).groupby(codes).transform("first")) for codes in links]
    edges = np.tile(rows, len(links)), np.concatenate(roots)
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(rows), len(rows)))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]


def check_sample_size(name: str, groups: np.ndarray, exclusion_notes: Sequence[str], hint: str = "") -> None:
    """Raise a UserError if table `name` has too few rows or `groups`.

    The message ends with `exclusion_notes` or `hint`, respectively.
    """
    if len(groups) < MIN_ROWS:
        message = f"{name} has {len(groups)} usable rows, and training needs {MIN_ROWS}. Add results."
        raise UserError("\n".join([message, *exclusion_notes]))
    if (count := len(np.unique(groups))) < MIN_GROUPS:
        raise UserError(
            f"{name} has {count} independent group{'s' * (count > 1)} of rows, and testing a model needs "
            f"{MIN_GROUPS}. Rows with the same group, id or inputs count as one. Add results, or choose a "
            f"finer group column. {hint}".rstrip()
        )
