"""A formed sheet as a whole 3D surface with its strains, from either solver."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from formability.config.panel import SimulatedPanel
from formability.panel.feature_strokes import PocketField, SimulatedFeature
from formability.panel.geometry import THICKNESS
from formability.panel.labels import compute_sheet_limit
from formability.reporting.field_maps import compute_whole_polygons_mm
from formability.simulation.history import FormingLimit
from formability.simulation.section.result import SectionResult
from formability.simulation.shell.mesh import BlankMesh
from formability.simulation.shell.parts.result import PartResult

REVOLUTION_SEGMENT_COUNT = 48


class Outcome(NamedTuple):
    """The class of a simulation, its highest usage (NaN if unknown) and the limit that has it."""

    formability_class: str
    usage: float
    governing_limit: str


class Surface(NamedTuple):
    """A mesh of the whole sheet. By symmetry, quad i is an image of element i modulo the element count."""

    points_mm: np.ndarray  # [node, (x, y, z)]
    quads: np.ndarray  # [quad, corner]


@dataclass(frozen=True, eq=False)
class FormedSheet:
    """The mid-surface under load at `reached_depth_mm`. Each array has one value per modelled element."""

    name: str
    outcome: Outcome
    surface: Surface
    depth_mm: float
    reached_depth_mm: float  # Short of `depth_mm` after a neck or a failure
    major_strain: np.ndarray
    minor_strain: np.ndarray
    thickness_strain: np.ndarray
    is_interior: np.ndarray  # False at the cut edge of a hole, where no forming limit curve applies
    forming_limit: FormingLimit | None
    margin: float

    @property
    def thinning_pct(self) -> np.ndarray:
        """The loss of thickness, in % of the blank's."""
        return -100 * np.expm1(self.thickness_strain)

    @property
    def curve_usage(self) -> np.ndarray:
        """The major strain over the forming limit curve; NaN where no curve applies."""
        limit = self.forming_limit(self.minor_strain) if self.forming_limit else np.nan
        return np.where(self.is_interior, self.major_strain / limit, np.nan)

    def find_worst_element(self) -> int:
        """Return the element nearest its limit: by the curve, unless a hole's edge or thinning governs."""
        limit = self.outcome.governing_limit
        if limit == "edge" and not self.is_interior.all():
            return int(np.where(self.is_interior, -np.inf, self.major_strain).argmax())
        if limit == "thinning" or np.isnan(self.curve_usage).all():
            return int(self.thinning_pct.argmax())
        return int(np.nanargmax(self.curve_usage))


def build_part_sheet(result: PartResult, name: str) -> FormedSheet:
    """Return the simulated part `result` as a sheet called `name`."""
    row, frame, measures = result.build_row(), result.frame, result.frame.measures
    return FormedSheet(
        name,
        Outcome(str(row["formability_class"]), float(row["usage"]), str(row["governing_limit"])),
        _mirror_mesh(result.mesh, frame.positions_mm),
        result.part.process.stroke_mm,
        frame.depth_mm,
        measures.major_strain,
        measures.minor_strain,
        measures.thickness_strain,
        result.mesh.find_interior_elements(),
        result.part.forming_limit,
        result.margin,
    )


def build_feature_sheet(
    feature: SimulatedFeature, name: str, design: dict[str, float], panel: SimulatedPanel
) -> FormedSheet:
    """Return the simulated `feature`, called `name` in `design` of `panel`, as a sheet."""
    field = feature.strain_field
    if isinstance(field, PocketField):
        surface, reached_mm = _mirror_mesh(field.mesh, field.positions_mm), field.depth_mm
        major, minor, thickness = field.measures[:3]
        is_interior = field.mesh.find_interior_elements()
    else:
        profile, section = field.profile, field.section
        surface, reached_mm = _revolve_profile(field), field.reached_depth_mm
        minor, major = np.sort([profile.meridional_strain, profile.hoop_strain], axis=0)
        thickness = profile.thickness_strain
        edge_mm = section.hole_radius_mm + section.thickness_mm if section.hole_radius_mm else -np.inf
        is_interior = profile.x0_mm > edge_mm
    return FormedSheet(
        name,
        Outcome(*feature.label[list(Outcome._fields)]),
        surface,
        design[f"{name}_depth_mm"],
        reached_mm,
        major,
        minor,
        thickness,
        is_interior,
        partial(
            compute_sheet_limit, thickness_mm=design[THICKNESS], physics=panel, labelling=panel, coil=design
        ),
        panel.margin,
    )


def _mirror_mesh(mesh: BlankMesh, positions_mm: np.ndarray) -> Surface:
    initial, formed = (compute_whole_polygons_mm(mesh, points) for points in (mesh.points_mm, positions_mm))
    corners = np.dstack([formed, np.resize(positions_mm[mesh.quads, 2], formed.shape[:2])]).reshape(-1, 3)
    # Corners that coincide in the blank are one node.
    keys = initial.reshape(-1, 2).round(5)
    _, first_indices, nodes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    quads = nodes.reshape(-1, 4)
    is_reflected = np.arange(len(quads)) // len(mesh.quads) % 2 == 1
    return Surface(corners[first_indices], np.where(is_reflected[:, None], quads[:, ::-1], quads))


def _revolve_profile(result: SectionResult) -> Surface:
    radii_mm, heights_mm = ((result.top_outline_mm + result.bottom_outline_mm) / 2).T
    angles = np.linspace(0, 2 * np.pi, REVOLUTION_SEGMENT_COUNT, endpoint=False)[:, None]
    points_mm = np.stack(
        np.broadcast_arrays(radii_mm * np.cos(angles), radii_mm * np.sin(angles), heights_mm), axis=2
    )
    nodes = np.arange(points_mm[..., 0].size).reshape(len(angles), -1)
    following = np.roll(nodes, -1, axis=0)
    quads = np.stack([nodes[:, :-1], nodes[:, 1:], following[:, 1:], following[:, :-1]], axis=2)
    return Surface(points_mm.reshape(-1, 3), quads.reshape(-1, 4))
