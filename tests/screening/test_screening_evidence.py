"""Screening uses every piece of evidence in its input, and worse evidence never helps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formability import api
from formability.config.edge import HoleExpansionTest
from formability.config.params import Params
from formability.errors import UserError
from formability.lab_data.labels import normalise_grade
from formability.lab_data.reading import convert_frame_to_table
from formability.materials.hardening import fit_swift_hardening
from formability.screening import pierced_parts
from formability.screening.pairs import screen_coils
from formability.simulation.section.geometry import Section
from formability.simulation.section.history import simulate_section_stroke
from formability.simulation.section.result import simulate_section
from tests.screening.plants import GRADES, HER, THICKNESS, build_coil, generate_lab_table, train_model

EASY_PART = {"edge_strain": 0.1}
BOSS = {"t_mm": 2, "L_mm": 38, "a_mm": 25, "rp_mm": 2.5, "b_mm": 27.5, "rd_mm": 2, "h_mm": 5.8}
BOSS["hole_radius_mm"] = 2.5
RELEASE_RANK = {"run": 2, "test first": 1, "cannot assess": 0, "hold": 0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train_model(tmp_path_factory.mktemp("punched"), generate_lab_table().assign(Edge="punched"))


@pytest.fixture(scope="module")
def two_edge_model(tmp_path_factory):
    sheared = generate_lab_table(60).assign(Edge="sheared", Burr=["up", "down"] * 30)
    reamed = sheared.assign(Edge="reamed", Burr="", **{HER: 2 * sheared[HER] + 40})
    return train_model(tmp_path_factory.mktemp("two_edges"), pd.concat([sheared, reamed]))


def screen_rows(model, coils, parts, **screen_params):
    params = Params.model_validate({"screen": screen_params, "compute": {"workers": 1}})
    return screen_coils(
        model, *(convert_frame_to_table(pd.DataFrame(rows)) for rows in (coils, parts)), params
    ).frame.reset_index(drop=True)


def get_verdicts(model, coils, parts, **screen_params):
    return screen_rows(model, coils, parts, **screen_params)["verdict"].tolist()


def replace_tested(model, **changes):
    return replace(model, schema=replace(model.schema, tested=replace(model.schema.tested, **changes)))


def test_measured_result_overrides_prediction_in_both_directions(model):
    coils = [build_coil(), build_coil(Coil="low", **{HER: 31}), build_coil(Coil="high", **{HER: 160})]
    result = screen_rows(model, coils, [{"required HER (%)": 50}, {"required HER (%)": 120}])
    assert result["verdict"].tolist() == ["run", "hold", "hold", "hold", "run", "run"]
    assert result["basis"].tolist() == ["prediction"] * 2 + ["measurement"] * 4
    assert result["edge_strain"][:2].tolist() == pytest.approx(np.log([1.5, 2.2]))


def test_measured_result_must_clear_the_repeat_scatter(model):
    coils, parts = [build_coil(**{HER: 58})], [{"required_her_pct": 35}, {"required_her_pct": 50}]
    result = screen_rows(model, coils, parts)
    assert result["verdict"].tolist() == ["run", "test first"]
    assert result["lower"][0] == pytest.approx(np.log(1.58) - 1.6449 * 0.06 * 2**0.5, abs=1e-4)
    assert "0.06 in true strain, from screen.default_repeat_sd" in result["assumptions"][0]
    assert get_verdicts(replace_tested(model, repeat_sd=0.02), coils, parts) == ["run", "run"]
    assert get_verdicts(replace_tested(model, repeat_sd=0.1), coils, parts) == ["test first"] * 2


def test_measured_lower_bound_is_missed_at_the_stated_risk(model):
    results = np.random.default_rng(1).normal(0.6, 0.06, (4000, 3))
    coils = pd.DataFrame([build_coil()] * len(results)).assign(Coil=np.arange(len(results)))
    coils[["HER 1 (%)", "HER 2 (%)"]] = 100 * np.expm1(results[:, :2])
    lower = screen_rows(model, coils, [EASY_PART])["lower"]
    assert np.mean(results[:, 2] < lower) == pytest.approx(0.05, abs=0.012)


def test_rows_and_columns_of_one_coil_count_together(model):
    part = [{"required_her_pct": 40}]
    rows = [build_coil(**{HER: 130}), build_coil(Coil="c1", **{HER: 31}), build_coil(), build_coil(Coil="C2")]
    assert get_verdicts(model, rows, part) == ["test first"] * 3 + ["run"]
    assert get_verdicts(model, [build_coil(**{"HER 1 (%)": 130, "HER 2 (%)": 31})], part) == ["test first"]


def test_heat_id_does_not_pool_different_coils(model):
    coils = pd.DataFrame([build_coil(**{HER: 160}), build_coil()]).rename(columns={"Coil": "Heat ID"})
    assert get_verdicts(model, coils, [{"required_her_pct": 120}]) == ["run", "hold"]


def test_measured_coil_needs_no_prediction_and_gets_no_probability_out_of_domain(model):
    out_of_domain = {"Rm (MPa)": 1200, "Grade": "DP1180", THICKNESS: 4.0}
    coils = [build_coil(**out_of_domain), build_coil(Coil="C2", **out_of_domain, **{HER: 60})]
    result = screen_rows(model, coils, [EASY_PART])
    assert result["verdict"].tolist() == ["cannot assess", "run"]
    assert result["p_crack"].isna().all()


def test_result_on_another_edge_can_only_lower_the_verdict(model):
    coils = [build_coil(Edge="reamed", **{HER: 200}), build_coil(Coil="C2", Edge="reamed", **{HER: 5})]
    assert get_verdicts(model, coils, [EASY_PART, {"edge_strain": 0.9}]) == ["run", "hold", "hold", "hold"]
    assert get_verdicts(model, coils[:1], [{"edge_strain": 0.9, "edge_condition": "Reamed"}]) == ["run"]


def test_mismatch_between_coil_and_part_is_named(model):
    parts = [{"t_mm": 1.0}, {"t_mm": 2.05}, {"grade": "S420MC"}, {"grade": "hx 340 lad + Z100"}]
    result = screen_rows(model, [build_coil()], [EASY_PART | part for part in parts])
    assert result["verdict"].tolist() == ["hold", "run", "hold", "run"]
    assert result["reason"][0] == "the coil's thickness is 2 mm, and the part's is 1 mm"
    assert result["reason"][2] == "the coil's grade is HX340LAD, and the part's is S420MC"
    assert get_verdicts(model, [build_coil(Grade="hx340lad+ZF")], [EASY_PART]) == ["run"]


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("DX54D+Z100MB", "dx 54 d", True),
        ("CR330Y590T-DP-GI50/50-U", "CR330Y590T-DP", True),
        ("DC04+ZE25/25", "DC04 EG", True),
        ("DC01+C390", "DC01", False),
        ("S420MC", "S420NC", False),
    ],
)
def test_grade_key_ignores_only_spelling_and_coating(first, second, is_equal):
    assert (normalise_grade(first) == normalise_grade(second)) == is_equal


def test_unknown_tested_thickness_releases_no_stated_thickness(tmp_path):
    model = train_model(tmp_path, generate_lab_table(60).drop(columns=[THICKNESS, "Grade"]))
    coils = [build_coil(**{THICKNESS: 12.0}), build_coil(Coil="C2", **{THICKNESS: None})]
    result = screen_rows(model, coils, [EASY_PART], knock_down={"thickness": 0.9})
    assert result["verdict"].tolist() == ["test first", "run"]
    assert "the thickness is that of the tests" in result["assumptions"][1]
    unstated = pd.DataFrame([build_coil()]).drop(columns=THICKNESS)
    parts = [EASY_PART | {"t_mm": 12}, EASY_PART | {"t_mm": 2}]
    assert get_verdicts(model, unstated, parts) == ["test first", "test first"]
    stated = replace(
        model, card=replace(model.card, test=HoleExpansionTest(thickness_mm={"low": 1, "high": 3}))
    )
    assert get_verdicts(stated, unstated, parts) == ["test first", "run"]


def test_part_supplies_the_conditions_that_are_model_inputs(two_edge_model):
    conditions = [("Reamed", ""), ("sheared", "down"), ("sheared", ""), ("", ""), ("laser", "")]
    parts = [{"edge_strain": 0.8, "edge": edge, "burr": burr} for edge, burr in conditions]
    result = screen_rows(two_edge_model, [build_coil()], parts)
    assert result["verdict"].tolist() == ["run", "hold"] + ["cannot assess"] * 3
    assert "states no burr_side" in result["reason"][2] and "states no edge_condition" in result["reason"][3]


def test_pierced_part_is_simulated_once_in_each_steel(model, monkeypatch):
    sections = []
    monkeypatch.setattr(
        pierced_parts,
        "simulate_section_stroke",
        lambda section, depth_mm: sections.append(section) or simulate_section_stroke(section, depth_mm),
    )
    coils = [build_coil("S420MC"), build_coil("S420MC", Coil="C2"), build_coil("DC04", Coil="C3")]
    result = screen_rows(model, coils, [BOSS])
    assert result["verdict"].tolist() == ["hold", "hold", "run"]
    assert "necks at 5." in result["reason"][0] and "r 0.85" in result["assumptions"][0]
    assert len(sections) == 2
    hardening = fit_swift_hardening(175, 310, 0.21, np.log(1.22))._asdict()
    expected = Section(
        "axisymmetric", 2, 38, 25, 2.5, 27.5, 2, 5.8, r_value=1.9, hole_radius_mm=2.5, **hardening
    )
    assert result["edge_strain"][2] == pytest.approx(
        simulate_section(expected).hole_edge.hoop_strain, rel=1e-3
    )


def test_pierced_part_needs_a_steel_even_for_a_measured_coil(model):
    coil = build_coil("DC04", **{HER: 120, "n": 0.21, "Rm (MPa)": None})
    result = screen_rows(model, [coil], [BOSS, BOSS | {"K_MPa": 530, "e0": 0.01, "n": 0.22}])
    assert result["verdict"].tolist() == ["cannot assess", "run"]
    assert "Rp0.2 and Rm" in result["reason"][0] and "the part's stated steel" in result["assumptions"][1]


def test_unsupported_risk_releases_no_prediction(model):
    result = screen_rows(model, [build_coil()], [{"edge_strain": 0.0}], risk=0.001)
    assert result["verdict"][0] == "test first" and "cannot support a risk of 0.001" in result["reason"][0]
    assert result[["p_crack", "lower"]].isna().all(axis=None)


def test_required_ratio_as_a_fraction_is_an_error(model):
    with pytest.raises(UserError, match=r'row 1, column "required_her_pct".*got 0\.6%'):
        api.screen(pd.DataFrame([build_coil()]), pd.DataFrame({"required_her_pct": [0.6]}), model)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (
            [
                "Lochaufweitungsverhaeltnis",
                "LAW (%)",
                "λ ISO 16630 (%)",
                "Hole exp. (%)",
                "HER retest",
                "HER b",
            ],
            ["hold", "hold", "run", "run"],
        ),
        (["HER reamed (%)", "min HER", "HER by lab"], ["hold", "hold", "run", "hold"]),
        (
            ["required HER (%)", "HER spec", "HER std dev", "HER test no", "Power law K"],
            ["run", "hold", "run", "hold"],
        ),
    ],
)
def test_header_qualifier_decides_how_a_result_counts(model, headers, expected):
    parts = [{"required_her_pct": 35}, {"required_her_pct": 120}]
    for header in headers:
        coils = [build_coil(**{header: 20}), build_coil(Coil="C2", **{header: 170})]
        assert get_verdicts(model, coils, parts) == expected, header


@pytest.mark.parametrize(
    "columns",
    [
        {HER: None, "d0": 10, "df": 12},
        {"d0": 10, "df 1": 12},
        {"d0 1": 10, "df 1": 12, "d0 2": 10, "df 2": 13},
    ],
)
def test_diameters_count_as_results(model, columns):
    assert get_verdicts(model, [build_coil(**columns)], [{"required_her_pct": 35}]) == ["hold"]


@pytest.mark.parametrize("header", [HER, "HER result"])
@pytest.mark.parametrize("text", ["cracked", "gerissen"])
def test_failed_test_without_a_value_is_an_error(model, header, text):
    with pytest.raises(UserError, match=f"row 1.*{text}"):
        screen_rows(model, [build_coil(**{header: text})], [EASY_PART])


@pytest.mark.parametrize(
    ("header", "matching", "conflicting"),
    [
        ("Gauge (in)", 0.079, 0.118),
        ("Nominal thickness (mm)", 2, 3),
        ("Blechstärke", 2, 3),
        ("Stahlgüte", "HX340LAD", "DP980"),
        ("Required grade", "HX340LAD", "DP980"),
        ("geforderte Lochaufweitung", 20, 150),
    ],
)
def test_part_requirement_is_read_under_a_qualified_header(model, header, matching, conflicting):
    parts = [EASY_PART | {header: value} for value in (matching, conflicting)]
    assert get_verdicts(model, [build_coil()], parts) == ["run", "hold"]


def test_every_thickness_column_of_a_coil_must_match_the_part(model):
    coils = [build_coil(Coil=value, **{"Actual thickness": value, "Gauge (mm)": 80}) for value in (2.03, 3)]
    assert get_verdicts(model, coils, [EASY_PART | {"t_mm": 2}]) == ["run", "hold"]


@pytest.mark.parametrize(
    ("header", "ids"), [("Coil", ["007", "7"]), ("Coil", ["C-1", "c 1"]), ("Band Nr", ["A", "A"])]
)
def test_result_applies_to_every_spelling_of_a_coil_id(model, header, ids):
    coils = pd.DataFrame([build_coil(**{HER: 20}), build_coil()]).drop(columns="Coil").assign(**{header: ids})
    assert get_verdicts(model, coils, [{"required_her_pct": 35}]) == ["hold", "hold"]


@pytest.mark.parametrize("columns", [{"Coil": "n/a"}, {"Coil": 1, "Heat": ["A", "B"]}])
def test_result_does_not_release_another_coil_with_an_equal_label(model, columns):
    coils = pd.DataFrame([build_coil(**{HER: 160}), build_coil()]).assign(**columns)
    assert get_verdicts(model, coils, [{"required_her_pct": 120}]) == ["run", "hold"]


@pytest.mark.parametrize("second_row", [build_coil(**{THICKNESS: 1.0}), build_coil("DC04")])
def test_coil_with_contradicting_rows_does_not_run(model, second_row):
    coils, part = [build_coil(), second_row, build_coil(Coil="C2")], {"t_mm": 2, "grade": "HX340LAD"}
    assert get_verdicts(model, coils, [EASY_PART | part]) == ["test first", "hold", "run"]


@st.composite
def generate_cases(draw):
    """Draw the rows of one coil, parts that span every verdict, and the knock-down factors."""
    grade, thickness_mm = draw(st.sampled_from(list(GRADES))), draw(st.sampled_from([1.0, 2.0]))
    results = draw(st.lists(st.floats(15, 160), max_size=3)) or [np.nan]
    coil = build_coil(
        grade, Edge=draw(st.sampled_from(["punched", "punched", "milled"])), **{THICKNESS: thickness_mm}
    )
    stated = {"grade": grade, "t_mm": thickness_mm, "edge_condition": "punched"}
    parts = pd.DataFrame({"edge_strain": np.linspace(0.02, 1.1, 28)})
    parts = parts.assign(**{name: value for name, value in stated.items() if draw(st.booleans())})
    knock_down = draw(st.sampled_from([{}, {"laser": 0.8, "thickness": 0.9}]))
    return pd.DataFrame([coil | {HER: result} for result in results]), parts, knock_down


def generate_worse_cases(model, coils, parts, amount):
    """Yield each single degradation of the evidence by name, as the arguments of `screen_rows`."""
    is_first = coils.index == 0
    coil_changes = {
        "lower result": {HER: coils[HER] * np.where(is_first, 1 - amount, 1)},
        "result on another edge": {"Edge": "reamed"},
        "result on an unknown edge": {"Edge": np.where(is_first, "", coils["Edge"])},
        "no tensile strength": {"Rm (MPa)": np.nan},
        "no coil grade": {"Grade": ""},
        "no coil thickness": {THICKNESS: np.nan},
        "untested grade": {"Grade": "DP980"},
        "untested thickness": {THICKNESS: 6.0},
    }
    part_changes = {
        "higher strain": {"edge_strain": parts["edge_strain"] + amount},
        "added requirement": {"required_her_pct": 3 + 100 * amount},
        "no strain": {"edge_strain": np.nan},
        "other thickness": {"t_mm": 3.0},
        "other grade": {"grade": "DP980"},
        "other edge": {"edge_condition": "laser"},
    }
    model_changes = {
        "no tested thickness": {"thickness_mm": None},
        "no tested edge": {"conditions": {}},
        "more scatter": {"repeat_sd": 0.06 + amount},
    }
    yield from ((name, (model, coils.assign(**change), parts)) for name, change in coil_changes.items())
    yield from ((name, (model, coils, parts.assign(**change))) for name, change in part_changes.items())
    for name, change in model_changes.items():
        yield name, (replace_tested(model, **change), coils, parts)


@settings(max_examples=12)
@given(case=generate_cases(), amount=st.floats(0.01, 0.7))
def test_worse_evidence_never_moves_a_verdict_towards_run(model, case, amount):
    coils, parts, knock_down = case

    def get_ranks(*arguments):
        return np.array(
            [RELEASE_RANK[verdict] for verdict in get_verdicts(*arguments, knock_down=knock_down)]
        )

    baseline = get_ranks(model, coils, parts)
    assert baseline.max() > baseline.min()
    for name, arguments in generate_worse_cases(model, coils, parts, amount):
        assert (get_ranks(*arguments) <= baseline).all(), name
