"""A study's result as text: the model, its errors, the registry's decision, and when to trust it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from formability.files import read_json
from formability.lifecycle.gate_results import Publication
from formability.paths import TaskPaths, get_predictions_path
from formability.records import decode_record
from formability.reporting.terms import describe_ratio_errors, get_family_name
from formability.study.evaluation_file import Evaluation, read_evaluation
from formability.study.metadata import DatasetMetadata
from formability.study.origins import SYNTHETIC
from formability.study.spec import TaskSpec
from formability.workspace import Workspace

LINE_WIDTH = 100


@dataclass(frozen=True)
class Findings:
    """The stage files of one task, with each statement of the report as a property."""

    spec: TaskSpec[Any]
    paths: TaskPaths
    metadata: DatasetMetadata
    evaluation: Evaluation
    publication: Publication
    ratio_errors: str = ""  # In points of HER, if the target is a fracture strain

    @property
    def model(self) -> str:
        """The best family, its data's origin, and the families that tie with it."""
        family, tied = self.evaluation.best_family, self.evaluation.tied_families
        return f"{get_family_name(family)} ({family}), trained on {self.metadata.origin}." + (
            f" Its error cannot be told from that of {', '.join(tied)}." if tied else ""
        )

    @property
    def error(self) -> str:
        """The best family's mean test errors."""
        summaries = self.evaluation.summaries[self.evaluation.best_family]
        means = {name: summary["mean"] for name, summary in summaries.items()}
        return self.spec.describe_errors(means, self.evaluation.constant_error, self.metadata.target_unit)

    @property
    def headlines(self) -> dict[str, str]:
        """The error in points of HER if there is one, the test errors and the model, by label."""
        facts = {"HER": self.ratio_errors, "Error": self.error, "Model": self.model}
        return {label: text for label, text in facts.items() if text}

    @property
    def decision(self) -> str:
        """The gate decision, and the current champion."""
        publication, champion = self.publication, self.publication["champion"]
        name, reason = f"Version {publication['version']} of {publication['model']}", publication["why"]
        if champion and champion["version"] == publication["version"]:
            prefix = (
                "It passed" if publication["decision"] == "passed" else "It was promoted by hand, despite"
            )
            return f"{name} is the champion. {prefix}: {reason}."
        approval = f"`formability models promote {publication['model']}`"
        outcome = {
            "experiment": "This is a DVC experiment: logged, and not registered.",
            "passed": f"{name} passed the gates, and awaits approval: {approval}."
            if publication.get("awaits_approval")
            else f"{name} passed the gates, and is no longer the champion.",
            "rejected": f"{name} was not promoted: {reason}.",
        }[publication["decision"]]
        if not champion:
            return f"{outcome} There is no champion."
        return outcome + " The champion is version {version} ({family}, {error}, {trained_on}).".format(
            **champion
        )

    @property
    def trust(self) -> str:
        """The conditions under which the model may be used."""
        if self.metadata.origin != SYNTHETIC and self.publication["decision"] != "passed":
            if self.publication["decision"] == "experiment":
                return "No: an experiment is not evaluated by the gates."
            return "No: this model has not passed the gates."
        return self.spec.trust_notes.get(self.metadata.origin, self.spec.scope)


def read_findings(spec: TaskSpec[Any], workspace: Workspace) -> Findings:
    """Read the findings on the task `spec` from `workspace`."""
    paths = workspace.get_paths(spec.name)
    stored_metadata, evaluation, ratio_errors = read_json(paths.metadata), read_evaluation(paths), ""
    if stored_metadata.get("schema", {}).get("target", {}).get("quantity") == "fracture_strain":
        predictions = pd.read_parquet(
            get_predictions_path(evaluation.get_directories(paths)[evaluation.best_family])
        )
        ratio_errors = describe_ratio_errors(predictions)
    metadata = decode_record(DatasetMetadata, stored_metadata)
    return Findings(spec, paths, metadata, evaluation, read_json(paths.publication), ratio_errors)


def format_summary(all_findings: Sequence[Findings], report_path: Path) -> str:
    """Return `all_findings` as text for the terminal, ending with a pointer to `report_path`."""
    lines = []
    for findings in all_findings:
        lines += ["", findings.spec.title]
        facts = findings.headlines | {"Registry": findings.decision, "Trust": findings.trust}
        lines += [
            textwrap.fill(text, LINE_WIDTH, initial_indent=f"  {name:<10}", subsequent_indent=" " * 12)
            for name, text in facts.items()
        ]
    next_step = f"Next: open {report_path.as_posix()}, or run `formability app` or `formability ui`."
    return "\n".join([*lines, "", next_step])
