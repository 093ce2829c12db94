"""The MLflow run of one `monitor` call."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from formability.lifecycle.monitoring_report import Report
from formability.study.spec import TaskSpec
from formability.tables.table import Table
from formability.tables.writing import write_result
from formability.tracking.identity import get_current_user
from formability.tracking.run_log import MAX_PARAM_LENGTH
from formability.tracking.store import acquire_store_lock, open_store
from formability.tracking.tags import FORMAT_VERSION, FORMAT_VERSION_TAG, RunTag
from formability.workspace import Workspace

MONITORING_LEVEL = "monitoring"
# Keeps the metrics out of the columns and charts that compare the families' cross-validated errors.
METRIC_PREFIX = "monitor."


def log_monitoring_run(
    workspace: Workspace, spec: TaskSpec[Any], table: Table, report: Report, params: Mapping[str, str]
) -> str:
    """Log `report` on `table` with `params` to the experiment of the task `spec`; return the run's id."""
    tags = {
        RunTag.LEVEL.value: MONITORING_LEVEL,
        FORMAT_VERSION_TAG: str(FORMAT_VERSION),
        "mlflow.user": get_current_user(),
    }
    with (
        acquire_store_lock(workspace),
        # `create` also backs up the new artifacts of an existing store.
        open_store(workspace, create=workspace.database_path.exists()) as store,
        tempfile.TemporaryDirectory() as directory,
    ):
        Path(directory, "summary.txt").write_text(f"{report}\n", encoding="utf-8")
        write_result(table, report.frame, Path(directory, "results.csv"), report.frame.index.to_numpy())
        run = store.client.create_run(store.ensure_experiment(spec), None, tags, f"monitor {table.name}").info
        store.client.log_batch(
            run.run_id,
            [
                Metric(METRIC_PREFIX + name, value, run.start_time, 0)
                for name, value in report.metrics.items()
            ],
            [Param(name, value[:MAX_PARAM_LENGTH]) for name, value in params.items() if value],
        )
        store.client.log_artifacts(run.run_id, directory)
        store.client.set_terminated(run.run_id)
    return run.run_id
