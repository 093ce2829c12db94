"""The `formability` program. Each command imports its libraries when it runs, to keep --help fast."""

from typing import Any

import typer

from formability.cli import (
    check_strains,
    coils,
    init,
    inspect,
    models,
    monitor,
    panels,
    sample,
    servers,
    simulate,
    tensile,
    upgrade,
)
from formability.errors import handle_user_errors
from formability.process import escape_unencodable_output, set_single_threaded

COMMANDS: dict[str, list[Any]] = {
    "Set up": [init.init, upgrade.upgrade, inspect.inspect, tensile.tensile],
    "Coils": [coils.predict, coils.screen, coils.rank_tests, monitor.monitor],
    "Panels": [
        panels.classify,
        panels.optimise,
        sample.sample,
        simulate.simulate,
        check_strains.check_strains,
    ],
    "In a browser": [servers.serve_app, servers.serve_ui],
}

program = typer.Typer(
    help="Will this sheet steel crack? Train with `dvc repro`, then ask here.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for title, commands in COMMANDS.items():
    for command in commands:
        name = command.__name__.removeprefix("serve_").replace("_", "-")
        program.command(name, rich_help_panel=title)(command)
program.add_typer(models.program, name="models", rich_help_panel="Set up")


def main() -> None:
    """Run the command in `sys.argv`."""
    set_single_threaded()
    escape_unencodable_output()
    with handle_user_errors():
        program()
