"""Champions served by MLflow from environments that lack formability, against the command line.

It needs uv, and a package index for the models' requirements.
"""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import requests

from benchmarks.measure import create_temporary_directory
from tests.screening.plants import HER, generate_lab_table
from tests.tracking.plants import FIRST, create_plant, retrain
from tests.workspaces import find_free_port, run_command, start_process

ROW_COUNT, EDGE_STRAIN = 30, 0.5
MODEL_URI = "models:/edge-fracture@champion"
FIND_PACKAGE_SCRIPT = "from importlib.util import find_spec; print(find_spec('formability'))"
# Without this, the environments would import the checkout.
CLEAN_VARIABLES = {"PYTHONPATH": "", "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db"}


def list_lab_tables():
    """Return each kind of training table, by name."""
    lab = generate_lab_table()
    return {
        "A50": FIRST,
        "A80": lab.drop(columns="Grade"),
        "categories": lab.assign(Supplier=["Mill A", "Mill B"] * (len(lab) // 2)),
    }


def count_equal_rows(served, expected):
    """Return the number of rows of `served` that equal those of the result file `expected`."""
    is_equal = [
        np.isclose(served[name].astype(float), expected[name], rtol=0, atol=1e-6, equal_nan=True)
        if expected[name].dtype.kind in "fi"
        else served[name].astype(str) == expected[name].astype(str)
        for name in served.columns.drop("screened_at", errors="ignore")
        if served[name].replace("", None).notna().any() or expected[name].notna().any()
    ]
    return int(np.all(is_equal, axis=0).sum())


def compare_with_commands(root, coils, port):
    """Return how the endpoint at `port` agrees on `coils` with the commands in the workspace `root`."""
    coils.to_csv(root / "coils.csv", index=False)
    pd.DataFrame({"edge_strain": [EDGE_STRAIN]}).to_csv(root / "parts.csv", index=False)
    counts = []
    for files, request in (
        (("predict", "coils.csv"), coils),
        (("screen", "coils.csv", "parts.csv"), coils.assign(edge_strain=EDGE_STRAIN)),
    ):
        run_command(root, "formability", *files, "--output", "results.csv")
        body = {"dataframe_records": json.loads(request.to_json(orient="records"))}
        response = requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)
        response.raise_for_status()
        served, expected = pd.DataFrame(response.json()["predictions"]), pd.read_csv(root / "results.csv")
        expected = expected.fillna(dict.fromkeys(served.select_dtypes("str"), ""))
        counts.append(f"{files[0]} {count_equal_rows(served, expected)} of {len(coils)} rows equal")
    return ", ".join(counts)


def check_dockerfile(root):
    """Print the Docker recipe of the champion in `root`, and the files that it copies. Nothing is built."""
    command = ("mlflow", "models", "generate-dockerfile", "-m", MODEL_URI, "--output-directory", "image")
    run_command(root, *command, "--env-manager", "local", **CLEAN_VARIABLES)
    lines = (root / "image/Dockerfile").read_text(encoding="utf-8").splitlines()
    [source] = [line.split()[1] for line in lines if line.startswith("COPY")]
    print(*(line for line in lines if line.startswith(("FROM", "COPY", "RUN p"))), sep="\n")
    print(f"{source}: {', '.join(sorted(path.name for path in (root / 'image' / source).iterdir()))}")


def main():
    with create_temporary_directory() as directory:
        variables = CLEAN_VARIABLES | {"MLFLOW_ENV_ROOT": str(directory / "environments")}
        for name, table in list_lab_tables().items():
            root, port = create_plant(directory / name, table, features=None), find_free_port()
            with chdir(root):
                retrain()
            options = ("-m", MODEL_URI, "--env-manager", "uv")
            run_command(root, "mlflow", "models", "prepare-env", *options, **variables)
            command = ("mlflow", "models", "serve", *options, "--port", port)
            with start_process(root, *command, port=port, **variables):
                coils = table.drop(columns=[HER, "fracture_strain"], errors="ignore")[:ROW_COUNT]
                print(f"{name}: {compare_with_commands(root, coils, port)}", flush=True)
        for python in directory.glob("environments/**/bin/python"):
            output = run_command(root, python, "-c", FIND_PACKAGE_SCRIPT, **CLEAN_VARIABLES)
            print(f"formability in the environment: {output.strip()}")
        check_dockerfile(root)
