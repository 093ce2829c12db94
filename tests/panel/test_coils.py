"""The coil as an input, on a model of the screw boss alone, which is quick to simulate."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formability import api
from formability.config.compute import SERIAL_COMPUTE
from formability.config.panel import DEFAULT_COILS, PanelParams
from formability.config.panel_physics import Feature
from formability.config.params import read_params
from formability.config.validation import validate_params
from formability.errors import UserError
from formability.learning.family import get_family
from formability.materials.formability_classes import CLASSES
from formability.materials.material import Material
from formability.panel.coil_steel import predict_design_classes, simulate_design_classes
from formability.panel.coils import COIL_COLUMNS, compute_coil_fields
from formability.panel.labels import compute_sheet_limit, label_designs
from formability.panel.samples import build_simulated_samples
from formability.panel.sampling import sample_designs
from formability.panel.strokes import simulate_designs
from formability.panel.task import PanelTask
from formability.pipeline.params_file import format_params_yaml
from formability.study.spec import get_task_spec
from formability.workspace import Workspace

PANEL = PanelParams(features={"screw": Feature()})
DESIGN = {
    "thickness_mm": 0.8,
    "screw_punch_radius_mm": 2.8,
    "screw_half_width_mm": 6.0,
    "screw_die_radius_mm": 2.5,
    "screw_wall_gap_mm": 2.5,
    "screw_depth_mm": 3.9,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    designs, rows = sample_designs(PANEL, 150, seed=0), np.arange(150)
    samples = build_simulated_samples(designs, simulate_designs(designs, PANEL, SERIAL_COMPUTE), PANEL)
    task = PanelTask(*samples, Workspace(tmp_path_factory.mktemp("coils")).get_paths("panel"))
    task.usage_by_split = {"final": task.fit_usage(0, rows)}
    return task.train("xgb_physics", get_family("xgb_physics").default_hyperparameters, "final", rows, 0)


def build_designs(**columns):
    return pd.DataFrame(DESIGN | columns, index=range(max(map(np.size, columns.values()), default=1)))


def simulate_classes(model, designs):
    return api.classify(designs, model, verify=True, compute=SERIAL_COMPUTE)["simulated_class"].tolist()


def optimise_design(model, vary, tolerances=None, **columns):
    return api.optimise(build_designs(**columns), vary, model, tolerances, compute=SERIAL_COMPUTE).iloc[0]


@given(st.floats(0.1, 0.3), st.floats(120, 320))
def test_hardening_curve_has_the_stated_n_and_yield_stress(n_value, yield_mpa):
    fields = compute_coil_fields({"n_value": n_value, "yield_mpa": yield_mpa}, PANEL)
    steel = Material(**{name: fields[name] for name in Material.model_fields})
    assert steel.n_value == pytest.approx(n_value, abs=1e-6)
    assert steel.compute_flow_stress_mpa(0.002) / 1.002 == pytest.approx(yield_mpa)


def test_blank_coil_is_the_nominal_steel_exactly():
    fields = pd.DataFrame(compute_coil_fields(pd.DataFrame({"n_value": [np.nan, 0.17]}), PANEL))
    assert fields.iloc[0].to_dict() == {"friction": PANEL.friction, **PANEL.steel.model_dump()}


def test_measured_curve_falls_with_n_and_never_rises():
    panel = PanelParams(flc={"kind": "points", "points": [[0, 0.3], [0.3, 0.4]]})
    n_values = panel.steel.n_value * np.array([0.8, 1, 1.2])
    limits = compute_sheet_limit(np.zeros(3), 1.0, panel, panel, {"n_value": n_values})
    assert limits == pytest.approx([0.24, 0.3, 0.3])


@pytest.mark.parametrize(
    "steel",
    [
        "{strength_coefficient_mpa: 1200, hardening_exponent: 0.1}",
        "{youngs_modulus_mpa: 70000, strength_coefficient_mpa: 450}",
        "{r_value: 0.9}",
    ],
)
def test_another_material_keeps_its_own_steel_when_params_are_completed(steel, tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(f"panel: {{steel: {steel}}}")
    before = read_params(path)
    path.write_text(format_params_yaml(before, [get_task_spec("panel")]), encoding="utf-8")
    after = read_params(path).panel
    assert after.steel == before.panel.steel
    assert set(sample_designs(after, 1, seed=0)) & set(COIL_COLUMNS) == {"friction"}


def test_ranges_default_per_key_and_must_contain_the_nominal_steel():
    assert dict(PanelParams(coils={"r_value": None}).coils) == dict(DEFAULT_COILS) | {"r_value": None}
    with pytest.raises(UserError, match=r"panel.coils: n_value \[0.1, 0.15\] must contain the nominal"):
        validate_params(PanelParams, {"coils": {"n_value": [0.1, 0.15]}}, "panel")


def test_lab_names_give_the_same_result_and_nominal_values_are_reported(model):
    coils = {"n_value": [0.23, 0.165], "r_value": [1.2, 1.9], "yield_mpa": [160, 240], "friction": 0.1}
    lab_coils = dict(zip(["n-Wert", "r", "Rp0,2 [N/mm²]", "µ"], coils.values(), strict=True))
    results = api.classify(build_designs(**coils), model)
    pd.testing.assert_frame_equal(api.classify(build_designs(**lab_coils), model), results)
    assert results["formability_class"].eq("safe").tolist() == [True, False]
    assert results["assumptions"].tolist() == ["", ""]
    blank = api.classify(build_designs(n_value=[np.nan], r_value=1.6, friction=0.1), model).iloc[0]
    assert blank["assumptions"] == "nominal n_value 0.205, yield_mpa 200"
    assert blank["p_safe"] == api.classify(build_designs(**PANEL.nominal_coil), model).at[0, "p_safe"]


@pytest.mark.parametrize(
    ("header", "same", "other"), [("Rm", 310, 600), ("K_MPa", 560, 1200), ("Grade", "DC04", "DP800")]
)
def test_contradicting_strength_is_never_safe(model, header, same, other):
    designs = build_designs(n_value=0.22, yield_mpa=195, screw_depth_mm=3.5, **{header: [same, other]})
    results = api.classify(designs, model, verify=True, compute=SERIAL_COMPUTE)
    assert results["formability_class"].tolist() == ["safe", "cannot assess"]
    assert results["simulated_class"].isna().tolist() == [False, True]


def test_coil_out_of_range_is_not_classified_but_is_simulated(model):
    designs = build_designs(n_value=[0.1, 0.27])
    assert set(api.classify(designs, model)["formability_class"]) == {"cannot assess"}
    assert simulate_classes(model, designs) == ["cracked", "safe"]


def test_lower_n_never_improves_a_predicted_class(model):
    designs, n_values = sample_designs(PANEL, 300, seed=1), np.linspace(0.16, 0.24, 81)
    classes = [model.classify(designs.assign(n_value=value))["formability_class"] for value in n_values]
    changes = np.diff([pd.Categorical(column, CLASSES).codes for column in classes], axis=0)
    assert changes.max() == 0 and (changes < 0).any(axis=0).sum() > 100


def test_lower_n_never_improves_a_simulated_class():
    designs = sample_designs(PANEL, 8, seed=2).drop(columns="n_value")
    designs = designs.merge(pd.DataFrame({"n_value": [0.16, 0.18, 0.2, 0.22, 0.24]}), how="cross")
    labels = label_designs(designs, simulate_designs(designs, PANEL, SERIAL_COMPUTE), PANEL, PANEL)
    changes = np.diff(pd.Categorical(labels["formability_class"], CLASSES).codes.reshape(8, -1))
    assert changes.max() == 0 and changes.min() < 0


def test_only_a_design_in_the_trained_range_is_settled_and_agrees_with_its_simulation(model):
    designs = build_designs(n_value=[0.24, 0.1], screw_depth_mm=3.5)
    predicted = predict_design_classes(model, designs)
    simulated = simulate_design_classes(PANEL, designs, SERIAL_COMPUTE, None)
    assert predicted["is_settled"].tolist() == [True, False]
    assert simulated["formability_class"].tolist() == ["safe", "cracked"]
    assert predicted["governing_limit"].tolist() == [simulated["governing_limit"][0], ""]
    assert predicted["usage"][0] == pytest.approx(simulated["usage"][0], abs=0.03)


@pytest.mark.parametrize(
    ("vary", "column", "relation", "step"), [("n", "n_value", ">=", -0.001), ("r", "r_value", "<=", 0.01)]
)
def test_purchase_limit_is_the_last_value_that_simulates_safe(model, vary, column, relation, step):
    result = optimise_design(model, vary, screw_depth_mm=4.1, n_value=0.2)
    limit = result[f"optimum_{column}"]
    designs = build_designs(screw_depth_mm=4.1, **{"n_value": 0.2, column: [limit, limit + step]})
    assert simulate_classes(model, designs) == ["safe", "marginal"]
    assert result["specification"] == f"{column} {relation} {limit:g}"


def test_r_tolerance_keeps_both_extremes_safe(model):
    result = optimise_design(
        model,
        ["screw_depth_mm", "screw_punch_radius_mm"],
        api.Tolerances(r_value=0.4),
        screw_depth_mm=4.1,
        n_value=0.2,
        r_value=1.5,
    )
    optimum = {name: result[f"optimum_{name}"] for name in ("screw_depth_mm", "screw_punch_radius_mm")}
    extremes = {"n_value": 0.2, "r_value": [1.1, 1.9]}
    assert simulate_classes(model, build_designs(screw_depth_mm=4.1, **extremes)) == ["safe", "marginal"]
    assert simulate_classes(model, build_designs(**optimum, **extremes)) == ["safe", "safe"]


def test_nearest_safe_value_is_the_current_one_or_a_window_end(model):
    designs = build_designs(screw_depth_mm=[3.555, 4.3, np.nan])
    results = api.optimise(designs, "screw_depth_mm", model, compute=SERIAL_COMPUTE)
    deepest_mm = float(results.at[0, "safe_window_mm"].split()[-1])
    assert results["nearest_safe_mm"].tolist() == pytest.approx([3.555, deepest_mm, np.nan], nan_ok=True)
    assert simulate_classes(model, build_designs(screw_depth_mm=[deepest_mm + 0.01])) == ["marginal"]
