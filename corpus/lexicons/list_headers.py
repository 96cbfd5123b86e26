"""Finds the header of a list's table, and reads the columns that it names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.lexicons.list_cells import (
    CATEGORY,
    ENTRY,
    OTHER,
    WEIGHT,
    is_amount,
    is_weight,
    rank_of,
    read_weight,
    role_of,
)
from sana.corpus.lexicons.list_columns import (
    MAX_TITLE_ROWS,
    Column,
    ColumnReader,
    columns_of,
    filled_cells,
    first_wide_row,
    holds_amounts,
    is_ignored,
    parts_of,
    repeats,
)
from sana.corpus.lexicons.word_list import IGNORE, Entry
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import GridRow


class _Layout(NamedTuple):
    """The places of the columns that count."""

    entry: int
    category: int | None = None
    weight: int | None = None
    wide: Sequence[int] = ()  # One for each category, with its entries' weights.


def header_index(reader: ColumnReader, rows: list[GridRow]) -> int | None:
    top = [cells for _, cells in rows[: MAX_TITLE_ROWS + 1]]
    for index, cells in enumerate(top):
        roles = {role_of(cell, loosely=True) for cell in cells if cell}
        if ENTRY in roles and roles & {CATEGORY, WEIGHT} and not _recurs(cells, rows[index:]):
            return index
    first = first_wide_row(rows)
    if first is not None and _is_header(reader, top[first], rows[first:]):
        return first
    is_table = extension(reader.path) in (".csv", ".tsv", ".xlsx")
    lone = (i for i, cells in enumerate(top[:1]) if role_of("\0".join(cells)) == ENTRY)
    return next(lone, None) if is_table and first is None else None


def under_header(reader: ColumnReader, header: list[str], rows: list[GridRow]) -> list[Entry]:
    if not rows:
        return []
    columns = columns_of(rows)
    named = {i: name for i, name in enumerate(header) if i in columns}
    entry, category, weight, wide = _layout(reader, named, columns, len(rows))
    if wide:
        return _wide(reader, columns[entry], {named[i]: columns[i] for i in wide}, rows)
    chosen = {ENTRY: entry, CATEGORY: category, WEIGHT: weight}
    used = {role: i for role, i in chosen.items() if i is not None}
    if len(used) < len(named) or any(role_of(named[i], True) != r for r, i in used.items()):
        read = ", ".join(f"{quote(named[i])} as the {role}" for role, i in used.items())
        reader.note(f"read {read}; to choose, name the columns word, category and weight.")
    texts = {index: [text] for index, text in columns[entry].items()}
    categories, weights = (columns[used[r]] if r in used else {} for r in (CATEGORY, WEIGHT))
    if category is not None and category < entry:
        categories = _filled_down(reader, categories, texts)
        if named[entry].casefold().endswith("s"):  # As in: billing,"invoice, refund"
            last = None if entry == max(named) else entry + 1
            texts = {i: parts_of(",".join(rows[i][1][entry:last])) for i in texts}
    found = reader.joined(texts, categories, weights, rows)
    return reader.with_signs(found, is_next=weight == entry + 1)


def _is_header(reader: ColumnReader, cells: list[str], rows: list[GridRow]) -> bool:
    """Judges a first row whose names do not settle it."""
    if is_ignored(filled_cells(cells)) or _recurs(cells, rows):
        return False
    columns = columns_of([row for row in rows if row[1] != cells])
    named = {i: cell for i, cell in enumerate(cells) if cell}
    numeric = {i for i in named if i in columns and holds_amounts(columns[i])}
    if any(map(is_amount, named.values())):  # Of numbers, only class ids may head columns.
        is_wide = len(named) > 2 and all(map(reader.is_class, filter(is_weight, cells)))
        return is_wide and role_of(filled_cells(cells)[0]) == ENTRY
    if any(reader.is_class(cell) for i, cell in named.items() if i not in numeric):
        return False
    if columns and role_of(filled_cells(cells)[0]) == ENTRY:
        return True
    for i, cell in named.items():
        values = list(columns.get(i, {}).values())
        if role_of(cell) == CATEGORY and (repeats(values) or reader.name_classes(values)):
            return True
    return any(len(columns[i]) > 1 and not re.search(r"\d", named[i]) for i in numeric)


def _layout(
    reader: ColumnReader, named: dict[int, str], columns: dict[int, Column], rows: int
) -> _Layout:
    roles = {i: role_of(name, loosely=True) for i, name in named.items()}
    ranked = sorted(named, key=lambda i: rank_of(named[i]))
    numeric = [i for i in named if holds_amounts(columns[i])]
    textual = [i for i in named if i not in numeric and roles[i] != OTHER]
    entries = [i for i in ranked if roles[i] == ENTRY] or [i for i in textual if not roles[i]]
    if not entries:
        raise SanaError(
            f"{reader.path}: no column of {quote_all(named.values())} holds entries; name the one "
            'that does "word".'
        )
    entry, weight = entries[0], next((i for i in ranked if roles[i] == WEIGHT), None)
    textual = [i for i in textual if roles[i] != ENTRY and i != entry]
    amounts = [i for i in numeric if roles[i] not in (OTHER, ENTRY) and named[i]]
    of_classes = [i for i in numeric if i != entry and reader.is_class(named[i])]
    candidates = [
        *(i for i in textual if reader.name_classes(columns[i].values())),
        *(i for i in ranked if roles[i] == CATEGORY),
        *(i for i in textual if weight is None and not amounts and not of_classes),
    ]
    category = next((i for i in candidates if i != weight), None)
    if category is not None:
        if reader.are_weights(columns[category], named[category]):  # Such as a sentiment of -2.
            return _Layout(entry, None, category if weight is None else weight)
        is_long = len(set(columns[entry].values())) < len(columns[entry])
        if weight is None and is_long:
            weight = next((i for i in amounts if i != category), None)
        return _Layout(entry, category, weight)
    if weight is not None or not (amounts or of_classes):
        return _Layout(entry, None, weight)
    sparse = [i for i in amounts if _is_sparse(columns[i], rows)]
    if of_classes or len(sparse) > 1:
        return _Layout(entry, wide=sorted({*of_classes, *sparse}))
    if reader.are_weights(columns[amounts[0]], named[amounts[0]]):
        return _Layout(entry, None, amounts[0])
    return _Layout(entry, amounts[0])


def _wide(
    reader: ColumnReader, texts: Column, marks: dict[str, Column], rows: list[GridRow]
) -> list[Entry]:
    if not all(map(reader.is_class, marks)):
        reader.note(f"took these columns for categories: {quote_all(marks)}.")
    return reader.with_signs(
        [
            Entry(texts[i], name, read_weight(cell, f"{reader.path} line {rows[i][0]}"))
            for name, column in marks.items()
            for i, cell in column.items()
            if i in texts and cell.casefold() != IGNORE
        ]
    )


def _filled_down(reader: ColumnReader, categories: Column, rows: Collection[int]) -> Column:
    """A spreadsheet's merged cell names a category only in its first row."""
    is_merged = not any(n > 1 for n in Counter(categories.values()).values())
    if not is_merged or categories.keys() >= set(rows):
        return categories
    reader.note("a blank category was read as the one above it.")
    filled, last = {}, ""
    for index in sorted({*rows, *categories}):
        filled[index] = last = categories.get(index, last)
    return filled


def _is_sparse(column: Column, rows: int) -> bool:
    """A category's column is blank or 0 for some entries. A measurement's is not."""
    weights = [read_weight(cell, "") for cell in column.values() if is_amount(cell)]
    return min(weights) >= 0 and sum(map(bool, weights)) < rows


def _recurs(header: list[str], rows: list[GridRow]) -> bool:
    """A category comes again further down its column; a column's name does not."""
    return any(
        name and name.casefold() == cell.casefold() and role_of(name, loosely=True) != ENTRY
        for _, cells in rows
        if cells != header
        for name, cell in zip(header, cells, strict=False)
    )
