"""The task registry. A new task is one package with a `TaskSpec`, and one entry here."""

import re

# Import paths, so that a command imports only the task that it uses.
TASK_SPECS = {
    "edge": "formability.edge.spec:SPEC",
    "panel": "formability.panel.spec:SPEC",
}
# Each params block with this prefix is a task of this class.
PART_PREFIX, PART_SPEC_CLASS = "part_", "formability.part.spec:PartSpec"


def is_task_name(name: str) -> bool:
    """Return whether `name` is a registered task's, or a part's."""
    return name in TASK_SPECS or bool(re.fullmatch(f"{PART_PREFIX}[a-z0-9_]+", name))
