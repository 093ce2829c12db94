"""The gates that a new model passes to become the champion.

Skill is the share of a constant answer's error that a model removes: 0 is useless and 1 is perfect.
"""

from typing import Annotated, Literal

from pydantic import Field

from formability.strict_model import StrictModel


class PromotionParams(StrictModel):
    """The thresholds of the promotion gates."""

    approval: Literal["automatic", "manual"] = Field(
        "automatic", description="manual: a model that passes stays the challenger until it is promoted"
    )
    significance: float = Field(0.05, gt=0, le=0.5, description="Of the test that it beats a constant answer")
    min_coverage: float = Field(0.8, ge=0, le=1, description="Share of test coils inside their 90% interval")
    max_cracked_called_safe: float = Field(0.02, ge=0, le=1, description="Share of the cracked test panels")
    max_skill_behind: float = Field(
        0.03, ge=0, description="Behind the champion's recipe, on the same splits"
    )
    max_skill_lost: float = Field(0.15, ge=0, description="Against the champion's own record")
    max_error_growth: float = Field(1.5, ge=1, description="Champion's MAE on new rows, over its record")
    max_bias: float = Field(
        0.5, ge=0, description="Mean residual of new rows, in residual standard deviations"
    )
    max_lost_share: float = Field(0.02, ge=0, le=1, description="Of the champion's rows, rounded up")
    confirmed_outliers: list[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        [], description="Ids of rows that were reported as outliers and are correct"
    )
