"""Repeats, directions, labels and invalid cells in lab logs and coil lists."""

import numpy as np
import pandas as pd
import pytest

from formability.config.promotion import PromotionParams
from formability.config.table import EdgeTableParams
from formability.edge.inputs import read_inputs
from formability.edge.training_table import read_tested_coils
from formability.errors import UserError
from formability.lab_data.groups import get_row_ids
from formability.lab_data.labels import match_labels
from formability.lab_data.reading import convert_frame_to_table
from formability.lifecycle.outliers import find_edge_outliers
from formability.lifecycle.row_matching import check_lost_edge_rows, match_edge_rows
from tests.edge.lab_logs import (
    add_repeat_columns,
    censor_results,
    generate_log,
    predict_frame,
    read_log,
    to_direction_rows,
    to_specimen_rows,
    train_model,
)

COILS, HOLES_PCT, _ = generate_log(0)
LOG = add_repeat_columns(COILS, HOLES_PCT)
MEANS = COILS.assign(**{"HER mean (%)": HOLES_PCT.mean(axis=1)})
NEW_COILS, NEW_HOLES_PCT, _ = generate_log(1, 1500)


def build_layouts(holes):
    wide, specimens = add_repeat_columns(COILS, holes), to_specimen_rows(COILS, holes)
    merged = specimens.copy()
    merged.loc[merged.index % holes.shape[1] > 0, COILS.columns] = None
    directions = to_direction_rows(wide)
    once = directions.copy()
    once.loc[1::2, ["Coil", "Heat", *wide.filter(like="HER")]] = None
    return {
        "lambda": add_repeat_columns(COILS, holes, "λ{}"),
        "mean beside": wide.assign(**{"HER mean (%)": HOLES_PCT.mean(axis=1).round()}),
        "specimens": specimens,
        "merged specimens": merged,
        "directions": directions,
        "merged directions": once,
    }


@pytest.fixture(scope="module")
def model():
    return train_model(LOG)


@pytest.mark.parametrize("holes", [HOLES_PCT, censor_results(HOLES_PCT, 110)], ids=["exact", "censored"])
def test_every_layout_of_the_repeats_trains_the_same_model(holes):
    expected = predict_frame(train_model(add_repeat_columns(COILS, holes)), NEW_COILS[:50])
    assert (expected["bound_for"] == "one hole").all()
    for name, table in build_layouts(holes).items():
        pd.testing.assert_frame_equal(predict_frame(train_model(table), NEW_COILS[:50]), expected, obj=name)


@pytest.mark.parametrize("params", [{}, {"target": "HER mean (%)"}])
def test_mean_column_gives_the_same_predictions_and_bounds_for_one_hole(model, params):
    mean_model = train_model(MEANS, **params)
    assert mean_model.schema.target.quantity == "fracture_strain"
    expected, results = (predict_frame(each, NEW_COILS) for each in (model, mean_model))
    assert results["prediction"].to_numpy() == pytest.approx(expected["prediction"], abs=1e-4)
    assert (results["bound_for"] == "one hole").all()
    assert np.mean(np.log1p(NEW_HOLES_PCT.T / 100) < results["lower"].to_numpy()) < 0.06


def test_bounds_hold_for_one_hole_where_those_of_unlabelled_means_do_not():
    holes, miss_rates = np.log1p(NEW_HOLES_PCT.T / 100), []
    for seed in range(2, 7):
        coils, holes_pct, _ = generate_log(seed, 150)
        tables = add_repeat_columns(coils, holes_pct), coils.assign(HER=holes_pct.mean(axis=1))
        single, plain = (predict_frame(train_model(table), NEW_COILS) for table in tables)
        miss_rates.append([np.mean(holes < results["lower"].to_numpy()) for results in (single, plain)])
    single_rate, plain_rate = np.mean(miss_rates, axis=0)
    assert single_rate == pytest.approx(0.05, abs=0.025) and plain_rate > 0.075
    assert plain["bound_for"][0] == "one reported result"


def test_repeat_scatter_comes_from_the_repeats_or_a_stated_deviation():
    stated = MEANS.assign(**{"HER SD (%)": HOLES_PCT.std(axis=1, ddof=1)})
    for table in (LOG, stated):
        assert read_log(table).schema.tested.repeat_sd == pytest.approx(0.05, rel=0.1)
    assert any("0.06 in true strain is assumed" in note for note in read_log(MEANS).notes)


def test_unqualified_mean_beside_repeats_is_no_further_repeat():
    samples = read_log(LOG.assign(HER=HOLES_PCT.mean(axis=1).round(1)))
    pd.testing.assert_frame_equal(samples.frame, read_log(LOG).frame)


def test_target_under_a_qualified_header_is_a_ratio_and_stands_alone():
    samples = read_log(LOG.assign(**{"HER min": HOLES_PCT.min(axis=1)}), target="HER min")
    assert samples.frame["HER min"].to_numpy() == pytest.approx(np.log1p(HOLES_PCT.min(axis=1) / 100))


def test_invalid_repeat_is_named_in_training():
    with pytest.raises(UserError, match=r'row 4, column "HER 2 \(%\)": "torn" is not a number'):
        read_log(LOG.assign(**{"HER 2 (%)": [*HOLES_PCT[:3, 1], "torn", *HOLES_PCT[4:, 1]]}))


def test_untested_coil_under_a_mean_formula_is_left_out():
    table = LOG.assign(**{"HER mean": HOLES_PCT.mean(axis=1)}).astype(object)
    table.loc[0, "HER 1 (%)":] = [None] * 4 + ["#DIV/0!"]
    assert read_log(table).frame["id"].tolist() == COILS["Coil"][1:].tolist()


def test_invalid_cell_in_a_direction_row_is_named_as_written():
    table = to_direction_rows(LOG).astype(object)
    table.loc[3, "Rm (MPa)"] = "pending"
    with pytest.raises(UserError, match=r'row 4, column "Rm \(MPa\)"'):
        read_log(table)


def test_directions_stay_rows_for_a_directional_target_or_undirected_features():
    rows = to_direction_rows(COILS)
    samples = read_log(rows.assign(fracture_strain=np.linspace(0.3, 0.9, len(rows))))
    assert (len(samples.frame), samples.schema.input_names[-1]) == (len(rows), "direction")
    assert len(read_log(to_direction_rows(LOG), features=["Rm", "A80"]).frame) == len(rows)


def test_mistyped_repeat_is_an_outlier_although_the_mean_dilutes_it(model):
    assert not find_edge_outliers(model, read_log(LOG).frame)
    holes = HOLES_PCT.copy()
    holes[np.argmax(holes[:, 0]), 0] /= 10
    table = add_repeat_columns(COILS, holes)
    outliers = find_edge_outliers(train_model(table), read_log(table).frame)
    assert {outlier.row_index for outlier in outliers} == {np.argmax(HOLES_PCT[:, 0])}


def test_pooling_loses_no_row_of_a_champion_with_a_row_per_repeat():
    champion = train_model(to_specimen_rows(COILS.drop(columns="Coil"), HOLES_PCT + np.arange(4) / 10))
    assert len(champion.training_rows.ids) == HOLES_PCT.size
    for table, expected in ((LOG, True), (LOG[:40], False)):
        match = match_edge_rows(champion, read_log(table).frame)
        assert check_lost_edge_rows(champion, match, PromotionParams())["passed"] == expected


def test_new_results_are_read_like_the_training_rows(model):
    holes = censor_results(HOLES_PCT, 110)
    expected = read_log(add_repeat_columns(COILS, holes)).frame[["fracture_strain", "censoring", "repeats"]]
    for table in build_layouts(holes).values():
        samples, is_incomplete = read_tested_coils(convert_frame_to_table(table), model.schema)
        pd.testing.assert_frame_equal(samples[expected.columns].reset_index(drop=True), expected)
        assert not is_incomplete.any() and samples.index[1] == len(table) // len(COILS)


@pytest.mark.parametrize("labels", [{"L": "L", "T": "T"}, {"L": 0, "T": 90}, {"L": "längs", "T": "Quer"}])
def test_each_direction_row_gets_the_prediction_of_its_coil(model, labels):
    rows = to_direction_rows(NEW_COILS[:6]).sample(frac=1, random_state=0)
    results = predict_frame(model, rows.assign(Direction=rows["Direction"].map(labels)))
    expected = predict_frame(model, NEW_COILS[:6]).iloc[rows.index // 2].reset_index(drop=True)
    pd.testing.assert_frame_equal(results, expected)


def test_coil_without_its_second_direction_borrows_none(model):
    results = predict_frame(model, to_direction_rows(NEW_COILS[:3]).drop(index=3))
    assert results["prediction"].isna().tolist() == [False, False, True, False, False]
    assert results["reason"][2].startswith("no value in Rp0.2 90°")


@pytest.mark.parametrize("cell", ["pending", "=A1", ">500", "inf", "0.5 mm", 35, 3400, 200, -480])
def test_invalid_cell_costs_its_own_row_only(model, cell):
    coils = NEW_COILS[:6].astype(object)
    expected = predict_frame(model, coils)
    coils.loc[2, "Rm L (MPa)"] = cell
    results = predict_frame(model, coils)
    pd.testing.assert_frame_equal(results.drop(index=2), expected.drop(index=2))
    assert np.isnan(results["lower"][2]) and not results["in_domain"][2]
    assert 'row 3, column "Rm L (MPa)"' in results["reason"][2]


def test_mostly_impossible_column_is_a_unit_error_of_the_file(model):
    with pytest.raises(UserError, match="in another unit"):
        predict_frame(model, NEW_COILS[:4].assign(**{"A80 L (%)": [0.3, 0.28, 0.25, 1.02]}))


def test_label_spellings_and_aliases_are_one_category():
    table = LOG.assign(
        Grade=["DC04+ZE", "dc 04", "DC04", "St14", "DP600", "DP-600 GI", "n/a", "DP600"] * 10,
        Supplier=["Mill A", "MILL  A", "mill-a", "Mill B", "Werk B", "Mill B", "Mill A", "-"] * 10,
    )
    samples = read_log(table, aliases={"St 14": "DC04", "Werk B": "Mill B"})
    assert [column.categories for column in samples.schema.inputs[-2:]] == [
        ["DC04", "DP600"],
        ["Mill A", "Mill B"],
    ]
    assert len(samples.frame) == 60
    coils = convert_frame_to_table(
        COILS[:4].assign(Grade=["st14+ZE", "DC04+C", "-", "HX1"], Supplier="werk b")
    )
    inputs = read_inputs(coils, samples.schema, EdgeTableParams(aliases={"HX1": "DP600"})).frame
    assert inputs["grade"].tolist() == ["DC04", "DC04+C", None, "DP600"]
    assert set(inputs["supplier"]) == {"Mill B"}


def test_unicode_form_and_final_full_stop_make_no_other_label():
    assert match_labels(["gefra\u0308st", "Gefräst."], "edge_condition", ["gefräst"], {}) == ["gefräst"] * 2


def test_stored_categories_that_share_a_key_keep_their_rows():
    labels = match_labels(["dc04+ze", "DC04", "DC04+Z"], "grade", ["DC04+ZE", "DC04"], {})
    assert labels == ["DC04+ZE", "DC04", "DC04"]


@pytest.mark.parametrize("header", ["Coil No", "Coil-Nr.", "Coil #", "Bandnummer", "Ring Nr", "N° de bobine"])
def test_row_id_is_the_coil_id_and_never_a_date_or_a_blank_marker(header):
    table = pd.DataFrame({"Date": "08.01.2027", header: ["007", "n/a", "-"], "run_id": list("abc")})
    assert get_row_ids(convert_frame_to_table(table)).tolist() == ["007", "input, row 2", "input, row 3"]
    results = table.drop(columns=header).assign(model_name="edge-fracture")
    assert get_row_ids(convert_frame_to_table(results))[0] == "input, row 1"
