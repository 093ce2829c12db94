"""YAML 1.2, through the library that DVC uses, so that `No` and `010` mean the same to both."""

from copy import deepcopy
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.reader import ReaderError

from formability.errors import UserError

_SYNTAX_ERROR_CAUSES = {
    "\t": "a tab. Replace it with spaces",
    "\xa0": "a no-break space, as in text copied from a web page. Replace it with an ordinary space",
    "```": "a Markdown code fence. Remove that line and the closing one",
}


def parse_yaml(text: str | bytes, keep_layout: bool = False) -> Any:
    """Parse `text`. With `keep_layout`, `format_yaml` gives back its comments and quotes."""
    return _load_document(text, "rt") if keep_layout else deepcopy(_load_cached(text, "safe"))


def _load_document(text: str | bytes, kind: str) -> Any:
    parser = YAML(typ=kind, pure=True)
    parser.preserve_quotes = True
    return parser.load(text)


# One command reads params.yaml several times, and each parse takes about 50 ms.
_load_cached = lru_cache(maxsize=16)(_load_document)


def read_yaml(path: Path, keep_layout: bool = False) -> Any:
    """Parse the file at `path`, as `parse_yaml` does with `keep_layout`. An empty file is an empty block."""
    try:
        return parse_yaml(path.read_bytes(), keep_layout) or parse_yaml("{}", keep_layout)
    except YAMLError as error:
        raise UserError(_describe_syntax_error(path, error)) from None


def _describe_syntax_error(path: Path, error: YAMLError) -> str:
    """Return the message for `error` in the file at `path`, naming the characters that an editor hides."""
    if isinstance(error, ReaderError):
        return f"{path.name} is not valid YAML: it is not UTF-8 text ({error.reason}). Save it as UTF-8."
    lines = path.read_bytes().splitlines()
    marks = (getattr(error, name, None) for name in ("context_mark", "problem_mark"))
    for index in (mark.line for mark in marks if mark and mark.line < len(lines)):
        for characters, cause in _SYNTAX_ERROR_CAUSES.items():
            if characters.encode() in lines[index]:
                return f"{path.name} is not valid YAML: line {index + 1} has {cause}."
    return f"{path.name} is not valid YAML. Correct it here: {error}"


def format_yaml(content: Any, flow_style: bool = False) -> str:
    """Return `content` as YAML: on one line with `flow_style`, and otherwise in blocks."""
    emitter, text = YAML(), StringIO()
    emitter.default_flow_style, emitter.width = flow_style, 2**20
    emitter.representer.ignore_aliases = lambda _: True
    emitter.representer.add_representer(
        type(None), lambda representer, _: representer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    emitter.dump(content, text)
    return text.getvalue()
