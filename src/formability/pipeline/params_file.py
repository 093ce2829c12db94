"""params.yaml, generated from the params classes, with each field's description as its comment."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from formability.config.params import Params
from formability.config.study import Range
from formability.learning.family import get_family
from formability.study.spec import TaskSpec, list_task_specs
from formability.yaml_files import format_yaml


def format_params_yaml(params: Params, specs: Sequence[TaskSpec[Any]]) -> str:
    """Return the text of params.yaml with those values of `params` that the tasks `specs` use."""
    blocks = {spec.name: spec.get_params(params) for spec in specs}
    omitted = {f"{spec.name}.{key}" for spec in specs for key in spec.get_unused_params(blocks[spec.name])}
    for spec in list_task_specs():
        if spec.name not in blocks:
            omitted |= {spec.name, *spec.extra_params_blocks}
    omitted -= {name for spec in specs for name in spec.extra_params_blocks}
    lines = _iter_lines(params.model_copy(update=blocks), (), omitted)
    return "\n".join(f"\n{line}" if line[0] != " " else line for line in lines).lstrip() + "\n"


def _iter_lines(block: BaseModel | dict[str, Any], path: tuple[str, ...], omitted: set[str]) -> Iterator[str]:
    fields = type(block).model_fields if isinstance(block, BaseModel) else {}
    for key, value in dict(block).items():
        if ".".join((*path, key)) in omitted:
            continue
        if path[-1:] == ("families",):
            value = get_family(key).space.model_validate(value)
        comment = f"  # {fields[key].description}" if key in fields and fields[key].description else ""
        prefix = "  " * len(path) + key
        if _is_block(key, value):
            yield f"{prefix}:{comment}"
            yield from _iter_lines(value, (*path, key), omitted)
        else:
            yield f"{prefix}: {_format_value(value)}{comment}"


def _is_block(key: str, value: Any) -> bool:
    if isinstance(value, BaseModel):
        return bool(dict(value)) and not isinstance(value, Range)
    return key == "families" or (
        isinstance(value, dict) and any(isinstance(item, BaseModel) for item in value.values())
    )


def _format_value(value: Any) -> str:
    plain = value.model_dump(exclude_defaults=True) if isinstance(value, Range) else to_jsonable_python(value)
    # Inside a list, the YAML library quotes any text that needs it.
    return format_yaml([plain], flow_style=True).strip()[1:-1]
