"""python -m benchmarks [NAME ...]    Run the named benchmarks, or all. See docs/benchmarks.md."""

import sys
from importlib import import_module

from formability.process import set_single_threaded

NAMES = (
    "study",
    "solver",
    "shell_pockets",
    "shell_measured",
    "shell_panel",
    "pipeline",
    "interfaces",
    "features",
    "panel_page",
    "coil_screening",
    "own_part",
    "scaling",
    "reading",
    "lab_files",
    "leak",
    "intervals",
    "censoring",
    "plants",
    "gates",
    "rival",
    "panels",
    "faults",
    "deployment",
    "clean_environments",
)

set_single_threaded()
import_module("pandas").set_option(
    "display.width", 200, "display.max_columns", None, "display.max_rows", None, "display.precision", 4
)
if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"\n=== {name}", flush=True)
    import_module(f"benchmarks.{name}").main()
