"""A small plant's workspace, and the steps that retrain it in this process."""

import json
from pathlib import Path

from formability.edge.demo import generate_demo_table
from tests.workspaces import create_edge_workspace, run_stages

ALL = generate_demo_table(260, seed=1).drop(columns="data_origin")
FIRST = ALL[:200]
UNTUNED = {"edge.tuning": "none", "edge.families": {"svr": {}}, "edge.candidates": ["svr"]}


def create_plant(root, table=FIRST, **params):
    """Create a workspace at `root` for `table` and the edge `params`, and run it up to the gates."""
    create_edge_workspace(root, table, UNTUNED, **params)
    run_stages(root, prefix=("check", "edge"))
    return root


def retrain(table=None, root=None):
    """Train the workspace `root` on `table`, or only publish it; return the publication."""
    root = root or Path.cwd()
    if table is not None:
        table.to_csv(root / "data/edge/lab.csv", index=False)
    run_stages(root, prefix=("gate", "publish", *(["check", "edge"] if table is not None else [])))
    return json.loads((root / "reports/edge/publication.json").read_text(encoding="utf-8"))


def get_failed_gates(publication):
    return {gate["name"] for gate in publication["gates"] if not gate["passed"]}
