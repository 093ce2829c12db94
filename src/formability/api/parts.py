"""Queries of a part that `init --part` has learnt."""

from pathlib import Path
from typing import Any

import pandas as pd

from formability.api.inputs import Data, Notes, read_data, unpack_result
from formability.api.models import load
from formability.config.compute import ComputeParams
from formability.errors import UserError
from formability.panel.tolerances import Tolerances
from formability.part.model import PartModel
from formability.part.optimisation import optimise_coils
from formability.part.spec import PART_FILE_NAME
from formability.part.verification import check_part_unchanged, verify_coils
from formability.study.lineage import add_lineage_columns
from formability.study.model import TableResult
from formability.study.spec import list_part_specs
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace


def load_part_model(workspace: Workspace, part: str, model: Any) -> tuple[PartModel, Path]:
    """Return `model` of the `part` in `workspace`, checked against its part file, and the path of that."""
    specs = {spec.name: spec for spec in list_part_specs(workspace.params)}
    name = part.lower().replace("-", "_")
    if not (spec := specs.get(PART_PREFIX + name) or specs.get(name)):
        known = ", ".join(name.removeprefix(PART_PREFIX) for name in specs)
        hint = f"Choose from {known}" if known else "Add it with `formability init . --part FILE`"
        raise UserError(f'this workspace has no part "{part}". {hint}.')
    part_model, path = (
        load(spec.name, model),
        workspace.root / spec.get_params(workspace.params).data / PART_FILE_NAME,
    )
    check_part_unchanged(part_model, path)
    return part_model, path


def classify_coils(
    coils: Data, part: str, model: Any, verify: bool, compute: ComputeParams | None, notes: Notes
) -> pd.DataFrame:
    """Return the class of `coils` in `part` by `model` and, with `verify`, by simulation on `compute`."""
    workspace, table = Workspace.find(), read_data(coils, "edge")
    part_model, path = load_part_model(workspace, part, model)
    frame, table_notes = part_model.predict_table(table, workspace.params.edge)
    if verify:
        inputs, compute = (
            part_model.read_coils(table, workspace.params.edge),
            compute or workspace.params.compute,
        )
        frame = frame.join(verify_coils(part_model, path, inputs, compute, workspace.simulation_cache_path))
    return unpack_result(TableResult(add_lineage_columns(frame, part_model), table_notes), coils, notes)


def find_coil_limits(
    coils: Data,
    part: str,
    model: Any,
    vary: list[str],
    tolerances: Tolerances | None,
    compute: ComputeParams | None,
    notes: Notes,
) -> pd.DataFrame:
    """Return the limit of `vary` that `part` tolerates for each of `coils`, within `tolerances`."""
    workspace, table = Workspace.find(), read_data(coils, "edge")
    part_model, path = load_part_model(workspace, part, model)
    inputs, compute = part_model.read_coils(table, workspace.params.edge), compute or workspace.params.compute
    frame = optimise_coils(
        part_model, path, inputs, vary, tolerances or Tolerances(), compute, workspace.simulation_cache_path
    )
    return unpack_result(TableResult(add_lineage_columns(frame, part_model), list(table.notes)), coils, notes)
