"""Panel designs in each coil's steel: by the classifier where it is sure, else by bounded simulation."""

import heapq
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from formability.config.params import Params
from formability.panel.coil_steel import predict_design_classes, simulate_design_classes
from formability.panel.coils import get_coil_errors
from formability.panel.geometry import THICKNESS, get_geometry_errors
from formability.panel.model import PanelModel
from formability.screening.coil_properties import CoilProperties
from formability.screening.forming import LIMIT_NAMES, NOT_SIMULATED, Forming
from formability.screening.matching import Pairs
from formability.screening.parts import get_simulated_panel

STEEL_COLUMNS = ["n_value", "r_value", "min_r_value", "yield_mpa"]
# Ranges of STEEL_COLUMNS with a similar effect on the usage. A group is split along its widest.
STEEL_SCALES = np.array([0.02, 0.4, 2.0, 400.0])
# The yield stress moves the usage by up to about 3% in either direction, so a bound keeps this distance.
BOUND_ALLOWANCE = 0.03
GROUPS_PER_BATCH = 8
BOUND = "bounding simulation"

type Case = tuple[int, float, float, float, float]  # Part index, thickness, n, r and yield stress


class PanelResult(NamedTuple):
    """The fields of `Forming` for one design in one steel."""

    formability_class: str
    usage: float
    location: str
    basis: str


UNSIMULATED = PanelResult(NOT_SIMULATED, np.nan, "", "")


def form_panels(
    forming: Forming,
    pairs: Pairs,
    indices: np.ndarray,
    properties: CoilProperties,
    params: Params,
    model: PanelModel | None,
    cache_path: Path | None,
) -> None:
    """Fill in `forming` at the `indices` of `pairs`, whose parts are panel designs.

    `properties` gives the steels. `model` classifies what it can. The rest is simulated, up to the limit in
    `params`, and cached at `cache_path`.
    """
    panel, designs = get_simulated_panel(model, params), pairs.parts.designs
    coil_rows, part_rows = pairs.coil_rows[indices], pairs.part_rows[indices]
    coil_mm, yield_mpa = pairs.coils.thickness_mm[coil_rows], properties.yield_mpa[coil_rows]
    nominal = panel.nominal_coil
    cases = pd.DataFrame(
        {
            "part": part_rows,
            THICKNESS: np.where(np.isnan(coil_mm), pairs.parts.thickness_mm[part_rows], coil_mm),
            "n_value": properties.n_value[coil_rows],
            "r_value": properties.max_r_value[coil_rows],
            "min_r_value": properties.min_r_value[coil_rows],
            "yield_mpa": np.where(np.isnan(yield_mpa), nominal["yield_mpa"], yield_mpa),
        },
        indices,
    )
    inputs = cases.join(designs, on="part")
    errors = np.select(
        [inputs[THICKNESS].isna(), inputs["n_value"].isna(), (coil_errors := get_coil_errors(inputs)) != ""],
        ["give the thickness", "give the coil's n, Ag, Rm or Rp0.2", coil_errors],
        get_geometry_errors(inputs, panel).to_numpy(object),
    )
    is_open = errors == ""
    forming.error[indices[~is_open]] = "the panel cannot be checked in this coil's steel: " + errors[~is_open]
    for name, is_blank in (("friction", inputs["friction"].isna()), ("yield_mpa", np.isnan(yield_mpa))):
        rows = indices[is_blank]
        prefix = np.where(forming.assumptions[rows] == "", "", forming.assumptions[rows] + "; ")
        forming.assumptions[rows] = prefix + f"nominal {name} {nominal[name]:.3g}"

    def store(rows: np.ndarray, result: PanelResult) -> None:
        for name, values in result._asdict().items():
            getattr(forming, name)[rows] = values

    is_classified = is_open & (inputs["r_value"] == inputs["min_r_value"]).to_numpy()
    if model and model.panel and is_classified.any():
        candidates = inputs[is_classified].drop(columns=["part", "min_r_value"])
        settled = predict_design_classes(model, candidates).query("is_settled")
        store(settled.index.to_numpy(), PanelResult(*_get_result_columns(settled)))
        is_open &= ~np.isin(indices, settled.index)

    def simulate(requested: list[Case]) -> list[PanelResult]:
        frame = pd.DataFrame(requested, columns=["part", THICKNESS, "n_value", "r_value", "yield_mpa"])
        results = simulate_design_classes(panel, frame.join(designs, on="part"), params.compute, cache_path)
        return [PanelResult(*row) for row in zip(*_get_result_columns(results), strict=True)]

    simulator = BoundingSimulator(simulate, params.screen.max_panel_simulations, panel.margin)
    for rows, result in simulator.settle_cases(cases[is_open]):
        store(rows, result)
    forming.error[indices[forming.formability_class[indices] == "failed"]] = "the panel's simulation failed"


def _get_result_columns(results: pd.DataFrame) -> list:
    """Return the columns of `results` in the order of the fields of `PanelResult`."""
    location = results["critical_feature"] + ": " + results["governing_limit"].replace(LIMIT_NAMES)
    columns = results["formability_class"], results["usage"], location, results["basis"]
    return [column.to_numpy() for column in columns]


class BoundingSimulator:
    """Settles many steels with at most `max_count` cases passed to `simulate`. `margin` is the panel's.

    The usage falls with n and rises with r, so the worst and best steel of a group bound its members. A group
    whose bounds have different classes is split, and the largest groups are simulated first.
    """

    def __init__(
        self, simulate: Callable[[list[Case]], list[PanelResult]], max_count: int, margin: float
    ) -> None:
        self._simulate, self._max_count, self._margin = simulate, max_count, margin
        self._results: dict[Case, PanelResult] = {}

    def settle_cases(self, cases: pd.DataFrame) -> list[tuple[np.ndarray, PanelResult]]:
        """Return index labels of `cases` with their result. Each steel gets its own if the limit allows."""
        distinct = cases.drop_duplicates()
        exact_count = len(distinct) + (distinct["min_r_value"] < distinct["r_value"]).sum()
        keys = list(cases.columns) if exact_count <= self._max_count else ["part", THICKNESS]
        order = count()
        queue = [(-len(group), next(order), group) for _, group in cases.groupby(keys)]
        heapq.heapify(queue)
        settled = []
        while queue and len(self._results) < self._max_count:
            groups = [heapq.heappop(queue)[2] for _ in range(min(GROUPS_PER_BATCH, len(queue)))]
            for group, result in zip(groups, self._bound_groups(groups), strict=True):
                if result:
                    settled.append((group, result))
                    continue
                steels = group[STEEL_COLUMNS].to_numpy()
                values = steels[:, (np.ptp(steels, axis=0) / STEEL_SCALES).argmax()]
                is_low = values <= np.unique(values)[:-1][(len(np.unique(values)) - 2) // 2]
                for half in (group[is_low], group[~is_low]):
                    heapq.heappush(queue, (-len(half), next(order), half))
        settled += [(group, UNSIMULATED) for _, _, group in queue]
        return [(group.index.to_numpy(), result) for group, result in settled]

    def _bound_groups(self, groups: list[pd.DataFrame]) -> list[PanelResult | None]:
        """Return the result that holds for all of each of `groups`, or None if it must be split."""
        corners = [self._get_corners(group) for group in groups]
        first = self._get_results([worst for worst, _, _ in corners])
        # A safe steel is checked for thinning at the lowest r; an unsafe one is compared with the best.
        is_safe = [result.formability_class == "safe" for result in first]
        second = self._get_results(
            [cases[1 if safe else 2] for cases, safe in zip(corners, is_safe, strict=True)]
        )
        return [
            self._combine_bounds(worst, other, is_exact=cases[0] == cases[2])
            for worst, other, cases in zip(first, second, corners, strict=True)
        ]

    def _combine_bounds(self, worst: PanelResult, other: PanelResult, is_exact: bool) -> PanelResult | None:
        classes = {worst.formability_class, other.formability_class}
        if NOT_SIMULATED in classes:
            return UNSIMULATED
        higher = max(worst, other, key=lambda result: np.nan_to_num(result.usage, nan=np.inf))
        if is_exact:
            return higher
        if classes == {"cracked"}:
            return other._replace(basis=BOUND)
        if classes == {"marginal"} or (
            classes == {"safe"} and higher.usage < 1 - self._margin - BOUND_ALLOWANCE
        ):
            return higher._replace(basis=BOUND)
        return None

    @staticmethod
    def _get_corners(group: pd.DataFrame) -> tuple[Case, Case, Case]:
        """Return the worst steel of `group`, that steel at the lowest r, and the best steel."""
        low, high = group.min(), group.max()
        design = int(low["part"]), low[THICKNESS]
        return (
            (*design, low["n_value"], high["r_value"], high["yield_mpa"]),
            (*design, low["n_value"], low["min_r_value"], high["yield_mpa"]),
            (*design, high["n_value"], low["r_value"], low["yield_mpa"]),
        )

    def _get_results(self, cases: list[Case]) -> list[PanelResult]:
        missing = [case for case in dict.fromkeys(cases) if case not in self._results]
        if missing := missing[: self._max_count - len(self._results)]:
            self._results |= zip(missing, self._simulate(missing), strict=True)
        return [self._results.get(case, UNSIMULATED) for case in cases]
