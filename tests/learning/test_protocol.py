"""The study protocol: splits, search, metrics, conformal bounds and calibration."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, max_error, mean_absolute_error, r2_score, roc_auc_score

from formability.config.edge import EdgeParams
from formability.config.study import SplitParams
from formability.edge.demo import generate_demo_table
from formability.learning.active_learning import rank_by_variance_reduction
from formability.learning.calibration import apply_temperature, fit_temperature
from formability.learning.class_metrics import compute_roc_auc
from formability.learning.comparison import compare_losses
from formability.learning.conformal import ConformalInterval
from formability.learning.dataset import Dataset
from formability.learning.domain import Domain
from formability.learning.family import get_family
from formability.learning.metrics import compute_log_loss, compute_mae, compute_regression_metrics
from formability.learning.ridge import fit_ridge_path
from formability.learning.search import run_search
from formability.learning.splits import count_base_rows, draw_extensible_splits, draw_folds, draw_splits
from formability.learning.successive_halving import run_successive_halving, select_cheapest_adequate
from formability.study.outer_splits import draw_outer_splits
from tests.learning.plants import build_task
from tests.workspaces import create_edge_workspace, run_stages

GROUPS = (
    st.lists(st.integers(0, 25), min_size=20, max_size=120).map(np.array).filter(lambda g: len(set(g)) > 4)
)


@given(GROUPS, st.integers(0, 99))
def test_a_group_is_never_on_both_sides(groups, seed):
    folds = draw_folds(groups, 5, seed)
    for train, test in [*draw_splits(groups, 3, 0.3, seed), *folds]:
        assert len(test) and sorted([*train, *test]) == list(range(len(groups)))
        assert not set(groups[train]) & set(groups[test])
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))


def test_a_dominant_group_is_never_the_whole_training_set():
    groups = np.r_[np.zeros(140), np.arange(1, 21)]
    assert all(len(set(groups[train])) > 10 for train, _ in draw_splits(groups, 30, 0.3, 0))


def test_default_search_runs_30_trials_and_compares_the_finalists_on_30_splits_of_70_percent():
    svr, training_sets = get_family("svr"), set()

    def record_fit(x, y, hyperparameters, seed):
        training_sets.add((len(y), y.tobytes()))
        return svr.fit(x, y, hyperparameters, seed)

    x = np.random.default_rng(0).normal(size=(100, 3))
    dataset = Dataset(x[:, :2], np.sin(x[:, 0]) + 0.2 * x[:, 2], np.arange(100), {"raw": [0, 1]})
    trials = run_search(replace(svr, fit=record_fit), svr.space(inputs=["raw"]), dataset, EdgeParams(), 0)[
        "trials"
    ]
    assert [row_count for row_count, _ in training_sets] == [70] * 30
    finalists = [trial for trial in trials if trial["inner_splits"] == 30]
    assert len(trials) == 30 and len(finalists) == 2
    assert min(finalists, key=lambda trial: trial["loss"])["won"]


def test_default_outer_splits_of_163_rows_are_15_distinct_test_sets_of_48():
    table = pd.DataFrame({"group": np.arange(163), "target": 0.5, "rm_0": 400.0})
    splits = draw_outer_splits(build_task(table), EdgeParams().split)
    test_sets = {tuple(split.test) for name, split in splits.items() if name != "final"}
    assert [len(test_set) for test_set in test_sets] == [48] * 15


def test_test_rows_do_not_affect_tuning_scaling_or_intervals(tmp_path):
    table = generate_demo_table().drop(columns="data_origin")
    root = create_edge_workspace(tmp_path / "plant", table, {"edge.tuning": "nested"})

    def train_first_split():
        run_stages(root, until="edge_train")
        return [(root / "work/edge/trained" / family / "01.npz").read_bytes() for family in ("gp", "svr")]

    expected, held_out = train_first_split(), draw_splits(np.arange(len(table)), 1, 0.3, 0)[0].test
    table.loc[held_out, ["fracture_strain", "rm_0"]] *= 1.3
    table.to_csv(root / "data/edge/lab.csv", index=False)
    assert train_first_split() == expected


def test_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    true, predicted = rng.uniform(0.2, 1, (2, 50))
    assert compute_mae(true, predicted) == pytest.approx(mean_absolute_error(true, predicted))
    metrics, is_member = compute_regression_metrics(true, predicted), true > 0.6
    assert (metrics["r2"], metrics["max_error"]) == pytest.approx(
        (r2_score(true, predicted), max_error(true, predicted))
    )
    assert compute_roc_auc(is_member, predicted.round(1)) == pytest.approx(
        roc_auc_score(is_member, predicted.round(1))
    )
    codes, probabilities = rng.integers(3, size=50), rng.dirichlet(np.ones(3), 50)
    assert compute_log_loss(codes, probabilities) == pytest.approx(log_loss(codes, probabilities))


def test_metrics_match_a_worked_example():
    # The errors are -1, 0 and 2; the first row has no relative error.
    metrics = compute_regression_metrics(np.array([0.0, 2, 4]), np.array([1.0, 2, 2]))
    assert metrics == pytest.approx({"mae": 1, "r2": 1 - 5 / 8, "rmsre": 0.125**0.5, "max_error": 2})
    assert compute_regression_metrics(np.ones(1), np.zeros(1))["r2"] == 0
    scores = np.array([0.1, 0.5, 0.5, 0.9])
    assert compute_roc_auc(np.array([False, False, True, True]), scores) == pytest.approx(3.5 / 4)
    assert compute_roc_auc(np.ones(4, dtype=bool), scores) is None


def test_ridge_path_matches_scikit_learn():
    rng, folds = np.random.default_rng(0), draw_folds(np.arange(40) // 2, 4, 0)
    x, y, weights = rng.normal(size=(40, 3)), rng.normal(size=40), rng.random(40)
    coefficients, predictions = fit_ridge_path(x, y, np.outer([0.1, 9], np.ones(3)), folds, weights)
    for index, alpha in enumerate([0.1, 9]):
        ridge = Ridge(alpha, fit_intercept=False)
        assert coefficients[index] == pytest.approx(ridge.fit(x, y, weights).coef_)
        for train, test in folds:
            expected = ridge.fit(x[train], y[train], weights[train]).predict(x[test])
            assert predictions[index, test] == pytest.approx(expected)


def test_overlapping_splits_widen_the_interval():  # Worked example: s² = 1, and t = 4.303 at 2 degrees
    comparison = compare_losses([1, 2, 3], [0, 0, 0], test_per_train_row=2 / 3)
    assert (comparison["low"], comparison["high"]) == pytest.approx((2 - 4.303, 2 + 4.303), abs=1e-3)


def test_successive_halving_selects_the_best_with_under_a_third_of_the_fits():
    rng, fit_counts = np.random.default_rng(0), {}
    losses = np.linspace(1, 2, 30)[:, None] + rng.normal(0, 0.02, (30, 30))

    def get_losses(hyperparameters, split_count):
        fit_counts[hyperparameters["rank"]] = split_count
        return losses[hyperparameters["rank"], :split_count]

    assert run_successive_halving([{"rank": rank} for rank in rng.permutation(30)], get_losses, 3, 30) == {
        "rank": 0
    }
    assert sum(fit_counts.values()) < 30 * 30 / 3


@pytest.mark.parametrize(
    ("losses", "expected"), [([1.0], 0), ([1.0, 0.999, 0.5], 0), ([1.0, 0.9, 0.95], 1), ([1.0, 0.9, 0.8], 2)]
)
def test_a_costlier_candidate_must_improve_the_loss_by_the_tolerance(losses, expected):
    assert (
        select_cheapest_adequate(range(len(losses)), lambda index, count: np.full(count, losses[index]), 3)
        == expected
    )


@given(GROUPS, st.lists(st.integers(0, 40), max_size=40), st.integers(0, 99))
def test_appended_rows_keep_groups_whole_and_move_no_row_until_the_base_grows(groups, new_groups, seed):
    params, extended = (
        SplitParams(outer=3, seed=seed, base_rows=len(groups)),
        np.r_[groups, new_groups].astype(int),
    )
    splits, base_count = draw_extensible_splits(extended, params), count_base_rows(extended, len(groups))
    assert base_count >= 0.8 * len(extended)
    for (train, test), (base_train, _) in zip(
        splits, draw_splits(extended[:base_count], 3, 0.3, seed), strict=True
    ):
        assert sorted([*train, *test]) == list(range(len(extended)))
        assert not set(extended[train]) & set(extended[test])
        assert list(train[train < base_count]) == list(base_train)


def test_appended_groups_are_held_out_at_the_test_share():
    splits = draw_extensible_splits(np.arange(1200), SplitParams(base_rows=1000))
    assert np.mean([(test >= 1000).sum() / 200 for _, test in splits]) == pytest.approx(0.3, abs=0.03)


def test_each_bound_is_missed_at_its_own_risk_although_errors_are_skewed():
    rng, below, above = np.random.default_rng(0), [], []
    for _ in range(300):
        distances = rng.exponential(size=(2, 159))
        errors = -(rng.gamma(2, size=(2, 159)) - 2) * (1 + distances) ** 0.5
        lower, upper = ConformalInterval.calibrate(errors[0], distances[0], np.arange(159)).compute_bounds(
            np.zeros(159), distances[1], 0.05
        )
        below.append(np.mean(errors[1] < lower))
        above.append(np.mean(errors[1] > upper))
    assert (np.mean(below), np.mean(above)) == pytest.approx((0.05, 0.05), abs=0.006)


def test_bounds_hold_for_new_groups_with_correlated_errors():
    rng, groups, miss_rates = np.random.default_rng(0), np.repeat(np.arange(16), 10), []
    for _ in range(500):
        errors = 0.8 * rng.normal(size=16)[groups] + 0.6 * rng.normal(size=160)
        lower, _ = ConformalInterval.calibrate(errors, np.ones(160), groups).compute_bounds(
            np.zeros(1), np.ones(1), 0.05
        )
        miss_rates.append(norm.cdf(lower))
    assert 0.02 < np.mean(miss_rates) < 0.05


def test_error_scale_is_constant_below_the_calibrated_distances():
    distances = np.linspace(1, 3, 200)
    conformal = ConformalInterval.calibrate(
        np.random.default_rng(0).normal(0, distances), distances, np.arange(200)
    )
    copy, nearest, furthest = conformal.compute_error_scale(np.array([0.0, 1.0, 3.0]))
    assert copy == nearest < furthest


@given(st.floats(-3, 3), st.floats(0.02, 0.25))
def test_lower_bound_exceeds_the_limit_exactly_where_the_p_value_is_within_the_risk(limit, risk):
    conformal = ConformalInterval.calibrate(
        np.random.default_rng(0).normal(size=99), np.ones(99), np.arange(99)
    )
    lower, _ = conformal.compute_bounds(np.zeros(1), np.ones(1), risk)
    assert (lower > limit) == (
        conformal.compute_probability_below(limit, np.zeros(1), np.ones(1)) <= risk + 1e-9
    )


def test_the_domain_names_a_range_or_a_combination():
    rng = np.random.default_rng(0)
    strength = rng.uniform(200, 600, 200)
    x = np.column_stack([strength, rng.uniform(10, 50, 200), strength + rng.normal(80, 10, 200)])
    domain, rows = (
        Domain.fit(x, np.arange(200))[0],
        np.array([[400, 30, 480], [400, 80, 480], [220, 30, 650.0]]),
    )
    inside, out_of_range, distant = domain.get_out_of_domain_reasons(
        rows, domain.compute_distance(rows), ["re", "e50", "rm"]
    )
    assert (
        inside == "" and out_of_range.startswith("e50 is outside") and "combination of re and rm" in distant
    )


def test_fitted_temperature_inverts_the_applied_one():
    rng = np.random.default_rng(0)
    calibrated = rng.dirichlet(np.ones(3), 4000)
    true = rng.multinomial(1, calibrated).argmax(axis=1)
    assert fit_temperature(true, apply_temperature(calibrated, 0.5)) == pytest.approx(2, rel=0.1)


def test_variance_reduction_selects_one_row_of_each_unlabelled_cluster_first():
    pool = np.array([[0.0], [6], [6.1], [-6], [-6.1]])
    order, _ = rank_by_variance_reduction(np.zeros((30, 1)), pool, 0.3, 5)
    assert set(np.sign(pool[order[:2], 0])) == {-1, 1} and order[-1] == 0
