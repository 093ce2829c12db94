"""The Models page: each task's champion and versions, and changes of champion."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, render_template, request

from formability import api
from formability.app.fields import Field
from formability.errors import UserError
from formability.reporting.terms import describe_strain_errors, get_family_name
from formability.study.origins import SYNTHETIC
from formability.study.spec import get_task_spec
from formability.tracking.tags import CHAMPION, VersionTag

blueprint = Blueprint("models", __name__)
REASON = Field("reason", "Reason", is_text=True)
MAX_LOADED_VERSIONS = 10  # Of each task; older ones show the error in their tag.


@blueprint.get("/models")
def render_page() -> str:
    """Render each task's champion, versions and history."""
    overview = api.describe_models()
    tasks = [task | {"versions": _describe_versions(task)} for task in overview["tasks"]]
    return render_template("models.html", tasks=tasks, mlflow=overview["mlflow"], demo_origin=SYNTHETIC)


@blueprint.post("/models/<name>/<any(promote, rollback):action>")
def change_champion(name: str, action: str) -> dict[str, Any]:
    """Apply `action` to the registered model `name`, unless its champion is no longer the one shown."""
    if not (reason := request.form.get(REASON.name, "").strip()):
        raise REASON.build_error("say why, for the history of this model.")
    with api.registry(name) as registry:
        if str(registry.aliases().get(CHAMPION, "")) != request.form["champion"]:
            raise UserError("The champion has changed since this page was loaded. Reload the page.")
        if action == "rollback":
            return {"champion": registry.rollback(reason)}
        return {"champion": registry.promote(request.form["version"], reason)}


def _describe_versions(task: dict[str, Any]) -> list[dict[str, Any]]:
    descriptions = []
    for index, version in enumerate(task["versions"]):
        number, tags = int(version.version), version.tags
        error = tags.get(VersionTag.ERROR, "")
        if index < MAX_LOADED_VERSIONS or number == task["champion"]:
            with suppress(UserError, OSError):  # A damaged version must not hide the others.
                error = _describe_error(task["name"], number)
        descriptions.append(
            {
                "number": number,
                "family": get_family_name(tags.get(VersionTag.FAMILY, "")),
                "error": error,
                "row_count": tags.get(VersionTag.ROW_COUNT, "?"),
                "origin": tags.get(VersionTag.TRAINED_ON, "unknown data"),
                "decision": tags.get(VersionTag.DECISION, "not judged"),
                "decision_reason": tags.get(VersionTag.DECISION_REASON, ""),
                "was_champion": any(event["version"] == number for event in task["history"]),
            }
        )
    return descriptions


def _describe_error(model_name: str, number: int) -> str:
    spec = get_task_spec(model_name)
    model = api.load(spec.name, number)
    target = model.schema.target if spec.name == "edge" else None
    if target and target.quantity == "fracture_strain":
        return describe_strain_errors(model.card.mean_metrics)
    unit = target.unit if target else ""
    return spec.describe_errors(model.card.mean_metrics, model.card.constant_error, unit)
