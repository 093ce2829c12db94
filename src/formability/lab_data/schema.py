"""The columns that a model was trained on, stored in the model to parse new tables identically."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from formability.records import Record, store_as

# Version 2 changed the meaning of some headers. A model of version 1 reads its training headers as before.
READER_VERSION = 2
ONE_HOLE, ONE_RESULT = "one hole", "one reported result"


@dataclass(frozen=True)
class Column(Record):
    """One model input or target, and the training header that it was read from."""

    name: Annotated[str, store_as("name")]
    # Of the values in the frame: MPa, %, mm, true strain, or "" for none
    unit: Annotated[str, store_as("unit")] = ""
    quantity: Annotated[str, store_as("quantity")] = "other"
    direction: Annotated[int | None, store_as("direction")] = None  # degrees to the rolling direction
    # Rp0.2, ReH, A50, A80, ...; None if the header left it open
    definition: Annotated[str | None, store_as("definition")] = None
    categories: Annotated[list[str] | None, store_as("categories")] = None
    header: Annotated[str | None, store_as("header")] = None  # in the training file
    header_unit: Annotated[str | None, store_as("header_unit")] = None  # declared for that header
    # READER_VERSION when that header was read
    reader_version: Annotated[int, store_as("reader_version")] = 1

    @property
    def label(self) -> str:
        """The name with its definition and unit, for an axis or a form.

        >>> Column("e50_0", "%", "elongation", 0, "A80").label
        'e50_0 (A80, %)'
        """
        details = ", ".join(part for part in (self.definition, self.unit) if part)
        return f"{self.name} ({details})" if details else self.name


@dataclass(frozen=True)
class TestedConditions(Record):
    """What the training table states about its tests. Empty in models stored without it."""

    __test__ = False  # Not a pytest class, despite its name.

    # Minimum and maximum
    thickness_mm: Annotated[tuple[float, float] | None, store_as("thickness_mm")] = None
    grades: Annotated[list[str], store_as("grades")] = field(default_factory=list)
    # The labels found for each of `lab_names.CONDITIONS`. One that varies is a model input of that name.
    conditions: Annotated[dict[str, list[str]], store_as("conditions")] = field(default_factory=dict)
    # Pooled standard deviation of one coil's repeats, in the target's unit
    repeat_sd: Annotated[float | None, store_as("repeat_sd")] = None
    # Whether the table gave repeats or their mean, so that the bounds are calibrated for a single hole
    has_single_hole_bounds: Annotated[bool, store_as("single_hole_bounds")] = False

    @property
    def bound_for(self) -> str:
        """What a model's bounds hold for: a single hole, or a result as the training table reports it."""
        return ONE_HOLE if self.has_single_hole_bounds else ONE_RESULT


@dataclass(frozen=True)
class Schema(Record):
    """A model's inputs and target, its conversion rules, grouping and tested conditions."""

    inputs: Annotated[list[Column], store_as("inputs")]
    target: Annotated[Column, store_as("target")]
    conversions: Annotated[dict[str, dict[str, Any]], store_as("conversions")] = field(default_factory=dict)
    # What rows were grouped by: "coil", "heat" or another column's name. None in models stored without it.
    grouping: Annotated[str | None, store_as("grouping")] = None
    tested: Annotated[TestedConditions, store_as("tested")] = field(default_factory=TestedConditions)
    aliases: Annotated[dict[str, str], store_as("aliases")] = field(default_factory=dict)

    @property
    def input_names(self) -> list[str]:
        """The name of each input column."""
        return [column.name for column in self.inputs]
