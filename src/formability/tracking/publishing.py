"""From stage files to runs, a registered version and, if it passed the gates, a new champion."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import Model as MlflowModel

from formability.errors import UserError
from formability.files import compute_digest, write_json
from formability.lifecycle.gate_results import GateDecision, Publication, build_result, read_gate_report
from formability.paths import TaskPaths
from formability.records import encode_record
from formability.study.card_text import format_card_markdown
from formability.study.spec import TaskSpec
from formability.tracking.lookup import MissingArtifactsError, get_experiment_name
from formability.tracking.model_files import write_deployable_model
from formability.tracking.registry import UNKNOWN, Registry, get_registration
from formability.tracking.store import Store
from formability.tracking.study_runs import StudyRuns
from formability.tracking.tags import (
    CHALLENGER,
    CHAMPION,
    FORMAT_VERSION,
    FORMAT_VERSION_TAG,
    REGISTRATION_FILE,
    WORKSPACE_ID_TAG,
    VersionTag,
)
from formability.workspace import Workspace

MAX_DESCRIPTION_LENGTH = 5000  # MLflow's limit
CHAMPION_LOADS = "champion loads"


def publish_study(store: Store, spec: TaskSpec[Any], workspace: Workspace) -> Publication:
    """Publish to `store` the study of the task `spec` in `workspace`. Safe to repeat and to interrupt."""
    with TemporaryDirectory() as temporary_path:
        return _publish_runs(store, spec, workspace, StudyRuns(store, spec, workspace, Path(temporary_path)))


def _publish_runs(store: Store, spec: TaskSpec[Any], workspace: Workspace, runs: StudyRuns) -> Publication:
    registry = Registry(store, spec)
    run = runs.publish()
    if store.database:  # On a server, a running study may be another user's.
        runs.log.close_abandoned_runs()
    publication = Publication(
        model=registry.name,
        study_key=runs.study_key,
        experiment_id=run.info.experiment_id,
        run_id=run.info.run_id,
        version=None,
        decision="experiment",
        why="a DVC experiment is logged, and never registered",
        gates=[],
        champion=None,
        awaits_approval=False,
    )
    if not get_experiment_name():
        with store.set_as_default():
            version = _register_version(registry, runs, run, spec, workspace)
            _complete_model_files(registry, version, runs, spec, workspace)
            registry.record_model_hashes()
            version = _apply_gate_report(registry, version, runs.paths, workspace)
        publication["version"] = int(version.version)
        publication["decision"] = version.tags[VersionTag.DECISION]
        publication["awaits_approval"] = registry.find_pending_version() == int(version.version)
        publication["why"] = version.tags[VersionTag.DECISION_REASON]
        publication["gates"] = json.loads(version.tags[VersionTag.GATE_RESULTS])
    if number := registry.aliases().get(CHAMPION):
        tags, keys = (
            registry.get_version(number).tags,
            (VersionTag.FAMILY, VersionTag.ERROR, VersionTag.TRAINED_ON),
        )
        publication["champion"] = {"version": number} | {key.value: tags.get(key, UNKNOWN) for key in keys}
    return publication


def _register_version(
    registry: Registry, runs: StudyRuns, run: Run, spec: TaskSpec[Any], workspace: Workspace
) -> ModelVersion:
    """Return the version that holds the best model. The same model is never registered twice."""
    model_hash = compute_digest(runs.paths.best_model)
    for version in registry.versions():
        if version.tags.get(VersionTag.MODEL_HASH) == model_hash:
            return version
    if not registry.find_registered_model():
        workspace_id = workspace.params.workspace_id
        owner = {WORKSPACE_ID_TAG: workspace_id} if workspace_id else None
        registry.client.create_registered_model(registry.name, owner, spec.description)
    if not runs.log.find_model_id(run):  # It was deleted in MLflow.
        runs.log_best_model(run)
    model_id, card = runs.log.find_model_id(run), runs.best_model.card
    tags = {
        FORMAT_VERSION_TAG: FORMAT_VERSION,
        VersionTag.MODEL_HASH: model_hash,
        VersionTag.DATA_HASH: card.data_hash,
        VersionTag.STUDY_KEY: runs.study_key,
        VersionTag.COMMIT: runs.git_state.commit,
        VersionTag.DIRTY: str(runs.git_state.is_dirty).lower(),
        VersionTag.FAMILY: card.family,
        VersionTag.TRAINED_ON: card.origin,
        VersionTag.ROW_COUNT: card.row_count,
        VersionTag.ERROR: f"{card.error_metric} {card.mean_metrics[card.error_metric]:.4g}",
    }
    return registry.client.create_model_version(
        registry.name,
        f"models:/{model_id}",
        run.info.run_id,
        {str(key): value for key, value in tags.items()},
        description=format_card_markdown(runs.best_model)[:MAX_DESCRIPTION_LENGTH],
        model_id=model_id,
    )


def _complete_model_files(
    registry: Registry, version: ModelVersion, runs: StudyRuns, spec: TaskSpec[Any], workspace: Workspace
) -> None:
    """Give the model of `version` its code and signature, and last the file that names the version."""
    repository, paths = registry.open_repository(version), runs.paths
    if not {REGISTRATION_FILE, "data"} <= {artifact.path for artifact in repository.list_artifacts()}:
        model_id = str(version.source).removeprefix("models:/")
        metadata = MlflowModel(run_id=version.run_id, model_id=model_id, model_uuid=model_id)
        with write_deployable_model(
            paths.best_model, runs.best_model, paths.samples, spec, workspace.params, metadata
        ) as directory:
            repository.log_artifacts(str(directory))
    with TemporaryDirectory() as temporary_path:
        write_json(path := Path(temporary_path, REGISTRATION_FILE), encode_record(get_registration(version)))
        repository.log_artifact(str(path))


def _apply_gate_report(
    registry: Registry, version: ModelVersion, paths: TaskPaths, workspace: Workspace
) -> ModelVersion:
    """Record the decision on `version`, and promote it if it passed and needs no manual approval.

    A former champion keeps its decision, so that a rollback stands. A rejected version gets a new one when
    the promotion params or the champion change.
    """
    number, champion = int(version.version), registry.aliases().get(CHAMPION)
    config_hash = compute_digest(workspace.params.promotion.model_dump_json(), str(champion))
    was_champion = any(event["version"] == number for event in registry.history())
    recorded_hash = version.tags.get(VersionTag.GATE_CONFIG_HASH)
    if recorded_hash and (was_champion or recorded_hash == config_hash):
        return version

    def set_tag(key: VersionTag, value: str) -> None:
        registry.client.set_model_version_tag(registry.name, version.version, key.value, value)

    # A champion without the hash was promoted by an interrupted publish or by a user; that decision stands.
    if not (was_champion and VersionTag.DECISION in version.tags):
        if champion != number:
            registry.client.set_registered_model_alias(registry.name, CHALLENGER, version.version)
        decision = _read_decision(registry, version, paths)
        set_tag(VersionTag.GATE_RESULTS, json.dumps(decision.gates))
        set_tag(VersionTag.DECISION_REASON, decision.reason)
        set_tag(VersionTag.DECISION, "passed" if decision.passed else "rejected")
        version = registry.get_version(number)
    may_promote = not was_champion and workspace.params.promotion.approval == "automatic"
    if version.tags[VersionTag.DECISION] == "passed" and (champion == number or may_promote):
        history = registry.history()
        if not history or history[-1]["version"] != number or history[-1]["when"] == UNKNOWN:
            registry.set_champion(number, version.tags[VersionTag.DECISION_REASON])
        else:
            registry.clear_challenger(number)
    # The champion's files may be restored, and then the next run must compare the two.
    if all(gate["name"] != CHAMPION_LOADS for gate in json.loads(version.tags[VersionTag.GATE_RESULTS])):
        set_tag(VersionTag.GATE_CONFIG_HASH, config_hash)
    return registry.get_version(number)


def _read_decision(registry: Registry, version: ModelVersion, paths: TaskPaths) -> GateDecision:
    """Return the gate stage's decision on `version`, if it was made against the present champion."""
    model_hash = version.tags[VersionTag.MODEL_HASH]
    if replaced_number := registry.find_replaced_version(model_hash):
        message = (
            f"it is the same model as version {replaced_number}, which was replaced as champion. To restore "
            "it, use `formability models promote`"
        )
        return GateDecision([build_result("rollback stands", False, message)])
    champion_hash = None
    if champion := registry.aliases().get(CHAMPION):
        try:
            with registry.download_bundle(registry.get_version(champion)) as path:
                champion_hash = compute_digest(path)
        except MissingArtifactsError:
            message = (
                f"the files of the champion, version {champion}, are lost, so it cannot be compared. Check "
                "this version, and use `formability models promote` with a --reason"
            )
            own_gates = read_gate_report(paths).gates if paths.gate_report.exists() else []
            return GateDecision([*own_gates, build_result(CHAMPION_LOADS, False, message)])
    report = read_gate_report(paths) if paths.gate_report.exists() else None
    if report is None or (report.model_hash, report.champion_hash) != (model_hash, champion_hash):
        raise UserError(
            f"the champion or the best model of {registry.name} changed after the gates were evaluated. "
            "Run `dvc repro` again; nothing needs retraining."
        )
    return GateDecision(report.gates)
