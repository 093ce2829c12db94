"""Optimisation of each design in a table."""

import tempfile
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.errors import UserError
from formability.lab_data.lab_names import parse_header
from formability.panel.cases import load_solvers
from formability.panel.coils import (
    compare_fixed_values,
    describe_assumed_values,
    get_coil_errors,
    get_coil_values,
)
from formability.panel.designs import read_designs
from formability.panel.model import CANNOT_ASSESS, PanelModel, get_mismatches
from formability.panel.optimisation.least_change import find_least_change
from formability.panel.optimisation.one_dimension import find_safe_values, list_result_columns
from formability.panel.tolerances import Tolerances
from formability.panel.verification import DesignVerifier, require_simulated_panel
from formability.parallel import map_jobs
from formability.tables.headers import normalise_header
from formability.tables.table import Table


def optimise_designs(
    model: PanelModel, table: Table, vary: list[str], tolerances: Tolerances | None, compute: ComputeParams
) -> pd.DataFrame:
    """Return the safe values of the columns `vary` for each design in `table`.

    `model` proposes them, and simulations over `tolerances` verify them on the workers of `compute`.
    """
    columns, tolerances = resolve_columns(model, vary), tolerances or Tolerances()
    if any(astuple(tolerances)):
        require_simulated_panel(model)
    # A single varied column may be blank or absent; only its nearest safe value needs the current one.
    free = columns[0] if len(columns) == 1 else None
    designs = read_designs(table, model, free)
    filled = designs.assign(**{free: model.get_range(free)[0]}) if free else designs
    mismatches, missing = get_mismatches(designs), model.describe_missing_values(filled)
    inputs = model.get_inputs(designs)
    if model.panel:
        for differences in (compare_fixed_values(designs, model.panel), get_coil_errors(filled)):
            mismatches = np.where(mismatches == "", differences, mismatches)
        inputs = inputs.assign(**get_coil_values(designs, model.panel))
    complete = inputs[(mismatches == "") & (missing == "")]
    if model.panel and not compute.scheduler:
        load_solvers(feature.shape for feature in model.panel.features.values())
    jobs = complete.to_dict("records")
    progress = "Optimising" if len(jobs) > 1 else None
    rows = map_jobs(partial(_optimise, model, columns, tolerances), jobs, compute, progress)
    results = pd.DataFrame(list(rows), complete.index, [*_get_result_columns(columns), "reason"])
    results = results.reindex(designs.index)
    reasons = np.select(
        [missing != "", mismatches != ""], [missing, mismatches], results["reason"].astype("str").fillna("")
    )
    classes = np.where((missing == "") & (reasons != ""), CANNOT_ASSESS, results["simulated_class"])
    assumptions = describe_assumed_values(filled, model.panel) if model.panel else ""
    return results.assign(
        simulated_class=classes, reason=reasons, assumptions=assumptions, trained_on=model.card.origin
    )


def _get_result_columns(varied: list[str]) -> list[str]:
    """Return the output columns, which are the same whether or not any design could be optimised."""
    if len(varied) == 1:
        return list_result_columns(varied[0])
    optima = [f"optimum_{name}" for name in varied]
    return [*optima, "change", "simulated_class", "binding_limit", "simulated_usage"]


def resolve_columns(model: PanelModel, vary: list[str]) -> list[str]:
    """Return the inputs of `model` that `vary` names. A coil column may have any lab name."""
    by_key, columns = {normalise_header(name): name for name in model.input_names}, []
    for name in vary or [""]:
        column = by_key.get(normalise_header(name))
        if column is None and (header_info := parse_header(name)):
            column = {"yield": "yield_mpa", "tensile_strength": "uts_mpa"}.get(
                header_info.quantity, header_info.quantity
            )
        if column not in model.input_names:
            raise UserError(f'"{name}" cannot be varied. Choose from {", ".join(model.input_names)}.')
        columns.append(column)
    return list(dict.fromkeys(columns))


def _optimise(
    model: PanelModel, columns: list[str], tolerances: Tolerances, design: dict[Any, float]
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as temporary_path:
        cache = Path(temporary_path, "sections.db")
        verifier = DesignVerifier(model.panel, tolerances, cache) if model.panel else None
        if len(columns) == 1:
            return find_safe_values(model, design, columns[0], verifier)
        return find_least_change(model, design, columns, verifier)
