"""`tensile` on a batch of synthetic curves with plots, and `check-strains` on large synthetic meshes."""

import meshio
import numpy as np
import pandas as pd

from benchmarks.measure import create_temporary_directory, measure_command
from tests.cli.curves import generate_swift_record
from tests.cli.fields import generate_expanded_hole, write_dynain

CURVE_COUNT, CURVE_POINT_COUNT, TARGET_S = 80, 3000, 5
MESH_SHAPE = {"sector_count": 500, "ring_count": 200}


def write_curves(directory, count):
    """Write `count` curves of steels from mild to ultra-high-strength into the new `directory`."""
    directory.mkdir()
    rng = np.random.default_rng(0)
    for index in range(count):
        k, n, r_value = rng.uniform((450, 0.08, 0.8), (1500, 0.25, 2.2))
        stress, strain, width_strain = generate_swift_record(k, 0.01, n, r_value, CURVE_POINT_COUNT, 0.3)
        channels = {
            "Time (s)": 0.02 * np.arange(len(stress)),
            "Crosshead (mm)": 120 * strain + stress / 1250,
            "Force (N)": 16 * stress,
            "Strain (%)": 100 * strain,
            "Width (mm)": 20 * (1 + width_strain),
        }
        pd.DataFrame(channels).round(5).to_csv(directory / f"coil{index}_0.csv", index=False)


def print_usage(label, usage):
    print(f"{label}: {usage.wall_s:.1f} s, {usage.cpu_s:.1f} CPU s, {usage.memory_mb:.0f} MB")


def measure_tensile(directory):
    write_curves(directory / "curves", CURVE_COUNT)
    command = ("formability", "tensile", "curves", "--area-mm2", 16, "--output", "specimens.csv")
    print_usage(
        f"{CURVE_COUNT} curves with plots (target {TARGET_S} s)", measure_command(directory, *command)
    )
    assert len(list(directory.glob("specimens_plots/*.png"))) == CURVE_COUNT
    print_usage("Without plots", measure_command(directory, *command, "--no-plots"))


def measure_strain_fields(directory):
    sheet = generate_expanded_hole(seed=0, **MESH_SHAPE)
    write_dynain(directory / "dynain", sheet)
    cell_data = {"LE": [sheet.components], "thickness": [sheet.thickness_mm]}
    meshio.Mesh(sheet.points_mm, [("quad", sheet.quads)], cell_data=cell_data).write(directory / "sheet.vtu")
    for name in ("dynain", "sheet.vtu"):
        command = ("formability", "check-strains", name, "--n-value", 0.2, "--output", "checked.csv")
        print_usage(f"{name}, {len(sheet.quads):,} elements", measure_command(directory, *command))


def main():
    for benchmark in (measure_tensile, measure_strain_fields):
        with create_temporary_directory() as directory:
            benchmark(directory)
