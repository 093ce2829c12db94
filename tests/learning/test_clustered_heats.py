"""The GP and the bounds on synthetic tables whose rows cluster by heat."""

import GPy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from formability.estimators import Regressor
from formability.learning.conformal import ConformalInterval
from formability.learning.families import gp
from formability.learning.fitted import fit_family
from formability.learning.random_effects import fit_random_effects
from tests.learning.plants import build_task, generate_plant, train_model

ZERO, ONE = np.zeros(1), np.ones(1)


def calibrate_on_groups(rng, group_count, group_size, correlation):
    """Return bounds calibrated on standard normal errors with this `correlation` within a group."""
    groups = np.repeat(np.arange(group_count), group_size)
    errors = rng.normal(0, correlation**0.5, group_count)[groups]
    errors += rng.normal(0, (1 - correlation) ** 0.5, len(groups))
    return ConformalInterval.calibrate(errors, np.ones(len(groups)), groups)


@pytest.mark.parametrize(("seed", "heat_count"), [(9001, 12), (9002, 30), (9003, 130)])
def test_gp_matches_a_linear_fit_on_new_heats(seed, heat_count):
    train, test = generate_plant(seed, heat_count)
    rows, test_rows = build_task(train).dataset, build_task(test).dataset
    assert (len(rows) > gp.EXACT_ROWS) == (heat_count == 130)
    x, test_x = (dataset.x[:, rows.views["raw"]] for dataset in (rows, test_rows))
    linear_r2 = LinearRegression().fit(x, rows.y).score(test_x, test_rows.y)
    assert (
        r2_score(test_rows.y, fit_family("gp", gp.DEFAULTS, rows, 0).predict(test_rows.x)) > linear_r2 - 0.05
    )


def test_gp_does_not_collapse_without_a_heat_column():
    train, test = (table.drop(columns="group") for table in generate_plant(9002, 30))
    y, test_y = train.pop("target"), test.pop("target")
    linear_r2 = LinearRegression().fit(train, y).score(test, test_y)
    assert Regressor("gp").fit(train, y).score(test, test_y) > linear_r2 - 0.05


def test_gp_learns_a_nonlinear_function_from_clustered_rows():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    x = rng.uniform(-2, 2, (40, 1))[groups] + rng.normal(0, 0.05, (120, 1))
    y = np.cos(2 * x[:, 0]) + rng.normal(0, 0.05, 40)[groups] + rng.normal(0, 0.05, 120)
    grid = np.linspace(-1.7, 1.7, 50)
    predictions = gp.predict(gp.fit(x, y, gp.DEFAULTS, 0, groups), grid[:, None])
    assert predictions == pytest.approx(np.cos(2 * grid), abs=0.12)


@pytest.mark.parametrize("kernel", ["RBF", "Matern52"])
def test_gp_predictions_are_finite_when_the_length_scale_underflows(kernel, monkeypatch):
    def set_tiny_length_scale(model, optimizer, start, **options):
        model.update_model(False)
        model.kern.lengthscale[:] = 1e-308

    monkeypatch.setattr(GPy.models.GPRegression, "optimize", set_tiny_length_scale)
    x = np.random.default_rng(0).normal(size=(30, 2))
    arrays = gp.fit(x, x[:, 0], gp.DEFAULTS | {"kernel": kernel}, 0, np.arange(30) // 3)
    assert gp.predict(arrays, x) == pytest.approx(x[:, 0], abs=0.01)


def test_random_effects_on_independent_rows_give_students_prediction_interval():
    values = np.random.default_rng(0).normal(size=12)
    expected = stats.t.ppf(0.05, 11, values.mean(), values.std(ddof=1) * (1 + 1 / 12) ** 0.5)
    assert fit_random_effects(values, np.arange(12)).compute_quantile(0.05) == pytest.approx(expected)


def test_five_groups_give_no_finite_bound_at_five_percent():
    rng = np.random.default_rng(0)
    for _ in range(50):
        conformal = calibrate_on_groups(rng, 5, 30, 0.9)
        assert np.concatenate(conformal.compute_bounds(ZERO, ONE, 0.05)).tolist() == [-np.inf, np.inf]
        assert conformal.compute_probability_below(-100 * ONE, ZERO, ONE) > 0.05
        assert np.isfinite(conformal.estimate_interval(ZERO, ONE, 0.05)).all()


@pytest.mark.parametrize(("group_count", "risk"), [(5, 0.1), (7, 0.05), (10, 0.05)])
@pytest.mark.parametrize("correlation", [0.3, 0.9])
def test_few_groups_give_a_usable_bound_within_the_risk(group_count, risk, correlation):
    rng = np.random.default_rng(1)
    lower_bounds = [
        calibrate_on_groups(rng, group_count, 30, correlation).compute_bounds(ZERO, ONE, risk)[0]
        for _ in range(400)
    ]
    assert np.isfinite(lower_bounds).all()
    assert 0.6 * risk < stats.norm.cdf(lower_bounds).mean() < 1.15 * risk


@given(st.integers(0, 99), st.integers(3, 40), st.floats(-4, 1), st.floats(0.005, 0.25))
def test_p_value_is_within_the_risk_exactly_where_the_bound_clears(seed, group_count, limit, risk):
    conformal = calibrate_on_groups(np.random.default_rng(seed), group_count, 6, 0.7)
    p_value = conformal.compute_probability_below(limit * ONE, ZERO, ONE)
    assert (conformal.compute_bounds(ZERO, ONE, risk)[0] > limit) == (p_value <= risk + 1e-12)


def test_new_heats_are_in_domain_and_above_the_bound_with_ten_training_heats():
    below_lower, in_domain = [], []
    for seed in range(9100, 9130):
        train, test = generate_plant(seed, heat_count=10)
        model = train_model(train, "svr")
        estimate = model.estimate(test)
        lower, _ = model.compute_bounds(estimate, 0.05)
        assert np.median(lower) > 0
        below_lower.append(test["target"] < lower)
        in_domain.append(estimate.reason == "")
    assert np.mean(below_lower) <= 0.065 and np.mean(in_domain) >= 0.85
