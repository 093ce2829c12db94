"""The limit of one coil property or press setting that a part tolerates."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.errors import UserError
from formability.panel.model import CANNOT_ASSESS, get_mismatches
from formability.panel.optimisation.batch import resolve_columns
from formability.panel.optimisation.one_dimension import find_safe_values, list_result_columns
from formability.panel.tolerances import Tolerances
from formability.parallel import map_jobs
from formability.part.model import PartModel
from formability.part.verification import PartVerifier, find_invalid_rows


def optimise_coils(
    model: PartModel,
    path: Path,
    coils: pd.DataFrame,
    vary: list[str],
    tolerances: Tolerances,
    compute: ComputeParams,
    cache_path: Path | None,
) -> pd.DataFrame:
    """Return the safe values of the one input in `vary` for each of `coils` in the part file at `path`.

    `model` proposes them. Simulations over `tolerances` verify them on `compute`, cached at `cache_path`.
    """
    column, *others = resolve_columns(model, vary)
    if others:
        raise UserError(f"a part's limit is found for one input at a time; got {', '.join(vary)}.")
    inputs = model.get_inputs(coils).assign(**{column: coils[column]})
    reasons = np.where(
        find_invalid_rows(inputs), "a value is outside the range of any steel", get_mismatches(coils)
    )
    valid, verifier = inputs[reasons == ""], PartVerifier(model, path, tolerances, cache_path)
    find_values = partial(find_safe_values, model, column=column, verifier=verifier)
    rows = map_jobs(find_values, valid.to_dict("records"), compute, "Optimising" if len(valid) > 1 else None)
    results = pd.DataFrame(list(rows), valid.index, list_result_columns(column)).reindex(inputs.index)
    assumptions = model.describe_assumed_inputs(coils.assign(**{column: 0.0}))
    if not model.part.min_her_pct:
        assumptions += ["; " * bool(text) + "cut edges are not judged" for text in assumptions]
    classes = np.where(reasons == "", results["simulated_class"], CANNOT_ASSESS)
    return results.assign(
        simulated_class=classes, reason=reasons, assumptions=assumptions, trained_on=model.card.origin
    )
