"""The tables behind DVC's data plots, from the best family's test predictions."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from formability.materials.formability_classes import CLASSES
from formability.study.roc import compute_roc_curve

MAX_PARITY_POINTS = 2000
# Denser towards 0, where the curves of good classifiers differ
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101) ** 2


def build_parity_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the actual and predicted value of each tested row in `predictions`, or of a sample."""
    rows = _select_first_predictions(predictions)
    rows = rows.iloc[:: -(-len(rows) // MAX_PARITY_POINTS)]
    return pd.DataFrame({"actual": rows["true"], "predicted": rows["prediction"]})


def build_confusion_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the true and predicted class of each tested row in `predictions`."""
    rows = _select_first_predictions(predictions)
    return pd.DataFrame({"actual": rows["true"], "predicted": rows["formability_class"]})


def build_roc_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each class's true positive rate in `predictions` at FALSE_POSITIVE_RATES; NaN if undefined."""
    rows, table = predictions.dropna(subset="p_safe"), {"false_positive_rate": FALSE_POSITIVE_RATES}
    for name in CLASSES:
        is_member = (rows["true"] == name).to_numpy(bool)
        table[name] = np.full(len(FALSE_POSITIVE_RATES), np.nan)
        if 0 < is_member.sum() < len(rows):
            curve = compute_roc_curve(is_member, rows[f"p_{name}"].to_numpy())
            table[name] = np.interp(FALSE_POSITIVE_RATES, *curve)
    return pd.DataFrame(table)


def _select_first_predictions(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each row's prediction from the first split that tests it. DVC embeds every point in its page."""
    return predictions.drop_duplicates("row").sort_values("row")


TABLE_BUILDERS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "parity": build_parity_table,
    "confusion": build_confusion_table,
    "roc": build_roc_table,
}
