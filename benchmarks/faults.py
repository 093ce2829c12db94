"""Fault injection in a retraining run of both tasks: kill -9, a full disk, and two concurrent runs.

After each, the champions must load, and the next run must match a run without faults. The full disk is a
small tmpfs, so that part needs root.
"""

import os
import re
import shutil
import subprocess
import time
from contextlib import chdir

import numpy as np

from benchmarks.measure import create_temporary_directory, measure_command
from formability import api
from tests.workspaces import (
    SMALL,
    build_environment,
    copy_workspace,
    count_store_rows,
    edit_params,
    run_command,
    start_process,
)

KILL_COUNT, PUBLISH_KILL_COUNT = 20, 8
FREE_KB = (0, 300, 2500, 5000, 8000)
OVERRIDES = {"edge.split.seed": 1, "panel.split.seed": 1, "panel.sample.count": 170}


def read_final_state(root):
    """Return the metrics, store row counts and aliases of the workspace `root`."""
    with chdir(root), api.registry("edge") as edge, api.registry("panel") as panel:
        aliases = edge.aliases(), panel.aliases()
    return (
        [file.read_bytes() for file in sorted(root.glob("reports/*/metrics.json"))],
        count_store_rows(root),
        aliases,
    )


def check_recovery(root, expected):
    """Return "yes" if `root` loads its champions and reaches the state `expected`; otherwise the error."""
    try:
        with chdir(root):
            api.load("edge"), api.load("panel")
        run_command(root, "dvc", "repro")
        assert (actual := read_final_state(root)) == expected, (actual[0] == expected[0], *actual[1:])
    except (AssertionError, api.UserError) as error:
        return f"NO: {str(error)[-500:]}"
    return "yes"


def run_with_kills(baseline, directory, expected, duration_s):
    """Kill runs of copies of `baseline` in `directory`, and compare their recovery with `expected`.

    Delays are uniform over `duration_s`, or over the publish stage, which is too short to be hit often.
    """
    trained = copy_workspace(baseline, directory / "trained")
    run_command(trained, "dvc", "repro", "edge_figures", "panel_figures")
    publish_s = measure_command(copy_workspace(trained, directory / "timed"), "dvc", "repro").wall_s
    rng = np.random.default_rng(0)
    kill_count = 0
    while kill_count < KILL_COUNT:
        source, low_s, high_s = (
            (trained, 0.4 * publish_s, publish_s)
            if kill_count < PUBLISH_KILL_COUNT
            else (baseline, 0, duration_s)
        )
        root, delay_s = copy_workspace(source, directory / "killed"), rng.uniform(low_s, high_s)
        # With exec we reap DVC ourselves. As an orphan it may linger, and its lock then counts as held.
        with start_process(root, "sh", "-c", "exec dvc repro > ../output.log 2>&1") as process:
            time.sleep(delay_s)
            running = process.poll() is None
        if running:
            kill_count += 1
            stage = re.findall("Running stage '(.*)'", (directory / "output.log").read_text())[-1:]
            print(f"kill -9 at {delay_s:.1f} s, in {stage}: {check_recovery(root, expected)}", flush=True)
        shutil.rmtree(root)


def run_with_full_disks(baseline, directory, expected):
    """Run copies of `baseline` on a nearly full tmpfs in `directory`; compare recovery with `expected`."""
    (disk := directory / "disk").mkdir()
    for free_kb in FREE_KB:
        run_command(directory, "mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk)
        try:
            root = copy_workspace(baseline, disk / "plant")
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * free_kb))
            result = subprocess.run(
                ["dvc", "repro"], cwd=root, env=build_environment(), capture_output=True, text=True
            )
            (disk / "filler").unlink()
            last_lines = result.stderr.strip().splitlines()[-3:]
            print(
                f"{free_kb} kB free: exit {result.returncode}, traceback {'Traceback' in result.stderr}, "
                f"{last_lines}: {check_recovery(root, expected)}",
                flush=True,
            )
        finally:
            run_command(directory, "umount", "--lazy", disk)


def run_concurrently(baseline, directory, expected):
    """Start two runs in a copy of `baseline` in `directory`; compare recovery with `expected`."""
    for delay_s in (0, 5):
        root = copy_workspace(baseline, directory / f"twice-{delay_s}")
        command = ("sh", "-c", "dvc repro >> ../output.log 2>&1")
        with start_process(root, *command) as first:
            time.sleep(delay_s)
            with start_process(root, *command) as second:
                exits = first.wait(), second.wait()
        print(f"Two runs {delay_s} s apart, exits {exits}: {check_recovery(root, expected)}", flush=True)


def main():
    with create_temporary_directory() as directory:
        run_command(directory, "formability", "init", baseline := directory / "before")
        edit_params(baseline, SMALL)
        run_command(baseline, "dvc", "repro")
        edit_params(baseline, OVERRIDES)
        duration_s = measure_command(
            reference := copy_workspace(baseline, directory / "undisturbed"), "dvc", "repro"
        ).wall_s
        expected = read_final_state(reference)
        run_with_kills(baseline, directory, expected, duration_s)
        run_concurrently(baseline, directory, expected)
        if os.geteuid() == 0:
            run_with_full_disks(baseline, directory, expected)
