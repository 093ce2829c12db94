"""A cache of validation losses by hyperparameters and inner split."""

import json
from collections.abc import Callable
from functools import cache

import numpy as np

from formability.learning.dataset import Dataset
from formability.learning.family import Family, Hyperparameters
from formability.learning.fitted import Scaling, get_view
from formability.learning.metrics import compute_log_loss, compute_mae
from formability.learning.splits import Split


def to_cache_key(hyperparameters: Hyperparameters) -> str:
    """Return a hashable form of `hyperparameters`."""
    return json.dumps(hyperparameters, sort_keys=True)


class InnerLosses:
    """Losses of `family` on the `splits` of `dataset`. Split i is fitted with `seed` + i."""

    def __init__(self, family: Family, dataset: Dataset, splits: list[Split], seed: int) -> None:
        self._family, self._dataset, self._splits, self._seed = family, dataset, splits, seed
        self._losses: dict[str, list[float]] = {}
        self._warm_starts: dict[str, Hyperparameters] = {}
        self._get_scorer = cache(self._create_scorer)

    def __call__(self, hyperparameters: Hyperparameters, split_count: int) -> np.ndarray:
        """Return the losses of `hyperparameters` on the first `split_count` splits."""
        losses = self.get_cached(hyperparameters)
        for index in range(len(losses), split_count):
            losses.append(self._get_scorer(index, get_view(hyperparameters))(hyperparameters))
        return np.array(losses[:split_count])

    def get_cached(self, hyperparameters: Hyperparameters) -> list[float]:
        """Return the losses of `hyperparameters` that have been computed, in split order."""
        return self._losses.setdefault(to_cache_key(hyperparameters), [])

    def _create_scorer(self, index: int, view: str) -> Callable[[Hyperparameters], float]:
        family, seed = self._family, self._seed + index
        train, test = (self._dataset.take(side) for side in self._splits[index])
        scaling = Scaling.fit(train, view)
        x, x_test = scaling.transform_inputs(train.x), scaling.transform_inputs(test.x)
        y = scaling.transform_target(train.y)
        create_predictor = family.create_cached_predictor
        compute_loss = compute_log_loss if train.class_count else compute_mae

        def predict_uncached(hyperparameters: Hyperparameters) -> np.ndarray:
            key = to_cache_key(hyperparameters)
            warm_start = self._warm_starts.get(key, {})
            arrays = family.fit_arrays(x, y, train.groups, hyperparameters | warm_start, seed)
            self._warm_starts.setdefault(key, family.get_warm_start(arrays))
            return family.predict(arrays, x_test)

        predict = create_predictor(x, y, x_test, seed) if create_predictor else predict_uncached
        return lambda hyperparameters: compute_loss(test.y, scaling.restore_target(predict(hyperparameters)))
