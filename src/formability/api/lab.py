"""Tensile tests, strain points and the inspection of files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from formability.api.inputs import Data, ReadOverrides, read_data
from formability.lab_data.reading import Table, read_table
from formability.workspace import Workspace

if TYPE_CHECKING:
    from formability.lab_data.specimens import Specimen
    from formability.screening.strain_report import StrainReport


def tensile(
    files: Sequence[str | Path], area_mm2: float | None = None, *, per_coil: bool = False, **options: Any
) -> pd.DataFrame:
    """Return the properties of each test in `files` or, with `per_coil`, of each coil.

    `area_mm2` is for curves that state no cross-section. `options` are those of `read_tensile_tests`.
    """
    from formability.lab_data.specimens import build_coil_frame, build_specimen_frame

    frame = build_specimen_frame(read_tensile_tests(files, area_mm2=area_mm2, **options))
    return build_coil_frame(frame) if per_coil else frame


def read_tensile_tests(
    files: Sequence[str | Path],
    *,
    specimens: str | Path | None = None,
    read_overrides: ReadOverrides = None,
    worker_count: int = 1,
    **curve_options: Any,
) -> list[Specimen]:
    """Return the tests, with their curves, in `files`: raw curves, certificates, or directories of them.

    `specimens` lists dimensions by file, `read_overrides` apply to `files`, and `curve_options` are the
    fields of `CurveOptions`. Up to `worker_count` processes read a large batch; 0 takes every core.
    """
    from formability.lab_data.curve_files import CurveOptions
    from formability.lab_data.specimens import read_specimens
    from formability.lab_data.tensile_files import list_tensile_files

    listing = read_table(specimens) if specimens else None
    read_options = Workspace.find().params.get_read_options("edge").model_copy(update=read_overrides)
    paths = list_tensile_files(list(map(Path, files)), listing.path if listing else None)
    return read_specimens(paths, read_options, CurveOptions(**curve_options), listing, worker_count)


def check_strains(
    strains: Data,
    *,
    flc: Data | None = None,
    measured: Data | None = None,
    read_overrides: ReadOverrides = None,
    **options: Any,
) -> StrainReport:
    """Assess the points `strains` against a forming limit curve, and compare them with `measured`.

    Either may be a VTU or dynain file. `flc` holds points of the curve. `read_overrides` apply to `strains`,
    and their encoding to all three. `options` are the fields of `StrainCheckOptions`.
    """
    from formability.lab_data.strain_fields import is_strain_field
    from formability.screening.strain_report import StrainCheckOptions, build_strain_report

    def read_source(data: Data, overrides: ReadOverrides) -> Table | Path:
        is_field = isinstance(data, str | Path) and is_strain_field(path := Path(data))
        return path if is_field else read_data(data, "panel", overrides)

    encoding = {key: value for key, value in (read_overrides or {}).items() if key == "encoding"}
    return build_strain_report(
        read_source(strains, read_overrides),
        None if flc is None else read_data(flc, "panel", encoding),
        None if measured is None else read_source(measured, encoding),
        StrainCheckOptions(**options),
        Workspace.find(),
    )


def inspect(
    path: str | Path, *, panel: bool = False, read_overrides: ReadOverrides = None, **columns: Any
) -> Iterator[str]:
    """Yield the lines that describe how `path` is read with `read_overrides`; as forming results if `panel`.

    `columns` are any of `target`, `features` and `group`.
    """
    from formability.reporting.file_inspection import describe_file

    return describe_file(Path(path), Workspace.find().params, panel, read_overrides or {}, **columns)
