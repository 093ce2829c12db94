"""`map_jobs` on local workers, both forked (Linux) and spawned (Windows and macOS)."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import partial

import psutil
import pytest

from formability import parallel
from formability.config.compute import ComputeParams
from formability.errors import UserError
from formability.parallel import map_jobs

TWO_WORKERS = ComputeParams(workers=2)
UNGUARDED_SCRIPT = """
import os, sys
from formability import parallel
from formability.config.compute import ComputeParams
parallel.should_fork = lambda: {use_fork}
results = parallel.map_jobs(lambda _: os.getpid(), range(2), ComputeParams(workers=2))
print(next(results), flush=True)
sys.stdin.read()
"""


@pytest.fixture(params=[True, False] if parallel.should_fork() else [False], ids="fork={}".format)
def use_fork(request, monkeypatch):
    monkeypatch.setattr(parallel, "should_fork", lambda: request.param)
    return request.param


def get_length(container, _job):
    return len(container)


def get_pid(_job):
    return os.getpid()


@pytest.mark.parametrize("workers", [1, 2])
def test_results_are_in_job_order(workers, use_fork):
    assert list(map_jobs(abs, range(0, -9, -1), ComputeParams(workers=workers))) == list(range(9))


def test_workers_do_not_see_later_mutations_of_the_function(use_fork):
    lengths = []
    for length in map_jobs(partial(get_length, lengths), range(500), TWO_WORKERS):
        lengths.append(length)
    assert lengths == [0] * 500


def test_worker_count_is_capped_at_the_platform_limit(monkeypatch):
    monkeypatch.setattr(parallel, "MAX_WORKERS", 1)
    assert set(map_jobs(get_pid, range(4), TWO_WORKERS)) == {os.getpid()}


def test_a_terminated_worker_raises_a_user_error(use_fork):
    with pytest.raises(UserError, match="worker process was killed"):
        list(map_jobs(os._exit, [1, 1], TWO_WORKERS))


def test_a_script_needs_no_main_guard_and_its_workers_exit_when_it_is_killed(use_fork, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED_SCRIPT.format(use_fork=use_fork))
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        assert worker.pid != parent.pid
        parent.kill()
        try:
            # The workers inherit the pipe, so it reaches end of file only when all have exited.
            parent.communicate(timeout=30)
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
