"""A panel model gives no class for a steel, friction or design that it was not trained on."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from formability import api
from formability.config.panel import PanelParams
from formability.config.params import Params
from formability.config.table import PanelTableParams
from formability.errors import UserError
from formability.lab_data.reading import convert_frame_to_table
from formability.learning.bundle import write_bundle
from formability.panel.own_table import read_panel_results
from formability.panel.samples import build_own_samples
from formability.panel.sampling import sample_designs
from formability.panel.spec import get_usage_directory
from formability.panel.task import PanelTask, compute_class_metrics
from formability.panel.verification import check_stated_steel
from formability.reporting.class_figures import plot_confusion_matrix
from formability.study.model import load_model
from formability.workspace import Workspace


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format-1.tar.xz", directory, filter="data")
    return load_model(directory / "panel.npz")


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("own")
    runs = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, 2)), columns=["radius_mm", "depth_mm"])
    runs = runs.assign(usage=runs.depth_mm / runs.radius_mm, Werkstoff="DC04", friction=0.12)
    runs.to_csv(directory / "runs.csv", index=False)
    results = read_panel_results(
        directory / "runs.csv", PanelTableParams(inputs=["radius_mm", "depth_mm"]), 0.05
    )
    task = PanelTask(*build_own_samples(results, 0.05), Workspace(directory).get_paths("panel"))
    rows = np.arange(200)
    write_bundle(get_usage_directory(task.paths) / "final.npz", task.fit_usage(0, rows))
    return task.load_split_data().train("xgb", {"n_estimators": 60, "learning_rate": 0.3}, "final", rows, 0)


def classify_with(model, **columns):
    return model.predict_table(
        convert_frame_to_table(sample_designs(model.panel, 2, seed=0).assign(**columns))
    ).frame


@pytest.mark.parametrize(
    ("header", "same", "other"),
    [
        ("n_value", 0.22, 0.17),
        ("n-Wert", 0.205, 0.25),
        ("n10-20", 0.21, 0.17),
        ("hardening_exponent", 0.22, 0.205),
        ("r", 1.6, 1.2),
        ("r 90°", None, 1.2),
        ("coil r_value", 1.6, 1.2),
        ("Rp0,2 [N/mm²]", 190, 230),
        ("yield_mpa", 200, 420),
        ("UTS (ksi)", 44.7, 60),
        ("Ag (%)", 23.4, 18),
        ("A80 (%)", 42, 20),
        ("K_MPa", 530, 1200),
        ("E (GPa)", 210, 70),
        ("prestrain", 0.01, 0.03),
        ("µ", 0.1, 0.15),
        ("Friction coefficient", 0.1, 0.05),
        ("Grade", "DC04", "HCT780X"),
    ],
)
def test_row_with_another_steel_cannot_be_assessed(model, header, same, other):
    results = classify_with(model, **{header: [same, other]})
    expected = classify_with(model).iloc[0].drop("assumptions")
    pd.testing.assert_series_equal(results.iloc[0].drop("assumptions"), expected)
    assert results.at[1, "formability_class"] == "cannot assess"
    assert "another steel or friction" in results.at[1, "reason"]
    assert results.loc[1, ["p_safe", "p_marginal", "p_cracked", "estimated_usage"]].isna().all()


def test_directions_are_averaged_and_unrelated_columns_ignored(model):
    columns = {"r_0": 1.7, "r_45": 1.3, "r_90": 2.1, "N": 0.004, "R (mm)": 3, "K (mm)": 4}
    assert classify_with(model, **columns)["in_domain"].all()


def test_optimise_gives_no_result_for_another_steel(model):
    designs = sample_designs(model.panel, 1, seed=0).assign(n_value=0.17)
    for vary in (["thickness_mm"], ["thickness_mm", "screw_depth_mm"]):
        result = api.optimise(designs, vary, model).iloc[0]
        assert result["simulated_class"] == "cannot assess" and "n_value is 0.17" in result["reason"]
        assert result.filter(like="optimum_").isna().tolist() == [True] * len(vary)


def test_changed_params_name_both_steels(model):
    check_stated_steel(model, Params())
    changed = Params(panel=PanelParams(steel={"strength_coefficient_mpa": 1200}))
    with pytest.raises(UserError, match=r"coefficient_mpa = 1200.*coefficient_mpa = 530"):
        check_stated_steel(model, changed)


def test_out_of_domain_design_counts_as_miss_in_metrics_and_figure(model):
    predictions = classify_with(model, av_corner_radius_mm=[15, 5])
    assert predictions.at[1, "formability_class"] == "cannot assess" and np.isnan(predictions.at[1, "p_safe"])
    predictions["true"] = [predictions.at[0, "formability_class"], "cracked"]
    metrics = compute_class_metrics(predictions)
    assert metrics["accuracy"] == metrics["assessed_share"] == 0.5
    assert np.isfinite([*metrics.values(), *compute_class_metrics(predictions[1:]).values()]).all()
    assert plot_confusion_matrix(predictions).axes[0].images[0].get_array()[2, 3] > 0


def test_own_results_model_checks_grade_and_friction(own_model):
    designs = pd.DataFrame({"grade": ["dc 04", "DP800", ""], "mu": [0.12, 0.12, 0.2]})
    results = api.classify(designs.assign(radius_mm=2.8, depth_mm=1.5), own_model)
    assert results["formability_class"].tolist() == ["safe", "cannot assess", "cannot assess"]


def test_own_results_window_is_safe_at_every_grid_value(own_model):
    results = api.optimise(pd.DataFrame({"depth_mm": [2.0, 9.0]}), "radius_mm", own_model)
    for window in results.at[0, "safe_window_mm"].split("; "):
        low, high = (round(100 * float(end)) for end in window.split(" to "))
        grid = pd.DataFrame({"radius_mm": np.arange(low, high + 1) / 100, "depth_mm": 2.0})
        assert set(own_model.classify(grid)["formability_class"]) == {"safe"}
    assert results.at[1, "simulated_class"] == "cannot assess"


def test_stripped_model_classifies_identically_without_row_indices(own_model, tmp_path):
    own_model.strip_training_rows().save(tmp_path / "model.npz")
    stripped = load_model(tmp_path / "model.npz")
    designs = pd.DataFrame(np.random.default_rng(1).uniform(0.5, 3.5, (50, 2)), columns=own_model.input_names)
    pd.testing.assert_frame_equal(stripped.classify(designs), own_model.classify(designs))
    assert len(stripped.domain.reference_indices) == 0
    row_count = len(own_model.domain.reference_rows)  # The domain omits isolated rows.
    assert 190 < row_count <= 200
    assert f"inputs of {row_count} designs" in stripped.describe_retained_data()


@pytest.mark.parametrize(
    ("header", "cell"),
    [("screw_punch_radius_mm", "tbd"), ("screw_punch_radius_mm", 30), ("n", "0.2l"), ("r", 99)],
)
def test_invalid_cell_costs_its_own_design_only(model, header, cell):
    designs = sample_designs(model.panel, 3, seed=0).assign(n=None, r=None).astype(object)
    expected = model.predict_table(convert_frame_to_table(designs)).frame
    designs.loc[1, header] = cell
    results = model.predict_table(convert_frame_to_table(designs)).frame
    pd.testing.assert_frame_equal(results.drop(index=1), expected.drop(index=1))
    assert results["formability_class"][1] in ("", "cannot assess") and "row 2" in results["reason"][1]
