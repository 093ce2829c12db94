"""The signature and the input example of a model."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from formability.edge.model import EdgeModel
from formability.study.lineage import LINEAGE_COLUMNS
from formability.study.model import Model
from formability.study.spec import TaskSpec

_REQUIREMENT_TYPES = {"edge_strain": "double", "required_her_pct": "double"}
_VERDICT_TYPES = {
    **dict.fromkeys(("her_pct", "her_lower_pct", "her_upper_pct", "p_crack", "risk"), "double"),
    **dict.fromkeys(("bound_for", "verdict", "assumptions", "screened_at"), "string"),
}


def build_input_example(model: Model, samples_path: Path) -> pd.DataFrame:
    """Return one row with the median, or commonest label, of each input of `model` at `samples_path`."""
    samples, example = pd.read_parquet(samples_path), {}
    for name, values in samples.filter(items=model.feature_names).items():
        is_numeric = values.dtype.kind in "iuf"
        example[name] = float(f"{values.median():.4g}") if is_numeric else str(values.mode().iloc[0])
    # A training header that is the input's name keeps the unit that was declared for it.
    headers = {
        column.name: f"{column.name} ({column.unit})"
        for column in (model.schema.inputs if isinstance(model, EdgeModel) else [])
        if column.header == column.name and column.unit and column.header_unit not in (None, column.unit)
    }
    return pd.DataFrame([example]).rename(columns=headers)


def build_output_schema(spec: TaskSpec[Any], optional_types: dict[str, str] | None = None) -> Schema:
    """Return the output columns of the task `spec`, followed by those in `optional_types`."""
    types = {**spec.output_types, **dict.fromkeys(LINEAGE_COLUMNS, "string")}
    return _build_schema(
        (optional_types or {}) | types, optional_names=set(optional_types or {}) - set(types)
    )


def build_signature(model: Model, spec: TaskSpec[Any], example: pd.DataFrame, risk: float) -> ModelSignature:
    """Return the signature of `model`, of the task `spec`, with the inputs of `example`.

    A model that gives verdicts also takes a part's requirement, and a param with the default `risk`.
    """
    types = {str(name): "double" if x.dtype.kind == "f" else "string" for name, x in example.items()}
    if isinstance(model, EdgeModel) and model.schema.target.quantity == "fracture_strain":
        return ModelSignature(
            _build_schema(types | _REQUIREMENT_TYPES, set(_REQUIREMENT_TYPES)),
            build_output_schema(spec, _VERDICT_TYPES),
            ParamSchema([ParamSpec("risk", "double", risk)]),
        )
    optional_names = set(getattr(model, "nominal_inputs", ()))
    return ModelSignature(_build_schema(types, optional_names), build_output_schema(spec))


def _build_schema(types: dict[str, str], optional_names: set[str]) -> Schema:
    names = sorted(types, key=lambda name: name in optional_names)
    return Schema([ColSpec(types[name], name, required=name not in optional_names) for name in names])
