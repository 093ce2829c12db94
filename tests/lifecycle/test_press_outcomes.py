"""Press outcomes against earlier verdicts, under the names and spellings of plants."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formability.api.monitoring import check_verdicts
from formability.errors import UserError
from formability.lab_data.reading import convert_frame_to_table
from formability.lifecycle.press_outcomes import BLANK, CRACKED, INTACT, UNREADABLE, read_outcomes

VERDICTS = pd.DataFrame(
    {
        "Coil No": ["C-001", "C-001", "C-002", "C-002"],
        "part": ["Bracket", "Arm", "Bracket", "Arm"],
        "Part number": ["4711", "4712", "4711", "4712"],
        "verdict": ["run", "hold", "test first", "run"],
    }
)


def read_codes(columns):
    return read_outcomes(convert_frame_to_table(pd.DataFrame(columns))).tolist()


@pytest.mark.parametrize(
    ("header", "cracked", "intact"),
    [
        ("cracked", "yes", "no"),
        ("cracked", True, False),
        ("Cracked? (Y/N)", "Y", "N"),
        ("Cracked (yes/no)", "Yes", "No"),
        ("cracked or not", 1, 0),
        ("Crack / no crack", "crack", "no crack"),
        ("IsCracked", "TRUE", "FALSE"),
        ("No. cracked", 3, 0),
        ("No of cracked parts", "12/500", "0/500"),
        ("Edge crack", "x", ""),
        ("Split rate (%)", "0,4", "0,0"),
        ("Riss", "ja", "nein"),
        ("Anzahl Risse", 2, 0),
        ("gerissen", "WAHR", "FALSCH"),
        ("Fissure", "oui", "non"),
        ("No cracks", "no", "yes"),
        ("Crack-free (y/n)", "n", "y"),
        ("rissfrei", "nein", "ja"),
        ("Part OK?", "no", "yes"),
        ("Result", "NOK", "OK"),
        ("OK/NOK", "NOK", "OK"),
        ("Pass/Fail", "fail", "pass"),
        ("Outcome", "cracked at flange", "not cracked"),
        ("Press result", "Split", "OK, no cracks"),
        ("Ergebnis", "n.i.O.", "i.O."),
        ("Befund", "Kantenriss", "kein Riss"),
    ],
)
def test_headers_and_spellings_are_read(header, cracked, intact):
    assert read_codes({header: [cracked, intact]}) == [CRACKED, INTACT]


def test_an_ambiguous_or_blank_cell_is_never_intact():
    assert read_codes({"Result": ["yes", "1", "wrinkles", "", "ok"]}) == [*[UNREADABLE] * 3, BLANK, INTACT]
    assert read_codes({"cracked": ["maybe", "", "no"], "Status": ["ok", "", "shipped"]}) == [
        UNREADABLE,
        BLANK,
        INTACT,
    ]
    assert read_codes({"cracked": ["no"], "Defect": ["edge crack"], "p_crack": [0.0]}) == [CRACKED]


def test_a_crack_after_run_comes_first_whatever_the_spelling_of_its_ids():
    log = pd.DataFrame(
        {
            "Bund-Nr.": ["C-001", "C-001", "C-009", "c 2", "C-002", "C-002"],
            "Sachnummer": [4711, 4712, 4711, 4712, 4711, 4711],
            "Riss": ["nein", "ja", "ja", "ja", "nein", "?"],
        }
    )
    report = check_verdicts(log, VERDICTS)
    assert list(report.frame["finding"].items()) == [
        (3, "cracked after run"),
        (2, "cracked without a verdict"),
        (5, "unreadable outcome"),
        (1, "cracked after a warning"),
        (4, "no crack after a warning"),
        (0, "no crack after run"),
    ]
    assert (report.metrics["pressed.run"], report.metrics["cracked.hold"], report.left_out) == (2, 1, 2)
    headline, first_crack = str(report).splitlines()[:2]
    assert headline.startswith("1 of the 2 rows that got `run`") and "coil c 2, part 4712" in first_crack


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["run", "demo: run", "test first", "hold"]), min_size=1, max_size=3))
def test_screening_again_never_hides_a_run(verdicts):
    log = pd.DataFrame({"coil": ["A"], "part": ["P"], "cracked": ["yes"]})
    report = check_verdicts(log, [log[["coil", "part"]].assign(verdict=verdict) for verdict in verdicts])
    assert report.cracked_after_run == any(verdict.endswith("run") for verdict in verdicts)


def test_heats_and_exact_ids_tell_similar_coils_apart():
    verdicts = pd.DataFrame(
        {"coil": ["1", "1", "1.1", "1.01"], "heat": list("ABCC"), "part": "P", "verdict": ["run", "hold"] * 2}
    )
    log = pd.DataFrame({"Coil ID": ["1", "1.01"], "Heat No": ["B", ""], "cracked": "yes"})
    assert check_verdicts(log, verdicts).frame["verdict"].tolist() == ["hold", "hold"]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"coil": ["C-001"], "part": ["Arm"]}, 'no column "cracked"'),
        ({"coil": ["C-001"], "cracked": ["no"]}, "verdicts on several parts"),
        ({"part": ["Arm"], "cracked": ["no"]}, 'no column "coil"'),
        ({"coil": ["X"], "part": ["Arm"], "cracked": ["no"]}, 'the first is coil "X"'),
        ({"coil": ["C-001"], "part": ["Arm"], "result": ["yes"]}, "does not say of any row"),
    ],
)
def test_a_log_that_cannot_be_compared_is_refused(log, message):
    with pytest.raises(UserError, match=message):
        check_verdicts(pd.DataFrame(log), VERDICTS)
