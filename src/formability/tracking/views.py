"""An experiment's appearance in MLflow's pages: model training, with a view that compares the families."""

import json
from typing import Any

from formability.study.spec import TaskSpec
from formability.tracking.tags import RunTag

VIEW = "families"


def build_experiment_tags(spec: TaskSpec[Any]) -> dict[str, str]:
    """Return the experiment tags that define the view for the task `spec`, best family first."""
    metrics = dict.fromkeys([spec.ranking_metric, f"{spec.ranking_metric}_sd", *spec.headline_metrics])
    columns = [f"metrics.`{metric}`" for metric in metrics]
    view = {
        "searchFilter": f"tags.{RunTag.LEVEL} = 'family'",
        "orderByKey": columns[0],
        "orderByAsc": True,
        "selectedColumns": [
            "attributes.`Dataset`",
            *columns,
            "params.`grouping`",
            f"tags.`{RunTag.TRAINED_ON}`",
            f"tags.`{RunTag.STUDY_KEY}`",
        ],
    }
    return {
        "mlflow.experimentKind": "custom_model_development",
        f"mlflow.sharedViewState.{VIEW}": json.dumps(view),
    }


def get_families_url_path(experiment_id: str) -> str:
    """Return the path of the view of `experiment_id`, to follow the server's address."""
    return f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
