"""Long computations as a stream of JSON lines, which stops when the browser cancels its request."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from math import isnan
from threading import Event
from typing import Any

from flask import Response, current_app

from formability.api.evaluator import ProgressCallback
from formability.app.messages import describe_error
from formability.errors import UserError

PROGRESS_INTERVAL_S = 0.1


def stream_job(job: Callable[[ProgressCallback], dict[str, Any]]) -> Response:
    """Run `job` on a thread, and stream its progress and then its result or error.

    `job` has no request context. Once the response is closed, its callback raises `CancelledError`.
    """
    app_context, is_closed = current_app.app_context(), Event()
    progress: dict[str, Any] = {"stage": "", "fraction": None}

    def report_progress(stage: str, fraction: float) -> None:
        if is_closed.is_set():
            raise CancelledError
        progress.update(stage=stage, fraction=None if isnan(fraction) else float(fraction))

    def run_job() -> dict[str, Any]:
        with app_context:
            try:
                return job(report_progress)
            except UserError as error:
                return describe_error(error)

    def generate_lines() -> Iterator[str]:
        with ThreadPoolExecutor(1) as executor:
            future = executor.submit(run_job)
            try:
                # The server detects a closed connection when it writes, so a line is sent at each interval.
                while wait([future], PROGRESS_INTERVAL_S).not_done:
                    yield json.dumps({"progress": progress}) + "\n"
                yield json.dumps(future.result(), allow_nan=False, separators=(",", ":")) + "\n"
            finally:
                is_closed.set()

    return Response(generate_lines(), mimetype="application/x-ndjson")
