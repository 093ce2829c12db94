"""The steel and friction that design rows state, and their comparison with what a model assumes."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formability.config.panel import SimulatedPanel
from formability.errors import UserError
from formability.lab_data.lab_names import parse_header
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.labels import normalise_grade
from formability.materials.hardening import compute_swift_flow_stress_mpa, compute_tensile_n_value
from formability.panel.coils import FIXED_TOLERANCES, compute_coil_fields, format_mismatches, get_coil_values
from formability.panel.model import PanelModel
from formability.tables.headers import normalise_header, split_words
from formability.tables.notation import is_blank
from formability.tables.numbers import convert_unit, parse_numbers, resembles_numbers, strip_text
from formability.tables.table import Table, TableColumn
from formability.tables.units import get_dimension

GRADE = "grade"
STRESSES = ("yield", "tensile_strength", "strength_coefficient_mpa", "youngs_modulus_mpa")
# Relative for STRESSES, else absolute. They cover the rounding of a lab report, not the scatter of coils.
TOLERANCES = {
    **dict.fromkeys(STRESSES, 0.05),
    **dict.fromkeys(("hardening_exponent", "uniform_strain", "holder_gap_mm"), 0.005),
    **{name: FIXED_TOLERANCES[name] for name in ("n_value", "r_value", "friction")},
    "elongation": 0.5,
    "prestrain": 0.001,
    "poissons_ratio": 0.03,
    "min_bend_ratio": 0.0,
}
GRADE_TOLERANCE = 0.15  # Relative, since a grade's name gives a minimum strength
# A coil's n and Rp0.2 fix its Ag and Rm only roughly. More hardening than assumed spreads the strain.
UNIFORM_STRAIN_SCATTER, MAX_EXTRA_HARDENING = 0.02, 1.15
# For each stated quantity: its coil column, and the function that selects the less formable of two values.
_COIL_QUANTITIES = {
    "n_value": ("n_value", np.fmin),
    "r_value": ("r_value", np.fmin),
    "yield": ("yield_mpa", np.fmax),
    "friction": ("friction", np.fmax),
}
LAB_QUANTITIES = ("yield", "tensile_strength", "uniform_strain", "n_value", "r_value")
# Patterns for `key(stem)` that take precedence over the lab names: the solver's and params.yaml's names.
_PARAMETER_NAMES = {
    "friction": r"mu|μ|cof|(coulomb)?friction(coeff?(icient)?|factor|mu|μ)?|coeff?(icient)?(of)?friction"
    r"|reib(wert|zahl|ung(szahl|skoeffizient)?)(mu|μ)?",
    "strength_coefficient_mpa": r"(swift|hollomon)?k(value)?|(strength|hardening)coefficientk?",
    "prestrain": r"(swift)?(prestrain|(e|eps|epsilon|ε)0)",
    "hardening_exponent": r"swift(n|exponent)|nswift",
    "youngs_modulus_mpa": r"e|e(lastic|lastizitäts)?modul(us)?|young(s)?(modulus)?|modulus(ofelasticity)?",
    "poissons_ratio": r"nu|ν|poisson(s)?(ratio)?|querkontraktion(szahl)?",
    "holder_gap_mm": r"(blank)?holdergap",
    "holder_force_kn": r"(blank)?holder(force|load)|bhf|binderforce|(nieder|blech)halterkraft",
    "min_bend_ratio": r"minbendratio",
}
# Further spellings of lab quantities, tried where the lab names have no match.
_LAB_ALIASES = {
    "n_value": r"n(value)?\d[\dag]*|n(bar|m|mean|avg)|(mean|average)n(value)?|verfestigungsexponentn?"
    r"|(strain|work)?hardening(exponent|index)n?",
    "r_value": r"r(value)?\d[\dag]*|r(bar|mean|avg)|(mean|average)r(value)?|lankfordr?(value)?"
    r"|(normal|senkrechte)?anisotrop(y|ie)r?|plasticstrainratior?",
}
_OWNER_PREFIX = re.compile(r"(?i)^((panel|steel|coil|sheet|blank|material|measured|actual)[\W_]+)+(?=\w)")
# EN 10027-1 and VDA 239-100 names in which the number is a yield or tensile strength in MPa.
_STRENGTH_GRADE = r"(?i)\b(?:s|h[cx]|h[cd]t|cr|hr|dp|cp|trip|ms|qp|fb|hsla|[qz]ste)[ -]?(\d{3,4})(?!\d)"


class Interval(NamedTuple):
    """The lowest and highest value of a property in the assumed steel, as scalars or per row."""

    low: Any
    high: Any


def read_coil_columns(table: Table, model: PanelModel) -> dict[str, np.ndarray]:
    """Return the coil columns that `table` states for the simulated `model`, NaN where blank.

    Of two columns for one property, a row takes the less formable value.
    """
    assert model.panel is not None
    columns, stated = _get_other_columns(table, model.contract), dict[str, np.ndarray]()
    for _, quantity, values in _read_stated_values(table, columns, _COIL_QUANTITIES):
        name, select = _COIL_QUANTITIES[quantity]
        stated[name] = select(stated.get(name, values), values)
    if "n_value" in model.nominal_inputs:
        for _, _, exponents in _read_stated_values(table, columns, ["hardening_exponent"]):
            n_values = stated.get("n_value", np.full(len(table), np.nan))
            converted = compute_tensile_n_value(model.panel.steel.prestrain, exponents)
            stated["n_value"] = np.where(np.isnan(n_values), converted, n_values)
    return stated


def read_stated_parameter(table: Table, quantity: str) -> np.ndarray:
    """Return the highest value of `quantity`, such as friction, that each row of `table` states, or NaN."""
    stated = [values for _, _, values in _read_stated_values(table, table.columns, [quantity])]
    return np.fmax.reduce([np.full(len(table), np.nan), *stated])


def find_mismatches(table: Table, model: PanelModel, designs: pd.DataFrame) -> np.ndarray:
    """Return how each row of `table` contradicts the steel that `model` assumes for `designs`, or ""."""
    reasons = np.full(len(table), "", dtype=object)
    columns = _get_other_columns(table, model.contract)
    # The assumed steel of each row is costly to solve, and most tables state nothing to compare with it.
    comparable = TOLERANCES.keys() - (_COIL_QUANTITIES.keys() if model.panel else set())
    if not (any(map(_is_grade, columns)) or any(_read_stated_values(table, columns, comparable))):
        return reasons
    intervals = (
        _compute_intervals(model.panel, designs)
        if model.panel
        else {name: Interval(*values) for name, values in model.trained_steel.items() if name != GRADE}
    )
    for name, quantity, values in _read_stated_values(table, columns, intervals):
        low, high = (np.broadcast_to(bound, len(table)) for bound in intervals[quantity])
        tolerance = TOLERANCES[quantity] * (high if quantity in STRESSES else 1) + 1e-9
        differs = (values < low - tolerance) | (values > high + tolerance)
        distinct, indices = np.unique(
            np.column_stack([values, low, high])[differs], axis=0, return_inverse=True
        )
        texts = [
            f"; {name} is {value:.6g}, and the model's is {_format_interval(*ends)}"
            for value, *ends in distinct
        ]
        reasons[differs] += np.array(texts, dtype=object)[indices]
    for column in filter(_is_grade, columns):
        reasons += _compare_grades(strip_text(column).to_numpy(), model, intervals)
    return format_mismatches(reasons)


def _format_interval(low: float, high: float) -> str:
    if low == high:
        return f"{low:.4g}"
    return f"at least {low:.3g}" if high == inf else f"{low:.3g} to {high:.3g}"


def summarise_stated_steel(tables: list[Table], inputs: list[str]) -> dict[str, list[Any]]:
    """Return the grades in `tables`, and the [lowest, highest] of each property that is not in `inputs`."""
    stated: dict[str, set[Any]] = defaultdict(set)
    for table in tables:
        columns = _get_other_columns(table, inputs)
        for quantity in TOLERANCES:
            # A column with impossible values is a namesake, such as a radius "r", that the user has left out.
            with suppress(UserError):
                for _, _, values in _read_stated_values(table, columns, [quantity]):
                    stated[quantity].update(np.unique(values[~np.isnan(values)]).tolist())
        for column in filter(_is_grade, columns):
            stated[GRADE].update(
                grade for grade in strip_text(column).unique().to_pylist() if not is_blank(grade)
            )
    return {
        name: sorted(values) if name == GRADE else [min(values), max(values)]
        for name, values in stated.items()
        if values
    }


def _get_other_columns(table: Table, inputs: list[str]) -> list[TableColumn]:
    input_columns = [column for name in inputs for column in table.find_all(name)]
    return [column for column in table.columns if column not in input_columns]


def _is_grade(column: TableColumn) -> bool:
    return (header_info := parse_header(column.header)) is not None and header_info.quantity == GRADE


def _compute_intervals(panel: SimulatedPanel, designs: pd.DataFrame) -> dict[str, Interval]:
    """Return the properties, other than the coil columns, of the steel that each of `designs` is given."""
    coil, fields = get_coil_values(designs, panel), compute_coil_fields(designs, panel)
    exponent = fields["hardening_exponent"]
    uniform_strain = np.maximum(exponent - fields["prestrain"], 0.0)
    swift = fields["strength_coefficient_mpa"], fields["prestrain"], exponent
    uts_mpa = compute_swift_flow_stress_mpa(uniform_strain, *swift) * np.exp(-uniform_strain)
    exact = {name: value for name, value in fields.items() if name not in coil}
    exact |= {
        "holder_gap_mm": panel.holder_gap_mm,
        "uniform_strain": uniform_strain,
        "tensile_strength": uts_mpa,
    }
    min_elongation_pct = panel.flc.a80_min_pct or panel.flc.a80_pct or 100 * np.expm1(uniform_strain)
    intervals = {name: Interval(value, value) for name, value in exact.items()} | {
        # A hardening curve fixes no total elongation, but it is at least the uniform one.
        "elongation": Interval(min_elongation_pct, inf),
        "min_bend_ratio": Interval(0.0, panel.min_bend_ratio),
        "assumed_yield": Interval(coil["yield_mpa"], coil["yield_mpa"]),
    }
    if panel.coils.n_value:
        # Users write either the tensile n or Swift's exponent under this name.
        intervals["hardening_exponent"] = Interval(coil["n_value"], exponent)
        intervals["uniform_strain"] = Interval(uniform_strain - UNIFORM_STRAIN_SCATTER, inf)
    if panel.coils.yield_mpa and "yield_mpa" in designs:
        ratio = np.where(designs["yield_mpa"].isna(), 1.0, MAX_EXTRA_HARDENING)
        intervals["tensile_strength"] = Interval(uts_mpa, uts_mpa * ratio)
    return intervals


def _read_stated_values(
    table: Table, columns: list[TableColumn], quantities: Container[str]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the headers, quantity and values of each of the `quantities` among `columns`."""
    directed: dict[str, list[TableColumn]] = {}
    for original in filter(resembles_numbers, columns):
        column = original
        if parse_header(column.header) is None:
            column = replace(column, header=_OWNER_PREFIX.sub("", column.header))
        header_info = parse_header(column.header)
        quantity = _match_name(column, _PARAMETER_NAMES)
        if column.header == "hardening_exponent":
            quantity = column.header
        if quantity is None and header_info is None:
            quantity = _match_name(column, _LAB_ALIASES)
        if quantity is None and header_info and header_info.quantity == "elongation":
            quantity = header_info.quantity
        if (quantity or (header_info.quantity if header_info else "")) not in quantities:
            continue
        if quantity:
            yield original.header, quantity, _read_parameter(table, original, quantity)
        elif header_info and header_info.quantity in LAB_QUANTITIES and header_info.direction is not None:
            directed.setdefault(header_info.quantity, []).append(column)
        elif header_info and header_info.quantity in LAB_QUANTITIES:
            values = read_lab_quantity(replace(table, columns=[column]), header_info.quantity)
            yield original.header, header_info.quantity, values
    for quantity, group in directed.items():
        name = "the mean of " * (len(group) > 1) + ", ".join(column.header for column in group)
        yield name, quantity, read_lab_quantity(replace(table, columns=group), quantity)


def _match_name(column: TableColumn, patterns: dict[str, str]) -> str | None:
    """Return the key of the pattern that the header of `column` matches, if its unit is compatible."""
    for quantity, pattern in patterns.items():
        dimension = {"mpa": "stress", "mm": "length", "kn": "force"}.get(
            split_words(quantity).split()[-1], "ratio"
        )
        if re.fullmatch(pattern, normalise_header(column.stem)) and (
            not column.unit or get_dimension(column.unit) == dimension
        ):
            return quantity
    return None


def _read_parameter(table: Table, column: TableColumn, quantity: str) -> np.ndarray:
    units = {"mpa": "MPa", "mm": "mm", "kn": "kN", "elongation": "%"}
    return convert_unit(
        table, column, parse_numbers(table, column), units.get(split_words(quantity).split()[-1], "fraction")
    )


def _compare_grades(grades: np.ndarray, model: PanelModel, intervals: dict[str, Interval]) -> np.ndarray:
    """Return a reason for each of `grades` that is not trained, or names a strength that its steel lacks."""
    codes, names = pd.factorize(grades)
    if model.panel is None:
        trained = model.trained_steel.get(GRADE, [])
        texts = [
            f"; the grade is {name}, and the model's is {' or '.join(trained)}"
            if trained and not is_blank(name) and normalise_grade(name) not in map(normalise_grade, trained)
            else ""
            for name in names
        ]
        return np.array(texts, dtype=object)[codes]
    matches = [re.search(_STRENGTH_GRADE, name) for name in names]
    named_mpa = np.array([float(match[1]) if match else np.nan for match in matches])[codes]
    strengths_mpa = np.column_stack(
        [np.broadcast_to(intervals[name].low, len(grades)) for name in ("assumed_yield", "tensile_strength")]
    )
    differs = (np.abs(named_mpa[:, None] / strengths_mpa - 1) > GRADE_TOLERANCE).all(axis=1)
    reasons = np.full(len(grades), "", dtype=object)
    reasons[differs] = [
        f"; the grade is {grade}, and the model has Rp0.2 {yield_mpa:.0f} and Rm {uts_mpa:.0f} MPa"
        for grade, (yield_mpa, uts_mpa) in zip(grades[differs], strengths_mpa[differs], strict=True)
    ]
    return reasons
