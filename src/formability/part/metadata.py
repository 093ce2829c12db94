"""The metadata of a part's samples."""

from dataclasses import dataclass
from typing import Annotated

from formability.panel.metadata import PanelMetadata
from formability.records import Record, store_as


@dataclass(frozen=True)
class PartSummary(Record):
    """What a part's model keeps of its part file and params."""

    geometry_digest: Annotated[str, store_as("geometry_digest")]
    bounds: Annotated[dict[str, tuple[float, float]], store_as("bounds")]
    nominal: Annotated[dict[str, float], store_as("nominal")]  # The part file's own inputs
    min_her_pct: Annotated[float | None, store_as("min_her_pct")]


@dataclass(frozen=True, kw_only=True)
class PartMetadata(PanelMetadata):
    """The metadata of a classifier's samples, with the part that they are of."""

    part: PartSummary
    edge_columns: list[str]  # The strain of each hole, then of the outline
