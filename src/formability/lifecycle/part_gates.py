"""The gates that are particular to a part."""

from collections.abc import Iterator

from formability.lifecycle.gate_results import GateResult, build_result
from formability.lifecycle.panel_gates import PanelGates
from formability.panel.model import PanelModel


class PartGates(PanelGates):
    """The panel's gates, for a part that need not crack anywhere in its scatter."""

    def check_absolute_gates(self) -> Iterator[GateResult]:
        """Check the rate of cracked coils classified as safe, if the test rows have any."""
        if "cracked_called_safe" in self.challenger.card.mean_metrics:
            yield from super().check_absolute_gates()
            return
        samples = self.task.samples
        cracked = samples[~samples["formability_class"].isin(["safe", "marginal"])]
        miss_count = (
            (self.challenger.classify(cracked)["formability_class"] == "safe").sum() if len(cracked) else 0
        )
        message = (
            f"no test row cracked; {miss_count} of the {len(cracked)} cracked training rows are called safe"
        )
        yield build_result("cracked called safe", miss_count == 0, message)

    def list_changed_assumptions(self, champion: PanelModel) -> list[str]:
        """Return the params, the scatter included, that differ from those of `champion`."""
        return super().list_changed_assumptions(champion) + ["scatter"] * (
            self.challenger.ranges != champion.ranges
        )
