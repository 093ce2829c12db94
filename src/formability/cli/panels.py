"""formability classify and optimise"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from formability.cli.options import Model, Output, ReadOverrides, add_read_options
from formability.cli.results import format_counts, run_query

Designs = Annotated[Path, typer.Argument(help="Panel designs, one a row, as from `formability sample`.")]
PartName = Annotated[
    str | None, typer.Option(help="A part from `init --part`. FILE then lists coils, not panel designs.")
]
_VARY_HELP = (
    "The column to vary, by default screw_punch_radius_mm. With n_value, r_value or yield_mpa: the limit "
    "that the part tolerates. With A,B,C: the smallest safe change."
)
_tolerance_option = partial(typer.Option, min=0, rich_help_panel="Tolerances, plus and minus")


@add_read_options
def classify(
    file: Designs,
    output: Output,
    verify: Annotated[bool, typer.Option("--verify", help="Simulate each design too.")] = False,
    model: Model = None,
    part: PartName = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Classify each panel design in FILE as safe, marginal or cracked."""
    from formability import api

    query = partial(api.classify, model=model, verify=verify, part=part)
    run_query(
        "edge" if part else "panel",
        file,
        read_overrides,
        output,
        query,
        lambda x: format_counts(x["formability_class"]),
    )


@add_read_options
def optimise(
    file: Designs,
    output: Output,
    vary: Annotated[list[str] | None, typer.Option(help=_VARY_HELP)] = None,
    thickness_tolerance_mm: Annotated[float, _tolerance_option()] = 0.0,
    friction_tolerance: Annotated[float, _tolerance_option()] = 0.0,
    hardening_tolerance: Annotated[float, _tolerance_option(help="Of the exponent n.")] = 0.0,
    r_tolerance: Annotated[float, _tolerance_option(help="Of the r-value.")] = 0.0,
    model: Model = None,
    part: PartName = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Find the smallest safe value of a dimension of each design in FILE, confirmed by simulation."""
    from formability import api

    def summarise(results: Any) -> str:
        solved_count = results.filter(like="optimum_").notna().any(axis=1).sum()
        return f"{solved_count} of {len(results)} designs can be made safe"

    columns = [name.strip() for names in vary or [] for name in names.split(",")] or None
    tolerances = api.Tolerances(thickness_tolerance_mm, friction_tolerance, hardening_tolerance, r_tolerance)
    query = partial(api.optimise, vary=columns, model=model, tolerances=tolerances, part=part)
    run_query("edge" if part else "panel", file, read_overrides, output, query, summarise)
