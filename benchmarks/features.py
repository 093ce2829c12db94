"""Parts, coil screening and workbooks through every interface, at a usual size and at ten times that.

Run `dvc repro` in the repository first. The coils are synthetic. Pairs that a classifier cannot settle are
not simulated, so that the times are those of the interfaces.
"""

import shutil
from contextlib import chdir, redirect_stdout
from functools import partial

import mlflow
import numpy as np
import pandas as pd

from benchmarks.interfaces import measure_median_wall_s
from benchmarks.measure import ROOT, create_temporary_directory, measure_command
from formability import api
from formability.app.security import REQUEST_HEADER
from formability.app.server import create_app
from formability.edge.demo import generate_demo_table
from formability.panel.coils import COIL_COLUMNS
from formability.part.sampling import draw_uniform_inputs
from tests.app.pages import post_form
from tests.part.test_own_part import write_part
from tests.tables.workbook_files import write_ods, write_xls, write_xlsb, write_xlsx
from tests.workspaces import edit_params, run_command, run_stages

COIL_COUNTS, SEED = (300, 3000), 31
# The cost of a part grows with the cube of its refinement.
REFINEMENTS = {"usual": 1.0, "ten times the element steps": 10 ** (1 / 3)}
COPIED_PATHS = ("params.yaml", "dvc.yaml", "data", "work", "reports")


def create_workspace_with_part(root):
    """Publish the repository's models at `root`, and learn a small part there; return its part file."""
    for name in COPIED_PATHS:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, root / name)
    run_command(root, "formability", "init", ".", "--part", part_path := write_part(root / "boss.yaml"))
    edit_params(root, {"screen.max_panel_simulations": 0, "screen.max_part_simulations": 0})
    with redirect_stdout(None):
        run_stages(root, prefix=("part_boss", "gate", "publish"))
    return part_path


def print_times(label, **calls):
    """Print `label` with the wall time of one call of each of `calls`, by interface."""
    times = (f"{name} {measure_median_wall_s(call, 1):.2f} s" for name, call in calls.items())
    print(f"{label}: {', '.join(times)}", flush=True)


def post_files(client, url, **fields):
    """Post `fields` to `url` of the app through `client`, and check that it gives a result."""
    message = post_form(client, url, **fields)
    assert "error" not in message, message


def measure_screening(root, client, label, coil_path, part_path, uploads=(), **other_calls):
    """Time `screen` of `coil_path` against `part_path` in `root`, whose other files are `uploads`."""
    print_times(
        label,
        command=partial(
            measure_command, root, "formability", "screen", coil_path, part_path, "-o", "out.xlsx"
        ),
        API=partial(api.screen, coil_path, part_path),
        app=partial(
            post_files,
            client,
            "/coils/release",
            coils=[coil_path],
            part_source="files",
            parts=[part_path, *uploads],
        ),
        **other_calls,
    )


def measure_coil_features(root, client, part_path, coil_count):
    """Time each feature on `coil_count` coils in `root`, where `part_path` is learnt."""

    def write_csv(name, frame):
        frame.to_csv(root / name, index=False)
        return root / name

    mlflow.set_tracking_uri(f"sqlite:///{root / 'mlflow.db'}")
    edge, part = (
        mlflow.pyfunc.load_model(f"models:/{name}@champion") for name in ("edge-fracture", "part-boss")
    )
    mlflow.set_tracking_uri(None)
    bounds = api.load("part_boss").part.bounds | {"n_value": (0.17, 0.24), "yield_mpa": (160, 220)}
    steels = draw_uniform_inputs(bounds, coil_count, SEED).drop(columns=["friction", "holder_force_kn"])
    steel_path = write_csv(
        "steels.csv", steels.assign(**{"Ag (%)": 100 * np.expm1(steels["n_value"] - 0.01)})
    )
    print_times(
        f"classify --part, {coil_count} coils",
        command=partial(
            measure_command, root, "formability", "classify", steel_path, "--part", "boss", "-o", "out.csv"
        ),
        API=partial(api.classify, steel_path, part="boss"),
        pyfunc=partial(part.predict, pd.read_csv(steel_path)),
    )
    learnt = write_csv("learnt.csv", pd.DataFrame({"part_file": [part_path.name]}))
    label = f"screen, a learnt part, {coil_count} coils"
    measure_screening(root, client, label, steel_path, learnt, [part_path, *root.glob("*.stl")])
    designs = write_csv("designs.csv", api.sample(10, SEED).drop(columns=[*COIL_COLUMNS, "thickness_mm"]))
    thin_path = write_csv("thin.csv", steels.assign(thickness_mm=steels["thickness_mm"] - 0.2))
    measure_screening(root, client, f"screen, 10 panel designs, {coil_count} coils", thin_path, designs)

    coils = generate_demo_table(coil_count, seed=SEED).drop(columns="fracture_strain")
    examples = pd.read_csv(ROOT / "data/edge/parts.csv")
    few_path, boss = write_csv("few.csv", coils[: coil_count // 10]), write_csv("pierced.csv", examples[2:])
    measure_screening(root, client, f"screen, a pierced boss, {coil_count // 10} coils", few_path, boss)
    edge_path = write_csv("edge.csv", pd.DataFrame({"edge_strain": [0.4]}))
    for extension, write in (
        ("xlsx", write_xlsx),
        ("xlsb", write_xlsb),
        ("xls", write_xls),
        ("ods", write_ods),
    ):
        write(path := root / f"coils.{extension}", [list(coils), *coils.astype(object).to_numpy().tolist()])
        served = (
            {"pyfunc": partial(edge.predict, coils.assign(edge_strain=0.4))} if extension == "xlsx" else {}
        )
        measure_screening(root, client, f"screen, {extension}, {coil_count} coils", path, edge_path, **served)


def measure_part_simulation(root, client):
    """Time the simulation of the example square cup in `root` at each of REFINEMENTS."""
    directory = root / "data/parts/square_cup"
    text = (path := directory / "part.yaml").read_text(encoding="utf-8")
    for size, refinement in REFINEMENTS.items():
        path.write_text(f"{text}numerics: {{refinement: {refinement}}}\n", encoding="utf-8")
        print_times(
            f"simulate, a part file, {size}",
            command=partial(measure_command, root, "formability", "simulate", path, "-o", "out.csv"),
            API=partial(api.simulate_part, path),
            app=partial(post_files, client, "/part-file/simulation", files=list(directory.iterdir())),
        )


def main():
    client = create_app().test_client()
    client.environ_base[f"HTTP_{REQUEST_HEADER.upper().replace('-', '_')}"] = "1"
    with create_temporary_directory() as root, chdir(root):
        part_path = create_workspace_with_part(root)
        for coil_count in COIL_COUNTS:
            measure_coil_features(root, client, part_path, coil_count)
        measure_part_simulation(root, client)
