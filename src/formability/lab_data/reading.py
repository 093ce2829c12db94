"""Entry points for reading files, directories and frames as tables."""

from dataclasses import replace
from pathlib import Path

from formability.config.table import ReadOptions
from formability.lab_data.capital_n import resolve_capital_n
from formability.lab_data.certificate import read_certificate
from formability.lab_data.strain_fields import is_strain_field, read_edge_table
from formability.tables.delimited import read_delimited
from formability.tables.discovery import find_copies, get_relative_name, list_table_files
from formability.tables.file_types import check_table_file, is_workbook
from formability.tables.frames import convert_frame_to_table
from formability.tables.table import Table

__all__ = ["ReadOptions", "Table", "convert_frame_to_table", "list_table_files", "read_table", "read_tables"]


def read_table(path: Path | str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008 (frozen)
    """Read the text file, workbook sheet, EN 10168 certificate or strain field at `path` with `options`."""
    path = Path(path)
    if is_strain_field(path):  # A solver's result file: one row for each cut edge, as parts for `screen`
        return read_edge_table(path)
    check_table_file(path)
    if is_workbook(path):
        from formability.tables.workbooks.reading import read_workbook

        return resolve_capital_n(read_workbook(path, options))
    if path.suffix.lower() == ".json":
        return read_certificate(path, options.encoding)
    return resolve_capital_n(read_delimited(path, options))


def read_tables(path: Path | str, options: ReadOptions) -> list[Table]:
    """Read each of `list_table_files(path)` with `options`, named by its path relative to `path`.

    Of files with identical content only one is read. The first table's notes name each file that is omitted.
    """
    notes: list[str] = []
    names = {file: get_relative_name(file, Path(path)) for file in list_table_files(path, notes)}
    originals = find_copies(list(names)) if len(names) > 1 else {}
    notes += [f"{names[copy]} is a copy of {names[file]}: counted once." for copy, file in originals.items()]
    tables = [replace(read_table(file, options), name=names[file]) for file in names if file not in originals]
    return [replace(tables[0], notes=(*notes, *tables[0].notes)), *tables[1:]]
