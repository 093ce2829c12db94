"""The entry point of MLproject: write the parameters of `mlflow run -P` to params.yaml, and run DVC."""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from formability.config.params import Params
from formability.config.validation import validate_params
from formability.errors import UserError
from formability.files import write_text
from formability.pipeline.recovery import repair_dvc_files
from formability.pipeline.upgrade import list_pipeline_tasks, upgrade_workspace
from formability.study.spec import TaskSpec
from formability.task_registry import PART_PREFIX
from formability.workspace import Workspace
from formability.yaml_files import format_yaml, read_yaml

UNCHANGED, ALL_TASKS = "unchanged", "all"
# The key in a task's block of params.yaml, by parameter
PARAMETER_KEYS = {
    "data": "data",
    "tuning": "tuning",
    "trials": "search.trials",
    "splits": "split.outer",
    "seed": "split.seed",
}
INTEGER_PARAMETERS = ("trials", "splits", "seed")


def run_project(workspace: Workspace, arguments: Sequence[str]) -> int:
    """Apply the `--name value` pairs in `arguments` to `workspace`; return the exit status of `dvc repro`."""
    if sys.platform == "win32":
        arguments = join_windows_arguments(arguments)
    for change in apply_parameters(workspace, parse_arguments(arguments)):
        print(f"params.yaml: {change}", flush=True)
    repair_dvc_files(workspace.root)
    return subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=workspace.root).returncode


def join_windows_arguments(arguments: Sequence[str]) -> list[str]:
    """Return `arguments` with each value that MLflow quoted for cmd.exe as one argument again.

    MLflow passes its command to `cmd /c` in a list, so Python escapes the quotes once more. They arrive as
    characters, and the value is split at its spaces. A value with % or ! also keeps its ^ escapes.

    >>> join_windows_arguments(["--data", '"lab', 'results.csv"', "--seed", "1"])
    ['--data', 'lab results.csv', '--seed', '1']
    """
    values = []
    for quoted, plain in re.findall(r'"([^"]*)"|(\S+)', " ".join(arguments)):
        if re.search("[%!]", quoted):
            quoted = re.sub(r"\^(.?)", r"\1", quoted)
        values.append(plain or quoted.rstrip("\\"))
    return values


def parse_arguments(arguments: Sequence[str]) -> dict[str, str]:
    """Return the values in the `--name value` pairs `arguments` by name, without those left unchanged."""
    names, values = [name.removeprefix("--") for name in arguments[::2]], arguments[1::2]
    if unknown := [name for name in names if name not in ("task", *PARAMETER_KEYS)]:
        raise UserError(
            f'MLproject has no parameter "{unknown[0]}". Give task, {", ".join(PARAMETER_KEYS)}, '
            "or set any other key in params.yaml."
        )
    if len(values) < len(names):
        raise UserError(f"the parameter {names[-1]} has no value. Write -P {names[-1]}=VALUE.")
    return {name: value for name, value in zip(names, values, strict=True) if value != UNCHANGED}


def apply_parameters(workspace: Workspace, parameters: Mapping[str, str]) -> list[str]:
    """Write `parameters` to params.yaml in `workspace` if all are valid; return each change as text."""
    specs = _select_tasks(workspace, parameters.get("task", ALL_TASKS))
    document, changes = read_yaml(workspace.params_path, keep_layout=True), []
    for name, text in parameters.items():
        if name == "task":
            continue
        value = _parse_value(workspace, name, text)
        *block_names, key = PARAMETER_KEYS[name].split(".")
        for spec in _select_data_task(specs) if name == "data" else specs:
            block = document
            for block_name in (spec.name, *block_names):
                block = block.setdefault(block_name, {})
            if block.get(key) != value:
                block[key] = value
                changes.append(f"{spec.name}.{PARAMETER_KEYS[name]} = {value}")
    params = validate_params(Params, document)
    for spec in specs:
        spec.get_params(params)  # Validates the block of a part.
    if changes:
        write_text(workspace.params_path, format_yaml(document))
        if "data" in parameters:  # A panel's own results and its simulation need different stages.
            upgrade_workspace(Workspace(workspace.root))
    return changes


def _select_tasks(workspace: Workspace, name: str) -> list[TaskSpec[Any]]:
    specs = list_pipeline_tasks(workspace)
    if selected := [spec for spec in specs if name in (ALL_TASKS, spec.name)]:
        return selected
    names = ", ".join(spec.name for spec in specs)
    raise UserError(f'-P task must be {ALL_TASKS} or one of {names}; got "{name}".')


def _select_data_task(specs: Sequence[TaskSpec[Any]]) -> Sequence[TaskSpec[Any]]:
    """Return the first of `specs`, which must read a table or be the only one."""
    if len(specs) > 1 and specs[0].name.startswith(PART_PREFIX):
        raise UserError("-P data is ambiguous with several parts. Name one with -P task=NAME.")
    return specs[:1]


def _parse_value(workspace: Workspace, name: str, text: str) -> str | int:
    if name in INTEGER_PARAMETERS:
        if not re.fullmatch(r"-?[0-9]{1,18}", text):
            raise UserError(f'-P {name} must be a whole number; got "{text}".')
        return int(text)
    if name != "data":
        return text
    path = Path(text).expanduser()
    if not text or not (workspace.root / path).exists():
        raise UserError(
            f'-P data: there is no file or directory "{text}". Give an absolute path, or one relative to '
            f"{workspace.root}."
        )
    return (path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path).as_posix()
