"""Formed sheets in perspective."""

from collections.abc import Sequence

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LightSource, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from formability.reporting import style
from formability.reporting.formed_sheet import FormedSheet

LIGHT = LightSource(azdeg=225, altdeg=55)
AMBIENT_SHARE = 0.5
# As in the app. Its hue changes, so that shading is not mistaken for thinning.
COLOUR_MAP = LinearSegmentedColormap.from_list(
    "thinning", [(0, "#b9d0e2"), (0.35, "#f6e3a1"), (0.7, "#e69f00"), (0.88, "#c4500a"), (1, "#6e1f00")]
)
THINNING_PCT = Normalize(0, 30)


def plot_formed_sheets(sheets: Sequence[FormedSheet]) -> Figure:
    """Plot `sheets` in two columns, each to scale and coloured by thinning."""
    shape = -(-len(sheets) // 2), min(len(sheets), 2)
    figure = style.create_figure(5.6, max(3.7, 2.0 * shape[0]))
    colours = ScalarMappable(THINNING_PCT, COLOUR_MAP)
    grid = [figure.add_subplot(*shape, index + 1, projection="3d") for index in range(len(sheets))]
    for axes, sheet in zip(grid, sheets, strict=True):
        points_mm = sheet.surface.points_mm
        corners = points_mm[sheet.surface.quads]
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        cosines = np.abs(normals @ LIGHT.direction) / np.linalg.norm(normals, axis=1).clip(1e-12)
        faces = colours.to_rgba(np.resize(sheet.thinning_pct, len(corners)))[:, :3]
        faces *= (AMBIENT_SHARE + (1 - AMBIENT_SHARE) * cosines)[:, None]
        axes.add_collection3d(
            Poly3DCollection(corners, facecolors=faces, linewidths=0, antialiased=False, clip_on=False)
        )
        x_mm, y_mm, z_mm = zip(points_mm.min(axis=0), points_mm.max(axis=0) + 1e-6, strict=True)
        title = f"{style.escape_label(sheet.name)}: {sheet.outcome.formability_class}"
        axes.set(xlim=x_mm, ylim=y_mm, zlim=z_mm, title=f"{title}, thins {sheet.thinning_pct.max():.0f}%")
        axes.set_box_aspect(np.ptp(points_mm, axis=0) + 1e-6, zoom=1.35)
        axes.view_init(elev=38, azim=-55)
        axes.patch.set_visible(False)
        axes.set_axis_off()
    figure.colorbar(
        colours, ax=grid, label="Thinning (%)", extend="both", shrink=0.8, pad=0.12, panchor=False
    )
    return figure
