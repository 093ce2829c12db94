"""Idempotent logging of a study's runs: an interrupted call is completed by the next."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlflow.entities import LoggedModelOutput, Metric, Param, Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from formability.tracking.model_files import PlainModelWriter
from formability.tracking.store import Store
from formability.tracking.tags import FORMAT_VERSION, FORMAT_VERSION_TAG, RunTag

MODEL_NAME = "model"
MAX_PARAM_LENGTH = 6000  # MLflow's limit


class RunLog:
    """The runs with `study_key` in the experiment `experiment_id` of `store`. Each gets `tags`."""

    def __init__(self, store: Store, experiment_id: str, study_key: str, tags: Mapping[str, str]) -> None:
        self.client, self._store_uri, self._experiment_id = store.client, store.uri, experiment_id
        self._tags = {**tags, RunTag.STUDY_KEY: study_key, FORMAT_VERSION_TAG: str(FORMAT_VERSION)}
        runs = self._search_runs(f"tags.{RunTag.STUDY_KEY} = '{study_key}'")
        self._runs = {run.data.tags[RunTag.RUN_KEY]: run for run in runs}
        self._resumed_ids = {run.info.run_id for run in runs}

    def _search_runs(self, condition: str) -> list[Run]:
        return self.client.search_runs([self._experiment_id], condition, max_results=50_000)

    def find_finished_run(self, run_key: str) -> Run | None:
        """Return the run with `run_key`, if it is finished and its artifacts have not been lost."""
        run = self._runs.get(run_key)
        is_finished = run and run.info.status == "FINISHED"
        return run if run and is_finished and self.client.list_artifacts(run.info.run_id) else None

    @contextmanager
    def open_run(self, run_key: str, name: str, parent: Run | None, tags: Mapping[str, str]) -> Iterator[Run]:
        """Yield the interrupted run with `run_key`, or a new one with `name` and `tags` under `parent`.

        It is marked finished only when the block ends.
        """
        if run_key not in self._runs:
            nesting = {"mlflow.parentRunId": parent.info.run_id} if parent else {}
            all_tags = {**self._tags, **nesting, **tags, RunTag.RUN_KEY: run_key}
            self._runs[run_key] = self.client.create_run(
                self._experiment_id, tags={str(key): value for key, value in all_tags.items()}, run_name=name
            )
        yield self._runs[run_key]
        self.client.set_terminated(self._runs[run_key].info.run_id)

    def log_values(self, run: Run, params: Mapping[str, Any], metrics: Mapping[str, float]) -> None:
        """Log `params` and `metrics` to `run`."""
        # With the run's start time as timestamp, logging a metric again adds no row.
        self.client.log_batch(
            run.info.run_id,
            [Metric(key, value, run.info.start_time, 0) for key, value in metrics.items()],
            [
                Param(key, str(value)[:MAX_PARAM_LENGTH])
                for key, value in params.items()
                if key not in run.data.params
            ],
        )

    def log_file(self, run: Run, path: Path, directory: str | None = None) -> None:
        """Log the file at `path` to `run`, under `directory`. MLflow's client would first fetch the run."""
        get_artifact_repository(run.info.artifact_uri, self._store_uri).log_artifact(str(path), directory)

    def find_model_id(self, run: Run) -> str | None:
        """Return the id of the complete model of `run`, and delete an incomplete one."""
        condition = f"source_run_id = '{run.info.run_id}'"
        for model in self.client.search_logged_models([self._experiment_id], condition):
            if model.status == "READY":
                return model.model_id
            self.client.delete_logged_model(model.model_id)
        return None

    def log_model(self, run: Run, bundle: Path, writer: PlainModelWriter) -> None:
        """Log `bundle` to `run` through `writer`, unless the run has a model with its files."""
        run_id = run.info.run_id
        if model_id := run_id in self._resumed_ids and self.find_model_id(run):
            if not self.client.list_logged_model_artifacts(model_id):
                self.client.log_model_artifacts(model_id, str(writer.write(bundle, run_id, model_id)))
            return
        tags = {"run": run.info.run_name}
        logged = self.client.create_logged_model(self._experiment_id, MODEL_NAME, run_id, tags)
        model_id, repository = (
            logged.model_id,
            get_artifact_repository(logged.artifact_location, self._store_uri),
        )
        repository.log_artifacts(str(writer.write(bundle, run_id, model_id)))
        self.client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
        self.client.finalize_logged_model(model_id, "READY")

    def close_abandoned_runs(self) -> None:
        """Mark as killed the runs that an interrupted publish of another study left running."""
        for run in self._search_runs(f"attributes.status = 'RUNNING' AND tags.{RunTag.STUDY_KEY} != ''"):
            self.client.set_terminated(run.info.run_id, "KILLED")
