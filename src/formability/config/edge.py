"""The `edge` and `screen` blocks of params.yaml."""

from typing import Annotated, Any

from pydantic import Field

from formability.config.study import Range, StudyParams
from formability.config.table import EdgeTableParams
from formability.strict_model import StrictModel

DEMO_TABLE = "data/edge/demo.csv"
DEMO_THICKNESS_MM = (0.9, 8.2)  # The sheets of Marques et al. (2022), whose table the demo imitates
ASSUMED_REPEAT_SD = 0.06  # In true strain; a cautious choice for a table that shows no scatter


class HoleExpansionTest(StrictModel):
    """The conditions of the test that produced the training data."""

    edge_condition: str | None = Field(None, description="How the holes were cut, such as punched or milled")
    burr_side: str | None = Field(None, description="Such as die or punch")
    hole_diameter_mm: float | None = Field(None, gt=0, description="ISO 16630 has 10")
    thickness_mm: Range | None = Field(None, description="Of the tested sheet, as in {low: 0.9, high: 3}")


class EdgeParams(StudyParams, EdgeTableParams):
    """The `edge` block."""

    data: str = Field(DEMO_TABLE, description="A CSV or XLSX file, or a folder of them")
    families: dict[str, dict[str, Any]] = Field(
        {name: {} for name in ("mlp", "gp", "svr", "rf", "poly", "median")},
        description="The model families and their search spaces",
    )
    candidates: list[str] = Field(["gp", "svr"], min_length=1, description="The best of these is registered")
    challengers: bool = Field(
        False, description="Also try an ARD GP, XGBoost and an average; draw the learning curve"
    )
    test: HoleExpansionTest = Field(HoleExpansionTest(), description="The lab test that the limit holds for")


class ScreenParams(StrictModel):
    """The `screen` block."""

    risk: float = Field(
        0.05, gt=0, le=0.25, description="Accepted chance that a coil's limit is below its bound"
    )
    default_repeat_sd: float = Field(
        ASSUMED_REPEAT_SD,
        gt=0,
        le=0.5,
        description="Scatter of one coil's results in true strain, if training had no repeats",
    )
    thickness_tolerance: float = Field(
        0.05, ge=0, le=0.25, description="Relative difference within which two thicknesses count as equal"
    )
    knock_down: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(
        {}, description="Factors on the limit for untested edges, as in {laser: 0.8, thickness: 0.9}"
    )
    max_panel_simulations: int = Field(
        200, ge=0, description="Limit on the panel designs simulated by one call; further pairs do not run"
    )
    max_part_simulations: int = Field(
        20,
        ge=0,
        description="Limit on the part files simulated by one call; without a model, more is an error",
    )
