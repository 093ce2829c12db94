"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from formability.errors import UserError

type ReadOverrides = dict[str, Any]

_OUTPUT = typer.Option("--output", "-o", help="Where to write the result: .csv or .xlsx.")
Output = Annotated[Path, _OUTPUT]
OptionalOutput = Annotated[Path | None, _OUTPUT]
Model = Annotated[
    str | None, typer.Option(help="A version, an alias or an exported bundle. By default the champion.")
]
Target = Annotated[str | None, typer.Option(help="The column to predict. Detected by default.")]
Features = Annotated[str | None, typer.Option(help="The input columns, as A,B,C. Detected by default.")]
Group = Annotated[
    str | None,
    typer.Option(help="A column whose rows are never split apart. Default: the heat; `none` turns that off."),
]
_READ_OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "encoding": (str, {"help": "Encoding of a CSV file that is not UTF-8, such as cp1252."}),
    "sheet": (str, {"help": "Name of the sheet in a workbook."}),
    "decimal": (str, {"help": "Decimal mark (. or ,) where the numbers are ambiguous."}),
    "header_row": (int, {"help": "Row of the column names, if it is not detected.", "min": 1, "max": 1000}),
}


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the options for reading files. Its parameter `read_overrides` receives those given."""

    @wraps(command)
    def run_command(*args: Any, **kwargs: Any) -> None:
        overrides = {name: value for name in _READ_OPTIONS if (value := kwargs.pop(name, None)) is not None}
        if (decimal := overrides.get("decimal")) is not None:
            overrides["decimal"] = {"point": ".", "dot": ".", "comma": ","}.get(decimal, decimal)
            if overrides["decimal"] not in (".", ","):
                raise UserError(f'--decimal must be "." or ","; got "{decimal}".')
        command(*args, **kwargs, read_overrides=overrides)

    parameters = [value for name, value in signature(command).parameters.items() if name != "read_overrides"]
    for name, (value_type, settings) in _READ_OPTIONS.items():
        option = typer.Option(rich_help_panel="Reading files", **settings)
        annotation = Annotated[value_type | None, option]  # type: ignore[valid-type]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    # Typer builds the command line from these two attributes.
    vars(run_command)["__signature__"] = signature(command).replace(parameters=parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def split_names(text: str | None) -> list[str] | None:
    """Return the comma-separated names in `text`, or None if it is empty."""
    return [name.strip() for name in text.split(",") if name.strip()] if text else None
