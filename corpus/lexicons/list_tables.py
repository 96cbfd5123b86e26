"""Reads a list's table by its header, by cells that name classes, or by those that recur."""

import re

from sana.core.errors import SanaError, count, quote, quote_all
from sana.corpus.labels import label_key
from sana.corpus.lexicons.list_cells import (
    is_weight,
    whole_numbers,
)
from sana.corpus.lexicons.list_columns import (
    ColumnReader,
    columns_of,
    filled_cells,
    first_wide_row,
    holds_amounts,
    is_ignored,
    parts_of,
    repeats,
)
from sana.corpus.lexicons.list_headers import header_index, under_header
from sana.corpus.lexicons.word_list import IGNORE, Entry
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import GridRow


def table_entries(reader: ColumnReader, rows: list[GridRow]) -> list[Entry]:
    rows = [row for row in rows if any(row[1])]
    if not rows:
        return []
    if (start := header_index(reader, rows)) is not None:
        return under_header(reader, rows[start][1], _below(reader, rows, start))
    if (start := _class_row_index(reader, rows)) is not None:
        return _column_for_each_class(reader, rows[start][1], _below(reader, rows, start))
    filled = [(line, filled_cells(cells)) for line, cells in rows]
    ignored = [Entry(cells[0], IGNORE) for _, cells in filled if is_ignored(cells)]
    listed = [row for row in filled if not is_ignored(row[1])]
    if all(len(cells) == 1 for _, cells in listed):
        return ignored + [Entry(cells[0]) for _, cells in listed]
    found = _without_header(reader, _entry_first(listed))
    return ignored + (
        found or _grid(reader, [r for r in rows if not is_ignored(filled_cells(r[1]))])
    )


def _class_row_index(reader: ColumnReader, rows: list[GridRow]) -> int | None:
    if (first := first_wide_row(rows)) is None:
        return None
    named = {label_key(_heading(cell)) for cell in rows[first][1]} & reader.classes
    seconds = [cells[1] for _, cells in rows[first + 1 :] if cells[1:]]
    is_heading = len(named) > 1 and rows[first + 1 :] and not reader.name_classes(seconds)
    return first if is_heading else None


def _below(reader: ColumnReader, rows: list[GridRow], start: int) -> list[GridRow]:
    if start:
        reader.note(f"{count(start, 'title row')} above line {rows[start][0]} left out.")
    return [row for row in rows[start + 1 :] if row[1] != rows[start][1]]


def _without_header(reader: ColumnReader, rows: list[GridRow]) -> list[Entry]:
    """Takes filled cells. Returns nothing if no column is of weights or categories."""
    pairs = {i: cells for i, (_, cells) in enumerate(rows) if cells[1:]}
    first, second = ({i: cells[at] for i, cells in pairs.items()} for at in (0, 1))
    third = {i: cells[2] for i, cells in pairs.items() if cells[2:]}
    third = third if 2 * len(third) > len(pairs) and holds_amounts(third) else {}
    texts = {i: cells[:1] for i, (_, cells) in enumerate(rows)}
    words = [cell for cell in second.values() if not is_weight(cell)]
    if len(words) < len(second) and (holds_amounts(second) or not repeats(words)):
        if reader.are_weights(second, ""):
            return reader.joined(texts, {}, second, rows)
        return reader.joined(texts, second, {}, rows)
    place = reader.category_place([*first.values()], [*second.values()])
    values = [*(second if place else first).values()]
    is_whole = len(pairs) == len(rows)
    is_clear = reader.name_classes(values) or (is_whole and place) or repeats(values)
    if place is None or not is_clear:
        return []
    order = ("second", "first") if place == 0 else ("first", "second")
    reader.note("took the entries from the {} column, and categories from the {}.".format(*order))
    if place == 0:
        texts |= {i: cells[1 : 2 if third else None] for i, cells in pairs.items()}
        texts = {i: parts_of(",".join(own)) for i, own in texts.items()}
        return reader.with_signs(reader.joined(texts, first, third, rows))
    known = {value.casefold() for value in values} | reader.classes
    further = [
        Entry(cells[0], cell)
        for cells in pairs.values()
        for cell in cells[2:]
        if not third and cell.casefold() in known
    ]
    return reader.with_signs(reader.joined(texts, second, third, rows)) + further


def _grid(reader: ColumnReader, rows: list[GridRow]) -> list[Entry]:
    """Reads cells that are all text: entries typed side by side, or a column for each class."""
    top, width = rows[0][1], len(filled_cells(rows[0][1]))
    is_grid = len(rows) > 2 and width > 1 and all(len(cells) == len(top) for _, cells in rows)
    is_grid |= extension(reader.path) == ".xlsx" and len(rows) > 2 and width > 1
    if is_grid and not reader.classes:
        columns = columns_of(rows)
        is_stacked = all(max(column) + 1 == len(column) for column in columns.values())
        is_uneven = len(set(map(len, columns.values()))) > 1
        if not (is_stacked and is_uneven and len(rows) > width):
            raise SanaError(
                f"{reader.path} line {rows[0][0]} ({quote_all(filled_cells(top))}) could be "
                "entries or categories; name the classes with --classes, or write one entry a line "
                'under the header "word,category" if they have categories.'
            )
        reader.note(f"took each column for a category: {quote_all(filled_cells(top))}.")
        return _column_for_each_class(reader, top, rows[1:])
    if len(rows) > 1:
        reader.note(
            "took every cell for an entry; if some are categories, name them like the classes, "
            'or write one entry a line under the header "word,category".'
        )
    return [Entry(cell) for _, cells in rows for cell in cells if cell]


def _column_for_each_class(
    reader: ColumnReader, header: list[str], rows: list[GridRow]
) -> list[Entry]:
    entries = []
    for index, column in sorted(columns_of(rows).items()):
        if name := "".join(header[index : index + 1]):
            entries += [Entry(text, _heading(name)) for text in column.values()]
        elif not whole_numbers(column.values()):  # Which would be the rows' numbers.
            raise SanaError(
                f"{reader.path} line {rows[min(column)][0]}: {quote(column[min(column)])} is in "
                "a column with no heading; give it its class, or delete it."
            )
    return entries


def _heading(cell: str) -> str:
    return re.sub(r"(?i)[ _](words|terms|keywords)$", "", cell)


def _entry_first(rows: list[GridRow]) -> list[GridRow]:
    """Drops a first column that numbers the rows, and moves one of other numbers to the second."""
    if not all(cells[1:] and is_weight(cells[0]) for _, cells in rows):
        return rows
    if all(is_weight(cells[1]) for _, cells in rows):
        return rows
    numbers = whole_numbers([cells[0] for _, cells in rows])
    if numbers[1:] and numbers[0] < 2 and numbers == sorted(set(numbers)):
        return [(line, cells[1:]) for line, cells in rows]
    return [(line, [cells[1], cells[0], *cells[2:]]) for line, cells in rows]
