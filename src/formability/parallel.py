"""Independent jobs on every local core, or on a Dask cluster."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from formability.config.compute import ComputeParams
from formability.errors import UserError

SCHEDULER_TIMEOUT_S = 5
WORKER_TIMEOUT_S = 60
PARENT_POLL_INTERVAL_S = 0.2
MAX_WORKERS = 60 if sys.platform == "win32" else sys.maxsize  # Windows limits the handles in one wait.

_worker_function: Callable[[Any], Any]


def map_jobs[Job, Result](
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    compute: ComputeParams,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield `function(job)` for `jobs` in order, on the workers of `compute`. `progress` titles a bar."""
    if not jobs:
        return
    run = _map_on_cluster if compute.scheduler else _map_locally
    results = run(function, jobs, compute)
    if progress:
        from rich.console import Console
        from rich.progress import track

        # No refresh thread: a process must not fork while one runs.
        results = iter(track(results, progress, len(jobs), auto_refresh=False, console=Console(stderr=True)))
    yield from results


def should_fork() -> bool:
    """Return whether workers are forked: on Linux, unless the program has set the start method to spawn.

    A forked worker inherits the imports, which cost more than most jobs.
    """
    return sys.platform == "linux" and multiprocessing.get_start_method(allow_none=True) != "spawn"


def _map_locally[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], compute: ComputeParams
) -> Iterator[Result]:
    worker_count = min(compute.workers or os.process_cpu_count() or 1, len(jobs), MAX_WORKERS)
    if worker_count == 1:
        yield from map(function, jobs)
        return
    # If sent with each job, `function` would be pickled on another thread while the caller mutates its state.
    options: dict[str, Any] = {"initializer": _initialise_worker, "initargs": (function, os.getpid())}
    if use_fork := should_fork():
        pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork"), **options)
    else:  # Unlike multiprocessing's spawn, loky does not rerun a script that has no `__main__` guard.
        from joblib.externals import loky

        pool = loky.ProcessPoolExecutor(worker_count, **options)
    try:
        yield from pool.map(_run_job, jobs)
    except BrokenProcessPool:
        raise UserError(
            "a worker process was killed, possibly because memory ran out. "
            "Run again, with a lower compute.workers in params.yaml if it recurs."
        ) from None
    finally:
        pool.shutdown(**{"cancel_futures" if use_fork else "kill_workers": True})


def _initialise_worker(function: Callable[[Any], Any], parent_pid: int) -> None:
    global _worker_function
    _worker_function = function
    threading.Thread(target=_wait_for_parent_exit, args=(parent_pid,), daemon=True).start()


def _run_job(job: Any) -> Any:
    return _worker_function(job)


def _wait_for_parent_exit(parent_pid: int) -> None:
    """Exit when process `parent_pid` does; an orphaned worker would otherwise block on its queue."""
    if sys.platform == "win32" and (parent := multiprocessing.parent_process()):
        parent.join()
    else:  # loky gives a POSIX worker no handle of its parent.
        while os.getppid() == parent_pid:
            time.sleep(PARENT_POLL_INTERVAL_S)
    os._exit(1)


def _map_on_cluster[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], compute: ComputeParams
) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(
            "compute.scheduler is set in params.yaml, but Dask is not installed. "
            "Install formability with its `cluster` extra, or set compute.scheduler to null."
        ) from None
    try:
        client = Client(compute.scheduler, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise UserError(
            f"no working Dask cluster at {compute.scheduler} ({error}). "
            "Start its scheduler and workers, or set compute.scheduler to null in params.yaml."
        ) from None
    with client:
        futures = client.map(function, jobs, pure=False)[::-1]
        while futures:  # Dropping a future releases its result on the cluster.
            yield futures.pop().result()
