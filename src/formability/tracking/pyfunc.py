"""A bundle as a loaded MLflow model. Stored models name this module, so it must not move."""

import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import mlflow.models
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from formability.config.params import Params
from formability.config.validation import validate_params
from formability.edge.model import EdgeModel
from formability.errors import UserError
from formability.files import read_json
from formability.lab_data.definitions import normalise_definition
from formability.lab_data.lab_names import get_header_definition
from formability.lab_data.schema import Schema
from formability.part.model import PartModel
from formability.records import decode_record
from formability.screening.results import add_ratio_columns
from formability.screening.row_pairs import has_edge_requirement, screen_rows
from formability.study.card import Registration
from formability.study.lineage import add_lineage_columns, attach_registration
from formability.study.model import Model, load_model
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table
from formability.tracking.request_batching import RequestBatcher
from formability.tracking.tags import REGISTRATION_FILE, SERVING_PARAMS_FILE


class ServedModel:
    """MLflow's pyfunc interface to `model`. `params` holds the settings of its verdicts."""

    def __init__(self, model: Model, params: Params) -> None:
        self.model, self.params = model, params
        # A prediction does not read the target, which a row of a lab table still has.
        target_names = [model.schema.target.name] if isinstance(model, EdgeModel) else []
        self._input_names = frozenset([*model.feature_names, *target_names])
        self._batcher = RequestBatcher(self._predict_frame)

    def __reduce__(self) -> tuple[type, tuple[Model, Params]]:
        return ServedModel, (self.model, self.params)  # The batcher's lock cannot be pickled.

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Return the columns of `predict` or `classify` for each row of `model_input`.

        An edge model that is given an edge strain returns those of `screen`, at the `risk` in `params`.
        """
        frame = _convert_to_frame(model_input)
        try:
            # Other columns, such as ids, units or a part's edge strain, can link rows or need the params.
            has_inputs_only = self._input_names.issuperset(frame.columns.tolist())
            results = self._batcher.predict(frame) if has_inputs_only else self._predict_frame(frame, params)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return results.set_axis(frame.index.take(results.index))

    def _predict_frame(self, frame: pd.DataFrame, overrides: dict[str, Any] | None = None) -> pd.DataFrame:
        model, table, overrides = self.model, convert_frame_to_table(frame), overrides or {}
        if isinstance(model, PartModel):
            return add_lineage_columns(model.predict_table(table, self.params.edge).frame, model)
        if not isinstance(model, EdgeModel):
            return add_lineage_columns(model.predict_table(table).frame, model)
        table = _define_card_names(table, model.schema, self.params)
        if has_edge_requirement(table):
            screen = validate_params(type(self.params.screen), dict(self.params.screen) | overrides, "params")
            return screen_rows(model, table, self.params.model_copy(update={"screen": screen}))
        results = model.predict_table(table, self.params.edge).frame
        return add_lineage_columns(add_ratio_columns(results, model), model)


def _define_card_names(table: Table, schema: Schema, params: Params) -> Table:
    """Return `table` with each column that has an input's name headed by that input's definition.

    The name `e50` implies A50 in a file. In a request it is the signature's input, which may be A80, unless
    `schema` or `params` convert A50, or the training header is present too.
    """
    headers, converted = {}, set(map(normalise_definition, schema.conversions | params.edge.conversions))
    for column in schema.inputs:
        implied = get_header_definition(column.name)
        is_redefined = implied and column.definition and implied not in {column.definition, *converted}
        if is_redefined and not table.find_all(column.header or column.name):
            direction = "" if column.direction is None else f" {column.direction}°"
            headers[column.name] = f"{column.definition}{direction} ({column.unit})"
    return replace(table, columns=[replace(x, header=headers.get(x.header, x.header)) for x in table.columns])


def _convert_to_frame(model_input: Any) -> pd.DataFrame:
    """Return `model_input` as a frame. MLflow parses a request's `inputs` into arrays, even single values."""
    if isinstance(model_input, dict):
        return pd.DataFrame({name: np.atleast_1d(values).tolist() for name, values in model_input.items()})
    if isinstance(model_input, list | np.ndarray) and all(isinstance(row, dict) for row in model_input):
        rows = [{name: np.asarray(value).tolist() for name, value in row.items()} for row in model_input]
        return pd.DataFrame(rows)
    return pd.DataFrame(model_input)


def _disable_input_enforcement() -> mlflow.models.Model:
    """Make MLflow pass each request on whole, and return the metadata of the model that it is loading.

    MLflow drops every column that a signature does not list, and with it evidence such as another steel's
    n-value under a lab's own header. It also refuses whole numbers for a double. The model validates a
    request as it does a file, so the signature only has to describe it. MLflow has no option for that, and
    does not pass the metadata to a loader, so it is taken from the caller.
    """
    for frame, _ in traceback.walk_stack(sys._getframe()):
        for value in frame.f_locals.values() if frame.f_globals["__name__"] == "mlflow.pyfunc" else ():
            if isinstance(value, mlflow.models.Model):
                vars(value)["get_input_schema"] = lambda: None
                return value
    raise MlflowException(
        f"MLflow {mlflow.__version__} would drop the columns of a request that this model's signature does "
        "not list. Load the model with mlflow.pyfunc.load_model, and the MLflow in its requirements.txt."
    )


def _load_pyfunc(data_path: str) -> ServedModel:
    metadata, directory = _disable_input_enforcement(), Path(data_path).parents[1]

    def read_optional(name: str) -> dict[str, Any]:
        return read_json(directory / name) if (directory / name).exists() else {}

    registration = {"run_id": metadata.run_id or ""} | read_optional(REGISTRATION_FILE)
    model = attach_registration(load_model(Path(data_path)), decode_record(Registration, registration))
    return ServedModel(model, Params.model_validate(read_optional(SERVING_PARAMS_FILE)))
