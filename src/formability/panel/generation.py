"""The `sample` and `simulate` stages, which generate the panel task's data."""

from typing import Any

import pandas as pd

from formability.files import write_text
from formability.panel.labels import check_curve_applies
from formability.panel.sampling import repeat_at_other_depths, sample_designs
from formability.panel.spec import get_designs_path, get_strokes_path
from formability.panel.strokes import save_strokes, simulate_designs
from formability.study.spec import TaskSpec
from formability.workspace import Workspace


def run_sample_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Draw `panel.sample.count` designs uniformly from the design space of `workspace`, and write them."""
    params = workspace.params.panel
    check_curve_applies(params, params)
    designs = sample_designs(params, params.sample.count, params.sample.seed)
    designs = repeat_at_other_depths(designs, params, params.sample.depth_count, params.sample.seed)
    path = get_designs_path(workspace.get_paths(spec.name))
    write_text(path, designs.to_csv(index=False, lineterminator="\n"))


def run_simulate_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Simulate the sampled designs of `workspace` that its cache lacks, and write all strain histories."""
    params, paths = workspace.params, workspace.get_paths(spec.name)
    check_curve_applies(params.panel, params.panel)
    designs, cache_path = pd.read_csv(get_designs_path(paths)), workspace.original.simulation_cache_path
    strokes = simulate_designs(designs, params.panel, params.compute, cache_path, "Simulating")
    save_strokes(strokes, get_strokes_path(paths))
