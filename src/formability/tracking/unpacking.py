"""A registered version as files: its model, its training rows and its params."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from formability.errors import UserError
from formability.files import compute_digest, write_json
from formability.records import encode_record
from formability.tables.writing import write_frame
from formability.tracking.registry import Registry, get_registration
from formability.tracking.tags import SAMPLES_FILE, VersionTag
from formability.workspace import PARAMS_FILE

_LINEAGE_TAGS = (VersionTag.COMMIT, VersionTag.DIRTY, VersionTag.DATA_HASH, VersionTag.MODEL_HASH)


def unpack_version(registry: Registry, reference: str | int, output_directory: Path) -> list[str]:
    """Write the version `reference` of `registry` to `output_directory`; return the files that it lacks."""
    if output_directory.exists() and (output_directory.is_file() or any(output_directory.iterdir())):
        raise UserError(
            f"{output_directory} is not empty, and nothing is overwritten. Choose a new directory."
        )
    version, names = registry.get_version(reference), (PARAMS_FILE, SAMPLES_FILE, "metadata.json")
    with TemporaryDirectory() as temporary_path:
        directory = Path(temporary_path)
        registry.load(version).save(directory / "model.npz")
        stored_names = registry.download_run_files(version, names, directory)
        if SAMPLES_FILE in stored_names:
            if compute_digest(directory / SAMPLES_FILE) != version.tags[VersionTag.DATA_HASH]:
                raise UserError(
                    f"{SAMPLES_FILE} of run {version.run_id} is not the file that version {version.version} "
                    "was trained on. Restore the store's artifacts from a backup."
                )
            write_frame(pd.read_parquet(directory / SAMPLES_FILE), directory / "training_rows.csv")
        tags = {str(key): version.tags.get(key) for key in _LINEAGE_TAGS}
        write_json(directory / "lineage.json", encode_record(get_registration(version)) | tags)
        output_directory.mkdir(parents=True, exist_ok=True)
        for path in directory.iterdir():
            shutil.copyfile(path, output_directory / path.name)
    return [name for name in names if name not in stored_names]
