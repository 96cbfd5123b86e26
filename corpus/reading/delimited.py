"""Splits CSV and its relatives into cells, finding the delimiter and surviving stray quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

from sana.core.errors import SanaError
from sana.corpus.reading import names
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS
from sana.corpus.reading.options import ReadOptions, names_a_side
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import SAMPLE_ROWS, GridRow
from sana.corpus.reading.text import TextFile

# Rarest in prose first, which settles ties.
DELIMITERS = "\t|;,"
ONE_COLUMN = "\x1f"
_BY_EXTENSION = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_SNIFFED_LINES = 200
Line = tuple[int, str]


class _Dialect(NamedTuple):
    delimiter: str
    width: int = 0  # Cells in a usual row; 0 while that is unknown.
    labels: frozenset[str] = frozenset()


def read_cells(file: TextFile, options: ReadOptions, labelled: bool) -> Iterator[GridRow] | None:
    """Returns the rows of a delimited file, or None if it holds plain lines."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = ((number, line.replace("\0", " ")) for number, line in file.lines())
    sample = list(islice(lines, SAMPLE_ROWS))
    delimiter = options.delimiter
    if sample and (hint := re.fullmatch(r'"?sep=(.)"?\s*', sample[0][1])):
        delimiter, sample = delimiter or hint[1], sample[1:]
    suffix = extension(file.path)
    is_table = labelled or bool(options.format or options.text_column or options.header)
    delimiter = delimiter or _sniff(sample[:_SNIFFED_LINES], suffix, options, labelled, is_table)
    if delimiter is None:
        return None
    rows = [cells for _, cells in _parse(sample, _Dialect(delimiter)) if any(cells)]
    width = mode(map(len, rows or [[""]]))
    if delimiter == "\t" and _is_unquoted([_split(line, "\t") for _, line in sample], width):
        return ((number, _split(line, "\t")) for number, line in chain(sample, lines))
    labels = _labels([cells for cells in rows if len(cells) == width])
    return _parse(chain(sample, lines), _Dialect(delimiter, width, labels), str(file.path))


def _sniff(
    sample: list[Line], suffix: str, options: ReadOptions, labelled: bool, is_table: bool
) -> str | None:
    usual = _BY_EXTENSION.get(suffix)
    tables = {
        delimiter: [cells for _, cells in _parse(sample, _Dialect(delimiter)) if any(cells)]
        for delimiter in DELIMITERS
    }
    if named := [d for d in DELIMITERS if _has_known_header(tables[d], options)]:
        return max(named, key=lambda d: _regularity(tables[d]))
    first = next((line.strip().strip('"') for _, line in sample if line.strip()), "")
    is_name = names.is_named(first, "text") or names_a_side(first, options)
    if first == options.text_column or (is_name and suffix != ".txt"):
        return ONE_COLUMN
    best = max(DELIMITERS, key=lambda d: (_regularity(tables[d]), d == usual and d != ","))
    rows, regularity = tables[best], _regularity(tables[best])
    if labelled:
        return best if regularity > 0.3 else ONE_COLUMN
    # Unlabelled lines of prose hold commas too, but a space follows them.
    prose = best != "\t" and any(cells[1].startswith(" ") for cells in rows if len(cells) > 1)
    declared = is_table or usual is not None
    if regularity > 0.9 and not prose and (declared or (len(rows) > 3 and _labels(rows))):
        return best
    return ONE_COLUMN if declared else None


def _has_known_header(rows: list[list[str]], options: ReadOptions) -> bool:
    given = options.names_given("text") | options.names_given("label") | options.side_names()

    def known(cell: str) -> bool:
        is_usual = any(names.is_named(cell, role) for role in names.NAMES)
        return is_usual or names.normal(cell) in given or names_a_side(cell, options)

    return any(
        sum(map(known, cells)) >= (1 if index == 0 and _regularity(rows) > 0.9 else 2)
        for index, cells in enumerate(rows[:30])
        if len(cells) > 1
    )


def _regularity(rows: list[list[str]]) -> float:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.values(), default=0) / max(len(rows), 1)


def _labels(rows: list[list[str]]) -> frozenset[str]:
    columns = filter(names.holds_labels, zip(*rows, strict=False))
    return frozenset(chain.from_iterable(columns))


def _split(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _is_unquoted(rows: list[list[str]], width: int) -> bool:
    """Many TSV writers never quote. A quotation mark in the middle of a bare cell shows it."""
    cells = [cell for row in rows for cell in row if '"' in cell]
    is_even = all(len(row) == width for row in rows if '"' in "".join(row))
    has_stray = any(cell[0] != '"' and '"' in cell[:-1] for cell in cells)
    return is_even and has_stray and not any('""' in cell for cell in cells)


def _parse(lines: Iterable[Line], dialect: _Dialect, name: str = "") -> Iterator[GridRow]:
    """Reads by RFC 4180. A line that breaks it keeps its quotes, if it is a whole row."""
    source, (delimiter, width, labels) = iter(lines), dialect
    for number, text in source:
        if '"' not in text:
            yield number, _split(text, delimiter)
            continue
        cells, taken = _quoted_row((number, text), source, delimiter)
        doubtful = taken if taken[1:] or not cells else []
        literal = [(line, _split(own, delimiter)) for line, own in doubtful if own.strip()]
        are_rows = all(width in (0, len(row)) for _, row in literal)
        # In TSV, the stray quotes of two rows may happen to pair up.
        if cells and delimiter == "\t" and width > 1 and literal[1:] and are_rows:
            is_chance = not labels or all(labels.intersection(row) for _, row in literal)
            cells = [] if is_chance else cells
        if cells:
            yield number, cells
        elif are_rows and (delimiter == "\t" or not width or not literal[1:]):
            yield from literal
        else:
            raise SanaError(
                f"{name} line {number}: a quoted cell is not closed properly, or its row is over "
                f"the limit of {MAX_ROW_CHARACTERS:,} characters; end it with a quotation mark, "
                'and write each one inside it twice ("").'
            )


def _quoted_row(first: Line, rest: Iterator[Line], delimiter: str) -> tuple[list[str], list[Line]]:
    """Returns a row's cells, or none if its quotes are wrong, and the lines that it took."""
    taken, text = [first], first[1]

    def continued() -> Iterator[str]:
        size = 0
        yield text
        while size <= MAX_ROW_CHARACTERS and (line := next(rest, None)):
            taken.append(line)
            size += len(line[1])
            yield line[1]

    is_padded = delimiter != "\t" and text.partition('"')[0].endswith(f"{delimiter} ")
    parse = partial(csv.reader, delimiter=delimiter, strict=True, skipinitialspace=is_padded)
    with suppress(csv.Error):
        return next(parse(continued())), taken
    # Some writers escape quotes with backslashes, and people put spaces after them.
    tidied = re.sub(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)', '"', text.replace('\\"', '""'))
    with suppress(csv.Error):
        return [] if taken[1:] else next(parse([tidied])), taken
    return [], taken
