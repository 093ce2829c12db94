"""Validation of a cached lookup by one request to an MLflow server, without importing MLflow."""

import os

from formability.study.card import Registration

TIMEOUT_S = 3


def is_current_on_server(uri: str, reference: str, registration: Registration) -> bool:
    """Return whether, on the server `uri`, the version or alias `reference` still names `registration`.

    Any failure gives False: MLflow's own client then repeats the lookup, and reports the cause.
    """
    import requests

    text, environment = reference.removeprefix("@"), os.environ
    endpoint, key = (
        ("model-versions/get", "version") if text.isdecimal() else ("registered-models/alias", "alias")
    )
    user, password = environment.get("MLFLOW_TRACKING_USERNAME"), environment.get("MLFLOW_TRACKING_PASSWORD")
    token = environment.get("MLFLOW_TRACKING_TOKEN")
    try:
        version = requests.get(
            f"{uri.rstrip('/')}/api/2.0/mlflow/{endpoint}",
            {"name": registration.model_name, key: text},
            auth=(user, password) if user and password else None,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            verify=environment.get("MLFLOW_TRACKING_SERVER_CERT_PATH") or True,
            cert=environment.get("MLFLOW_TRACKING_CLIENT_CERT_PATH"),
            timeout=TIMEOUT_S,
        ).json()["model_version"]
        return (version["version"], version["run_id"]) == (registration.model_version, registration.run_id)
    except OSError, ValueError, KeyError, TypeError:
        return False
