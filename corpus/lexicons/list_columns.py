"""Judges the columns of a list's table by their cells, and joins them into entries."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sana.core.errors import SanaError, count, quote
from sana.corpus.labels import label_key
from sana.corpus.lexicons.list_cells import (
    CATEGORY,
    is_amount,
    is_weight,
    read_weight,
    role_of,
    whole_numbers,
)
from sana.corpus.lexicons.word_list import IGNORE, Entry
from sana.corpus.reading.table import GridRow, Notify

Column = dict[int, str]  # The filled cells, by their row's index.
MAX_TITLE_ROWS = 5
_SEVERAL = re.compile(r"[,;|\n]")


class ColumnReader:
    """Reads the columns of one file, with the data's classes as a clue."""

    def __init__(self, path: Path, classes: Iterable[str], notify: Notify):
        self.path, self.classes = path, set(map(label_key, classes))
        self._notify = notify

    def note(self, message: str) -> None:
        self._notify(f"{self.path}: {message}")

    def category_place(self, first: Sequence[str], second: Sequence[str]) -> int | None:
        """Says which of two columns holds the categories, if either shows it."""
        named = [self.name_classes(column) for column in (first, second)]
        if named[0] != named[1]:
            return named.index(True)
        sizes = [len({cell.casefold() for cell in column}) for column in (first, second)]
        return None if sizes[0] == sizes[1] else sizes.index(min(sizes))

    def are_weights(self, column: Column, name: str) -> bool:
        """Tells weights from categories, which may be class ids."""
        cells = [cell for cell in column.values() if cell.casefold() != IGNORE]
        role, ids = role_of(name, loosely=True), whole_numbers(cells)
        if role == CATEGORY and not (cells and all(map(is_weight, cells))):
            return False
        is_scale = name.casefold() in ("sentiment", "polarity")
        if not ids or (role == CATEGORY and not is_scale):
            return not ids
        if len(set(ids)) == len(ids) or not 1 < len(set(ids)) == max(ids) + 1 - min(ids):
            return True
        are_classes, remedy = all(map(self.is_class, cells)), '"word,weight" or "word,category"'
        numbers = f"the numbers {min(ids)} to {max(ids)}"
        if min(ids) == 0 and not self.classes:
            raise SanaError(
                f"{self.path}: {numbers} could be weights or class ids; say which with the header "
                f"{remedy}."
            )
        are_ids = are_classes and min(ids) == 0
        if are_classes or min(ids) == 0:
            kind = "class ids" if are_ids else "weights"
            self.note(f"read {numbers} as {kind}; to choose, add the header {remedy}.")
        return not are_ids

    def is_class(self, cell: str) -> bool:
        return label_key(cell) in self.classes

    def name_classes(self, cells: Collection[str]) -> bool:
        return 2 * sum(map(self.is_class, cells)) > len(cells)

    def joined(
        self, texts: dict[int, list[str]], categories: Column, weights: Column, rows: list[GridRow]
    ) -> list[Entry]:
        known = {label_key(cell) for cell in categories.values()} | self.classes
        names = {"": [""], IGNORE: [IGNORE]}
        for cell in set(categories.values()):
            parts = parts_of(cell)  # "a|b" is two categories, if each is known by itself.
            is_several = parts and not self.is_class(cell) and known >= set(map(label_key, parts))
            names[cell] = parts if is_several else [cell]
        if categories and (bare := [index for index in texts if index not in categories]):
            self.note(f"{count(len(bare), 'line')} with no category, from line {rows[bare[0]][0]}.")
        # Where an entry has a row for every category, a blank is not a tick.
        is_long = categories and weights and repeats([text for t in texts.values() for text in t])
        entries, blank = [], "0" if is_long else "1"
        for index, own in texts.items():
            category, cell = categories.get(index, ""), weights.get(index, blank)
            if IGNORE in (category.casefold(), cell.casefold()):
                category, cell = IGNORE, "1"
            weight = read_weight(cell, f"{self.path} line {rows[index][0]}")
            entries += [Entry(text, name, weight) for text in own for name in names[category]]
        return entries

    def with_signs(self, entries: list[Entry], is_next: bool = False) -> list[Entry]:
        """A category with weights of both signs cannot be one side.

        If the weight `is_next` to the entry, the signs are the sides.
        """
        positive = {entry.category for entry in entries if entry.weight > 0} - {""}
        mixed = next((e for e in entries if e.weight < 0 and e.category in positive), None)
        if mixed and not is_next:
            raise SanaError(
                f"{self.path}: {quote(mixed.text)} has a negative weight in the category "
                f"{quote(mixed.category)}, where others are positive; keep only the entries that "
                "speak for their category, or drop the categories."
            )
        if not mixed:
            return entries
        self.note("left out the categories, since one has weights of both signs.")
        return [e if e.category == IGNORE else e._replace(category="") for e in entries]


def filled_cells(cells: list[str]) -> list[str]:
    return list(filter(None, cells))


def parts_of(cell: str) -> list[str]:
    return filled_cells([part.strip() for part in _SEVERAL.split(cell)])


def columns_of(rows: list[GridRow]) -> dict[int, Column]:
    columns = defaultdict[int, Column](dict)
    for index, (_, cells) in enumerate(rows):
        for place, cell in enumerate(cells):
            if cell:
                columns[place][index] = cell
    return dict(columns)


def first_wide_row(rows: list[GridRow]) -> int | None:
    top = enumerate(rows[: MAX_TITLE_ROWS + 1])
    return next((index for index, (_, cells) in top if len(filled_cells(cells)) > 1), None)


def is_ignored(cells: list[str]) -> bool:
    return len(cells) > 1 and cells[1].casefold() == IGNORE


def holds_amounts(column: Column) -> bool:
    """Most cells decide, so that a mistyped one is reported where it is read."""
    cells = [cell for cell in column.values() if cell.casefold() != IGNORE]
    return 2 * sum(map(is_amount, cells)) > len(cells)


def repeats(cells: list[str]) -> bool:
    return 0 < 2 * len({cell.casefold() for cell in cells}) <= len(cells)
