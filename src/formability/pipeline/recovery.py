"""Repair of the files that DVC rewrites in place, and that a kill or a full disk leaves truncated.

DVC reads them before it runs any stage and has no plugin interface, so formability.pth calls this module
while the `dvc` program starts. It patches nothing in DVC, and its imports delay every DVC command.
"""

import json
import shutil
import sys
from argparse import ArgumentError, ArgumentParser
from contextlib import suppress
from functools import cache
from pathlib import Path

from formability.files import write_atomically

STAGE_PROGRAM = b"formability-stage"
LOCK_FILE = Path("dvc.lock")
SNAPSHOT_FILE = Path(".dvc/tmp/dvc.lock.complete")  # dvc.lock as the last DVC command found it
DAMAGED_FILE = Path(".dvc/tmp/dvc.lock.damaged")
RWLOCK_FILE = Path(".dvc/tmp/rwlock")  # The paths that running DVC processes read and write
MERGE_CONFLICT_MARKER = b"<<<<<<<"


@cache  # A virtual environment may process its .pth files twice.
def recover_at_startup() -> None:
    """Repair the workspace in which the DVC command in `sys.argv` will run. Other projects are left alone."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--cd", default=".")
    # DVC reports a bad argument, or an unreadable or read-only directory, itself.
    with suppress(OSError, ArgumentError):
        start = Path(parser.parse_known_args()[0].cd).resolve()
        root = next((path for path in (start, *start.parents) if (path / ".dvc").is_dir()), None)
        if root and STAGE_PROGRAM in (root / "dvc.yaml").read_bytes():
            repair_dvc_files(root)


def repair_dvc_files(root: Path) -> None:
    """Repair dvc.lock and DVC's rwlock file in the workspace at `root`, unless DVC is writing them now."""
    if _verify_lock_file(root) and _verify_rwlock_file(root):
        return
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    # DVC holds this lock whenever it writes either file, so they are verified again under it.
    with suppress(DvcException), Repo(str(root)) as repository, repository.lock:
        if not _verify_rwlock_file(root):
            (root / RWLOCK_FILE).unlink()
        if not _verify_lock_file(root):
            _restore_lock_file(root)


def _verify_lock_file(root: Path) -> bool:
    """Return whether dvc.lock under `root` needs no repair, and keep a snapshot of a complete one."""
    if not (root / LOCK_FILE).exists():
        return True
    content, snapshot_path = (root / LOCK_FILE).read_bytes(), root / SNAPSHOT_FILE
    if MERGE_CONFLICT_MARKER in content:  # Only the user can resolve it.
        return True
    if content and snapshot_path.exists() and snapshot_path.read_bytes() == content:
        return True
    if not is_complete_lock(content):
        return False
    with write_atomically(snapshot_path) as temporary_path:
        temporary_path.write_bytes(content)
    return True


def is_complete_lock(content: bytes) -> bool:
    """Return whether DVC can use `content` as dvc.lock. One cut between two entries only reruns stages."""
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from ruamel.yaml import YAML, YAMLError
    from voluptuous import Invalid

    try:
        COMPILED_LOCKFILE_SCHEMA(YAML(typ="safe").load(content))
    except YAMLError, Invalid:
        return False
    return content.endswith(b"\n")  # A value cut in the middle can satisfy the schema.


def _verify_rwlock_file(root: Path) -> bool:
    try:
        json.loads((root / RWLOCK_FILE).read_bytes())
    except FileNotFoundError:
        return True
    except ValueError:
        return False
    return True


def _restore_lock_file(root: Path) -> None:
    """Replace dvc.lock under `root` by its snapshot, or else remove it.

    An outdated or missing lock is safe: DVC compares every hash, and restores results from its run cache.
    """
    (root / LOCK_FILE).replace(root / DAMAGED_FILE)
    snapshot_path, outcome = root / SNAPSHOT_FILE, "`dvc repro` writes it again"
    if snapshot_path.exists() and is_complete_lock(snapshot_path.read_bytes()):
        with write_atomically(root / LOCK_FILE) as temporary_path:
            shutil.copyfile(snapshot_path, temporary_path)
        outcome = "an earlier complete version is restored"
    print(
        f"formability: dvc.lock was incomplete, as after an interrupted run; {outcome}. "
        f"The incomplete file is {DAMAGED_FILE.as_posix()}.",
        file=sys.stderr,
    )
