"""The result of one gate, and the decision over all gates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from formability.files import read_json
from formability.paths import TaskPaths
from formability.records import Record, decode_record

MAX_MESSAGE_LENGTH = 2000  # The results are stored in MLflow tags.
MAX_LISTED_ITEMS = 6


class GateResult(TypedDict):
    """One gate's outcome. `figures` is its message; the keys are stored in MLflow tags."""

    name: str
    passed: bool
    figures: str


class GateDecision(NamedTuple):
    """The results of all gates on one challenger."""

    gates: list[GateResult]

    @property
    def passed(self) -> bool:
        """Whether every gate passed."""
        return all(gate["passed"] for gate in self.gates)

    @property
    def reason(self) -> str:
        """The messages of the failed gates, or of all gates if none failed."""
        return "; ".join(gate["figures"] for gate in self.gates if self.passed or not gate["passed"])


@dataclass(frozen=True)
class GateReport(Record):
    """What the gate stage passes to `publish`."""

    input_hash: str  # Of both models, the promotion params and the package
    model_hash: str
    champion_hash: str | None
    gates: list[GateResult]


class Publication(TypedDict):
    """What `publish` passes to the report, as publication.json."""

    model: str
    study_key: str
    experiment_id: str
    run_id: str
    version: int | None
    decision: str
    why: str
    gates: list[GateResult]
    champion: dict[str, Any] | None
    awaits_approval: bool  # It passed, and promotion.approval is manual.


def build_result(name: str, passed: Any, message: str) -> GateResult:
    """Return the JSON-serialisable result of the gate `name`, with `message` truncated to fit a tag."""
    return {"name": name, "passed": bool(passed), "figures": message[:MAX_MESSAGE_LENGTH]}


def format_items(items: Sequence[str], separator: str = ", ") -> str:
    """Join the first `MAX_LISTED_ITEMS` of `items` with `separator`, and count the rest.

    >>> format_items(list("abcdefgh"))
    'a, b, c, d, e, f and 2 more'
    """
    omitted_count = len(items) - MAX_LISTED_ITEMS
    return separator.join(items[:MAX_LISTED_ITEMS]) + (f" and {omitted_count} more" * (omitted_count > 0))


def read_gate_report(paths: TaskPaths) -> GateReport:
    """Read the gate stage's report on the task whose files are `paths`."""
    return decode_record(GateReport, read_json(paths.gate_report))
