"""How the user's tables are read."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from formability.strict_model import StrictModel

PAPER_INPUTS = ("re_0", "re_90", "rm_0", "rm_90", "eps_rm_0", "eps_rm_90", "e50_0", "e50_90")
NO_GROUPING = "none"
# YAML reads a material number such as 1.0338 as a float.
Label = Annotated[str, Field(coerce_numbers_to_str=True)]


class ReadOptions(StrictModel):
    """Overrides for the detected file format."""

    encoding: str = Field(default="utf-8", description="Of CSV files, such as cp1252 or utf-16")
    sheet: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="Of XLSX files; null finds the sheet with the table",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="Decimal mark; null reads it off the numbers"
    )
    header_row: int | None = Field(
        default=None, ge=1, le=1000, description="Row of the column names; null finds it"
    )


class Conversion(StrictModel):
    """The plant's own rule between two definitions: new = factor × measured + offset."""

    to: str = Field(default="A50", description="The definition that the model uses, such as A50 or Rp0.2")
    factor: float = Field(default=1.0, gt=0, description="Multiplies the measured value")
    offset: float = Field(default=0.0, description="Added after that, in MPa or %")


class EdgeTableParams(ReadOptions):
    """The source and column roles of the lab table."""

    data: str = Field(default="demo", description="A CSV or XLSX file, or a folder of them")
    target: str = Field(
        default="fracture_strain",
        description="Column to predict; fracture_strain also finds a hole-expansion ratio or two diameters",
    )
    features: list[str] | None = Field(
        default=list(PAPER_INPUTS),
        min_length=1,
        description="Input columns; null takes the known lab columns",
    )
    categories: list[str] = Field(
        default=[], description="Inputs that are labels although they look like numbers"
    )
    independent_inputs: list[str] = Field(
        default=[], description="Inputs that follow the target closely but are measured separately"
    )
    group: str | None = Field(
        default=None,
        description="Column whose rows are never split apart; null finds the heat; none turns that off",
    )
    id: str | None = Field(default=None, description="Column that names the coil; null finds it")
    columns: dict[str, str] = Field(
        default={}, description="Our name to your header, as in {rm_0: Zug längs}"
    )
    units: dict[str, str] = Field(
        default={}, description="Units that the headers leave out, as in {rm_0: ksi}"
    )
    aliases: dict[Label, Label] = Field(
        default={}, description="Other names of a grade or supplier, as in {St14: DC04}"
    )
    conversions: dict[str, Conversion] = Field(
        default={}, description="Your own rules between definitions, as in {A80: {to: A50, factor: 1.08}}"
    )

    @field_validator("features")
    @classmethod
    def _validate_unique(cls, features: list[str] | None) -> list[str] | None:
        if features and len(set(features)) < len(features):
            raise ValueError("a column is listed twice")
        return features


class PanelTableParams(ReadOptions):
    """The source and column roles of the forming results."""

    data: str = Field(default="simulated", description="Your own results (a file or folder), or simulated")
    inputs: list[str] | None = Field(
        default=None, min_length=1, description="Design columns of your own results; null takes them all"
    )
    target: str | None = Field(default=None, description="Their class or usage column; null finds it")
    group: str | None = Field(default=None, description="Column (part, die) whose rows are never split apart")
