import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from formability.config.panel_physics import PanelLabelling, PanelPhysics
from formability.panel.cases import build_pocket, build_section, get_case_fields
from formability.panel.geometry import (
    get_design_space,
    get_feature_inputs,
    get_geometry_errors,
)
from formability.panel.sampling import repeat_at_other_depths, sample_designs
from formability.panel.strokes import build_case_tables
from formability.simulation.section.validation import get_section_errors

PHYSICS = PanelPhysics()
SPACE = get_design_space(PHYSICS)


@pytest.mark.parametrize("params", [PHYSICS, PanelLabelling()])
def test_defaults_round_trip_through_yaml(params):
    assert type(params)(**yaml.safe_load(yaml.safe_dump(params.model_dump()))) == params


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"thickness_mm": [1.0, 0.5]}, "low <= high"),
        ({"thickness_mm": [0.5, 2.5]}, "does not fit in the wall gap"),
        ({"features": {}}, "at least one feature"),
        ({"features": {"ac_side": {}}}, "letters and digits"),
        ({"features": {"rib": {"shape": "pocket"}}}, "needs corner_radius_mm"),
        ({"features": {"boss": {"punch_radius_mm": [1, 9]}}}, r"<= half_width_mm \(5 mm\); got 9 mm"),
        ({"features": {"boss": {"half_length_mm": [5, 9]}}}, "only a pocket"),
        ({"features": {"boss": {"hole_radius_mm": [1, 2]}}}, "wider than the punch's flat"),
        ({"features": {"boss": {"clamp_distance_mm": 2}}}, "clamp"),
    ],
)
def test_params_that_allow_invalid_geometry_are_rejected(fields, message):
    with pytest.raises(ValidationError, match=message):
        PanelPhysics(**fields)


@given(st.integers(0, 2**32), st.integers(0, 30))
def test_samples_are_valid_and_prefix_stable(seed, count):
    designs = sample_designs(PHYSICS, 30, seed)
    assert all(designs[column].between(*bounds).all() for column, bounds in SPACE.items())
    assert (get_geometry_errors(designs, PHYSICS) == "").all()
    pd.testing.assert_frame_equal(sample_designs(PHYSICS, count, seed), designs[:count])


@pytest.mark.parametrize("column", SPACE)
def test_valid_design_gives_valid_cases(column):
    values = [np.nan, -1.0, 0.0, 0.001, 0.04, 0.3, 1.0, 2.5, 6.0, 11.0, 25.0, 9000.0]
    designs = sample_designs(PHYSICS, len(values), 0).assign(**{column: values})
    errors = get_geometry_errors(designs, PHYSICS)
    assert errors[:3].str.startswith(f'column "{column}"').all()
    for design in designs[errors == ""].to_dict("records"):
        assert not get_section_errors(build_section(get_case_fields(design, "screw", PHYSICS), 1.0))
        for name in ("ac", "av"):
            build_pocket(get_case_fields(design, name, PHYSICS))  # Raises if the geometry is invalid.


@pytest.mark.parametrize("column", SPACE)
def test_a_case_changes_with_exactly_the_inputs_listed_for_it_except_the_depth(column):
    design = sample_designs(PHYSICS, 1, 0).iloc[0].to_dict()
    for name, inputs in get_feature_inputs(PHYSICS).items():
        changed = get_case_fields(design | {column: design[column] + 0.1}, name, PHYSICS)
        assert (get_case_fields(design, name, PHYSICS) != changed) == (column in inputs[:-1])
        assert inputs[-1] == f"{name}_depth_mm"


def test_copies_of_a_design_differ_in_depth_only_and_need_no_simulation():
    physics = PanelPhysics()
    designs, more_designs = (
        repeat_at_other_depths(sample_designs(physics, count, 0), physics, 3, 0) for count in (20, 30)
    )
    assert designs.equals(more_designs[:60]) and not designs.duplicated().any()
    assert designs[::3].reset_index(drop=True).equals(sample_designs(physics, 20, 0))
    assert {table.index.nunique() for table in build_case_tables(designs, physics).values()} == {20}
