"""Results such as ">120" and "<10" in training, metrics, intervals and gates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from formability.config.promotion import PromotionParams
from formability.errors import UserError
from formability.learning.censoring import (
    Repeats,
    compute_conditional_moments,
    estimate_coverage,
    estimate_distribution,
    estimate_row_means,
)
from formability.learning.family import get_family
from formability.lifecycle.batches import check_new_rows
from formability.lifecycle.outliers import find_edge_outliers
from tests.edge.lab_logs import (
    add_repeat_columns,
    build_task,
    censor_results,
    generate_log,
    predict_frame,
    read_log,
    train_model,
)

LIMIT_PCT = 105  # About a fifth of the results are above it.


def build_censored_log(seed, coil_count=120, repeat_count=1):
    coils, holes_pct, _ = generate_log(seed, coil_count, repeat_count)
    return add_repeat_columns(coils, censor_results(holes_pct, LIMIT_PCT))


@pytest.mark.parametrize(
    ("cell", "expected"), [(">120", 1), ("≥ 120 %", 1), (">=120,0", 1), ("120+", 1), ("<120", -1), ("120", 0)]
)
def test_bound_is_kept_with_its_side(cell, expected):
    coils, holes_pct, _ = generate_log(0, 30, 1)
    samples = read_log(coils.assign(**{"HER (%)": [cell, *holes_pct[1:, 0].astype(int)]}))
    assert samples.frame["fracture_strain"][0] == pytest.approx(np.log(2.2))
    assert samples.frame.get("censoring", [0])[0] == expected
    assert any("row 1: a result with" in note for note in samples.notes) == bool(expected)


def test_table_of_bounds_alone_is_refused():
    with pytest.raises(UserError, match="every result is a bound"):
        read_log(generate_log(0, 30)[0].assign(HER=[">100", ">120"] * 15))


@pytest.mark.parametrize("bound", [-40.0, -1.0, 0.7, 6.0])
def test_conditional_moments_are_those_of_the_truncated_normal(bound):
    moments = compute_conditional_moments(np.array([1 + 2 * bound]), np.array([1]), 1.0, 2.0)
    assert np.ravel(moments) == pytest.approx(stats.truncnorm(bound, np.inf, 1, 2).stats(), rel=1e-6)


def test_distribution_equals_scipys_kaplan_meier_estimate():
    values, limits = np.random.default_rng(0).normal(size=(2, 200))
    observed, is_bound = np.minimum(values, limits), values > limits
    support, probabilities = estimate_distribution(observed, is_bound)
    expected = stats.ecdf(stats.CensoredData.right_censored(observed, is_bound)).cdf.evaluate(support)
    assert probabilities[:-1] == pytest.approx(expected[:-1])


def test_coverage_of_censored_results_estimates_that_of_the_true_ones():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 2, 20_000)
    values = rng.normal(means, 1)[:, None]
    repeats = Repeats(np.minimum(values, 1.9), (values > 1.9).astype(int), np.zeros_like(values, bool))
    assert estimate_coverage(repeats, means - 1.645, means + 1.645) == pytest.approx((0.9, 0.05), abs=0.01)


def test_partly_censored_repeats_give_a_less_biased_mean():
    values = np.random.default_rng(0).normal(0, 1, (2000, 5))
    repeats = Repeats(np.minimum(values, 0.5), (values > 0.5).astype(int), np.zeros_like(values, bool))
    means, censoring = estimate_row_means(repeats.values.mean(axis=1), repeats)
    # A maximum-likelihood mean of five values keeps a small upward bias.
    assert abs(means.mean()) < abs(repeats.values.mean()) / 2
    assert (censoring == (values > 0.5).all(axis=1)).all()


def test_imputation_uses_no_row_outside_its_split():
    table, rows = build_censored_log(0, repeat_count=3), np.arange(60)
    changed = table.copy()
    changed.loc[60:, "HER 1 (%)"], changed.loc[60:, "Rm L (MPa)"] = "20", 900
    first, second = (build_task(each).get_training_set("01", rows) for each in (table, changed))
    assert (first.y == second.y).all()
    is_censored = first.repeats.censoring.any(axis=1)
    assert is_censored.any() and ((first.y > first.reported_y) == is_censored).all()
    # The inner splits of a search or a calibration are subsets of a subset.
    assert (first.take(rows[:40]).y == build_task(table[:40]).get_training_set("01", rows[:40]).y).all()


def test_censoring_keeps_coverage_and_reduces_the_bias_of_the_best_coils():
    metrics = []
    for seed in range(5):
        coils, holes_pct, strains = generate_log(100 + seed, 600, 1)
        holes, is_best = np.log1p(holes_pct[:, 0] / 100), strains > np.quantile(strains, 0.8)
        table = build_censored_log(seed)
        results = table["HER 1 (%)"]
        face_values = table.assign(**{"HER 1 (%)": results.str.lstrip(">")})
        tables = (table, face_values, table[~results.str.startswith(">")])
        predictions = [predict_frame(train_model(each), coils) for each in tables]
        coverage = np.mean((predictions[0]["lower"] <= holes) & (holes <= predictions[0]["upper"]))
        metrics.append([coverage, *((each["prediction"] - strains)[is_best].mean() for each in predictions)])
        assert predictions[0]["lower"].max() <= np.log1p(LIMIT_PCT / 100) + 1e-12
    coverage, bias, face_value_bias, dropped_bias = np.mean(metrics, axis=0)
    assert 0.87 <= coverage <= 0.95
    assert abs(bias) < min(abs(face_value_bias), abs(dropped_bias))


def test_upper_bounds_lower_the_predictions_and_keep_the_lower_bound():
    coils, holes_pct, _ = generate_log(0, 150, 1)
    texts = np.where(holes_pct < 60, "<60", holes_pct.astype(str))
    new_coils, new_holes_pct, strains = generate_log(100, 600, 1)
    censored, face_value = (
        predict_frame(train_model(add_repeat_columns(coils, values)), new_coils)
        for values in (texts, holes_pct.clip(60))
    )
    is_worst = strains < np.log(1.6)
    assert (censored["prediction"] - face_value["prediction"])[is_worst].mean() < -0.02
    assert np.mean(np.log1p(new_holes_pct[:, 0] / 100) < censored["lower"]) <= 0.05


def test_prediction_above_a_bound_is_no_error_in_the_metrics():
    task = build_task(build_censored_log(0))
    model = task.train("svr", get_family("svr").default_hyperparameters, "01", np.arange(60), 0)
    predictions = task.predict_rows(model, np.arange(60, 120))
    is_bound = predictions["censoring"] > 0
    errors = [
        task.compute_metrics(predictions.assign(prediction=predictions["true"] + offset * is_bound))["mae"]
        for offset in (0.1, -0.1)
    ]
    assert errors == pytest.approx([0, 0.1 * is_bound.mean()]) and is_bound.any()


def test_gates_accept_consistent_bounds_and_name_contradicting_ones():
    coils, holes_pct, _ = generate_log(0, 150, 1)
    model, params = train_model(add_repeat_columns(coils, holes_pct)), PromotionParams()
    groups = pd.factorize(coils["Heat"])[0]
    coils, holes_pct, _ = generate_log(1, 60, 1)
    for results, expected in (
        (censor_results(holes_pct, 70), True),
        (np.where(holes_pct < 90, ">120", holes_pct.astype(str)), False),
    ):
        new_rows = read_log(add_repeat_columns(coils, results)).frame
        assert check_new_rows(model, groups, new_rows, params)["passed"] == expected
    table = build_censored_log(0)
    assert not find_edge_outliers(train_model(table), read_log(table).frame)
