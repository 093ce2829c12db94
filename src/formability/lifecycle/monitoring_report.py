"""What the reports of `monitor` share."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

SIGNIFICANCE = 0.01  # Low, because the check is repeated monthly.
MAX_LISTED_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of `monitor`. A subclass adds the findings, and its `str` is the printed summary."""

    # The result of each input row, indexed by its position, with unsafe errors first
    frame: pd.DataFrame = field(compare=False, repr=False)
    task: str = "edge"  # Whose MLflow experiment takes the report

    @property
    def metrics(self) -> dict[str, float]:
        """The numeric fields by name."""
        return {name: float(value) for name, value in vars(self).items() if isinstance(value, int | float)}


def format_limited_list(rows: np.ndarray, describe_row: Callable[[int], str]) -> list[str]:
    """Return an indented line from `describe_row` for the first of `rows`, and a count of the rest."""
    lines = [f"  {describe_row(int(row))}" for row in rows[:MAX_LISTED_ROWS]]
    omitted_count = len(rows) - len(lines)
    return [*lines, f"  and {omitted_count} more, which --output lists."] if omitted_count else lines


def detect_drift(inputs: np.ndarray, training_inputs: np.ndarray) -> np.ndarray:
    """Return whether each column of `inputs` differs in distribution from that of `training_inputs`.

    The test is Kolmogorov-Smirnov's, with a Bonferroni correction over the columns.
    """
    from scipy.stats import ks_2samp

    return ks_2samp(inputs, training_inputs, method="asymp").pvalue < SIGNIFICANCE / inputs.shape[1]


def find_new_rows(rows: np.ndarray, training_rows: np.ndarray) -> np.ndarray:
    """Return whether each of `rows` is absent from `training_rows`."""
    training_keys = set(map(tuple, training_rows))
    return np.array([tuple(row) not in training_keys for row in rows])
