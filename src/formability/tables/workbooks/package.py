"""The ZIP package of an XLSX or XLSB workbook."""

import posixpath
from xml.etree import ElementTree
from zipfile import ZipFile


def read_part(archive: ZipFile, name: str) -> bytes:
    """Return the part `name` of `archive`, or no bytes if it is absent. Part names ignore case."""
    return next((archive.read(part) for part in archive.namelist() if part.lower() == name.lower()), b"")


def read_relationships(archive: ZipFile, workbook_name: str) -> dict[str, str]:
    """Return the part names by relationship id of `workbook_name`, such as `workbook.xml`, in `archive`."""
    relationships = ElementTree.fromstring(read_part(archive, f"xl/_rels/{workbook_name}.rels"))
    return {
        each.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", each.attrib["Target"])).lstrip("/")
        for each in relationships
    }
