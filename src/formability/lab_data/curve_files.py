"""Parsing of a testing machine's export. Channels are identified by unit, in any language."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from formability.errors import UserError
from formability.lab_data.specimen_dimensions import compute_area_mm2, read_stated_dimensions
from formability.lab_data.tensile import MIN_POINTS
from formability.lab_data.tensile_signal import find_last_loaded_index
from formability.materials.strain import to_engineering_strain
from formability.tables.numbers import ParsedNumbers, convert_unit, parse_numbers
from formability.tables.table import Table, TableColumn
from formability.tables.units import get_dimension, parse_unit

STRENGTH_RANGE_MPA = (30, 4000)
# A nominal dimension differs from the measured one by up to this fraction.
DIMENSION_TOLERANCE = 0.02
_FORCE = re.compile(r"load|force|kraft|obciążenie|siła")
_STRAIN = re.compile(r"strain|dehnung|extensometer|odkształcenie")
_EXTENSOMETER = re.compile(r"extensometer|axial|standard ?(weg|travel)|feindehnung|fine strain")
_WIDTH = re.compile(r"\b(trans(verse)?|lateral|width)\b|quer(?!schnitt|haupt)|breite|szerokoś|poprzeczn")
_DERIVED = re.compile(r"\b(rate|plastic|plastische?|modulus)\b")
_EXCLUDED = re.compile(f"{_WIDTH.pattern}|quer|{_DERIVED.pattern}")
_TRUE = re.compile(r"\b(true|wahre?|log|logarithmic|logarithmische|rzeczywiste)\b")
_ENGINEERING = re.compile(r"\b(eng|engineering|techn?|technical|technische)\b")
_TRAVEL = re.compile(
    r"crosshead|displacement|\bextension\b|travel|stroke|nomin[ae]l|traverse|przemieszczenie"
)
_POSITION = re.compile(r"position|weg\b")


@dataclass(frozen=True)
class CurveOptions:
    """User overrides. A dimension applies to a file that states none, and must not contradict one."""

    area_mm2: float | None = None
    gauge_length_mm: float | None = None
    force: str | None = None
    force_unit: str | None = None
    strain: str | None = None
    strain_unit: str | None = None


@dataclass(frozen=True)
class Curve:
    """An engineering stress-strain record and the specimen's dimensions."""

    stress_mpa: np.ndarray
    strain: np.ndarray | None
    area_mm2: float | None
    gauge_length_mm: float | None
    thickness_mm: float | None
    travel: np.ndarray | None = None  # of the crosshead, in the file's unit
    width_strain: np.ndarray | None = None  # engineering; its sign is the machine's convention
    has_local_strain: bool = False  # beyond necking, `strain` is the neck's and not a gauge length's
    remarks: tuple[str, ...] = ()


def read_curve(
    table: Table, options: CurveOptions, listed_dimensions: dict[str, float] | None = None
) -> Curve:
    """Return the record in `table`. `listed_dimensions`, its --specimens row, overrides `options`."""
    dimensions = _merge_dimensions(table, options, listed_dimensions or {})
    area, gauge = dimensions.get("area_mm2"), dimensions.get("gauge_length_mm")
    channel = find_load_channel(table, options, has_area=area is not None)
    if channel is None:
        raise table.build_missing_column_error("force", "Name the force or stress column with --force.")
    load = _parse_channel(table, channel, options.force_unit, "--force-unit")
    if get_dimension(load.unit) == "stress":
        stress = convert_unit(table, channel, load, "MPa")
    elif load.unit is None:
        raise UserError(
            f"{table.format_location(cells=channel)} has no unit. Put it in the header, or give --force-unit."
        )
    elif area is None:
        raise UserError(
            f"{table.name} does not state the specimen's cross-section. Give it with --area-mm2, or for many "
            "specimens with --specimens."
        )
    else:
        stress = convert_unit(table, channel, load, "N") / area
    strain, has_local_strain = _read_strain(table, options, gauge, is_stress_true=_is_true(channel)), False
    if _is_true(channel):
        if strain is None:
            raise table.build_missing_column_error("true strain", "A true stress needs its strain.")
        true_stress, stress = stress, stress / (1 + strain)
        has_local_strain = _rises_to_fracture(true_stress[~np.isnan(stress)])
    loaded = ~np.isnan(stress)
    if (point_count := loaded.sum()) < MIN_POINTS:
        raise UserError(
            f"{table.name} has {point_count} points. Give the raw curve, with {MIN_POINTS} or more."
        )
    if not STRENGTH_RANGE_MPA[0] <= np.nanmax(stress) <= STRENGTH_RANGE_MPA[1]:
        raise UserError(
            f"{table.format_location(int(np.nanargmax(stress)), channel)}: a highest stress of "
            f"{np.nanmax(stress):.4g} MPa is impossible for a metal in tension. Check the area and the "
            "column's unit."
        )
    if not is_load_record(stress):
        raise UserError(
            f"{table.format_location(cells=channel)} is not a raw curve, which rises smoothly from little "
            "load. A table of results can be passed to `predict` directly."
        )
    thickness_mm, remarks = dimensions.get("thickness_mm"), []
    width_mm = dimensions.get("width_mm") or (area and thickness_mm and area / thickness_mm)
    try:
        width_strain = _read_width_strain(table, width_mm)
    except UserError as error:  # Only the r-value depends on this channel.
        width_strain, remarks = None, [f"no r: {str(error).rstrip('.')}"]
    strain, travel, width_strain = (
        None if values is None else values[loaded]
        for values in (strain, _read_travel(table, options), width_strain)
    )
    return Curve(
        stress[loaded],
        strain,
        area,
        gauge,
        thickness_mm,
        travel,
        width_strain,
        has_local_strain,
        tuple(remarks),
    )


def _is_true(channel: TableColumn) -> bool:
    return channel.unit == "true strain" or bool(_TRUE.search(channel.words))


def _rises_to_fracture(true_stress: np.ndarray) -> bool:
    """Return whether `true_stress` peaks at its last loaded point, as it does if measured in the neck.

    One that is converted from force and extension falls as the specimen necks.
    """
    if len(true_stress) < MIN_POINTS or true_stress.max() <= 0:
        return False
    return bool(true_stress[find_last_loaded_index(true_stress)[0]] > 0.99 * true_stress.max())


def _prefer_engineering(channels: list[TableColumn]) -> list[TableColumn]:
    return [channel for channel in channels if not _is_true(channel)] or channels


def _read_width_strain(table: Table, width_mm: float | None) -> np.ndarray | None:
    """Return the engineering strain from the first varying width channel of `table`, or None.

    The channel holds a strain, the width itself, or the change from `width_mm`.
    """
    for channel in table.columns:
        dimension = get_dimension(channel.unit)
        if not _WIDTH.search(channel.words) or _DERIVED.search(channel.words):
            continue
        if dimension not in ("length", "ratio") and (channel.unit or not _STRAIN.search(channel.words)):
            continue
        unit = "mm" if dimension == "length" else "fraction"
        values = convert_unit(table, channel, parse_numbers(table, channel), unit)
        readings = values[np.abs(values) > 0]
        if not len(readings) or not np.ptp(readings):
            continue
        if unit == "fraction":
            return to_engineering_strain(-np.abs(values)) if _is_true(channel) else values
        if readings[0] > 0.5 * (width_mm or np.abs(readings).max()):
            # A gauge that is not on the specimen reads 0.
            return np.where(values > 0, values / readings[0] - 1, np.nan)
        if not width_mm:
            raise UserError(f'"{channel.header}" needs the initial width. Give width_mm with --specimens.')
        return values / width_mm
    return None


def _merge_dimensions(table: Table, options: CurveOptions, listed: dict[str, float]) -> dict[str, float]:
    """Return the file's dimensions, completed by the user's. Raise UserError where the two contradict."""
    stated = read_stated_dimensions(table)
    given = {
        name: (value, f"--{name.replace('_', '-')}")
        for name in ("area_mm2", "gauge_length_mm")
        if (value := getattr(options, name))
    }
    given |= {name: (value, "--specimens") for name, value in listed.items()}
    if area := compute_area_mm2(listed):
        given["area_mm2"] = (area, "--specimens")
    if area := compute_area_mm2(stated) or (
        _compute_implied_area(table, options) if "area_mm2" in given else None
    ):
        stated["area_mm2"] = area
    for name, (value, source) in given.items():
        if not math.isclose(stated.setdefault(name, value), value, rel_tol=DIMENSION_TOLERANCE):
            raise UserError(
                f"{table.name} has {name} = {stated[name]:.4g}, but {source} gives {value:.4g}. Omit the "
                f"value from {source} to use the file's, or correct the file."
            )
    return stated


def _compute_implied_area(table: Table, options: CurveOptions) -> float | None:
    """Return force / stress in mm², if `table` has one channel of each and --force selects neither."""
    forces, stresses = (_find_channels(table, dimension) for dimension in ("force", "stress"))
    if options.force or len(forces) != 1 or len(stresses) != 1 or _is_true(stresses[0]):
        return None
    force_n, stress_mpa = (
        convert_unit(table, channel, parse_numbers(table, channel), unit)
        for channel, unit in ((forces[0], "N"), (stresses[0], "MPa"))
    )
    loaded = (force_n > 0) & (stress_mpa > STRENGTH_RANGE_MPA[0])
    return float(np.median(force_n[loaded] / stress_mpa[loaded])) if loaded.any() else None


def _find_channels(table: Table, dimension: str) -> list[TableColumn]:
    candidates = [channel for channel in table.columns if get_dimension(channel.unit) == dimension]
    return _prefer_engineering([channel for channel in candidates if not _EXCLUDED.search(channel.words)])


def _read_travel(table: Table, options: CurveOptions) -> np.ndarray | None:
    """Return the first crosshead channel other than the strain channel, in its own unit."""
    strain = find_strain_channel(table, options)
    for channel in table.columns:
        name = channel.words
        is_travel = (_TRAVEL.search(name) or _POSITION.search(name)) and not _EXTENSOMETER.search(name)
        if (
            is_travel
            and channel is not strain
            and not _WIDTH.search(name)
            and get_dimension(channel.unit) in ("length", "ratio", None)
        ):
            # A channel with unreadable cells only loses this check: no result is computed from it.
            with suppress(UserError):
                return parse_numbers(table, channel).values
    return None


def is_load_record(load: np.ndarray) -> bool:
    """Return whether `load` starts low and varies smoothly, unlike a column of per-specimen results."""
    load = load[~np.isnan(load)]
    if len(load) < MIN_POINTS:
        return False
    variation = np.abs(np.diff(load)).sum()
    if len(load) < 2 * MIN_POINTS:  # One rise and one fall
        return bool(load[0] < 0.2 * load.max() and variation < 2.4 * load.max())
    return bool(load[0] < 0.5 * load.max() and variation < 0.12 * (len(load) - 1) * load.max())


def find_load_channel(table: Table, options: CurveOptions, has_area: bool) -> TableColumn | None:
    """Return `options.force`, or the load channel of `table`: preferably force if `has_area`, else stress."""
    if options.force:
        return table.get_column(options.force)
    usable = [channel for channel in table.columns if not _EXCLUDED.search(channel.words)]
    forces, stresses = (_find_channels(table, dimension) for dimension in ("force", "stress"))
    unitless = [channel for channel in usable if not channel.unit and _FORCE.search(channel.words)]
    candidates = (forces or stresses) if has_area else (stresses or forces)
    return table.require_unique(candidates or unitless, "the force", "Name one with --force.")


def find_strain_channel(table: Table, options: CurveOptions, prefer_true: bool = False) -> TableColumn | None:
    """Return `options.strain`, or the extensometer channel of `table`, or None.

    True strain is used if there is no other, or with `prefer_true`.
    """
    if options.strain:
        return table.get_column(options.strain)
    candidates = []
    for channel in table.columns:
        name, dimension = channel.words, get_dimension(channel.unit)
        is_strain = dimension == "ratio" or (channel.unit is None and _STRAIN.search(name))
        is_extension = dimension == "length" and (_EXTENSOMETER.search(name) or _STRAIN.search(name))
        is_travel = _TRAVEL.search(name) and not _EXTENSOMETER.search(name)
        if (is_strain or is_extension) and not is_travel and not _EXCLUDED.search(name):
            candidates.append(channel)
    candidates = [each for each in candidates if _is_true(each) == prefer_true] or candidates
    ratios = [channel for channel in candidates if get_dimension(channel.unit) == "ratio"] or candidates
    named = [channel for channel in ratios if _EXTENSOMETER.search(channel.words)]
    return table.require_unique(named or ratios, "the strain", "Name the extensometer's with --strain.")


def _read_strain(
    table: Table, options: CurveOptions, gauge_mm: float | None, is_stress_true: bool
) -> np.ndarray | None:
    """Return the engineering strain of `table`, or None. An extension is divided by `gauge_mm`."""
    channel = find_strain_channel(table, options, prefer_true=is_stress_true)
    if channel is None:
        return None
    numbers = _parse_channel(table, channel, options.strain_unit, "--strain-unit")
    if get_dimension(numbers.unit) != "length":
        strain = convert_unit(table, channel, numbers, "fraction")
        if _is_true(channel) or numbers.unit == "true strain":
            return to_engineering_strain(strain)
        if is_stress_true and not _ENGINEERING.search(channel.words):
            raise UserError(
                f"{table.format_location(cells=channel)} accompanies a true stress, and may be true or "
                'engineering strain. Name it "True strain" or "Engineering strain".'
            )
        return strain
    if gauge_mm is None:
        raise UserError(
            f"{table.format_location(cells=channel)} is a length. Give the extensometer's --gauge-length-mm."
        )
    return convert_unit(table, channel, numbers, "mm") / gauge_mm


def _parse_channel(table: Table, channel: TableColumn, spelling: str | None, option: str) -> ParsedNumbers:
    numbers = parse_numbers(table, channel)
    if spelling is None:
        return numbers
    unit = parse_unit(spelling)
    if unit is None or numbers.unit not in (None, unit):
        raise UserError(
            f'{table.format_location(cells=channel)} cannot be in "{spelling}". Correct {option}.'
        )
    return ParsedNumbers(numbers.values, unit)
