"""The columns that trace a verdict: the models that contributed to it, the risk and the time."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.edge.model import EdgeModel
from formability.panel.model import PanelModel
from formability.part.model import PartModel
from formability.screening.parts import get_simulated_panel, read_parts
from formability.study.lineage import join_lineage_values
from formability.study.model import Model
from formability.tables.cell_errors import collect_cell_errors
from formability.tables.table import Table


def add_verdict_lineage(
    verdicts: pd.DataFrame,
    part_table: Table,
    params: Params,
    edge_model: EdgeModel | None,
    panel_model: PanelModel | None = None,
    part_models: Sequence[PartModel] = (),
) -> pd.DataFrame:
    """Return `verdicts` on the parts in `part_table` with their models, the risk in `params` and the time.

    A row names `edge_model` if it shows its prediction or its reason for giving none. It names `panel_model`,
    or one of `part_models`, if its part is of that model: a simulation also takes the model's limits.
    """
    models: list[Model] = []
    masks = []
    if edge_model:
        models.append(edge_model)
        masks.append(verdicts["prediction"].notna() | (verdicts["trained_on"] == edge_model.card.origin))
    part_rows = np.arange(len(verdicts)) % len(part_table)
    for model, rows in _find_part_rows(part_table, params, panel_model, part_models):
        models.append(model)
        masks.append(np.isin(part_rows, rows))
    columns = join_lineage_values(models, np.array(masks, dtype=bool).reshape(len(masks), len(verdicts)).T)
    columns |= {"risk": params.screen.risk, "screened_at": datetime.now(UTC).isoformat(timespec="seconds")}
    # `verdicts` repeats the columns of the part table, which may have any name.
    renamed = {}
    for name in columns.keys() & set(verdicts.columns):
        renamed[name] = name
        while renamed[name] in verdicts:
            renamed[name] = f"part_{renamed[name]}"
    return verdicts.rename(columns=renamed).assign(**columns)


def _find_part_rows(
    part_table: Table, params: Params, panel_model: PanelModel | None, part_models: Sequence[PartModel]
) -> list[tuple[Model, np.ndarray]]:
    """Return `panel_model` and each of `part_models` with the row indices of its parts in `part_table`."""
    if not (panel_model or part_models):
        return []
    with collect_cell_errors(part_table):  # The verdicts report them.
        parts = read_parts(part_table, params, get_simulated_panel(panel_model, params))
    checks: list[tuple[Model, list[int]]] = [(panel_model, list(parts.designs.index))] if panel_model else []
    if part_models:
        from formability.part.part_file import compute_geometry_digest  # Imports the 3D solver.

        digests = {check: compute_geometry_digest(file.path) for check, file in parts.files.items()}
        checks += [
            (model, [check for check in digests if digests[check] == digest])
            for digest, model in {model.part.geometry_digest: model for model in part_models}.items()
        ]
    return [(model, parts.table_rows[indices]) for model, indices in checks]
