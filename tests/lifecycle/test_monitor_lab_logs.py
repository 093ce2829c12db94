"""Monitoring on new results with repeats and bounds."""

from dataclasses import replace

import pytest

from formability.lab_data.reading import convert_frame_to_table
from formability.lifecycle.monitoring import monitor_model
from tests.edge.lab_logs import (
    add_repeat_columns,
    censor_results,
    generate_log,
    to_specimen_rows,
    train_model,
)


def test_repeats_and_bounds_are_scored_like_the_exact_results():
    training_log = generate_log(0, 120)[:2]
    model = train_model(add_repeat_columns(*training_log))
    model = replace(model, card=replace(model.card, metrics={"mae": {"mean": 0.04, "sd": 0.0}}))
    coils, holes_pct, _ = generate_log(1, 150)
    censored = censor_results(holes_pct, 105)
    exact, wide, long = (
        monitor_model(model, convert_frame_to_table(table))
        for table in (
            add_repeat_columns(coils, holes_pct),
            add_repeat_columns(coils, censored),
            to_specimen_rows(coils, censored),
        )
    )
    assert str(wide) == str(long) and (wide.rows, wide.left_out) == (150, 0)
    assert (wide.coverage, wide.bias) == pytest.approx((exact.coverage, exact.bias), abs=0.02)
    assert (long.frame["finding"] == "counted with its coil").sum() == 3 * 150
