"""The free edges of a formed shell mesh, and the largest stretch along each."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from formability.lab_data.field_mesh import StrainField

POSITION_DECIMALS = 5
# A compressed edge thickens. Any other edge's strain is its major strain.
MIN_THICKENING_STRAIN = 0.01


def find_cut_edges(field: StrainField) -> pd.DataFrame:
    """Return the `edge_strain`, its position and the `length_mm` of each free edge of `field`, longest first.

    The strain is 0 for an edge that is nowhere stretched, and NaN for one with a missing value.
    """
    # Exporters may give each element its own nodes.
    _, first_indices, inverse = np.unique(
        field.points_mm.round(POSITION_DECIMALS), axis=0, return_index=True, return_inverse=True
    )
    quads = first_indices[inverse][field.quads]
    sides, elements = _find_free_sides(field.points_mm, quads)
    ends_mm = field.points_mm[sides]
    lengths_mm = np.linalg.norm(ends_mm[:, 1] - ends_mm[:, 0], axis=1)
    if field.initial_points_mm is not None:
        initial_mm = field.initial_points_mm[sides]
        strains = np.log(lengths_mm / np.linalg.norm(initial_mm[:, 1] - initial_mm[:, 0], axis=1))
    else:
        is_compressed = field.major + field.minor < -MIN_THICKENING_STRAIN
        along_edge = np.where(is_compressed, 0, field.major)
        if field.is_nodal:
            strains = along_edge[sides].max(axis=1)
        else:
            strains = np.where(
                is_compressed[elements], 0, _extrapolate_to_sides(field, quads, sides, elements)
            )
    labels = connected_components(_build_adjacency(sides, len(field.points_mm)), directed=False)[1][
        sides[:, 0]
    ]
    frame = pd.DataFrame(ends_mm.mean(axis=1), columns=["x_mm", "y_mm", "z_mm"])
    frame.insert(0, "edge_strain", np.maximum(strains, 0))
    edges = frame.loc[frame["edge_strain"].fillna(np.inf).groupby(labels).idxmax()]
    edges["length_mm"] = pd.Series(lengths_mm).groupby(labels).sum().to_numpy()
    return edges.sort_values("length_mm", ascending=False, kind="stable", ignore_index=True)


def _build_adjacency(sides: np.ndarray, node_count: int) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(sides)), tuple(sides.T)), shape=(node_count, node_count))
    return matrix + matrix.T


def _find_free_sides(points_mm: np.ndarray, quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sides of `quads` on a cut edge as [side, node index], and the element of each."""
    sides = np.sort(np.stack([quads, np.roll(quads, -1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    _, indices, counts = np.unique(sides @ [len(points_mm), 1], return_index=True, return_counts=True)
    indices = indices[(counts == 1) & (sides[indices, 0] != sides[indices, 1])]
    if len(indices):
        # Where adaptive refinement halves a side, that side and its two halves form a loop that is no hole.
        adjacency = _build_adjacency(sides[indices], len(points_mm))
        indices = indices[(adjacency @ adjacency)[tuple(sides[indices].T)] == 0]
    # A formed edge does not stay on x = 0 or y = 0 unless that is a mirror plane.
    is_on_plane = np.abs(points_mm[sides[indices], :2]) < 10.0**-POSITION_DECIMALS
    indices = indices[~is_on_plane.all(axis=1).any(axis=1)]
    return sides[indices], indices // 4


def _extrapolate_to_sides(
    field: StrainField, quads: np.ndarray, sides: np.ndarray, elements: np.ndarray
) -> np.ndarray:
    """Return the major strain at `sides`, extrapolated from their `elements` and those elements' neighbours.

    An element's value is that of its centre, which understates the strain at the edge of a hole. The result
    is never below it.
    """
    major, centres_mm = field.major[: len(quads)], field.positions_mm[: len(quads)]
    rows = np.repeat(np.arange(len(quads)), 4)
    incidence = sparse.csr_array(
        (np.ones(len(rows)), (rows, quads.ravel())), shape=(len(quads), len(field.points_mm))
    )
    inner = np.setdiff1d(np.flatnonzero(~np.isnan(major)), elements)
    weights = (incidence[elements] @ incidence[inner].T) ** 2
    midpoints_mm = field.points_mm[sides].mean(axis=1)
    offsets_mm = centres_mm[elements] - midpoints_mm
    with np.errstate(invalid="ignore", divide="ignore"):
        inner_major = weights @ major[inner] / weights.sum(axis=1)
        inner_centres_mm = weights @ centres_mm[inner] / weights.sum(axis=1)[:, None]
        ratios = np.vecdot(offsets_mm, offsets_mm) / np.vecdot(
            inner_centres_mm - centres_mm[elements], offsets_mm
        )
        increase = np.clip(ratios, 0, 1) * (major[elements] - inner_major)
    return major[elements] + np.fmax(increase, 0)
