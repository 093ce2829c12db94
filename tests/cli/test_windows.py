"""The programs under the emulation of `pytest --emulate-windows`."""

import sys

from tests.workspaces import build_windows_variables, run_command

UNGUARDED_SCRIPT = """
import sys
from formability.config.compute import ComputeParams
from formability.parallel import map_jobs
sys.is_inherited = True
print(sys.stdout.encoding, *map_jobs(lambda _: hasattr(sys, "is_inherited"), "ab", ComputeParams(workers=2)))
"""


def test_output_outside_the_ansi_code_page_is_escaped(tmp_path):
    (tmp_path / "strains.csv").write_text("part,major,minor\nλ Łącznik ü²,0.1,0\n", encoding="utf-8")
    command = ("formability", "check-strains", "strains.csv", "--thickness-mm", 1, "--n-value", 0.2)
    assert "λ Łącznik ü²" in run_command(tmp_path, *command, **build_windows_variables())


def test_script_without_a_main_guard_runs_once_on_spawned_workers(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    output = run_command(tmp_path, sys.executable, "script.py", **build_windows_variables())
    assert output == "cp1252 False False\n"
