"""Atomic file writes, JSON and content hashes."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from formability.errors import UserError

LOCKED_REASON = "it is open in another program, such as Excel, or read-only"


@contextmanager
def write_atomically(path: Path, keep_if_locked: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds. An OSError names `path`.

    If `path` cannot be replaced, `keep_if_locked` saves the content beside it and raises a UserError.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield temporary_path
        try:
            temporary_path.replace(path)
        except PermissionError as error:
            if not keep_if_locked:
                raise PermissionError(error.errno, LOCKED_REASON, str(path)) from error
            candidates = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
            kept_path = temporary_path.rename(next(each for each in candidates if not each.exists()))
            raise UserError(
                f"{path} was not replaced: {LOCKED_REASON}. The new results are in {kept_path}. Use that "
                f"file, or close {path.name} and run again."
            ) from error
    except OSError as error:
        if str(error.filename) == str(temporary_path):
            error.filename = str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8 with LF line endings."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Any) -> None:
    """Write `content` to `path` atomically, as JSON."""
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Return the parsed JSON at `path`."""
    return json.loads(path.read_text(encoding="utf-8"))


def compute_digest(*parts: Path | str) -> str:
    """Return a 16-digit hash of `parts`: strings, and the contents of files."""
    contents = (part.read_bytes() if isinstance(part, Path) else part.encode() for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in contents)).hexdigest()[:16]
