"""The result columns that name a model: its registered name, its version and its MLflow run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from formability.study.card import Registration
from formability.study.model import Model

if TYPE_CHECKING:
    import pandas as pd

LINEAGE_COLUMNS = ("model_name", "model_version", "run_id")
SEPARATOR = "; "


def attach_registration(model: Any, registration: Registration) -> Any:
    """Return a copy of `model` whose card holds `registration`."""
    return replace(model, card=replace(model.card, registration=registration))


def get_lineage_values(model: Model | None) -> dict[str, str]:
    """Return the value of each of LINEAGE_COLUMNS for `model`; all "" if it is None or unregistered."""
    registration = (model and model.card.registration) or Registration()
    return {name: getattr(registration, name) for name in LINEAGE_COLUMNS}


def add_lineage_columns(results: pd.DataFrame, model: Model | None) -> pd.DataFrame:
    """Return `results` with LINEAGE_COLUMNS, which name `model` in every row."""
    return results.assign(**get_lineage_values(model))


def join_lineage_values(models: Sequence[Model], is_used: np.ndarray) -> dict[str, Any]:
    """Return LINEAGE_COLUMNS, which list in each row those `models` that `is_used` [row, model] marks."""
    import pandas as pd  # Imported late: a publish that changes nothing does not need it.

    codes = np.zeros(len(is_used), dtype=np.int64)
    for column in is_used.T:
        codes = pd.factorize(2 * codes + column)[0]
    values = [get_lineage_values(model) for model in models]
    combinations = [
        [value for value, used in zip(values, is_used[row], strict=True) if used and any(value.values())]
        for row in np.unique(codes, return_index=True)[1]
    ]
    return {
        name: pd.array([SEPARATOR.join(value[name] for value in used) for used in combinations], "str")[codes]
        for name in LINEAGE_COLUMNS
    }
