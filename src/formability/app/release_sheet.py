"""The release sheet: the results of `screen` as coils against parts, each pair with its next step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from formability.app.fields import Field, replace_headers
from formability.app.messages import translate_message
from formability.lab_data.groups import get_row_ids
from formability.materials.strain import to_engineering_strain
from formability.screening.verdicts import CANNOT_ASSESS, DEMO_PREFIX, HOLD, RUN, TEST_FIRST
from formability.tables.table import Table

MAX_DISPLAYED_PAIRS = 1000
NEXT_STEPS = {
    RUN: "release the coil for this part",
    TEST_FIRST: "test the coil before it runs",
    HOLD: "do not run it in this part",
    CANNOT_ASSESS: "correct or complete the values, or test the coil",
}
DEMO_RUN_STEP = "train on your own tests before any release"
_STEP_VERBS = ("run ", "repeat ", "stamp ", "correct ", "screen ")


class ReleaseSheet(NamedTuple):
    """The first `rows` of `coil_count` coils: each has its id, and a result for each of `part_names`."""

    part_names: list[str]
    rows: list[tuple[str, list[dict[str, Any]]]]
    coil_count: int
    verdict_counts: dict[Any, int]


def build_release_sheet(
    coils: Table, results: pd.DataFrame, id_header: str | None, fields: Mapping[str, Field]
) -> ReleaseSheet:
    """Return the `results` of `coils`, named by the column `id_header` or else by their detected id.

    `fields` are those of typed columns, by header.
    """
    part_count = len(results) // len(coils)
    shown = results.head(max(MAX_DISPLAYED_PAIRS // part_count, 1) * part_count)
    shown = shown.assign(required_her_pct=100 * to_engineering_strain(shown["edge_strain"]))
    records = shown.astype(object).where(shown.notna(), None).to_dict("records")
    cells = [_describe_pair(record, fields) for record in records]
    ids = get_row_ids(coils, id_header if id_header and coils.find(id_header) else None)
    rows = [
        (ids[start // part_count], cells[start:][:part_count]) for start in range(0, len(cells), part_count)
    ]
    counts = results["verdict"].value_counts().to_dict()
    return ReleaseSheet([cell["part"] for cell in cells[:part_count]], rows, len(coils), counts)


def _describe_pair(record: dict[Any, Any], fields: Mapping[str, Field]) -> dict[str, Any]:
    verdict = record["verdict"].removeprefix(DEMO_PREFIX)
    reason = translate_message(replace_headers(record["reason"], fields))
    cause, separator, next_step = reason.rpartition(": ")
    if verdict == TEST_FIRST and separator and next_step.startswith(_STEP_VERBS):
        return record | {"reason": cause, "next_step": next_step}
    next_step = DEMO_RUN_STEP if record["verdict"] == DEMO_PREFIX + RUN else NEXT_STEPS[verdict]
    return record | {"reason": reason, "next_step": next_step}
