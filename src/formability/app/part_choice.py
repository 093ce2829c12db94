"""The parts that coils are screened against: a typed requirement, the workspace's parts, or uploads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from formability import api
from formability.api.evaluator import PANEL
from formability.api.models import load_optional_model
from formability.app.coil_files import read_format_options
from formability.app.fields import Field, FieldError
from formability.app.part_uploads import confine_part_file, confine_part_table
from formability.config.panel import SIMULATED
from formability.errors import UserError
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.schema import Schema
from formability.panel.geometry import THICKNESS, get_dimension_ranges
from formability.part.spec import PART_FILE_NAME
from formability.screening.parts import EDGE_STRAIN, PART_FILE, REQUIRED_HER, get_simulated_panel
from formability.study.spec import list_part_specs
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace

TABLE_NAME = "The typed part"
PARTS_FIELD, WORKSPACE_FIELD, OPTION_PREFIX = "parts", "workspace_parts", "parts_"
PRESS_SETTINGS = ("friction", "holder_force_kn")


def build_requirement_fields(schema: Schema | None) -> dict[str, Field]:
    """Return the fields of a typed part by header, with each test condition that `schema` has as an input."""
    fields = [
        Field(REQUIRED_HER, "Required HER", "%", "60"),
        Field(EDGE_STRAIN, "True edge strain", example="0.47"),
        Field("edge_condition", "Cut edge", example="punched", is_text=True),
    ]
    for column in schema.inputs if schema else ():
        if column.name in CONDITIONS:
            label, choices = column.name.replace("_", " ").capitalize(), column.categories or ()
            fields.append(Field(column.name, label, is_text=bool(choices), choices=choices))
    return {field.name: field for field in fields}


def read_typed_part(values: Mapping[str, str], fields: Mapping[str, Field]) -> Table:
    """Return the part whose `fields` are in the form `values`."""
    row = {name: value for name, field in fields.items() if (value := field.read_value(values)) is not None}
    if REQUIRED_HER not in row and EDGE_STRAIN not in row:
        raise FieldError(REQUIRED_HER, "Type the HER that the part requires, or its true edge strain.")
    return convert_frame_to_table(pd.DataFrame([{"part": "Typed part", **row}]), TABLE_NAME)


def build_workspace_parts(linked: Mapping[str, str]) -> dict[str, dict[str, str | float]]:
    """Return the row of each learnt part, and of the panel, by task name.

    `linked` is the query of a link from the Part page: its `task` takes the tool and press values there.
    """
    workspace, rows = Workspace.find(), dict[str, dict[str, str | float]]()
    params = workspace.params
    for spec in list_part_specs(params):
        path = Path(spec.get_params(params).data, PART_FILE_NAME)
        rows[spec.name] = {"part": spec.name.removeprefix(PART_PREFIX), PART_FILE: path.as_posix()}
    model = load_optional_model(PANEL, None)
    if params.panel.data == SIMULATED and (model or not rows):
        ranges = get_dimension_ranges(get_simulated_panel(model, params))
        design = {name: round(sum(bounds) / 2, 4) for name, bounds in ranges.items() if name != THICKNESS}
        rows[PANEL] = {"part": "Panel, nominal design", **design}
    if (task := linked.get("task", "")) in rows:
        row = rows[task]
        names = {*row, *PRESS_SETTINGS, *[THICKNESS] * (task == PANEL)} - {"part", PART_FILE}
        values = {name: Field(name, name).read_number(linked) for name in linked if name in names}
        row |= {name: value for name, value in values.items() if value is not None}
        row["part"] = f"{str(row['part']).removesuffix(', nominal design')}, as on the Part page"
    return rows


def read_workspace_parts(tasks: Sequence[str], linked: Mapping[str, str]) -> Table:
    """Return the rows of `build_workspace_parts` with `linked` that `tasks` selects."""
    if not (rows := [row for task, row in build_workspace_parts(linked).items() if task in tasks]):
        raise FieldError(WORKSPACE_FIELD, "Select at least one part.")
    return _build_table(rows, Workspace.find().root)


def read_part_uploads(uploads: Sequence[Path], values: Mapping[str, str]) -> Table:
    """Return the parts in `uploads`: one table, read with the form `values`, or part files, or both."""
    part_files = list(filter(api.is_part_file, uploads))
    named_files = {named for path in part_files for named in confine_part_file(path, uploads)}
    tables = [path for path in uploads if path not in named_files and path not in part_files]
    if len(tables) > 1:
        raise UserError(f"Choose one table of parts; got {', '.join(path.name for path in tables)}.")
    if tables:
        table = api.read_data(tables[0], "edge", read_format_options(values, OPTION_PREFIX))
        if part_files and not table.find_all(PART_FILE):
            raise UserError(
                f"{part_files[0].name} does not name {table.name}, which has no column {PART_FILE} either. "
                "Leave out one of them."
            )
        return confine_part_table(table, uploads)
    if not part_files:
        raise UserError("Choose a table of parts, or a part file with its tools.")
    return _build_table([{"part": path.stem, PART_FILE: path.name} for path in part_files], uploads[0].parent)


def _build_table(rows: Sequence[Mapping[str, str | float]], directory: Path) -> Table:
    """Return `rows` as a table whose part files are relative to `directory`."""
    return replace(convert_frame_to_table(pd.DataFrame(rows), "The parts"), path=directory / "parts")
