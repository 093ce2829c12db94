"""One specimen's curve, with each property marked where it was read.

Drawing axes and ticks costs several times more than drawing a curve. Axis limits are therefore rounded up to
a few values, and each empty pair of axes is rendered once and reused as a background. Pillow writes each
specimen's texts, which Matplotlib renders several times more slowly.
"""

import textwrap
import zlib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from formability.config.compute import ComputeParams
from formability.files import write_atomically
from formability.lab_data.specimens import Specimen
from formability.lab_data.tensile import TensileResult
from formability.materials.hardening import PROOF_STRAIN
from formability.parallel import map_jobs
from formability.reporting import style

YIELD_VIEW_PCT = 2.5
MAX_POINTS = 20_000
LIMIT_MANTISSAS = np.array([1, 2, 3, 5, 10])
PLOTS_PER_JOB = 20

type Labels = dict[str, str]  # The colour of each text


class Scale(NamedTuple):
    """What determines a plot's background. Without `has_strain`, the x axis counts the readings."""

    has_strain: bool
    max_x: float
    max_stress_mpa: float


class Plot(NamedTuple):
    """One specimen's data, and the PNG file for it."""

    scale: Scale
    path: Path
    stress_mpa: np.ndarray
    result: TensileResult


def save_tensile_plots(specimens: list[Specimen], directory: Path, worker_count: int = 1) -> None:
    """Save a PNG in `directory` for each of `specimens` that has a curve. Duplicate names are numbered.

    Up to `worker_count` local processes draw them; 0 takes every core.
    """
    name_counts, plots = Counter(specimen.row["specimen"].casefold() for specimen in specimens), []
    for number, (name, curve, result) in enumerate(
        ((specimen.row["specimen"], specimen.curve, specimen.result) for specimen in specimens), start=1
    ):
        if curve and result:
            name += f" ({number})" * (name_counts[name.casefold()] > 1)
            scale = _compute_scale(curve.stress_mpa, result)
            plots.append(Plot(scale, directory / f"{name}.png", curve.stress_mpa, result))
    plots.sort(key=lambda plot: plot.scale)
    jobs = [plots[start : start + PLOTS_PER_JOB] for start in range(0, len(plots), PLOTS_PER_JOB)]
    list(map_jobs(_save_plots, jobs, ComputeParams(workers=worker_count, scheduler=None)))


def _compute_scale(stress_mpa: np.ndarray, result: TensileResult) -> Scale:
    def round_up(value: float) -> float:
        limits = LIMIT_MANTISSAS * 10 ** np.floor(np.log10(value))
        return float(limits[np.argmax(limits >= value)])

    has_strain = result.ag is not None or len(result.strain) >= 0.8 * len(stress_mpa)
    max_x = max(100 * result.strain.max(), 1) if has_strain else len(stress_mpa)
    return Scale(bool(has_strain), round_up(1.02 * max_x), round_up(1.04 * stress_mpa.max()))


@rc_context({"text.hinting": "no_hinting", "axes.titley": 1})
def _save_plots(plots: list[Plot]) -> None:
    """Save `plots`, which are sorted by scale, from one figure."""
    figure = Figure(figsize=(10, 4.6), dpi=100)
    canvas = FigureCanvasAgg(figure)
    margins = {"left": 0.07, "right": 0.985, "bottom": 0.2, "top": 0.87, "wspace": 0.08}
    main, detail = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2), gridspec_kw=margins)
    main.set(ylabel="Engineering stress (MPa)", title="Whole test")
    detail.set(xlabel="Engineering strain (%)", xlim=(0, YIELD_VIEW_PCT), title="Yielding")
    scale = background = None
    for plot in plots:
        if plot.scale != scale:
            scale = plot.scale
            x_label = "Engineering strain (%)" if scale.has_strain else "Reading (blue: with strain)"
            main.set(xlabel=x_label, xlim=(0, scale.max_x), ylim=(0, scale.max_stress_mpa))
            canvas.draw()
            background = canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(background)
        labels = [(main, _mark_whole_test(main, plot)), (detail, _mark_yielding(detail, plot))]
        for artist in (*main.patches, *main.lines, *detail.lines):
            figure.draw_artist(artist)
            artist.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        _draw_texts(image, plot, labels)
        with write_atomically(plot.path) as temporary_path:
            image.save(temporary_path, "png", compress_level=1, compress_type=zlib.Z_RLE)


@cache
def _load_font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), size_px, layout_engine=ImageFont.Layout.BASIC)


def _draw_texts(image: Image.Image, plot: Plot, labels: list[tuple[Axes, Labels]]) -> None:
    """Write the name and remarks of `plot` on `image`, and `labels` in the lower right of their axes."""
    drawing = ImageDraw.Draw(image)
    drawing.text((10, 8), plot.path.stem, style.INK, _load_font(17))
    remarks = textwrap.fill("; ".join(plot.result.remarks), 160, max_lines=3)
    drawing.text((10, image.height - 45), remarks, style.INK, _load_font(11))
    for axes, colours_by_label in labels:
        for index, (label, colour) in enumerate(reversed(colours_by_label.items())):
            x, y = axes.transAxes.transform((0.68, 0.04 + 0.065 * index))
            drawing.text((round(x), image.height - round(y)), label, colour, _load_font(13), anchor="ls")


def _add_line(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, **properties: Any) -> None:
    axes.add_artist(Line2D(x, y, color=colour, **properties))


def _mark_whole_test(axes: Axes, plot: Plot) -> Labels:
    stress_mpa, result, scale, labels = plot.stress_mpa, plot.result, plot.scale, {}
    count, step, max_y = len(result.strain), 1 + len(stress_mpa) // MAX_POINTS, scale.max_stress_mpa
    x = 100 * result.strain if scale.has_strain else np.arange(len(stress_mpa))
    _add_line(axes, x[:count:step], stress_mpa[:count:step], style.BLUE)
    if not scale.has_strain:
        _add_line(axes, x[count::step], stress_mpa[count::step], style.GREY)
    if result.uts_mpa:
        _add_line(axes, (0, scale.max_x), [result.uts_mpa] * 2, style.VERMILION, ls=":")
        labels[f"Rm {result.uts_mpa:.0f} MPa"] = style.VERMILION
    if result.line and result.uts_mpa and result.ag is not None:
        at_maximum = 100 * (result.ag + result.uts_mpa / result.line.modulus_mpa)
        _add_line(axes, [at_maximum], [result.uts_mpa], style.VERMILION, marker="o")
        labels[f"Ag {result.ag:.1%}"] = style.VERMILION
    if result.n_range and scale.has_strain:
        low, high = 100 * np.array(result.n_range)
        axes.add_artist(Rectangle((low, 0), high - low, max_y, fc=style.GREEN, alpha=0.1))
        labels[f"n {result.n_value:.3f}" + (f", r {result.r_value:.2f}" if result.r_value else "")] = (
            style.GREEN
        )
    if result.elongation_pct:
        _add_line(axes, [result.elongation_pct] * 2, (0.32 * max_y, max_y), style.INK, ls="--", lw=0.7)
        labels[f"A {result.elongation_pct:.1f}%"] = style.INK
    return labels


def _mark_yielding(axes: Axes, plot: Plot) -> Labels:
    result = plot.result
    if result.line is None:
        return {}
    strain_pct = 100 * result.strain[: int(np.sum(100 * result.strain <= YIELD_VIEW_PCT)) + 1]
    stress_mpa, modulus = plot.stress_mpa[: len(strain_pct)], result.line.modulus_mpa
    _add_line(axes, strain_pct, stress_mpa, style.BLUE)
    stresses, labels = np.array([0, 1.05 * stress_mpa.max()]), {f"{modulus / 1000:.0f} GPa": style.GREY}
    for offset, line_style in ((0, "-"), (PROOF_STRAIN, "--")):
        _add_line(axes, 100 * (stresses / modulus + offset), stresses, style.GREY, ls=line_style, lw=0.8)
    if proof := result.rp02_mpa:
        _add_line(axes, [100 * (proof / modulus + PROOF_STRAIN)], [proof], style.VERMILION, marker="o")
        labels[f"Rp0.2 {proof:.0f} MPa"] = style.VERMILION
    for label, stress, colour in (("ReH", result.reh_mpa, style.INK), ("ReL", result.rel_mpa, style.PURPLE)):
        if stress:
            _add_line(axes, (0, YIELD_VIEW_PCT), [stress] * 2, colour, ls=":", lw=0.9)
            labels[f"{label} {stress:.0f} MPa"] = colour
    return labels
