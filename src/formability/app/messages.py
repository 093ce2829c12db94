"""Messages of the library, which name options and params, in the terms of the app's pages."""

import re

from formability.app.fields import FieldError
from formability.errors import UserError

# By command-line option. The field's name is the option's, with underscores.
OPTION_LABELS = {
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "sheet": "Sheet",
    "header-row": "Header row",
    "area-mm2": "Specimen area",
    "gauge-length-mm": "Gauge length",
    "force": "Force column",
    "force-unit": "Force unit",
    "strain": "Strain column",
    "strain-unit": "Strain unit",
    "specimens": "Each curve",
    "reason": "Reason",
}
MAINTAINER_HINT = "Ask the maintainer of this workspace."
_OPTION = re.compile(
    rf"(?:\b(with|as|in|give(?: a)?|the extensometer's) )?--({'|'.join(OPTION_LABELS)})(?![\w-])"
)
_REWRITES = {
    r",? or as [\w.]+ in params\.yaml| \([\w.]+ in params\.yaml\)": "",
    r"name the column that holds it as \S+ in params\.yaml": "rename the column that holds it",
    r"Say which in params\.yaml, as \S+, or remove the other": "Remove one of them",
    r" in columns file, coil and direction": "",
    r"params\.yaml states": "The workspace's settings state",
    r"screen\.default_repeat_sd": "the workspace's default",
    r"screen\.max_\w+_simulations was reached: raise it,": "the limit on simulations was reached:",
    r"Learn the part with `[^`]+`, screen fewer coils,": "Screen fewer coils,",
    r"Give width_mm with": "Give it with",
    r"`tools`": "tools",
    r"use `screen`": "use the Coils page",
    r"can be passed to `predict` directly": "can be chosen on its own",
}
_COMMAND_LINE_TERM = re.compile(
    r"(?<![\w-])--[a-z]|params\.yaml|`|\bscreen\.[a-z]+_|\bscreen\.risk"
    r"|\bedge\.(columns|units|test|target|conversions|features|group|id)\b"
)


def describe_error(error: UserError) -> dict[str, str | None]:
    """Return `error` for a page: its message, and the name of the field to mark or None."""
    field_name = error.field_name if isinstance(error, FieldError) else find_option_field(str(error))
    return {"error": translate_message(str(error)), "field": field_name}


def find_option_field(message: str) -> str | None:
    """Return the name of the field for the first option that `message` names, or None."""
    return match[2].replace("-", "_") if (match := _OPTION.search(message)) else None


def translate_message(message: str) -> str:
    """Return `message` with fields in place of options, and without remedies that a page cannot apply.

    >>> translate_message("Choose one with --sheet, or as sheet in params.yaml.")
    'Choose one in the field “Sheet”.'
    """
    if not _COMMAND_LINE_TERM.search(message):
        return message
    for pattern, replacement in _REWRITES.items():
        message = re.sub(pattern, replacement, message)
    sentences = map(_remove_command_line_clauses, re.split(r"(?<=\.)\s+", _OPTION.sub(_name_field, message)))
    return " ".join(dict.fromkeys(sentences))


def _name_field(match: re.Match[str]) -> str:
    word = match[1] or ""
    prefix = "" if not word else "fill in " if word.startswith("give") else "in "
    if word.startswith("the"):
        prefix = f"{word} value in "
    return f"{prefix}the field “{OPTION_LABELS[match[2]]}”"


def _remove_command_line_clauses(sentence: str) -> str:
    if not (term := _COMMAND_LINE_TERM.search(sentence)):
        return sentence
    if boundaries := list(re.finditer(r", or |; |: ", sentence[: term.start()])):
        return sentence[: boundaries[-1].start()] + "." * (sentence.endswith(".") or sentence[0].isupper())
    # The location of a fault in the settings, as in "params.yaml, panel.margin: ...", precedes its cause.
    cause = sentence.partition(": ")[2]
    return cause if cause and not _COMMAND_LINE_TERM.search(cause) else MAINTAINER_HINT
