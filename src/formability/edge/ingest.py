"""The lab table as the edge task's samples: checked by `init`, and written by the `ingest` stage."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from formability.config.edge import EdgeParams
from formability.config.study import Range
from formability.edge.samples import read_samples
from formability.edge.task import EdgeMetadata
from formability.lab_data.inspection import describe_tested_conditions
from formability.study.metadata import write_samples
from formability.study.origins import OWN, SYNTHETIC
from formability.study.spec import TaskSpec
from formability.workspace import Workspace

UNKNOWN_THICKNESS_NOTE = (
    "The tested thickness range is not known, so `screen` releases no coil of a stated thickness. Add a "
    "thickness column to the table, or set edge.test.thickness_mm in params.yaml, as in {low: 0.9, high: 3}."
)


def run_ingest_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Read `edge.data` of `workspace`, and write its samples and metadata."""
    samples = read_samples(workspace.root / workspace.params.edge.data, workspace.params.edge)
    metadata = EdgeMetadata(
        origin=SYNTHETIC if samples.synthetic else OWN,
        notes=samples.notes,
        target_unit=samples.schema.target.unit,
        schema=samples.schema,
    )
    write_samples(samples.frame, metadata, workspace.get_paths(spec.name))


def check_lab_data(
    path: Path, params: EdgeParams, prompt_thickness: Callable[[], Range | None]
) -> tuple[EdgeParams, list[str]]:
    """Read the lab data at `path` under `params`; return them with the tested thickness range, and notes.

    `prompt_thickness` is called if neither the data nor `params` give that range.
    """
    samples = read_samples(path, params)
    schema, test = samples.schema, params.test
    inputs = ", ".join(column.label for column in schema.inputs)
    summary = f"{len(samples.frame)} rows: {schema.target.label} from {inputs}."
    notes = [summary, *samples.notes, *describe_tested_conditions(schema.tested)]
    if schema.tested.thickness_mm is None and test.thickness_mm is None:
        test = test.model_copy(update={"thickness_mm": prompt_thickness()})
        if test.thickness_mm is None:
            notes.append(UNKNOWN_THICKNESS_NOTE)
    split = params.split.model_copy(update={"base_rows": len(samples.frame)})
    return params.model_copy(update={"test": test, "split": split}), notes
