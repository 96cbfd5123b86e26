"""Finds the header of a list's table, or the one that its cells imply."""

from itertools import zip_longest

from sana.core.errors import SanaError, count, quote, quote_all
from sana.corpus.lexicons.list_cells import holds_amounts, is_amount, is_weight, repeats, role_of
from sana.corpus.lexicons.list_columns import ColumnReader
from sana.corpus.lexicons.list_flags import is_always
from sana.corpus.lexicons.word_list import IGNORE, Entry
from sana.corpus.reading.grid import MARKDOWN_RULE
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import GridRow

_MAX_TITLE_ROWS = 5


def table_entries(reader: ColumnReader, rows: list[GridRow]) -> list[Entry]:
    rows = [row for row in rows if any(row[1]) and not MARKDOWN_RULE.fullmatch("|".join(row[1]))]
    if not (table := [cells for _, cells in rows]):
        return []
    top = range(min(len(table), _MAX_TITLE_ROWS + 1))
    first_wide = next((index for index in top if sum(map(bool, table[index])) > 1), 0)
    start = next((index for index in top if _has_names(reader, table[index:])), first_wide)
    header, below = table[start], [row for row in rows[start + 1 :] if row[1] != table[start]]
    if _has_names(reader, table[start:]) or _is_header(reader, table[start:]):
        entries = reader.under_header(header, below)
    elif _heads_classes(reader, table[start:]):
        entries = _column_for_each_class(reader, [header, *(cells for _, cells in below)])
    else:
        return _without_header(reader, [(line, list(filter(None, cells))) for line, cells in rows])
    if start:
        reader.note(f"{count(start, 'title row')} above line {rows[start][0]} left out.")
    return entries


def _columns(table: list[list[str]]) -> dict[str, list[str]]:
    """Returns the cells under each filled cell of the first row."""
    columns = zip_longest(table[0], *(row for row in table if row != table[0]), fillvalue="")
    return {name: own for name, *own in columns if name}


def _has_names(reader: ColumnReader, table: list[list[str]]) -> bool:
    """Says whether the first row's names leave no doubt that it is the header."""
    if reader.wanted:
        wanted = reader.wanted.split(",")[0].strip().casefold()
        return wanted.isdigit() or wanted in map(str.casefold, table[0])
    roles = {role_of(name, loosely=True) for name in table[0]}
    is_named = "entry" in roles and ("category" in roles or "weight" in roles)
    return is_named and not any(_is_category_of(reader, *c) for c in _columns(table).items())


def _is_header(reader: ColumnReader, table: list[list[str]]) -> bool:
    columns = _columns(table)
    starts_with_entries = role_of(next(iter(columns))) == "entry"
    if len(columns) == 1:
        return starts_with_entries and extension(reader.path) in (".csv", ".tsv", ".xlsx")
    if not table[1:] or any(_is_category_of(reader, *column) for column in columns.items()):
        return False
    if amounts := list(filter(is_amount, columns)):  # Of numbers, only class ids may head columns.
        are_ids = all(map(reader.is_class, filter(is_weight, amounts)))
        return starts_with_entries and len(columns) > 2 and are_ids
    over_categories = (repeats(own) for name, own in columns.items() if role_of(name) == "category")
    over_weights = (holds_amounts(own) and len(own) > 1 for own in columns.values())
    return starts_with_entries or any(over_categories) or any(over_weights)


def _is_category_of(reader: ColumnReader, top: str, column: list[str]) -> bool:
    """A category comes again down its column. A column's name does so only as a tick."""
    if set(column) == {top, ""} or _heads_flags(reader, top, column) or holds_amounts(column):
        return top.casefold() == IGNORE
    recurs = top.casefold() in map(str.casefold, column) and role_of(top, True) != "entry"
    return recurs or reader.is_class(top) or top.casefold() == IGNORE


def _heads_flags(reader: ColumnReader, top: str, column: list[str]) -> bool:
    return is_always(top) and not reader.is_class(top) and all(map(is_always, column))


def _heads_classes(reader: ColumnReader, table: list[list[str]]) -> bool:
    named = {name for name in table[0] if reader.is_class(name)}
    seconds = [row[1] for row in table[1:] if row[1:]]
    return len(named) > 1 and bool(table[1:]) and not reader.name_classes(seconds)


def _column_for_each_class(reader: ColumnReader, table: list[list[str]]) -> list[Entry]:
    entries = []
    for name, *cells in zip_longest(*table, fillvalue=""):
        if name:
            entries += [Entry(text, name) for text in cells if text]
        elif stray := [cell for cell in cells if cell and not cell.isdigit()]:  # Not rows' numbers.
            raise SanaError(
                f"{reader.path}: {quote(stray[0])} is in a column with no heading; give it its "
                "class, or delete it."
            )
    return entries


def _without_header(reader: ColumnReader, rows: list[GridRow]) -> list[Entry]:
    """Takes filled cells."""
    is_ignored = {line for line, cells in rows if "".join(cells[1:2]).casefold() == IGNORE}
    ignored = [Entry(cells[0], IGNORE) for line, cells in rows if line in is_ignored]
    rows = [row for row in rows if row[0] not in is_ignored]
    pairs = [cells for _, cells in rows if cells[1:]]
    if pairs and (header := _implied_header(reader, pairs, len(pairs) == len(rows))):
        return ignored + reader.under_header(header, rows)
    is_numbered = bool(pairs) and all(is_weight(cells[0]) for cells in pairs)
    if is_numbered or (len(rows) > 2 and pairs[1:] and not reader.classes):
        raise SanaError(
            f"{reader.path} line {rows[0][0]} ({quote_all(rows[0][1])}) could be entries or "
            "categories; name the classes with --classes, or add a header with the names word, "
            "category and weight."
        )
    if pairs and rows[1:]:
        reader.note(
            "took every cell for an entry; if some are categories, name them like the classes, "
            'or write one entry a line under the header "word,category".'
        )
    return ignored + [Entry(cell) for _, cells in rows for cell in cells]


def _implied_header(reader: ColumnReader, pairs: list[list[str]], is_whole: bool) -> list[str]:
    """Returns nothing if no column is of weights or categories."""
    first, second = ([cells[place] for cells in pairs] for place in (0, 1))
    third = [cells[2] for cells in pairs if cells[2:] and not is_always(cells[2])]
    unflagged = sum(not any(map(is_always, cells[2:3])) for cells in pairs)
    weight = ["weight"] if 2 * len(third) > unflagged and holds_amounts(third) else []
    words = [cell for cell in second if not is_weight(cell)]
    if len(words) < len(second) and (holds_amounts(second) or not repeats(words)):
        return ["word", "weight" if reader.are_weights(second) else "category"]
    if all(map(is_weight, first)) and not reader.name_classes(first):
        return []
    if len(third) == len(pairs) and reader.name_classes(third) and not reader.name_classes(second):
        return ["word", "", "category"]
    if reader.name_classes(second) or (is_whole and len(set(second)) < len(set(first))):
        return ["word", "category", *weight]
    if reader.name_classes(first) or repeats(first):
        return ["category", "words", *weight]
    return ["word", "category", *weight] if repeats(second) else []
