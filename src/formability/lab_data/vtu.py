"""Strains in a VTK unstructured grid: as major and minor arrays, or as a tensor."""

import re
from collections.abc import Mapping
from pathlib import Path

import meshio
import numpy as np
import pandas as pd

from formability.errors import UserError
from formability.lab_data.field_mesh import (
    SYMMETRIC_INDICES,
    StrainField,
    compute_normals,
    compute_principal_strains,
    compute_transverse_shear_ratio,
)
from formability.lab_data.strain_points import (
    MAX_TRUE_STRAIN,
    StrainColumns,
    get_stated_measure,
    has_principal_strains,
    read_strains,
)
from formability.tables.frames import convert_frame_to_table
from formability.tables.headers import split_words

# A shell has little shear across its thickness. More means other axes or another order of components.
MAX_TRANSVERSE_SHEAR_RATIO = 0.2
_STRAIN = re.compile(r"strain|dehnung|^(le|ne|e|pe|eps(ilon)?|epto)\b")
_OTHER_QUANTITY = re.compile(r"stress|rate|elastic|thermal|energy|equivalent|effective|principal|direction")
_PLASTIC = re.compile(r"plastic|^pe\b")
_SURFACE = re.compile(r"\b(lower|upper|top|bottom|inner|outer|sneg|spos)\b")
_MID_SURFACE = re.compile(r"\b(mid|middle|membrane)\b")
_COMPONENT = re.compile(r"(?i)(.+?)[\W_]*(xx|yy|zz|xy|yz|zx|xz|11|22|33|12|23|13|31)")
_COMPONENT_ORDER = ("xx 11", "yy 22", "zz 33", "xy 12", "yz 23", "zx xz 13 31")
_THICKNESS = re.compile(r"((2delem|shell|sheet|current) )?(thickness( mm)?|sth)")
_DISPLACEMENT = re.compile(r"u|disp(lacements?)?")

type Arrays = Mapping[str, np.ndarray]


def read_vtu(path: Path, columns: StrainColumns) -> StrainField:
    """Return the strains in the VTU file at `path`. `columns` names arrays that are not detected."""
    try:
        mesh = meshio.vtu.read(path)
    except OSError:
        raise
    except Exception as error:  # meshio raises many types for a damaged file.
        reason = f" ({str(error)[:100]})" if str(error) else ""
        raise UserError(f"{path.name} cannot be read as a VTU file{reason}. Export it again.") from error
    blocks = sorted(
        (i for i, cells in enumerate(mesh.cells) if cells.dim > 1), key=lambda i: mesh.cells[i].dim
    )
    shell_blocks = [mesh.cells[i] for i in blocks if mesh.cells[i].dim == 2]
    quads = np.concatenate([np.empty((0, 4), int), *(_get_corners(path, cells) for cells in shell_blocks)])
    points_mm = np.pad(mesh.points.astype(float), ((0, 0), (0, 3 - mesh.points.shape[1])))
    cell_arrays = {
        name: np.concatenate([values[i] for i in blocks]) for name, values in mesh.cell_data.items() if blocks
    }
    for is_nodal, source in ((False, cell_arrays), (True, mesh.point_data)):
        arrays = {name: np.asarray(values, float).reshape(len(values), -1) for name, values in source.items()}
        if strains := _read_strain_arrays(path, arrays, columns, mesh, quads, is_nodal):
            break
    else:
        raise UserError(
            f"{path.name} has no major and minor strain, and no strain tensor"
            f"{f' named {columns.tensor}' if columns.tensor else ''}. Its arrays are: "
            f"{', '.join([*mesh.cell_data, *mesh.point_data]) or 'none'}.\n"
            "Name them with --major and --minor, or with --tensor."
        )
    if is_nodal:
        positions_mm = points_mm
    else:
        offsets = np.cumsum([0, *(len(cells) for cells in mesh.cells)])
        positions_mm = np.concatenate([points_mm[mesh.cells[i].data].mean(axis=1) for i in blocks])
    is_own = "initial_position_mm" in mesh.point_data
    return StrainField(
        np.arange(len(points_mm))
        if is_nodal
        else np.concatenate([np.arange(*offsets[i : i + 2]) for i in blocks]),
        strains[0],
        strains[1],
        positions_mm,
        points_mm,
        quads,
        is_nodal,
        next(
            (values[:, 0] for name, values in arrays.items() if _THICKNESS.fullmatch(split_words(name))), None
        ),
        mesh.point_data.get("initial_position_mm"),
        # `simulate` leaves the usage of a failed run blank.
        may_be_incomplete=is_own and "usage" in arrays and bool(np.isnan(arrays["usage"]).all()),
        notes=strains[2],
    )


def _get_corners(path: Path, cells: meshio.CellBlock) -> np.ndarray:
    is_triangle = cells.type.startswith("triangle") or cells.data.shape[1] == 3
    if not (is_triangle or cells.type.startswith("quad") or cells.data.shape[1] == 4):
        raise UserError(f"{path.name} has cells of type {cells.type}. Export triangles or quadrilaterals.")
    return cells.data[:, [0, 1, 2, 2] if is_triangle else [0, 1, 2, 3]].astype(int)


def _read_strain_arrays(
    path: Path, arrays: Arrays, columns: StrainColumns, mesh: meshio.Mesh, quads: np.ndarray, is_nodal: bool
) -> tuple[np.ndarray, np.ndarray, list[str]] | None:
    """Return the major strain, minor strain and notes from `arrays`, or None if they hold no strains."""
    scalars = {name: values[:, 0] for name, values in arrays.items() if values.shape[1] == 1}
    tensors = {name: values for name, values in arrays.items() if values.shape[1] in (6, 9)}
    tensors |= _assemble_components(scalars)
    names = _select_tensors(path, tensors, columns.tensor)
    if scalars and not columns.tensor:
        table = convert_frame_to_table(pd.DataFrame(scalars).replace([np.inf, -np.inf], np.nan), path.name)
        # A solver's "principal" strains are sorted in 3D, so the lowest is usually the thickness strain.
        is_sorted_in_3d = not columns.major and any(re.search(r"(?i)principal", name) for name in scalars)
        if has_principal_strains(table, columns) and not (is_sorted_in_3d and names):
            points = read_strains(table, columns)
            return points.major, points.minor, points.notes
    if not names or columns.major or columns.minor:
        return None
    values = np.mean([tensors[name] for name in names], axis=0)
    matrices = values[:, SYMMETRIC_INDICES] if values.shape[1] == 6 else values.reshape(-1, 3, 3)
    matrices = np.where(np.isfinite(matrices), matrices + matrices.mT, np.nan) / 2
    is_green = bool(re.search(r"(?i)green|lagrang", names[0]))
    normals = _compute_row_normals(mesh, quads, len(values), is_nodal, is_green)
    notes = [f"{path.name}: strains from the tensor {' and '.join(names)}{', averaged' * (len(names) > 1)}."]
    is_oblique = (np.abs(normals[:, 2]) > 0.1) & (np.abs(normals[:, 2]) < 0.99) & matrices.any(axis=(1, 2))
    if is_oblique.any() and np.nanmax(np.abs(matrices[:, :2, 2]), initial=0) < 1e-9:
        normals[:] = (0, 0, 1)
        notes.append(f"{path.name}: the tensor has no yz or zx shear, so it is in each element's own axes.")
    elif compute_transverse_shear_ratio(matrices, normals) > MAX_TRANSVERSE_SHEAR_RATIO:
        raise UserError(
            f"{path.name}: the tensor {names[0]} does not lie in the plane of the sheet. Export it on the "
            "formed mesh, in global axes and in the order xx, yy, zz, xy, yz, zx, or export major and minor "
            "strains."
        )
    if np.isnan(normals).any():
        notes.append(f"{path.name}: outside shell elements, the lowest principal strain is the thickness's.")
    strains = np.array(compute_principal_strains(matrices, normals))
    measure = "engineering" if names[0] == "NE" else get_stated_measure(names[0]) or columns.measure
    with np.errstate(invalid="ignore", divide="ignore"):
        if is_green or measure == "engineering":
            strains = np.log1p(2 * strains) / 2 if is_green else np.log1p(strains)
            notes.append(f"{path.name}: {'Green' if is_green else measure} strain converted to true strain.")
    if "%" in names[0] or (np.abs(strains) > MAX_TRUE_STRAIN).any():
        raise UserError(
            f"{path.name}: the tensor {names[0]} is not a strain as a fraction. Export it as one."
        )
    return strains[0], strains[1], notes


def _assemble_components(scalars: Arrays) -> dict[str, np.ndarray]:
    """Return the tensors whose components are separate `scalars`, such as LE11 or strain_xy."""
    groups: dict[str, dict[int, np.ndarray]] = {}
    for name, values in scalars.items():
        if match := _COMPONENT.fullmatch(name):
            index = next(i for i, suffixes in enumerate(_COMPONENT_ORDER) if match[2].lower() in suffixes)
            groups.setdefault(match[1], {})[index] = values
    return {
        name: np.column_stack([group.get(index, 0 * group[0]) for index in range(6)])
        for name, group in groups.items()
        if {0, 1, 3} <= group.keys()
    }


def _select_tensors(path: Path, tensors: Arrays, name: str | None) -> list[str]:
    """Return `name`, or else the total strain among `tensors`: its mid-surface, or its two surfaces."""
    if name:
        return [name] if name in tensors else []
    words = {key: split_words(key) for key in tensors}
    names = [key for key, text in words.items() if _STRAIN.search(text) and not _OTHER_QUANTITY.search(text)]
    names = [key for key in names if not _PLASTIC.search(words[key])] or names
    names = [key for key in names if _MID_SURFACE.search(words[key])] or names
    is_surface_pair = len(names) == 2 and len({_SURFACE.sub("", words[key]) for key in names}) == 1
    if len(names) > 1 and not is_surface_pair:
        raise UserError(
            f"{path.name}: {' and '.join(names)} could each be the strain. Name one with --tensor."
        )
    return names


def _compute_row_normals(
    mesh: meshio.Mesh, quads: np.ndarray, row_count: int, is_nodal: bool, is_initial: bool
) -> np.ndarray:
    """Return the sheet's normal at `row_count` elements or nodes of `mesh`; NaN outside the shells `quads`.

    It is that of the formed sheet, or with `is_initial` that of the blank.
    """
    points = np.pad(mesh.points.astype(float), ((0, 0), (0, 3 - mesh.points.shape[1])))
    for name, displacements in mesh.point_data.items():
        if _DISPLACEMENT.fullmatch(split_words(name)) and displacements.shape == points.shape:
            # The points are the blank's if they are flat, and otherwise those of the formed sheet.
            is_blank = np.ptp(points, axis=0).min() <= 1e-6 * np.ptp(points)
            points = points + (int(is_blank) - is_initial) * displacements
            break
    normals, shell_normals = np.full((row_count, 3), np.nan), compute_normals(points, quads)
    if not is_nodal:
        normals[: len(quads)] = shell_normals
        return normals
    # The mean of n nᵀ does not depend on the elements' orientation.
    moments = np.zeros((row_count, 3, 3))
    np.add.at(moments, quads, np.nan_to_num(shell_normals[:, :, None] * shell_normals[:, None, :])[:, None])
    in_shell = moments.any(axis=(1, 2))
    normals[in_shell] = np.linalg.eigh(moments[in_shell]).eigenvectors[:, :, 2]
    return normals
