"""Simulation of a part file in other coils and at other press settings. Importing it loads the 3D solver."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isnan, nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.errors import UserError
from formability.files import compute_digest
from formability.materials.flc_params import FlcParams
from formability.materials.hardening import fit_swift_hardening
from formability.part.part_file import INPUTS, compute_geometry_digest, read_part_files, write_part_files
from formability.simulation import shell
from formability.simulation.batches import solve_in_batches
from formability.simulation.cache import read_cache, write_cache
from formability.simulation.shell.parts.limits import FAILED, compute_thinning_usage
from formability.simulation.shell.parts.loading import Part, build_part, read_part_file
from formability.simulation.shell.parts.schema import Sheet
from formability.simulation.shell.parts.simulation import simulate_part
from formability.simulation.version import compute_source_version

SHEET_LIMITS = ("flc", "neck", "thinning", "bend")


class PartCase(NamedTuple):
    """The part file at `path` with the INPUTS of one coil. `holder_force_kn` is 0 if the part has none."""

    path: Path
    thickness_mm: float
    n_value: float
    r_value: float
    yield_mpa: float
    uts_mpa: float
    friction: float
    holder_force_kn: float


class FormedPart(NamedTuple):
    """The result of a `PartCase`, cut edges aside. `usage` is NaN if there is none, and `notes` says why."""

    usage: float
    formability_class: str
    limit: str
    limit_usages: list[float]  # Of SHEET_LIMITS
    edge_strains: list[float]  # Of each hole, then of the outline; NaN beyond a mirror plane
    notes: str


def build_cases(path: Path, inputs: pd.DataFrame) -> list[PartCase]:
    """Return a case of the part file at `path` for each row of `inputs`."""
    rows = inputs.reindex(columns=INPUTS).fillna({"holder_force_kn": 0.0}).to_numpy(float)
    return [PartCase(path, *row) for row in rows.tolist()]


def simulate_cases(
    cases: Sequence[PartCase],
    margin: float,
    compute: ComputeParams,
    cache_path: Path | None,
    progress: str | None = "Simulating",
) -> list[FormedPart]:
    """Return the result of each of `cases` at `margin`, simulating each distinct one once on `compute`.

    Results are read from and added to `cache_path`. `progress` labels the progress bar.
    """
    distinct = list(dict.fromkeys(cases))
    geometries = {path: compute_geometry_digest(path) for path in {case.path for case in distinct}}
    keys = {
        case: int(compute_digest(geometries[case.path], repr((*case[1:], margin)))[:15], 16)
        for case in distinct
    }
    version = _compute_solver_version()
    stored = read_cache(cache_path, version, keys.values()) if cache_path else {}
    results = {case: FormedPart(*json.loads(stored[key][1])) for case, key in keys.items() if key in stored}
    missing = [case for case in distinct if case not in results]
    # A cluster's workers have no copy of the files.
    files = {path: read_part_files(path) for path in {case.path for case in missing}}
    simulate = partial(_simulate_case, files=files, margin=margin)
    batches = solve_in_batches(simulate, missing, compute, progress, batch_size=1)
    for case, (result,) in zip(missing, batches, strict=True):
        results[case] = result
        if cache_path:
            write_cache(cache_path, version, {keys[case]: (nan, json.dumps(result).encode())})
    return [results[case] for case in cases]


def _compute_solver_version() -> str:
    directory = Path(shell.__file__).parent
    sources = (Path(__file__), directory.parent / "history.py")
    return compute_digest(*map(compute_source_version, (directory, directory / "parts")), *sources)


def build_case_part(case: PartCase) -> Part:
    """Return the part of `case`. The file's own curve is of another sheet, so it can only add usage."""
    content = read_part_file(case.path)
    # An upper yield point may exceed Rm, which a hardening curve cannot.
    hardening = fit_swift_hardening(min(case.yield_mpa, case.uts_mpa), case.uts_mpa, case.n_value)
    process = {
        "friction": case.friction,
        "holder_force_kn": case.holder_force_kn or None,
        "springback": False,
    }
    changes = {
        "blank": content.blank.model_copy(update={"thickness_mm": case.thickness_mm}),
        "material": Sheet.model_construct(
            None, **hardening._asdict(), r_value=case.r_value, min_bend_ratio=content.material.min_bend_ratio
        ),
        "process": content.process.model_copy(update=process),
    }
    curves = [content.flc, FlcParams()] if content.flc.kind != "keeler" else [content.flc]
    parts = [build_part(content.model_copy(update=changes | {"flc": flc}), case.path) for flc in curves]
    limits = [part.forming_limit for part in parts if part.forming_limit]
    # The edges are judged by the caller, against the limit of the coil.
    return replace(
        parts[0],
        min_her_pct=np.inf,
        forming_limit=lambda minor: np.min([limit(minor) for limit in limits], axis=0),
        notes=(),  # They describe the tools' offset from this thickness, not a fault.
    )


def _simulate_case(case: PartCase, files: dict[Path, dict[str, bytes]], margin: float) -> FormedPart:
    try:
        with TemporaryDirectory() as directory:
            part = build_case_part(case._replace(path=write_part_files(files[case.path], Path(directory))))
        result = simulate_part(part, margin=margin)
    except UserError as error:
        return FormedPart(nan, FAILED, "", [nan] * len(SHEET_LIMITS), [], str(error))
    row = result.build_row()
    usage = float(row["usage"])
    # Thinning is not capped, so that it is smooth. A stroke that stops early has not reached its thinning.
    is_formed = result.status == "formed"
    row["thinning_usage"] = compute_thinning_usage(result.part, result.history, margin) if is_formed else nan
    return FormedPart(
        usage,
        FAILED if isnan(usage) else str(row["formability_class"]),
        str(row["governing_limit"]),
        [float(row[f"{limit}_usage"]) for limit in SHEET_LIMITS],
        [*result.compute_hole_hoop_strains().tolist(), result.outline_strain],
        str(row["notes"]),
    )
