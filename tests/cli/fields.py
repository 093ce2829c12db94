"""Synthetic solver results, whose strains are known from their kinematics."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

HOLE_RADIUS_MM, BLANK_THICKNESS_MM = 5.0, 0.8


class Sheet(NamedTuple):
    points_mm: np.ndarray
    quads: np.ndarray
    major: np.ndarray
    minor: np.ndarray
    tensors: np.ndarray  # [element, 3, 3], in global axes

    @property
    def components(self):
        """The tensors as xx, yy, zz, xy, yz, zx."""
        return self.tensors[:, [0, 1, 2, 0, 1, 2], [0, 1, 2, 1, 2, 0]]

    @property
    def thickness_mm(self):
        return BLANK_THICKNESS_MM * np.exp(-self.major - self.minor)


def compute_hoop_strain(initial_radius_mm, expansion):
    """Return the hoop strain in uniaxial tension, where r^1.5 − r0^1.5 is constant."""
    constant = HOLE_RADIUS_MM**1.5 * ((1 + expansion) ** 1.5 - 1)
    return np.log1p(constant / initial_radius_mm**1.5) / 1.5


def generate_expanded_hole(expansion=0.4, seed=None, sector_count=48, ring_count=20) -> Sheet:
    """Return a ring whose hole has grown by the fraction `expansion`, rotated at random by `seed`."""
    radii_mm = np.linspace(HOLE_RADIUS_MM, 25, ring_count + 1)
    angles = np.linspace(0, 2 * np.pi, sector_count, endpoint=False) + 0.01
    directions = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    formed_mm = radii_mm * np.exp(compute_hoop_strain(radii_mm, expansion))
    points_mm = (formed_mm[:, None, None] * directions).reshape(-1, 3)
    nodes = np.arange(len(points_mm)).reshape(-1, sector_count)
    following = np.roll(nodes, -1, axis=1)
    quads = np.stack([nodes[:-1], nodes[1:], following[1:], following[:-1]], axis=2).reshape(-1, 4)
    major = np.repeat(compute_hoop_strain((radii_mm[1:] + radii_mm[:-1]) / 2, expansion), sector_count)
    radial = points_mm[quads].mean(axis=1)
    radial /= np.linalg.norm(radial, axis=1, keepdims=True)
    normal = np.tile([0.0, 0.0, 1.0], (len(quads), 1))
    # As at r = 2, the thickness strain lies between the two in-plane strains.
    axes = np.stack([np.cross(normal, radial), radial, normal], axis=2)
    strains = major[:, None] * [1, -2 / 3, -1 / 3]
    rotation = np.eye(3) if seed is None else Rotation.random(rng=seed).as_matrix()
    axes = rotation @ axes
    return Sheet(points_mm @ rotation.T, quads, major, strains[:, 1], axes * strains[:, None] @ axes.mT)


def write_dynain(path, sheet, layout="standard", length_scale=1.0):
    """Write `sheet` with bending strains at both surfaces. `layout` is standard, large, old or commas."""

    def format_card(values, *formats):
        if layout == "commas":
            return ",".join(f"{value:.9g}" for value in values)
        return "".join(map(format, values, formats, strict=False))

    lines = ["*KEYWORD", "$ synthetic", "*NODE"]
    for index, point in enumerate(sheet.points_mm * length_scale):
        lines.append(format_card([10_000_001 + index, *point], "8d", *["16.9E"] * 3))
    lines.append("*ELEMENT_SHELL_THICKNESS")
    for index, (nodes, thickness) in enumerate(zip(sheet.quads, sheet.thickness_mm, strict=True)):
        lines.append(format_card([101 + index, 1, *nodes + 10_000_001], *["8d"] * 6))
        lines.append(format_card([thickness * length_scale] * 4, *["16.9E"] * 4))
    lines += ["*INITIAL_STRESS_SHELL", f"{101:10}{1:10}{1:10}", f"{250.0:10}" * 8, "*INITIAL_STRAIN_SHELL"]
    for index, components in enumerate(sheet.components):
        header = {"old": [], "large": [1, 3, 1]}.get(layout, [1, 2, 0])
        lines.append(format_card([101 + index, *header], *["10d"] * 4))
        for position in (-1, 0, 1) if layout == "large" else (-1, 1):
            values = [*components * (1 + 0.3 * position), position]
            if layout == "large":
                lines += [format_card(each, *["16.9E"] * 5) for each in (values[:5], values[5:])]
            elif layout == "old":
                lines.append("".join(f"{value:11.4E}".replace("E", "") for value in values[:6]))
            else:
                lines.append(format_card(values, *["10.3E"] * 7))
    Path(path).write_text("\n".join([*lines, "*END", ""]), newline="\r\n")
