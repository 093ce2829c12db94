"""Reading tables, curves and strain points. Each timing is a process of its own, imports included."""

import subprocess
import sys
import time
import zipfile
from pathlib import Path

from benchmarks.measure import ROOT, SHARED, create_temporary_directory, measure_command

DATA = SHARED / "data"
REPORT_CODE = """
import re, time
print(time.process_time(), int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000)
"""
GENERATE_CODE = """
import numpy as np
from formability.edge.demo import generate_demo_table
frame = generate_demo_table(2000, 1).sample({rows}, replace=True, random_state=1).reset_index(drop=True)
rng = np.random.default_rng(1)
frame["coil_id"] = [f"{{i:08d}}" for i in range(len(frame))]
frame["rm_0"] = (frame["rm_0"] + rng.uniform(0, 5, len(frame))).round(2)
for i in range(20 - len(frame.columns)):
    frame[f"other_{{i}}"] = rng.uniform(0, 100, len(frame)).round(3)
frame.head(200).to_csv("small.csv", index=False)
frame.to_csv("points.csv", index=False)
frame.to_csv("commas.csv", index=False, sep=";", decimal=",")
"""
IMPORT_CODE = """
from pathlib import Path
from formability.config.table import EdgeTableParams
from formability.lab_data.reading import read_table
from formability.tables.writing import write_result
from formability.edge.inputs import read_inputs
from formability.edge.samples import read_samples
"""
READ_CODE = (
    IMPORT_CODE + "table = read_table('{}')\n"
    "x = read_inputs(table, read_samples('small.csv', EdgeTableParams()).schema)\n"
)
REJECT_CODE = """
from formability.errors import UserError
from formability.lab_data.reading import read_table
try:
    read_table("{}")
    raise SystemExit("not rejected")
except UserError:
    pass
"""


def measure_code(label: str, code: str, directory: Path, repeats: int = 1) -> None:
    """Print, under `label`, the best time and memory of `repeats` runs of `code` in `directory`."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", code + REPORT_CODE], cwd=directory, text=True)
        runs.append((time.perf_counter() - start, *map(float, output.split())))
    wall, cpu, megabytes = min(runs)
    print(f"{label:<52} {wall:6.2f} s  {cpu:6.2f} s CPU  {megabytes:5.0f} MB")


def measure_reading(directory: Path) -> None:
    """Time the reading of 100,000 rows, written to `directory`."""
    subprocess.check_call([sys.executable, "-c", GENERATE_CODE.format(rows=100_000)], cwd=directory)
    print("100,000 rows of 20 columns, best of 3")
    measure_code("import pandas alone", "import pandas", directory, 3)
    measure_code("pandas.read_csv", "import pandas; pandas.read_csv('points.csv')", directory, 3)
    measure_code("read and checked for prediction", READ_CODE.format("points.csv"), directory, 3)
    measure_code("the same with semicolons and decimal commas", READ_CODE.format("commas.csv"), directory, 3)
    measure_code(
        "read, checked and grouped for training",
        IMPORT_CODE + "read_samples('points.csv', EdgeTableParams())",
        directory,
        3,
    )


def measure_round_trip(directory: Path) -> None:
    """Time the reading and writing of a million rows in `directory`."""
    subprocess.check_call([sys.executable, "-c", GENERATE_CODE.format(rows=1_000_000)], cwd=directory)
    print("1,000,000 rows of 20 columns, with four columns added")
    added = "x.frame.iloc[:, :4].add_prefix('p') / 7"
    bare = "import pandas; x = pandas.read_csv('points.csv'); x.join(x.iloc[:, 1:5].add_prefix('p') / 7)"
    measure_code("pandas read and write", bare + ".to_csv('out.csv', index=False)", directory)
    code = READ_CODE.format("points.csv") + f"write_result(table, {added}, Path('out.csv'))"
    measure_code("read, checked and written", code, directory)


def measure_workbook_ratio(directory: Path, workspace: Path = ROOT) -> None:
    """Compare the CPU time of `predict` in `workspace` on 100,000 rows as CSV and as XLSX in `directory`."""
    import pandas as pd

    from formability.tables.writing import write_frame

    subprocess.check_call([sys.executable, "-c", GENERATE_CODE.format(rows=100_000)], cwd=directory)
    frame = pd.read_csv(directory / "points.csv", dtype={"coil_id": str})
    write_frame(frame, directory / "coils.csv")
    write_frame(frame, directory / "coils.xlsx")
    frame.head(5).to_csv(directory / "warm_up.csv", index=False)
    print(f"predict, 100,000 rows of {len(frame.columns)} columns, the same format in and out")
    cpu_s = {}
    for name in ("warm_up.csv", "coils.csv", "coils.xlsx"):
        command = ("formability", "predict", directory / name, "--output", directory / f"predicted_{name}")
        usage = measure_command(workspace, *command)
        cpu_s[name] = usage.cpu_s
        print(f"{name:<52} {usage.wall_s:6.2f} s  {usage.cpu_s:6.2f} s CPU  {usage.memory_mb:5.0f} MB")
    ratio = cpu_s["coils.xlsx"] / cpu_s["coils.csv"]
    print(f"XLSX over CSV: {ratio:.2f} times the CPU time (target: at most 5)")


def measure_rejections(directory: Path) -> None:
    """Time the rejection of files over the size limits, written to `directory`."""
    with (directory / "large.csv").open("wb") as file:
        file.truncate(600_000_000)
    (directory / "long.csv").write_text("a,b\n" + "1,2\n" * 20_000_000)
    (directory / "wide.csv").write_text("a," * 5000 + "\n" + "1," * 5000)
    (directory / "cells.csv").write_text("a," * 99 + "a\n" + ("1," * 99 + "1\n") * 500_000)
    (directory / "one_line.csv").write_text("1" * 100_000_000)
    for name, megabytes in (("bomb.xlsx", 1000), ("small_bomb.xlsx", 90)):
        with (
            zipfile.ZipFile(directory / name, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open("xl/sharedStrings.xml", "w") as member,
        ):
            for _ in range(megabytes):
                member.write(b" " * 1_000_000)
    print("Rejected files")
    for name in (
        "large.csv",
        "long.csv",
        "wide.csv",
        "cells.csv",
        "one_line.csv",
        "bomb.xlsx",
        "small_bomb.xlsx",
    ):
        measure_code(name, REJECT_CODE.format(name), directory)


def validate_lab_readers(_: Path) -> None:
    """Compare the tensile and strain-point readers with published results."""
    import numpy as np
    import pandas as pd

    from formability.lab_data.curve_files import CurveOptions
    from formability.lab_data.reading import ReadOptions, read_table
    from formability.lab_data.specimens import read_specimens
    from formability.lab_data.strain_points import StrainColumns, filter_rows, read_strains
    from formability.materials.flc_params import FlcParams
    from formability.screening.strain_check import (
        FormingLimit,
        assess_strain_points,
        build_flc_from_points,
        find_worst_points,
    )

    results = pd.read_csv(DATA / "lab_files/bam_s355_results.csv", sep=";", index_col="testpiece")
    for name in ("Zx1", "Zy2"):
        curve = DATA / f"lab_files/bam_s355_curve_{name}.csv"
        row = read_specimens([curve], ReadOptions(), CurveOptions(results.loc[name, "S0"]))[0].row
        for column, reference_column in (("rp02_mpa", "Rp0,2"), ("reh_mpa", "ReH"), ("uts_mpa", "Rm")):
            expected = results.loc[name, reference_column]
            error = row[column] / expected - 1
            print(f"{name} {reference_column}: {row[column]:.1f} against {expected:.0f} MPa, {error:+.2%}")
        print(f"{name} uniform strain: {row['uniform_strain']}")

    def load_strains(name: str):
        return read_strains(read_table(DATA / "measured" / name), StrainColumns())

    points = load_strains("surfalex_limit_points.csv")
    for criterion in pd.read_csv(DATA / "measured/surfalex_limit_points.csv")["criterion"].unique():
        usages, errors, constant_errors = [], [], []
        for held_out, others in (("1", "2,3"), ("2", "1,3"), ("3", "1,2")):
            flc = build_flc_from_points(points, "nakazima", [f"criterion={criterion}", f"repeat={others}"])
            rows = filter_rows(points.table, [f"criterion={criterion}", f"repeat={held_out}"])
            limit = FormingLimit(flc)(points.minor[rows])
            errors += list(limit - points.major[rows])
            usages += list(points.major[rows] / limit)
            constant_errors += list(np.mean(flc.points, axis=0)[1] - points.major[rows])
        print(
            f"{criterion}: MAE {np.mean(np.abs(errors)):.4f}, largest {np.max(np.abs(errors)):.4f}, level "
            f"line {np.mean(np.abs(constant_errors)):.4f}, "
            f"{np.sum(np.less(usages, 0.95))} of {len(usages)} called safe"
        )

    profiles = load_strains("hole_flanging/strain_profiles.csv")
    line = FormingLimit(build_flc_from_points(load_strains("hole_flanging/fracture_line.csv"), "points"))
    worst = find_worst_points(profiles, assess_strain_points(profiles, line, 0.05), "test_id").set_index(
        "part"
    )
    outcomes = pd.read_csv(DATA / "measured/hole_flanging/tests.csv", index_col="test_id")["outcome"]
    print(worst.drop(columns=["row", "minor_strain", "major_strain"]).join(outcomes).to_string())

    minor, major = np.loadtxt(DATA / "keeler_lsdyna.csv", delimiter=",", skiprows=1).T
    for n_value in (0.21, 0.1953):
        excess = FormingLimit(FlcParams(), 0.8, n_value)(minor) / major - 1
        print(f"Keeler at n = {n_value} over LS-DYNA's curve: {excess.min():+.1%} to {excess.max():+.1%}")


def main():
    for benchmark in (
        measure_reading,
        measure_round_trip,
        measure_workbook_ratio,
        measure_rejections,
        validate_lab_readers,
    ):
        with create_temporary_directory() as directory:
            benchmark(directory)
