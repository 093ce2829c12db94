"""Evaluation of concurrent requests as one frame: most of a request's cost is independent of its size."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pandas as pd

from formability.errors import UserError


@dataclass
class PendingRequest:
    """One row, and its result once a batch has given one."""

    columns: tuple[str, ...]
    values: np.ndarray
    result: pd.DataFrame | None = None
    is_taken: bool = False


class RequestBatcher:
    """Calls `predict` once for the single numeric rows with equal columns that wait at the same time.

    `predict` must treat such rows independently. A row that its batch does not place in the domain is
    evaluated alone, and so gets the result or error of a lone request.
    """

    def __init__(self, predict: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        self._predict = predict
        self._queue: deque[PendingRequest] = deque()
        self._lock = Lock()

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `predict(frame)`. No request waits for another to arrive."""
        if len(frame) != 1 or (values := frame.to_numpy()).dtype.kind not in "if":
            return self._predict(frame)
        self._queue.append(request := PendingRequest(tuple(frame.columns.tolist()), values))
        with self._lock:
            if not request.is_taken:
                self._run_batches()
            # Evaluated under the lock, so that further requests accumulate meanwhile.
            return self._predict(frame) if request.result is None else request.result

    def _run_batches(self) -> None:
        batches: dict[tuple[str, ...], list[PendingRequest]] = {}
        for _ in range(len(self._queue)):
            request = self._queue.popleft()
            request.is_taken = True
            batches.setdefault(request.columns, []).append(request)
        for columns, requests in batches.items():
            if len(requests) > 1:
                with suppress(UserError):
                    rows = np.vstack([request.values for request in requests])
                    results = self._predict(pd.DataFrame(rows, columns=list(columns)))
                    for index in np.flatnonzero(results["in_domain"] if "in_domain" in results else []):
                        requests[index].result = results.iloc[index : index + 1].set_axis([0])
