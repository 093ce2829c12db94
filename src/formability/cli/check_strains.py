"""formability check-strains"""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from formability.cli.options import OptionalOutput, ReadOverrides, add_read_options
from formability.errors import UserError

CurveKind = Literal["keeler", "abspoel", "points", "nakazima"]


def _build_curve_option(text: str, low: float | None = None, high: float | None = None) -> Any:
    return typer.Option(help=text, rich_help_panel="The forming limit curve", min=low, max=high)


def _build_column_option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Columns, if they are not detected")


@add_read_options
def check_strains(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(help="A table of major and minor strains, a VTU file or a dynain file.")
    ],
    output: OptionalOutput = None,
    measured: Annotated[Path | None, typer.Option(help="Measured strains, to compare FILE with.")] = None,
    plot: Annotated[Path | None, typer.Option(help="The diagram; by default beside the output.")] = None,
    edges: Annotated[
        Path | None, typer.Option(help="Where to write the cut edges of a VTU or dynain file, as parts.")
    ] = None,
    flc: Annotated[Path | None, _build_curve_option("A table of curve or Nakazima limit points.")] = None,
    kind: Annotated[CurveKind | None, _build_curve_option("By default, inferred from the options.")] = None,
    flc_where: Annotated[list[str] | None, _build_curve_option("Rows of --flc, as in repeat=1,2.")] = None,
    thickness_mm: Annotated[float | None, _build_curve_option("For keeler and abspoel.", 0.1, 10)] = None,
    n_value: Annotated[
        float | None, _build_curve_option("The tensile test's n (10 to 20% strain), for keeler.", 0.01, 1)
    ] = None,
    a80_pct: Annotated[float | None, _build_curve_option("Elongation A80, for abspoel.")] = None,
    a80_min_pct: Annotated[float | None, _build_curve_option("The lowest A80 of all directions.")] = None,
    r_value: Annotated[float | None, _build_curve_option("For abspoel and wrinkling.", 0.2, 5)] = None,
    margin: Annotated[
        float | None, _build_curve_option("Usage this close to 1 is marginal; 0.05 by default.", 0, 0.9)
    ] = None,
    max_thinning: Annotated[
        float | None, _build_curve_option("Largest allowed loss of thickness; 0.3 by default.", 0.01, 1)
    ] = None,
    major: Annotated[str | None, _build_column_option("The major strain.")] = None,
    minor: Annotated[str | None, _build_column_option("The minor strain.")] = None,
    tensor: Annotated[str | None, _build_column_option("The strain tensor of a VTU file.")] = None,
    measure: Annotated[Literal["true", "engineering"] | None, _build_column_option("Strain measure.")] = None,
    by: Annotated[str | None, _build_column_option("The part identifier.")] = None,
    along: Annotated[
        str | None, _build_column_option("The position or point that --measured shares.")
    ] = None,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Classify the strain points in FILE against a forming limit curve, and draw the diagram."""
    from formability import api
    from formability.lab_data.strain_fields import get_cut_edges, is_strain_field
    from formability.screening.strain_report import StrainCheckOptions
    from formability.tables.writing import check_output, write_frame, write_result

    difference_path = output and measured and output.with_stem(f"{output.stem}_difference")
    for path in filter(None, (output, difference_path, edges)):
        check_output(path, [file, flc, measured])
    if edges and not is_strain_field(file):
        raise UserError(f"--edges needs a VTU or dynain file, which has a mesh; got {file}.")
    if edges and output and edges.resolve() == output.resolve():
        raise UserError(f"--edges and --output must differ; both are {output}.")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--plot must end in .png, .svg or .pdf; got {plot}.")
    report = api.check_strains(
        file,
        flc=flc,
        measured=measured,
        read_overrides=read_overrides,
        **{field.name: context.params[field.name] for field in fields(StrainCheckOptions)},
    )
    lines = list(report.summary)
    if edges and report.sheet:
        write_frame(get_cut_edges(report.sheet), edges)
        lines.append(f"Wrote {edges}")
    if difference_path and report.measured and report.differences is not None:
        write_result(report.measured.table, report.differences, difference_path)
        lines.append(f"Wrote {difference_path}")
    if output:
        write_result(report.points.table, report.frame, output)
        lines.append(f"Wrote {output}")
    if plot_path := plot or (output and output.with_suffix(".png")):
        from formability.reporting.limit_diagram import plot_strain_report
        from formability.reporting.style import save_figure

        save_figure(plot_strain_report(report), plot_path)
        lines.append(f"Drew {plot_path}")
    typer.echo("\n".join(lines))
