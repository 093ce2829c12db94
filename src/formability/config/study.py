"""How models are compared: the splits, the search, and a search space's dimensions."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from formability.strict_model import StrictModel


class Range(StrictModel):
    """A closed interval of positive values, optionally sampled on a log scale."""

    low: float = Field(gt=0)
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g}); swap them")
        return self


class IntegerRange(Range):
    """A `Range` of integers."""

    low: int = Field(gt=0, le=10_000)
    high: int = Field(le=10_000)


class SplitParams(StrictModel):
    """The outer and inner train-test splits."""

    outer: int = Field(15, ge=2, le=200, description="Splits on which every family is tested")
    inner: int = Field(30, ge=1, le=200, description="Splits of the training rows on which trials are scored")
    test_share: float = Field(0.3, ge=0.1, le=0.5, description="Share of the rows that a split holds out")
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the splits, the searches and the fits")
    base_rows: int | None = Field(
        None, ge=1, description="Searches use this many first rows, until there are 25% more; null: all rows"
    )


class SearchParams(StrictModel):
    """The budget of a hyperparameter search."""

    trials: int = Field(30, ge=1, le=10_000, description="Per search; all settings where there are fewer")
    prune_after: int = Field(3, ge=1, description="Inner splits that a trial gets before it may be pruned")
    max_rows: int = Field(1000, ge=50, description="A search on more rows than this samples this many")


class StudyParams(StrictModel):
    """The params that all tasks share."""

    tuning: Literal["nested", "once", "none"] = Field(
        "nested", description="nested: inside each outer split; once: on the first only; none: fixed settings"
    )
    split: SplitParams = SplitParams()
    search: SearchParams = SearchParams()
    families: dict[str, dict[str, Any]] = Field({}, description="The model families and their search spaces")
    candidates: list[str] = Field([], min_length=1, description="The best of these is registered")
