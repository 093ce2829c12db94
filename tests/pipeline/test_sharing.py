"""Experiments, remotes and clusters."""

import json
import os
import signal
from pathlib import Path

import pandas as pd
import pytest

from formability.config.compute import SERIAL_COMPUTE, ComputeParams
from formability.config.panel_physics import PanelPhysics
from formability.edge.demo import generate_demo_table
from formability.errors import UserError
from formability.panel.cases import get_case_fields, simulate_case
from formability.panel.sampling import sample_designs
from formability.parallel import map_jobs
from formability.part.part_file import compute_nominal_inputs
from formability.part.simulation import build_cases, simulate_cases
from formability.simulation.batches import solve_in_batches
from tests.part.test_own_part import write_part
from tests.workspaces import (
    count_store_rows,
    create_edge_workspace,
    find_free_port,
    parse_run_stages,
    run_command,
    start_process,
)

AUTHOR = {
    f"GIT_{role}_{part}": text
    for role in ("AUTHOR", "COMMITTER")
    for part, text in (("NAME", "test"), ("EMAIL", "test@localhost"))
}


def test_a_second_clone_computes_nothing_and_an_experiment_moves_no_champion(tmp_path):
    only_svr = {"edge.families": {"svr": {}}, "edge.candidates": ["svr"]}
    root = create_edge_workspace(
        tmp_path / "plant", generate_demo_table().drop(columns="data_origin"), only_svr
    )
    run_command(root, "dvc", "repro")
    run_command(root, "dvc", "remote", "add", "--default", "remote", tmp_path / "remote")
    run_command(root, "git", "add", "--all")
    run_command(root, "git", "commit", "--message", "Train", **AUTHOR)
    run_command(root, "dvc", "push")

    run_command(tmp_path, "git", "clone", root, clone := tmp_path / "clone")
    run_command(clone, "dvc", "pull")
    assert parse_run_stages(run_command(clone, "dvc", "repro")) == {"check", "gate", "publish", "report"}
    assert (before := count_store_rows(clone)) == count_store_rows(root)

    run_command(
        clone, "dvc", "exp", "run", "--temp", "--name", "fewer", "-S", "edge.search.trials=1", **AUTHOR
    )
    after = count_store_rows(clone)
    assert (after["runs"], after["versions"]) == (2 * before["runs"], before["versions"])
    assert "fewer" in json.dumps(json.loads(run_command(clone, "dvc", "exp", "show", "--json")))


def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(
    tmp_path, tmp_path_factory, monkeypatch
):
    physics, port = PanelPhysics(), find_free_port()
    designs = sample_designs(physics, 4, seed=3).to_dict("records")
    cases = [get_case_fields(design, name, physics) for design in designs for name in ("screw", "ac")]
    local = [history for batch in solve_in_batches(simulate_case, cases, SERIAL_COMPUTE) for history in batch]
    # The path is relative, and the workers run in another directory, so they cannot read it.
    monkeypatch.chdir(tmp_path_factory.mktemp("client"))
    part_path = write_part(Path("boss.yaml"))
    part_cases = build_cases(part_path, pd.DataFrame([compute_nominal_inputs(part_path)]))
    (local_part,) = simulate_cases(part_cases, 0.05, SERIAL_COMPUTE, None)
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    worker = ("dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny")
    with (
        start_process(tmp_path, "dask", "scheduler", *loopback, "--port", port, port=port),
        start_process(tmp_path, *worker) as killed_worker,
        start_process(tmp_path, *worker),
    ):
        remote = []
        for index, batch in enumerate(
            solve_in_batches(simulate_case, cases, ComputeParams(scheduler=address), batch_size=1)
        ):
            remote += batch
            if index == 1:
                os.kill(killed_worker.pid, signal.SIGKILL)
        (remote_part,) = simulate_cases(part_cases, 0.05, ComputeParams(scheduler=address), None)
    assert remote_part.usage == pytest.approx(local_part.usage, rel=1e-6)
    assert [history.frames.tobytes() for history in remote] == [history.frames.tobytes() for history in local]


def test_a_scheduler_that_is_down_is_named():
    address = f"tcp://127.0.0.1:{find_free_port()}"
    with pytest.raises(UserError, match=f"no working Dask cluster at {address}"):
        list(map_jobs(Path, ["a"], ComputeParams(scheduler=address)))
