"""The example bracket from `init --part` to a champion, and that champion on fresh simulations."""

from contextlib import chdir

import numpy as np
import pandas as pd

from benchmarks.measure import ROOT, create_temporary_directory, format_proportion, measure_command
from formability import api
from formability.materials.formability_classes import CLASSES
from formability.part.sampling import draw_uniform_inputs
from tests.workspaces import edit_params

PART_PATH = ROOT / "data/parts/bracket/part.yaml"
FRESH_COUNT, FRESH_SEED = 100, 2027
MEASURED_HER_PCT = 120  # Clears the hole, so that the verdict is that on splitting


def report_fresh_coils(root):
    """Print the classes and verdicts of fresh coils in the workspace `root`, against their simulations."""
    with chdir(root):
        model = api.load("part_bracket")
        coils = draw_uniform_inputs(model.part.bounds, FRESH_COUNT, FRESH_SEED)
        results = api.classify(coils, part="bracket", verify=True)
        true, predicted = results["simulated_class"], results["formability_class"]
        print(pd.crosstab(true, predicted))
        errors = results["estimated_usage"] - results["simulated_usage"]
        print(f"Usage error: mean absolute {errors.abs().mean():.3f}, lowest {errors.min():+.3f}")
        print("Cracked called safe:", format_proportion(predicted[true == "cracked"] == "safe"))
        lower_n = api.classify(
            coils.assign(n_value=np.maximum(coils["n_value"] - 0.01, 0.16)), part="bracket"
        )
        codes = [pd.Categorical(each["formability_class"], CLASSES).codes for each in (results, lower_n)]
        print("Improved by an n that is 0.01 lower:", format_proportion(codes[1] < codes[0]))
        tested = coils.assign(**{"HER (%)": MEASURED_HER_PCT, "edge_condition": "punched"})
        for limit in (0, 20):
            edit_params(root, {"screen.max_part_simulations": limit})
            verdicts = api.screen(tested, pd.DataFrame({"part_file": [str(PART_PATH)]}))
            print(f"screen, at most {limit} simulations:", verdicts["split_basis"].value_counts().to_dict())
            for name in CLASSES:
                print(
                    f"  {name} coils that run:", format_proportion(verdicts["verdict"][true == name] == "run")
                )


def main():
    with create_temporary_directory() as root:
        print("init:", measure_command(root, "formability", "init", ".", "--part", PART_PATH))
        print("dvc repro:", measure_command(root, "dvc", "repro"))
        report_fresh_coils(root)
