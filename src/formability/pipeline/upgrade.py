"""Migration of a workspace's params.yaml and dvc.yaml to this release."""

import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from formability.config.params import FORMAT_VERSION
from formability.config.study import StudyParams
from formability.errors import UserError
from formability.files import write_text
from formability.pipeline.dvc_file import PROGRAM, Stage, build_pipeline, get_stage_command
from formability.pipeline.dvc_sections import update_sections
from formability.pipeline.params_file import format_params_yaml
from formability.pipeline.repository import update_repository_files
from formability.study.spec import TaskSpec, get_task_spec, list_part_specs
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace
from formability.yaml_files import format_yaml, parse_yaml, read_yaml

UPGRADE_MESSAGE = "this workspace's params.yaml or dvc.yaml is out of date. Run `formability upgrade`."


def check_workspace_current(workspace: Workspace, specs: Sequence[TaskSpec[Any]]) -> None:
    """Raise `UserError` unless dvc.yaml in `workspace` has this release's stages for the tasks `specs`."""
    stages = read_yaml(workspace.dvc_path).get("stages", {})
    expected_stages = build_pipeline(specs, workspace.params)["stages"]
    if not all(_is_stage_current(stages.get(name, {}), stage) for name, stage in expected_stages.items()):
        raise UserError(UPGRADE_MESSAGE)


def list_pipeline_tasks(workspace: Workspace) -> list[TaskSpec[Any]]:
    """Return the registered tasks that dvc.yaml in `workspace` publishes, and the parts in params.yaml."""
    if not (workspace.exists and workspace.dvc_path.is_file()):
        raise UserError(f"there is no params.yaml and dvc.yaml in {workspace.root}. Go to a workspace.")
    command = get_stage_command(read_yaml(workspace.dvc_path).get("stages", {}).get("publish", {}))
    if not (names := command.split()[2:]):
        raise UserError(
            f"{workspace.dvc_path} has no `publish` stage to name its tasks. Restore it from git."
        )
    fixed_specs = [get_task_spec(name) for name in names if not name.startswith(PART_PREFIX)]
    return [*fixed_specs, *list_part_specs(workspace.params)]


def upgrade_workspace(
    workspace: Workspace, added_blocks: Mapping[str, StudyParams] | None = None
) -> dict[Path, Path]:
    """Migrate `workspace`, and return the backup of each file that changed. A second call changes nothing.

    The user's values, comments and own stages are kept. `added_blocks` are the params of new tasks, by name.
    """
    specs = [*list_pipeline_tasks(workspace), *map(get_task_spec, added_blocks or {})]
    current_params = workspace.params.model_copy(update=added_blocks)
    pipeline, params = (
        read_yaml(path, keep_layout=True) for path in (workspace.dvc_path, workspace.params_path)
    )

    documents = {}
    expected_pipeline = build_pipeline(specs, current_params)
    if _update_stages(pipeline, expected_pipeline) | update_sections(pipeline, expected_pipeline):
        documents[workspace.dvc_path] = pipeline
    complete_params = parse_yaml(format_params_yaml(current_params, specs), keep_layout=True)
    if _add_missing_keys(params, complete_params) or params["format_version"] != FORMAT_VERSION:
        params["format_version"] = FORMAT_VERSION
        documents[workspace.params_path] = params

    backup_directory = workspace.root / "backups" / datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
    for path, document in documents.items():
        backup_directory.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, backup_directory / path.name)
        write_text(path, format_yaml(document))
    update_repository_files(workspace.root)
    return {path: backup_directory / path.name for path in documents}


def _is_stage_current(stage: Stage, expected: Stage) -> bool:
    """Return whether `stage` has the command, params and outputs of `expected`. It may have more."""
    stage, expected = stage.get("do", stage), expected.get("do", expected)
    return stage.get("cmd") == expected["cmd"] and all(
        entry in stage.get(key, []) for key in ("params", "outs") for entry in expected.get(key, [])
    )


def _update_stages(pipeline: dict[str, Any], expected: dict[str, Any]) -> bool:
    """Give `pipeline` the stages of `expected` and keep the user's own; return whether it changed."""
    stages, expected_stages = pipeline["stages"], expected["stages"]
    own_stages = {name: stage for name, stage in stages.items() if PROGRAM not in get_stage_command(stage)}
    current_stages = {
        name: stages[name] if _is_stage_current(stages.get(name, {}), stage) else stage
        for name, stage in expected_stages.items()
    }
    if dict(stages) == current_stages | own_stages:
        return False
    pipeline["stages"] = current_stages | own_stages
    return True


def _add_missing_keys(block: Any, complete_block: Any) -> bool:
    """Copy into `block` the keys that only `complete_block` has, with their comments; return whether any."""
    changed = False
    for key, value in complete_block.items():
        if key not in block:
            block[key], changed = value, True
            if key in complete_block.ca.items and not block.fa.flow_style():
                block.ca.items[key] = complete_block.ca.items[key]
        elif isinstance(value, dict) and isinstance(block[key], dict):
            changed |= _add_missing_keys(block[key], value)
    return changed
