"""The workspace: the one source of paths and params. No other module reads the current directory."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from formability.config.params import Params, read_params
from formability.paths import TaskPaths

PARAMS_FILE = "params.yaml"


@dataclass(frozen=True)
class Workspace:
    """A directory with params.yaml, dvc.yaml, the stage files and the MLflow store.

    `Workspace(Path())` gives the relative paths that dvc.yaml lists.
    """

    root: Path

    @classmethod
    def find(cls) -> Self:
        """Return the nearest directory upwards that has a params.yaml, or else the current directory."""
        start = Path.cwd()
        return cls(next((path for path in (start, *start.parents) if (path / PARAMS_FILE).is_file()), start))

    @property
    def exists(self) -> bool:
        return self.params_path.is_file()

    @cached_property
    def params(self) -> Params:
        """The validated params.yaml, or the defaults outside a workspace."""
        return read_params(self.params_path) if self.exists else Params()

    @cached_property
    def original(self) -> Workspace:
        """The workspace that owns the store and caches. DVC runs a queued experiment in a copy of it."""
        root = Path(os.environ.get("DVC_ROOT", self.root))
        return self if root == self.root else Workspace(root)

    @property
    def params_path(self) -> Path:
        return self.root / PARAMS_FILE

    @property
    def dvc_path(self) -> Path:
        return self.root / "dvc.yaml"

    @property
    def version_stamp_path(self) -> Path:
        return self.root / "work/version.txt"

    @property
    def gate_stamp_path(self) -> Path:
        return self.root / "work/gated.json"

    @property
    def publish_stamp_path(self) -> Path:
        return self.root / "work/published.json"

    @property
    def report_path(self) -> Path:
        return self.root / "reports/report.html"

    @property
    def database_path(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def cache_directory(self) -> Path:
        return self.root / ".cache"

    @property
    def simulation_cache_path(self) -> Path:
        return self.cache_directory / "sections.db"

    def get_paths(self, task_name: str) -> TaskPaths:
        """Return the paths of the stage files and reports of the task `task_name`."""
        return TaskPaths(self.root / "work" / task_name, self.root / "reports" / task_name)
