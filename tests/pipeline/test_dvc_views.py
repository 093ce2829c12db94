"""The plot tables, and the upgrade of what DVC shows and ignores."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from formability.pipeline.dvc_sections import build_sections, update_sections
from formability.pipeline.repository import GITIGNORE, MLPROJECT, OUTDATED_MLPROJECT, update_repository_files
from formability.study.plot_data import build_confusion_table, build_roc_table
from formability.study.roc import compute_roc_curve
from formability.study.spec import get_task_spec, list_task_specs
from formability.yaml_files import format_yaml, parse_yaml, read_yaml

STORED = Path(__file__).parents[1] / "stored"


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_roc_curve_equals_that_of_scikit_learn(rows):
    is_member, scores = map(np.array, zip(*rows, (True, 2), (False, 3), strict=True))
    expected = roc_curve(is_member, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(compute_roc_curve(is_member, scores), expected)


def test_plot_tables_keep_the_roc_area_and_count_each_row_once():
    rng = np.random.default_rng(0)
    is_safe = rng.random(2000) < 0.7
    scores = is_safe + rng.normal(0, 0.6, len(is_safe))
    classes = np.where(is_safe, "safe", "cracked")
    predictions = pd.DataFrame({"true": classes, "p_safe": scores, "p_marginal": 0.0, "p_cracked": -scores})
    roc = build_roc_table(predictions)
    area = np.trapezoid(roc["safe"], roc["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(is_safe, scores), abs=0.002) and roc["marginal"].isna().all()
    repeated = predictions.assign(row=np.arange(2000) % 500, formability_class="safe")
    assert build_confusion_table(repeated)["actual"].tolist() == classes[:500].tolist()


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_pipeline_gains_the_sections_and_keeps_its_own_entries(version):
    pipeline = read_yaml(STORED / f"format-{version}-dvc.yaml", keep_layout=True)
    own_plot = {"reports/edge/plots/parity.csv": {"x": "predicted", "y": "actual"}}
    pipeline["plots"].append(own_plot)
    expected = build_sections([*list_task_specs(), get_task_spec("part_cup")])
    assert update_sections(pipeline, expected) and not update_sections(pipeline, expected)
    written = parse_yaml(format_yaml(pipeline))
    assert own_plot in written["plots"] and len(written["plots"]) == len(expected["plots"])
    assert list(written["artifacts"]) == ["edge-fracture", "panel-formability", "part-cup"]


def test_old_repository_files_gain_the_rules_and_keep_the_users_own(tmp_path):
    old_rules = "/work/\r\n# Prüfung\r\n*.bak".encode("cp1252")
    (tmp_path / ".gitignore").write_bytes(old_rules)
    (tmp_path / "MLproject").write_text(OUTDATED_MLPROJECT, encoding="utf-8", newline="\r\n")
    update_repository_files(tmp_path)
    assert (tmp_path / "MLproject").read_text(encoding="utf-8") == MLPROJECT
    (tmp_path / "MLproject").write_text("name: own\n", encoding="utf-8")
    update_repository_files(tmp_path)
    assert (tmp_path / "MLproject").read_text(encoding="utf-8") == "name: own\n"
    assert (tmp_path / ".gitignore").read_bytes() == old_rules + GITIGNORE.removeprefix("/work/").encode()
