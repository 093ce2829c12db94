"""Edge predictions for coils."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from formability.api.inputs import Data, Notes, read_data, unpack_result
from formability.api.models import Reference, load, load_optional_model
from formability.study.lineage import add_lineage_columns
from formability.study.model import TableResult
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.edge.model import EdgeModel


def predict(coils: Data, model: Reference | EdgeModel = None, *, notes: Notes = None) -> pd.DataFrame:
    """Return the fracture strain and HER of `coils` by `model`, with a 90% interval and a domain check."""
    from formability.screening.results import add_ratio_columns

    edge_model = load("edge", model)
    result = edge_model.predict_table(read_data(coils, "edge"), Workspace.find().params.edge)
    return add_lineage_columns(add_ratio_columns(unpack_result(result, coils, notes), edge_model), edge_model)


def rank_tests(coils: Data, model: Reference | EdgeModel = None, *, notes: Notes = None) -> pd.DataFrame:
    """Rank `coils` by how much a hole-expansion test of each would reduce the uncertainty of `model`.

    Where there is no champion, the first tests are planned to span the coils.
    """
    from formability.edge import test_ranking
    from formability.edge.inputs import read_inputs
    from formability.screening.results import add_ratio_columns

    edge_model, params = load_optional_model("edge", model), Workspace.find().params.edge
    table = read_data(coils, "edge")
    if edge_model is None:
        plan = test_ranking.plan_first_tests(table, params)
        return unpack_result(TableResult(add_lineage_columns(plan, None), list(table.notes)), coils, notes)
    inputs = read_inputs(table, edge_model.schema, params)
    ranking = add_ratio_columns(test_ranking.rank_tests(edge_model, inputs), edge_model)
    return unpack_result(TableResult(add_lineage_columns(ranking, edge_model), inputs.notes), coils, notes)
