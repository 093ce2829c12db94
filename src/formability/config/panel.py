"""The `panel` block of params.yaml."""

from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from formability.config.panel_physics import CoilRanges, PanelLabelling, PanelPhysics
from formability.config.study import SearchParams, SplitParams, StudyParams
from formability.config.table import PanelTableParams
from formability.materials.forming_limits import MIN_STEEL_MODULUS_MPA
from formability.strict_model import StrictModel

SIMULATED = "simulated"
# The mild drawing steels
DEFAULT_COILS = CoilRanges.model_construct(
    n_value=(0.16, 0.24), r_value=(1.1, 2.0), yield_mpa=(140.0, 260.0), friction=(0.05, 0.15)
)


class SamplingParams(StrictModel):
    """The size and seed of the design sample."""

    count: int = Field(250, ge=30, le=1_000_000, description="Panels to simulate; finished ones are kept")
    depth_count: int = Field(3, ge=1, le=20, description="Rows per simulated panel, each at other depths")
    seed: int = Field(0, ge=0)


class SimulatedPanel(PanelLabelling, PanelPhysics):
    """All params that a simulated label depends on. Stored with the model."""

    @model_validator(mode="after")
    def _require_edge_limit(self) -> Self:
        for name, feature in self.features.items():
            if feature.hole_radius_mm and self.min_her_pct is None:
                raise ValueError(
                    f"features.{name} has a hole, and no forming limit curve applies at its edge. Set "
                    "min_her_pct to the least hole-expansion ratio of the steel, in %"
                )
        return self


class PanelParams(StudyParams, SimulatedPanel, PanelTableParams):
    """The `panel` block."""

    coils: CoilRanges = Field(
        default=DEFAULT_COILS,
        validate_default=True,
        description=PanelPhysics.model_fields["coils"].description,
    )
    sample: SamplingParams = SamplingParams()
    split: SplitParams = SplitParams(outer=5, inner=4)
    search: SearchParams = SearchParams(trials=20, prune_after=1, max_rows=2000)
    families: dict[str, dict[str, Any]] = Field(
        {"xgb": {}, "xgb_physics": {}}, description="The model families and their search spaces"
    )
    candidates: list[str] = Field(
        ["xgb", "xgb_physics"], min_length=1, description="The best of these is registered"
    )

    @field_validator("coils")
    @classmethod
    def _resolve_coil_ranges(cls, coils: CoilRanges, info: ValidationInfo) -> CoilRanges:
        """Fill omitted ranges with the defaults, and drop the defaults that describe another material."""
        if not {"steel", "friction"} <= info.data.keys():
            return coils  # Their own errors are reported.
        physics = PanelPhysics.model_construct(steel=info.data["steel"], friction=info.data["friction"])
        nominal, defaults = physics.nominal_coil, dict(DEFAULT_COILS)
        ranges = defaults | {name: getattr(coils, name) for name in coils.model_fields_set}
        excluding = {
            name for name, ends in ranges.items() if ends and not ends[0] <= nominal[name] <= ends[1]
        }
        for name, bounds in ranges.items():
            if name in excluding and bounds != defaults[name]:
                raise ValueError(
                    f"{name} {list(bounds)} must contain the nominal value, {nominal[name]:.4g}, which a row "
                    "without one takes. Change the range, or panel.steel and panel.friction"
                )
        if excluding - {"friction"} or physics.steel.youngs_modulus_mpa < MIN_STEEL_MODULUS_MPA:
            excluding |= {name for name in ranges if name != "friction" and ranges[name] == defaults[name]}
        return CoilRanges(**(ranges | dict.fromkeys(excluding)))
