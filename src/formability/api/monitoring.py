"""A model's errors on new results, and earlier verdicts against press outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from formability.api.inputs import Data, Notes, read_data
from formability.api.models import Reference, load, load_optional_model
from formability.errors import UserError
from formability.files import compute_digest
from formability.study.lineage import LINEAGE_COLUMNS, add_lineage_columns
from formability.study.model import Model, load_model
from formability.study.spec import get_task_spec, list_task_specs
from formability.tables.table import Table
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.lifecycle.class_monitoring import ClassReport
    from formability.lifecycle.monitoring import MonitoringReport
    from formability.lifecycle.monitoring_report import Report
    from formability.lifecycle.press_monitoring import PressReport


def check_up(
    results: Data, model: Reference | Model = None, *, task: str | None = None
) -> MonitoringReport | ClassReport:
    """Return the errors of `model` on the new lab or forming `results`, and whether their inputs drifted.

    `task` is edge, panel or a part's name. By default it follows from `model`, or from the columns.
    """
    table = read_data(results, "panel" if task == "panel" else "edge")
    task = get_task_spec(task).name if task else _detect_task(table, model)
    loaded_model, params = load(task, model), Workspace.find().params  # type: ignore[arg-type]
    report: MonitoringReport | ClassReport
    if task == "edge":
        from formability.lifecycle.monitoring import monitor_model

        report = monitor_model(loaded_model, table, params.edge)
    else:
        from formability.lifecycle.class_monitoring import monitor_classifier

        path = Workspace.find().get_paths(task).samples
        is_training_data = path.is_file() and compute_digest(path) == loaded_model.card.data_hash
        samples = pd.read_parquet(path) if is_training_data else None
        report = monitor_classifier(loaded_model, table, params, samples)
    return replace(report, frame=add_lineage_columns(report.frame, loaded_model))


def check_verdicts(outcomes: Data, verdicts: Data | Sequence[Data], *, notes: Notes = None) -> PressReport:
    """Compare the press `outcomes` (coil, part, cracked or not) with the earlier `verdicts` of `screen`.

    `verdicts` is one or more tables, or directories of them.
    """
    from formability.lifecycle.press_monitoring import monitor_press_outcomes

    sources = verdicts if isinstance(verdicts, list | tuple) else [verdicts]
    tables = [table for source in sources for table in _read_verdict_tables(source, notes)]
    if not tables:
        raise UserError("there is no file with a column `verdict`. Give the output of `formability screen`.")
    return monitor_press_outcomes(read_data(outcomes, "edge"), tables)


def log_report(report: Report, results: Data) -> str:
    """Log to MLflow the `report` that `check_up` or `check_verdicts` gave on `results`; return the run id."""
    from formability.tracking.lookup import MissingVersionError
    from formability.tracking.monitoring_runs import log_monitoring_run

    workspace = Workspace.find()
    if not workspace.exists:
        raise MissingVersionError("there is no workspace here. Run the command in one to keep a record.")
    table = read_data(results, "panel" if report.task == "panel" else "edge")
    params = {
        name: "; ".join(filter(None, report.frame[name].unique()))
        for name in (*LINEAGE_COLUMNS, "verdict_file")
        if name in report.frame
    }
    return log_monitoring_run(
        workspace, get_task_spec(report.task), table, report, params | {"file": table.name}
    )


def _detect_task(table: Table, model: Reference | Model) -> str:
    """Return the task of `model` if it is a bundle, or else that of the champion that `table` is for."""
    from formability.tables.numbers import has_column

    if isinstance(model, Model):
        return model.card.task
    if isinstance(model, str | Path) and Path(model).is_file():
        return load_model(Path(model)).card.task
    panel_model = load_optional_model("panel", None)
    if panel_model and 2 * sum(has_column(table, name) for name in panel_model.contract) > len(
        panel_model.contract
    ):
        return "panel"
    if load_optional_model("edge", None):
        return "edge"
    specs = list_task_specs(Workspace.find().params)
    trained = [spec.name for spec in specs if load_optional_model(spec.name, None)]
    if len(trained) > 1:  # A part's inputs are all optional, so the columns cannot identify it.
        raise UserError(f"{table.name} could be for {' or '.join(trained)}. Name one with --task.")
    return trained[0] if trained else "edge"


def _read_verdict_tables(source: Any, notes: Notes) -> list[Table]:
    """Return the table `source`, or those tables in the directory `source` that hold verdicts."""
    from formability.lab_data.reading import ReadOptions, read_tables

    if not isinstance(source, str | Path):
        return [read_data(source, "edge")]
    try:  # `screen` writes UTF-8. Only a file that was saved again has the encoding of params.yaml.
        tables = read_tables(source, ReadOptions())
    except UserError:
        tables = read_tables(source, Workspace.find().params.get_read_options("edge"))
    if not Path(source).is_dir():
        return tables
    skipped = [table for table in tables if not table.find_all("verdict") or table.find_all("verdict_file")]
    if notes is not None:
        notes.extend(f"{table.name} is not a verdict file, so it is left out." for table in skipped)
    return [table for table in tables if table not in skipped]
