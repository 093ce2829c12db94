import pytest

from formability.config.table import ReadOptions
from formability.lab_data.reading import read_table


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, name="coils.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, ReadOptions(**options))

    return read_content
