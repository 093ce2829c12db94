"""One task's registered model: its versions, its aliases and the history of its champion."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from formability.errors import UserError
from formability.study.card import Registration
from formability.study.lineage import attach_registration
from formability.study.model import load_model
from formability.study.origins import can_replace
from formability.study.spec import TaskSpec
from formability.tracking.identity import get_current_user
from formability.tracking.lookup import MissingArtifactsError, MissingVersionError
from formability.tracking.store import Store, acquire_store_lock
from formability.tracking.store_backup import restore_artifacts
from formability.tracking.tags import (
    CHALLENGER,
    CHAMPION,
    FORMAT_VERSION,
    FORMAT_VERSION_TAG,
    HISTORY_PREFIX,
    MODEL_HASH_PREFIX,
    HistoryEvent,
    VersionTag,
)

UNKNOWN = "unknown"
MAX_REASON_LENGTH = 1000


def get_registration(version: ModelVersion) -> Registration:
    """Return the name, number and run of `version`."""
    return Registration(version.name, str(version.version), version.run_id or "")


class Registry:
    """The registered model of the task `spec` in `store`: the workspace's, or the one called `name`."""

    def __init__(self, store: Store, spec: TaskSpec[Any], name: str | None = None) -> None:
        self.client, self._store = store.client, store
        self.name = name or spec.model_name + store.get_name_suffix(spec)

    def find_registered_model(self) -> RegisteredModel | None:
        """Return the registered model, or None before its first version."""
        try:
            return self.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None

    def versions(self) -> list[ModelVersion]:
        """Return the versions that have not been deleted, oldest first."""
        versions = self.client.search_model_versions(f"name = '{self.name}'")
        return sorted(versions, key=lambda version: int(version.version))

    def aliases(self) -> dict[str, int]:
        """Return each alias's version number."""
        model = self.find_registered_model()
        return {alias: int(number) for alias, number in model.aliases.items()} if model else {}

    def history(self) -> list[HistoryEvent]:
        """Return every change of champion, oldest first. The last may be an alias moved in MLflow itself."""
        tags = self._get_model_tags()
        events = [json.loads(tags[key]) for key in sorted(tags) if key.startswith(HISTORY_PREFIX)]
        champion = self.aliases().get(CHAMPION)
        if champion and (not events or events[-1]["version"] != champion):
            reason = "the alias was moved in MLflow"
            events.append(
                HistoryEvent(action="promote", version=champion, who=UNKNOWN, when=UNKNOWN, why=reason)
            )
        return events

    def get_version(self, reference: str | int) -> ModelVersion:
        """Return the version whose number or alias is `reference`."""
        versions, aliases = {int(version.version): version for version in self.versions()}, self.aliases()
        text = str(reference).removeprefix("@")
        number = aliases.get(text) or (int(text) if text.isdecimal() else None)
        if number in versions:
            if (format_version := int(versions[number].tags.get(FORMAT_VERSION_TAG, 1))) > FORMAT_VERSION:
                raise UserError(
                    f"version {number} of {self.name} has format {format_version}, and this release reads up "
                    f"to {FORMAT_VERSION}. Upgrade formability."
                )
            return versions[number]
        if not versions:
            message = f"{self.name} has no versions yet. Run `dvc repro` in a workspace that has this task."
        elif text == CHAMPION and (pending := self.find_pending_version()):
            message = (
                f"{self.name} has no champion. Version {pending} passed the gates, and awaits approval: "
                f"`formability models promote {self.name} {pending}`."
            )
        elif text == CHAMPION:
            message = f"{self.name} has no champion. `formability models list` gives each version's decision."
        else:
            choices = ", ".join([*aliases, *map(str, versions)])
            message = (
                f'"{reference}" is not a file, nor a version or alias of {self.name}. Choose from {choices}.'
            )
        raise MissingVersionError(message)

    def find_pending_version(self) -> int | None:
        """Return the number of the challenger if it passed the gates and awaits manual approval."""
        number = self.aliases().get(CHALLENGER)
        has_passed = number and self.get_version(number).tags.get(VersionTag.DECISION) == "passed"
        return number if has_passed and all(event["version"] != number for event in self.history()) else None

    def open_repository(self, version: ModelVersion) -> ArtifactRepository:
        """Return the repository of the model files of `version`."""
        location = self.client.get_model_version_download_uri(self.name, version.version)
        return get_artifact_repository(location, self._store.uri)

    def download_run_files(self, version: ModelVersion, names: Sequence[str], directory: Path) -> list[str]:
        """Copy to `directory` those of the files `names` that the run of `version` has, and return them."""
        run_id = version.run_id or ""
        stored_names = (
            [x.path for x in self.client.list_artifacts(run_id) if x.path in names] if run_id else []
        )
        for name in stored_names:
            self.client.download_artifacts(run_id, name, str(directory))
        return stored_names

    @contextmanager
    def download_bundle(self, version: ModelVersion) -> Iterator[Path]:
        """Yield a temporary copy of the bundle of `version`."""
        repository = self.open_repository(version)

        def find_bundle() -> str | None:
            return next((x.path for x in repository.list_artifacts("data") if x.path.endswith(".npz")), None)

        if not (bundle := find_bundle()) and self._store.database and self._store.is_own:
            restore_artifacts(self._store.database)
            bundle = find_bundle()
        if not bundle:
            raise MissingArtifactsError(
                f"the files of version {version.version} of {self.name} are lost. Restore mlruns/ from a "
                "backup, or run `dvc repro`, which stores the workspace's present model again."
            )
        with tempfile.TemporaryDirectory() as temporary_path:
            yield Path(repository.download_artifacts(bundle, temporary_path))

    def load(self, version: ModelVersion) -> Any:
        """Return the model of `version`, with its registration on its card."""
        with self.download_bundle(version) as path:
            return attach_registration(load_model(path), get_registration(version))

    def export(self, reference: str | int, output: Path, keep_training_rows: bool = False) -> int:
        """Write the version `reference` to `output`, and return its number.

        The bundle holds no ids and no per-row results, unless `keep_training_rows` is set.
        """
        if (output.exists() and not is_zipfile(output)) or output.suffix.lower() == ".xlsx":
            raise UserError(
                f"{output} is not a bundle, and is not overwritten. Choose a name such as model.npz."
            )
        version = self.get_version(reference)
        model = self.load(version)
        (model if keep_training_rows else model.strip_training_rows()).save(output)
        return int(version.version)

    def record_model_hashes(self) -> None:
        """Copy each version's model hash to the registered model, where it survives a deletion."""
        model_tags = self._get_model_tags()
        for version in self.versions():
            key = f"{MODEL_HASH_PREFIX}{version.version}"
            if key not in model_tags and VersionTag.MODEL_HASH in version.tags:
                self.client.set_registered_model_tag(self.name, key, version.tags[VersionTag.MODEL_HASH])

    def find_replaced_version(self, model_hash: str) -> int | None:
        """Return the version with `model_hash`, deleted or not, that was last replaced as champion.

        None if there is none, or if that model was made champion again afterwards.
        """
        tags, numbers = self._get_model_tags(), [event["version"] for event in self.history()]
        matches = [number for number in numbers if tags.get(f"{MODEL_HASH_PREFIX}{number}") == model_hash]
        return matches[-1] if matches and matches[-1] != numbers[-1] else None

    def set_champion(self, number: int, reason: str, action: str = "promote") -> None:
        """Give version `number` the champion alias, and add `action` and `reason` to the history."""
        self.record_model_hashes()
        now = datetime.now(UTC).isoformat(timespec="seconds")
        event = HistoryEvent(
            action=action, version=number, who=get_current_user(), when=now, why=reason[:MAX_REASON_LENGTH]
        )
        # An interrupted promotion of this version looks like an alias moved in MLflow; this completes it.
        earlier = [past for past in self.history() if (past["version"], past["when"]) != (number, UNKNOWN)]
        self.client.set_registered_model_alias(self.name, CHAMPION, str(number))
        for index, entry in list(enumerate([*earlier, event], 1))[-2:]:
            self.client.set_registered_model_tag(self.name, f"{HISTORY_PREFIX}{index:04d}", json.dumps(entry))
        self.clear_challenger(number)

    def clear_challenger(self, number: int) -> None:
        """Remove the challenger alias if version `number` has it."""
        if self.aliases().get(CHALLENGER) == number:
            self.client.delete_registered_model_alias(self.name, CHALLENGER)

    def promote(self, reference: str | int = CHALLENGER, reason: str | None = None) -> int:
        """Make the version `reference` the champion, and return its number.

        One that failed the gates needs a `reason`.
        """
        with acquire_store_lock(self._store.workspace):
            version, champion = self.get_version(reference), self.aliases().get(CHAMPION)
            number = int(version.version)
            if number == champion:
                raise UserError(f"version {champion} is the champion of {self.name} already.")
            origin = self.load(version).card.origin
            # The champion's own files may be lost.
            if champion and not can_replace(origin, self._get_origin(self.get_version(champion))):
                raise UserError(
                    f"version {number} was trained on {origin}, and never replaces a champion trained on "
                    "your own."
                )
            if not reason and version.tags.get(VersionTag.DECISION) != "passed":
                raise UserError(
                    f"version {number} did not pass the gates: "
                    f"{version.tags.get(VersionTag.DECISION_REASON, 'they were never evaluated')}\n"
                    "To promote it regardless, give a --reason."
                )
            self.set_champion(number, reason or "approved after it passed the gates")
            return number

    def rollback(self, reason: str | None = None) -> int:
        """Restore the champion before this one, record `reason`, and return its number."""
        with acquire_store_lock(self._store.workspace):
            stack: list[int] = []
            for event in self.history():
                if event["action"] == "rollback" and event["version"] in stack:
                    while stack.pop() != event["version"]:
                        pass
                stack.append(event["version"])
            existing = {int(version.version) for version in self.versions()} - {self.aliases().get(CHAMPION)}
            earlier = [number for number in stack if number in existing]
            if not earlier:
                raise UserError(
                    f"{self.name} has no earlier champion to go back to. "
                    "`formability models list` shows its versions."
                )
            self.load(self.get_version(earlier[-1]))  # Raises if its files are lost.
            self.set_champion(earlier[-1], reason or "by hand", "rollback")
            return earlier[-1]

    def _get_origin(self, version: ModelVersion) -> str:
        return version.tags.get(VersionTag.TRAINED_ON) or self.load(version).card.origin

    def _get_model_tags(self) -> dict[str, str]:
        model = self.find_registered_model()
        return model.tags if model else {}
