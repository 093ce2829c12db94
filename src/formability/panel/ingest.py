"""The panel task's samples: labelled from the simulations, or read from the plant's own results."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from formability.config.panel import PanelParams
from formability.panel.own_table import read_panel_results
from formability.panel.samples import build_own_samples, build_simulated_samples
from formability.panel.spec import get_designs_path, get_strokes_path
from formability.panel.strokes import load_strokes
from formability.study.metadata import write_samples
from formability.study.spec import TaskSpec
from formability.workspace import Workspace


def run_ingest_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Write the panel samples and metadata of `workspace`."""
    params, paths = workspace.params.panel, workspace.get_paths(spec.name)
    if data_path := spec.get_data_path(params):
        results = read_panel_results(workspace.root / data_path, params, params.margin)
        write_samples(*build_own_samples(results, params.margin), paths)
    else:
        designs, strokes = pd.read_csv(get_designs_path(paths)), load_strokes(get_strokes_path(paths))
        write_samples(*build_simulated_samples(designs, strokes, params), paths)


def check_own_results(
    path: Path, params: PanelParams, prompt_thickness: Callable[[], object]
) -> tuple[PanelParams, list[str]]:
    """Read the forming results at `path`; return `params` with the families that they support, and notes."""
    results = read_panel_results(path, params, params.margin)
    # `xgb_physics` needs a usage column.
    families = list(params.families) if "usage" in results.frame else ["xgb"]
    update = {"families": {name: {} for name in families}, "candidates": families}
    summary = f"{len(results.frame)} rows: the class from {', '.join(results.inputs)}."
    return params.model_copy(update=update), [summary, *results.notes]
