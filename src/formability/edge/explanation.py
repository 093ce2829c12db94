"""Explain a prediction by its nearest training rows and its most influential inputs."""

import numpy as np
import pandas as pd

from formability.edge.features import get_raw_names
from formability.edge.model import EdgeModel
from formability.lab_data.schema import Column
from formability.materials.strain import to_engineering_strain

NEAREST_COIL_COUNT = 3
DRIVER_COUNT = 2
# Inputs correlated beyond this are varied jointly: varying one alone gives an infeasible steel.
MIN_CLUSTER_CORRELATION = 0.8
LAB_TERMS = {
    "yield": "yield strength",
    "tensile_strength": "tensile strength",
    "uniform_strain": "uniform elongation",
    "elongation": "total elongation",
    "thickness": "thickness",
    "r_value": "r-value",
    "n_value": "n-value",
}


def describe_nearest_coils(model: EdgeModel, frame: pd.DataFrame) -> list[str]:
    """Return, per row of `frame`, the id and target of the nearest training rows of `model`.

    The format is "C17 (0.61), C03 (0.55)", or "" for a stripped model.
    """
    if not model.has_training_rows:
        return [""] * len(frame)
    ids, measured = model.training_rows.ids, model.training_rows.target
    nearest = model.domain.find_nearest(model.encode_inputs(frame), NEAREST_COIL_COUNT)
    marks = [{1: ">", -1: "<"}.get(sign, "") for sign in model.training_rows.censoring or [0] * len(ids)]
    texts = [
        f"{name or 'unnamed'} ({mark}{value:.3g})"
        for name, mark, value in zip(ids, marks, measured, strict=True)
    ]
    return [", ".join(texts[row] for row in rows) for rows in nearest]


def describe_drivers(model: EdgeModel, frame: pd.DataFrame) -> list[str]:
    """Return, per row of `frame`, a sentence on the inputs with the largest effect on `model`.

    An effect is the prediction minus that with those inputs at their mean over the tested coils, as in "High
    tensile strength lowers HER by 12 points." It is in the target's unit unless that is a fracture strain.
    """
    baseline, clusters = _get_baseline_values(model), _group_correlated_inputs(model)
    variants = [frame, *(frame.assign(**{name: baseline[name] for name in names}) for names in clusters)]
    predictions = np.column_stack(list(map(model.predict_point, variants)))
    is_strain = model.schema.target.quantity == "fracture_strain"
    if is_strain:
        predictions = 100 * to_engineering_strain(predictions)
    effects = predictions[:, :1] - predictions[:, 1:]
    effects = effects.round() if is_strain else effects
    columns = {column.name: column for column in model.schema.inputs}
    subjects = [_describe_inputs([columns[name] for name in names], frame, baseline) for names in clusters]
    template = "HER by {:.0f} points" if is_strain else "the prediction by {:.2g}"
    sentences = []
    for row, indices in enumerate(np.argsort(-np.abs(effects), axis=1)[:, :DRIVER_COUNT]):
        clauses = [
            f"{subjects[index][row]} {'raises' if effect > 0 else 'lowers'} {template.format(abs(effect))}"
            for index in indices
            if (effect := effects[row, index])
        ]
        text = "; ".join(clauses).replace(" 1 points", " 1 point") or "close to the average tested coil"
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences


def _describe_inputs(
    columns: list[Column], frame: pd.DataFrame, baseline: dict[str, float | str]
) -> list[str]:
    """Return, per row of `frame`, the first of the correlated `columns` in lab terms, with the others."""
    names = list(
        dict.fromkeys(LAB_TERMS.get(column.quantity, column.header or column.name) for column in columns)
    )
    suffix = f" (with {' and '.join(names[1:])})" if names[1:] else ""
    values = frame[columns[0].name]
    if columns[0].categories:
        return [f"the {names[0]} {value}{suffix}" for value in values]
    return [
        f"{'high' if is_high else 'low'} {names[0]}{suffix}" for is_high in values > baseline[columns[0].name]
    ]


def _get_baseline_values(model: EdgeModel) -> dict[str, float | str]:
    names, baseline = np.array(get_raw_names(model.schema)), {}
    for column in model.schema.inputs:
        means = model.domain.mean[names == column.name]
        baseline[column.name] = column.categories[means.argmax()] if column.categories else means[0]
    return baseline


def _group_correlated_inputs(model: EdgeModel) -> list[list[str]]:
    index_of = {name: index for index, name in enumerate(get_raw_names(model.schema))}
    clusters: list[list[str]] = []
    for name in model.input_names:
        correlations = np.abs(model.domain.correlation[index_of[name]])
        for names in clusters:
            if correlations[index_of[names[0]]] > MIN_CLUSTER_CORRELATION:
                names.append(name)
                break
        else:
            clusters.append([name])
    return clusters
