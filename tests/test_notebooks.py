import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.workspaces import build_environment

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


@pytest.mark.parametrize(
    ("name", "expected_output"),
    [("edge_paper", "image/png"), ("panel_to_optimum", "screw: "), ("your_own_data", "demo: run")],
)
def test_a_notebook_runs_to_its_result(workspace, name, expected_output):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600).execute(
        cwd=workspace, env=build_environment(TMPDIR=str(workspace.parent))
    )
    assert expected_output in str([cell.get("outputs") for cell in notebook.cells])


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_imports_the_public_api_only(path):
    code = "\n".join(
        cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"
    )
    imports = set(re.findall(r"^(?:from|import) formability.*", code, re.MULTILINE))
    assert imports and imports <= {
        "from formability import api",
        "from formability.estimators import Regressor",
    }
