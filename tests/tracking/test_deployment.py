"""A registered model as MLflow loads and serves it."""

import json
import re
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations
from packaging.requirements import Requirement

from formability import api
from formability.study.lineage import LINEAGE_COLUMNS
from formability.tracking.pyfunc import _load_pyfunc
from tests.screening.plants import HER, THICKNESS, build_coil, generate_lab_table
from tests.tracking.plants import create_plant, retrain
from tests.workspaces import run_command

LAB = generate_lab_table(60).assign(Supplier=["Mill A", "Mill B"] * 30)
COILS = LAB.drop(columns=HER)[:6]
ISOLATED_SCRIPT = """
import sys
directory, *absent_modules = sys.argv[1:]
sys.modules.update(dict.fromkeys(absent_modules))
import mlflow.pyfunc
model = mlflow.pyfunc.load_model(directory, True)
results = model.predict(model.input_example.assign(edge_strain=3))
print(results["verdict"][0], sys.modules["formability"].__file__)
"""


@pytest.fixture(scope="module")
def lab_plant(tmp_path_factory):
    """A workspace whose champion was trained on A80 and categories, under a lab's own headers."""
    root = create_plant(tmp_path_factory.mktemp("deployment") / "lab", LAB, features=None)
    assert retrain(root=root)["champion"]
    return root


@pytest.fixture
def model_directory(lab_plant):
    return next(lab_plant.glob("mlruns/edge/models/*/artifacts/registration.json")).parent


@pytest.fixture
def served(lab_plant, model_directory, monkeypatch):
    monkeypatch.chdir(lab_plant)
    monkeypatch.setattr(sys, "path", sys.path)  # MLflow replaces it, to add the model's code.
    return mlflow.pyfunc.load_model(str(model_directory), True)


def post_rows(served, frame, **params):
    body = {"dataframe_records": json.loads(frame.to_json(orient="records")), "params": params}
    response = invocations(json.dumps(body), "application/json", served, served.metadata.get_input_schema())
    return pd.DataFrame(json.loads(response.response)["predictions"])


def test_a_model_of_a80_predicts_under_its_training_headers_and_its_cards_names(served, lab_plant):
    expected, model = api.predict(COILS), api.load("edge")
    assert {"e50", "grade", "supplier"} <= set(model.input_names) and expected["prediction"].notna().all()
    canonical = pd.read_parquet(lab_plant / "work/edge/samples.parquet")[model.input_names][: len(COILS)]
    for rows in (COILS, canonical):
        pd.testing.assert_frame_equal(post_rows(served, rows), expected)
    whole_numbers = pd.DataFrame([build_coil(Supplier="Mill A", **{THICKNESS: 2})])
    pd.testing.assert_frame_equal(served.predict(whole_numbers), api.predict(whole_numbers))
    assert served.predict(whole_numbers.iloc[0].to_dict()).equals(served.predict(whole_numbers))


def test_the_signature_is_typed_and_the_example_is_answered(served):
    signature, example = served.metadata.signature, served.input_example
    types = {column.name: column.type.name for column in signature.inputs if column.required}
    assert list(types) == api.load("edge").input_names and (types["rm"], types["grade"]) == (
        "double",
        "string",
    )
    results = served.predict(example)
    assert (
        set(signature.outputs.required_input_names()) <= set(results) and results["prediction"].notna().all()
    )


def test_an_edge_strain_gets_the_verdict_of_screen_with_evidence_that_the_signature_lacks(served):
    coils, strains = COILS.assign(**{HER: [np.nan] * 5 + [10]}), [0.2, 0.9, 0.5, 0.2, 0.55, 0.2]
    results = post_rows(served, coils.assign(edge_strain=strains), risk=0.1)
    all_pairs = api.screen(coils, pd.DataFrame({"edge_strain": strains}), risk=0.1)
    columns = ["verdict", "reason", "lower", "risk", *LINEAGE_COLUMNS]
    pd.testing.assert_frame_equal(results[columns], all_pairs[columns][:: len(strains) + 1])
    assert (
        results["verdict"][[0, 1, 5]].tolist() == ["run", "hold", "hold"] and "nearest_coils" not in results
    )
    request = COILS[:1].assign(required_her_pct=20)
    assert post_rows(served, request)["verdict"][0] == "run"
    for part in ({"part_thickness_mm": 3}, {"part_grade": "S420MC"}):
        assert post_rows(served, request.assign(**part))["verdict"][0] != "run"
    with pytest.raises(MlflowException, match="does not simulate"):
        served.predict(request.assign(hole_radius_mm=3))
    with pytest.raises(MlflowException, match="risk"):
        served.predict(request, {"risk": 0.9})


def test_a_loader_that_cannot_keep_unlisted_columns_refuses_to_load(model_directory):
    with pytest.raises(MlflowException, match="would drop the columns"):
        _load_pyfunc(str(model_directory / "data/best.npz"))


def list_installed_closure(requirements):
    """Return the names of the distributions that installing `requirements` installs."""
    names, pending = set(), list(requirements)
    while pending:
        requirement = Requirement(pending.pop())
        name = re.sub("[-_.]", "-", requirement.name.lower())
        if name not in names and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            names.add(name)
            with suppress(PackageNotFoundError):
                pending += requires(name) or []
    return names


def test_the_model_runs_on_its_own_code_and_requirements(model_directory, tmp_path):
    names = list_installed_closure((model_directory / "requirements.txt").read_text("utf-8").splitlines())
    assert "formability" not in names and not (model_directory / "uv.lock").exists()
    absent = {name.replace("-", "_") for name in list_installed_closure(["formability"]) - names}
    absent = (absent | {"GPy", "python_calamine"}) - {"formability"}
    assert {"numba", "optuna", "dvc"} <= absent
    output = run_command(tmp_path, sys.executable, "-c", ISOLATED_SCRIPT, model_directory, *absent)
    verdict, path = output.splitlines()[-1].rsplit(" ", 1)
    assert verdict != "run" and Path(path).is_relative_to(model_directory / "code")
