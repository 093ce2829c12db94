"""formability tensile"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from formability.cli.options import Output, ReadOverrides, add_read_options

PRINTED_COLUMNS = "specimen rp02_mpa reh_mpa yield_mpa uts_mpa uniform_strain n_value r_value elongation_pct"
_SPECIMENS_HELP = "A table by file, with any of area_mm2, width_mm, thickness_mm, coil, direction."
_channel_option = partial(typer.Option, rich_help_panel="Channels, if they are not detected")


@add_read_options
def tensile(
    files: Annotated[list[Path], typer.Argument(help="Raw curves, EN 10168 certificates, or directories.")],
    output: Output,
    area_mm2: Annotated[
        float | None, typer.Option("--area-mm2", min=0.001, help="Cross-section, if the files state none.")
    ] = None,
    gauge_length_mm: Annotated[float | None, typer.Option(min=0.1, help="Of the extensometer.")] = None,
    specimens: Annotated[Path | None, typer.Option(help=_SPECIMENS_HELP)] = None,
    per_coil: Annotated[bool, typer.Option("--per-coil", help="One row per coil, for 0° and 90°.")] = False,
    plots: Annotated[bool, typer.Option(help="Plot each curve, in a directory beside the output.")] = True,
    force: Annotated[str | None, _channel_option(help="Force or stress column.")] = None,
    force_unit: Annotated[str | None, _channel_option(help="Such as kN.")] = None,
    strain: Annotated[str | None, _channel_option(help="Extensometer column.")] = None,
    strain_unit: Annotated[str | None, _channel_option(help="Such as %.")] = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Convert the raw tensile curves and mill certificates in FILES to a table of properties."""
    from formability import api
    from formability.lab_data.specimens import build_coil_frame, build_specimen_frame
    from formability.lab_data.tensile_files import list_tensile_files
    from formability.tables.writing import check_output, write_frame
    from formability.workspace import Workspace

    paths = list_tensile_files(files, specimens)
    check_output(output, [*paths, specimens])
    options = {"force": force, "force_unit": force_unit, "strain": strain, "strain_unit": strain_unit}
    dimensions = {"area_mm2": area_mm2, "gauge_length_mm": gauge_length_mm}
    worker_count = Workspace.find().params.compute.workers
    tests = api.read_tensile_tests(
        paths,
        specimens=specimens,
        read_overrides=read_overrides,
        worker_count=worker_count,
        **options,
        **dimensions,
    )
    frame = build_specimen_frame(tests)
    write_frame(build_coil_frame(frame) if per_coil else frame, output)
    typer.echo(frame[PRINTED_COLUMNS.split()].to_string(index=False, na_rep="-"))
    for row in frame[frame["remarks"] != ""].itertuples():
        typer.echo(f"{row.specimen}: {row.remarks}.")
    typer.echo(f"Wrote {output}")
    if plots and any(test.curve for test in tests):
        from formability.reporting.tensile_plot import save_tensile_plots

        plot_directory = output.with_name(f"{output.stem}_plots")
        save_tensile_plots(tests, plot_directory, worker_count)
        typer.echo(f"Drew the curves in {plot_directory}")
