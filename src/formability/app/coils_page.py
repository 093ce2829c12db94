"""The Coils page: will these coils crack in these parts?"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
from flask import Blueprint, Response, render_template, request, send_file

from formability import api
from formability.api.models import load_optional_model
from formability.app import coil_files, part_choice, typed_coil
from formability.app.coil_files import COILS_FIELD, CoilInput, locate_file_errors
from formability.app.fields import Field, FieldError, locate_field_errors
from formability.app.messages import find_option_field
from formability.app.part_choice import OPTION_PREFIX, PARTS_FIELD, WORKSPACE_FIELD
from formability.app.release_sheet import build_release_sheet
from formability.app.uploads import save_uploads
from formability.config.compute import SERIAL_COMPUTE
from formability.errors import UserError
from formability.lab_data.inspection import describe_layout, summarise_column
from formability.lab_data.schema import Schema
from formability.screening.results import write_model_results
from formability.study.origins import SYNTHETIC
from formability.tables.table import Table
from formability.workspace import Workspace

blueprint = Blueprint("coils", __name__)
MAX_LISTED_MISSING_TESTS = 5


class Screening(NamedTuple):
    """The coils of a request with their results. `fields` are those of a typed coil, by header."""

    coils: CoilInput
    fields: dict[str, Field]
    results: pd.DataFrame
    notes: list[str]


@blueprint.get("/coils")
def render_page() -> str:
    """Render the form for the edge champion's inputs, or for a workspace without one."""
    model = load_optional_model("edge", None)
    schema = model.schema if model else None
    return render_template(
        "coils.html",
        has_model=model is not None,
        is_demo=model is not None and model.card.origin == SYNTHETIC,
        typed_form=typed_coil.build_typed_form(schema),
        test_fields=typed_coil.TEST_FIELDS.values(),
        direction_names=typed_coil.DIRECTION_NAMES,
        format_fields=coil_files.FORMAT_FIELDS,
        curve_fields=coil_files.CURVE_FIELDS,
        requirement_fields=part_choice.build_requirement_fields(schema).values(),
        workspace_parts=part_choice.build_workspace_parts(request.args),
    )


@blueprint.post("/coils/release")
def render_release_sheet() -> dict[str, Any]:
    """Return the release sheet of the submitted form as HTML."""
    with TemporaryDirectory() as directory:
        coils, fields, results, notes = _screen_request(Path(directory))
    table, params = coils.table, Workspace.find().params.edge
    html = render_template(
        "release_sheet.html",
        sheet=build_release_sheet(table, results, params.id, fields),
        coils=coils,
        notes=notes,
        layout=describe_layout(table) if table.path else "",
        columns=[summarise_column(table, column, params) for column in table.columns if table.path],
    )
    return {"html": html}


@blueprint.post("/coils/release.<any(csv, xlsx):extension>")
def download_results(extension: str) -> Response:
    """Send the results of the submitted form as the file with `extension` that `screen` writes."""
    with TemporaryDirectory() as directory:
        coils, _, results, _ = _screen_request(Path(directory))
        write_model_results(coils.table, results, output := Path(directory, f"verdicts.{extension}"))
        return send_file(BytesIO(output.read_bytes()), as_attachment=True, download_name=output.name)


def _screen_request(directory: Path) -> Screening:
    model = load_optional_model("edge", None)
    schema = model.schema if model else None
    coils, coil_fields = _read_coils(schema, directory)
    part_fields, notes = part_choice.build_requirement_fields(schema), list[str]()
    parts = _read_parts(part_fields, directory)
    with (
        _locate_upload_errors(coils, parts),
        locate_field_errors(typed_coil.TABLE_NAME, coil_fields),
        locate_field_errors(part_choice.TABLE_NAME, part_fields),
    ):
        results = api.screen(coils.table, parts, model, compute=SERIAL_COMPUTE, notes=notes)
    return Screening(coils, coil_fields, results, notes)


def _read_coils(schema: Schema | None, directory: Path) -> tuple[CoilInput, dict[str, Field]]:
    if request.form.get("coil_source") == "typed":
        form = typed_coil.build_typed_form(schema)
        return CoilInput(form.read_table(request.form)), form.get_fields_by_header(request.form)
    with locate_file_errors(COILS_FIELD):
        return coil_files.read_coil_files(save_uploads(COILS_FIELD, directory), request.form, schema), {}


def _read_parts(fields: dict[str, Field], directory: Path) -> Table:
    match request.form.get("part_source"):
        case "workspace":
            return part_choice.read_workspace_parts(request.form.getlist(WORKSPACE_FIELD), request.args)
        case "files":
            with locate_file_errors(PARTS_FIELD, OPTION_PREFIX):
                return part_choice.read_part_uploads(save_uploads(PARTS_FIELD, directory), request.form)
    return part_choice.read_typed_part(request.form, fields)


@contextmanager
def _locate_upload_errors(coils: CoilInput, parts: Table) -> Iterator[None]:
    """Mark an error of the screening in the field of the upload, `coils` or `parts`, that it names."""
    try:
        yield
    except FieldError:
        raise
    except UserError as error:
        message = str(error)
        option = find_option_field(message)
        if message.startswith(coils.table.name) and coils.missing_tests and "has no column" in message:
            missing = " ".join(coils.missing_tests[:MAX_LISTED_MISSING_TESTS])
            raise FieldError(COILS_FIELD, f"{missing} The model needs it: choose it as well.") from None
        if message.startswith(coils.table.name) and coils.table.name != typed_coil.TABLE_NAME:
            raise FieldError(option or COILS_FIELD, message) from None
        if message.startswith(parts.name) and parts.header_row:
            raise FieldError(OPTION_PREFIX + option if option else PARTS_FIELD, message) from None
        raise
