"""The `TaskSpec` of a part. A workspace has one for each `part_<name>` block of params.yaml."""

from collections.abc import Mapping
from typing import ClassVar

from formability.config.part import PartParams
from formability.panel.spec import PanelSpec, build_usage_stage, describe_class_errors
from formability.paths import TaskPaths
from formability.study.origins import SIMULATED_PARTS
from formability.study.spec import StageSpec, TaskSpec, TaskStages
from formability.task_registry import PART_PREFIX

PART_FILE_NAME = "part.yaml"


class PartSpec(TaskSpec[PartParams]):
    """The task `name`, which begins with PART_PREFIX."""

    description = "Whether a coil splits in this part, from its tensile values and the press settings."
    scope = "Safe means no split. Wrinkles and springback are not judged."
    params_class = PartParams
    extra_params_blocks = ("screen",)
    families = PanelSpec.families
    # A part that no coil splits has no classification error to reduce, and still has a usage to predict.
    ranking_metric, error_metric = "log_loss", "usage_mae"
    headline_metrics: ClassVar = {**PanelSpec.headline_metrics, "usage_mae": "Usage MAE"}
    output_types: ClassVar = {**PanelSpec.output_types, "split_class": "string", "edge_hoop_strain": "double"}
    task_class = "formability.part.task:PartTask"
    model_class = "formability.part.model:PartModel"
    data_copy_function = "formability.part.setup:copy_part_files"
    gates_class = "formability.lifecycle.part_gates:PartGates"
    figures_function = "formability.reporting.panel_figures:iter_figures"
    trust_notes: ClassVar = {
        SIMULATED_PARTS: "As far as the simulation holds for your tools. Check it against a try-out."
    }

    def __init__(self, name: str) -> None:
        self.name, self.model_name = name, name.replace("_", "-")
        self.title = f"Part {name.removeprefix(PART_PREFIX)}"

    def get_stages(self, params: PartParams, paths: TaskPaths) -> TaskStages:
        simulate = StageSpec(
            "simulate",
            "Simulate the part over its scatter, and then near its forming limit",
            "formability.part.samples:run_simulate_stage",
            [f"${{{self.name}.data}}"],
            [f"{self.name}.{key}" for key in ("data", "scatter", "sample", "margin")],
            [paths.samples, paths.metadata],
        )
        return TaskStages([simulate], [build_usage_stage(self.name, paths)])

    def get_data_path(self, params: PartParams) -> str:
        return params.data

    def describe_errors(self, means: Mapping[str, float], constant_error: float, target_unit: str) -> str:
        return describe_class_errors(means, "coils")
