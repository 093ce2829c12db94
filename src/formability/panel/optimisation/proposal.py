"""The smallest change that makes one design safe. A safe design is not changed."""

from collections.abc import Callable
from math import isnan, nan
from typing import NamedTuple

from formability.panel.model import PanelModel
from formability.panel.optimisation.least_change import find_least_change
from formability.panel.optimisation.one_dimension import find_safe_values, list_result_columns
from formability.panel.verification import DesignVerifier, Verification, Verifier


class ChangeProposal(NamedTuple):
    """The new value of each input that changes. Without changes, `is_safe` says whether none is needed."""

    changes: dict[str, float]
    is_safe: bool
    is_simulated: bool
    limit: str = ""  # What prevents a safe design, if there is none


class ObservedVerifier(Verifier):
    """A mixin that calls `before_verification`, which may raise to cancel a search, for each design."""

    before_verification: Callable[[], None]

    def __call__(self, design: dict[str, float]) -> Verification:
        """Return the result of `design`, after the callback."""
        self.before_verification()
        return super().__call__(design)


def propose_change(
    model: PanelModel, design: dict[str, float], columns: list[str], verifier: Verifier | None
) -> ChangeProposal:
    """Return the smallest change to `columns` of `design` that `verifier`, or else `model`, finds safe."""
    is_simulated = verifier is not None
    if verifier and verifier(design).formability_class == "safe":
        return ChangeProposal({}, True, is_simulated)
    if len(columns) == 1:
        result = find_safe_values(model, design, columns[0], verifier)
        key = next(name for name in list_result_columns(columns[0]) if name.startswith("nearest_safe"))
        values = {columns[0]: float(result.get(key, nan))}
    else:
        result = find_least_change(
            model, design, columns, verifier if isinstance(verifier, DesignVerifier) else None
        )
        values = {column: float(result[f"optimum_{column}"]) for column in columns}
    if any(map(isnan, values.values())):
        limit = result.get("reason") or (result["binding_limit"] if is_simulated else "")
        return ChangeProposal({}, False, is_simulated, limit)
    changes = {name: value for name, value in values.items() if value != design[name]}
    return ChangeProposal(changes, True, is_simulated)
