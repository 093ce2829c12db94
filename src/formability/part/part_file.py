"""What the part task takes from a part file: its nominal inputs, and the identity of all the rest."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from formability.errors import UserError
from formability.files import compute_digest
from formability.materials.hardening import PROOF_STRAIN
from formability.part.spec import PART_FILE_NAME
from formability.simulation.shell.parts.loading import locate_errors, read_part_file
from formability.simulation.shell.parts.schema import PartFile
from formability.simulation.shell.parts.sheet import build_material, compute_n_value
from formability.yaml_files import format_yaml, read_yaml

INPUTS = ["thickness_mm", "n_value", "r_value", "yield_mpa", "uts_mpa", "friction", "holder_force_kn"]
# The keys that can name a file
FILE_KEYS = (
    ("blank", "outline"),
    ("material", "flow_curve"),
    *(("tools", n) for n in ("punch", "die", "holder")),
)


def list_named_files(content: PartFile) -> dict[tuple[str, str], str]:
    """Return the relative path of each file that `content` names, by its block and key."""
    values = {(block, key): getattr(getattr(content, block), key) for block, key in FILE_KEYS}
    return {keys: value for keys, value in values.items() if isinstance(value, str)}


def read_part_files(path: Path) -> dict[str, bytes]:
    """Return the part file at `path` and the files that it names, by their names in one flat directory."""
    document, files = read_yaml(path, keep_layout=True), {}
    for (block, key), name in list_named_files(read_part_file(path)).items():
        document[block][key] = key + Path(name).suffix
        with locate_errors(path, f"{block}.{key}"):
            files[document[block][key]] = require_file(path.parent / name).read_bytes()
    return files | {PART_FILE_NAME: format_yaml(document).encode()}


def write_part_files(files: Mapping[str, bytes], directory: Path) -> Path:
    """Write `files`, from `read_part_files`, into `directory`, and return the path of the part file."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_bytes(content)
    return directory / PART_FILE_NAME


def compute_geometry_digest(path: Path) -> str:
    """Return a digest of everything in the part file at `path` that a simulation uses, INPUTS aside.

    A copy of the file has the same digest, whatever its name, comments, steel and file names.
    """
    content = read_part_file(path)
    files = {keys: name for keys, name in list_named_files(content).items() if keys[0] != "material"}
    settings = content.model_dump(
        exclude={
            "blank": {"thickness_mm"},
            "material": True,
            "process": {"friction", "holder_force_kn", "springback"},
        }
    )
    for (block, key), name in files.items():
        with locate_errors(path, f"{block}.{key}"):
            settings[block][key] = compute_digest(require_file(path.parent / name))
    has_holder_force = content.process.holder_force_kn is not None
    return compute_digest(repr((settings, content.material.min_bend_ratio, has_holder_force)))


def require_file(path: Path) -> Path:
    """Return `path`. Raises UserError if it is not a file."""
    if not path.is_file():
        raise UserError(f"there is no file {path}. Check the path.")
    return path


def compute_nominal_inputs(path: Path) -> dict[str, float]:
    """Return the INPUTS of the part file at `path`, as a tensile test of its material would give them."""
    content = read_part_file(path)
    sheet, process = content.material, content.process
    with locate_errors(path, "material"):
        material = build_material(sheet, path.parent)
    strains = np.linspace(PROOF_STRAIN, 1, 2000)
    engineering_mpa = material.flow_curve.compute_stress_mpa(strains) * np.exp(-strains)
    values = (
        content.blank.thickness_mm,
        sheet.n_value or compute_n_value(material.flow_curve),
        (material.r_0 + 2 * material.r_45 + material.r_90) / 4,
        sheet.yield_mpa or engineering_mpa[0],
        sheet.uts_mpa or engineering_mpa.max(),
        process.friction,
        process.holder_force_kn,
    )
    return {name: float(value) for name, value in zip(INPUTS, values, strict=True) if value is not None}
