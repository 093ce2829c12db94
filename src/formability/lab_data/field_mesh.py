"""A solver's result as arrays, and principal strains in the plane of its sheet."""

from dataclasses import dataclass, field

import numpy as np

# The indices of a symmetric tensor's entries in VTK's and LS-DYNA's order: xx, yy, zz, xy, yz, zx.
SYMMETRIC_INDICES = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2]])


@dataclass(frozen=True)
class StrainField:
    """True principal strains, NaN where missing, at each element or else at each node of a mesh."""

    ids: np.ndarray
    major: np.ndarray
    minor: np.ndarray
    positions_mm: np.ndarray  # [id, (x, y, z)]; NaN without a mesh
    points_mm: np.ndarray  # [node, (x, y, z)]
    quads: np.ndarray  # [shell, node index]; a triangle repeats its third node. Shells come first in `ids`.
    is_nodal: bool = False
    thickness_mm: np.ndarray | None = None
    initial_points_mm: np.ndarray | None = None
    may_be_incomplete: bool = False  # The run may have failed before the end of its stroke.
    notes: list[str] = field(default_factory=list)


def compute_normals(points_mm: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Return the unit normal of each of `quads` at `points_mm`; NaN for an element without area."""
    corners = points_mm[quads]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    with np.errstate(invalid="ignore"):
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def compute_principal_strains(tensors: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the major and minor strain of the symmetric `tensors` [row, 3, 3] in the plane of `normals`.

    The thickness strain may be any of the three eigenvalues, so they cannot be told apart by size. Where a
    normal is NaN, it is taken to be the lowest, which overstates the minor strain and the thinning.
    """
    tractions = np.einsum("nij,nj->ni", tensors, normals)
    normal_strains = np.vecdot(tractions, normals)
    # The trace and the squared norm of the in-plane part give its two eigenvalues.
    mean = (np.einsum("nii->n", tensors) - normal_strains) / 2
    squared_norm = np.sum(tensors**2, axis=(1, 2)) - 2 * np.vecdot(tractions, tractions) + normal_strains**2
    radius = np.sqrt(np.maximum(squared_norm / 2 - mean**2, 0))
    major, minor = mean + radius, mean - radius
    lacks_normal = np.isnan(normals[:, 0]) & np.isfinite(tensors).all(axis=(1, 2))
    minor[lacks_normal], major[lacks_normal] = np.linalg.eigvalsh(tensors[lacks_normal]).T[1:]
    return major, minor


def compute_transverse_shear_ratio(tensors: np.ndarray, normals: np.ndarray) -> float:
    """Return the RMS shear of `tensors` across the sheet with `normals`, relative to their RMS norm."""
    tractions = np.einsum("nij,nj->ni", tensors, normals)
    squared_shear = np.vecdot(tractions, tractions) - np.vecdot(tractions, normals) ** 2
    is_valid = np.isfinite(squared_shear)
    return float(np.sqrt(abs(squared_shear[is_valid].sum()) / (np.sum(tensors[is_valid] ** 2) or 1)))
