"""The Part page: one design of the panel, or one coil in a learnt part. Its URL holds the design."""

from io import BytesIO
from itertools import groupby
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from werkzeug.wrappers import Response as Redirect

from formability.api.evaluator import PANEL, DesignEvaluator, ProgressCallback
from formability.api.models import load_optional_model
from formability.app.design_form import build_design_fields, read_design
from formability.app.fields import FieldError, replace_headers
from formability.app.simulation_view import encode_simulation
from formability.app.streaming import stream_job
from formability.screening.forming import LIMIT_NAMES
from formability.study.spec import list_part_specs
from formability.workspace import Workspace

blueprint = Blueprint("part", __name__)
PREFERRED_MAP_AXES = ("screw_punch_radius_mm", "n_value", "thickness_mm")


@blueprint.app_template_global()
def list_part_titles() -> dict[str, str]:
    """Return the title of each part that has a page, by task name: the learnt parts, then the panel."""
    return {spec.name: spec.title for spec in list_part_specs(Workspace.find().params)} | {PANEL: "Panel"}


@blueprint.get("/part")
@blueprint.get("/panel", defaults={"task": PANEL})
def redirect_to_part(task: str | None = None) -> Redirect:
    """Redirect to the page of `task`, by default the first that has a champion."""
    trained = (name for name in list_part_titles() if load_optional_model(name, None))
    return redirect(url_for(".render_page", task=task or next(trained, PANEL)))


@blueprint.get("/part/<task>")
def render_page(task: str) -> str:
    """Render the form of `task`, whose script fills in the design from the URL."""
    if task not in list_part_titles():
        abort(404, f"This workspace has no part {task}.")
    if load_optional_model(task, None) is None:
        return render_template("untrained_part.html", task=task)
    evaluator = DesignEvaluator.load(task)
    fields = build_design_fields(evaluator)
    names = list(dict.fromkeys([*(name for name in PREFERRED_MAP_AXES if name in fields), *fields]))
    return render_template(
        "part.html",
        task=task,
        evaluator=evaluator,
        fields=fields,
        groups={name: list(group) for name, group in groupby(fields.values(), lambda field: field.group)},
        map_axes=(names * 2)[:2],
        ignored_names=[name for name in request.args if name not in fields],
    )


@blueprint.post("/part/<task>/class")
def classify_design(task: str) -> dict[str, Any]:
    """Return the class of the submitted design of `task`, and the inputs outside their trained range."""
    evaluator = DesignEvaluator.load(task)
    (design, result), fields = read_design(evaluator, request.form), build_design_fields(evaluator)
    reason = replace_headers(result["reason"], fields)
    return {
        "html": render_template("predicted_class.html", result=result, reason=reason, evaluator=evaluator),
        "design": design,
        "outOfRange": [name for name, field in fields.items() if not field.low <= design[name] <= field.high],
    }


@blueprint.post("/part/<task>/simulation")
def simulate_design(task: str) -> Response:
    """Stream the simulation of the submitted design of `task`."""
    evaluator = DesignEvaluator.load(task)
    design, _ = read_design(evaluator, request.form)
    return stream_job(lambda report_progress: encode_simulation(evaluator.simulate(design, report_progress)))


@blueprint.post("/part/<task>/map")
def map_classes(task: str) -> dict[str, Any]:
    """Return the classes around the submitted design of `task`, over the inputs `x` and `y` in the URL."""
    evaluator = DesignEvaluator.load(task)
    (design, _), x_name, y_name = read_design(evaluator, request.form), request.args["x"], request.args["y"]
    if x_name == y_name or not {x_name, y_name} <= design.keys():
        raise FieldError("y", "Choose two different inputs for the map.")
    x_values, y_values, classes = evaluator.map_classes(design, x_name, y_name)
    point = [design[x_name], design[y_name]]
    return {"x": x_values, "y": y_values, "classes": classes.tolist(), "point": point}


@blueprint.post("/part/<task>/proposal")
def propose_change(task: str) -> Response:
    """Stream the smallest change to the input `vary` in the URL, or to the tools, for a design of `task`."""
    evaluator = DesignEvaluator.load(task)
    (design, _), fields = read_design(evaluator, request.form), build_design_fields(evaluator)
    vary = request.args.get("vary")
    columns = [vary] if vary else [name for name, field in fields.items() if field.is_tool_dimension]

    def run_search(report_progress: ProgressCallback) -> dict[str, Any]:
        proposal = evaluator.propose_change(design, columns, report_progress)
        feature, separator, limit = replace_headers(proposal.limit, fields).rpartition(": ")
        limit = feature + separator + LIMIT_NAMES.get(limit, limit)
        html = render_template("proposal.html", proposal=proposal, limit=limit, design=design, fields=fields)
        return {"html": html, "changes": proposal.changes}

    return stream_job(run_search)


@blueprint.post("/part/<task>/download")
def download_design(task: str) -> Response:
    """Send the submitted design of `task` as a table that `classify` reads."""
    design, _ = read_design(DesignEvaluator.load(task), request.form)
    content = pd.DataFrame([design]).to_csv(index=False).encode()
    return send_file(BytesIO(content), "text/csv", as_attachment=True, download_name="design.csv")
