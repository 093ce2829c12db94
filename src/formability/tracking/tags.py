"""The schema of the tags and aliases that are stored in MLflow. docs/formats.md describes each.

Stores hold these values, so they never change. Importing them does not import MLflow.
"""

from enum import StrEnum
from typing import TypedDict

FORMAT_VERSION = 2  # A run or model version without the tag has format 1.
FORMAT_VERSION_TAG = "format_version"
CHAMPION, CHALLENGER = "champion", "challenger"
# Tags of a registered model. An event number, or a version number, follows each prefix.
HISTORY_PREFIX, MODEL_HASH_PREFIX = "history.", "model_hash."
WORKSPACE_ID_TAG = "workspace_id"  # Of a registered model
# Files of a registered version's model, and of its run
REGISTRATION_FILE, SERVING_PARAMS_FILE, SAMPLES_FILE = "registration.json", "params.json", "samples.parquet"


class RunTag(StrEnum):
    STUDY_KEY = "study_key"
    RUN_KEY = "place"  # Unique within a study
    LEVEL = "level"
    FAMILY = "family"
    SPLIT = "split"
    BEST_FAMILY = "best_family"
    TRAINED_ON = "trained_on"
    DVC_EXPERIMENT = "dvc_experiment"
    PACKAGE = "package"  # The version of formability, and a digest of its source


class VersionTag(StrEnum):
    MODEL_HASH = "model_hash"
    DATA_HASH = "data_hash"
    STUDY_KEY = "study_key"
    COMMIT = "commit"
    DIRTY = "dirty"  # "true" if the commit does not hold the params and data that were used
    FAMILY = "family"
    TRAINED_ON = "trained_on"
    ROW_COUNT = "rows"
    ERROR = "error"
    DECISION = "decision"
    DECISION_REASON = "decision_why"
    GATE_RESULTS = "decision_gates"
    GATE_CONFIG_HASH = "judged_on"  # Of the promotion params and the champion's number


class HistoryEvent(TypedDict):
    """One change of champion, stored as JSON."""

    action: str
    version: int
    who: str
    when: str
    why: str
