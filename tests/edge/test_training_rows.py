"""Grouping, duplicates, test conditions and leakage in the training table."""

import json

import numpy as np
import pandas as pd
import pytest

from formability.config.table import EdgeTableParams
from formability.edge.inputs import read_inputs
from formability.edge.repeats import get_repeats
from formability.edge.samples import read_samples
from formability.errors import UserError
from formability.lab_data.lab_quantities import read_lab_quantity
from formability.lab_data.reading import convert_frame_to_table
from formability.lab_data.schema import Schema
from formability.records import decode_record, encode_record

ROW_COUNT = 40
HEATS = np.repeat([f"H{index}" for index in range(10)], 4)


@pytest.fixture
def lab_table():
    rng = np.random.default_rng(0)
    ranges = {"Rp0.2": (200, 300), "Rm": (350, 450), "A80": (28, 42), "HER": (50, 120)}
    values = {header: rng.uniform(*span, ROW_COUNT).round(1) for header, span in ranges.items()}
    return pd.DataFrame({"Coil": [f"C{index}" for index in range(ROW_COUNT)], **values})


@pytest.fixture
def read_frames(tmp_path):
    def read_frames(*frames, **params):
        for index, frame in enumerate(frames):
            frame.to_csv(tmp_path / f"{index}.csv", index=False)
        return read_samples(tmp_path, EdgeTableParams(**{"features": None} | params))

    return read_frames


@pytest.mark.parametrize(
    "header", ["heat", "Heat No.", "heat_id", "Cast #", "Melt", "Charge", "Schmelzen-Nr.", "N° de coulée"]
)
def test_heats_are_grouped_by_default(lab_table, read_frames, header):
    samples = read_frames(lab_table.assign(**{header: HEATS}))
    assert samples.frame["group"].tolist() == pd.factorize(HEATS)[0].tolist()
    assert samples.frame["id"].tolist() == lab_table["Coil"].tolist()
    assert samples.schema.grouping == "heat"


@pytest.mark.parametrize(
    ("header", "params"), [("Heat", {"group": "none"}), ("Heat treatment", {}), ("Charge (kN)", {})]
)
def test_rows_are_grouped_by_coil_without_a_heat(lab_table, read_frames, header, params):
    samples = read_frames(lab_table.assign(**{header: HEATS}), **params)
    assert (samples.frame["group"].nunique(), samples.schema.grouping) == (ROW_COUNT, "coil")


def test_a_heat_is_one_group_across_files_and_headers(lab_table, read_frames):
    numbers = np.arange(20) % 10 + 1
    first, second = (
        lab_table[:20].assign(Heat=[f"00{n}" for n in numbers]),
        lab_table[20:].assign(Charge=numbers),
    )
    for group in (None, "Heat"):
        assert read_frames(first, second, group=group).frame["group"].tolist() == list(range(10)) * 4


def test_coil_numbers_may_restart_in_each_heat(lab_table, read_frames):
    samples = read_frames(lab_table.assign(Coil=[1, 2, 3, 4] * 10, Heat=HEATS))
    assert (samples.frame["group"].nunique(), samples.schema.tested.repeat_sd) == (10, None)


def test_a_heat_in_a_merged_cell_covers_its_rows(lab_table, read_frames):
    samples = read_frames(lab_table.assign(Heat=np.where(lab_table.index % 4, "", HEATS)))
    assert samples.frame["group"].nunique() == 10


def test_too_few_heats_error_names_the_group_option(lab_table, read_frames):
    with pytest.raises(UserError, match=r"3 independent groups.*--group none"):
        read_frames(lab_table.assign(Heat=lab_table.index % 3))


@pytest.mark.parametrize("seed", range(5))
def test_copied_rows_do_not_change_the_training_data(lab_table, read_frames, seed):
    expected = read_frames(lab_table).frame
    copied = lab_table.sample(15, random_state=seed)
    converted = copied.assign(Rm=copied["Rm"] / 1000).rename(columns={"Rm": "UTS (GPa)"})
    samples = read_frames(
        pd.concat([lab_table, copied[:5]]), converted, copied.drop(columns="Coil"), lab_table
    )
    pd.testing.assert_frame_equal(samples.frame, expected)
    assert [note[:5] for note in samples.notes if "counted once" in note] == [
        "0.csv",
        "1.csv",
        "2.csv",
        "3.csv",
    ]


def test_repeats_of_a_coil_are_pooled_and_give_the_repeat_scatter(lab_table, read_frames):
    strain = np.log1p(lab_table["HER"] / 100)
    low, high = (lab_table.assign(HER=100 * np.expm1(strain + offset)) for offset in (-0.03, 0.03))
    samples = read_frames(pd.concat([lab_table, low]), high)
    assert (len(samples.frame), samples.frame["group"].nunique()) == (ROW_COUNT, ROW_COUNT)
    results = get_repeats(samples.frame, "fracture_strain").values
    assert results == pytest.approx(np.add.outer(strain.to_numpy(), [-0.03, 0, 0.03]))
    assert samples.schema.tested.repeat_sd == pytest.approx(0.03)
    assert samples.frame[["source_file", "source_row"]].iloc[-1].tolist() == ["0.csv", ROW_COUNT + 1]


def test_equal_results_of_different_specimens_or_coils_are_kept(lab_table, read_frames):
    specimens = pd.concat([lab_table.assign(Specimen=1), lab_table.assign(Specimen=2)])
    frame = read_frames(specimens, lab_table.assign(Coil="D" + lab_table["Coil"])).frame
    result_counts = np.isfinite(get_repeats(frame, "fracture_strain").values).sum(axis=1)
    assert result_counts.tolist() == [2] * ROW_COUNT + [1] * ROW_COUNT


@pytest.mark.parametrize("features", [None, ["rm"], ["rm", "edge"]])
def test_conditions_that_vary_are_inputs(lab_table, read_frames, features):
    sheared = lab_table.assign(edge="sheared", burr=["up", "down"] * 20)
    table = pd.concat([sheared, lab_table.assign(edge="Reamed", HER=2 * lab_table["HER"])]).assign(
        punch="conical"
    )
    samples = read_frames(table, features=features)
    assert samples.schema.input_names[-2:] == ["edge_condition", "burr_side"]
    assert samples.schema.tested.conditions == {
        "edge_condition": ["Reamed", "sheared"],
        "burr_side": ["down", "none", "up"],
        "punch_shape": ["conical"],
    }
    assert (len(samples.frame), samples.frame["group"].nunique()) == (2 * ROW_COUNT, ROW_COUNT)
    assert samples.schema.tested.repeat_sd is None
    inputs = read_inputs(
        convert_frame_to_table(lab_table), samples.schema, skip=["edge_condition", "burr_side"]
    )
    assert list(inputs.frame) == samples.schema.input_names[:-2]


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("Clearance (%)", [11.6, 12.8], {"clearance_pct": ["10 to 14"]}),
        ("Schneidspalt (mm)", [0.24, 0.4], {"clearance_pct": ["10 to 14", "20"]}),
        ("d0 (mm)", [9.98, 10.02], {"test_hole_mm": ["10"]}),
        ("d0 (mm)", [10.02, 50], {"test_hole_mm": ["10", "50"]}),
    ],
)
def test_numeric_conditions_vary_only_between_nominal_values(
    lab_table, read_frames, header, values, expected
):
    schema = read_frames(lab_table.assign(t=2, **{header: values * 20})).schema
    assert schema.tested.conditions == expected
    assert all((name in schema.input_names) == (len(labels) > 1) for name, labels in expected.items())


def test_a_file_without_a_varying_condition_is_named(lab_table, read_frames):
    with pytest.raises(UserError, match=r'1\.csv has no column "edge_condition"'):
        read_frames(lab_table[:20].assign(edge=["punched", "milled"] * 10), lab_table[20:])


def test_the_tested_range_is_stored_although_thickness_is_no_input(lab_table, read_frames):
    table = lab_table.assign(**{"Dicke (mm)": [12, *[1.0, 1.5, 2.5] * 13], "Grade": ["DC04", "dc 04"] * 20})
    schema = read_frames(table, features=["rm"]).schema
    assert (schema.tested.thickness_mm, schema.tested.grades) == ((1.0, 2.5), ["DC04"])
    assert decode_record(Schema, json.loads(json.dumps(encode_record(schema)))) == schema


@pytest.mark.parametrize(
    ("header", "derive"),
    [
        ("ratio", lambda her: (1 + her / 100).round(2)),
        ("final thickness", lambda her: (2 / np.sqrt(1 + her / 100)).round(2)),
        ("rating", lambda her: np.where(her > 80, "pass", "fail")),
        ("HER 2 (%)", lambda her: her + np.resize([-9, 9], len(her))),
        ("df", lambda her: 10 + her / 10),
    ],
)
def test_the_target_in_another_form_is_rejected_as_an_input(lab_table, read_frames, header, derive):
    table, features = lab_table.assign(**{header: derive(lab_table["HER"])}), ["rm", header]
    with pytest.raises(UserError, match='is the target "HER" in another form'):
        read_frames(table, features=features)
    assert read_frames(table, features=features, independent_inputs=[header]).schema.input_names == features


def test_a_tensile_property_that_predicts_well_is_no_leak(lab_table, read_frames):
    assert "rm" in read_frames(lab_table.assign(HER=500 - lab_table["Rm"])).schema.input_names


def test_a_lab_quantity_is_averaged_over_the_directions_that_are_given():
    table = convert_frame_to_table(
        pd.DataFrame({"r0": [2, 2, None], "r45": [1, None, None], "r90": [3, 3, None]})
    )
    assert read_lab_quantity(table, "r_value") == pytest.approx([1.75, 2.5, np.nan], nan_ok=True)
    assert np.isnan(read_lab_quantity(table, "yield")).all()
    assert read_lab_quantity(table, "grade").tolist() == [""] * 3
