"""Coils from uploaded files: one table, or raw tensile curves and certificates."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from formability import api
from formability.app.fields import Field, FieldError
from formability.app.messages import OPTION_LABELS, find_option_field
from formability.app.typed_coil import DIRECTION_NAMES
from formability.errors import UserError
from formability.lab_data.inspection import is_curve
from formability.lab_data.schema import Schema
from formability.lab_data.specimens import build_coil_frame
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table

COILS_FIELD = "coils"
FORMAT_FIELDS = (
    Field("encoding", OPTION_LABELS["encoding"], example="cp1252", is_text=True),
    Field("decimal", OPTION_LABELS["decimal"], is_text=True, choices=(".", ",")),
    Field("sheet", OPTION_LABELS["sheet"], is_text=True),
    Field("header_row", OPTION_LABELS["header-row"], example="3"),
)
CURVE_FIELDS = (
    Field("area_mm2", OPTION_LABELS["area-mm2"], "mm²", "20"),
    Field("gauge_length_mm", OPTION_LABELS["gauge-length-mm"], "mm", "80"),
    Field("force", OPTION_LABELS["force"], is_text=True),
    Field("force_unit", OPTION_LABELS["force-unit"], example="kN", is_text=True),
    Field("strain", OPTION_LABELS["strain"], is_text=True),
    Field("strain_unit", OPTION_LABELS["strain-unit"], example="%", is_text=True),
)


@dataclass(frozen=True)
class CoilInput:
    """A table of coils and, if it was computed from tensile tests, those and any that it lacks."""

    table: Table
    specimens: pd.DataFrame | None = None
    missing_tests: list[str] = field(default_factory=list)


@contextmanager
def locate_file_errors(field_name: str, option_prefix: str = "") -> Iterator[None]:
    """Mark an error in the option that it names, with `option_prefix`, or else in the field `field_name`."""
    try:
        yield
    except FieldError:
        raise
    except UserError as error:
        option = find_option_field(str(error))
        raise FieldError(option_prefix + option if option else field_name, str(error)) from None


def read_format_options(values: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    """Return the FORMAT_FIELDS that are filled in, from the form `values` whose names have `prefix`."""
    options: dict[str, Any] = {}
    for option in FORMAT_FIELDS:
        prefixed = Field(prefix + option.name, option.label, is_text=option.is_text)
        if (value := prefixed.read_value(values)) is None:
            continue
        if isinstance(value, float) and not (value.is_integer() and value >= 1):
            raise prefixed.build_error(f"the value must be a row number, from 1; got {value:g}.")
        if option.choices and value not in option.choices:
            raise prefixed.build_error(f"choose one of {' '.join(option.choices)}")
        options[option.name] = int(value) if isinstance(value, float) else value
    return options


def read_coil_files(paths: Sequence[Path], values: Mapping[str, str], schema: Schema | None) -> CoilInput:
    """Return the coils in the uploads `paths`, read with the form `values`, for a model with `schema`."""
    if not paths:
        raise UserError("Choose a file of coils, or type one coil.")
    overrides = read_format_options(values)
    tables = [api.read_data(path, "edge", overrides) for path in paths]
    options = {
        option.name: option.read_value(values) if option.is_text else option.read_positive_number(values)
        for option in CURVE_FIELDS
    }
    if len(tables) == 1 and not (is_curve(tables[0]) or options["force"] or options["force_unit"]):
        return CoilInput(tables[0])
    listing = _write_listing(paths, values)
    specimens = api.tensile(paths, specimens=listing, read_overrides=overrides, **options)  # type: ignore[arg-type]
    directions = {column.direction for column in schema.inputs} - {None} if schema else set()
    # Where the model needs no direction, each test stands for a coil.
    coils = build_coil_frame(specimens) if directions else specimens
    missing_tests = [
        f"Coil {coil['coil']} has no {direction}° ({DIRECTION_NAMES[direction]}) curve."
        for coil in coils.to_dict("records")
        for direction in DIRECTION_NAMES
        if direction in directions and pd.isna(coil.get(f"uts_{direction}_mpa"))
    ]
    return CoilInput(convert_frame_to_table(coils, "The tensile tests"), specimens, missing_tests)


def _write_listing(paths: Sequence[Path], values: Mapping[str, str]) -> Path | None:
    """Write the fields of each of the curves `paths` as a table of specimens, if any is filled in."""
    rows = [
        {
            "coil": values.get(f"curve_coil_{index}", "").strip() or None,
            "direction": values.get(f"curve_direction_{index}") or None,
            **{
                name: Field(f"curve_{name}_{index}", f"{label} of {path.name}").read_positive_number(values)
                for name, label in (("area_mm2", "Area"), ("width_mm", "Width"))
            },
        }
        for index, path in enumerate(paths)
    ]
    if (listing := pd.DataFrame(rows).dropna(axis="columns", how="all")).empty:
        return None
    listing_path = paths[0].parent.with_name("specimens.csv")
    listing.assign(file=[path.name for path in paths]).to_csv(listing_path, index=False, float_format="%.6f")
    return listing_path
