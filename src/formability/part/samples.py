"""The `simulate` stage of a part: a uniform sample, and then rounds of simulations near the forming limit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.part import PartParams
from formability.errors import UserError
from formability.panel.labels import FAILED, MAX_THINNING_USAGE
from formability.panel.metadata import UsageColumn
from formability.panel.samples import format_shares
from formability.panel.usage_model import fit_usage
from formability.part.metadata import PartMetadata, PartSummary
from formability.part.part_file import compute_geometry_digest, compute_nominal_inputs
from formability.part.sampling import POOL_SIZE, draw_uniform_inputs, select_boundary_inputs
from formability.part.simulation import (
    SHEET_LIMITS,
    FormedPart,
    build_cases,
    simulate_cases,
)
from formability.part.spec import PART_FILE_NAME, PartSpec
from formability.simulation.shell.parts.loading import load_part
from formability.simulation.shell.parts.simulation import OVERTRAVEL_SHARE
from formability.study.metadata import write_samples
from formability.study.origins import SIMULATED_PARTS
from formability.workspace import Workspace

ROUND_COUNT = 3
MAX_FAILED_SHARE = 0.5


def run_simulate_stage(spec: PartSpec, workspace: Workspace) -> None:
    """Simulate the part `spec` of `workspace` where its cache has no result, and write the samples."""
    params, compute = spec.get_params(workspace.params), workspace.params.compute
    path = workspace.root / params.data / PART_FILE_NAME
    metadata, bounds, seed = (
        build_metadata(spec, params, path),
        params.scatter.get_bounds(),
        params.sample.seed,
    )

    def simulate(inputs: pd.DataFrame, progress: str) -> list[FormedPart]:
        cache_path = workspace.original.simulation_cache_path
        return simulate_cases(build_cases(path, inputs), params.margin, compute, cache_path, progress)

    inputs = draw_uniform_inputs(bounds, params.sample.count, seed)
    results = simulate(inputs, "Simulating")
    failures = [result for result in results if result.formability_class == FAILED]
    if len(failures) > MAX_FAILED_SHARE * len(results):
        raise UserError(
            f"{len(failures)} of {len(results)} simulations of {params.data}/{PART_FILE_NAME} failed. "
            f"Correct the file, or narrow {spec.name}.scatter in params.yaml. The first: {failures[0].notes}"
        )
    for index, rows in enumerate(np.array_split(np.arange(params.sample.boundary_count), ROUND_COUNT), 1):
        if len(rows):
            usage_model, _ = fit_usage(build_samples(inputs, results, metadata), metadata, seed)
            pool = draw_uniform_inputs(bounds, max(POOL_SIZE, len(rows)), [seed, index])
            usages = usage_model.aggregate_usages(usage_model.predict_usages(pool.to_numpy()), 0.0)[:, 0]
            added = select_boundary_inputs(pool, np.abs(usages - (1 - params.margin / 2)), inputs, len(rows))
            results += simulate(added, f"Simulating near the limit, {index} of {ROUND_COUNT}")
            inputs = pd.concat([inputs, added], ignore_index=True)

    samples = build_samples(inputs, results, metadata).assign(is_uniform=inputs.index < params.sample.count)
    classes = samples["formability_class"]
    metadata.notes.extend(
        f"{title}: {format_shares(classes[rows])}."
        for title, rows in (("Uniform", samples["is_uniform"]), ("Near the limit", ~samples["is_uniform"]))
        if rows.any()
    )
    metadata.notes.append(f"{(classes == FAILED).sum()} simulations failed, and are trained as cracked.")
    write_samples(samples, metadata, workspace.get_paths(spec.name))


def build_metadata(spec: PartSpec, params: PartParams, path: Path) -> PartMetadata:
    """Check the part file at `path` against `params` of the task `spec`, and return its metadata."""
    part, bounds, nominal = load_part(path), params.scatter.get_bounds(), compute_nominal_inputs(path)
    if outside := [
        file for file in part.input_paths if not file.resolve().is_relative_to(path.resolve().parent)
    ]:
        raise UserError(
            f"{path.name} names {outside[0]}, which DVC does not track. Move it into {params.data}."
        )
    if bounds.keys() != nominal.keys():
        raise UserError(
            f"params.yaml, {spec.name}.scatter.holder_force_kn: give a range if {path.name} has a holder "
            "force, and null if it has none."
        )
    # Each limit is its own feature, so that `critical_feature` names the limit that governs.
    usage_columns = {
        f"{limit}_usage": UsageColumn(
            limit, list(bounds), MAX_THINNING_USAGE if limit == "thinning" else None
        )
        for limit in SHEET_LIMITS
    }
    holes = [f"hole_{number}_strain" for number in range(1, len(part.shape.holes) + 1)]
    return PartMetadata(
        origin=SIMULATED_PARTS,
        notes=[],
        inputs=list(bounds),
        usage_columns=usage_columns,
        margin=params.margin,
        part=PartSummary(compute_geometry_digest(path), bounds, nominal, part.min_her_pct),
        edge_columns=[*holes, "outline_strain"],
    )


def build_samples(
    inputs: pd.DataFrame, results: Sequence[FormedPart], metadata: PartMetadata
) -> pd.DataFrame:
    """Return `inputs` with the classes, usages and edge strains of `results`, as `metadata` names them."""
    usages = pd.DataFrame([result.limit_usages for result in results], columns=list(metadata.usage_columns))
    # A stroke that ends without a neck bounds the necking usage only. It is continued from the curve's usage,
    # so that the surrogate has no step to fit.
    has_no_neck = usages["neck_usage"] == 0
    ratio = (usages["neck_usage"] / usages["flc_usage"])[~has_no_neck].median()
    continued = (np.nan_to_num(ratio, nan=1.0) * usages["flc_usage"]).clip(upper=1 - OVERTRAVEL_SHARE)
    usages["neck_usage"] = usages["neck_usage"].mask(has_no_neck, continued)
    unknown = [np.nan] * len(metadata.edge_columns)
    edges = pd.DataFrame(
        [result.edge_strains or unknown for result in results], columns=metadata.edge_columns
    )
    labels = pd.DataFrame(results)[["formability_class", "usage", "limit"]]
    names = pd.DataFrame({"id": (inputs.index + 1).astype(str), "group": inputs.index})
    return pd.concat([names, inputs, labels, usages, edges], axis=1)
