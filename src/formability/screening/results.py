"""Output columns and files of model results."""

from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.coil_rows import complete_coil_rows, compute_coil_index
from formability.edge.model import EdgeModel
from formability.lab_data.groups import get_row_ids
from formability.materials.strain import to_engineering_strain
from formability.screening.verdicts import CANNOT_ASSESS, DEMO_PREFIX, HOLD, RUN, TEST_FIRST
from formability.tables.table import Table
from formability.tables.writing import SummarySheet, write_result
from formability.workspace import Workspace

DECIMALS = 6
VERDICT_COLOURS = {RUN: "C6EFCE", TEST_FIRST: "FFEB9C", HOLD: "FFC7CE", CANNOT_ASSESS: "D9D9D9"}


def add_ratio_columns(results: pd.DataFrame, model: EdgeModel) -> pd.DataFrame:
    """Return `results` of `model` with its prediction and bounds also as hole-expansion ratios, in %.

    They are unchanged if the target is not a true fracture strain.
    """
    if model.schema.target.quantity != "fracture_strain":
        return results
    names = {"her_pct": "prediction", "her_lower_pct": "lower", "her_upper_pct": "upper"}
    return results.assign(
        **{name: 100 * to_engineering_strain(results[source]) for name, source in names.items()}
    )


def write_model_results(table: Table, results: pd.DataFrame, output: Path) -> None:
    """Write `results`, which are indexed by row position in `table`, beside those rows to `output`.

    A workbook of verdicts opens on a release sheet.
    """
    rows = None if len(results) == len(table) else results.index.to_numpy()
    has_release_sheet = "verdict" in results and output.suffix.lower() == ".xlsx"
    summary = build_release_sheet(table, results, Workspace.find().params.edge) if has_release_sheet else None
    write_result(table, results.round(DECIMALS), output, rows, summary)


def get_coil_ids(coils: Table, params: EdgeTableParams | None = None) -> np.ndarray:
    """Return the coil id of each row of `coils`, or its file and row. `params.id` may name the column."""
    params = params or EdgeTableParams()
    return get_row_ids(
        complete_coil_rows(coils, params), params.id if params.id and coils.find(params.id) else None
    )


def build_release_sheet(
    coils: Table, results: pd.DataFrame, params: EdgeTableParams | None = None
) -> SummarySheet:
    """Return the verdicts in `results` with one row for each of `coils` and one column for each part.

    Rows are named by the coil id, which `params` may name. A coil's rows with equal verdicts appear once.
    """
    params = params or EdgeTableParams()
    verdicts = results["verdict"].to_numpy(object).reshape(len(coils), -1)
    header = ["Coil", *map(str, results["part"].iloc[: verdicts.shape[1]])]
    colours = {prefix + name: rgb for name, rgb in VERDICT_COLOURS.items() for prefix in ("", DEMO_PREFIX)}
    coil_index = compute_coil_index(complete_coil_rows(coils, params), params)
    is_first = ~pd.DataFrame(verdicts).assign(coil=coil_index).duplicated().to_numpy()
    rows = np.column_stack([get_coil_ids(coils, params), verdicts])[is_first]
    return SummarySheet("Release", [header, *rows.tolist()], 1, colours)
