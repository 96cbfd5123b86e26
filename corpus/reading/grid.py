"""Finds the header among rows of cells, from a delimited file or a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, dropwhile, islice, zip_longest
from statistics import median

from sana.core.errors import SanaError, count, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.limits import check_columns
from sana.corpus.reading.options import ReadOptions, names_a_side
from sana.corpus.reading.table import SAMPLE_ROWS, GridRow, Notify, Record, Records

_MAX_TITLE_ROWS = 30
# The last header row of Qualtrics, and of SurveyMonkey.
_SURVEY_MARK = re.compile(r"""\{["']ImportId["']|Open-Ended Response$""")
_FIGURE = re.compile(r"\s*[-+]?\d[-+\d\s.,:/TZ]{0,30}([AP]M\b.{0,10})?")  # A number or a date.
# The dashes under the header of a table pasted from Markdown, and the fence after it.
MARKDOWN_RULE = re.compile(r"\|( *:?-{2,}:? *\|){2,}|```\w*")


def grid_records(
    rows: Iterator[GridRow], name: str, options: ReadOptions, notify: Notify
) -> Records:
    rows = dropwhile(lambda row: not _width(row[1]), rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    filled = [(line, cells) for line, cells in sample if _width(cells)]
    if not filled:
        return
    table = [cells for _, cells in filled]
    check_columns(name, max(map(len, table)))
    named = named_header(table, options)
    start = _first_full_row(table) if named is None else named
    table, place = table[start:], f"{name} line {filled[start][0]}"
    if start:
        notify(f"{name}: {count(start, 'title row')} above line {filled[start][0]} left out.")
    header, last_line = [""] * Counter(map(len, table)).most_common(1)[0][0], filled[start][0] - 1
    if named is not None or _is_header(table, place, options, notify):
        height = min(options.header_rows or _header_height(table, place, notify), len(table))
        last_line = filled[start + height - 1][0]
        # A question with several boxes to tick names all but the first in the row below.
        stacked = zip_longest(*table[:height], fillvalue="")
        header = [next(filter(str.strip, cells), "") for cells in stacked]
    columns = column_names(header)

    blanks = []
    for line, cells in chain(sample, rows):
        if line <= last_line:
            continue
        if not _width(cells):
            blanks.append(line)
            continue
        if len(columns) == 1:
            # With a single column, a blank line between rows is a blank cell.
            yield from (Record(blank, {columns[0]: ""}) for blank in blanks)
        blanks.clear()
        if len(columns) > 1 and MARKDOWN_RULE.fullmatch("|".join(cells)):
            continue
        if len(columns) > 1 and cells == header:
            notify(f"{name}: line {line} repeats the header and was left out.")
        elif _width(cells) > len(columns):
            raise SanaError(
                f"{name} line {line} has {_width(cells)} cells, and the table has "
                f"{count(len(columns), 'column')}; put quotation marks around a text that holds "
                "the delimiter, or give --delimiter."
            )
        else:
            yield Record(line, dict(zip(columns, cells, strict=False)))


def named_header(table: list[list[str]], options: ReadOptions) -> int | None:
    """Finds a row that names both the text column and the label or id column."""
    if options.header is False:
        return None

    def has(cells: list[str], role: str, fits: Callable[[str, str], bool]) -> bool:
        if given := options.names_given(role):
            return not given.isdisjoint(map(names.normal, cells))
        return any(fits(cell, role) for cell in cells)

    def names_columns(cells: list[str], fits: Callable[[str, str], bool]) -> bool:
        if sum(names_a_side(cell, options) for cell in cells) > 1:
            return True
        has_more = has(cells, "label", fits) or has(cells, "id", fits)
        return has(cells, "text", fits) and (has_more or _names_a_side_column(cells, options))

    for index, cells in enumerate(table[:_MAX_TITLE_ROWS]):
        if names_columns(cells, names.is_named) or (
            names_columns(cells, names.suggests) and not _recurs(cells, table[index + 1 :])
        ):
            return index
    return None


def _width(cells: list[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _first_full_row(table: list[list[str]]) -> int:
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in table]
    if median(filled) < 2:
        return 0
    for index, cells in enumerate(table[:_MAX_TITLE_ROWS]):
        if filled[index] > 1 or any(names.is_named(cell, "text") for cell in cells):
            return index
    return 0


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """A label comes again further down its column; a column's name does not."""
    keys = [names.normal(cell) for cell in cells]
    return any(
        key and len(other) < 200 and key == names.normal(other)
        for row in below
        if row != cells
        for key, other in zip(keys, row, strict=False)
    )


def _header_height(table: list[list[str]], place: str, notify: Notify) -> int:
    for height, cells in enumerate(table[1:3], 2):
        if any(map(_SURVEY_MARK.match, cells)):
            notify(f"{place}: read {height} rows as a survey's header; if not, give --header-rows.")
            return height
    if len(table[0]) > 2 and table[1:] and _lacks_numbers(table[1], table):
        raise SanaError(
            f"{place}: the next row ({quote_all(table[1], 5)}) could be a second header row or "
            "data; give --header-rows 2 or --header-rows 1."
        )
    return 1


def _lacks_numbers(row: list[str], table: list[list[str]]) -> bool:
    """Says whether a row has no number or date in any column that is otherwise full of them."""
    columns = zip_longest(row, *table[3:], fillvalue="")
    own = [top for top, *below in columns if len(below) > 2 and all(map(_FIGURE.fullmatch, below))]
    return bool(own) and not any(_FIGURE.fullmatch(cell) or "--" in cell for cell in own)


def _names_a_side_column(cells: list[str], options: ReadOptions) -> bool:
    return not options.side_names().isdisjoint(map(names.normal, cells))


def _is_header(table: list[list[str]], place: str, options: ReadOptions, notify: Notify) -> bool:
    cells, *below = table
    filled = [cell.strip() for cell in cells if cell.strip()]
    if options.header is not None:
        return options.header
    if options.names_given("text") or options.names_given("label") or options.header_rows:
        return True
    if _names_a_side_column(cells, options):
        return True
    is_numbered = len(filled) > 1 and filled == list(map(str, range(len(filled))))  # By pandas.
    if is_numbered or any(names_a_side(cell, options) for cell in filled):
        return True
    heads_numbers = len(filled) == len(cells) and _lacks_numbers(cells, table)
    if _recurs(cells, below) or not (heads_numbers or all(map(_could_be_name, filled))):
        return False
    if any(names.is_named(cell, role) for cell in filled for role in names.NAMES):
        return True
    if any(names.suggests(cell, "text") and " " not in cell for cell in filled):
        return True
    words = max(len(cell.split()) for cell in filled)
    usual = median([max(len(cell.split()) for cell in row) for row in below] or [0])
    if heads_numbers or (len(filled) > 1 and len(below) > 4 and usual >= 3 * words):
        notify(f"{place} was read as column names; if it is data, give --no-header.")
        return True
    if (words > 1 and 2 * words >= usual) or (len(filled) == 1 and (usual < 3 or words > 1)):
        return False
    raise SanaError(
        f"{place} ({quote_all(filled)}) could be column names or data; "
        "give --header or --no-header."
    )


def _could_be_name(cell: str) -> bool:
    is_short = len(cell) <= 40 and len(cell.split()) <= 4
    return is_short and not names.is_number(cell) and not re.search(r"[!。，！]|\.$", cell)


def column_names(header: list[str]) -> list[str]:
    """Names blank columns by position, and keeps repeated names apart."""
    totals = Counter(names.normal(cell) for cell in header)
    return [
        f"{cell.strip() or 'column'} {position}"
        if not cell.strip() or totals[names.normal(cell)] > 1
        else cell.strip()
        for position, cell in enumerate(header, 1)
    ]
