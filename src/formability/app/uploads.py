"""Uploaded files."""

import ntpath
from pathlib import Path, PureWindowsPath

from flask import request

from formability.app.fields import FieldError

MAX_NAME_BYTES = 255


def get_file_name(path: str) -> str:
    """Return the last component of `path`, which may have either kind of separator."""
    return PureWindowsPath(path.strip()).name


def save_uploads(field_name: str, parent_directory: Path) -> list[Path]:
    """Save the uploads of `field_name` under their own names, in a new directory in `parent_directory`."""
    directory, paths = parent_directory / field_name, {}
    directory.mkdir()
    for upload in filter(None, request.files.getlist(field_name)):
        name = get_file_name(upload.filename or "")
        is_invalid = not name.strip(".") or not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES
        if is_invalid or ntpath.isreserved(name):
            raise FieldError(field_name, f"The file name {name!r} cannot be used. Rename the file.")
        if name.casefold() in paths:
            raise FieldError(field_name, f"Two files are called {name}. Rename one of them.")
        paths[name.casefold()] = directory / name
        upload.save(directory / name)
    return list(paths.values())
