"""The Python API, which the commands and the app's pages call.

A table argument is a path or a DataFrame, and the result has one row for each of its rows. `model` is a
version, an alias, the path of an exported bundle, or a loaded model; by default the registry's champion.
A list given as `notes` receives the notes on how the input was read. `compute` overrides that block of
params.yaml. Invalid input raises `UserError`.
"""

from formability.api.coils import predict, rank_tests
from formability.api.designs import SCREW_PUNCH_RADIUS, classify, optimise, sample
from formability.api.inputs import read_data
from formability.api.lab import check_strains, inspect, read_tensile_tests, tensile
from formability.api.models import describe_models, load, load_panel_model, registry, unpack_model
from formability.api.monitoring import check_up, check_verdicts, log_report
from formability.api.screening import screen
from formability.api.simulation import is_part_file, load_part, simulate, simulate_part
from formability.errors import UserError
from formability.panel.tolerances import Tolerances

__all__ = [
    "SCREW_PUNCH_RADIUS",
    "Tolerances",
    "UserError",
    "check_strains",
    "check_up",
    "check_verdicts",
    "classify",
    "describe_models",
    "inspect",
    "is_part_file",
    "load",
    "load_panel_model",
    "load_part",
    "log_report",
    "optimise",
    "predict",
    "rank_tests",
    "read_data",
    "read_tensile_tests",
    "registry",
    "sample",
    "screen",
    "simulate",
    "simulate_part",
    "tensile",
    "unpack_model",
]
