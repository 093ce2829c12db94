"""The gates that are particular to the panel task."""

from collections.abc import Iterator

from formability.lifecycle.gate_results import GateResult, build_result
from formability.lifecycle.gates import TaskGates
from formability.lifecycle.outliers import check_outliers, find_isolated_values
from formability.lifecycle.panel_labels import check_new_panel_labels
from formability.lifecycle.row_matching import check_lost_panel_rows, match_panel_rows
from formability.panel.model import PanelModel
from formability.study.origins import OWN, SIMULATED


class PanelGates(TaskGates[PanelModel]):
    """Gates on missed cracks and, for a plant's own results, on outliers and changed rows."""

    def check_absolute_gates(self) -> Iterator[GateResult]:
        """Check the challenger's rate of cracked panels classified as safe, and its training rows."""
        card, samples, limit = self.challenger.card, self.task.samples, self.params.max_cracked_called_safe
        if (miss_rate := card.mean_metrics.get("cracked_called_safe")) is None:
            yield build_result("cracked called safe", False, "no cracked panel was among the test rows")
        else:
            message = f"{miss_rate:.2%} of the cracked test rows called safe (at most {limit:.2%})"
            yield build_result("cracked called safe", miss_rate <= limit, message)
        if card.origin == OWN:
            outliers = list(find_isolated_values(samples, self.challenger.input_names))
            yield check_outliers(outliers, samples, self.params)

    def check_changed_rows(self, champion: PanelModel) -> Iterator[GateResult]:
        """Check the measured rows that were lost or added since `champion` was trained."""
        if champion.card.origin == OWN:
            match = match_panel_rows(champion, self.task.samples)
            yield check_lost_panel_rows(champion, match, self.params)
            yield check_new_panel_labels(champion, self.task.samples[~match.is_seen])

    def list_changed_assumptions(self, champion: PanelModel) -> list[str]:
        """Return the params, the design space included, that differ from those of `champion`."""
        # Measured ranges change with every new row; a design space only when it is edited.
        is_moved = self.challenger.card.origin == SIMULATED and self.challenger.ranges != champion.ranges
        return super().list_changed_assumptions(champion) + ["design space"] * is_moved
