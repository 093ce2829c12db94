"""Compare what happened in the press with the verdicts that `screen` gave before."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from formability.errors import UserError
from formability.lifecycle.monitoring_report import Report, format_limited_list
from formability.lifecycle.press_outcomes import BLANK, CRACKED, INTACT, UNREADABLE, read_outcomes
from formability.lifecycle.verdict_matching import get_pair_labels, match_verdicts
from formability.screening.verdicts import BY_SEVERITY, RUN
from formability.tables.layout import format_row_numbers
from formability.tables.table import Table

# In the order of the output's rows
FINDINGS = (
    MISSED,
    UNSCREENED_CRACK,
    UNREADABLE_OUTCOME,
    FLAGGED,
    FALSE_ALARM,
    CONFIRMED,
    UNSCREENED,
    NO_OUTCOME,
) = (
    "cracked after run",
    "cracked without a verdict",
    "unreadable outcome",
    "cracked after a warning",
    "no crack after a warning",
    "no crack after run",
    "no crack and no verdict",
    "no outcome",
)
_OUTCOME_HINT = "Write yes or no under `cracked`, or cracked or ok under `result`."


@dataclass(frozen=True)
class PressReport(Report):
    """Press outcomes by earlier verdict. The counts are of rows of the press log."""

    rows: int  # With an outcome and a verdict
    left_out: int
    cracked_after_run: int
    cracked_without_verdict: int
    pressed: dict[str, int]  # By verdict
    cracked: dict[str, int]
    crack_messages: list[str]
    notes: list[str]

    @property
    def metrics(self) -> dict[str, float]:
        """The numeric fields, and the counts by verdict."""
        return super().metrics | {
            f"{name}.{verdict.replace(' ', '_')}": count
            for name, counts in (("pressed", self.pressed), ("cracked", self.cracked))
            for verdict, count in counts.items()
        }

    def __str__(self) -> str:
        headline = f"{self.cracked_after_run} of the {self.pressed[RUN]} rows that got `run` cracked."
        if self.cracked_after_run:
            headline += " Find the cause before you rely on `run` for these parts:"
        table = [f"{name:<15}{self.pressed[name]:>8}{self.cracked[name]:>9}" for name in BY_SEVERITY]
        header = f"{'Verdict':<15}{'Pressed':>8}{'Cracked':>9}"
        return "\n".join([headline, *self.crack_messages, header, *table, *self.notes])


def monitor_press_outcomes(log: Table, verdict_tables: Sequence[Table]) -> PressReport:
    """Compare each row of the press `log` with its coil's and part's verdict in `verdict_tables`.

    Of several verdicts the least severe counts, so that screening again after a crack cannot hide a `run`.
    """
    outcomes = read_outcomes(log)
    if outcomes is None:
        raise log.build_missing_column_error("cracked", _OUTCOME_HINT)
    if not (has_outcome := np.isin(outcomes, (INTACT, CRACKED))).any():
        raise UserError(f"{log.name} does not say of any row whether it cracked. {_OUTCOME_HINT}")
    frame = _select_verdicts(match_verdicts(log, verdict_tables), len(log))
    severities = frame.pop("severity").to_numpy()
    has_verdict, is_run, is_cracked = severities >= 0, severities == 0, outcomes == CRACKED
    labels = get_pair_labels(log)
    if not has_verdict.any():
        raise UserError(
            f'no row of {log.name} has a verdict; the first is coil "{labels["coil"][0]}", part '
            f'"{labels["part"][0]}". Give --verdicts the files of these coils, and use the ids that they use.'
        )
    findings = np.select(
        [outcomes == BLANK, outcomes == UNREADABLE, ~has_verdict, is_run],
        [
            NO_OUTCOME,
            UNREADABLE_OUTCOME,
            np.where(is_cracked, UNSCREENED_CRACK, UNSCREENED),
            np.where(is_cracked, MISSED, CONFIRMED),
        ],
        np.where(is_cracked, FLAGGED, FALSE_ALARM),
    )
    frame.insert(0, "finding", findings)

    def describe_crack(row: int) -> str:
        verdict = frame.iloc[row]
        model = f", {verdict['model_name']} version {verdict['model_version']}" * bool(verdict["model_name"])
        pair = ", ".join(f"{name} {texts[row]}" for name, texts in labels.items() if texts[row])
        source = f"{verdict['verdict_file']}, row {verdict['verdict_row']}{model}"
        return f"{log.format_location(row)}: {pair} (verdict: {source})"

    def count_by_verdict(mask: np.ndarray) -> dict[str, int]:
        return {name: int((mask & (severities == index)).sum()) for index, name in enumerate(BY_SEVERITY)}

    remarks = {
        UNSCREENED_CRACK: "cracked, and no verdict was found. Check the ids, or add its verdict file.",
        UNREADABLE_OUTCOME: f"the outcome is not understood, and may be a crack. {_OUTCOME_HINT}",
        UNSCREENED: "no verdict was found, so left out.",
        NO_OUTCOME: "no outcome, so left out.",
    }
    row_count = int((has_outcome & has_verdict).sum())
    return PressReport(
        rows=row_count,
        left_out=len(log) - row_count,
        cracked_after_run=int((findings == MISSED).sum()),
        cracked_without_verdict=int((findings == UNSCREENED_CRACK).sum()),
        pressed=count_by_verdict(has_outcome),
        cracked=count_by_verdict(is_cracked),
        crack_messages=format_limited_list(np.flatnonzero(findings == MISSED), describe_crack),
        notes=[
            f"{log.name}, {format_row_numbers(log.row_numbers[findings == finding])}: {remark}"
            for finding, remark in remarks.items()
            if finding in findings
        ],
        frame=frame.iloc[np.argsort(pd.Index(FINDINGS).get_indexer(pd.Index(findings)), kind="stable")],
    )


def _select_verdicts(matches: pd.DataFrame, row_count: int) -> pd.DataFrame:
    """Return the least severe of `matches` for each of `row_count` rows; severity is -1 without one."""
    matches = matches[matches["severity"] >= 0].sort_values(["severity", "screened_at"], kind="stable")
    selected = matches[~matches.index.duplicated()].astype({"verdict_row": "str"}).reindex(range(row_count))
    severities = selected.pop("severity").fillna(-1).astype(int)
    worst = matches[~matches.index.duplicated(keep="last")].reindex(range(row_count))
    selected.insert(1, "worst_verdict", worst["verdict"])
    return selected.astype("str").fillna("").assign(severity=severities)
