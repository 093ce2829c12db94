"""The shared figure style. Figures are made without pyplot, so they need no display and no closing."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from formability.files import write_atomically

# Okabe and Ito's colours, which are distinct under common colour vision deficiencies.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY, FAINT = "#222222", "#8A8A8A", "#E6E6E6"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY)
CLASS_COLOURS = {"safe": BLUE, "marginal": ORANGE, "cracked": VERMILION}
# Markers identify the class in greyscale.
CLASS_MARKERS = {"safe": "o", "marginal": "^", "cracked": "X"}

matplotlib.use("Agg")
matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titlesize": 11,
        "axes.titlelocation": "left",
        "font.size": 9.5,
        "grid.color": FAINT,
        "legend.frameon": False,
        "savefig.dpi": 130,
        "svg.hashsalt": "formability",
    }
)
_EMPTY_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


def create_figure(width_in: float = 6.4, height_in: float = 4.4) -> Figure:
    """Return an empty figure of `width_in` by `height_in` inches."""
    return Figure(figsize=(width_in, height_in), layout="constrained")


def add_title(figure: Figure, title: str, origin: str) -> Figure:
    """Add `title` and the data's `origin` to `figure`, which may be used outside its report."""
    figure.suptitle(f"{title}\n({origin})", x=0.01, ha="left", fontsize=10.5)
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` atomically and reproducibly to `path`, as PNG, SVG or PDF by its extension."""
    file_format = path.suffix.lower().removeprefix(".")
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format=file_format, metadata=_EMPTY_METADATA[file_format])


def escape_label(text: str) -> str:
    """Return `text` with each $ escaped, so that Matplotlib does not parse it as a formula."""
    return text.replace("$", r"\$")
