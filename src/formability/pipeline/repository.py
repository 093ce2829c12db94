"""The git and DVC repository of a new workspace, and its MLproject."""

import subprocess
from pathlib import Path

from formability.errors import UserError
from formability.files import write_atomically, write_text

MLPROJECT = """name: formability

entry_points:
  main:
    # A value other than `unchanged` is written to params.yaml before `dvc repro` runs.
    parameters:
      task: {type: string, default: all}  # Or edge, panel or part_<name>: the task that the others apply to
      data: {type: string, default: unchanged}  # A table, or a directory of them, for the first such task
      tuning: {type: string, default: unchanged}  # nested, once or none
      trials: {type: string, default: unchanged}  # search.trials
      splits: {type: string, default: unchanged}  # split.outer
      seed: {type: string, default: unchanged}  # split.seed
    command: >-
      formability-stage project --task {task} --data {data} --tuning {tuning}
      --trials {trials} --splits {splits} --seed {seed}
"""
# What earlier releases wrote. Any other content is the user's own.
OUTDATED_MLPROJECT = "name: formability\n\nentry_points:\n  main:\n    command: dvc repro\n"
DVC_CONFIG = """[core]
    analytics = false
    check_update = false
"""
# Partial writes, and the files that Excel, LibreOffice and file managers put beside the user's tables.
# In a data directory they would change its hash, and Excel denies read access to its own.
DVCIGNORE = """.partial-*
~$*
.~lock.*
Thumbs.db
desktop.ini
.DS_Store
"""
GITIGNORE = f"""/work/
/.cache/
/backups/
/mlflow.db*
/mlruns/
/optuna.db*
/dvc_plots/
/reports/*.html
/reports/*/*
!/reports/*/metrics.json
!/reports/*/summary.json
{DVCIGNORE}"""
# Git for Windows converts line endings by default, which would change the hashes that dvc.lock records.
GITATTRIBUTES = """/data/** -text
/reports/** -text
"""
COMMITTED_PATHS = ("dvc.yaml", "params.yaml", "MLproject", ".dvc")


def initialise_repository(root: Path) -> None:
    """Write MLproject and the git and DVC files at `root`, and commit them if the repository is new."""
    update_repository_files(root)
    _append_missing_lines(root / ".gitattributes", GITATTRIBUTES)

    def run_git(*arguments: str) -> None:
        process = subprocess.run(
            ["git", *arguments], cwd=root, capture_output=True, encoding="utf-8", errors="replace"
        )
        if process.returncode:
            raise UserError(f"`git {' '.join(arguments)}` failed in {root}: {process.stderr.strip()}")

    is_new = not (root / ".git").exists()
    run_git("init", "--quiet")
    # `dvc init` writes these files too, but sends analytics before the config can disable them.
    write_text(root / ".dvc/config", DVC_CONFIG)
    write_text(root / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")
    # DVC experiments start from a commit. An existing repository is left for its owner to commit to.
    if is_new:
        run_git("add", *COMMITTED_PATHS, ".gitignore", ".gitattributes", ".dvcignore", "data", "--force")
        options = ("user.name=formability", "user.email=formability@localhost", "commit.gpgsign=false")
        config = [argument for option in options for argument in ("-c", option)]
        run_git(*config, "commit", "--quiet", "--no-verify", "--message", "Start a formability workspace")


def update_repository_files(root: Path) -> None:
    """Give the workspace at `root` this release's ignore rules and MLproject, keeping the user's own."""
    _append_missing_lines(root / ".gitignore", GITIGNORE)
    _append_missing_lines(root / ".dvcignore", DVCIGNORE)
    path = root / "MLproject"
    if not path.exists() or path.read_text(encoding="utf-8", errors="replace") == OUTDATED_MLPROJECT:
        write_text(path, MLPROJECT)


def _append_missing_lines(path: Path, text: str) -> None:
    """Append the lines of `text` that the file at `path` lacks, whatever its encoding and line endings."""
    content = path.read_bytes() if path.exists() else b""
    if missing := [line for line in text.encode().splitlines() if line not in content.splitlines()]:
        separator = b"\n" if content and not content.endswith(b"\n") else b""
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content + separator + b"\n".join(missing) + b"\n")
