"""A model card as text, for the terminal, MLflow, the report and the app."""

import re
from typing import Any

from formability.study.model import Model
from formability.study.origins import SYNTHETIC
from formability.study.spec import get_task_spec


def build_card_sections(model: Model) -> dict[str, dict[str, str]]:
    """Return the card of `model` as labelled facts, by section title."""
    card = model.card
    data = {
        "Trained on": card.origin + (": not for production decisions" if card.origin == SYNTHETIC else ""),
        "Rows": f"{card.row_count} in {card.group_count} groups",
        "Data hash": card.data_hash,
        "Family": card.family
        + (f" (tied with {', '.join(card.tied_families)})" if card.tied_families else ""),
        "Settings": "; ".join(
            ", ".join(_format_hyperparameter(*item) for item in member.items()) for member in card.members
        ),
    }
    if definitions := [entry for entry in model.contract if "[" in entry]:
        data["Definitions"] = "; ".join(definitions)
    errors = {name: f"{values['mean']:.3g} ± {values['sd']:.2g}" for name, values in card.metrics.items()}
    errors[f"{card.error_metric} of a constant prediction"] = f"{card.constant_error:.3g}"
    test = {
        key: _format_condition(value) for key, value in (card.test.model_dump() if card.test else {}).items()
    }
    return {
        "Data": data,
        f"Errors (mean ± sd over {card.outer_split_count} test splits)": errors,
        "Limits": {"Scope": get_task_spec(card.task).scope, **test, **model.assumptions},
        "Domain": model.ranges,
    }


def format_card_markdown(model: Model) -> str:
    """Return the card of `model` as Markdown."""
    lines = []
    for title, facts in build_card_sections(model).items():
        items = [f"- {_escape_markdown(name)}: {_escape_markdown(text)}" for name, text in facts.items()]
        lines += [f"### {title}", *items, ""]
    return "\n".join(lines)


def _format_hyperparameter(name: str, value: Any) -> str:
    return f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"


def _format_condition(value: Any) -> str:
    return f"{value['low']:g} to {value['high']:g}" if isinstance(value, dict) else str(value or "not stated")


def _escape_markdown(text: str) -> str:
    """Escape `text`, which may hold the user's column names, so that it forms no link or markup."""
    return re.sub(r"([\\`*\[\]<>])", r"\\\1", " ".join(text.split()))
