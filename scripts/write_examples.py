"""Write the synthetic tables in data/examples: python -m scripts.write_examples

No row is a measurement, and the relation between tensile properties and hole expansion is invented.
"""

from pathlib import Path

import numpy as np
import pandas as pd

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "data/examples"
SEED = 0
REPEAT_COUNT = 3
MAX_HER_PCT = 120  # A higher result is logged as ">120"
REQUIRED_HER_PCT = {"Clip": 45, "Hub": 80}


def generate_coils(
    rng: np.random.Generator, first_number: int, heat_count: int, coils_per_heat: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return coils of 1.0 mm drawing steel, numbered from `first_number`, and their true fracture strains."""
    heats = np.repeat(np.arange(heat_count), coils_per_heat)
    coil_count = len(heats)
    strength, ductility = rng.uniform(-1, 1, (2, heat_count))[:, heats] + rng.normal(0, 0.12, (2, coil_count))
    coils = pd.DataFrame(
        {
            "Coil": [f"C{first_number + index}" for index in range(coil_count)],
            "Heat": [f"H{first_number + heat}" for heat in heats],
            "Grade": "DC04",
            "Thickness (mm)": rng.uniform(0.97, 1.03, coil_count).round(2),
            "Rp0.2 (MPa)": rng.normal(185 + 22 * strength, 3).round().astype(int),
            "Rm (MPa)": rng.normal(320 + 20 * strength, 3).round().astype(int),
            "A80 (%)": rng.normal(42 - 1.5 * strength + 2.5 * ductility, 0.4).round(1),
            "n": rng.normal(0.205 - 0.015 * strength + 0.01 * ductility, 0.003).round(3),
            "r": rng.normal(1.7 + 0.15 * ductility, 0.04).round(2),
        }
    )
    heat_offsets = rng.normal(0, 0.015, heat_count)[heats]
    return coils, rng.normal(0.64 - 0.08 * strength + 0.08 * ductility + heat_offsets, 0.01)


def generate_lab_log(rng: np.random.Generator) -> pd.DataFrame:
    """Return 120 coils of 30 heats, with REPEAT_COUNT hole-expansion results each, drawn from `rng`."""
    coils, strains = generate_coils(rng, 1001, heat_count=30, coils_per_heat=4)
    coils["Edge condition"] = "punched"
    for repeat in range(1, REPEAT_COUNT + 1):
        her_pct = 100 * np.expm1(rng.normal(strains, 0.03))
        coils[f"HER {repeat} (%)"] = [f">{MAX_HER_PCT}" if x > MAX_HER_PCT else f"{x:.0f}" for x in her_pct]
    return coils


def build_parts() -> pd.DataFrame:
    """Return the bracket's part file, and the parts of REQUIRED_HER_PCT."""
    parts = pd.DataFrame(
        [
            {"part": "Bracket", "part_file": "../parts/bracket/part.yaml"},
            *({"part": name, "required_her_pct": str(value)} for name, value in REQUIRED_HER_PCT.items()),
        ]
    )
    return parts.assign(thickness_mm=1.0, grade="DC04", edge_condition="punched")


def main() -> None:
    """Write the lab log, the new coils, the parts and the coils' press outcomes."""
    rng = np.random.default_rng(SEED)
    lab_log = generate_lab_log(rng)
    coils, strains = generate_coils(rng, 2001, heat_count=6, coils_per_heat=2)
    outcomes = pd.concat(
        coils[["Coil"]].assign(Part=name, Cracked=np.where(strains < np.log1p(her_pct / 100), "yes", "no"))
        for name, her_pct in REQUIRED_HER_PCT.items()
    )
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    tables = {"lab_log": lab_log, "coils": coils, "parts": build_parts(), "press_outcomes": outcomes}
    for name, table in tables.items():
        path = OUTPUT_DIRECTORY / f"{name}.csv"
        table.assign(data_origin="synthetic").to_csv(path, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
