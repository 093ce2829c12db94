"""Verdicts on coils against parts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from formability.api.inputs import Data, Notes, read_data, unpack_result
from formability.api.models import Reference, load_optional_model, load_panel_model, load_part_bundle
from formability.config.compute import ComputeParams
from formability.config.edge import ScreenParams
from formability.config.validation import validate_params
from formability.study.spec import list_part_specs
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.edge.model import EdgeModel
    from formability.panel.model import PanelModel


def screen(
    coils: Data,
    parts: Data,
    model: Reference | EdgeModel = None,
    *,
    panel_model: Reference | PanelModel = None,
    part_models: Sequence[str | Path] = (),
    risk: float | None = None,
    compute: ComputeParams | None = None,
    notes: Notes = None,
) -> pd.DataFrame:
    """Return the verdict on each pair of `coils` and `parts`, indexed by the coil.

    `model` predicts edge limits, and `panel_model` classifies panel designs. Where there is no champion,
    edges need a measured result and designs are simulated. `part_models` are exported bundles that replace
    the champions of their learnt parts. `risk` overrides screen.risk.
    """
    from formability.screening.lineage import add_verdict_lineage
    from formability.screening.pairs import screen_coils
    from formability.screening.parts import PART_FILE

    workspace = Workspace.find()
    params = workspace.params.model_copy(update={"compute": compute} if compute else None)
    if risk is not None:
        screen_params = validate_params(ScreenParams, params.screen.model_dump() | {"risk": risk}, "screen")
        params = params.model_copy(update={"screen": screen_params})
    edge_model = load_optional_model("edge", model)
    coil_table, part_table = read_data(coils, "edge"), read_data(parts, "edge")
    classifier = None
    # Every panel design has a depth column, and other parts need no panel model.
    if panel_model is not None or any("depth" in column.words for column in part_table.columns):
        classifier = load_optional_model("panel", panel_model)
    classifier = classifier and load_panel_model(classifier)
    cache_path = workspace.simulation_cache_path if workspace.exists else None
    part_specs = list_part_specs(params) if part_table.find(PART_FILE) else []
    given = {bundle.card.task: bundle for bundle in map(load_part_bundle, part_models)}
    champions = (load_optional_model(spec.name, None) for spec in part_specs if spec.name not in given)
    learnt = [*filter(None, champions), *given.values()]
    result = screen_coils(edge_model, coil_table, part_table, params, classifier, cache_path, learnt)
    frame = add_verdict_lineage(result.frame, part_table, params, edge_model, classifier, learnt)
    return unpack_result(result._replace(frame=frame), coils, notes)
