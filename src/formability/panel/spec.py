"""The `TaskSpec` of the panel task, and the files of its own stages."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from formability.config.panel import SIMULATED as SIMULATED_DATA
from formability.config.panel import PanelParams
from formability.config.panel_physics import PanelLabelling, PanelPhysics
from formability.config.table import PanelTableParams
from formability.learning.family import CLASSIFIERS
from formability.paths import TaskPaths
from formability.study.origins import OWN, SIMULATED
from formability.study.spec import StageSpec, TaskSpec, TaskStages


def get_designs_path(paths: TaskPaths) -> Path:
    """Return the table of sampled designs under `paths`."""
    return paths.work / "designs.csv"


def get_strokes_path(paths: TaskPaths) -> Path:
    """Return the simulated strain histories under `paths`."""
    return paths.work / "strokes.npz"


def get_usage_directory(paths: TaskPaths) -> Path:
    """Return the directory under `paths` with each split's usage model."""
    return paths.work / "usage"


def build_usage_stage(task_name: str, paths: TaskPaths) -> StageSpec:
    """Return the stage of the task `task_name` that writes each split's usage model under `paths`."""
    return StageSpec(
        "usage",
        "Fit each split's model of the usage, which the classifier reads",
        "formability.panel.task:run_usage_stage",
        params=[f"{task_name}.split.seed"],
        outs=[get_usage_directory(paths)],
    )


def describe_class_errors(means: Mapping[str, float], row_noun: str) -> str:
    """Summarise a classifier's mean metrics `means` on its test rows, which are called `row_noun`."""
    miss_rate = means.get("cracked_called_safe")
    return f"Right on {means['accuracy']:.1%} of the test {row_noun}. " + (
        "None of them was cracked."
        if miss_rate is None
        else f"It called {miss_rate:.2%} of the cracked ones safe."
    )


class PanelSpec(TaskSpec[PanelParams]):
    name = "panel"
    title = "Panel forming"
    model_name = "panel-formability"
    description = "Whether a panel is safe, marginal or cracked, from its dimensions and its coil."
    scope = "Safe means no split. Wrinkles and springback are not judged."
    params_class = PanelParams
    families = CLASSIFIERS
    ranking_metric, error_metric = "log_loss", "top_class_error"
    headline_metrics: ClassVar = {
        "accuracy": "Accuracy",
        "cracked_called_safe": "Cracked called safe",
        "recall_safe": "Safe recall",
        "recall_marginal": "Marginal recall",
        "recall_cracked": "Cracked recall",
        "log_loss": "Log loss",
    }
    output_types: ClassVar = {
        "formability_class": "string",
        **dict.fromkeys(("p_safe", "p_marginal", "p_cracked"), "double"),
        "critical_feature": "string",
        "estimated_usage": "double",
        "in_domain": "boolean",
        "reason": "string",
        "assumptions": "string",
        "trained_on": "string",
    }
    task_class = "formability.panel.task:PanelTask"
    model_class = "formability.panel.model:PanelModel"
    data_check_function = "formability.panel.ingest:check_own_results"
    gates_class = "formability.lifecycle.panel_gates:PanelGates"
    figures_function = "formability.reporting.panel_figures:iter_figures"
    trust_notes: ClassVar = {
        SIMULATED: "As far as the simulation holds for your steel and tools. Check it against a try-out.",
        OWN: "For designs like those in your table, and as far as your own results hold.",
    }

    def get_stages(self, params: PanelParams, paths: TaskPaths) -> TaskStages:
        usage = build_usage_stage(self.name, paths)
        ingest_function, samples = (
            "formability.panel.ingest:run_ingest_stage",
            [paths.samples, paths.metadata],
        )
        if self.get_data_path(params):
            keys = [*self.list_param_keys(PanelTableParams), "panel.margin"]
            ingest = StageSpec(
                "ingest", "Read the forming results", ingest_function, ["${panel.data}"], keys, samples
            )
            return TaskStages([ingest], [usage], card_params=["group"])
        designs, strokes = get_designs_path(paths), get_strokes_path(paths)
        physics, labelling = self.list_param_keys(PanelPhysics), self.list_param_keys(PanelLabelling)
        stages = [
            StageSpec(
                "sample",
                "Draw designs uniformly from the design space",
                "formability.panel.generation:run_sample_stage",
                params=["panel.sample", *physics],
                outs=[designs],
            ),
            StageSpec(
                "simulate",
                "Simulate every feature of every design",
                "formability.panel.generation:run_simulate_stage",
                [designs],
                physics,
                [strokes],
            ),
            StageSpec(
                "ingest",
                "Label the designs by the forming limits",
                ingest_function,
                [designs, strokes],
                [*physics, *labelling],
                samples,
            ),
        ]
        return TaskStages(stages, [usage])

    def get_data_path(self, params: PanelParams) -> str | None:
        return None if params.data == SIMULATED_DATA else params.data

    def get_unused_params(self, params: PanelParams) -> set[str]:
        if self.get_data_path(params):
            return {"sample", *PanelPhysics.model_fields, *PanelLabelling.model_fields} - {"margin"}
        return set(PanelTableParams.model_fields)

    def describe_errors(self, means: Mapping[str, float], constant_error: float, target_unit: str) -> str:
        return describe_class_errors(means, "panels")


SPEC = PanelSpec()
