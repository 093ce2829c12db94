"""The `TaskSpec` of the edge task."""

from collections.abc import Mapping
from typing import ClassVar

from formability.config.edge import EdgeParams
from formability.config.table import EdgeTableParams
from formability.learning.family import REGRESSORS
from formability.paths import TaskPaths
from formability.study.origins import OWN, SYNTHETIC
from formability.study.spec import StageSpec, TaskSpec, TaskStages


class EdgeSpec(TaskSpec[EdgeParams]):
    name = "edge"
    title = "Edge cracking"
    model_name = "edge-fracture"
    description = "Fracture strain of a cut edge, from tensile tests, with a 90% interval and a domain check."
    scope = "The limit holds for edges cut like the tested ones, in the tested range of thickness."
    params_class = EdgeParams
    extra_params_blocks = ("screen",)
    families = REGRESSORS
    ranking_metric = error_metric = "mae"
    headline_metrics: ClassVar = {
        "mae": "MAE",
        "r2": "R²",
        "rmsre": "RMSRE",
        "max_error": "Maximum error",
        "coverage": "Coverage",
    }
    output_types: ClassVar = {
        **dict.fromkeys(("prediction", "lower", "upper"), "double"),
        "in_domain": "boolean",
        "reason": "string",
        "trained_on": "string",
        "bound_for": "string",
    }
    task_class = "formability.edge.task:EdgeTask"
    model_class = "formability.edge.model:EdgeModel"
    demo_function = "formability.edge.demo:write_demo_table"
    data_check_function = "formability.edge.ingest:check_lab_data"
    gates_class = "formability.lifecycle.edge_gates:EdgeGates"
    figures_function = "formability.reporting.edge_figures:iter_figures"
    trust_notes: ClassVar = {
        SYNTHETIC: "Not for production: the data is synthetic. Use `formability init --edge` for yours.",
        OWN: "For coils and edges like the tested ones. Act on the lower bound, not on the prediction.",
    }

    def get_stages(self, params: EdgeParams, paths: TaskPaths) -> TaskStages:
        ingest = StageSpec(
            "ingest",
            "Read the lab table into the model's units",
            "formability.edge.ingest:run_ingest_stage",
            ["${edge.data}"],
            self.list_param_keys(EdgeTableParams),
            [paths.samples, paths.metadata],
        )
        challengers = StageSpec(
            "challengers",
            "With edge.challengers, add more families, their average and the learning curve",
            "formability.pipeline.stages.challengers:run_challengers_stage",
            params=[
                f"edge.{key}"
                for key in ("challengers", "tuning", "split", "search", "families", "candidates")
            ],
            outs=[paths.challengers],
        )
        return TaskStages([ingest], before_evaluate=[challengers], card_params=["test"])

    def get_data_path(self, params: EdgeParams) -> str:
        return params.data

    def describe_errors(self, means: Mapping[str, float], constant_error: float, target_unit: str) -> str:
        return (
            f"Typically off by {means['mae']:.3g}{f' {target_unit}'.rstrip()} (a constant prediction: "
            f"{constant_error:.3g}), R² {means['r2']:.2f}. "
            f"Its 90% intervals held {means['coverage']:.0%} of the test rows."
        )


SPEC = EdgeSpec()
