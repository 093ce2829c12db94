"""The table arguments of the API, and the unpacking of its results."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from formability.lab_data.reading import Table, convert_frame_to_table, read_table
from formability.study.model import TableResult
from formability.workspace import Workspace

type Data = str | Path | pd.DataFrame | Table
type Notes = list[str] | None
type ReadOverrides = Mapping[str, Any] | None  # Any of encoding, sheet, decimal and header_row


def read_data(data: Data, task: str, read_overrides: ReadOverrides = None) -> Table:
    """Return `data` as a table. A file takes `read_overrides`, else the encoding and decimal of `task`."""
    if isinstance(data, pd.DataFrame):
        return convert_frame_to_table(data)
    if isinstance(data, Table):
        return data
    return read_table(data, Workspace.find().params.get_read_options(task).model_copy(update=read_overrides))


def unpack_result(result: TableResult, data: Data, notes: Notes) -> pd.DataFrame:
    """Append the notes of `result` to `notes`, and return its frame with the index of `data`."""
    if notes is not None:
        notes.extend(result.notes)
    frame = result.frame
    return frame.set_axis(data.index.take(frame.index)) if isinstance(data, pd.DataFrame) else frame
