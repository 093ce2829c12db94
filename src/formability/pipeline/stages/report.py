"""The `report` stage."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from formability.errors import UserError
from formability.files import write_atomically, write_text
from formability.reporting.findings import Findings, format_summary, read_findings
from formability.reporting.report import render_report
from formability.study.spec import TaskSpec
from formability.tracking.tags import CHAMPION
from formability.workspace import Workspace

CHAMPION_NOTE = (
    "model.npz is the registry's champion at the last `dvc repro`. It is absent if there was none.\n"
)


def run_report_stage(specs: Sequence[TaskSpec[Any]], workspace: Workspace) -> None:
    """Write the HTML report on the tasks `specs` in `workspace`, print its summary; copy the champions."""
    findings = [read_findings(spec, workspace) for spec in specs]
    for task_findings in findings:
        _copy_champion(task_findings, workspace)
    write_text(workspace.report_path, render_report(findings))
    print(format_summary(findings, workspace.report_path.relative_to(workspace.root)))


def _copy_champion(findings: Findings, workspace: Workspace) -> None:
    destination, publication = findings.paths.champion_bundle, findings.publication
    write_text(destination.with_name("README.txt"), CHAMPION_NOTE)
    if publication["champion"] and publication["champion"]["version"] == publication["version"]:
        with write_atomically(destination) as temporary_path:  # The usual case needs no model to be loaded.
            shutil.copyfile(findings.paths.best_model, temporary_path)
        return
    from formability.tracking.lookup import load_registered_model

    try:
        champion = load_registered_model(workspace.original, findings.spec, CHAMPION)
    except UserError:  # There is none, or its files are lost, which `publish` has reported.
        destination.unlink(missing_ok=True)
    else:
        # Without its run id, which would make dvc.lock differ between the clones of a workspace.
        replace(champion, card=replace(champion.card, registration=None)).save(destination)
