"""formability models"""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from formability.task_registry import TASK_SPECS
from formability.tracking.tags import CHALLENGER, CHAMPION, VersionTag

if TYPE_CHECKING:
    from formability.tracking.registry import Registry

program = typer.Typer(
    help="The registry: list, promote, roll back, export and unpack models.", no_args_is_help=True
)

Name = Annotated[
    str, typer.Argument(help=f"{', '.join(TASK_SPECS)} or part_<name>, or a result's model_name.")
]
Version = Annotated[str, typer.Argument(help="A version number or an alias.")]
Reason = Annotated[str | None, typer.Option(help="Kept in the model's history.")]
_KEEP_ROWS_HELP = "Keep ids and per-row results, for `monitor` and the nearest coils."


def _open_registry(name: str) -> AbstractContextManager[Registry]:
    from formability import api

    return api.registry(name)


@program.command("list")
def list_versions(name: Annotated[str | None, typer.Argument(help="A task; by default all.")] = None) -> None:
    """List each version of task NAME with its gate decision, and the history of the champion."""
    from formability.study.spec import list_task_specs
    from formability.workspace import Workspace

    for task in [name] if name else [spec.name for spec in list_task_specs(Workspace.find().params)]:
        with _open_registry(task) as registry:
            versions, aliases = registry.versions(), registry.aliases()
            pending = registry.find_pending_version()
            typer.secho(registry.name + ("" if versions else ": no versions"), bold=True)
            for version in versions:
                get_tag, number = version.tags.get, int(version.version)
                labels = "".join(f" @{alias}" for alias in aliases if aliases[alias] == number)
                rows = f"{get_tag(VersionTag.ROW_COUNT)} rows of {get_tag(VersionTag.TRAINED_ON)}"
                details = filter(None, [get_tag(VersionTag.FAMILY), get_tag(VersionTag.ERROR), rows])
                typer.echo(f"  version {number}{labels}: {', '.join(details)}")
                decision = get_tag(VersionTag.DECISION, "not judged")
                decision += ", awaits approval" * (number == pending)
                typer.echo(f"    {decision}: {get_tag(VersionTag.DECISION_REASON, '')}")
            for event in registry.history():
                typer.echo("  {when}  {action} to version {version} by {who}: {why}".format(**event))


@program.command("card")
def show_card(name: Name, version: Version = CHAMPION) -> None:
    """Show the model card of VERSION of task NAME, with its data, commit and run."""
    from formability.study.card_text import format_card_markdown

    with _open_registry(name) as registry:
        entry = registry.get_version(version)
        commit = entry.tags.get(VersionTag.COMMIT) or "none"
        commit += " with uncommitted changes" * (entry.tags.get(VersionTag.DIRTY) == "true")
        typer.echo(f"{registry.name}, version {entry.version}, commit {commit}, run {entry.run_id}\n")
        typer.echo(format_card_markdown(registry.load(entry)))


@program.command()
def promote(name: Name, version: Version = CHALLENGER, reason: Reason = None) -> None:
    """Make VERSION the champion of task NAME. A version that failed the gates needs --reason."""
    with _open_registry(name) as registry:
        typer.echo(f"Version {registry.promote(version, reason)} is now the champion of {registry.name}.")


@program.command()
def rollback(name: Name, reason: Reason = None) -> None:
    """Restore the previous champion of task NAME."""
    with _open_registry(name) as registry:
        typer.echo(f"Version {registry.rollback(reason)} is the champion of {registry.name} again.")


@program.command()
def export(
    name: Name,
    output: Annotated[Path, typer.Option("--output", "-o", help="The bundle to write, such as edge.npz.")],
    version: Version = CHAMPION,
    keep_training_rows: Annotated[bool, typer.Option("--keep-training-rows", help=_KEEP_ROWS_HELP)] = False,
) -> None:
    """Write a version of task NAME as one bundle, which --model takes on any machine."""
    from formability.study.model import load_model

    with _open_registry(name) as registry:
        number = registry.export(version, output, keep_training_rows)
        typer.echo(f"Wrote version {number} of {registry.name} to {output}.")
    typer.echo(load_model(output).describe_retained_data())


@program.command()
def unpack(
    name: Name,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new directory.")],
    version: Version = CHAMPION,
) -> None:
    """Write VERSION of task NAME with the exact rows and params that it was trained on."""
    from formability import api

    missing_names = api.unpack_model(name, version, output)
    typer.echo(f"Wrote {', '.join(sorted(path.name for path in output.iterdir()))} to {output}.")
    if missing_names:
        typer.echo(f"The version's run does not hold {', '.join(missing_names)}.")
