"""Splits CSV and its relatives into cells, finding the delimiter and surviving stray quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from sana.core.errors import SanaError
from sana.corpus.reading import names
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.options import ReadOptions, names_a_side
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import SAMPLE_ROWS, GridRow
from sana.corpus.reading.text import TextFile

# Rarest in prose first, which settles ties.
DELIMITERS = "\t|;,"
ONE_COLUMN = "\x1f"
_BY_EXTENSION = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_SNIFFED_LINES = 200
# An unclosed quote has the lines after it read again. Unbounded, that takes quadratic time.
_MAX_REREADS, _REREADS_A_LINE = SAMPLE_ROWS**2, 20
Line = tuple[int, str]


@dataclass
class _Dialect:
    delimiter: str
    width: int = 0  # Cells in a usual row; 0 while that is unknown.
    literal: bool = False  # Whether the writer leaves quotation marks as they are.
    repeated: dict[int, set[str]] = field(default_factory=dict)  # Label-like columns' values.

    def split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.delimiter)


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
    return _parse(chain(sample, lines), _learn_dialect(sample, delimiter), str(file.path))


def _sniff(
    sample: list[Line], suffix: str, options: ReadOptions, labelled: bool, is_table: bool
) -> str | None:
    usual = _BY_EXTENSION.get(suffix)
    tables = {
        delimiter: [cells for _, cells in _parse(sample, _Dialect(delimiter), "") if any(cells)]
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
    if regularity > 0.9 and not prose and (declared or (len(rows) > 3 and _repeated_values(rows))):
        return best
    return ONE_COLUMN if declared else None


def _has_known_header(rows: list[list[str]], options: ReadOptions) -> bool:
    given = options.names_given("text") | options.names_given("label")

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


def _repeated_values(rows: list[list[str]]) -> dict[int, set[str]]:
    columns = dict(enumerate(zip(*rows, strict=False)))
    return {
        index: set(cells)
        for index, cells in columns.items()
        if len(set(cells)) <= (len(cells) + 2) / 2 and len(set(cells)) < len(cells)
    }


def _learn_dialect(sample: list[Line], delimiter: str) -> _Dialect:
    dialect = _Dialect(delimiter)
    rows = [cells for _, cells in _parse(sample, dialect, "") if any(cells)]
    dialect.width = max(Counter(map(len, rows)).most_common(1), default=(1, 0))[0]
    dialect.repeated = _repeated_values([cells for cells in rows if len(cells) == dialect.width])
    if delimiter == "\t":
        # Many TSV writers never quote, so that "Great" keeps its quotation marks.
        whole_rows = (dialect.split(line) for _, line in sample)
        cells = [cell for row in whole_rows if len(row) == dialect.width for cell in row]
        wrapped = [cell for cell in cells if re.fullmatch(r'"([^"]|"")*"', cell)]
        stray = sum('"' in cell for cell in cells) - len(wrapped)
        is_quoting = len(rows) < sum(bool(line.strip()) for _, line in sample)
        is_quoting |= any('""' in cell for cell in wrapped)
        dialect.literal = stray > len(wrapped) and not is_quoting
    return dialect


def _parse(lines: Iterable[Line], dialect: _Dialect, name: str) -> Iterator[GridRow]:
    """Reads by RFC 4180 where that works, and takes a row's quotes literally where it fails."""
    source = iter(lines)
    returned: deque[Line] = deque()
    taken: list[Line] = []
    rereads_left = _MAX_REREADS

    def next_line() -> Line | None:
        nonlocal rereads_left
        rereads_left += -1 if returned else _REREADS_A_LINE
        if rereads_left < 0:
            raise _unclosed(f"{name} line {taken[0][0]}")
        return returned.popleft() if returned else next(source, None)

    def continued() -> Iterator[str]:
        yield taken[0][1]
        size = len(taken[0][1])
        while line := next_line():
            taken.append(line)
            size += len(line[1])
            if size > MAX_ROW_CHARACTERS:
                raise csv.Error("field limit")
            yield line[1]

    while line := next_line():
        number, text = line
        if '"' not in text:
            yield number, dialect.split(text)
            continue
        taken[:] = [line]
        padded = dialect.delimiter != "\t" and _is_padded(text, dialect)
        try:
            cells = next(
                csv.reader(
                    continued(), delimiter=dialect.delimiter, strict=True, skipinitialspace=padded
                )
            )
            if not _are_separate_rows(taken, dialect):
                yield number, cells
                continue
        except csv.Error as error:
            if dialect.width and len(dialect.split(text)) != dialect.width:
                if "field limit" in str(error):
                    raise row_too_long(f"{name} line {number}") from None
                returned.extendleft(reversed(taken[1:]))
                yield number, _repair(text, dialect, f"{name} line {number}")
                continue
        returned.extendleft(reversed(taken[1:]))
        yield number, (not dialect.literal and _unescape(text, dialect)) or dialect.split(text)


def _is_padded(text: str, dialect: _Dialect) -> bool:
    """Says whether a space stands between a delimiter and a cell's opening quote."""
    before = text.partition('"')[0]
    return before.endswith(" ") and before.rstrip(" ").endswith(dialect.delimiter)


def _are_separate_rows(lines: list[Line], dialect: _Dialect) -> bool:
    """Spots stray quotes that happen to pair up, within a TSV cell or across whole rows."""
    if len(lines) == 1:
        return dialect.literal and len(dialect.split(lines[0][1])) == dialect.width
    if dialect.delimiter != "\t" or dialect.width < 2:
        return False
    rows = [dialect.split(text) for _, text in lines if text.strip()]
    return all(len(cells) == dialect.width for cells in rows) and (
        not dialect.repeated
        or any(
            all(cells[index] in values for cells in rows)
            for index, values in dialect.repeated.items()
        )
    )


def _unescape(text: str, dialect: _Dialect) -> list[str] | None:
    """Reads a row whose writer escaped quotes with backslashes, or put spaces after them."""
    delimiter = re.escape(dialect.delimiter)
    tidied = re.sub(rf'" +(?={delimiter}|[\r\n]|$)', '"', text.replace('\\"', '""'))
    try:
        cells = next(
            csv.reader([tidied], delimiter=dialect.delimiter, strict=True, skipinitialspace=True)
        )
    except csv.Error:
        return None
    return cells if tidied != text and dialect.width in (0, len(cells)) else None


def _repair(text: str, dialect: _Dialect, place: str) -> list[str]:
    if cells := _unescape(text, dialect):
        return cells
    raise _unclosed(place)


def _unclosed(place: str) -> SanaError:
    return SanaError(
        f"{place}: a quoted cell is not closed properly; end it with a quotation mark, "
        'and write each one inside it twice ("").'
    )
