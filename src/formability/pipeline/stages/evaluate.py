"""The `evaluate` stage."""

from dataclasses import replace
from typing import Any

import pandas as pd

from formability.files import compute_digest, write_json
from formability.paths import FINAL, get_model_path, get_predictions_path
from formability.pipeline.dvc_sections import list_plot_names, select_summary_metrics
from formability.records import encode_record
from formability.study.card_text import build_card_sections
from formability.study.evaluation import add_evaluation, evaluate_families
from formability.study.model import load_model
from formability.study.outer_splits import read_splits
from formability.study.plot_data import TABLE_BUILDERS
from formability.study.spec import TaskSpec
from formability.tables.writing import write_frame
from formability.workspace import Workspace

PLOT_DECIMALS = 6


def run_evaluate_stage(spec: TaskSpec[Any], workspace: Workspace) -> None:
    """Write the metrics, plot tables, test predictions and best model of the task `spec` in `workspace`."""
    task, params = spec.open_task(workspace), spec.get_params(workspace.params)
    paths, origin = task.paths, task.metadata.origin
    challengers = {path.name: path for path in sorted(paths.challengers.glob("*/"))}
    directories = {family: paths.get_trained_directory(family) for family in params.families} | challengers
    predictions = {
        family: pd.read_parquet(get_predictions_path(path)) for family, path in directories.items()
    }
    candidates = [*params.candidates, *challengers]
    evaluation = evaluate_families(task, read_splits(paths.splits), predictions, candidates)

    best = load_model(get_model_path(directories[evaluation.best_family], FINAL))
    card = task.update_card(add_evaluation(best.card, evaluation, spec.error_metric), workspace.params)
    best = replace(best, card=replace(card, data_hash=compute_digest(paths.samples)))
    best.save(paths.best_model)

    relative = {family: path.relative_to(paths.work).as_posix() for family, path in directories.items()}
    evaluation = replace(evaluation, directories=relative, card_sections=build_card_sections(best))
    write_json(paths.evaluation, encode_record(evaluation))
    write_json(
        paths.metrics,
        {"champion": evaluation.best_family, "families": evaluation.summaries, "trained_on": origin},
    )
    write_json(paths.summary, select_summary_metrics(spec, best.card.mean_metrics))
    for name in list_plot_names(spec):
        plot_table = TABLE_BUILDERS[name](predictions[evaluation.best_family])
        write_frame(plot_table.round(PLOT_DECIMALS).assign(trained_on=origin), paths.get_plot_path(name))
    table = pd.concat(predictions, names=["family"]).reset_index("family").reset_index(drop=True)
    ids = task.samples["id"].to_numpy()[table["row"]]
    write_frame(table.assign(id=ids, trained_on=origin), paths.predictions)
