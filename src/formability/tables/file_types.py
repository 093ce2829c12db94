"""The type of a file, from its first bytes and its suffix."""

import re
from pathlib import Path

from formability.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".xltx", ".xltm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".prn", ".tra", ".json", *WORKBOOK_SUFFIXES)
LOCK_FILE_PREFIX = "~$"
SIGNATURE_BYTES = 512
_ZIP_OR_OLE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EXPORT_HINT = "Export its table as XLSX or CSV."
_GEOMETRY_HINT = "Geometry belongs under `tools` in a part file (YAML)."

# Description, remedy, suffixes and signature. These may hold rows, so a data directory never skips them.
_CONTAINERS = (
    (
        "an archive",
        "Unpack it, and name the table.",
        ".zip .gz .tgz .tar .7z .rar .bz2 .xz",
        rb"\x1f\x8b|7z\xbc|Rar!",
    ),
    ("an Apple Numbers file", _EXPORT_HINT, ".numbers", None),
    (
        "a database file",
        _EXPORT_HINT,
        ".parquet .feather .mdb .accdb .sqlite .dbf",
        rb"SQLite format|PAR1\x15",
    ),
    ("a testing machine's own file", "Export it as text from the machine's software.", ".zs2 .zse", None),
)
_DOCUMENTS = (
    ("a PDF document", "Enter its values in a spreadsheet, and save that as XLSX or CSV.", ".pdf", rb"%PDF-"),
    ("a Word document", "Copy its table into a spreadsheet.", ".docx .doc .odt .rtf", rb"\{\\rtf"),
    ("a presentation", "Copy its table into a spreadsheet.", ".pptx .ppt .odp", None),
    ("an e-mail", "Save its attachment, and name that.", ".msg .eml", None),
    (
        "an image",
        "Enter its values in a spreadsheet, and save that as XLSX or CSV.",
        ".png .jpg .jpeg .gif .bmp .tif .tiff .heic .webp .svg",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    ),
    ("a STEP model", _GEOMETRY_HINT, ".step .stp", rb"ISO-10303-21"),
    ("an STL mesh", _GEOMETRY_HINT, ".stl", rb"solid[^\n]*\s+facet normal"),
    ("a CAD file", _GEOMETRY_HINT, ".igs .iges .dxf .dwg .x_t .sldprt .catpart .prt", None),
    ("a YAML file", "A parts table names a part file in its part_file column.", ".yaml .yml", None),
    (
        "an HTML or XML document",
        "If it holds a table, open it in your spreadsheet and save it as XLSX or CSV.",
        ".html .htm .mht .xml",
        rb"(?i:\s*<(\?xml|!doctype|html|table)\b|MIME-Version:)",
    ),
)
CONTAINER_SUFFIXES = tuple(suffix for *_, suffixes, _ in _CONTAINERS for suffix in suffixes.split())
DOCUMENT_SUFFIXES = tuple(suffix for *_, suffixes, _ in _DOCUMENTS for suffix in suffixes.split())


def check_table_file(path: Path) -> None:
    """Raise a UserError that names the type of the file at `path`, if it is known not to be a table."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check its name and directory.")
    if not path.is_file():
        raise UserError(f"{path} is not a file. Name a CSV or XLSX file.")
    if path.name.startswith(LOCK_FILE_PREFIX):
        name = path.name.removeprefix(LOCK_FILE_PREFIX)
        raise UserError(f"{path.name} is Excel's lock file, not a table. Name {name} instead.")
    if not (start := _read_start(path)):
        raise UserError(f"{path.name} is empty. Export it again.")
    for description, hint, suffixes, signature in (*_CONTAINERS, *_DOCUMENTS):
        if path.suffix.lower() in suffixes.split() or (signature and re.match(signature, start)):
            raise UserError(f"{path.name} is {description}, not a table. {hint}")


def is_workbook(path: Path) -> bool:
    """Return whether the content at `path` is a workbook's. ERP systems name delimited text `.xls` too."""
    is_text_suffix = path.suffix.lower() == ".xls" or path.suffix.lower() not in WORKBOOK_SUFFIXES
    return not is_text_suffix or _read_start(path).startswith(_ZIP_OR_OLE)


def _read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(SIGNATURE_BYTES).removeprefix(b"\xef\xbb\xbf")
