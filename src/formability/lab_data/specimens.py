"""Tensile tests and certificates as rows that `predict` can read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from formability.config.compute import ComputeParams
from formability.config.table import EdgeTableParams, ReadOptions
from formability.errors import UserError
from formability.lab_data.columns import build_expected_column, read_column
from formability.lab_data.curve_files import Curve, CurveOptions, read_curve
from formability.lab_data.lab_names import get_gauge_definition, parse_header
from formability.lab_data.reading import read_table
from formability.lab_data.tensile import TensileResult, compute_tensile_properties
from formability.lab_data.yielding import STEEL_MODULUS_MPA
from formability.materials.strain import to_engineering_strain, to_true_strain
from formability.parallel import map_jobs, should_fork
from formability.tables.headers import parse_direction
from formability.tables.numbers import has_column, read_number_column, read_text_column
from formability.tables.table import Table

DECIMALS = {
    "yield_mpa": 1,
    "rp02_mpa": 1,
    "reh_mpa": 1,
    "rel_mpa": 1,
    "uts_mpa": 1,
    "uniform_strain": 4,
    "n_value": 3,
    "elongation_pct": 1,
    "r_value": 2,
}
# K, ε0 and n of `Material`. Its `hardening_exponent` is also a lab name of the tensile n, hence the prefix.
SWIFT_DECIMALS = {"swift_fit_k_mpa": 1, "swift_fit_prestrain": 5, "swift_fit_n": 4}
DETAILS = (
    "yield_definition",
    "elongation_definition",
    "n_range_pct",
    "r_range_pct",
    "modulus_gpa",
    "area_mm2",
    "gauge_length_mm",
    "thickness_mm",
)
# Smaller batches take less time than starting workers. A spawned worker repeats the imports.
MIN_FORKED_FILE_COUNT, MIN_SPAWNED_FILE_COUNT = 20, 200
_SIZES = ("area_mm2", "width_mm", "thickness_mm", "diameter_mm", "gauge_length_mm")
_CERTIFICATE_LABELS = ("id", "heat", "grade", "direction", "elongation_definition")
_YIELD_COLUMNS = {"Rp0.2": "rp02_mpa", "ReH": "reh_mpa", "ReL": "rel_mpa"}
_COIL_AND_DIRECTION = re.compile(
    r"(.+?)[ _-]+(0|00|45|90|[LDTQ]|RD|TD)(?:°|deg)?(?:[ _-]+\d{1,2})?", re.IGNORECASE
)


@dataclass(frozen=True)
class Specimen:
    """One tensile test's output row and, if it came from a raw record, its curve and result."""

    row: dict[str, Any]
    curve: Curve | None = None  # a certificate has neither
    result: TensileResult | None = None


@dataclass(frozen=True)
class Listing:
    """One file's row in the `--specimens` table."""

    sizes: dict[str, float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)


def read_specimens(
    files: Sequence[Path],
    read_options: ReadOptions,
    options: CurveOptions,
    listed: Table | None = None,
    worker_count: int = 1,
) -> list[Specimen]:
    """Evaluate the curves and certificates in `files`, parsed with `read_options` and `options`.

    `listed` is the `--specimens` table of dimensions and labels per file. Up to `worker_count` local
    processes read a large batch; 0 takes every core.
    """
    is_parallel = len(files) >= (MIN_FORKED_FILE_COUNT if should_fork() else MIN_SPAWNED_FILE_COUNT)
    compute = ComputeParams(workers=worker_count if is_parallel else 1, scheduler=None)
    read_file = partial(_read_file, read_options=read_options, options=options, listed=listed)
    return list(chain.from_iterable(map_jobs(read_file, files, compute)))


def _read_file(
    file: Path, read_options: ReadOptions, options: CurveOptions, listed: Table | None
) -> list[Specimen]:
    table = read_table(file, read_options)
    if file.suffix.lower() == ".json":
        return _read_certified_specimens(table)
    return [_evaluate_curve(file, table, options, _read_listing(listed, file) if listed else Listing())]


def build_specimen_frame(specimens: Sequence[Specimen]) -> pd.DataFrame:
    """Return one row of rounded properties for each of `specimens`."""
    frame = pd.DataFrame([specimen.row for specimen in specimens])
    labels = [name for name in ("coil", "heat", "grade", "direction") if name in frame]
    properties = DECIMALS | SWIFT_DECIMALS
    frame = frame.reindex(columns=["specimen", *labels, *properties, *DETAILS, "remarks"])
    decimals = properties | {"modulus_gpa": 0, "area_mm2": 3, "gauge_length_mm": 2, "thickness_mm": 3}
    return frame.astype(dict.fromkeys(decimals, float)).round(decimals)


def build_coil_frame(specimens: pd.DataFrame) -> pd.DataFrame:
    """Aggregate `specimens` by coil and heat, with each direction's mean in columns such as `uts_90_mpa`."""
    tests = specimens.copy()
    tests[["coil", "angle"]] = [_parse_coil_and_angle(row) for row in specimens.to_dict("records")]
    if "heat" in tests:
        # One certificate, with one product id, can cover several heats. A coil comes from exactly one.
        heats = tests["heat"].replace("", np.nan)
        has_several_heats = heats.notna() & (heats.groupby(tests["coil"]).transform("nunique") > 1)
        tests.loc[has_several_heats, "coil"] += " / " + tests.loc[has_several_heats, "heat"]
    rows = []
    for coil, coil_tests in tests.groupby("coil", sort=False):
        if len(gauges := coil_tests["elongation_definition"].dropna().unique()) > 1:
            raise UserError(
                f"The tests of coil {coil} have different gauge lengths. Give those of one length."
            )
        labels = {
            name: " / ".join(filter(None, coil_tests[name].dropna().unique()))
            for name in ("heat", "grade")
            if name in tests
        }
        row = {"coil": coil, **labels, "elongation_definition": "".join(gauges)}
        for angle, repeats in coil_tests.groupby("angle"):
            for name, decimals in DECIMALS.items():
                header = re.sub(r"(_mpa|_pct)?$", rf"_{angle}\1", name, count=1)
                row[header] = round(repeats[name].mean(), decimals)
        # A flow curve refers to the rolling direction, so the fits nearest to it count.
        fitted = coil_tests.dropna(subset=list(SWIFT_DECIMALS))
        fitted = fitted[fitted["angle"] == fitted["angle"].min()]
        row |= {name: round(fitted[name].mean(), decimals) for name, decimals in SWIFT_DECIMALS.items()}
        remarks = [f"{test.specimen}: {test.remarks}" for test in coil_tests.itertuples() if test.remarks]
        sizes = {"thickness_mm": round(coil_tests["thickness_mm"].mean(), 3)}
        rows.append(row | sizes | {"remarks": "; ".join(remarks)})
    frame = pd.DataFrame(rows)
    last_names = [*SWIFT_DECIMALS, "remarks"]
    return frame[[*frame.columns.drop(last_names), *last_names]]


def _parse_coil_and_angle(row: dict[Any, Any]) -> tuple[str, int]:
    match = _COIL_AND_DIRECTION.fullmatch(row["specimen"])
    coil, direction = (
        given if isinstance(given := row.get(name), str) and given else match[i] if match else ""
        for i, name in enumerate(("coil", "direction"), start=1)
    )
    if not coil and isinstance(row.get("heat"), str):
        coil = row["heat"]
    if not coil or (angle := parse_direction(direction)) is None:
        raise UserError(
            f"The coil and direction of {row['specimen']} are not known. Name files like C17_0.csv and "
            "C17_90.csv, or list them with --specimens in columns file, coil and direction."
        )
    return coil, angle


def _evaluate_curve(file: Path, table: Table, options: CurveOptions, listing: Listing) -> Specimen:
    curve = read_curve(table, options, listing.sizes)
    result = compute_tensile_properties(curve.stress_mpa, curve.strain, curve.travel, curve.width_strain)
    result.remarks += curve.remarks
    if curve.has_local_strain and result.elongation_pct:
        result.elongation_pct = None
        result.remarks.append("no elongation: the true strain is measured in the neck")
    row = {
        "specimen": file.stem,
        **listing.labels,
        **{name: getattr(result, name) for name in DECIMALS},
        **dict(zip(SWIFT_DECIMALS, result.swift or (), strict=False)),
        "yield_definition": "ReH" if result.reh_mpa else "Rp0.2" if result.rp02_mpa else "",
        "elongation_definition": get_gauge_definition(gauge_mm)
        if (gauge_mm := curve.gauge_length_mm)
        else None,
        "n_range_pct": _format_range(result.n_range),
        "r_range_pct": _format_range(result.r_range),
        "modulus_gpa": result.line.modulus_mpa / 1000 if result.line and result.line.measured else None,
        "area_mm2": curve.area_mm2,
        "gauge_length_mm": curve.gauge_length_mm,
        "thickness_mm": curve.thickness_mm,
        "remarks": "; ".join(result.remarks),
    }
    return Specimen(row, curve, result)


def _format_range(strains: tuple[float, float] | None) -> str:
    return f"{100 * strains[0]:.0f} to {100 * strains[1]:.0f}" if strains else ""


def _read_listing(listed: Table, file: Path) -> Listing:
    rows = [i for i, name in enumerate(read_text_column(listed, "file")) if name in (file.name, file.stem)]
    if len(rows) != 1:
        raise UserError(f'{listed.name}, column "file" has {len(rows)} rows for {file.name}. Give it one.')
    sizes = {}
    for name in (name for name in _SIZES if has_column(listed, name)):
        value = read_number_column(listed, name, required=False)[rows[0]]
        if value <= 0:
            location = listed.format_location(rows[0], listed.get_column(name))
            raise UserError(f"{location}: {name} must be > 0; got {value:g}. Correct it.")
        if not np.isnan(value):
            sizes[name] = float(value)
    label_names = [name for name in ("coil", "direction") if has_column(listed, name)]
    return Listing(sizes, {name: read_text_column(listed, name)[rows[0]] for name in label_names})


def _read_certified_specimens(table: Table) -> list[Specimen]:
    names = {
        "yield": "yield_mpa",
        "tensile_strength": "uts_mpa",
        "elongation": "elongation_pct",
        "thickness": "thickness_mm",
        "uniform_strain": "uniform_strain",
        "n_value": "n_value",
        "r_value": "r_value",
    }
    remarks = [note.removeprefix(f"{table.name}: ").rstrip(".") for note in table.notes]
    rows: list[dict[str, Any]] = [
        {"specimen": f"{Path(table.name).stem} test {number}", "remarks": list(remarks)}
        for number in table.row_numbers
    ]
    for column in table.columns:
        info = parse_header(column.header)
        if info is None or info.quantity not in names:
            for row, label in zip(rows, read_text_column(table, column.header), strict=True):
                if label and column.header in _CERTIFICATE_LABELS:
                    row["coil" if column.header == "id" else column.header] = label
                elif label:
                    row["remarks"].append(f"{column.header} = {label} is not a supported definition")
            continue
        values = read_column(table, build_expected_column(column.header), EdgeTableParams()).values
        for index in np.flatnonzero(~np.isnan(values)):
            row = rows[index]
            if info.definition == "Agt":
                row["agt"] = float(to_engineering_strain(values[index]))
                continue
            row[names[info.quantity]] = values[index]
            if info.definition in _YIELD_COLUMNS:
                row[_YIELD_COLUMNS[info.definition]] = values[index]
                row["yield_definition"] = info.definition
            elif info.quantity == "elongation" and info.definition:
                row["elongation_definition"] = info.definition
            elif info.definition not in (None, "Ag"):
                row["remarks"].append(f"{names[info.quantity]} is {info.definition}")
    for row in rows:
        if (agt := row.pop("agt", None)) and "uts_mpa" in row:
            row.setdefault("uniform_strain", float(to_true_strain(agt - row["uts_mpa"] / STEEL_MODULUS_MPA)))
        if missing := [name for name in ("uniform_strain", "n_value") if name not in row]:
            row["remarks"].append(f"the certificate gives no {' or '.join(missing)}")
    return [Specimen(row | {"remarks": "; ".join(row["remarks"])}) for row in rows]
