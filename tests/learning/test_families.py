"""A family's stored arrays predict the same as the library that fitted them."""

from dataclasses import replace

import GPy
import numpy as np
import pytest
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from formability.config.study import SearchParams, SplitParams, StudyParams
from formability.errors import UserError
from formability.estimators import Classifier, Regressor
from formability.learning import network
from formability.learning.boosting import compute_gain_shares
from formability.learning.dataset import Dataset
from formability.learning.families import gp, mlp, rf, svr
from formability.learning.family import Family, get_family
from formability.learning.inner_losses import InnerLosses
from formability.learning.search import run_search
from formability.learning.splits import draw_splits

X, X_TEST = np.random.default_rng(0).normal(size=(2, 60, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 3 + np.random.default_rng(1).normal(0, 0.1, 60)
XGB_PARAMS = {
    "n_estimators": 20,
    "max_depth": 2,
    "learning_rate": 0.3,
    "min_child_weight": 2,
    "reg_lambda": 3,
}


def fit_and_predict(name, **hyperparameters):
    family = get_family(name)
    return family.predict(family.fit(X, Y, {**family.default_hyperparameters, **hyperparameters}, 0), X_TEST)


@pytest.mark.parametrize("kernel", ["RBF", "Matern32", "Matern52"])
def test_gp_matches_gpy(kernel):
    model = GPy.models.GPRegression(X, Y[:, None], getattr(GPy.kern, kernel)(3))
    model.optimize("lbfgs")
    assert fit_and_predict("gp", kernel=kernel) == pytest.approx(model.predict(X_TEST)[0].ravel(), abs=1e-6)


def test_sparse_gp_stores_inducing_points_and_fits_the_function():
    x = np.random.default_rng(0).uniform(-2, 2, (gp.EXACT_ROWS + 1, 1))
    arrays = gp.fit(x, np.sin(x[:, 0]) + np.random.default_rng(1).normal(0, 0.1, len(x)), gp.DEFAULTS, 0)
    assert len(arrays["centres"]) == gp.INDUCING_POINTS
    assert gp.FAMILY.predict(arrays, x) == pytest.approx(np.sin(x[:, 0]), abs=0.05)


def test_rbf_svr_matches_scikit_learn():
    expected = SVR(C=0.5, epsilon=0.01, gamma="auto").fit(X, Y).predict(X_TEST)
    assert fit_and_predict("svr") == pytest.approx(expected, abs=1e-9)


def test_polynomial_svr_matches_scikit_learn_and_is_constant_outside_the_training_range():
    model, clipped = (
        SVR(kernel="poly", C=0.5, epsilon=0.01, gamma="auto").fit(X, Y),
        X_TEST.clip(X.min(0), X.max(0)),
    )
    assert (clipped != X_TEST).any()
    assert fit_and_predict("svr", kernel="poly") == pytest.approx(model.predict(clipped), abs=1e-9)


def test_exponential_svr_matches_scikit_learn_with_a_matern_kernel():
    expected = SVR(kernel=Matern(2 * 3**0.5, nu=0.5), C=0.5, epsilon=0.01).fit(X, Y).predict(X_TEST)
    assert fit_and_predict("svr", kernel="exponential", width=2) == pytest.approx(expected, abs=5e-3)


def test_exponential_svr_samples_a_large_table(monkeypatch):
    monkeypatch.setattr(svr, "MAX_EXPONENTIAL_ROWS", 40)
    arrays = svr.fit(X, Y, svr.DEFAULTS | {"kernel": "exponential"}, 0)
    assert len(arrays["centres"]) <= 40 and np.corrcoef(svr.predict(arrays, X), Y)[0, 1] > 0.8


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("activation", network.ACTIVATIONS)
@pytest.mark.parametrize(
    ("solver", "repeat_count", "max_iterations"),
    # Over 200 rows make several batches. L-BFGS amplifies rounding errors, so only its first steps can agree.
    [("adam", 1, 200), ("adam", 4, 200), ("lbfgs", 1, 8)],
)
def test_mlp_matches_scikit_learn(activation, solver, repeat_count, max_iterations, monkeypatch):
    monkeypatch.setattr(network, "MAX_ITERATIONS", max_iterations)
    x, y = np.tile(X, (repeat_count, 1)), np.tile(Y, repeat_count)
    options = {"activation": activation, "solver": solver, "alpha": 0.5}
    model = MLPRegressor(hidden_layer_sizes=[6, 4, 4], max_iter=max_iterations, random_state=0, **options)
    arrays = mlp.fit(x, y, mlp.DEFAULTS | options, 0)
    assert mlp.predict(arrays, X_TEST) == pytest.approx(model.fit(x, y).predict(X_TEST), abs=1e-3)


@pytest.mark.parametrize("optimizer", ["lbfgs", "tnc"])
def test_low_fidelity_gp_predicts_within_a_percent_of_the_converged_one(optimizer):
    hyperparameters = gp.DEFAULTS | {"optimizer": optimizer}
    low_fidelity = fit_and_predict("gp", **gp.get_low_fidelity_params(hyperparameters))
    assert 0 < np.abs(low_fidelity - fit_and_predict("gp", **hyperparameters)).mean() < 0.01 * Y.std()


@pytest.mark.parametrize("group_size", [1, 3])
def test_warm_started_gp_has_the_inner_losses_of_a_cold_started_one(group_size):
    dataset = Dataset(X, Y, np.arange(60) // group_size, {"raw": [0, 1, 2]})
    splits, hyperparameters = draw_splits(dataset.groups, 4, 0.3, 0), gp.get_low_fidelity_params(gp.DEFAULTS)
    warm, cold = (
        InnerLosses(family, dataset, splits, 0)(hyperparameters, 4)
        for family in (gp.FAMILY, replace(gp.FAMILY, get_warm_start=lambda _: {}))
    )
    assert warm == pytest.approx(cold, rel=0.03) and (warm != cold).tolist() == [False, True, True, True]


def test_poly_matches_scikit_learn():
    assert fit_and_predict("poly") == pytest.approx(
        make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(X, Y).predict(X_TEST)
    )


@pytest.mark.parametrize(("criterion", "min_samples_leaf"), [("squared_error", 1), ("absolute_error", 3)])
def test_forest_matches_scikit_learn_within_bootstrap_noise(criterion, min_samples_leaf):
    params = {"n_estimators": 400, "criterion": criterion, "min_samples_leaf": min_samples_leaf}
    forest = RandomForestRegressor(**params, random_state=0).fit(X, Y)
    tree_variance = np.var([tree.predict(X_TEST) for tree in forest.estimators_], axis=0)
    # The two forests draw independent bootstrap samples, so each difference is a standard normal score.
    z_scores = (fit_and_predict("rf", **params) - forest.predict(X_TEST)) / np.sqrt(2 * tree_variance / 400)
    assert np.sqrt(np.mean(z_scores**2)) < 1.5 and np.abs(z_scores).max() < 4.5


def test_stored_forest_matches_scikit_learn_exactly_on_the_same_trees(monkeypatch):
    forest = RandomForestRegressor(20, random_state=0).fit(X, Y)
    monkeypatch.setattr(rf, "_generate_trees", lambda *_: (tree.tree_ for tree in forest.estimators_))
    assert fit_and_predict("rf", n_estimators=20) == pytest.approx(forest.predict(X_TEST), abs=1e-12)


def test_cached_forest_equals_a_new_fit_for_every_tree_count():
    predict_cached = rf.create_cached_predictor(X, Y, X_TEST, 0)
    for count in (20, 30, 10):
        hyperparameters = rf.DEFAULTS | {"n_estimators": count}
        assert predict_cached(hyperparameters) == pytest.approx(fit_and_predict("rf", **hyperparameters))


def test_xgb_regressor_matches_xgboost():
    model = xgboost.XGBRegressor(
        **XGB_PARAMS,
        objective="reg:pseudohubererror",
        huber_slope=0.5,
        base_score=0.0,
        subsample=0.7,
        random_state=0,
        n_jobs=1,
    )
    expected = model.fit(X, Y).predict(X_TEST)
    assert fit_and_predict("xgb_regressor", **XGB_PARAMS) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("name", "max_bin"), [("xgb", 64), ("xgb_physics", 512)])
def test_classifier_matches_xgboost(name, max_bin):
    x = np.random.default_rng(2).normal(
        size=(600, 3)
    )  # More rows than bins, so that `max_bin` has an effect.
    codes, family = np.digitize(x[:, 0] + x[:, 1] ** 2, [0, 1.5]), get_family(name)
    model = xgboost.XGBClassifier(**XGB_PARAMS, max_bin=max_bin, importance_type="total_gain", n_jobs=1).fit(
        x, codes
    )
    arrays = family.fit(x, codes, family.default_hyperparameters | XGB_PARAMS, 0)
    assert family.predict(arrays, X_TEST) == pytest.approx(model.predict_proba(X_TEST), abs=1e-6)
    assert compute_gain_shares(arrays) == pytest.approx(model.feature_importances_, abs=1e-6)


def test_search_prunes_trials_and_repeats_no_fit():
    fits = []

    def record_fit(x, y, hyperparameters, seed):
        fits.append((seed, *hyperparameters.values()))
        return svr.fit(x, y, hyperparameters, seed)

    study = StudyParams(split=SplitParams(inner=12), search=SearchParams(trials=16))
    dataset = Dataset(X, Y, np.arange(60), {"raw": [0, 1, 2]})
    result = run_search(
        Family(record_fit, svr.predict), svr.Space(kernel=["rbf", "poly"], inputs=["raw"]), dataset, study, 0
    )
    assert len(result["trials"]) == 16 and len(set(fits)) == len(fits) < 16 * 12 / 2
    assert result["hyperparameters"]["kernel"] == "rbf"


@pytest.mark.parametrize(
    ("estimator", "expected_message"),
    [
        (Regressor("svr", {"c": 100}), 'Did you mean "C"'),
        (Regressor("poly", {"degree": 3}), "Valid keys: none"),
        (Regressor("svr", {"kernel": "linear"}), "kernel must be one of rbf, poly"),
        (Regressor("mlp", {"solver": "sgd"}), "solver must be one of lbfgs, adam"),
        (Regressor("gp", {"inputs": "derived"}), "no setting inputs='derived'"),
        (Classifier({"maxdepth": 2}), 'Did you mean "max_depth"'),
    ],
)
def test_estimators_reject_unknown_settings(estimator, expected_message):
    with pytest.raises(UserError, match=expected_message):
        estimator.fit(X, Y > 0)


@pytest.mark.parametrize(
    "estimator",
    [
        Regressor("gp"),
        Regressor("svr"),
        Regressor("poly"),
        Regressor("rf", {"n_estimators": 10}),
        Regressor("mlp", {"solver": "lbfgs"}),
        Classifier(),
    ],
    ids=repr,
)
def test_estimators_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}
