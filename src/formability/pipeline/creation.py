"""Creation of a workspace in which `dvc repro` runs."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from formability.config.params import Params
from formability.config.study import Range, StudyParams
from formability.errors import UserError
from formability.files import write_text
from formability.pipeline.dvc_file import build_pipeline
from formability.pipeline.params_file import format_params_yaml
from formability.pipeline.repository import COMMITTED_PATHS, initialise_repository
from formability.pipeline.upgrade import list_pipeline_tasks, upgrade_workspace
from formability.study.spec import get_task_spec, list_task_specs
from formability.task_registry import TASK_SPECS
from formability.workspace import Workspace
from formability.yaml_files import format_yaml

MAX_ID_STEM_LENGTH = 30


@dataclass(frozen=True)
class OwnData:
    """The user's file or directory for a task, and the params that say how to read it."""

    path: Path
    params: StudyParams


def create_workspace(
    root: Path, own_data: Mapping[str, OwnData], prompt_thickness: Callable[[], Range | None] = lambda: None
) -> list[str]:
    """Create a workspace at `root` for `own_data` by task name, or for the demos; return notes on the data.

    `prompt_thickness` is called if neither a lab table nor its params give the tested thickness range.
    """
    reserved_paths = (
        *COMMITTED_PATHS,
        *(f"data/{name}" for name in [*TASK_SPECS, *own_data]),
        "work",
        "reports",
    )
    if existing := [name for name in reserved_paths if (root / name).exists()]:
        raise UserError(
            f"{root} holds {existing[0]} already, and nothing is overwritten. Choose a new directory."
        )
    if not shutil.which("git"):
        raise UserError("a workspace is a git repository, and git is not installed. Install it.")
    workspace, specs = Workspace(root), [get_task_spec(name) for name in own_data] or list_task_specs()
    blocks, notes = _import_data(root, own_data, prompt_thickness)
    for spec in specs:
        if spec.demo_function and not own_data:
            resolve_name(spec.demo_function)(workspace)
    params = Params.model_validate({"workspace_id": _generate_workspace_id(root), **blocks})
    write_text(workspace.params_path, format_params_yaml(params, specs))
    write_text(workspace.dvc_path, format_yaml(build_pipeline(specs, params)))
    initialise_repository(root)
    return notes


def add_tasks(root: Path, own_data: Mapping[str, OwnData]) -> list[str]:
    """Add a task for each of `own_data` to the workspace at `root`; return notes on the data."""
    workspace = Workspace(root)
    for name in own_data:
        if name in workspace.params.model_fields_set or (root / "data" / name).exists():
            raise UserError(
                f"{root} has {name} already, and nothing is overwritten. Edit data/{name} to change it, or "
                "rename the new file."
            )
    list_pipeline_tasks(workspace)  # Raises before anything is copied.
    blocks, notes = _import_data(root, own_data, lambda: None)
    upgrade_workspace(workspace, blocks)
    return notes


def _generate_workspace_id(root: Path) -> str:
    """Return the name of the directory `root` in ASCII, with a random suffix."""
    words = re.findall("[a-z0-9]+", root.resolve().name.lower()[:MAX_ID_STEM_LENGTH])
    return "-".join([*(words or ["workspace"]), secrets.token_hex(4)])


def _import_data(
    root: Path, own_data: Mapping[str, OwnData], prompt_thickness: Callable[[], Range | None]
) -> tuple[dict[str, StudyParams], list[str]]:
    """Check `own_data` and copy it under `root`; return each task's params block, and notes."""
    blocks, notes = {}, []
    # All data is read before anything is written, so that a bad file leaves no partial workspace.
    for name, data in own_data.items():
        block = data.params
        if check_function := get_task_spec(name).data_check_function:
            block, data_notes = resolve_name(check_function)(data.path, block, prompt_thickness)
            notes += data_notes
        blocks[name] = block.model_copy(update={"data": f"data/{name}"})
    # Copied through a temporary directory, since `root` may lie inside a source directory.
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, data in own_data.items():
            resolve_name(get_task_spec(name).data_copy_function)(data.path, Path(temporary_directory, name))
        for name in own_data:
            shutil.copytree(Path(temporary_directory, name), root / "data" / name)
    return blocks, notes
