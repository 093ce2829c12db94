"""formability init"""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from formability.cli.options import Features, Group, ReadOverrides, Target, add_read_options, split_names
from formability.errors import UserError

if TYPE_CHECKING:
    from formability.config.study import Range
    from formability.pipeline.creation import OwnData


@add_read_options
def init(
    directory: Annotated[Path, typer.Argument(help="The workspace to create.")],
    edge: Annotated[Path | None, typer.Option(help="Your lab table, or a directory of them.")] = None,
    panel: Annotated[Path | None, typer.Option(help="Your forming results, with a class or a usage.")] = None,
    part: Annotated[
        list[Path] | None,
        typer.Option(help="A part file to learn. DIRECTORY may then be an existing workspace."),
    ] = None,
    coils: Annotated[Path | None, typer.Option(help="Past coils, which give the ranges for --part.")] = None,
    target: Target = None,
    features: Features = None,
    group: Group = None,
    thickness_mm: Annotated[
        str | None, typer.Option(help="The tested thickness range, as 0.9-3, if the lab table has none.")
    ] = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Create a workspace in DIRECTORY, where `dvc repro` trains on your files or on both demos."""
    from formability.config.edge import EdgeParams
    from formability.config.panel import PanelParams
    from formability.config.table import NO_GROUPING
    from formability.config.validation import validate_params
    from formability.pipeline.creation import OwnData, add_tasks, create_workspace
    from formability.workspace import Workspace

    if (target or features or group) and not (edge or panel):
        raise UserError("--target, --features and --group name columns of a file. Give --edge or --panel.")
    if thickness_mm and not edge:
        raise UserError("--thickness-mm describes the tests in your lab table. Give that with --edge.")
    if coils and not part:
        raise UserError("--coils gives the ranges of a part. Give its file with --part.")
    inputs, user_data = split_names(features), {}
    options: dict[str, Any] = read_overrides | {"group": group} | ({"target": target} if target else {})
    if edge:
        test = {"thickness_mm": parse_thickness_range(thickness_mm) if thickness_mm else None}
        edge_block = options | {"features": inputs, "test": test}
        user_data["edge"] = OwnData(edge, validate_params(EdgeParams, edge_block, "edge"))
    if panel:  # With both files, the options describe the lab table.
        panel_block = options | {"inputs": inputs, "group": None if group == NO_GROUPING else group}
        user_data["panel"] = OwnData(
            panel, validate_params(PanelParams, {} if edge else panel_block, "panel")
        )
    parts, notes = read_part_data(part or [], coils, {} if edge or panel else read_overrides)
    if parts and not user_data and Workspace(directory).exists:
        notes += add_tasks(directory, parts)
        outcome = f"Added {', '.join(parts)} to {directory}"
    else:
        notes += create_workspace(directory, user_data | parts, prompt_thickness_range)
        outcome = f"Made a workspace in {directory}"
    typer.echo("\n".join([*notes, f"{outcome}. Go there and run `dvc repro`."]))


def read_part_data(
    paths: list[Path], coils: Path | None, read_overrides: ReadOverrides
) -> tuple[dict[str, OwnData], list[str]]:
    """Return the task of each part file in `paths` by name, and notes. `read_overrides` apply to `coils`."""
    from formability.pipeline.creation import OwnData

    parts, notes = dict[str, OwnData](), list[str]()
    for path in paths:
        from formability import api
        from formability.part.setup import build_part_params, get_task_name

        if (name := get_task_name(path)) in parts:
            raise UserError(f"{parts[name].path} and {path} would both be {name}. Rename one of them.")
        coil_table = api.read_data(coils, "edge", read_overrides) if coils else None
        params, part_notes = build_part_params(path, coil_table)
        parts[name] = OwnData(path, params)
        notes += part_notes
    return parts, notes


def parse_thickness_range(text: str) -> Range:
    """Return the range in mm that `text` gives as one or two numbers, such as `0.9-3` or `0,9 to 3 mm`."""
    from formability.config.study import Range
    from formability.lab_data.lab_names import QUANTITIES

    number, limits = r"(\d*[.,]?\d+)\s*(?:mm)?", QUANTITIES["thickness"]
    match = re.fullmatch(rf"{number}(?:(?:\s*(?:-|–|:|to|bis)\s*|\s+){number})?", text.strip())
    values = sorted(float(value.replace(",", ".")) for value in match.groups() if value) if match else []
    if not values or values[0] < limits.lowest or values[-1] > limits.highest:
        raise UserError(
            f"The thickness range must be one or two values from {limits.lowest:g} to {limits.highest:g} mm, "
            f'as in 0.9-3; got "{text}".'
        )
    return Range(low=values[0], high=values[-1])


def prompt_thickness_range() -> Range | None:
    """Prompt for the tested thickness range. Return None for an empty reply, or without a terminal."""
    # A notebook runs shell commands in a pseudo-terminal that accepts no input.
    if "JPY_PARENT_PID" in os.environ or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return None
    question = "The table has no thickness. Tested range in mm, as in 0.9-3 (Enter if unknown)"
    while reply := typer.prompt(question, default="", show_default=False).strip():
        try:
            return parse_thickness_range(reply)
        except UserError as error:
            typer.echo(error)
    return None
