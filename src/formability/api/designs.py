"""Classification and optimisation of designs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from formability.api.inputs import Data, Notes, read_data, unpack_result
from formability.api.models import Reference, load_panel_model
from formability.config.compute import ComputeParams
from formability.panel.tolerances import Tolerances
from formability.study.lineage import add_lineage_columns
from formability.study.model import TableResult
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.panel.model import PanelModel

SCREW_PUNCH_RADIUS = "screw_punch_radius_mm"


def classify(
    designs: Data,
    model: Reference | PanelModel = None,
    verify: bool = False,
    *,
    part: str | None = None,
    compute: ComputeParams | None = None,
    notes: Notes = None,
) -> pd.DataFrame:
    """Return the class and probabilities of `designs` by `model` and, with `verify`, by simulation.

    With the name of a learnt `part`, `designs` are coils in that part.
    """
    if part:
        from formability.api.parts import classify_coils

        return classify_coils(designs, part, model, verify, compute, notes)
    from formability.panel.designs import read_designs
    from formability.panel.verification import verify_designs

    panel_model, table = load_panel_model(model), read_data(designs, "panel")
    result = panel_model.predict_table(table)
    frame = result.frame
    if verify:
        compute = compute or Workspace.find().params.compute
        frame = frame.join(verify_designs(panel_model, read_designs(table, panel_model), compute))
    return unpack_result(TableResult(add_lineage_columns(frame, panel_model), result.notes), designs, notes)


def optimise(
    designs: Data,
    vary: str | Sequence[str] | None = None,
    model: Reference | PanelModel = None,
    tolerances: Tolerances | None = None,
    *,
    part: str | None = None,
    compute: ComputeParams | None = None,
    notes: Notes = None,
) -> pd.DataFrame:
    """Return the smallest value of the column `vary` that keeps `designs` safe within `tolerances`.

    If `vary` names several columns, return the smallest safe change. `model` proposes the candidates.
    By default the screw's punch radius varies. With the name of a learnt `part`, `designs` are coils in that
    part, and by default n varies.
    """
    columns = [vary] if isinstance(vary, str) else None if vary is None else list(vary)
    if part:
        from formability.api.parts import find_coil_limits

        return find_coil_limits(designs, part, model, columns or ["n_value"], tolerances, compute, notes)
    from formability.panel.optimisation.batch import optimise_designs

    panel_model, table = load_panel_model(model), read_data(designs, "panel")
    columns = [SCREW_PUNCH_RADIUS] if columns is None else columns
    compute = compute or Workspace.find().params.compute
    frame = optimise_designs(panel_model, table, columns, tolerances, compute)
    return unpack_result(
        TableResult(add_lineage_columns(frame, panel_model), list(table.notes)), designs, notes
    )


def sample(count: int, seed: int = 0) -> pd.DataFrame:
    """Return `count` panel designs, drawn uniformly from the design space with `seed`."""
    from formability.panel.sampling import sample_designs

    return sample_designs(Workspace.find().params.panel, count, seed)
