"""The whole of params.yaml."""

from difflib import get_close_matches
from itertools import filterfalse
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from formability.config.compute import ComputeParams
from formability.config.edge import EdgeParams, ScreenParams
from formability.config.panel import PanelParams
from formability.config.promotion import PromotionParams
from formability.config.table import ReadOptions
from formability.config.validation import validate_params
from formability.strict_model import StrictModel
from formability.task_registry import TASK_SPECS, is_task_name
from formability.yaml_files import read_yaml

FORMAT_VERSION = 2


class Params(StrictModel):
    """The blocks of params.yaml. `TaskSpec.get_params` validates the block of any other registered task."""

    model_config = ConfigDict(extra="allow")

    format_version: int = Field(FORMAT_VERSION, ge=1)
    workspace_id: str | None = Field(
        None,
        pattern=r"^[a-z0-9][a-z0-9-]{0,62}$",
        description="Ends this workspace's model and experiment names on a shared MLflow server",
    )
    compute: ComputeParams = Field(
        default_factory=ComputeParams, description="Where the work runs; no result depends on it"
    )
    edge: EdgeParams = Field(default_factory=EdgeParams, description="Fracture strain from tensile tests")
    screen: ScreenParams = Field(default_factory=ScreenParams, description="Coils against parts")
    panel: PanelParams = Field(default_factory=PanelParams, description="Safe, marginal or cracked panels")
    promotion: PromotionParams = Field(
        default_factory=PromotionParams,
        description="Gates to champion. Skill is 1 - error / the error of a constant prediction",
    )

    @field_validator("format_version")
    @classmethod
    def _check_format_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this release reads up to {FORMAT_VERSION}; got {version}. Upgrade formability")
        return version

    @model_validator(mode="after")
    def _check_block_names(self) -> Self:
        for name in filterfalse(is_task_name, self.model_extra or {}):
            close = get_close_matches(name, [*type(self).model_fields, *TASK_SPECS], n=1)
            raise ValueError(f'unknown key "{name}". ' + (f'Write "{close[0]}"' if close else "Remove it"))
        return self

    def get_read_options(self, task: str) -> ReadOptions:
        """Return the encoding and decimal mark of `task`. A new file need not share the training layout."""
        block = getattr(self, task)
        return ReadOptions(encoding=block.encoding, decimal=block.decimal)


def read_params(path: Path) -> Params:
    """Read and validate the params file at `path`. One without a `format_version` has version 1."""
    content = read_yaml(path)
    return validate_params(Params, {"format_version": 1} | content if isinstance(content, dict) else content)
