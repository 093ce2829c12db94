"""CSV and other delimited text."""

import csv
import io
from collections import Counter
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from formability.config.table import ReadOptions
from formability.errors import UserError
from formability.tables import limits
from formability.tables.aligned import Alignment, detect_alignment, split_aligned_lines
from formability.tables.body import fill_table_body
from formability.tables.layout import HEAD_ROWS, Layout, find_layout
from formability.tables.notation import detect_decimal_mark, read_number
from formability.tables.table import Table

# In a tie the comma comes last, since it may be the decimal mark.
SEPARATORS = "\t;|,"
CHUNK_CHARACTERS = 1 << 21
MAX_ALIGNED_LINE_LENGTH = 4096


def read_delimited(path: Path, options: ReadOptions) -> Table:
    """Read the delimited text file at `path`, detecting whatever `options` leaves unset."""
    name = path.name
    limits.check_megabytes(name, path.stat().st_size, limits.MAX_CSV_MB)
    start, line_count, has_quotes = _scan_text(path, options.encoding)
    head_rows = HEAD_ROWS + (options.header_row or 0)
    first_lines = [line.rstrip("\n") for line in islice(io.StringIO(start), head_rows)]
    if alignment := detect_alignment([line[:MAX_ALIGNED_LINE_LENGTH] for line in first_lines]):
        limits.check_shape(name, line_count, alignment.column_count, limits.MAX_ALIGNED_CELLS)
        return _read_aligned(path, options, alignment)
    try:
        separator = _detect_separator(start)
        reader = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
        head, line_ends = [], [0]
        for row in islice(reader, head_rows):
            limits.check_shape(name, line_count, len(row))
            head.append(row)
            line_ends.append(reader.line_num)
        layout = find_layout(name, head, options.header_row)
        body = head[layout.body_index :]
        texts = _read_body(path, options.encoding, separator, layout, body, line_ends[layout.body_index])
    except (csv.Error, pa.ArrowInvalid) as error:
        raise UserError(
            f"{name} cannot be read as a table ({str(error)[:100]}). Look for a quotation mark that is never "
            "closed, or save it again as CSV or XLSX."
        ) from error
    if has_quotes and len(texts[0]) < line_count - line_ends[layout.body_index]:
        _check_quotes(name, texts, separator, layout.body_index)
    return fill_table_body(_build_empty_table(path, options, separator, head, layout), layout, texts)


def _read_aligned(path: Path, options: ReadOptions, alignment: Alignment) -> Table:
    lines = path.read_text(options.encoding).removeprefix("\ufeff").split("\n")
    rows = split_aligned_lines(path.name, lines, alignment)
    head = rows[: HEAD_ROWS + (options.header_row or 0)]
    layout = find_layout(path.name, head, options.header_row)
    columns = zip_longest(layout.headers, *rows[layout.body_index :], fillvalue="")
    texts = [pa.chunked_array([column[1:]], pa.string()) for column in columns]
    return fill_table_body(_build_empty_table(path, options, " ", head, layout), layout, texts)


def _build_empty_table(
    path: Path, options: ReadOptions, separator: str, head: list[list[str]], layout: Layout
) -> Table:
    """Return a table without columns, with the preamble and decimal mark of the first rows, `head`."""
    cells = (cell for row in head[layout.body_index :] for cell in row)
    decimal = options.decimal or detect_decimal_mark(cells, points_are_decimal=separator in ", ")
    preamble = tuple(map(tuple, head[: layout.header_index]))
    return Table(path.name, [], np.empty(0), path, preamble=preamble, separator=separator, decimal=decimal)


def _scan_text(path: Path, encoding: str) -> tuple[str, int, bool]:
    """Return the first chunk of `path`, its line count and whether it has quotes, in constant memory."""
    hint = (
        "Name its encoding with --encoding, or as encoding in params.yaml: Windows writes cp1252 in western "
        "and cp1250 in central Europe, and utf-16 for Unicode text."
    )
    try:
        with path.open(encoding=encoding) as file:
            start = chunk = last = file.read(CHUNK_CHARACTERS)
            lines, has_quotes = 0, False
            while chunk:
                if (offset := chunk.find("\0")) >= 0:
                    row_number = lines + chunk.count("\n", 0, offset) + 1
                    raise UserError(
                        f"{path.name}, row {row_number} has a NUL character, so it is not {encoding.upper()} "
                        f"text. Remove the character if the file is a table. {hint}"
                    )
                lines += chunk.count("\n")
                has_quotes |= '"' in chunk
                limits.check_shape(path.name, lines, 1)
                last, chunk = chunk, file.read(CHUNK_CHARACTERS)
    except UnicodeError as error:
        raise UserError(f"{path.name} is not {encoding.upper()} text. {hint}") from error
    except LookupError as error:
        raise UserError(f'{path.name}: "{encoding}" is not an encoding. {hint}') from error
    return start.removeprefix("\ufeff"), lines + (not last.endswith("\n")), has_quotes


def _detect_separator(start: str) -> str:
    """Return the separator that yields the most numeric fields below a header row in `start`."""
    lines = list(islice(io.StringIO(start), HEAD_ROWS))

    def score_separator(separator: str) -> tuple[int, int]:
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if len(row) > 1]
        numbers = [sum(bool(read_number(cell)) for cell in row[: limits.MAX_COLUMNS]) for row in rows]
        # Fields beyond the widest header row are numbers split at a decimal comma.
        widths = [len(row) for row, n in zip(rows, numbers, strict=True) if 2 * n < len(row)]
        header_count = max(widths, default=0)
        return sum(min(n, header_count) for n in numbers), len(rows) * bool(header_count)

    candidates = [separator for separator in SEPARATORS if any(separator in line for line in lines)]
    if len(candidates) == 1 and any(candidates[0] in line for line in lines[:1]):
        return candidates[0]
    scores = {separator: score_separator(separator) for separator in candidates}
    best = max(scores, key=lambda separator: scores[separator], default=",")
    # A single column of decimal commas has no separator at all.
    return ";" if scores.get(best) == (0, 0) and best == "," else best


def _read_body(
    path: Path, encoding: str, separator: str, layout: Layout, sample: list[list[str]], skipped_lines: int
) -> list[pa.ChunkedArray]:
    """Return the text columns after `skipped_lines`. Empty rows are kept, so indices map to row numbers."""
    header_count = len(layout.headers)
    if not any(sample):
        return [pa.chunked_array([], pa.string())] * header_count
    modal_width = Counter(len(row) for row in sample if row).most_common(1)[0][0]
    ragged: dict[int, str] = {}

    def skip_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - skipped_lines - 1] = row.text
        return "skip"

    names = [str(i) for i in range(modal_width)]
    read_options = pyarrow.csv.ReadOptions(
        column_names=names, skip_rows=skipped_lines, encoding=encoding, use_threads=False, block_size=1 << 22
    )
    parse_options = pyarrow.csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=skip_ragged_row,
    )
    convert_options = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    with pa.input_stream(path, compression=None) as stream:
        texts = pyarrow.csv.read_csv(stream, read_options, parse_options, convert_options).columns
    count = len(texts[0])
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in ragged.values()]
    rows = [[separator.join(row)] if _is_split_sentence(row, layout) else row for row in rows]
    width = max(header_count, modal_width, *map(len, rows))
    limits.check_shape(path.name, count + len(rows), width)
    texts += [pa.chunked_array([pa.repeat("", count)])] * (width - modal_width)
    if rows:
        order = np.insert(np.arange(count), list(ragged) - np.arange(len(rows)), count + np.arange(len(rows)))
        for i, text in enumerate(texts):
            ragged_values = pa.array([row[i] if i < len(row) else "" for row in rows], pa.string())
            texts[i] = pa.chunked_array([*text.chunks, ragged_values]).take(order)
    for text in texts[header_count:]:
        if (row := pc.index(pc.not_equal(pc.utf8_trim_whitespace(text), ""), True).as_py()) >= 0:
            raise UserError(
                f"{path.name}, row {layout.body_index + row + 1} has more cells than the {header_count} "
                f'names in row {layout.header_index + 1}. Put quotes around any cell with a "{separator}" in '
                "it (decimal commas too), or give the extra column a name."
            )
    return texts[:header_count]


def _is_split_sentence(row: list[str], layout: Layout) -> bool:
    """Return whether `row` is an unquoted footnote, split into more cells than `layout` has columns."""
    if len(row) <= len(layout.headers) or not layout.number_columns or len(row[0].split()) < 3:
        return False
    return not any((number := read_number(cell)) and not number.unit for cell in row)


def _check_quotes(name: str, texts: list[pa.ChunkedArray], separator: str, body_index: int) -> None:
    """Raise a UserError if an unclosed quotation mark has merged several rows of `texts` into one cell."""
    row_pattern = rf"[\r\n]([^\r\n]*[{separator}]){{{max(len(texts) - 1, 1)}}}"
    for text in texts:
        if (row := pc.index(pc.match_substring_regex(text, row_pattern), True).as_py()) >= 0:
            raise UserError(
                f"{name}, row {body_index + row + 1}: a quotation mark opens a cell and is not closed on "
                "that line. Close it or remove it."
            )
