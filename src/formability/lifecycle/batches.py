"""Detect a file, or a block of rows in one, whose targets disagree with the rest of the data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.promotion import PromotionParams
from formability.edge.model import EdgeModel
from formability.edge.repeats import get_censoring
from formability.lab_data.groups import MIN_ROWS
from formability.learning.censoring import impute_residuals
from formability.lifecycle.gate_results import GateResult, build_result, format_items
from formability.lifecycle.outliers import get_confirmed_mask
from formability.lifecycle.residual_tests import ReferenceResiduals

# False-alarm rates of one run, 1% in all, each divided among its batches (Bonferroni).
BIAS_ALPHA, SCATTER_ALPHA, BLOCK_ALPHA = 0.006, 0.002, 0.002
MIN_BATCH_ROWS = 3
MIN_BLOCK_ROWS, MAX_BLOCK_LEVELS = 6, 6
HINT = (
    "Check the strain measure, the unit and the row alignment of the target. If the rows are right, the "
    "champion is out of date: use `formability models promote`"
)


class Finding(NamedTuple):
    p_value: float
    description: str


def check_new_rows(
    baseline: EdgeModel, baseline_groups: np.ndarray, new_rows: pd.DataFrame, params: PromotionParams
) -> GateResult:
    """Score `baseline` on `new_rows`, file by file, against its own out-of-fold residuals.

    `baseline_groups` holds the group of each of its training rows. Rows far outside its domain are not
    scored: a large residual is expected there. `params` holds the limits.
    """
    name = "table agrees with the champion"
    rows = new_rows[~get_confirmed_mask(new_rows, params)]
    if rows.empty:
        return build_result(name, True, "no new rows to score")
    estimate = baseline.estimate(rows)
    reference = ReferenceResiduals.from_residuals(baseline.training_rows.residuals, baseline_groups)
    residuals = rows[baseline.schema.target.name].to_numpy(float) - estimate.prediction
    rows = rows.assign(residual=impute_residuals(residuals, get_censoring(rows), reference.sd))
    rows = rows[(estimate.reason == "") | (estimate.distance <= baseline.domain.distance_threshold)]
    batches = [batch for _, batch in rows.groupby("source_file", sort=False)]
    # Files of a few rows each have no power alone, so they are also tested together.
    small_batches = [batch for batch in batches if len(batch) < MIN_BLOCK_ROWS]
    if len(small_batches) > 1:
        batches.append(pd.concat(small_batches))
    batches = [batch for batch in batches if len(batch) >= MIN_BATCH_ROWS]
    findings = [
        finding.description
        for batch in batches
        if (
            finding := _detect_bias(batch, reference, params, BIAS_ALPHA / len(batches))
            or _detect_scatter(batch, reference, params, SCATTER_ALPHA / len(batches))
            or _detect_biased_block(batch, reference, params, BLOCK_ALPHA / len(batches))
        )
    ]
    if findings:
        return build_result(
            name, False, f"new rows disagree with the champion in {_format_findings(findings)}"
        )
    message = f"{len(rows)} of {len(new_rows)} new rows are in the champion's domain"
    if len(rows):
        message += f", with mae {rows['residual'].abs().mean():.3g} against its {reference.mae:.3g}"
    return build_result(name, True, message)


def check_files_agree(model: EdgeModel, samples: pd.DataFrame, params: PromotionParams) -> GateResult:
    """Test each file of `samples` against the others, by the out-of-fold residuals of `model`."""
    rows = samples.assign(residual=model.training_rows.residuals)
    rows = rows[~get_confirmed_mask(rows, params)]
    files, findings = rows.groupby("source_file", sort=False), []
    for _, batch in files:
        others = rows.drop(batch.index)
        if len(batch) >= MIN_BATCH_ROWS and len(others) >= max(MIN_ROWS, len(batch)):
            residuals, groups = others["residual"].to_numpy(), others["group"].to_numpy()
            reference = ReferenceResiduals.from_residuals(residuals, groups)
            if finding := _detect_bias(batch, reference, params, BIAS_ALPHA / files.ngroups):
                findings.append(finding.description)
    if findings:
        return build_result(
            "files agree", False, f"rows disagree with other files in {_format_findings(findings)}"
        )
    return build_result("files agree", True, f"no bias between the {files.ngroups} files")


def _format_findings(findings: list[str]) -> str:
    return f"{format_items(findings, '; in ')}. {HINT}"


def _detect_biased_block(
    batch: pd.DataFrame, reference: ReferenceResiduals, params: PromotionParams, alpha: float
) -> Finding | None:
    """Return the most biased block of `batch`: valid rows appended after a faulty month would dilute it."""
    blocks = list(_generate_blocks(len(batch)))
    findings = (_detect_bias(batch.iloc[block], reference, params, alpha / len(blocks)) for block in blocks)
    return min(filter(None, findings), default=None)


def _generate_blocks(row_count: int) -> Iterator[slice]:
    """Yield half-overlapping blocks of 1/2, 1/4, ... of `row_count` rows."""
    for level in range(1, MAX_BLOCK_LEVELS + 1):
        if (length := row_count // 2**level) >= MIN_BLOCK_ROWS:
            for start in np.linspace(0, row_count - length, 2 ** (level + 1) - 1).round().astype(int):
                yield slice(start, start + length)


def _detect_bias(
    batch: pd.DataFrame, reference: ReferenceResiduals, params: PromotionParams, alpha: float
) -> Finding | None:
    residuals = batch["residual"].to_numpy()
    bias, limit = residuals.mean() - reference.mean, params.max_bias * reference.sd
    p_value = reference.compute_bias_p_value(residuals, batch["group"].to_numpy())
    if abs(bias) <= limit or p_value >= alpha:
        return None
    return Finding(
        p_value,
        f"{_format_rows(batch)}: the target is on average {abs(bias):.3g} "
        f"{'above' if bias > 0 else 'below'} the prediction (at most {limit:.2g}; p = {p_value:.1g})",
    )


def _detect_scatter(
    batch: pd.DataFrame, reference: ReferenceResiduals, params: PromotionParams, alpha: float
) -> Finding | None:
    residuals = batch["residual"].to_numpy()
    mae, limit = np.abs(residuals).mean(), params.max_error_growth * reference.mae
    p_value = reference.compute_scatter_p_value(residuals, batch["group"].to_numpy())
    if mae <= limit or p_value >= alpha:
        return None
    return Finding(p_value, f"{_format_rows(batch)}: mae {mae:.3g} (at most {limit:.3g}; p = {p_value:.1g})")


def _format_rows(batch: pd.DataFrame) -> str:
    files = batch["source_file"].unique().tolist()
    if len(files) > 1:
        return format_items(files)
    return f"{files[0]}, rows {batch['source_row'].min()} to {batch['source_row'].max()}"
