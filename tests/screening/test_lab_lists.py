"""Coil lists as labs keep them: bounds, invalid cells, rows per direction, and result files read again."""

import numpy as np
import pandas as pd
import pytest

from formability.config.params import Params
from formability.lab_data.reading import convert_frame_to_table, read_table
from formability.screening.pairs import screen_coils
from formability.screening.results import add_ratio_columns, build_release_sheet, write_model_results
from tests.edge.lab_logs import add_repeat_columns, generate_log, read_log, to_direction_rows, train_model

HER = "HER (%)"
COILS, HOLES_PCT, _ = generate_log(0, 90)
GOOD_COILS = COILS.iloc[np.argsort(-HOLES_PCT.mean(axis=1))[20:24]].reset_index(drop=True)
PROVENANCE = {"model_name": "edge", "model_version": 3, "run_id": "ab12", "risk": 0.05, "screened_at": "2027"}


@pytest.fixture(scope="module")
def model():
    return train_model(add_repeat_columns(COILS, HOLES_PCT))


def screen_table(model, coils, required_pct=(35,), parts=None, **params):
    table = convert_frame_to_table(coils) if isinstance(coils, pd.DataFrame) else coils
    parts = convert_frame_to_table(pd.DataFrame(parts or {"required_her_pct": required_pct}))
    return screen_coils(model, table, parts, Params.model_validate(params)).frame


def get_verdicts(model, coils, required_pct=(35,), **params):
    return screen_table(model, coils, required_pct, **params)["verdict"].tolist()


def write_predictions(model, coils, path):
    """Write the output of `predict` for `coils` to `path`, and return its cells as text."""
    table = convert_frame_to_table(coils)
    write_model_results(table, add_ratio_columns(model.predict_table(table).frame, model), path)
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        (["120"], ["run", "run", "hold"]),
        ([">120"], ["run", "run", "test first"]),
        ([">120", "100"], ["run", "run", "hold"]),
        (["<30"], ["test first", "hold", "hold"]),
        (["<10", "150", "150"], ["test first", "test first", "hold"]),
    ],
)
def test_bound_is_evidence_on_its_own_side_only(model, results, expected):
    screened = screen_table(model, add_repeat_columns(GOOD_COILS[:1], np.array([results])), (20, 70, 160))
    assert screened["verdict"].tolist() == expected
    assert (screened["basis"] == "measurement").all()
    assert screened["upper"].isna().all() == results[0].startswith(">")


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        (HER, "cracked"),
        (HER, "3l"),
        (HER, 0.31),
        ("HER 2", "torn"),
        ("Rm T (MPa)", "?"),
        ("t", "2..0"),
    ],
)
def test_invalid_cell_stops_its_own_coil_only(model, header, cell):
    coils = pd.concat([GOOD_COILS, GOOD_COILS[1:2]], ignore_index=True).astype(object)
    if header not in coils:
        coils[header] = None
    coils.loc[1, header] = cell
    screened = screen_table(model, coils)
    assert screened["verdict"].tolist() == ["run", "cannot assess", "run", "run", "test first"]
    assert f'row 2, column "{header}"' in screened["reason"][1] and np.isnan(screened["p_crack"][1])


def test_invalid_cell_does_not_lift_a_hold(model):
    coils = GOOD_COILS[:2].assign(**{"HER 1": [20, 100], "HER 2": ["torn", 100]})
    assert get_verdicts(model, coils) == ["hold", "run"]


def test_invalid_part_cell_stops_its_own_part_only(model):
    parts = {"edge_strain": [0.1, 0.1], "required_her_pct": ["35", "see drawing"]}
    assert screen_table(model, GOOD_COILS[:1], parts=parts)["verdict"].tolist() == ["run", "cannot assess"]


def test_rows_per_direction_screen_like_one_row_and_count_a_result_once(model):
    coils = GOOD_COILS.assign(**{HER: [58, None, 31, None]})
    rows, columns = to_direction_rows(coils), ["verdict", "lower", "prediction", "p_crack"]
    screened = screen_table(model, rows)
    expected = screen_table(model, coils)[columns].to_numpy().repeat(2, axis=0)
    assert screened[columns].to_numpy().tolist() == expected.tolist()
    sheet = build_release_sheet(convert_frame_to_table(rows.iloc[:, ::-1]), screened)
    assert [row[0] for row in sheet.rows[1:]] == coils["Coil"].tolist()


def test_mean_beside_its_repeats_is_no_further_result(model):
    coils = GOOD_COILS[:1].assign(**{"HER 1": 80, "HER 2": 84})
    expected = screen_table(model, coils)["lower"][0]
    assert screen_table(model, coils.assign(**{"HER mean": 82}))["lower"][0] == expected
    assert screen_table(model, coils.assign(**{"HER mean": 40}))["lower"][0] < expected


def test_result_below_a_coil_id_in_a_merged_cell_belongs_to_that_coil(model):
    coils = pd.concat([GOOD_COILS[:1].assign(**{HER: 90}), pd.DataFrame({HER: [20]})])
    assert get_verdicts(model, coils) == ["test first"] * 2


def test_alias_matches_the_grades_of_coil_and_part(model):
    coils, parts = GOOD_COILS[:1].assign(Grade="St 14"), {"edge_strain": 0.1, "grade": ["1.0338", "DP600"]}
    aliases = {"St14": "DC04", 1.0338: "DC04"}
    assert screen_table(model, coils, parts=parts, edge={"aliases": aliases})["verdict"].tolist() == [
        "run",
        "hold",
    ]


@pytest.mark.parametrize("decimals", [6, 1, 0])
@pytest.mark.parametrize("typed", ["31", "31,5", "<30"])
def test_value_typed_over_a_prediction_is_a_measurement(model, tmp_path, decimals, typed):
    cells = write_predictions(model, GOOD_COILS, tmp_path / "predicted.csv")
    cells["her_pct"] = [f"{float(cell):.{decimals}f}" for cell in cells["her_pct"]]
    cells.loc[1, "her_pct"] = typed
    screened = screen_table(model, cells)
    assert screened["verdict"].tolist() == ["run", "hold", "run", "run"]
    assert screened["basis"].tolist() == ["prediction", "measurement", "prediction", "prediction"]
    assert get_verdicts(model, cells.drop(columns="prediction"))[1] == "hold"


def test_measurements_survive_repeated_predictions(model, tmp_path):
    cells = GOOD_COILS.assign(her_pct=["31", "", "150", ""])
    for index in range(3):
        cells = write_predictions(model, cells, tmp_path / f"{index}.csv")
        measured_pct = 100 * np.expm1(screen_table(model, cells)["measured_strain"].to_numpy())
        assert measured_pct == pytest.approx([31, np.nan, 150, np.nan], nan_ok=True)
    cells.loc[1, "her_pct"] = "25"
    assert get_verdicts(model, cells) == ["hold", "hold", "run", "run"]


def test_screen_output_read_again_gives_the_same_evidence(model, tmp_path):
    coils = COILS.drop(columns="Heat").assign(**{HER: HOLES_PCT[:, 0]})
    results = screen_table(model, coils, (35, 60)).assign(**PROVENANCE)
    write_model_results(convert_frame_to_table(coils), results, tmp_path / "verdicts.csv")
    again = screen_table(model, read_table(tmp_path / "verdicts.csv"))
    assert again["lower"].to_numpy() == pytest.approx(results["lower"])
    samples, expected = read_log(pd.read_csv(tmp_path / "verdicts.csv")), read_log(coils)
    assert samples.schema == expected.schema
    pd.testing.assert_frame_equal(*(each.frame.drop(columns="source_row") for each in (samples, expected)))


def test_part_columns_of_a_screen_output_are_no_evidence_on_the_coil(model, tmp_path):
    parts = {HER: [170], "edge": ["laser"]}
    results = screen_table(model, GOOD_COILS, parts=parts)
    write_model_results(convert_frame_to_table(GOOD_COILS), results, tmp_path / "verdicts.csv")
    again = screen_table(model, read_table(tmp_path / "verdicts.csv"), parts=parts | {HER: [35]})
    assert set(again["verdict"]) == {"test first"} and again["measured_strain"].isna().all()
