"""A text report of how a file is read, and of the rows that training would take from it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from formability.config.edge import DEMO_TABLE
from formability.config.params import Params
from formability.config.table import EdgeTableParams, PanelTableParams
from formability.errors import UserError
from formability.lab_data import inspection
from formability.lab_data.columns import has_target
from formability.lab_data.reading import Table, read_tables
from formability.materials.formability_classes import CLASSES


def describe_file(
    path: Path,
    params: Params,
    is_panel: bool,
    read_overrides: Mapping[str, Any],
    target: str | None = None,
    features: list[str] | None = None,
    group: str | None = None,
) -> Iterator[str]:
    """Yield the report on `path`, as forming results if `is_panel`. The layout precedes any training error.

    `read_overrides`, `target`, `features` and `group` override `params`.
    """
    columns = {"target": target, "inputs" if is_panel else "features": features, "group": group}
    columns = {key: value for key, value in columns.items() if value}
    demo_reset = {"features": None} if params.edge.data == DEMO_TABLE else {}  # They are not the user's.
    edge = params.edge.model_copy(update={**read_overrides, **demo_reset, **columns})
    panel = params.panel.model_copy(update={**read_overrides, **columns})
    tables, reported_notes, has_curve = read_tables(path, panel if is_panel else edge), set(), False
    for table in tables:
        has_curve |= (is_curve := inspection.is_curve(table))
        column_params = None if is_panel or is_curve else edge
        summaries = [inspection.summarise_column(table, column, column_params) for column in table.columns]
        notes = [*table.notes, *(summary.remark for summary in summaries if summary.remark)]
        reported_notes.update(notes)
        yield inspection.describe_layout(table) + "\n"
        yield from _format_columns(summaries)
        yield "".join(f"\n{note}" for note in notes) + "\n" * bool(notes)
        if is_curve:
            yield "A raw curve, for `formability tensile`. " + " ".join(inspection.describe_curve_file(table))
    if is_panel:
        lines = _describe_panel_training(path, panel, panel.margin)
    elif has_curve:
        return
    elif columns or any(has_target(table, edge) for table in tables):
        lines = _describe_edge_training(tables, edge, path.name)
    else:
        lines = [
            f'No target "{edge.target}": such a table is for `predict`. To train on it, name a --target.'
        ]
    yield from (line for line in lines if line not in reported_notes)


def _format_columns(summaries: list[inspection.ColumnSummary]) -> list[str]:
    rows = [("Column", "Unit", "Read as", "Blank", "Values")]
    rows += [(s.header, s.unit, s.meaning, str(s.blanks or ""), s.values) for s in summaries]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def _describe_edge_training(tables: list[Table], params: EdgeTableParams, name: str) -> list[str]:
    from formability.edge.samples import build_samples

    try:
        samples = build_samples(tables, params, name)
    except UserError as error:
        raise UserError(f"this cannot be trained on as it is.\n{error}") from error
    frame, schema = samples.frame, samples.schema
    group_count = frame["group"].nunique()
    lines = [
        f"Training takes {len(frame):,} rows in {group_count:,} groups; {samples.excluded_count} left out."
    ]
    for column in (*schema.inputs, schema.target):
        source = f' from "{column.header}"' if column.header != column.name else ""
        lines.append(f"  {'target' if column is schema.target else 'input '} {column.label}{source}")
    lines += [
        f"Rows are grouped by {schema.grouping}.",
        *inspection.describe_tested_conditions(schema.tested),
    ]
    return [*lines, *samples.notes, *["These rows are generated, not measured."] * bool(samples.synthetic)]


def _describe_panel_training(path: Path, params: PanelTableParams, margin: float) -> list[str]:
    from formability.panel.own_table import read_panel_results

    results = read_panel_results(path, params, margin)
    counts = results.frame["formability_class"].value_counts()
    classes = ", ".join(f"{counts.get(name, 0):,} {name}" for name in CLASSES)
    return [f"Training takes {len(results.frame):,} designs: {classes}.", *results.notes]
