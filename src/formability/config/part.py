"""A `part_<name>` block of params.yaml."""

from typing import Any, Self

from pydantic import Field, model_validator

from formability.config.panel_physics import COIL_BOUNDS, PanelLabelling
from formability.config.study import SearchParams, SplitParams, StudyParams
from formability.strict_model import StrictModel

SCATTER_BOUNDS = COIL_BOUNDS | {
    "thickness_mm": (0.05, 20),
    "uts_mpa": (20, 3000),
    "holder_force_kn": (1e-3, 1e5),
}

type Bounds = tuple[float, float]


class ScatterRanges(StrictModel):
    """The sampled [lowest, highest] of each input of a part's model."""

    thickness_mm: Bounds
    n_value: Bounds = Field(description="The tensile test's n")
    r_value: Bounds = Field(description="The mean r")
    yield_mpa: Bounds = Field(description="Rp0.2")
    uts_mpa: Bounds = Field(description="Rm")
    friction: Bounds
    holder_force_kn: Bounds | None = Field(default=None, description="null if the part file has none")

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        for name, (low, high) in self.get_bounds().items():
            lowest, highest = SCATTER_BOUNDS[name]
            if not lowest <= low < high <= highest:
                raise ValueError(
                    f"{name} must be [low, high] with {lowest:g} <= low < high <= {highest:g}; "
                    f"got [{low:g}, {high:g}]"
                )
        return self

    def get_bounds(self) -> dict[str, Bounds]:
        """Return the range of each input that the part has."""
        return {name: bounds for name, bounds in self if bounds}


class PartSamplingParams(StrictModel):
    """The size and seed of a part's sample."""

    count: int = Field(
        60, ge=20, le=10_000, description="Simulations drawn uniformly; only these are tested on"
    )
    boundary_count: int = Field(60, ge=0, le=10_000, description="Further simulations near the forming limit")
    seed: int = Field(0, ge=0)


class PartParams(StudyParams):
    """A `part_<name>` block."""

    data: str = Field("", description="The directory with part.yaml and its tools")
    scatter: ScatterRanges = Field(description="The coils and press settings to learn, as [lowest, highest]")
    sample: PartSamplingParams = PartSamplingParams()
    margin: float = PanelLabelling.model_fields["margin"]  # type: ignore[assignment]
    split: SplitParams = SplitParams(outer=5, inner=4)
    search: SearchParams = SearchParams(trials=20, prune_after=1)
    families: dict[str, dict[str, Any]] = Field(
        {"xgb": {}, "xgb_physics": {}}, description="The model families and their search spaces"
    )
    candidates: list[str] = Field(
        ["xgb_physics"], min_length=1, description="The best of these is registered"
    )
