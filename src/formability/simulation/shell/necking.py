"""A local necking criterion: the tension that a section carries falls while it goes on thinning.

The tension is σ1 t per unit of current width where the sheet narrows (Hill, 1952), and per unit of initial
width where it widens (the maximum force criterion, with the simulated strain path). Its peak precedes
localisation, so no element length enters.
"""

import numpy as np

from formability.simulation.shell.kernels.plasticity import FLOW_TABLE_STEP
from formability.simulation.shell.mesh import BlankMesh
from formability.simulation.shell.solver import ElementMeasures
from formability.simulation.shell.stroke import Frame

# The peak itself is too flat to locate. This drop dates the neck of a round boss at its peak punch force.
NECKING_TENSION_DROP = 0.02
MIN_TENSION_RATIO = 0.85  # Mean major stress over flow stress; below it the section thins by bending
MAX_STRAIN_RATIO = 0.5  # Minor over major strain increment; nearer to equibiaxial, no band can localise


def compute_considere_strain(flow_table: np.ndarray) -> float:
    """Return the strain at which the tensile force σ exp(−ε) of `flow_table` peaks."""
    strains = FLOW_TABLE_STEP * np.arange(len(flow_table))
    return float(strains[np.argmax(flow_table * np.exp(-strains))])


def compute_log_tension(measures: ElementMeasures) -> np.ndarray:
    """Return the logarithm of each element's tension over its initial thickness, from `measures`."""
    widening = np.maximum(measures.minor_strain, 0)
    return np.log(np.maximum(measures.major_stress_mpa, 1e-3)) + measures.thickness_strain + widening


class NeckingMonitor:
    """Finds the depth at which the first element of `mesh` necks, for a sheet with `flow_table`."""

    def __init__(self, mesh: BlankMesh, flow_table: np.ndarray) -> None:
        self.necking_depth_mm = np.nan
        self._considere_strain = compute_considere_strain(flow_table)
        self._is_interior = mesh.find_interior_elements()
        # Contact at single nodes makes the stress of one element ripple.
        self._averaging = mesh.build_averaging_matrix()
        self.tension_drop = np.zeros(len(mesh.quads))

    @property
    def is_finished(self) -> bool:
        """Whether later frames can be left out."""
        return bool(np.isfinite(self.necking_depth_mm))

    def update(self, previous: Frame, current: Frame) -> None:
        """Accumulate the drop in tension between the `previous` and the `current` frame.

        A drop counts only beyond Considère's strain, and only as far as thinning explains it, which
        excludes unloading.
        """
        before, after = previous.measures, current.measures
        thinning = np.maximum(before.thickness_strain - after.thickness_strain, 0)
        change = self._averaging @ np.minimum(
            compute_log_tension(before) - compute_log_tension(after), thinning
        )
        stretching = after.major_strain - before.major_strain
        can_neck = (
            self._is_interior
            & (after.major_stress_mpa > MIN_TENSION_RATIO * after.flow_stress_mpa)
            & (after.minor_strain - before.minor_strain < MAX_STRAIN_RATIO * stretching)
        )
        weight = np.clip((after.major_strain - self._considere_strain) / np.maximum(stretching, 1e-9), 0, 1)
        drop = np.where(can_neck, np.maximum(self.tension_drop + weight * change, 0), 0)
        is_necked = drop > NECKING_TENSION_DROP
        if is_necked.any() and np.isnan(self.necking_depth_mm):
            start, end = self.tension_drop[is_necked], drop[is_necked]
            fraction = np.min((NECKING_TENSION_DROP - start) / (end - start))
            self.necking_depth_mm = float(
                previous.depth_mm + fraction * (current.depth_mm - previous.depth_mm)
            )
        self.tension_drop = drop
