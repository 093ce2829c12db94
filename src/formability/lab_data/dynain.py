"""LS-DYNA's dynain file: the nodes, shells and strains of a formed sheet as keyword cards.

Fields have fixed widths and may touch, as in `1.234E-01-5.678E-02`. A card with commas is free-format.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from formability.errors import UserError
from formability.lab_data.field_mesh import (
    SYMMETRIC_INDICES,
    StrainField,
    compute_normals,
    compute_principal_strains,
)

STRAIN_KEYWORD = "*INITIAL_STRAIN_SHELL"
# A sheet that is thinner than this is in metres.
MAX_THICKNESS_M = 0.02
_SHELL_KEYWORD = re.compile(r"\*ELEMENT_SHELL(_THICKNESS)?(_BETA|_MCID)?(_OFFSET)?")
_BARE_EXPONENT = re.compile(rb"(?<=[\d.])(?:[dD]|(?=[+-]))")  # Fortran's 1.2D-03 and 1.2-03


class Block(NamedTuple):
    """The cards of one keyword, without comments."""

    file_name: str
    keyword: str
    id_width: int
    cards: list[bytes]
    line_numbers: list[int]

    def build_error(self, index: int, reason: str) -> UserError:
        """Return an error with `reason` for the card at `index`."""
        return UserError(f"{self.file_name}, line {self.line_numbers[index]} ({self.keyword}): {reason}")

    def parse_cards(self, indices: Sequence[int] | np.ndarray, widths: Sequence[int]) -> np.ndarray:
        """Return the fields of `widths` in the cards at `indices`, as [card, field]. A blank is 0."""
        cards, total_width = [self.cards[index] for index in indices], sum(widths)
        text = b"".join(card[:total_width].ljust(total_width) for card in cards)
        records = np.frombuffer(text, [("", f"S{width}") for width in widths])
        fields = np.strings.strip(np.column_stack([records[name] for name in records.dtype.names or ()]))
        if b"," in text:
            fields = fields.astype("S32")
            for row, card in enumerate(cards):
                if b"," in card:
                    fields[row] = np.strings.strip((card.split(b",") + [b""] * len(widths))[: len(widths)])
        fields[fields == b""] = b"0"
        try:
            return fields.astype(float)
        except ValueError:
            return np.array([self._parse_row(index, row) for index, row in zip(indices, fields, strict=True)])

    def _parse_row(self, index: int, fields: np.ndarray) -> list[float]:
        values = []
        for text in fields:
            try:
                values.append(float(_BARE_EXPONENT.sub(b"e", text)))
            except ValueError:
                shown = text.decode("latin-1")
                raise self.build_error(index, f'"{shown}" is not a number. Write the file again.') from None
        return values


def read_dynain(path: Path) -> StrainField:
    """Return the mid-surface strains of the shells in the keyword file at `path`."""
    blocks = list(_iter_blocks(path))
    strains = [_read_strain_block(block) for block in blocks if block.keyword == STRAIN_KEYWORD]
    if not strains:
        raise UserError(
            f"{path.name} has no {STRAIN_KEYWORD} cards. Set STRFLG to 1 in *DATABASE_EXTENT_BINARY, and "
            "write the dynain file again as text."
        )
    strain_ids, components, is_local = map(np.concatenate, zip(*strains, strict=True))
    tensors, notes = components[:, SYMMETRIC_INDICES], []
    shells = [_read_shell_block(block) for block in blocks if _SHELL_KEYWORD.fullmatch(block.keyword)]
    nodes = [
        block.parse_cards(range(len(block.cards)), (block.id_width, 16, 16, 16))
        for block in blocks
        if block.keyword == "*NODE"
    ]
    if not (shells and nodes):
        if components[~is_local, 4:].any():
            raise UserError(
                f"{path.name} lacks *NODE or *ELEMENT_SHELL cards, which give the plane of the sheet for its "
                "strains. Give the whole dynain file."
            )
        major, minor = compute_principal_strains(tensors, np.tile([0.0, 0.0, 1.0], (len(tensors), 1)))
        notes.append(f"{path.name} has no mesh: z is taken as the thickness direction.")
        positions_mm, quads = np.full((len(tensors), 3), np.nan), np.empty((0, 4), int)
        return StrainField(strain_ids, major, minor, positions_mm, np.empty((0, 3)), quads, notes=notes)

    elements, thickness_mm = map(np.concatenate, zip(*shells, strict=True))
    node_ids, points_mm = np.hsplit(np.concatenate(nodes), [1])
    if (is_orphan := ~np.isin(strain_ids, elements[:, 0])).any():
        raise UserError(
            f"{path.name} has strains for element {strain_ids[is_orphan][0]}, but no *ELEMENT_SHELL card for "
            "it. Give the whole dynain file."
        )
    is_sheet = np.isin(elements[:, 1], elements[np.isin(elements[:, 0], strain_ids), 1])
    if not is_sheet.all():
        part_ids = ", ".join(map(str, np.unique(elements[~is_sheet, 1])))
        notes.append(f"{path.name}: part {part_ids} has no strains, and is left out as a tool.")
    elements, thickness_mm = elements[is_sheet], thickness_mm[is_sheet]
    quads = _find_indices(node_ids[:, 0], elements[:, 2:])
    if (quads < 0).any():
        raise UserError(
            f"{path.name} has no *NODE card for node {elements[:, 2:][quads < 0][0]}. Give the whole file."
        )
    if thickness_mm.any() and thickness_mm.max() < MAX_THICKNESS_M:
        points_mm, thickness_mm = 1000 * points_mm, 1000 * thickness_mm
        notes.append(f"{path.name}: lengths converted from m to mm.")
    rows, normals = _find_indices(strain_ids, elements[:, 0]), compute_normals(points_mm, quads)
    normals[is_local[rows]] = (0, 0, 1)
    major, minor = compute_principal_strains(
        np.where(rows[:, None, None] < 0, np.nan, tensors[rows]), normals
    )
    return StrainField(
        elements[:, 0],
        major,
        minor,
        points_mm[quads].mean(axis=1),
        points_mm,
        quads,
        thickness_mm=np.where(thickness_mm > 0, thickness_mm, np.nan) if thickness_mm.any() else None,
        notes=notes,
    )


def _find_indices(ids: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return the last index in `ids` of each of `queries`, or -1."""
    order = np.argsort(ids, kind="stable")
    indices = order[np.searchsorted(ids[order], queries, side="right") - 1]
    return np.where(ids[indices] == queries, indices, -1)


def _iter_blocks(path: Path) -> Iterator[Block]:
    """Yield the non-empty node, shell and strain blocks of the file at `path`."""
    blocks, id_width = [Block(path.name, "", 8, [], [])], 8
    with path.open("rb") as file:
        is_needed = False
        for line_number, line in enumerate(file, start=1):
            if line.startswith(b"*"):
                text = line.decode("latin-1").strip().upper()
                keyword = re.split(r"[\s%+-]", text)[0]
                is_needed = keyword == "*NODE" or keyword.startswith(("*ELEMENT_SHELL", STRAIN_KEYWORD))
                is_known = keyword in ("*NODE", STRAIN_KEYWORD) or _SHELL_KEYWORD.fullmatch(keyword)
                if re.search(r"LONG\s*=\s*Y", text) or (is_needed and (text.endswith("+") or not is_known)):
                    raise UserError(
                        f"{path.name}, line {line_number}: {text} is not supported. Write the file in the "
                        f"standard format, with *ELEMENT_SHELL_THICKNESS and {STRAIN_KEYWORD}."
                    )
                if keyword == "*KEYWORD" and re.search(r"I10\s*=\s*Y", text):
                    id_width = 10
                if is_needed:
                    blocks.append(Block(path.name, keyword, 10 if text.endswith("%") else id_width, [], []))
            elif is_needed and not line.startswith(b"$") and (card := line.rstrip()):
                blocks[-1].cards.append(card)
                blocks[-1].line_numbers.append(line_number)
    yield from (block for block in blocks if block.cards)


def _read_shell_block(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Return [shell, (id, part id, four node ids)] of `block`, and each thickness, 0 if it is not stated."""
    has_thickness = any(option in block.keyword for option in ("THICKNESS", "BETA", "MCID"))
    card_count = 1 + has_thickness + block.keyword.endswith("OFFSET")
    if len(block.cards) % card_count:
        raise block.build_error(-1, f"each element needs {card_count} cards. Write the file again.")
    indices = np.arange(0, len(block.cards), card_count)
    elements = block.parse_cards(indices, [block.id_width] * 6).astype(np.int64)
    elements[:, 5] = np.where(elements[:, 5] == 0, elements[:, 4], elements[:, 5])
    if not has_thickness:
        return elements, np.zeros(len(elements))
    corners = block.parse_cards(indices + 1, [16] * 4)
    is_triangle = elements[:, 5] == elements[:, 4]
    return elements, np.where(is_triangle, corners[:, :3].mean(axis=1), corners.mean(axis=1))


def _read_strain_block(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the element ids of `block`, their mean six components, and whether those are in local axes.

    Integration points are symmetric about the mid-surface, so their mean is its strain.
    """
    header_indices, layouts, index = [], [], 0
    layout_cache: dict[bytes, tuple[int, bool, bool]] = {}
    while index < len(block.cards):
        card = block.cards[index]
        key = card.partition(b",")[2] if b"," in card else card[10:]
        if key not in layout_cache:
            fields = block.parse_cards([index], [10] * 8)[0]
            if (fields % 1).any() or (fields < 0).any():
                raise block.build_error(index, "expected EID, NPLANE and NTHICK. Write the file again.")
            # Without NTHICK, the cards are those of the two surfaces.
            layout_cache[key] = int((fields[1] or 1) * (fields[2] or 2)), bool(fields[3]), bool(fields[7])
        header_indices.append(index)
        layouts.append(layout := layout_cache[key])
        index += 1 + layout[0] * (1 + layout[1])
    if index > len(block.cards):
        raise block.build_error(header_indices[-1], "the element's strain cards are cut off. Copy it again.")
    counts, is_large, is_local = np.array(layouts).T
    owners, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    point_indices = np.arange(len(owners)) - starts[owners]
    indices = np.array(header_indices)[owners] + 1 + point_indices * (1 + is_large[owners])
    components, is_wide = np.empty((len(owners), 6)), is_large[owners] == 1
    components[~is_wide] = block.parse_cards(indices[~is_wide], [10] * 6)
    components[is_wide, :5] = block.parse_cards(indices[is_wide], [16] * 5)
    components[is_wide, 5:] = block.parse_cards(indices[is_wide] + 1, [16])
    ids = block.parse_cards(header_indices, [10])[:, 0].astype(np.int64)
    return ids, np.add.reduceat(components, starts) / counts[:, None], is_local == 1
