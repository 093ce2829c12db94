"""formability monitor"""

from pathlib import Path
from typing import Annotated

import typer

from formability.cli.options import Model, OptionalOutput, ReadOverrides, add_read_options
from formability.errors import UserError


@add_read_options
def monitor(
    file: Annotated[Path, typer.Argument(help="New lab results, forming results or press outcomes.")],
    output: OptionalOutput = None,
    verdicts: Annotated[
        list[Path] | None,
        typer.Option(help="An output of `screen`, or a directory of them. FILE is then the press outcomes."),
    ] = None,
    task: Annotated[str | None, typer.Option(help="edge, panel or part_<name>. Detected by default.")] = None,
    model: Model = None,
    log: Annotated[bool, typer.Option(help="Log the report as an MLflow run.")] = True,
    *,
    read_overrides: ReadOverrides,
) -> None:
    """Report a champion's errors and drift on the results in FILE, or check earlier verdicts in the press."""
    from formability import api
    from formability.api.monitoring import check_verdicts, log_report
    from formability.lifecycle.monitoring_report import Report
    from formability.tables.writing import check_output, write_result

    if verdicts and (task or model):
        raise UserError("--verdicts checks the verdicts as they were given. Leave out --task and --model.")
    if output:
        verdict_files = [found for path in verdicts or [] for found in (path, *path.rglob("*"))]
        check_output(output, [file, *verdict_files])
    table, notes = api.read_data(file, "panel" if task == "panel" else "edge", read_overrides), list[str]()
    report: Report = (
        check_verdicts(table, verdicts, notes=notes) if verdicts else api.check_up(table, model, task=task)
    )
    typer.echo("\n".join([str(report), *table.notes, *notes]))
    if output:
        write_result(table, report.frame.round(6), output, report.frame.index.to_numpy())
        typer.echo(f"Wrote {output}.")
    if log:
        try:
            typer.echo(f"Logged to MLflow as run {log_report(report, table)}.")
        except (UserError, OSError) as error:  # The report holds without a store.
            typer.echo(f"Not logged to MLflow: {error}", err=True)
