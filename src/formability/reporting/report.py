"""The self-contained HTML report."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from formability.reporting.findings import Findings
from formability.reporting.terms import get_family_name

TEMPLATES = Path(__file__).with_name("templates")
# Table 4 of Marques et al. (2022), on their own 163 steels, as (mean, sd). Their RSM is our poly.
_PAPER_ROWS = {
    "mlp": [(0.091, 0.014), (0.202, 0.439), (0.180, 0.031), (0.336, 0.083)],
    "gp": [(0.072, 0.008), (0.460, 0.316), (0.156, 0.022), (0.273, 0.039)],
    "svr": [(0.071, 0.008), (0.474, 0.280), (0.164, 0.033), (0.288, 0.045)],
    "rf": [(0.080, 0.012), (0.278, 0.418), (0.187, 0.030), (0.324, 0.062)],
    "poly": [(0.123, 0.017), (-0.604, 0.950), (0.274, 0.038), (0.494, 0.103)],
}
_PAPER_METRICS = ("mae", "r2", "rmsre", "max_error")
PAPER_TABLE = {family: dict(zip(_PAPER_METRICS, row, strict=True)) for family, row in _PAPER_ROWS.items()}


def render_report(findings: Sequence[Findings]) -> str:
    """Return the HTML report of each task's `findings`, with its figures embedded."""
    loader = FileSystemLoader(TEMPLATES)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["family_name"] = get_family_name
    images = {task.spec.name: _encode_images(task.paths.figures) for task in findings}
    return environment.get_template("report.html").render(findings=findings, images=images, paper=PAPER_TABLE)


def _encode_images(directory: Path) -> dict[str, str]:
    return {path.stem: b64encode(path.read_bytes()).decode() for path in directory.glob("*.png")}
