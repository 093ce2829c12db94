"""The `gate` stage. It reads the champion from the store, and writes nothing there."""

from collections.abc import Sequence
from typing import Any

from formability.files import compute_digest, write_json
from formability.lifecycle.gate_results import GateReport, read_gate_report
from formability.records import encode_record
from formability.study.model import load_model
from formability.study.spec import TaskSpec
from formability.tracking.lookup import MissingArtifactsError, find_champion, get_experiment_name
from formability.workspace import Workspace


def run_gate_stage(specs: Sequence[TaskSpec[Any]], workspace: Workspace) -> None:
    """Evaluate the gates for the best model of each task of `specs` in `workspace`."""
    model_hashes = {spec.name: compute_digest(workspace.get_paths(spec.name).best_model) for spec in specs}
    if not get_experiment_name():  # A DVC experiment is never registered.
        for spec in specs:
            _update_gate_report(spec, workspace, model_hashes[spec.name])
    write_json(workspace.gate_stamp_path, model_hashes)


def _update_gate_report(spec: TaskSpec[Any], workspace: Workspace, model_hash: str) -> None:
    paths, promotion = workspace.get_paths(spec.name), workspace.params.promotion
    try:
        champion, champion_hash = find_champion(workspace, spec) or (None, None)
    except MissingArtifactsError:  # `publish` stores it again, or rejects its challenger.
        champion, champion_hash = None, None
    input_hash = compute_digest(
        model_hash, champion_hash or "", promotion.model_dump_json(), workspace.version_stamp_path
    )
    if paths.gate_report.exists() and read_gate_report(paths).input_hash == input_hash:
        return
    champion = None if champion_hash == model_hash else champion

    from formability.lifecycle.gates import evaluate_gates
    from formability.study.outer_splits import read_splits

    task, seed = spec.open_task(workspace).load_split_data(), spec.get_params(workspace.params).split.seed
    challenger = load_model(paths.best_model)
    decision = evaluate_gates(task, read_splits(paths.splits), challenger, champion, promotion, seed)
    report = GateReport(input_hash, model_hash, champion_hash, decision.gates)
    write_json(paths.gate_report, encode_record(report))
