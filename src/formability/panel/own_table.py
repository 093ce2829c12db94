"""A plant's own forming results: design columns with a class or a usage, from any solver."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from formability.config.table import PanelTableParams
from formability.errors import UserError
from formability.lab_data.groups import check_sample_size, compute_group_codes, find_id_column, get_row_ids
from formability.lab_data.predicted_ratios import drop_provenance
from formability.lab_data.reading import read_tables
from formability.panel.leakage import check_label_leakage, is_result_header
from formability.panel.own_labels import find_label_columns, read_labels
from formability.panel.stated_steel import summarise_stated_steel
from formability.tables.headers import split_unit
from formability.tables.layout import format_row_numbers
from formability.tables.notation import is_blank
from formability.tables.numbers import has_numbers, read_number_column, read_text_column, strip_text
from formability.tables.table import Table


@dataclass(frozen=True)
class PanelResults:
    """Validated forming results, with notes on how they were read."""

    frame: pd.DataFrame  # id, group, the inputs, formability_class, and usage if the files have it
    inputs: list[str]
    notes: list[str]
    trained_steel: dict[str, list[Any]]


def read_panel_results(path: Path | str, params: PanelTableParams, margin: float) -> PanelResults:
    """Read the results at `path` with `params`; `margin` is the width of the marginal band."""
    tables = [drop_provenance(table) for table in read_tables(path, params)]
    notes = [note for table in tables for note in table.notes]
    inputs = params.inputs or _find_design_columns(tables[0], params, notes)
    parts, sources, omissions = [], [], []
    for table in tables:
        label_columns = find_label_columns(table, params)
        results = label_columns.all_columns
        for name in inputs:
            if table.get_column(name) in results or name in ("id", "group", "usage", "formability_class"):
                raise UserError(f'{table.name}: "{name}" is not a design input. Remove it from panel.inputs.')
        part = pd.DataFrame({name: read_number_column(table, name, required=False) for name in inputs})
        part = part.assign(**read_labels(table, label_columns, margin, notes))
        blank = part[[*inputs, "formability_class"]].isna()
        for name, column in zip(blank, [*map(table.get_column, inputs), results[0]], strict=True):
            if len(rows := table.row_numbers[blank[name]]):
                location = f"{table.name}, {format_row_numbers(rows, 50)}"
                omissions.append(f'{location}, column "{column.header}": no value, so left out.')
        part.insert(0, "id", pd.array(get_row_ids(table), dtype="str"))
        part.insert(1, "group", read_text_column(table, params.group) if params.group else "")
        parts.append(part[~blank.any(axis=1)])
        ids = strip_text(id_column).to_numpy() if (id_column := find_id_column(table)) else ""
        source = {"file": table.name, "row": table.row_numbers, "id": ids}
        sources.append(pd.DataFrame(source)[~blank.any(axis=1)])

    frame = pd.concat(parts, ignore_index=True)
    frame = _drop_duplicates(frame, pd.concat(sources, ignore_index=True), omissions)
    frame["formability_class"] = frame["formability_class"].astype("str")
    frame["group"] = compute_group_codes([frame["group"]], frame[inputs])
    check_sample_size(Path(path).name, frame["group"].to_numpy(), omissions)
    if frame["formability_class"].nunique() == 1:
        raise UserError(
            f"{Path(path).name}: every design is {frame['formability_class'].iloc[0]}, so there is nothing "
            "to learn. Add designs from the other side of the limit."
        )
    if not params.inputs:
        check_label_leakage(Path(path).name, frame, inputs)
    return PanelResults(frame, list(inputs), notes + omissions, summarise_stated_steel(tables, inputs))


def _drop_duplicates(frame: pd.DataFrame, sources: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Keep the first of the rows with equal inputs, results, group and id; list the rest in `notes`."""
    is_duplicate = frame.assign(id=sources["id"]).round(9).duplicated()
    for file_name, rows in sources[is_duplicate].groupby("file", sort=False)["row"]:
        location = f"{file_name}, {format_row_numbers(rows.to_numpy())}"
        notes.append(f"{location}: duplicates of earlier rows, so counted once.")
    return frame[~is_duplicate].reset_index(drop=True)


def _find_design_columns(table: Table, params: PanelTableParams, notes: list[str]) -> list[str]:
    taken = [
        *find_label_columns(table, params).all_columns,
        find_id_column(table),
        params.group and table.get_column(params.group),
    ]
    inputs: list[str] = []
    unused: list[str] = []
    for column in table.columns:
        if column in taken:
            continue
        has_values = any(not is_blank(cell) for cell in column.text.unique()[:20].to_pylist())
        is_design = has_values and has_numbers(column) and not is_result_header(column.header)
        # The unit stays in the name, so that a later file in another unit is converted.
        name = column.title if split_unit(column.title)[1] else column.header
        (inputs if is_design else unused).append(name)
    if not inputs:
        raise UserError(
            f"{table.name} has no numeric design column. Add the dimensions, or list them as panel.inputs."
        )
    notes.append(
        f"{table.name}: the inputs are {', '.join(inputs)}. None may be a result of the forming itself."
    )
    if unused:
        notes.append(f"{table.name}: results, ids or text, and so not inputs: {', '.join(unused)}.")
    return inputs
