"""The necking criterion between faceted tools, where the tension also dips and recovers.

An element that slides over a facet's edge can lose 2% of its tension for a frame or two. Taken as a neck,
that moves the usage by 0.1 between nearly equal coils. So the neck is dated on the monotonic fit to the
largest drop, which equals the drop itself wherever that only grows.
"""

import numpy as np
from scipy.optimize import isotonic_regression

from formability.simulation.shell.mesh import BlankMesh
from formability.simulation.shell.necking import NECKING_TENSION_DROP, NeckingMonitor
from formability.simulation.shell.stroke import Frame

CONFIRMING_TENSION_DROP = 2 * NECKING_TENSION_DROP


class ConfirmedNeckingMonitor(NeckingMonitor):
    """Revises the necking depth of `mesh` with each frame, until the drop reaches CONFIRMING_TENSION_DROP."""

    def __init__(self, mesh: BlankMesh, flow_table: np.ndarray) -> None:
        super().__init__(mesh, flow_table)
        self._depths_mm: list[float] = []
        self._largest_drops: list[float] = []

    @property
    def is_finished(self) -> bool:
        """Whether later frames can be left out."""
        return self._largest_drops[-1] > CONFIRMING_TENSION_DROP

    def update(self, previous: Frame, current: Frame) -> None:
        """Add the drop between the `previous` and the `current` frame, and date the neck again."""
        super().update(previous, current)
        self._depths_mm.append(current.depth_mm)
        self._largest_drops.append(float(self.tension_drop.max()))
        drops = isotonic_regression(self._largest_drops).x
        self.necking_depth_mm = np.nan
        if index := int(np.argmax(drops > NECKING_TENSION_DROP)):
            crossing = slice(index - 1, index + 1)
            self.necking_depth_mm = float(
                np.interp(NECKING_TENSION_DROP, drops[crossing], self._depths_mm[crossing])
            )
