"""`ModelCard`: what a model was trained on, and its cross-validated errors."""

from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from formability.config.edge import HoleExpansionTest
from formability.learning.comparison import Comparison
from formability.records import Record, store_as


class MetricSummary(TypedDict):
    """A metric's mean and standard deviation over the outer splits."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Registration(Record):
    """A model's entry in the registry, and the MLflow run that holds its training rows and params."""

    model_name: Annotated[str, store_as("model_name")] = ""
    model_version: Annotated[str, store_as("model_version")] = ""
    run_id: Annotated[str, store_as("run_id")] = ""


@dataclass(frozen=True)
class ModelCard(Record):
    """Stored in each bundle. The fields from `family` on are set for the best model of a study only."""

    task: Annotated[str, store_as("task")]
    origin: Annotated[str, store_as("origin")]
    # The family and hyperparameters of each member
    members: Annotated[list[dict[str, Any]], store_as("recipe")]
    row_count: Annotated[int, store_as("rows")]
    group_count: Annotated[int, store_as("groups")]
    family: Annotated[str, store_as("family")] = ""
    metrics: Annotated[dict[str, MetricSummary], store_as("metrics")] = field(default_factory=dict)
    outer_split_count: Annotated[int, store_as("outer_splits")] = 0
    error_metric: Annotated[str, store_as("error_metric")] = ""
    constant_error: Annotated[float, store_as("constant_error")] = 0.0
    against_constant: Annotated[Comparison | None, store_as("against_constant")] = None
    skill: Annotated[float, store_as("skill")] = 0.0
    tied_families: Annotated[list[str], store_as("tied")] = field(default_factory=list)
    data_hash: Annotated[str, store_as("data_hash")] = ""
    tuning: Annotated[str, store_as("tuning")] = ""
    # The lab test that the targets come from, as params.yaml states it
    test: Annotated[HoleExpansionTest | None, store_as("test")] = None
    grouping: Annotated[str | None, store_as("grouping")] = None
    # Set when the model is loaded from the registry, so that only an exported bundle stores it
    registration: Annotated[Registration | None, store_as("registration")] = None

    @property
    def mean_metrics(self) -> dict[str, float]:
        return {name: summary["mean"] for name, summary in self.metrics.items()}
