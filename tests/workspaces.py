"""Helpers that operate workspaces and servers as a user does."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from functools import reduce
from pathlib import Path

import yaml

from formability.workspace import Workspace

SMALL_EDGE = {
    "edge.tuning": "once",
    "edge.split.outer": 5,
    "edge.split.inner": 2,
    "edge.search.trials": 3,
    "edge.families": {"gp": {"kernel": ["RBF"], "optimizer": ["lbfgs"]}, "svr": {}, "median": {}},
}
SMALL_PANEL = {
    "panel.sample.count": 60,
    "panel.tuning": "once",
    "panel.split.outer": 3,
    "panel.split.inner": 2,
    "panel.search.trials": 3,
}
SMALL = SMALL_EDGE | SMALL_PANEL


def build_environment(**extra):
    """Return an environment with this Python's programs, no git identity, and `extra`."""
    return {
        **os.environ,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "DVC_NO_ANALYTICS": "1",
        **extra,
    }


def build_windows_variables():
    """Return the environment variables under which Python spawns workers and writes cp1252, as on Windows."""
    paths = [str(Path(__file__).with_name("windows_emulation")), os.environ.get("PYTHONPATH")]
    return {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }


def get_output_encoding(environment=os.environ):
    """Return the encoding of the output of a Python process with `environment`."""
    return environment.get("PYTHONIOENCODING", "utf-8")


def decode_output(output, environment=os.environ):
    """Return the bytes `output` of a process with `environment` as text, with its escapes resolved."""
    text = output.decode(get_output_encoding(environment))
    return re.sub(r"\\u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)


def run_command(directory, *command, succeeds=True, **variables):
    """Run `command` in `directory` with the environment `variables`, and return its output."""
    environment = build_environment(**variables)
    process = subprocess.run(
        list(map(str, command)),
        cwd=directory,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = decode_output(process.stdout, environment)
    assert (process.returncode == 0) == succeeds, output
    assert "Traceback" not in output, output
    return output


def edit_params(root, changes):
    params = yaml.safe_load((root / "params.yaml").read_text(encoding="utf-8"))
    for path, value in changes.items():
        *blocks, key = path.split(".")
        reduce(dict.__getitem__, blocks, params)[key] = value
    (root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False), encoding="utf-8")


def copy_workspace(source, destination):
    return Path(shutil.copytree(source, destination))


def run_stages(root, until="report", prefix=""):
    """Run the stages of dvc.yaml in this process, which saves their start-up.

    `prefix` is the start of the names to run, or a tuple of such starts.
    """
    from formability.pipeline.main import run_stage
    from formability.study.spec import get_task_spec

    workspace = Workspace(root.resolve())
    for name, stage in yaml.safe_load(workspace.dvc_path.read_text())["stages"].items():
        command = stage.get("do", stage)["cmd"]
        families = get_task_spec(command.split()[2]).get_params(workspace.params).families
        for family in (families if "foreach" in stage else [""]) if name.startswith(prefix) else []:
            if name.endswith("_figures"):  # Slow, and tested through DVC.
                (root / stage["outs"][0]).mkdir(parents=True, exist_ok=True)
            else:
                run_stage(workspace, *command.replace("${key}", family).split()[1:])
        if name == until:
            return


def create_edge_workspace(root, table, changes=None, **params):
    """Create a workspace at `root` with `table` as its own data, small params and `changes`."""
    from formability.config.edge import EdgeParams
    from formability.pipeline.creation import OwnData, create_workspace

    file = root.with_name(f"{root.name}-lab") / "lab.csv"
    file.parent.mkdir()
    table.to_csv(file, index=False)
    create_workspace(root, {"edge": OwnData(file, EdgeParams(**params))})
    edit_params(root, SMALL_EDGE | {"compute.workers": 1} | (changes or {}))
    return root


def parse_run_stages(output):
    return {line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")}


def count_store_rows(root):
    queries = {
        "runs": "runs",
        "unfinished": "runs WHERE status != 'FINISHED'",
        "models": "logged_models WHERE lifecycle_stage = 'active'",
        "versions": "model_versions",
    }
    with closing(sqlite3.connect(root / "mlflow.db")) as store:
        return {
            name: store.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
            for name, rows in queries.items()
        }


def build_serve_command(name, port):
    """Return the command that serves the champion of the registered model `name` on `port`."""
    uri = f"models:/{name}@champion"
    return ("mlflow", "models", "serve", "-m", uri, "--env-manager", "local", "--port", port)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def start_process(directory, *command, port=None, **variables):
    """Yield the process once it listens on `port`, and then kill it with its children."""
    process = subprocess.Popen(
        list(map(str, command)), cwd=directory, env=build_environment(**variables), start_new_session=True
    )
    try:
        deadline = time.monotonic() + 120
        while port and not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, f"{command} did not start"
            time.sleep(0.2)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
