"""The product outside its checkout: installed, served under load, and on a server with PostgreSQL.

Run `dvc repro` in the repository first. It needs uv and Debian's postgresql.
"""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import requests

from benchmarks.measure import ROOT, create_temporary_directory, measure_command
from formability import api
from formability.edge.demo import generate_demo_table
from formability.study.lineage import LINEAGE_COLUMNS
from tests.workspaces import (
    SMALL,
    edit_params,
    find_free_port,
    run_command,
    start_process,
)

CLIENT_COUNT, DURATION_S = 8, 20
CONSTANT_LOADER = """
import json
import pandas as pd

class ConstantModel:
    def __init__(self, path):
        with open(path, encoding="utf-8") as file:
            self.result = pd.DataFrame([json.load(file)])

    def predict(self, model_input, params=None):
        return self.result

_load_pyfunc = ConstantModel
"""


def measure_serving(model_uri, rows, expected):
    """Serve `model_uri`, send it `rows` concurrently, compare with `expected`; return the median in ms."""
    port = find_free_port()

    def run_client(seed):
        rng, end, samples = np.random.default_rng(seed), time.monotonic() + DURATION_S, []
        while (start := time.monotonic()) < end:
            row = rng.integers(len(rows))
            response = requests.post(
                f"http://127.0.0.1:{port}/invocations", json={"dataframe_records": [rows[row]]}, timeout=30
            )
            seconds = time.monotonic() - start
            is_correct = response.ok and _is_equal(response.json()["predictions"][0], expected[row])
            samples.append((seconds, response.ok, is_correct))
        return samples

    serve = ("mlflow", "models", "serve", "-m", model_uri, "--env-manager", "local", "--port", port)
    with (
        start_process(ROOT, "sh", "-c", '"$@" > /dev/null 2>&1', "sh", *serve, port=port),
        ThreadPoolExecutor(CLIENT_COUNT) as pool,
    ):
        seconds, is_ok, is_correct = np.concatenate(list(pool.map(run_client, range(CLIENT_COUNT)))).T
    median_ms, p99_ms = 1000 * np.quantile(seconds, [0.5, 0.99])
    print(
        f"{Path(model_uri).name}: {len(seconds)} requests, {sum(1 - is_ok):.0f} errors, "
        f"{sum(is_ok - is_correct):.0f} wrong; median {median_ms:.0f} ms, 99% {p99_ms:.0f} ms",
        flush=True,
    )
    return median_ms


def save_constant_model(directory, result):
    """Write under `directory` a pyfunc model that answers every request with the row `result`; return it."""
    (directory / "constant_model.py").write_text(CONSTANT_LOADER, encoding="utf-8")
    (directory / "result.json").write_text(json.dumps(result), encoding="utf-8")
    mlflow.pyfunc.save_model(
        directory / "constant",
        loader_module="constant_model",
        data_path=str(directory / "result.json"),
        code_paths=[directory / "constant_model.py"],
        pip_requirements=[],
    )
    return str(directory / "constant")


def _is_equal(response, expected):
    return all(
        np.isclose(np.float64(response[key]), value, rtol=0, atol=1e-9, equal_nan=True)
        if isinstance(value, float)
        else response[key] == value
        for key, value in expected.items()
    )


def install_and_train(source, directory):
    """Install `source` in `directory` and train a workspace; return it and its environment variables."""
    run_command(directory, "uv", "venv", "env")
    run_command(
        directory,
        "uv",
        "pip",
        "install",
        "--python",
        "env/bin/python",
        "--compile-bytecode",
        source,
        "psycopg2-binary",
    )
    environment = {"PATH": f"{directory / 'env/bin'}:/usr/bin:/bin", "PYTHONPATH": ""}
    run_command(directory, "formability", "init", "plant", **environment)
    edit_params(directory / "plant", SMALL)
    champion_count = run_command(directory / "plant", "dvc", "repro", **environment).count("is the champion")
    print(f"From {str(source)[-40:]}: {champion_count} champions", flush=True)
    return directory / "plant", environment


def measure_one_row(root, environment, server_uri):
    """Time `predict` of one row in `root` with `environment`, by each kind of store, once it is cached."""
    pd.read_csv(root / "data/edge/demo.csv")[:1].to_csv(root / "row.csv", index=False)
    for name, uri in (("unset", ""), ("SQLite", "sqlite:///mlflow.db"), ("a server", server_uri)):
        seconds, variables = [], environment | {"MLFLOW_TRACKING_URI": uri}
        for _ in range(4):
            start = time.monotonic()
            run_command(root, "formability", "predict", "row.csv", "-o", "one.csv", **variables)
            seconds.append(time.monotonic() - start)
        print(f"One row, MLFLOW_TRACKING_URI {name}: {np.median(seconds[1:]):.2f} s", flush=True)


def check_postgres_store(root, environment):
    """Train the workspace `root` with `environment` against a local MLflow server on PostgreSQL."""
    bin_directory, database_port, port = (
        max(Path("/usr/lib/postgresql").glob("*/bin")),
        find_free_port(),
        find_free_port(),
    )
    user = ("runuser", "-u", "postgres", "--") if os.geteuid() == 0 else ()
    server_environment = {**environment, "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
    with create_temporary_directory() as directory:
        if user:
            shutil.chown(directory, "postgres")
        run_command(
            directory,
            *user,
            bin_directory / "initdb",
            "-D",
            "data",
            "-U",
            "team",
            "-A",
            "trust",
            "-E",
            "UTF8",
        )
        database = (
            *user,
            bin_directory / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            database_port,
            "-k",
            "",
        )
        store = f"postgresql+psycopg2://team@127.0.0.1:{database_port}/postgres"
        with (
            start_process(directory, *database, port=database_port),
            start_process(
                directory,
                "mlflow",
                "server",
                "--backend-store-uri",
                store,
                "--port",
                port,
                "--workers",
                1,
                port=port,
                **environment,
            ),
        ):
            champions = run_command(root, "dvc", "repro", **server_environment).count("is the champion")
            run_command(
                root, "formability", "predict", "data/edge/demo.csv", "-o", "team.csv", **server_environment
            )
            measure_one_row(root, environment, server_environment["MLFLOW_TRACKING_URI"])
    run_command(root, "formability", "predict", "data/edge/demo.csv", "-o", "local.csv", **environment)
    team, local = (
        pd.read_csv(root / name).drop(columns=list(LINEAGE_COLUMNS)) for name in ("team.csv", "local.csv")
    )
    is_equal = team.equals(local)
    start = time.monotonic()
    run_command(root, "dvc", "repro", succeeds=False, **server_environment)
    print(
        f"PostgreSQL: {champions} champions, equal predictions: "
        f"{is_equal}; with the server stopped, failed in {time.monotonic() - start:.0f} s"
    )


def check_installations():
    """Install from a wheel and from git."""
    with create_temporary_directory() as directory:
        run_command(ROOT, "uv", "build", "--wheel", "--out-dir", directory)
        install_and_train(next(directory.glob("*.whl")), directory)
    with create_temporary_directory() as directory:
        check_postgres_store(*install_and_train(f"git+{ROOT.as_uri()}", directory))


def measure_champions():
    """Run the load test for both tasks, each beside a constant model with the same requests and columns."""
    with chdir(ROOT):
        coils, designs = generate_demo_table(200, seed=4).select_dtypes("number"), api.sample(200, seed=4)
        tasks = {
            "edge-fracture": (coils, api.predict(coils)),
            "panel-formability": (designs, api.classify(designs)),
        }
    for name, (inputs, results) in tasks.items():
        rows, expected = inputs.to_dict("records"), results.to_dict("records")
        with create_temporary_directory() as directory:
            constant_uri = save_constant_model(directory, expected[0])
            constant_ms = measure_serving(constant_uri, rows, [expected[0]] * len(rows))
        ratio = measure_serving(f"models:/{name}@champion", rows, expected) / constant_ms
        print(f"{name}: {ratio:.1f} times the constant model's median", flush=True)


def measure_store():
    """Print the size of a store of the repository's run, and load each of its models."""
    with create_temporary_directory() as directory:
        for name in ("work", "reports"):
            shutil.copytree(ROOT / name, directory / name)
        for name in ("params.yaml", "dvc.yaml"):
            shutil.copy(ROOT / name, directory)
        run_command(directory, "formability-stage", "gate", "edge", "panel")
        usage = measure_command(directory, "formability-stage", "publish", "edge", "panel")
        paths = [directory / "mlflow.db", *directory.glob("mlruns/**/*")]
        size_mb = sum(path.stat().st_blocks for path in paths) * 512 / 1e6
        models = [
            mlflow.pyfunc.load_model(str(path.parent), True) for path in paths if path.name == "MLmodel"
        ]
    print(f"Store: {size_mb:.1f} MB on disk, {len(models)} models loaded; publish {usage.cpu_s:.1f} CPU s")


def main():
    check_installations()
    measure_store()
    measure_champions()
