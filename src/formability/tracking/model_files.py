"""The directory of an MLflow model: a bundle alone, or with all that a clean environment needs."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model as MlflowModel
from mlflow.models import ModelSignature

from formability.config.params import Params
from formability.files import write_json
from formability.study.model import Model
from formability.study.spec import TaskSpec
from formability.tracking.signatures import build_input_example, build_output_schema, build_signature
from formability.tracking.tags import SERVING_PARAMS_FILE

LOADER_MODULE = "formability.tracking.pyfunc"
PACKAGE_DIRECTORY = Path(__file__).parents[1]
# What a served model imports. formability is not listed: an index would resolve it to someone else's code.
LIBRARIES = ("mlflow", "numpy", "pandas", "pyarrow", "pydantic", "ruamel.yaml", "scipy")
_SERVED_EDGE_PARAMS = {"aliases", "columns", "conversions", "id", "test", "units"}
_OMITTED_CODE = ("__pycache__", "app", "cli")


@cache
def list_requirements() -> list[str]:
    """Return the pinned requirements of a served model."""
    xgboost_version = version("xgboost-cpu" if any(distributions(name="xgboost-cpu")) else "xgboost")
    return [
        *(f"{library}=={version(library)}" for library in LIBRARIES),
        # A model that was trained on Windows is often served on Linux, where `xgboost` includes CUDA.
        f"xgboost-cpu=={xgboost_version}; sys_platform == 'linux'",
        f"xgboost=={xgboost_version}; sys_platform != 'linux'",
    ]


class PlainModelWriter:
    """A writer of models of the task `spec` that need formability installed. It reuses `directory`."""

    def __init__(self, spec: TaskSpec[Any], directory: Path) -> None:
        self._spec, self._directory = spec, directory
        self._metadata: MlflowModel | None = None

    def write(self, bundle: Path, run_id: str, model_id: str) -> Path:
        """Write `bundle` as the logged model `model_id` of the run `run_id`, and return its directory."""
        if self._metadata is None:  # Every model has the same environment files.
            signature = ModelSignature(outputs=build_output_schema(self._spec))
            self._metadata = _save_model(self._directory, bundle, MlflowModel(), signature=signature)
        metadata = self._metadata
        shutil.rmtree(self._directory / "data")
        (self._directory / "data").mkdir()
        shutil.copyfile(bundle, self._directory / "data" / bundle.name)
        metadata.flavors[mlflow.pyfunc.FLAVOR_NAME][mlflow.pyfunc.DATA] = f"data/{bundle.name}"
        metadata.run_id, metadata.model_id, metadata.model_uuid = run_id, model_id, model_id
        metadata.model_size_bytes = bundle.stat().st_size
        metadata.save(self._directory / "MLmodel")
        return self._directory


@contextmanager
def write_deployable_model(
    bundle: Path, model: Model, samples_path: Path, spec: TaskSpec[Any], params: Params, metadata: MlflowModel
) -> Iterator[Path]:
    """Yield a temporary model directory with this package's code, a signature and an input example.

    `bundle` holds `model`, of the task `spec`, which was trained on the rows at `samples_path` under
    `params`. `metadata` names its run and logged model.
    """
    with TemporaryDirectory() as temporary_path:
        directory, code = Path(temporary_path, "model"), Path(temporary_path, PACKAGE_DIRECTORY.name)
        shutil.copytree(PACKAGE_DIRECTORY, code, ignore=shutil.ignore_patterns(*_OMITTED_CODE))
        example = build_input_example(model, samples_path)
        signature = build_signature(model, spec, example, params.screen.risk)
        _save_model(
            directory, bundle, metadata, code_paths=[code], signature=signature, input_example=example
        )
        write_json(directory / SERVING_PARAMS_FILE, _select_serving_params(model, params))
        yield directory


def _select_serving_params(model: Model, params: Params) -> dict[str, Any]:
    """Return those of `params` that a verdict depends on. Under its card's name, an input has its unit."""
    edge = params.edge.model_dump(mode="json", include=_SERVED_EDGE_PARAMS)
    edge["units"] = {name: unit for name, unit in edge["units"].items() if name not in model.feature_names}
    return {"edge": edge, "screen": params.screen.model_dump(mode="json")}


def _save_model(directory: Path, bundle: Path, metadata: MlflowModel, **options: Any) -> MlflowModel:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        mlflow.pyfunc.save_model(
            directory,
            loader_module=LOADER_MODULE,
            data_path=str(bundle),
            mlflow_model=metadata,
            pip_requirements=list_requirements(),
            # MLflow would copy the uv.lock of the current directory, and `--env-manager uv` would install it.
            uv_project_path=directory,
            **options,
        )
    return metadata
