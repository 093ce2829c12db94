"""The manual against the source: public names, commands, options and links."""

import inspect
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from typer.main import get_command

from formability import api, estimators
from formability.cli.main import program

ROOT = Path(__file__).parents[1]
MANUAL_PATHS = sorted((ROOT / "docs").glob("*.md"))
PAGE_PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *MANUAL_PATHS]
CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
OPTION = re.compile(r"--[a-z][a-z0-9-]*")


def read_prose(path):
    return CODE_BLOCK.sub("", path.read_text(encoding="utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings in the file at `path`."""
    headings = re.findall(r"^#+ (.+)$", read_prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_link_targets(path):
    matches = re.findall(r'\]\(([^)\s]+)\)|<img src="([^"]+)"', read_prose(path))
    return [unquote(link or image) for link, image in matches if "://" not in link]


def collect_options(group, prefix=""):
    """Return the long options of each command in `group`, by its name after `prefix`."""
    options = {}
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            options |= collect_options(command, f"{prefix}{name} ")
        else:
            flags = (flag for param in command.params for flag in (*param.opts, *param.secondary_opts))
            options[prefix + name] = {flag for flag in flags if flag.startswith("--")}
    return options


OPTIONS_BY_COMMAND = collect_options(get_command(program))


@pytest.mark.parametrize("path", PAGE_PATHS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_relative_links_and_anchors_resolve(path):
    broken_targets = []
    for target in list_link_targets(path):
        name, _, anchor = target.partition("#")
        target_path = path.parent / name if name else path
        if not target_path.exists() or (anchor and anchor not in list_anchors(target_path)):
            broken_targets.append(target)
    assert broken_targets == []


def test_readme_table_lists_every_page():
    readme_table = read_prose(ROOT / "README.md").partition("## Manual")[2]
    assert [path.name for path in MANUAL_PATHS if f"(docs/{path.name})" not in readme_table] == []


@pytest.mark.parametrize("module", [api, estimators], ids=["api", "estimators"])
def test_api_reference_has_every_public_name_with_its_parameters(module):
    reference = read_prose(ROOT / "docs/api.md")
    for name in module.__all__:
        value = getattr(module, name)
        if not callable(value) or value is api.UserError:
            assert f"`{name}`" in reference
            continue
        match = re.search(rf"^\| `{name}\((.*?)\)`", reference, re.MULTILINE)
        assert match, f"docs/api.md has no row for {name}."
        documented_names = re.findall(r"(?:^|, )\**(\w+)", match[1])
        assert documented_names == list(inspect.signature(value).parameters), name


@pytest.mark.parametrize("command", OPTIONS_BY_COMMAND)
def test_command_reference_has_command_and_its_options(command):
    reference = read_prose(ROOT / "docs/commands.md")
    assert re.search(rf"`{command}[ `]", reference)
    # One of --flag and --no-flag documents both.
    documented_names = {option.replace("--no-", "--") for option in OPTION.findall(reference)}
    assert {option.replace("--no-", "--") for option in OPTIONS_BY_COMMAND[command]} <= documented_names


def test_examples_use_existing_commands_and_options():
    text = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *MANUAL_PATHS))
    examples = re.findall(r"(?:^|`|uv run )formability ((?:models )?[a-z-]+)([^`#\n]*)", text, re.MULTILINE)
    assert examples
    for command, arguments in examples:
        if command != "models":
            assert set(OPTION.findall(arguments)) <= OPTIONS_BY_COMMAND[command], command + arguments
