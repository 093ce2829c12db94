"""formability predict, screen and rank-tests"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from formability.cli.options import Model, Output, ReadOverrides, add_read_options
from formability.cli.results import format_counts, run_query

Coils = Annotated[Path, typer.Argument(help="Tensile results, one coil a row.")]
Parts = Annotated[
    Path,
    typer.Argument(
        help="Parts, each an edge_strain, required_her_pct, pierced boss, panel design or part_file."
    ),
]


@add_read_options
def predict(file: Coils, output: Output, model: Model = None, *, read_overrides: ReadOverrides) -> None:
    """Predict the fracture strain and hole-expansion ratio of each coil in FILE, with a 90% interval."""
    from formability import api

    def summarise(results: Any) -> str:
        return f"{len(results)} rows, {(~results['in_domain']).sum()} of them incomplete or out of domain"

    run_query("edge", file, read_overrides, output, partial(api.predict, model=model), summarise)


@add_read_options
def screen(
    coils: Coils,
    parts: Parts,
    output: Output,
    model: Model = None,
    parts_sheet: Annotated[str | None, typer.Option(help="Name of the sheet with the parts.")] = None,
    panel_model: Annotated[str | None, typer.Option(help="As --model, for panel designs.")] = None,
    part_model: Annotated[
        list[Path] | None, typer.Option(help="An exported bundle that replaces a learnt part's champion.")
    ] = None,
    risk: Annotated[float | None, typer.Option(help="By default screen.risk in params.yaml.")] = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Screen COILS against PARTS, for edge cracks and splits: run, test first, hold or cannot assess."""
    from formability import api
    from formability.tables.writing import check_output

    check_output(output, [parts])
    part_table = api.read_data(parts, "edge", read_overrides | {"sheet": parts_sheet, "header_row": None})
    models: dict[str, Any] = {"model": model, "panel_model": panel_model, "part_models": part_model or ()}
    query = partial(api.screen, parts=part_table, risk=risk, **models)
    run_query("edge", coils, read_overrides, output, query, lambda results: format_counts(results["verdict"]))


@add_read_options
def rank_tests(file: Coils, output: Output, model: Model = None, *, read_overrides: ReadOverrides) -> None:
    """Rank the untested coils in FILE by the uncertainty that a hole-expansion test would remove."""
    from formability import api

    def summarise(results: Any) -> str:
        return f"Ranked the best {results['test_rank'].count()} of {len(results)} coils"

    run_query("edge", file, read_overrides, output, partial(api.rank_tests, model=model), summarise)
