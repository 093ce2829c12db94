"""The form for one coil, in the terms and units of a mill certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from formability.app.fields import Field, FieldError
from formability.lab_data.lab_names import CONDITIONS, parse_header
from formability.lab_data.schema import Column, Schema
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table

TABLE_NAME = "The typed coil"
DIRECTION_NAMES = {0: "longitudinal", 45: "diagonal", 90: "transverse", None: ""}


class Property(NamedTuple):
    """A tensile property: the symbols that a certificate may use for it, the usual one first."""

    symbols: tuple[str, ...]
    unit: str
    example: str


PROPERTIES = {
    "yield": Property(("Rp0.2", "ReH", "ReL"), "MPa", "350"),
    "tensile_strength": Property(("Rm",), "MPa", "430"),
    "uniform_strain": Property(("Ag", "Agt"), "%", "16"),
    "elongation": Property(("A80", "A50", "A5"), "%", "29"),
    "n_value": Property(("n",), "", "0.16"),
    "r_value": Property(("r",), "", "1.1"),
}
# By header
GENERAL_FIELDS = {
    "Coil id": Field("coil", "Coil id", example="C17", is_text=True),
    "Grade": Field("grade", "Grade", example="HX340LAD", is_text=True),
    "Thickness (mm)": Field("thickness", "Thickness", "mm", "1.5"),
}
TEST_FIELDS = {
    "HER (%)": Field("her", "Measured HER", "%", "75"),
    "Edge condition": Field("tested_edge", "Edge in that test", example="punched", is_text=True),
}


@dataclass(frozen=True)
class PropertyRow:
    """One property's fields by direction. The field `symbol` offers its definitions."""

    symbol: Field
    unit: str
    fields: dict[int | None, Field]


@dataclass(frozen=True)
class TypedCoilForm:
    """The fields of a coil. `required_names` are those of the edge model's inputs."""

    general_fields: dict[str, Field]  # By header
    rows: list[PropertyRow]
    directions: list[int | None]
    required_names: frozenset[str]

    def get_fields_by_header(self, values: Mapping[str, str]) -> dict[str, Field]:
        """Return each field by its table header, which has the symbol that is selected in `values`."""
        fields = dict(self.general_fields)
        for row in self.rows:
            selected = values.get(row.symbol.name)
            symbol = selected if selected in row.symbol.choices else row.symbol.choices[0]
            for direction, field in row.fields.items():
                label = f"{symbol} {DIRECTION_NAMES[direction]}".strip()
                fields[label + f" ({row.unit})" * bool(row.unit)] = replace(field, label=label)
        return fields | TEST_FIELDS

    def read_table(self, values: Mapping[str, str]) -> Table:
        """Return the coil in the form `values` as a table of one row."""
        fields = self.get_fields_by_header(values)
        cells = {header: field.read_value(values) for header, field in fields.items()}
        if not any(isinstance(cell, float) for cell in cells.values()):
            first_field = next(iter(self.rows[0].fields.values()))
            raise FieldError(first_field.name, "Type the coil's values from its certificate.")
        cells["Coil id"] = cells["Coil id"] or "Typed coil"
        # A blank input of the model keeps its column, so that the verdict names it.
        row = {
            header: cell
            for header, cell in cells.items()
            if cell is not None or fields[header].name in self.required_names
        }
        return convert_frame_to_table(pd.DataFrame([row]), TABLE_NAME)


def build_typed_form(schema: Schema | None) -> TypedCoilForm:
    """Return the form for the edge model with `schema`, or for none."""
    inputs = [column for column in schema.inputs if column.name not in CONDITIONS] if schema else []
    tensile_inputs = [column for column in inputs if column.quantity in PROPERTIES]
    used = {column.direction for column in tensile_inputs} or {0, 90}
    directions = [direction for direction in DIRECTION_NAMES if direction in used]
    rows = [_build_row(quantity, tensile_inputs, directions) for quantity in PROPERTIES]
    required_names = {f"{column.quantity}_{column.direction}" for column in tensile_inputs}
    general_fields = dict(GENERAL_FIELDS)
    for index, column in enumerate(column for column in inputs if column not in tensile_inputs):
        if column.quantity == "thickness":
            required_names.add("thickness")
            continue
        field = _build_other_field(column, f"input_{index}")
        header = "Grade" if column.name == "grade" else column.header or column.name
        general_fields[header] = field
        required_names.add(field.name)
    return TypedCoilForm(general_fields, rows, directions, frozenset(required_names))


def _build_row(quantity: str, inputs: list[Column], directions: list[int | None]) -> PropertyRow:
    symbols, unit, example = PROPERTIES[quantity]
    trained = [column.definition for column in inputs if column.quantity == quantity and column.definition]
    choices = list(dict.fromkeys([*trained, *symbols]))
    symbol = Field(f"{quantity}_symbol", f"Definition of {choices[0]}", is_text=True, choices=choices)
    fields = {
        direction: Field(
            f"{quantity}_{direction}", f"{choices[0]} {DIRECTION_NAMES[direction]}".strip(), unit, example
        )
        for direction in directions
    }
    return PropertyRow(symbol, unit, fields)


def _build_other_field(column: Column, name: str) -> Field:
    """Return the field of a plant's own input, which is read under its header in the training table."""
    header, choices = column.header or column.name, column.categories or ()
    is_engineering = getattr(parse_header(header), "engineering", False)
    unit = column.header_unit or ("%" if is_engineering else column.unit)
    return Field(name, header, "" if unit in header else unit, is_text=bool(choices), choices=choices)
