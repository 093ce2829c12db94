"""Screen each coil against each part: run, test first, hold, or cannot assess."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.edge.coil_rows import complete_coil_rows, has_direction_rows, spread_directions
from formability.edge.inputs import Inputs, merge_stored_params, read_inputs
from formability.edge.model import EdgeModel
from formability.errors import UserError
from formability.lab_data.columns import build_expected_column
from formability.lab_data.lab_names import CONDITIONS
from formability.lab_data.labels import resolve_aliases
from formability.lab_data.predicted_ratios import drop_predicted_ratios
from formability.lab_data.schema import Schema
from formability.materials.forming_limits import compute_keeler_flc0
from formability.panel.model import PanelModel
from formability.part.model import PartModel
from formability.screening.coil_properties import (
    QUANTITIES,
    CoilProperties,
    build_coil_properties,
    read_coil_properties,
)
from formability.screening.coils import read_coils
from formability.screening.edge_check import EdgePredictor, check_edges
from formability.screening.forming import Forming, assess_splitting
from formability.screening.matching import Pairs, compare_coil_with_part
from formability.screening.panel_parts import form_panels
from formability.screening.parts import OUTLINE, PART_FILE, Parts, get_simulated_panel, read_parts
from formability.screening.pierced_parts import form_pierced_bosses
from formability.screening.verdicts import (
    CANNOT_ASSESS,
    DEMO_PREFIX,
    HOLD,
    RUN,
    TEST_FIRST,
    Finding,
    combine_findings,
    format_where,
    get_severities,
    join_texts,
)
from formability.study.model import TableResult
from formability.study.origins import SIMULATED, SIMULATED_PARTS, SYNTHETIC
from formability.tables.cell_errors import collect_cell_errors
from formability.tables.headers import normalise_header
from formability.tables.numbers import strip_text
from formability.tables.table import Table

MAX_PAIRS = 1_000_000
# A blank's outline counts as a stretched edge above this true strain, a hole-expansion ratio of 5%.
MIN_OUTLINE_STRAIN = 0.05
_PART_LABELS = (
    r"(part|teil|bauteil) ?(id|no|nr|number|nummer|name)?",
    r"name|id|(design|panel) ?(id|no|name)?",
)


def screen_coils(
    model: EdgeModel | None,
    coil_table: Table,
    part_table: Table,
    params: Params,
    panel_model: PanelModel | None = None,
    cache_path: Path | None = None,
    part_models: Sequence[PartModel] = (),
) -> TableResult:
    """Return the verdict on each row of `coil_table` with each row of `part_table`.

    `model` predicts edge limits and `panel_model` classifies panel designs; either may be None. `params`
    holds the risk, limits and column mappings. Simulations are cached at `cache_path`. `part_models`
    classify the part files that they were trained on. The frame is indexed by the coil's position.
    """
    if len(coil_table) * len(part_table) > MAX_PAIRS:
        raise UserError(
            f"{len(coil_table):,} coils and {len(part_table):,} parts make more than {MAX_PAIRS:,} pairs. "
            "Split the files."
        )
    with collect_cell_errors(part_table) as part_errors:
        parts = read_parts(part_table, params, get_simulated_panel(panel_model, params))
    table_params = merge_stored_params(model.schema, params.edge) if model else params.edge
    grades = resolve_aliases(parts.grade, "grade", table_params.aliases)
    parts = replace(parts, grade=np.array(grades, dtype=object))
    evidence = complete_coil_rows(drop_predicted_ratios(coil_table), table_params)
    predictor = _build_predictor(model, evidence, parts, params)
    schema = predictor.model.schema if predictor else Schema([], build_expected_column("fracture_strain"))
    check_count = len(parts.table_rows)
    rows = np.divmod(np.arange(len(coil_table) * check_count), check_count)
    pairs = Pairs(read_coils(evidence, schema, table_params), parts, *rows)
    columns = _check_pairs(
        pairs,
        *_read_properties(evidence, parts, params),
        part_errors,
        predictor,
        params,
        panel_model,
        part_models,
        cache_path,
    )
    columns = _select_governing_checks(pairs, columns, len(part_table))
    coil_rows, part_rows = np.divmod(np.arange(len(coil_table) * len(part_table)), len(part_table))
    keys = pairs.coils.coil_index[coil_rows] * len(part_table) + part_rows
    _withhold_contradicted_rows(columns, keys, columns.pop("has_invalid_cell"))
    columns["verdict"] = np.where(columns["trained_on"] == SYNTHETIC, DEMO_PREFIX, "") + columns["verdict"]
    labels = {"part": _get_part_labels(part_table)[part_rows]}
    part_columns = _get_part_columns(part_table, part_rows, coil_table, list(columns))
    notes = [*(predictor.inputs.notes if predictor else evidence.notes), *part_table.notes]
    return TableResult(pd.DataFrame(labels | part_columns | columns, coil_rows), notes)


def _build_predictor(
    model: EdgeModel | None, coils: Table, parts: Parts, params: Params
) -> EdgePredictor | None:
    """Return `model` with its inputs from `coils`, or None if there is no model or `parts` have no edge."""
    if model is None or len(parts.designs) == len(parts.table_rows):
        return None
    if model.schema.target.quantity != "fracture_strain":
        raise UserError(
            f'this model predicts "{model.schema.target.name}", which is not known to be a true fracture '
            "strain, so it cannot be compared with an edge strain. Train with edge.target: fracture_strain, "
            "and name your column in edge.columns."
        )
    try:
        return EdgePredictor(model, read_inputs(coils, model.schema, params.edge, skip=CONDITIONS))
    except UserError as error:
        if parts.designs.empty and not parts.files:
            raise
        # Splitting can be judged without the edge model's inputs.
        frame = pd.DataFrame(np.nan, range(len(coils)), model.input_names)
        errors = np.full(len(coils), " ".join(str(error).split()), dtype=object)
        return EdgePredictor(model, Inputs(frame, errors, list(coils.notes), np.ones(len(coils), dtype=bool)))


def _read_properties(coils: Table, parts: Parts, params: Params) -> tuple[CoilProperties, np.ndarray]:
    """Return the properties of `coils`, and each row's invalid cell among them or "".

    If `parts` have no geometry, unreadable properties only leave out flc0.
    """
    if has_direction_rows(coils, params.edge):
        coils = spread_directions(coils, params.edge)
    try:
        with collect_cell_errors(coils) as errors:
            return read_coil_properties(coils, params.edge), errors
    except UserError:
        if parts.bosses or parts.files or len(parts.designs):
            raise
        return build_coil_properties(*np.full((len(QUANTITIES), len(coils)), np.nan)), errors


def _check_pairs(
    pairs: Pairs,
    properties: CoilProperties,
    property_errors: np.ndarray,
    part_errors: np.ndarray,
    predictor: EdgePredictor | None,
    params: Params,
    panel_model: PanelModel | None,
    part_models: Sequence[PartModel],
    cache_path: Path | None,
) -> dict[str, np.ndarray]:
    """Return the output columns for each of `pairs`: the worse of its edge and its splitting."""
    parts, coil_rows, part_rows = pairs.parts, pairs.coil_rows, pairs.part_rows
    sheet = compare_coil_with_part(pairs, params.screen.thickness_tolerance)
    forming = Forming.from_edge_strains(parts.edge_strain[part_rows])
    is_boss, is_design, is_file = (
        np.isin(part_rows, list(checks)) for checks in (parts.bosses, parts.designs.index, parts.files)
    )
    has_geometry = is_boss | is_design | is_file
    cell_errors = pairs.coils.errors[coil_rows]
    cell_errors = np.where((cell_errors == "") & has_geometry, property_errors[coil_rows], cell_errors)
    cell_errors = np.where(cell_errors == "", part_errors[parts.table_rows[part_rows]], cell_errors)
    sheet.findings.insert(0, Finding(cell_errors != "", CANNOT_ASSESS, cell_errors))
    is_wrong_sheet = np.any([finding.mask for finding in sheet.findings], axis=0)
    if len(indices := np.flatnonzero(is_file & ~is_wrong_sheet)):
        from formability.screening.part_files import form_part_files

        form_part_files(forming, pairs, indices, properties, params, part_models, cache_path)
    if len(indices := np.flatnonzero(is_boss & ~is_wrong_sheet)):
        form_pierced_bosses(forming, pairs, indices, properties, params)
    if len(indices := np.flatnonzero(is_design & ~is_wrong_sheet)):
        form_panels(forming, pairs, indices, properties, params, panel_model, cache_path)
    is_outline = np.isin(
        part_rows, [key for key, file in parts.files.items() if file.edge_indices == OUTLINE]
    )
    forming.edge_strain[is_outline & (forming.edge_strain <= MIN_OUTLINE_STRAIN)] = np.nan
    has_edge = ~is_design & ~(is_outline & np.isnan(forming.edge_strain))

    edges = check_edges(pairs, forming.edge_strain, predictor, params)
    is_undefined = ~has_geometry & np.isnan(forming.edge_strain)
    edge_findings = [
        Finding(is_undefined, CANNOT_ASSESS, "the part has no edge strain and no hole geometry"),
        *edges.findings,
    ]
    edge_verdicts, edge_reasons = combine_findings(edge_findings)
    needs_test = edge_verdicts == TEST_FIRST
    edge_reasons = np.where(
        needs_test, format_where(needs_test, "{}: {}", edge_reasons, edges.next_test), edge_reasons
    )
    split_verdicts, split_reasons = combine_findings(
        assess_splitting(
            forming, properties.name_missing_values()[coil_rows], np.where(is_file, "part", "panel")
        )
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        edge_usage = forming.edge_strain / edges.columns["lower"]
    excess = get_severities(split_verdicts) - get_severities(edge_verdicts)
    is_split_worse = (excess > 0) | ((excess == 0) & ~(edge_usage > forming.usage))
    is_split = ~has_edge | (has_geometry & is_split_worse)
    verdicts = np.where(is_split, split_verdicts, edge_verdicts)
    reasons = np.where(is_split, split_reasons, edge_reasons)
    findings = [Finding(verdicts == verdict, verdict, reasons) for verdict in np.unique(pd.unique(verdicts))]
    verdicts, reasons = combine_findings([*sheet.findings, *findings])

    coil_mm = pairs.coils.thickness_mm[coil_rows]
    sheet_mm = np.where(np.isnan(coil_mm), parts.thickness_mm[part_rows], coil_mm)
    flc0 = compute_keeler_flc0(sheet_mm, properties.n_value[coil_rows])
    is_checked = np.isin(parts.table_rows, parts.table_rows[has_geometry[: len(parts.table_rows)]])[part_rows]
    assumptions = [
        forming.assumptions,
        np.where(~np.isnan(flc0), properties.describe_assumed_n()[coil_rows], ""),
        np.where(forming.basis != "", properties.describe_assumed_r()[coil_rows], ""),
        *sheet.assumptions,
        *(np.where(has_edge, texts, "") for texts in edges.assumptions),
        format_where(~is_checked, "splitting is not checked, since the part has no geometry"),
    ]
    is_objected = is_wrong_sheet | (has_geometry & (split_verdicts != RUN))
    has_invalid_input = predictor.inputs.is_invalid[coil_rows] & (verdicts != RUN) if predictor else False
    edge_origin = predictor.model.card.origin if predictor else ""
    split_origin = np.where(forming.basis == "classifier", np.where(is_file, SIMULATED_PARTS, SIMULATED), "")
    return {
        "has_invalid_cell": (cell_errors != "") | has_invalid_input,
        "edge_strain": forming.edge_strain,
        "verdict": verdicts,
        "reason": reasons,
        "governing_mode": np.where(is_split, "split", "edge"),
        "usage": forming.usage,
        "split_basis": forming.basis,
        "flc0": flc0,
        "edge_usage": edge_usage,
        **edges.columns,
        "p_crack": np.where(is_objected, np.nan, edges.columns["p_crack"]),
        "assumptions": join_texts(assumptions),
        "trained_on": np.where(has_edge, edge_origin, split_origin),
    }


def _select_governing_checks(
    pairs: Pairs, columns: dict[str, np.ndarray], part_count: int
) -> dict[str, np.ndarray]:
    """Return `columns` at the worst check of each coil and part, with the usages of the whole part."""
    if len(pairs.parts.table_rows) == part_count:
        return columns
    keys = pairs.coil_rows * part_count + pairs.parts.table_rows[pairs.part_rows]

    def find_highest(*values: np.ndarray) -> np.ndarray:
        order = np.lexsort([*(-np.nan_to_num(column, nan=-1.0) for column in reversed(values)), keys])
        return order[np.unique(keys[order], return_index=True)[1]]

    severities = get_severities(columns["verdict"])
    governing = find_highest(severities, np.fmax(columns["usage"], columns["edge_usage"]))
    split = find_highest(columns["usage"])
    edge = find_highest(np.where(np.isnan(columns["edge_strain"]), np.nan, severities), columns["edge_usage"])
    sources = dict.fromkeys(("verdict", "reason", "governing_mode", "has_invalid_cell"), governing)
    sources |= dict.fromkeys(("usage", "split_basis", "flc0"), split)
    selected = {name: values[sources.get(name, edge)] for name, values in columns.items()}
    texts = pd.Series(join_texts([columns["assumptions"][rows] for rows in (split, edge)]))
    selected["assumptions"] = texts.map(lambda text: "; ".join(dict.fromkeys(text.split("; ")))).to_numpy()
    return selected


def _withhold_contradicted_rows(
    columns: dict[str, np.ndarray], keys: np.ndarray, has_invalid_cell: np.ndarray
) -> None:
    """Lower `run` in `columns` if another row of the same coil and part, by `keys`, does not run.

    A row that cannot be assessed counts if it `has_invalid_cell`, whose true value might have held the coil.
    """
    verdicts = columns["verdict"]
    is_contradicted = np.isin(
        keys, keys[(verdicts == HOLD) | (verdicts == TEST_FIRST) | has_invalid_cell]
    ) & (verdicts == RUN)
    verdicts[is_contradicted], columns["p_crack"][is_contradicted] = TEST_FIRST, np.nan
    columns["reason"][is_contradicted] = (
        "another row of this coil does not run in this part: correct that row, or repeat its test"
    )


def _get_part_labels(parts: Table) -> np.ndarray:
    """Return the name of each row of `parts`, or else its part file or row number."""
    labels = np.char.add("row ", parts.row_numbers.astype(str)).astype(object)
    columns = [c for pattern in _PART_LABELS for c in parts.columns if re.fullmatch(pattern, c.words)]
    for column in reversed([*columns, *parts.find_all(PART_FILE)]):
        texts = strip_text(column).to_numpy()
        labels = np.where(texts == "", labels, texts)
    return labels


def _get_part_columns(
    parts: Table, rows: np.ndarray, coils: Table, output_names: list[str]
) -> dict[str, np.ndarray]:
    """Return the values of `parts` at `rows`, under names that are not in `coils` or `output_names`."""
    used_names, columns = {normalise_header(name) for name in (*coils.headers, *output_names)}, {}
    for table_column in parts.columns:
        name = table_column.title
        is_label = name == "part" and name not in used_names
        if is_label or normalise_header(name) == normalise_header("edge_strain"):
            continue
        while normalise_header(name) in used_names:
            name = f"part_{name}"
        used_names.add(normalise_header(name))
        columns[name] = table_column.values.to_numpy()[rows]
    return columns
