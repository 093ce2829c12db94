"""The class of each design in its own steel: by the classifier, or by simulation."""

from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.config.panel import SimulatedPanel
from formability.materials.formability_classes import CLASSES
from formability.panel.coils import COIL_COLUMNS
from formability.panel.geometry import get_dimension_ranges
from formability.panel.labels import label_designs
from formability.panel.model import PanelModel
from formability.panel.strokes import simulate_designs

MIN_SETTLED_PROBABILITY = 0.8
RESULT_COLUMNS = ["formability_class", "usage", "governing_limit", "critical_feature"]


def simulate_design_classes(
    panel: SimulatedPanel, designs: pd.DataFrame, compute: ComputeParams, cache_path: Path | None
) -> pd.DataFrame:
    """Return RESULT_COLUMNS and `basis` for the valid `designs` of `panel`, simulated on `compute`.

    Strokes are cached at `cache_path`. A failed simulation has the class `failed`.
    """
    inputs = designs.reindex(columns=[*get_dimension_ranges(panel), *COIL_COLUMNS]).astype(float)
    strokes = simulate_designs(inputs, panel, compute, cache_path, "Simulating")
    return label_designs(inputs, strokes, panel, panel)[RESULT_COLUMNS].assign(basis="simulation")


def predict_design_classes(model: PanelModel, designs: pd.DataFrame) -> pd.DataFrame:
    """Return the results of `model` for `designs`, and whether it is sure of each as `is_settled`."""
    predicted = model.classify(designs, with_limit=True)
    classes = predicted["formability_class"]
    confidence = np.select(
        [classes == name for name in CLASSES], [predicted[f"p_{name}"] for name in CLASSES], 0.0
    )
    return predicted[["formability_class", "critical_feature", "governing_limit"]].assign(
        usage=predicted["estimated_usage"],
        basis="classifier",
        is_settled=confidence >= MIN_SETTLED_PROBABILITY,
    )
