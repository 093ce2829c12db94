"""Coverage and bias with the top 20% of a synthetic lab log's results censored, as ">120" is.

Models are fitted in process at `tuning: none`, and scored on uncensored holes of new heats.
"""

import numpy as np
import pandas as pd

from tests.edge.lab_logs import add_repeat_columns, censor_results, generate_log, predict_frame, train_model

# The tests, with which the method was developed, use seeds below 200.
FIRST_SEED, DRAW_COUNT = 5000, 20
COIL_COUNT, TEST_COIL_COUNT, CENSORED_SHARE = 150, 900, 0.2


def measure_draw(seed, family, repeat_count):
    """Yield the metrics of `family` for each treatment of the censored results of the log drawn by `seed`."""
    coils, holes_pct, _ = generate_log(seed, COIL_COUNT, repeat_count)
    limit_pct = np.quantile(holes_pct, 1 - CENSORED_SHARE, method="lower")
    treatments = {
        "as a bound": censor_results(holes_pct, limit_pct),
        "at face value": holes_pct.clip(max=limit_pct),
        "dropped": np.where(holes_pct > limit_pct, np.nan, holes_pct),
        "uncensored": holes_pct,
    }
    test_coils, test_holes_pct, strains = generate_log(seed + 1_000_000, TEST_COIL_COUNT, 3)
    holes, is_best = np.log1p(test_holes_pct.T / 100), strains > np.quantile(strains, 1 - CENSORED_SHARE)
    for treatment, results in treatments.items():
        model = train_model(add_repeat_columns(coils, results), family)
        predictions = predict_frame(model, test_coils)[["prediction", "lower", "upper"]]
        predicted, lower, upper = predictions.to_numpy().T
        yield {
            "repeats": repeat_count,
            "family": family,
            "treatment": treatment,
            "coverage": np.mean((lower <= holes) & (holes <= upper)),
            "below_lower": np.mean(holes < lower),
            "best_coils_bias": np.mean((predicted - strains)[is_best]),
            "mae": np.mean(np.abs(predicted - strains)),
        }


def main(families=("gp", "svr", "poly"), first_seed=FIRST_SEED, draw_count=DRAW_COUNT):
    rows = [
        metrics
        for repeat_count in (1, 3)
        for family in families
        for seed in range(first_seed, first_seed + draw_count)
        for metrics in measure_draw(seed, family, repeat_count)
    ]
    print(pd.DataFrame(rows).groupby(["repeats", "family", "treatment"]).mean().round(4).to_string())
