"""The classifiers and the optimiser on fresh pairs of a coil and a design. Run `dvc repro` first.

`python -m benchmarks.panels classifiers` and `python -m benchmarks.panels optimiser` run one part.
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.measure import CACHE_DIRECTORY, ROOT, format_proportion
from formability import api
from formability.config.compute import ComputeParams
from formability.materials.formability_classes import CLASSES
from formability.panel.labels import label_designs
from formability.panel.optimisation.one_dimension import propose_windows
from formability.panel.sampling import sample_designs
from formability.panel.strokes import simulate_designs
from formability.panel.task import compute_class_metrics
from formability.process import set_single_threaded

PANEL_COUNT, OPTIMISED_COUNT, SEED = 1000, 20, 778  # The pipeline's seed is 0.
RADIUS = api.SCREW_PUNCH_RADIUS


def simulate_labels(designs, panel):
    """Return the labels of `designs`, simulated with the params `panel`."""
    return label_designs(
        designs,
        simulate_designs(designs, panel, ComputeParams(), CACHE_DIRECTORY / "sections.db"),
        panel,
        panel,
    )


def report_classifier(model, designs, true):
    """Print the metrics of `model` on `designs`, whose classes are `true`."""
    predictions = model.classify(designs).assign(true=true)
    predicted, metrics = predictions["formability_class"], compute_class_metrics(predictions)
    print("  accuracy", format_proportion(predicted == true))
    print("  marginal recall", format_proportion(predicted[true == "marginal"] == "marginal"))
    print("  cracked called safe", format_proportion(predicted[true == "cracked"] == "safe"))
    print("  ", {name: round(value, 4) for name, value in metrics.items()})


def report_monotonicity(model, designs):
    """Print the share of `designs` whose class by `model` improves anywhere as n falls in steps of 0.001."""
    low, high = model.get_range("n_value")
    n_values = np.linspace(low, high, round(1000 * (high - low)) + 1)
    classes = [model.classify(designs.assign(n_value=value))["formability_class"] for value in n_values]
    changes = np.diff([pd.Categorical(column, CLASSES).codes for column in classes], axis=0)
    print("  a lower n improves the class", format_proportion((changes > 0).any(axis=0)))


def find_min_safe_radius(design, model):
    """Return the smallest safe radius of `design` in the range of `model`, by simulation, or NaN.

    The grid is 0.1 mm, then 0.01 mm below the first safe radius.
    """
    low, high = model.get_range(RADIUS)

    def find_first_safe(radii):
        for batch in np.array_split(radii.round(2), 3):
            classes = simulate_labels(pd.DataFrame(design | {RADIUS: batch}), model.panel)[
                "formability_class"
            ]
            if (classes == "safe").any():
                return batch[(classes == "safe").argmax()]
        return np.nan

    coarse = find_first_safe(np.arange(low, high + 1e-9, 0.1))
    return find_first_safe(coarse - np.arange(9, -1, -1) / 100) if coarse > low else coarse


def report_optimiser(model, designs, labels):
    """Compare the optima of `model` with a grid search, on `designs` whose `labels` allow a safe radius."""
    # No radius helps where a pocket is unsafe.
    pocket_usage = labels[[f"{name}_usage" for name in model.panel.features if name != "screw"]].max(axis=1)
    min_radii = {}
    for row, design in designs[pocket_usage < 1 - model.margin].iterrows():
        if np.isfinite(radius := find_min_safe_radius(design.to_dict(), model)):
            min_radii[row] = radius
        if len(min_radii) == OPTIMISED_COUNT:
            break
    expected, selected = pd.Series(min_radii), designs.loc[list(min_radii)]
    results, seconds = api.optimise(selected, model=model), []
    for design in selected.to_dict("records"):
        start = time.process_time()
        propose_windows(model, design, RADIUS)
        seconds.append(time.process_time() - start)
    print("Found a safe radius:", format_proportion(results["optimum_mm"].notna()))
    print("First proposal confirmed:", format_proportion(results["proposal_confirmed"].astype(bool)))
    is_interior = expected > model.get_range(RADIUS)[0]
    for column in ("proposal_mm", "optimum_mm"):
        error_mm = (results[column] - expected).abs()
        print(
            f"{column}: off by a median {error_mm.median():.3f} mm, at most {error_mm.max():.2f}; "
            f"{error_mm[is_interior].median():.3f} on the {is_interior.sum()} not at the range's end"
        )
    print(results["binding_limit"].value_counts().to_dict())
    print(f"Search: median {1000 * np.median(seconds):.1f} ms of CPU, at most {1000 * max(seconds):.1f}")


def load_trained_model(family):
    return api.load("panel", ROOT / f"work/panel/trained/{family}/final.npz")


def measure_classifiers():
    """Print the metrics of both families on PANEL_COUNT uniform pairs."""
    models = {family: load_trained_model(family) for family in ("xgb", "xgb_physics")}
    panel = models["xgb"].panel
    designs = sample_designs(panel, PANEL_COUNT, SEED)
    labels = simulate_labels(designs, panel)
    print(pd.crosstab(labels["critical_feature"], labels["formability_class"], margins=True))
    print(labels["governing_limit"].value_counts().to_dict())
    print("Targets: accuracy >= 95%, marginal recall >= 80%, cracked called safe <= 0.5%")
    for family, model in models.items():
        print(family)
        report_classifier(model, designs, labels["formability_class"])
        report_monotonicity(model, designs)


def measure_optimiser():
    """Print the optimiser's errors on the first of the same pairs."""
    model = load_trained_model("xgb_physics")
    designs = sample_designs(model.panel, 4 * OPTIMISED_COUNT, SEED)
    report_optimiser(model, designs, simulate_labels(designs, model.panel))


PARTS = {"classifiers": measure_classifiers, "optimiser": measure_optimiser}


def main(names=tuple(PARTS)):
    for name in names:
        PARTS[name]()


if __name__ == "__main__":
    set_single_threaded()
    main(sys.argv[1:] or PARTS)
