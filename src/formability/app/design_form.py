"""The form of one design: a field for each input of a champion, with its trained range."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import floor, log10

import pandas as pd

from formability.api.evaluator import Design, DesignEvaluator
from formability.app.fields import Field, locate_field_errors
from formability.config.part import SCATTER_BOUNDS
from formability.panel.geometry import THICKNESS

COIL, PRESS, DESIGN = "Coil", "Press", "Design"
# The label, unit and group of each input that is not a feature's dimension
SHARED_INPUTS = {
    THICKNESS: ("Thickness", "mm", COIL),
    "n_value": ("n-value", "", COIL),
    "r_value": ("r-value", "", COIL),
    "yield_mpa": ("Yield stress Rp0.2", "MPa", COIL),
    "uts_mpa": ("Tensile strength Rm", "MPa", COIL),
    "friction": ("Friction", "", PRESS),
    "holder_force_kn": ("Holder force", "kN", PRESS),
}
DATA_FRAME_NAME = "input"  # As the API's messages call a frame


@dataclass(frozen=True, kw_only=True)
class DesignField(Field):
    """An input of a model. Within its `group` it is shown by `short_label`."""

    group: str
    short_label: str
    low: float
    high: float
    default: float

    @property
    def is_tool_dimension(self) -> bool:
        """Whether the input is a dimension of one of the panel's features."""
        return self.group not in (COIL, PRESS, DESIGN)

    @property
    def step(self) -> float:
        """The slider's step: the largest power of ten that divides the range into 50 or more."""
        return 10.0 ** floor(log10((self.high - self.low) / 50)) if self.high > self.low else 1.0


def build_design_fields(evaluator: DesignEvaluator) -> dict[str, DesignField]:
    """Return the field of each input of the model of `evaluator` by name, the coil's first."""
    fields = [_build_field(evaluator, name) for name in evaluator.model.input_names]
    fields.sort(key=lambda field: (field.group != COIL, field.group != PRESS))
    return {field.name: field for field in fields}


def _build_field(evaluator: DesignEvaluator, name: str) -> DesignField:
    model = evaluator.model
    label, unit, group = SHARED_INPUTS.get(name, (name, "", DESIGN))
    short_label, features = label, model.panel.features if model.panel else {}
    owners = [feature for feature in features if name.startswith(f"{feature}_")]
    if owners and name not in SHARED_INPUTS:
        feature = max(owners, key=len)
        dimension = name.removeprefix(f"{feature}_").removesuffix("_mm").replace("_", " ")
        label, short_label = f"{feature} {dimension}", dimension.capitalize()
        unit, group = "mm", f"{feature} {features[feature].shape}"
    low, high = model.get_range(name)
    default = float(f"{model.nominal_inputs.get(name, (low + high) / 2):.4g}")
    return DesignField(
        name, label, unit, group=group, short_label=short_label, low=low, high=high, default=default
    )


def read_design(evaluator: DesignEvaluator, values: Mapping[str, str]) -> tuple[Design, pd.Series]:
    """Return the design in the form `values`, and its class by `evaluator`, which also validates it."""
    fields, design = build_design_fields(evaluator), {}
    for name, field in fields.items():
        if (value := field.read_number(values)) is None:
            raise field.build_error("type a number.")
        low, high = SCATTER_BOUNDS.get(name, (value, value))
        if evaluator.can_simulate and not low <= value <= high:
            bounds = f"{low:g} to {high:g} {field.unit}".strip()
            raise field.build_error(f"the value must be from {bounds}; got {value:g}.")
        design[name] = value
    if evaluator.part_path and design["uts_mpa"] < design["yield_mpa"]:
        raise fields["uts_mpa"].build_error(f"it is below the yield stress of {design['yield_mpa']:g} MPa.")
    with locate_field_errors(DATA_FRAME_NAME, fields):
        return design, evaluator.classify(design)
