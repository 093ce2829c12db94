"""The panel model: usage surrogates, classifier, calibration, domain and assumptions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd

from formability.config.panel import SimulatedPanel
from formability.learning.boosting import compute_gain_shares
from formability.learning.calibration import apply_temperature
from formability.learning.domain import Domain, get_out_of_range_reasons
from formability.learning.fitted import FittedModel
from formability.materials.formability_classes import CLASSES, CRACKED, MARGINAL, SAFE
from formability.panel.coils import compare_fixed_values, describe_assumed_values, get_coil_ranges
from formability.panel.geometry import compute_bend_usage, get_design_space
from formability.panel.labels import list_stroke_limits
from formability.panel.usage_model import UsageModel
from formability.records import store_as
from formability.study.card import ModelCard
from formability.study.model import Model, TableResult
from formability.tables.table import Table

# A panel is classified as safe only within both of these probability thresholds.
MIN_P_SAFE, MAX_P_CRACKED = 0.8, 0.03
BLOCK_ROWS = 65_536
MAX_SCANNED_USAGE, USAGE_STEP = 2.0, 1e-4
CANNOT_ASSESS = "cannot assess"
OUTCOMES = (*CLASSES, CANNOT_ASSESS)
# An optional column of a frame of designs: how the row contradicts its assumed steel or shape, or "".
MISMATCH = "assumption_mismatch"


class Assessment(NamedTuple):
    """The model's outputs for each design."""

    probabilities: np.ndarray
    margins: np.ndarray  # The panel's estimated usage, then each feature's; no columns without a usage model
    bend: np.ndarray  # The worst bend usage, which is known exactly
    out_of_domain_reason: np.ndarray  # Why the design is out of the domain, or ""
    safety_violation: np.ndarray  # Negative if and only if the design is classified as safe
    is_cracked: np.ndarray
    governing_limit: np.ndarray  # Indices into `list_limit_names`

    @property
    def classes(self) -> np.ndarray:
        """Indices into OUTCOMES."""
        return np.select(
            [self.out_of_domain_reason != "", self.safety_violation < 0, self.is_cracked],
            [OUTCOMES.index(CANNOT_ASSESS), SAFE, CRACKED],
            MARGINAL,
        )


@dataclass(frozen=True)
class PanelModel(Model):
    """A calibrated classifier of panel designs."""

    input_names: Annotated[list[str], store_as("input_names")]
    classifier: Annotated[FittedModel, store_as("classifier")]
    temperature: Annotated[float, store_as("temperature")]
    usage: Annotated[UsageModel | None, store_as("usage")]
    margin: Annotated[float, store_as("margin")]
    # A model of simulated panels holds over their design space; one of the plant's results, near those.
    panel: Annotated[SimulatedPanel | None, store_as("panel")]
    domain: Annotated[Domain | None, store_as("domain")]
    card: Annotated[ModelCard, store_as("card")]
    # Of own results: the [lowest, highest] of each steel property that is no input, and the grades.
    trained_steel: Annotated[dict[str, list[Any]], store_as("trained_steel")] = field(default_factory=dict)
    # How pockets were labelled. Format 1 approximated them by two sections.
    pocket_solver: Annotated[str, store_as("pocket_solver")] = "2D"

    def strip_training_rows(self) -> PanelModel:
        """Return a copy that classifies identically and has no reference to a training row."""
        return replace(self, domain=self.domain and self.domain.strip_row_order())

    def describe_retained_data(self) -> str:
        """Return a statement of the training data that a stripped model still contains."""
        retained = ["each input's range", "the classifier's split thresholds"]
        if self.trained_steel:
            retained.append("the grade names and property ranges of the steels")
        if self.usage:
            count = max(len(limit.surrogate.centres) for limit in self.usage.limits)
            retained.append(f"the inputs of up to {count} designs per limit, as kernel centres of the usage")
        if self.domain:
            retained.append(
                f"the inputs of {len(self.domain.reference_rows)} designs, unordered, for the domain check"
            )
        return f"The bundle contains no ids and no per-design results. It retains {'; '.join(retained)}."

    @property
    def contract(self) -> list[str]:
        """The required input names, which a replacement model must share."""
        return sorted(set(self.input_names) - self.nominal_inputs.keys())

    @cached_property
    def nominal_inputs(self) -> dict[str, float]:
        """The optional inputs, each with the value that a row without it takes."""
        panel = self.panel
        return {name: panel.nominal_coil[name] for name in get_coil_ranges(panel)} if panel else {}

    @cached_property
    def usage_thresholds(self) -> tuple[float, float] | None:
        """The estimated usage from which no panel is safe, and that from which a panel is cracked.

        Trees are not monotonic, so without these a higher usage could have a better class. None unless the
        classifier reads a simulated panel's usage alone.
        """
        return self.scan_usage_thresholds() if self.panel else None

    def scan_usage_thresholds(self) -> tuple[float, float] | None:
        """Return `usage_thresholds` by classifying a grid of usages, or None if the classifier reads more."""
        column = len(self.input_names)
        if not self.usage or list(self.classifier.scaling.columns) != [column]:
            return None
        usages = np.arange(0, MAX_SCANNED_USAGE, USAGE_STEP)
        x = np.broadcast_to(usages[:, None], (len(usages), column + 1 + len(self.usage.features)))
        probabilities = apply_temperature(self.classifier.predict(x), self.temperature)
        is_safe = (probabilities[:, SAFE] > MIN_P_SAFE) & (probabilities[:, CRACKED] < MAX_P_CRACKED)
        # One outlier far below the marginal band must not set a threshold.
        unsafe = usages[~is_safe & (usages >= 0.9 * (1 - self.margin))]
        cracked = usages[(probabilities.argmax(axis=1) == CRACKED) & (usages > 1 + USAGE_STEP / 2)]
        return float(unsafe.min(initial=MAX_SCANNED_USAGE)), float(cracked.min(initial=MAX_SCANNED_USAGE))

    @property
    def assumptions(self) -> dict[str, str]:
        """The params that the labels depend on, as text."""
        if self.panel is None:
            return {"margin": f"{self.margin:g}"}
        stated = self.panel.model_dump(exclude={"features", "thickness_mm", "coils"}, exclude_none=True)
        stated["pocket_solver"] = self.pocket_solver
        stated["clamp_distance_mm"] = {
            name: feature.clamp_distance_mm for name, feature in self.panel.features.items()
        }
        return {
            key: ", ".join(f"{name} {item}" for name, item in value.items() if item != [])
            if isinstance(value, dict)
            else str(value)
            for key, value in stated.items()
        }

    @property
    def ranges(self) -> dict[str, str]:
        """The trained range of each input, as text."""
        return {name: "{:g} to {:g}".format(*self.get_range(name)) for name in self.input_names}

    @property
    def importances(self) -> dict[str, float]:
        """The classifier's inputs, each with its share of the trees' gain."""
        parts = ["panel", *self.usage.features] if self.usage else []
        names = [*self.input_names, *(f"estimated usage of {part or 'the part'}" for part in parts)]
        shares = compute_gain_shares(self.classifier.arrays).tolist()
        return dict(zip([names[column] for column in self.classifier.scaling.columns], shares, strict=True))

    def get_range(self, column: str) -> tuple[float, float]:
        """Return the trained bounds of `column`."""
        low, high = self.get_bounds()[:, self.input_names.index(column)]
        return float(low), float(high)

    def get_bounds(self) -> np.ndarray:
        """Return the lowest and the highest trained value of each input."""
        if self.panel:
            return np.array(list(get_design_space(self.panel).values())).T
        assert self.domain is not None
        return np.array([self.domain.low, self.domain.high])

    def estimate_limit_usages(self, x: np.ndarray) -> np.ndarray:
        """Return each limit's usage for the designs `x`, as a smooth function of `x`."""
        assert self.usage is not None
        bends = compute_bend_usages(x, self.input_names, self.panel)
        return np.column_stack([self.usage.predict_usages(x), bends])

    def list_limit_names(self) -> list[str]:
        """Return the name of each column of `estimate_limit_usages`, or "unknown" for those of format 1."""
        assert self.panel is not None and self.usage is not None
        features = self.panel.features.values()
        names = [name for each in features for name in list_stroke_limits(each)]
        count = len(self.usage.limits)
        return (
            names + ["bend"] * len(features) if len(names) == count else ["unknown"] * (count + len(features))
        )

    def get_inputs(self, designs: pd.DataFrame) -> pd.DataFrame:
        """Return the columns `input_names` of `designs`, with `nominal_inputs` where absent or NaN."""
        x = designs.reindex(columns=self.input_names).to_numpy(float)
        nominal = [self.nominal_inputs.get(name, np.nan) for name in self.input_names]
        return pd.DataFrame(np.where(np.isnan(x), nominal, x), designs.index, self.input_names, copy=False)

    def assess(self, x: np.ndarray) -> Assessment:
        """Evaluate the complete designs `x`, whose columns are in the order of `input_names`."""
        bends = compute_bend_usages(x, self.input_names, self.panel)
        usage, names = self.usage, self.input_names
        usages = usage.cap_usages(usage.predict_usages(x)) if usage else np.empty((len(x), 0))
        margins = usage.aggregate_usages(usages, bends) if usage else usages
        uncalibrated = self.classifier.predict(np.column_stack([x, margins]))
        probabilities = apply_temperature(uncalibrated, self.temperature)
        if self.domain:
            domain_reasons = self.domain.get_out_of_domain_reasons(x, self.domain.compute_distance(x), names)
        else:
            low, high = self.get_bounds()
            domain_reasons = get_out_of_range_reasons(x, low, high, names)
        bend = bends.max(axis=1)
        violations = [
            MIN_P_SAFE - probabilities[:, SAFE],
            probabilities[:, CRACKED] - MAX_P_CRACKED,
            bend - round(1 - self.margin, 12),
            np.where(domain_reasons == "", -1.0, 1.0),
        ]
        is_cracked = probabilities.argmax(axis=1) == CRACKED
        if self.usage_thresholds:
            unsafe_usage, cracked_usage = self.usage_thresholds
            violations.append(margins[:, 0] - unsafe_usage)
            is_cracked = margins[:, 0] >= cracked_usage
        violation = np.max(violations, axis=0)
        limit = np.column_stack([usages, bends]).argmax(axis=1)
        return Assessment(
            probabilities, margins, bend, domain_reasons, violation, is_cracked | (bend > 1), limit
        )

    def describe_missing_values(self, designs: pd.DataFrame) -> np.ndarray:
        """Return a message for the first missing input of each of `designs`, or "" if complete."""
        blank = self.get_inputs(designs).isna().to_numpy()
        texts = np.array([*(f"no value in {name}" for name in self.input_names), ""], dtype=object)
        missing, mismatches = (
            texts[np.where(blank.any(axis=1), blank.argmax(axis=1), -1)],
            get_mismatches(designs),
        )
        # An invalid cell reads as a blank, and its own message is the more useful one.
        return np.where((missing != "") & (mismatches != ""), mismatches, missing)

    def predict_table(self, table: Table) -> TableResult:
        """Classify the designs in `table`."""
        from formability.panel.designs import read_designs  # It imports this module.

        return TableResult(self.classify(read_designs(table, self)), list(table.notes))

    def classify(self, designs: pd.DataFrame, with_limit: bool = False) -> pd.DataFrame:
        """Return a class and probabilities for each row of `designs`.

        An incomplete design has no class. One that is out of domain, or has a MISMATCH, is `cannot assess`.
        `with_limit` adds the `governing_limit` of a simulated model.
        """
        starts = range(0, len(designs), BLOCK_ROWS)
        blocks = (designs.iloc[start : start + BLOCK_ROWS] for start in starts)
        return pd.concat(self._classify_block(block, with_limit) for block in blocks)

    def _classify_block(self, designs: pd.DataFrame, with_limit: bool) -> pd.DataFrame:
        missing = self.describe_missing_values(designs)
        x = self.get_inputs(designs).to_numpy(float)
        assessment = self.assess(np.where(np.isnan(x), self.get_bounds()[0], x))
        domain_reasons = assessment.out_of_domain_reason
        if self.panel:
            differences = compare_fixed_values(designs, self.panel)
            domain_reasons = np.where(differences == "", domain_reasons, differences)
        domain_reasons = np.where(get_mismatches(designs) == "", domain_reasons, get_mismatches(designs))
        complete, classes = missing == "", assessment._replace(out_of_domain_reason=domain_reasons).classes
        assessed, margins = complete & (domain_reasons == ""), assessment.margins
        withheld = (assessment.probabilities.argmax(axis=1) == SAFE) & (classes != SAFE)
        bend_reason = "a radius is at or below the steel's least"
        reasons = [missing, domain_reasons, bend_reason, "not sure enough to call it safe"]
        applies = [~complete, domain_reasons != "", assessment.bend >= 1 - self.margin, withheld]
        reason = np.select(applies, [np.asarray(text, dtype=object) for text in reasons], "")
        critical = np.take(self.usage.features, margins[:, 1:].argmax(axis=1)) if self.usage else ""
        limit_columns = {}
        if with_limit:
            limits = np.take(self.list_limit_names(), assessment.governing_limit)
            limit_columns["governing_limit"] = np.where(assessed, limits, "")
        return pd.DataFrame(
            {
                "formability_class": np.where(complete, np.take(OUTCOMES, classes), ""),
                **{
                    f"p_{name}": np.where(assessed, assessment.probabilities[:, index], np.nan)
                    for index, name in enumerate(CLASSES)
                },
                "critical_feature": np.where(assessed, critical, ""),
                "estimated_usage": np.where(assessed, margins[:, 0] if self.usage else np.nan, np.nan),
                "in_domain": assessed,
                "reason": pd.array(reason, dtype="str"),
                "assumptions": describe_assumed_values(designs, self.panel) if self.panel else "",
                "trained_on": self.card.origin,
                **limit_columns,
            },
            index=designs.index,
        )


def get_mismatches(designs: pd.DataFrame) -> np.ndarray:
    """Return the MISMATCH column of `designs`, or empty strings if it has none."""
    return designs[MISMATCH].to_numpy(object) if MISMATCH in designs else np.full(len(designs), "", object)


def compute_bend_usages(x: np.ndarray, names: list[str], panel: SimulatedPanel | None) -> np.ndarray:
    """Return the bend usage per feature of `panel` for `x` with the columns `names`; 0 without one."""
    if panel is None:
        return np.zeros((len(x), 1))
    return compute_bend_usage(dict(zip(names, x.T, strict=True)), panel, panel)
