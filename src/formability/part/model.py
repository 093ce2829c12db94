"""A part's model: the panel's classifier over coil and press scatter, and a bound on each edge strain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from formability.config.geometry_rules import MAX_UNSTRETCHED_STRAIN
from formability.config.table import EdgeTableParams
from formability.learning.surrogate import KernelRidgeSurrogate
from formability.materials.formability_classes import CLASSES, classify_usage
from formability.materials.strain import to_true_strain
from formability.panel.coils import describe_nominal_values
from formability.panel.model import CANNOT_ASSESS, MAX_SCANNED_USAGE, MISMATCH, PanelModel
from formability.part.contradictions import find_contradictions
from formability.part.inputs import read_stated_inputs
from formability.part.metadata import PartSummary
from formability.records import Record, store_as
from formability.study.model import TableResult
from formability.tables.table import Table

UNASSESSED_HOLE = (
    "a hole's edge is stretched and has no limit: use `screen`, or set material.min_her_pct in the part file"
)


@dataclass(frozen=True)
class EdgeStrainBound(Record):
    """The surrogate of one edge's strain, and its largest out-of-fold underestimate."""

    surrogate: Annotated[KernelRidgeSurrogate, store_as("surface")]
    allowance: Annotated[float, store_as("allowance")]


@dataclass(frozen=True, kw_only=True)
class PartModel(PanelModel):
    """A classifier of coils in one part. `classify` judges splitting, and `predict_table` the edges too."""

    part: Annotated[PartSummary, store_as("part")]
    # Each hole, then the outline; None for an edge that no simulation measured, as beyond a mirror plane
    edges: Annotated[list[EdgeStrainBound | None], store_as("edges")]
    # The largest out-of-fold underestimate of the usage of a coil near the limit
    usage_allowance: Annotated[float, store_as("usage_allowance")]

    @cached_property
    def nominal_inputs(self) -> dict[str, float]:
        """Every input is optional, and defaults to the part file's value."""
        return self.part.nominal

    @property
    def assumptions(self) -> dict[str, str]:
        """The margin and the part that the labels depend on, as text."""
        return super().assumptions | {"part geometry": self.part.geometry_digest}

    @cached_property
    def usage_thresholds(self) -> tuple[float, float]:
        """The estimated usage from which no coil is safe, and that from which a coil is cracked.

        They also hold where the sample has no unsafe coil for the trees to learn from.
        """
        unsafe, cracked = self.scan_usage_thresholds() or (MAX_SCANNED_USAGE, MAX_SCANNED_USAGE)
        return min(unsafe, 1 - self.margin, 1 - self.usage_allowance), min(cracked, 1 + self.margin)

    def get_bounds(self) -> np.ndarray:
        """Return the lowest and the highest trained value of each input."""
        return np.array([self.part.bounds[name] for name in self.input_names]).T

    def list_limit_names(self) -> list[str]:
        """Return the name of each column of `estimate_limit_usages`. Each limit is its own feature."""
        assert self.usage is not None
        return [*self.usage.features, "bend"]

    def predict_edge_strains(self, coils: pd.DataFrame) -> np.ndarray:
        """Return an upper bound on the strain of each edge for `coils`, as [coil, edge]; NaN if unknown."""
        x = self.get_inputs(coils).to_numpy(float)
        return np.column_stack(
            [
                edge.surrogate.predict(x) + edge.allowance if edge else np.full(len(x), np.nan)
                for edge in self.edges
            ]
        )

    def describe_assumed_inputs(self, coils: pd.DataFrame) -> np.ndarray:
        """Return, for each of `coils`, the part file's values that replace its blank inputs."""
        return describe_nominal_values(coils, self.part.nominal)

    def read_coils(self, table: Table, params: EdgeTableParams | None = None) -> pd.DataFrame:
        """Return the inputs in `table` under `params`. MISMATCH also says how a row contradicts the part."""
        coils, contradictions = (
            read_stated_inputs(table, params),
            find_contradictions(table, self.part, params),
        )
        return coils.assign(**{MISMATCH: np.where(coils[MISMATCH] == "", contradictions, coils[MISMATCH])})

    def predict_table(self, table: Table, params: EdgeTableParams | None = None) -> TableResult:
        """Classify the coils in `table` as `simulate` does a part: by splitting and by the cut edges.

        `params` maps column names and units.
        """
        coils = self.read_coils(table, params)
        results = self.classify(coils)
        strains = np.where(results["in_domain"].to_numpy()[:, None], self.predict_edge_strains(coils), np.nan)
        classes = self.apply_edge_limit(results["formability_class"].to_numpy(object), strains)
        edge_reason = (
            "a cut edge is near or past material.min_her_pct" if self.part.min_her_pct else UNASSESSED_HOLE
        )
        is_changed = classes != results["formability_class"]
        frame = results.assign(
            formability_class=classes,
            reason=results["reason"].mask(is_changed, edge_reason),
            assumptions=self.describe_assumed_inputs(coils),
            split_class=results["formability_class"],
            edge_hoop_strain=np.fmax.reduce(strains, axis=1),
        )
        frame.loc[is_changed, [f"p_{name}" for name in CLASSES]] = np.nan  # They are those of splitting.
        return TableResult(frame, list(table.notes))

    def apply_edge_limit(self, classes: np.ndarray, strains: np.ndarray) -> np.ndarray:
        """Return the splitting `classes`, lowered by the edge `strains` [coil, edge] as in `simulate`."""
        codes, strains = pd.Index(CLASSES).get_indexer(pd.Index(classes)), np.nan_to_num(strains)
        if not self.part.min_her_pct:
            is_unknown = (strains[:, :-1] > MAX_UNSTRETCHED_STRAIN).any(axis=1) & (classes != "cracked")
            return np.where(is_unknown & (codes >= 0), CANNOT_ASSESS, classes)
        usages = strains.max(axis=1) / to_true_strain(self.part.min_her_pct / 100)
        return np.where(
            codes >= 0, np.take(CLASSES, np.maximum(codes, classify_usage(usages, self.margin))), classes
        )
