"""A task's stage files as nested runs: pipeline, family, split."""

import re
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from mlflow.data.pandas_dataset import from_pandas
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from formability.files import read_json
from formability.paths import FINAL, get_model_path, get_predictions_path, get_search_results_path
from formability.study.card_text import format_card_markdown
from formability.study.evaluation_file import read_evaluation
from formability.study.model import Model, load_model
from formability.study.spec import TaskSpec
from formability.tracking.git_state import read_git_state
from formability.tracking.identity import get_current_user
from formability.tracking.lookup import get_experiment_name
from formability.tracking.model_files import PlainModelWriter
from formability.tracking.registry_cache import compute_study_key
from formability.tracking.run_log import RunLog
from formability.tracking.store import Store
from formability.tracking.tags import RunTag
from formability.workspace import Workspace

PIPELINE = "pipeline"
# The params that runs are compared by. All others are in the attached params.yaml.
LOGGED_PARAMS = {"tuning", "split", "search", "target", "margin", "friction"}


class StudyRuns:
    """The runs in `store` of the present study of the task `spec` in `workspace`.

    Models are assembled in `temporary_directory`.
    """

    def __init__(
        self, store: Store, spec: TaskSpec[Any], workspace: Workspace, temporary_directory: Path
    ) -> None:
        self._temporary_directory = temporary_directory
        self._writer = PlainModelWriter(spec, temporary_directory / "model")
        self._spec, self._workspace, self.paths = spec, workspace, workspace.get_paths(spec.name)
        self._evaluation = read_evaluation(self.paths)
        self.best_model: Model = load_model(self.paths.best_model)
        self.study_key = compute_study_key(self.paths)
        self._data_path = spec.get_data_path(spec.get_params(workspace.params))
        self.git_state, stamp_path = read_git_state(workspace, self._data_path), workspace.version_stamp_path
        tags = {
            RunTag.TRAINED_ON: self.best_model.card.origin,
            RunTag.DVC_EXPERIMENT: get_experiment_name(),
            "mlflow.user": get_current_user(),
            RunTag.PACKAGE: stamp_path.read_text(encoding="utf-8").strip() if stamp_path.exists() else "",
            "mlflow.source.git.commit": self.git_state.commit,
            "mlflow.source.git.dirty": str(self.git_state.is_dirty).lower(),
            "mlflow.source.name": "dvc repro",
        }
        stated_tags = {key: value for key, value in tags.items() if value}
        self.log = RunLog(store, store.ensure_experiment(spec), self.study_key, stated_tags)

    def publish(self) -> Run:
        """Log whatever the store lacks, and return the pipeline run, which holds the best model."""
        if finished := self.log.find_finished_run(PIPELINE):
            return finished
        card, paths = self.best_model.card, self.paths
        name = f"{self._spec.name}, {card.row_count} rows, {self.study_key[:6]}"
        tags = {
            RunTag.LEVEL: PIPELINE,
            RunTag.BEST_FAMILY: card.family,
            "mlflow.note.content": format_card_markdown(self.best_model),
        }
        with self.log.open_run(PIPELINE, name, None, tags) as run:
            # MLflow lists the newest run first.
            for family, directory in reversed(self._evaluation.get_directories(paths).items()):
                if not self.log.find_finished_run(family):
                    self._log_family(family, directory, run)
            block = self._spec.get_params(self._workspace.params).model_dump(include=LOGGED_PARAMS)
            params = self._log_dataset(run) | dict(pd.json_normalize(block).astype(object).iloc[0])
            self.log.log_values(run, params, {**card.mean_metrics, "skill": card.skill})
            for path in (self._workspace.params_path, paths.metrics, paths.metadata, paths.samples):
                self.log.log_file(run, path)
            self.log.client.log_artifacts(run.info.run_id, str(paths.figures), "figures")
            self.log_best_model(run)
        return run

    def log_best_model(self, run: Run) -> None:
        """Log the best model to the pipeline `run`, unless it has one."""
        self.log.log_model(run, self.paths.best_model, self._writer)

    @cached_property
    def _dataset_input(self) -> DatasetInput:
        samples, card = pd.read_parquet(self.paths.samples), self.best_model.card
        name = f"{self._spec.name}, {card.row_count} rows"
        source = self._data_path or self.paths.samples.relative_to(self._workspace.root).as_posix()
        with warnings.catch_warnings(action="ignore"):  # MLflow warns of integer columns.
            dataset = from_pandas(samples, source, name=name, digest=card.data_hash).to_dict()
        return DatasetInput(Dataset(**dataset), [InputTag("mlflow.data.context", "training")])

    def _log_dataset(self, run: Run) -> dict[str, Any]:
        """Log the samples as the input of `run`, and return the params that describe them."""
        self.log.client.log_inputs(run.info.run_id, [self._dataset_input])
        model = self.best_model
        return {
            "data_hash": model.card.data_hash,
            "rows": model.card.row_count,
            "features": ", ".join(model.feature_names),
            "grouping": model.grouping or "none",
        }

    def _log_family(self, family: str, directory: Path, parent: Run) -> None:
        searches = read_json(get_search_results_path(directory))
        predictions = pd.read_parquet(get_predictions_path(directory))
        predictions["trained_on"] = self.best_model.card.origin
        with self.log.open_run(
            family, family, parent, {RunTag.LEVEL: "family", RunTag.FAMILY: family}
        ) as run:
            for split, metrics in reversed(self._evaluation.split_metrics[family].items()):
                name = f"{family}-{split}"
                if self.log.find_finished_run(name):
                    continue
                tags: dict[str, str] = {RunTag.LEVEL: "split", RunTag.FAMILY: family, RunTag.SPLIT: split}
                with self.log.open_run(name, name, run, tags) as child:
                    params = {"family": family, "split": split, **searches[split]["hyperparameters"]}
                    self.log.log_values(child, params, metrics)
                    self._log_table(child, predictions[predictions["split"] == split], "predictions.csv")
                    self._log_stripped_model(child, get_model_path(directory, split))
            metrics = {}
            for metric, summary in self._evaluation.summaries[family].items():
                metrics |= {metric: summary["mean"], f"{metric}_sd": summary["sd"]}
            if (search_directory := directory / "search").is_dir():
                self.log.client.log_artifacts(run.info.run_id, str(search_directory), "search")
                for name, share in read_json(search_directory / "importances.json").items():
                    metrics[f"importance.{re.sub(r'[^\w.-]', '_', name)}"] = share
            params = {"family": family, **self._log_dataset(run), **searches[FINAL]["hyperparameters"]}
            self.log.log_values(run, params, metrics)
            self._log_table(run, predictions, "predictions.csv")
            if trials := [
                {"split": split, **trial} for split in searches for trial in searches[split]["trials"]
            ]:
                self._log_table(run, pd.DataFrame(trials), "trials.csv")
            for figure in self.paths.figures.glob(f"*-{family}.png"):
                self.log.log_file(run, figure, "figures")

    def _log_stripped_model(self, run: Run, bundle: Path) -> None:
        stripped, compressed = (self._temporary_directory / name for name in ("stripped.npz", bundle.name))
        load_model(bundle).strip_training_rows().save(stripped)
        _compress_archive(stripped, compressed)
        self.log.log_model(run, compressed, self._writer)

    def _log_table(self, run: Run, table: pd.DataFrame, name: str) -> None:
        table.to_csv(self._temporary_directory / name, index=False, lineterminator="\n")
        self.log.log_file(run, self._temporary_directory / name)


def _compress_archive(source: Path, destination: Path) -> None:
    """Copy the bundle `source` to `destination` with compression, which NumPy reads alike."""
    with ZipFile(source) as old, ZipFile(destination, "w", ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
