"""Thickness, grade and test conditions, compared between coil, part and the model's tests."""

from dataclasses import dataclass, field

import numpy as np

from formability.config.edge import DEMO_TABLE, DEMO_THICKNESS_MM
from formability.config.params import Params
from formability.edge.model import EdgeModel
from formability.lab_data.columns import NOT_APPLICABLE
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.labels import normalise_grade
from formability.screening.coils import Coils
from formability.screening.labels import map_labels, normalise_condition
from formability.screening.parts import Parts
from formability.screening.verdicts import CANNOT_ASSESS, HOLD, TEST_FIRST, Finding, format_where
from formability.study.origins import SYNTHETIC

THICKNESS_FACTOR = "thickness"
EPSILON = 1e-9


@dataclass(frozen=True)
class Pairs:
    """Every coil with every check of a part: `coil_rows` and `part_rows` index `coils` and `parts`."""

    coils: Coils
    parts: Parts
    coil_rows: np.ndarray
    part_rows: np.ndarray


@dataclass
class Comparison:
    """The findings and the assumptions of some checks, and their factor on the limit, for each pair."""

    factor: np.ndarray
    findings: list[Finding] = field(default_factory=list)
    assumptions: list[np.ndarray] = field(default_factory=list)

    def add_finding(self, mask: np.ndarray, verdict: str, template: str, *columns: np.ndarray) -> None:
        """Limit the pairs in `mask` to `verdict`, with `template` filled from `columns` as the reason."""
        self.findings.append(Finding(mask, verdict, format_where(mask, template, *columns)))

    def add_assumption(self, mask: np.ndarray, template: str, *columns: np.ndarray) -> None:
        """Record `template`, filled from `columns`, as an assumption for the pairs in `mask`."""
        self.assumptions.append(format_where(mask, template, *columns))


def get_tested_conditions(model: EdgeModel | None, params: Params) -> dict[str, list[str]]:
    """Return the labels of each test condition of `model`: its table's, else those of its `edge.test`.

    Without a model, they are those of `edge.test` in `params`.
    """
    stated = dict((model.card.test or {}) if model else params.edge.test)
    tested = model.schema.tested.conditions if model else {}
    return {name: tested.get(name) or ([stated[name]] if stated.get(name) else []) for name in CONDITIONS}


def get_tested_thickness_mm(model: EdgeModel, params: Params) -> tuple[float, float] | None:
    """Return the range that both the table and `edge.test` of `model` cover, or None if neither has one.

    The demo table in `params` has no thickness, so it takes the range of the paper that it imitates.
    """
    stated = model.card.test and model.card.test.thickness_mm
    ranges = [
        span for span in (model.schema.tested.thickness_mm, stated and (stated.low, stated.high)) if span
    ]
    if ranges:
        return max(low for low, _ in ranges), min(high for _, high in ranges)
    return DEMO_THICKNESS_MM if model.card.origin == SYNTHETIC and params.edge.data == DEMO_TABLE else None


def compare_coil_with_part(pairs: Pairs, thickness_tolerance: float) -> Comparison:
    """Check that each coil of `pairs` has its part's grade and, within `thickness_tolerance`, thickness."""
    comparison = Comparison(np.ones(len(pairs.coil_rows)))
    coil_mm, part_mm = pairs.coils.thickness_mm[pairs.coil_rows], pairs.parts.thickness_mm[pairs.part_rows]
    template = "the coil's thickness is {:g} mm, and the part's is {:g} mm"
    for stated_mm in (coil_mm, *pairs.coils.thickness_range_mm[:, pairs.coil_rows]):
        is_mismatch = np.abs(stated_mm / part_mm - 1) > thickness_tolerance + EPSILON
        comparison.add_finding(is_mismatch, HOLD, template, stated_mm, part_mm)
    coil_key = map_labels(pairs.coils.grade, normalise_grade)[pairs.coil_rows]
    part_key = map_labels(pairs.parts.grade, normalise_grade)[pairs.part_rows]
    part_grade = pairs.parts.grade[pairs.part_rows]
    template = "the coil's grade is {}, and the part's is {}"
    is_mismatch = (coil_key != "") & (part_key != "") & (coil_key != part_key)
    comparison.add_finding(is_mismatch, HOLD, template, pairs.coils.grade[pairs.coil_rows], part_grade)
    for quantity, is_unverified, value_format, required in (
        ("thickness", np.isnan(coil_mm) & ~np.isnan(part_mm), "{:g} mm", part_mm),
        ("grade", (coil_key == "") & (part_key != ""), "{}", part_grade),
    ):
        if quantity in pairs.coils.stated_quantities:
            template = f"the coil's {quantity} is blank, and the part's is {value_format}"
            comparison.add_finding(is_unverified, CANNOT_ASSESS, template, required)
        else:
            template = f"the coil has the part's {quantity}, {value_format}"
            comparison.add_assumption(is_unverified, template, required)
    return comparison


def compare_with_tests(pairs: Pairs, model: EdgeModel, params: Params, is_measured: np.ndarray) -> Comparison:
    """Check that each of `pairs` resembles the tests of `model`, or has a knock-down factor in `params`.

    `is_measured` marks the pairs whose coil was itself tested under the part's conditions.
    """
    comparison = Comparison(np.ones(len(is_measured)))
    factors = {normalise_condition(name): factor for name, factor in params.screen.knock_down.items()}
    for name, tested in get_tested_conditions(model, params).items():
        labels = pairs.parts.conditions[name][pairs.part_rows]
        _compare_condition(comparison, name, labels, tested, name in model.input_names, factors, is_measured)
    tested_mm, tolerance = get_tested_thickness_mm(model, params), params.screen.thickness_tolerance
    _compare_thickness(comparison, pairs, tested_mm, tolerance, factors.get(THICKNESS_FACTOR), is_measured)
    _compare_grade(comparison, pairs, model.schema.tested.grades, is_measured)
    return comparison


def _compare_condition(
    comparison: Comparison,
    name: str,
    labels: np.ndarray,
    tested: list[str],
    is_input: bool,
    factors: dict[str, float],
    is_measured: np.ndarray,
) -> None:
    keys = map_labels(labels, normalise_condition)
    tested_keys = set(map(normalise_condition, tested))
    tested_text = ", ".join(tested).replace("{", "{{").replace("}", "}}")
    is_blank = keys == ""
    if is_input:
        template = f"the part states no {name}; give one of {tested_text}"
        comparison.add_finding(is_blank, CANNOT_ASSESS, template)
    elif len(tested_keys) > 1:
        template = f"the model pools tests of {name} {tested_text}: add it to edge.features"
        comparison.add_finding(~is_measured, TEST_FIRST, template)
    elif tested or name == "edge_condition":
        suffix = f" ({tested_text})" if tested else ""
        comparison.add_assumption(is_blank, f"the part's {name} is that of the tests{suffix}")
    # An edge without burr or clearance is judged by its edge_condition alone.
    known_keys = {"", NOT_APPLICABLE, *tested_keys}
    is_untested = ~is_measured & ~map_labels(keys, known_keys.__contains__).astype(bool)
    factor = map_labels(keys, lambda label: factors.get(label, np.nan)).astype(float)
    comparison.factor *= np.where(is_untested & ~np.isnan(factor), factor, 1.0)
    known = f"the tests had {tested_text}" if tested else f"the tested {name} is not stated"
    template = f"the part's {name} is {{}}, and {known}"
    comparison.add_finding(is_untested & np.isnan(factor), TEST_FIRST, template, labels)


def _compare_thickness(
    comparison: Comparison,
    pairs: Pairs,
    tested_mm: tuple[float, float] | None,
    tolerance: float,
    factor: float | None,
    is_measured: np.ndarray,
) -> None:
    coil_mm, part_mm = pairs.coils.thickness_mm[pairs.coil_rows], pairs.parts.thickness_mm[pairs.part_rows]
    sheet_mm = np.where(np.isnan(coil_mm), part_mm, coil_mm)
    comparison.add_assumption(np.isnan(sheet_mm), "the thickness is that of the tests")
    # A measured coil of a stated thickness was tested in that thickness.
    is_untested = ~np.isnan(sheet_mm) & ~(is_measured & ~np.isnan(coil_mm))
    if tested_mm is None:
        template = (
            "the thickness is {:g} mm, and the tested thickness is unknown: "
            "train with a thickness column, or with edge.test.thickness_mm"
        )
        comparison.add_finding(is_untested, TEST_FIRST, template, sheet_mm)
    else:
        low, high = tested_mm
        is_untested &= (np.fmin(coil_mm, part_mm) < low * (1 - tolerance - EPSILON)) | (
            np.fmax(coil_mm, part_mm) > high * (1 + tolerance + EPSILON)
        )
        if factor is None:
            template = f"the thickness of {{:g}} mm is outside the tested {low:g} to {high:g} mm"
            comparison.add_finding(is_untested, TEST_FIRST, template, sheet_mm)
    comparison.factor[is_untested] *= factor or 1.0


def _compare_grade(comparison: Comparison, pairs: Pairs, tested: list[str], is_measured: np.ndarray) -> None:
    coil_grade = pairs.coils.grade[pairs.coil_rows]
    grade = np.where(coil_grade == "", pairs.parts.grade[pairs.part_rows], coil_grade)
    tested_keys = {"", *map(normalise_grade, tested)}
    is_untested = ~map_labels(grade, lambda label: normalise_grade(label) in tested_keys).astype(bool)
    if tested:
        comparison.add_finding(is_untested & ~is_measured, TEST_FIRST, "the grade {} was never tested", grade)
        comparison.add_assumption((grade == "") & ~is_measured, "the grade is among the tested ones")
    else:
        comparison.add_assumption(is_untested & ~is_measured, "the tests cover the grade {}", grade)
