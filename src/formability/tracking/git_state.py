"""The git commit of a workspace, and whether it holds what a study used."""

import subprocess
from typing import NamedTuple

from formability.workspace import Workspace

# `dvc repro` rewrites these before it publishes.
_OUTPUT_PATHSPECS = (":!dvc.lock", ":!reports")


class GitState(NamedTuple):
    """`commit` is "" outside a repository, or before its first commit."""

    commit: str
    is_dirty: bool


def read_git_state(workspace: Workspace, data_path: str | None) -> GitState:
    """Return the state of `workspace`, whose task reads the file or directory `data_path`.

    It is dirty if a tracked file has changed, or if the commit lacks params.yaml or any of the data.
    """

    def run_git(*arguments: str) -> str | None:
        process = subprocess.run(
            ["git", *arguments], cwd=workspace.root, capture_output=True, encoding="utf-8", errors="replace"
        )
        return None if process.returncode else process.stdout.strip()

    inputs = [workspace.params_path.name, *filter(None, [data_path])]
    changes = (
        run_git("status", "--porcelain", "--untracked-files=no", "--", ".", *_OUTPUT_PATHSPECS),
        run_git("--literal-pathspecs", "ls-files", "--others", "--exclude=~$*", "--", *inputs),
    )
    return GitState(run_git("rev-parse", "--verify", "--quiet", "HEAD") or "", changes != ("", ""))
