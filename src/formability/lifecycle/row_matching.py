"""Match the champion's training rows to the current table, and check for lost rows."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.promotion import PromotionParams
from formability.edge.model import EdgeModel
from formability.edge.repeats import REPEATS
from formability.lifecycle.gate_results import GateResult, build_result, format_items
from formability.panel.model import PanelModel

DECIMALS = 8  # Absorbs the floating-point error of unit conversions.
NO_MATCH = -1


class RowMatch(NamedTuple):
    """The correspondence between the champion's training rows and the current table."""

    current_index: np.ndarray  # Per training row of the champion: its index in the table, or NO_MATCH
    is_seen: np.ndarray  # Per row of the table: whether the champion was trained on exactly these values


def match_edge_rows(champion: EdgeModel, samples: pd.DataFrame) -> RowMatch:
    """Match the training rows of `champion` one-to-one to `samples`, regardless of file and order.

    An edited row matches if it kept its inputs, or its id and target.
    """
    training_rows = champion.training_rows
    old = _build_key_table(training_rows.x).assign(
        target=training_rows.target.round(DECIMALS), id=training_rows.ids
    )
    new = _build_key_table(champion.encode_inputs(samples))
    inputs = list(new.columns)
    new["target"] = samples[champion.schema.target.name].to_numpy(float).round(DECIMALS)
    new["id"] = samples["id"].to_numpy()
    current_index = _match_remaining(old, new, [*inputs, "target"], np.full(len(old), NO_MATCH))
    is_seen = np.isin(np.arange(len(new)), current_index)
    for keys in ([*inputs, "id"], ["id", "target"], inputs):
        current_index = _match_remaining(old, new, keys, current_index)
    if REPEATS in samples and not champion.schema.tested.has_single_hole_bounds:
        # The champion has a row for each repeat, and the table pools them: they share the coil's match.
        shared = pd.Series(current_index).groupby([old[name] for name in inputs]).transform("max")
        current_index = np.where(current_index == NO_MATCH, shared, current_index)
    return RowMatch(current_index, is_seen)


def match_panel_rows(champion: PanelModel, samples: pd.DataFrame) -> RowMatch:
    """Match the designs in the domain of `champion` one-to-one to `samples`, by their inputs."""
    assert champion.domain is not None
    old = _build_key_table(champion.domain.reference_rows)
    new = _build_key_table(samples[champion.input_names].to_numpy(float))
    current_index = _match_remaining(old, new, list(old.columns), np.full(len(old), NO_MATCH))
    return RowMatch(current_index, np.isin(np.arange(len(new)), current_index))


def _build_key_table(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x.round(DECIMALS)).add_prefix("x")


def _match_remaining(
    old: pd.DataFrame, new: pd.DataFrame, keys: list[str], current_index: np.ndarray
) -> np.ndarray:
    """Extend `current_index` by the unmatched rows of `old` and `new` that agree in `keys`."""
    unmatched = old[current_index == NO_MATCH], new[~new.index.isin(current_index)]
    left, right = (
        rows[keys].assign(occurrence=rows.groupby(keys).cumcount()).reset_index() for rows in unmatched
    )
    pairs = left.merge(right, on=[*keys, "occurrence"], suffixes=("_old", "_new"))
    extended = current_index.copy()
    extended[pairs["index_old"].to_numpy(int)] = pairs["index_new"]
    return extended


def check_lost_edge_rows(champion: EdgeModel, match: RowMatch, params: PromotionParams) -> GateResult:
    """Fail if `match` lacks more training rows of `champion` than `params.max_lost_share` allows."""
    lost_ids = list(compress(champion.training_rows.ids, match.current_index == NO_MATCH))
    return _check_lost_rows(lost_ids, len(match.current_index), params)


def check_lost_panel_rows(champion: PanelModel, match: RowMatch, params: PromotionParams) -> GateResult:
    """Fail if `match` lacks more designs of `champion` than `params.max_lost_share` allows."""
    assert champion.domain is not None
    labels = [
        ", ".join(f"{name} {value:g}" for name, value in zip(champion.input_names[:3], design, strict=False))
        for design in champion.domain.reference_rows[match.current_index == NO_MATCH]
    ]
    return _check_lost_rows(labels, len(match.current_index), params)


def _check_lost_rows(labels: Sequence[str], row_count: int, params: PromotionParams) -> GateResult:
    limit = math.ceil(params.max_lost_share * row_count)
    message = f"{len(labels)} of the champion's {row_count} rows are missing (at most {limit})"
    if labels:
        message += f": {format_items([f'"{label}"' for label in labels])}"
    if len(labels) > limit:
        message += ". Restore them or, if they were removed on purpose, use `formability models promote`"
    return build_result("no rows lost", len(labels) <= limit, message)
