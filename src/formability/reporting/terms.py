"""Model families and errors in the terms of a press shop."""

from collections.abc import Mapping

import pandas as pd

from formability.materials.strain import to_engineering_strain, to_true_strain

FAMILY_NAMES = {
    "gp": "Gaussian process",
    "gp_ard": "Gaussian process with a length scale per input",
    "svr": "Support vector regression",
    "mlp": "Neural network",
    "rf": "Random forest",
    "poly": "Polynomial response surface",
    "median": "Median of the training results",
    "average": "Average of the best families",
    "xgb_regressor": "Gradient-boosted trees",
    "xgb": "Gradient-boosted trees on the inputs",
    "xgb_physics": "Gradient-boosted trees on the estimated usage",
}
REFERENCE_HER_PCT = 60


def get_family_name(family: str) -> str:
    """Return `family` spelt out, or unchanged if it is not a built-in family."""
    return FAMILY_NAMES.get(family, family)


def describe_ratio_errors(predictions: pd.DataFrame) -> str:
    """Describe the errors of the test `predictions` of true fracture strain, in points of HER.

    >>> describe_ratio_errors(pd.DataFrame({"true": [0.0, 0.6931], "prediction": [0.0953, 0.6931]}))
    'Typically off by 5 points, on tests from 0 to 100%.'
    """
    true_pct, predicted_pct = (
        100 * to_engineering_strain(predictions[name]) for name in ("true", "prediction")
    )
    return (
        f"Typically off by {abs(predicted_pct - true_pct).mean():.0f} points, "
        f"on tests from {true_pct.min():.0f} to {true_pct.max():.0f}%."
    )


def describe_strain_errors(means: Mapping[str, float]) -> str:
    """Describe the mean metrics `means` of a model of true fracture strain, in points of HER.

    >>> describe_strain_errors({"mae": 0.05, "coverage": 0.9})[:61]
    'Typically off by 8 points of HER at a HER of 60% (0.050 in tr'
    """
    reference = REFERENCE_HER_PCT / 100
    error_pct = 100 * (to_engineering_strain(to_true_strain(reference) + means["mae"]) - reference)
    return (
        f"Typically off by {error_pct:.0f} points of HER at a HER of {REFERENCE_HER_PCT}% "
        f"({means['mae']:.3f} in true strain). Its 90% intervals held {means['coverage']:.0%} of the tests."
    )
