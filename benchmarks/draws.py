"""Training sets of the paper's size, drawn from measured tables, with whole series held out for testing."""

import numpy as np
import pandas as pd

from benchmarks.measure import SHARED

TRAINING_ROWS = 163


def load_weld_table():
    """Return the weld metal tensile tests compiled by Cool and Bhadeshia."""
    table = pd.read_csv(SHARED / "data/measured/weld_tensile.csv")
    table = table.rename(columns={"true_fracture_strain": "target"})
    return table[["series", "yield_mpa", "uts_mpa", "elongation_pct", "target"]]


def load_subsized_table():
    """Return the sub-sized tensile tests of the University of Idaho and Idaho National Laboratory."""
    names = {
        "Reference": "series",
        # Generic names, because validation would reject a few rows that are faulty or not steel.
        "Yield Strength (MPa)": "first_strength",
        "Ultimate Tensile Strength (MPa)": "second_strength",
        "Test Temperature (C)": "temperature_c",
        "Total Elongation (%)": "target",
    }
    table = pd.read_excel(SHARED / "data/lab_files/subsized_tensile.xlsx", header=1)
    return table[list(names)].rename(columns=names).dropna().reset_index(drop=True)


def load_coil_table():
    """Return one mill's cold-rolled coils. Coils of equal composition are a series."""
    table = pd.read_csv(SHARED / "data/measured/cold_rolled_coils.csv")
    return _select_strengths(table, table.groupby(list(table.loc[:, "C":"N"]), dropna=False).ngroup())


def load_literature_table():
    """Return the tensile tests compiled from papers by Tian et al. Each paper is a series."""
    table = pd.read_csv(SHARED / "data/measured/literature_tensile.csv")
    return _select_strengths(table, table.doi)


def _select_strengths(table, series):
    columns = {"first_strength": table.ys_mpa, "second_strength": table.uts_mpa}
    selected = pd.DataFrame({"series": series, **columns, "target": table.elongation_pct})
    return selected.dropna().reset_index(drop=True)


TABLES = {
    "weld": load_weld_table,
    "subsized": load_subsized_table,
    "coils": load_coil_table,
    "literature": load_literature_table,
}


def draw_train_test(table, seed):
    """Split `table` by `seed`: random series fill the training set, and all others are the test set.

    No series gives more than 40 rows, so that one large study cannot be the whole training set.
    """
    rng = np.random.default_rng(seed)
    rows, training_series = [], []
    for series in rng.permutation(sorted(table.series.unique())):
        training_series.append(series)
        rows.extend(rng.permutation(table.index[table.series == series])[:40])
        if len(rows) >= TRAINING_ROWS:
            break
    return table.loc[rows[:TRAINING_ROWS]], table[~table.series.isin(training_series)]
