"""Part files in each coil's steel: by the part's model where it is sure, else by simulation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.errors import UserError
from formability.panel.coil_steel import predict_design_classes
from formability.part.inputs import compute_governing_n
from formability.part.model import PartModel
from formability.part.part_file import compute_geometry_digest, compute_nominal_inputs
from formability.part.simulation import FormedPart, PartCase, build_cases, simulate_cases
from formability.part.verification import find_invalid_rows
from formability.screening.coil_properties import CoilProperties
from formability.screening.forming import LIMIT_NAMES, NOT_SIMULATED, SIMULATION, Forming
from formability.screening.matching import Pairs
from formability.screening.verdicts import format_where

CLASSIFIER = "classifier"
NOT_SIMULABLE = "the part cannot be simulated in this coil's steel: "


def form_part_files(
    forming: Forming,
    pairs: Pairs,
    indices: np.ndarray,
    properties: CoilProperties,
    params: Params,
    models: Sequence[PartModel],
    cache_path: Path | None,
) -> None:
    """Fill in `forming` at the `indices` of `pairs`, with the one of `models` that has each geometry.

    `properties` gives the steels. Simulations are cached at `cache_path`. Raises UserError if the parts
    without a model need more of them than `params` allows.
    """
    models_by_digest, used_models = {model.part.geometry_digest: model for model in models}, {}
    coils = pd.DataFrame({name: getattr(properties, name) for name in ("n_value", "yield_mpa", "uts_mpa")})
    coils = coils.assign(
        n_value=compute_governing_n(coils, properties.uniform_strain), r_value=properties.max_r_value
    )
    required: dict[int, list[PartCase]] = {}
    optional: dict[int, list[PartCase]] = {}
    for check in np.unique(pairs.part_rows[indices]).tolist():
        path = pairs.parts.files[check].path
        inputs = _build_inputs(forming, pairs, indices[pairs.part_rows[indices] == check], coils, path)
        min_r_values = pd.Series(properties.min_r_value[pairs.coil_rows[inputs.index]], inputs.index)
        if model := models_by_digest.get(compute_geometry_digest(path)):
            used_models[check] = model
            is_stated = inputs["r_value"] == min_r_values
            inputs = inputs.drop(_classify_pairs(forming, pairs, inputs[is_stated], model))
        ends = (
            build_cases(path, each) for each in (inputs, inputs.assign(r_value=min_r_values[inputs.index]))
        )
        pair_cases = (list(dict.fromkeys(both)) for both in zip(*ends, strict=True))
        (optional if model else required).update(zip(inputs.index.tolist(), pair_cases, strict=True))

    distinct = {case: None for cases in required.values() for case in cases}
    if len(distinct) > (max_count := params.screen.max_part_simulations):
        raise UserError(
            f"these coils and part files need more than {max_count} simulations: one for each distinct "
            "steel and part, and two if r is blank. Learn the part with `formability init --part`, screen "
            "fewer coils, or raise screen.max_part_simulations in params.yaml."
        )
    # The pairs that are likeliest to run get the remaining simulations.
    for pair in sorted(optional, key=lambda pair: np.nan_to_num(forming.usage[pair], nan=1.0)):
        if len(distinct) + sum(case not in distinct for case in optional[pair]) <= max_count:
            required[pair] = optional[pair]
            distinct |= dict.fromkeys(optional[pair])
        elif forming.formability_class[pair] in ("", "safe"):
            forming.formability_class[pair] = NOT_SIMULATED
    margins = {
        pair: getattr(used_models.get(pairs.part_rows[pair]), "margin", params.panel.margin)
        for pair in required
    }
    for margin in set(margins.values()):
        selected = {pair: cases for pair, cases in required.items() if margins[pair] == margin}
        flat = [case for cases in selected.values() for case in cases]
        results = dict(zip(flat, simulate_cases(flat, margin, params.compute, cache_path), strict=True))
        for pair, cases in selected.items():
            _store_simulations(forming, pairs, pair, [results[case] for case in cases])


def _build_inputs(
    forming: Forming, pairs: Pairs, indices: np.ndarray, coils: pd.DataFrame, path: Path
) -> pd.DataFrame:
    """Return the inputs of the `indices` of `pairs` in the part file at `path`, from the steels of `coils`.

    A pair that cannot be simulated is left out, and gets its error in `forming`.
    """
    nominal, coil_rows, part_rows = (
        compute_nominal_inputs(path),
        pairs.coil_rows[indices],
        pairs.part_rows[indices],
    )
    inputs = coils.iloc[coil_rows].set_axis(indices).assign(thickness_mm=pairs.coils.thickness_mm[coil_rows])
    for name, values in pairs.parts.press_settings.items():
        # The higher friction or holder force restrains the sheet more.
        inputs[name] = np.fmax(values[part_rows], pairs.coils.press_settings[name][coil_rows])
    has_extra_force = inputs["holder_force_kn"].notna() & ("holder_force_kn" not in nominal)
    inputs = inputs.fillna({name: nominal.get(name, np.nan) for name in inputs if name not in coils})
    errors = np.select(
        [inputs[["yield_mpa", "uts_mpa"]].isna().any(axis=1), find_invalid_rows(inputs), has_extra_force],
        [
            "give the coil's Rp0.2 and Rm",
            "a value is outside the range of any steel or press",
            f"the row states a holder force, and {path.name} has none",
        ],
        "",
    ).astype(object)
    forming.error[indices[errors != ""]] = NOT_SIMULABLE + errors[errors != ""]
    inputs = inputs[errors == ""]
    template = "the coil's fitted steel at {:g} mm, with friction {:g}" + " and {:g} kN on the holder" * (
        "holder_force_kn" in nominal
    )
    settings = inputs[[name for name in nominal if name not in coils]].to_numpy().T
    forming.assumptions[inputs.index] = format_where(np.ones(len(inputs), bool), template, *settings)
    return inputs


def _classify_pairs(forming: Forming, pairs: Pairs, inputs: pd.DataFrame, model: PartModel) -> pd.Index:
    """Store the results of `model` for the `inputs` of one check of `pairs`; return the settled pairs."""
    if inputs.empty:
        return inputs.index
    predicted = predict_design_classes(model, inputs).dropna(subset="usage")
    rows, edges = predicted.index, list(pairs.parts.files[pairs.part_rows[inputs.index[0]]].edge_indices)
    if len(rows):
        strains = model.predict_edge_strains(inputs.loc[rows])[:, edges]
        forming.edge_strain[rows] = np.fmax.reduce(strains, axis=1, initial=0.0)
        forming.usage[rows], forming.formability_class[rows] = (
            predicted["usage"],
            predicted["formability_class"],
        )
        forming.basis[rows], forming.location[rows] = (
            CLASSIFIER,
            predicted["governing_limit"].replace(LIMIT_NAMES),
        )
    return rows[predicted["is_settled"]]


def _store_simulations(forming: Forming, pairs: Pairs, pair: int, results: list[FormedPart]) -> None:
    worst = max(results, key=lambda result: np.nan_to_num(result.usage, nan=np.inf))
    forming.usage[pair], forming.formability_class[pair] = worst.usage, worst.formability_class
    forming.basis[pair], forming.location[pair] = SIMULATION, LIMIT_NAMES.get(worst.limit, worst.limit)
    if np.isnan(worst.usage):
        forming.error[pair] = f"the simulation of this part has no result: {worst.notes}"
        return
    edges = list(pairs.parts.files[pairs.part_rows[pair]].edge_indices)
    strains = np.array([result.edge_strains for result in results])[:, edges]
    forming.edge_strain[pair] = np.fmax.reduce(strains, axis=None, initial=0.0)
    forming.assumptions[pair] = "; ".join(filter(None, (forming.assumptions[pair], worst.notes)))
