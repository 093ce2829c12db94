"""A synthetic hole-expansion log in the layouts that labs keep, and models trained on it in process."""

import numpy as np
import pandas as pd

from formability.config.table import EdgeTableParams
from formability.edge.samples import build_samples
from formability.edge.task import EdgeMetadata, EdgeTask
from formability.lab_data.reading import convert_frame_to_table
from formability.learning.family import get_family
from formability.study.origins import OWN

TENSILE_STEMS = {"Rp0.2": "MPa", "Rm": "MPa", "A80": "%"}


def generate_log(seed, coil_count=80, repeat_count=4, repeat_sd=0.05):
    """Return coils with tensile values in two directions, their holes' ratios in %, and their true strains.

    Three coils share a heat, whose offset is part of the true strain.
    """
    rng = np.random.default_rng(seed)
    heats = np.arange(coil_count) // 3
    strength, ductility = rng.uniform(-1, 1, (2, coil_count))[:, heats] + rng.normal(0, 0.1, (2, coil_count))
    coils = pd.DataFrame({"Coil": [f"C{seed}-{index}" for index in range(coil_count)]})
    coils["Heat"] = [f"H{heat}" for heat in heats]
    for direction in "LT":
        uts_mpa = 480 + 150 * strength + rng.normal(0, 6, coil_count)
        coils[f"Rp0.2 {direction} (MPa)"] = (uts_mpa * rng.normal(0.72, 0.015, coil_count)).round()
        coils[f"Rm {direction} (MPa)"] = uts_mpa.round()
        coils[f"A80 {direction} (%)"] = rng.normal(28 - 5 * strength + 5 * ductility, 0.7).round(1)
    strains = 0.6 - 0.15 * np.tanh(1.5 * strength) + 0.1 * ductility
    strains += rng.normal(0, 0.02, coil_count)[heats] + rng.normal(0, 0.02, coil_count)
    holes_pct = 100 * np.expm1(rng.normal(strains[:, None], repeat_sd, (coil_count, repeat_count)))
    return coils, holes_pct.round(), strains


def add_repeat_columns(coils, holes_pct, template="HER {} (%)"):
    """Return `coils` with a column for each column of `holes_pct`, named by `template`."""
    return coils.assign(**{template.format(index): values for index, values in enumerate(holes_pct.T, 1)})


def to_specimen_rows(coils, holes_pct):
    """Return one row of `coils` for each of `holes_pct`."""
    rows = coils.loc[coils.index.repeat(holes_pct.shape[1])].reset_index(drop=True)
    return rows.assign(**{"HER (%)": holes_pct.ravel()})


def to_direction_rows(table):
    """Return two rows for each of `table`, with its longitudinal and its transverse values."""
    shared = table.drop(columns=table.filter(regex=" [LT] ").columns)
    rows = [
        shared.assign(
            Direction=direction,
            **{
                f"{stem} ({unit})": table[f"{stem} {direction} ({unit})"]
                for stem, unit in TENSILE_STEMS.items()
            },
        )
        for direction in "LT"
    ]
    return pd.concat(rows).sort_index(kind="stable").reset_index(drop=True)


def censor_results(holes_pct, limit_pct):
    """Return `holes_pct` with the text ">limit_pct" for each value above that."""
    return np.where(holes_pct > limit_pct, f">{limit_pct:g}", holes_pct.astype(str)).astype(object)


def read_log(table, **params):
    """Return the samples of the frame `table`, read under `params`; by default every known input."""
    return build_samples(
        [convert_frame_to_table(table)], EdgeTableParams(**{"features": None} | params), "log"
    )


def build_task(table, **params):
    """Return the edge task of `table`, read under `params`."""
    samples = read_log(table, **params)
    return EdgeTask(samples.frame, EdgeMetadata(origin=OWN, notes=[], schema=samples.schema), None)


def train_model(table, family="svr", rows=None, **params):
    """Return `family`, untuned, trained on the samples at `rows` of `table`, by default all."""
    task = build_task(table, **params)
    rows = np.arange(len(task.samples)) if rows is None else rows
    return task.train(family, get_family(family).default_hyperparameters, "final", rows, 0)


def predict_frame(model, table):
    """Return the results of `model` for the frame `table`."""
    return model.predict_table(convert_frame_to_table(table)).frame
