"""Concurrent requests are evaluated together, and each gets the result that it would get alone."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from formability.config.params import Params
from formability.edge.demo import generate_demo_table
from formability.study.model import load_model
from formability.tracking.pyfunc import ServedModel
from tests.workspaces import create_edge_workspace, run_stages

TIMEOUT_S = 30


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory, changes = tmp_path_factory.mktemp("batching"), {"edge.tuning": "none", "edge.split.outer": 2}
    root = create_edge_workspace(directory / "plant", generate_demo_table(60), changes)
    run_stages(root, until="edge_evaluate")
    return load_model(root / "work/edge/best.npz")


def predict_or_describe_error(served, frame):
    try:
        return served.predict(frame)
    except MlflowException as error:
        return error.message


def test_waiting_requests_share_one_evaluation_and_keep_their_own_results(model, monkeypatch):
    coils = generate_demo_table(8, seed=5)[[*model.input_names, "fracture_strain"]].set_axis(range(10, 18))
    coils.iloc[1, 0], coils.iloc[2, 0], coils.iloc[3, 2] = -5.0, float("nan"), 2500.0
    frames = [coils.iloc[[row]] for row in range(len(coils))]
    served = ServedModel(model, Params())
    expected = [predict_or_describe_error(served, frame) for frame in frames]
    assert "impossible" in expected[1] and not expected[3]["in_domain"].item()

    batcher, row_counts, is_running = served._batcher, [], Event()
    predict = batcher._predict

    def predict_when_all_wait(frame):
        if not is_running.is_set():
            is_running.set()
            for _ in range(100 * TIMEOUT_S):
                if len(batcher._queue) == len(frames) - 1 or Event().wait(0.01):
                    break
        row_counts.append(len(frame))
        return predict(frame)

    monkeypatch.setattr(batcher, "_predict", predict_when_all_wait)
    with ThreadPoolExecutor(len(frames)) as pool:
        futures = [pool.submit(predict_or_describe_error, served, frames[0])]
        assert is_running.wait(TIMEOUT_S)
        futures += [pool.submit(predict_or_describe_error, served, frame) for frame in frames[1:]]
    assert row_counts[:2] == [1, 7] and len(row_counts) < len(frames)
    for future, alone in zip(futures, expected, strict=True):
        if isinstance(alone, str):
            assert future.result() == alone
        else:
            pd.testing.assert_frame_equal(future.result(), alone, rtol=1e-10)


def test_a_soft_coil_alone_is_in_mpa_under_the_models_own_names(model):
    coil = generate_demo_table(2)[model.input_names][:1].assign(re_0=150, re_90=150, rm_0=230, rm_90=230)
    served = pickle.loads(pickle.dumps(ServedModel(model, Params())))
    assert served.predict(coil)["prediction"].notna().all()
