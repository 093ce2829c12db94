"""The page that simulates an uploaded part file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, render_template

from formability import api
from formability.api.evaluator import simulate_whole_part
from formability.app.fields import FieldError
from formability.app.part_uploads import confine_part_file
from formability.app.simulation_view import encode_simulation
from formability.app.streaming import stream_job
from formability.app.uploads import save_uploads
from formability.errors import UserError
from formability.workspace import Workspace

blueprint = Blueprint("part_file", __name__)
FILES_FIELD = "files"


@blueprint.get("/part-file")
def render_page() -> str:
    """Render the upload form."""
    return render_template("part_file.html")


@blueprint.post("/part-file/simulation")
def simulate_upload() -> Response:
    """Stream the simulation of the uploaded part file, which is deleted before that starts."""
    with TemporaryDirectory() as directory:
        uploads = save_uploads(FILES_FIELD, Path(directory))
        paths = list(filter(api.is_part_file, uploads))
        if len(paths) != 1:
            raise FieldError(FILES_FIELD, "Choose one part file (.yaml), with the files that it names.")
        try:
            confine_part_file(paths[0], uploads)
            part = api.load_part(paths[0])
        except UserError as error:
            raise FieldError(FILES_FIELD, str(error)) from None
    name, margin = paths[0].stem, Workspace.find().params.panel.margin
    return stream_job(lambda report: encode_simulation(simulate_whole_part(part, name, margin, report)))
