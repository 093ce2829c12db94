"""The coils and press settings at which a part is simulated."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from formability.config.part import Bounds

POOL_SIZE = 20_000
CANDIDATES_PER_POINT = 100
SIGNIFICANT_DIGITS = 4


def draw_uniform_inputs(bounds: dict[str, Bounds], count: int, seed: int | list[int]) -> pd.DataFrame:
    """Return `count` rows, uniform in `bounds`. With the same `seed`, a larger count keeps the first rows."""
    low, high = np.array(list(bounds.values())).T
    values = np.random.default_rng(seed).uniform(low, high, (count, len(bounds)))
    factor = 10.0 ** (SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(high)))
    return pd.DataFrame(((values * factor).round() / factor).clip(low, high), columns=list(bounds))


def select_boundary_inputs(
    pool: pd.DataFrame, distances: np.ndarray, simulated: pd.DataFrame, count: int
) -> pd.DataFrame:
    """Return `count` rows of `pool` with small `distances`, far from each other and from `simulated`."""
    candidates = pool.iloc[np.argsort(distances, kind="stable")[: CANDIDATES_PER_POINT * count]]
    span = np.ptp(pool.to_numpy(), axis=0)
    points = candidates.to_numpy() / span
    gaps, selected = cdist(points, simulated[pool.columns].to_numpy() / span).min(axis=1), []
    for _ in range(count):
        selected.append(index := int(gaps.argmax()))
        gaps = np.minimum(gaps, cdist(points, points[[index]])[:, 0])
    return candidates.iloc[selected]
