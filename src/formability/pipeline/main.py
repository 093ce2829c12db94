"""The `formability-stage` program of dvc.yaml and MLproject. It imports only the stage that it runs."""

import gc
import sys
from pkgutil import resolve_name

from formability.config.params import FORMAT_VERSION
from formability.errors import UserError, handle_user_errors
from formability.pipeline.upgrade import UPGRADE_MESSAGE
from formability.process import escape_unencodable_output, set_single_threaded
from formability.study.spec import get_task_spec
from formability.task_registry import is_task_name
from formability.workspace import Workspace

# These take every task of the workspace.
WORKSPACE_STAGES = ("check", "gate", "publish", "report")
# These take one task; `tune` and `train` also take a family.
STUDY_STAGES = ("split", "tune", "train", "evaluate", "figures")


def main() -> None:
    """Run the stage in `sys.argv`, or MLproject's entry point."""
    set_single_threaded()
    escape_unencodable_output()
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit("This program is for dvc.yaml. Run `dvc repro`, or see `formability --help`.")
    with handle_user_errors():
        if sys.argv[1] == "project":
            from formability.pipeline.project import run_project

            sys.exit(run_project(Workspace.find(), sys.argv[2:]))
        run_stage(Workspace.find(), *sys.argv[1:])
    gc.freeze()  # Shutdown then skips the collection of every imported object, a sixth of a short stage.


def run_stage(workspace: Workspace, name: str, *arguments: str) -> None:
    """Run the stage `name` in `workspace`. `arguments` are the rest of its command in dvc.yaml."""
    if not workspace.exists:
        raise UserError(
            "there is no params.yaml here. Go to a workspace, or create one with `formability init`."
        )
    if workspace.params.format_version < FORMAT_VERSION or not arguments or not is_task_name(arguments[0]):
        raise UserError(UPGRADE_MESSAGE)
    function = get_stage_function_path(workspace, name, arguments[0])
    if name in WORKSPACE_STAGES:
        if not all(map(is_task_name, arguments)):
            raise UserError(UPGRADE_MESSAGE)
        resolve_name(function)([get_task_spec(task) for task in arguments], workspace)
    else:
        resolve_name(function)(get_task_spec(arguments[0]), workspace, *arguments[1:])


def get_stage_function_path(workspace: Workspace, name: str, task_name: str) -> str:
    """Return the import path of the function that runs the stage `name` of `task_name` in `workspace`."""
    if name in WORKSPACE_STAGES + STUDY_STAGES:
        return f"formability.pipeline.stages.{name}:run_{name}_stage"
    spec = get_task_spec(task_name)
    stages = spec.get_stages(spec.get_params(workspace.params), workspace.get_paths(spec.name))
    for stage in (*stages.before_split, *stages.before_tune, *stages.before_evaluate):
        if stage.name == name:
            return stage.function
    raise UserError(UPGRADE_MESSAGE)
