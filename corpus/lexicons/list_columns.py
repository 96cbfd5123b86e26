"""Reads a list's table once its columns have names."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from sana.core.errors import SanaError, count, quote_all
from sana.corpus.labels import label_key
from sana.corpus.lexicons import list_cells
from sana.corpus.lexicons.list_cells import holds_amounts, read_weight, role_of
from sana.corpus.lexicons.list_expressions import cut_entries
from sana.corpus.lexicons.list_flags import take_flags
from sana.corpus.lexicons.word_list import ALWAYS, IGNORE, Entry
from sana.corpus.reading.given_columns import given_columns
from sana.corpus.reading.grid import column_names
from sana.corpus.reading.table import GridRow, Notify

DESCRIPTION = "description"
Column = Sequence[str]
Columns = dict[str, Column]


class ColumnReader:
    """Reads the columns of one file, with the data's classes as a clue."""

    def __init__(self, path: Path, classes: Iterable[str], notify: Notify, wanted: str | None):
        self.path, self.classes, self.wanted = path, set(map(label_key, classes)), wanted
        self._notify = notify
        self.descriptions: set[tuple[str, str]] = set()  # Each category, with what is said of it.
        self._flagged: set[int] = set()  # The lines of the table at hand that say `always`.

    def note(self, message: str) -> None:
        self._notify(f"{self.path}: {message}")

    def is_class(self, cell: str) -> bool:
        return label_key(cell) in self.classes

    def name_classes(self, cells: Collection[str]) -> bool:
        return 2 * sum(map(self.is_class, cells)) > sum(map(bool, cells))

    def are_weights(self, column: Sequence[str], name: str = "") -> bool:
        """Tells numbers that are weights from those that are classes."""
        cells = {cell for cell in column if cell and cell.casefold() != IGNORE}
        if role_of(name) == "category" and not any(map(list_cells.is_weight, cells)):
            return False  # Such as the categories "yes" and "no".
        are_classes, ids = all(map(self.is_class, cells)), list_cells.whole_numbers(cells)
        is_named = role_of(name) == "category" and name.casefold() not in ("sentiment", "polarity")
        if is_named and (ids or are_classes or name.casefold() != "label"):
            return False
        if not (ids[1:] and sorted(ids) == list(range(len(ids))) and len(ids) < len(column)):
            return not (are_classes and cells and all("." in cell for cell in cells))
        numbers, remedy = f"the numbers 0 to {max(ids)}", '"word,weight" or "word,category"'
        if not self.classes:
            raise SanaError(
                f"{self.path}: {numbers} could be weights or class ids; say which with the header "
                f"{remedy}."
            )
        kind = "class ids" if are_classes else "weights"
        self.note(f"read {numbers} as {kind}; to choose, add the header {remedy}.")
        return not are_classes

    def under_header(self, header: list[str], rows: list[GridRow]) -> list[Entry]:
        self._flagged = set()
        if not self.is_class(ALWAYS):
            rows, self._flagged = take_flags(header, rows, self.path)
        by_place = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
        names = column_names(header + [""] * (len(by_place) - len(header)))
        columns: Columns = {names[i]: cells for i, cells in enumerate(by_place) if any(cells)}
        if not columns:
            return []
        entry, others = self._entry_column(columns, unnamed=set(names) - set(header))
        category, weight = self._category_and_weight(columns[entry], others)
        lines, blanks = [line for line, _ in rows], [""] * len(rows)
        if others and not (category or weight):
            return self._wide(entry, columns[entry], others, lines)
        texts = [[cell] if cell else [] for cell in columns[entry]]
        categories = list(columns.get(category, blanks))
        if category and (place := names.index(entry)) > names.index(category):
            if len({*categories} - {""}) == sum(map(bool, categories)) < len(rows):
                self.note("a blank category was read as the one above it, as in merged cells.")
                for index in range(1, len(rows)):
                    categories[index] = categories[index] or categories[index - 1]
            if entry.casefold().endswith("s"):  # As in: billing,"invoice, refund",fee
                end = None if place + 1 == len(header) else place + 1
                texts = [_parts(",".join(cells[place:end])) for _, cells in rows]
                columns = {n: c for n, c in columns.items() if n not in names[place:end]}
        described = [name for name in columns if category and name.casefold() == DESCRIPTION]
        for name in described:
            self.descriptions |= set(filter(all, zip(categories, columns[name], strict=True)))
        read = [entry, *filter(None, [category, weight]), *described]
        self._announce(read, columns)
        return self._joined(texts, categories, columns.get(weight, blanks), lines)

    def _entry_column(self, columns: Columns, unnamed: set[str]) -> tuple[str, Columns]:
        """Also returns the other columns that may say something of an entry's side."""
        if self.wanted:
            entry, *rest = given_columns(self.wanted, "lexicon", list(columns), [], str(self.path))
            return entry, {name: columns[name] for name in rest}
        named = [name for name in columns if role_of(name, loosely=True) == "entry"]
        texts = [name for name in columns if not role_of(name) and not holds_amounts(columns[name])]
        if not named and not texts:
            raise self._unclear("entries", columns)
        entry = min(named, key=list_cells.rank_of) if named else texts[0]
        rest = [name for name in columns if role_of(name, loosely=True) not in ("entry", "other")]
        rest += ["pos"] if columns.keys() >= {"pos", "neg"} else []  # Then no part of speech.
        return entry, {name: columns[name] for name in rest if name not in {entry, *unnamed}}

    def _category_and_weight(self, entries: Sequence[str], columns: Columns) -> tuple[str, str]:
        """Returns the names of those columns, with "" for none."""
        ranked = sorted(columns, key=list_cells.rank_of)
        numeric = [name for name in ranked if holds_amounts(columns[name])]
        textual = [name for name in ranked if name not in (*numeric, *columns[name])]
        weight = next((name for name in ranked if role_of(name, loosely=True) == "weight"), "")
        candidates = [
            *(name for name in textual if self.name_classes(columns[name])),
            *(name for name in ranked if role_of(name, loosely=True) == "category"),
            *(name for name in ranked if len(ranked) == 1 and not self.is_class(name)),
        ]
        category = next((name for name in candidates if name != weight), "")
        if category in numeric and self.are_weights(columns[category], category):
            return "", weight or category
        rest = [name for name in numeric if name != category]
        # In the long form, an entry has a row for each category, and a column says which hold.
        if category and rest and not weight and (self.wanted or list_cells.repeats(entries)):
            if rest[1:]:
                raise self._unclear("weights", columns)
            return category, rest[0]
        return category, weight

    def _wide(self, entry: str, texts: Column, columns: Columns, lines: list[int]) -> list[Entry]:
        """Reads a column for each category. Statistics beside them have few blanks or zeros."""
        marks = {name: list_cells.as_marks(cells, name) for name, cells in columns.items()}
        marks = {name: cells for name, cells in marks.items() if holds_amounts(cells)}
        sparse = {name for name, cells in marks.items() if 5 * cells.count("0") >= len(lines)}
        chosen = list(filter(self.is_class, marks))
        if self.wanted or sparse.union(chosen) == set(columns):
            chosen = list(columns)
        if not chosen or not marks.keys() >= set(chosen):
            raise self._unclear("categories or weights", [entry, *columns])
        self._announce([entry, *chosen], columns)
        own = [[text] if text else [] for text in texts]
        found = (self._joined(own, [name] * len(own), marks[name], lines) for name in chosen)
        # Binding entries keep the order of the rows, which settles their disagreements.
        rows = {text: row for row, text in enumerate(texts)}
        return sorted(chain.from_iterable(found), key=lambda e: rows[e.text] if e.always else -1)

    def _joined(
        self, texts: list[list[str]], categories: Column, weights: Column, lines: list[int]
    ) -> list[Entry]:
        known = set(map(label_key, categories)) | self.classes
        bare = [line for line, name in zip(lines, categories, strict=True) if not name]
        if 0 < len(bare) < len(lines):
            self.note(f"{count(len(bare), 'line')} with no category, from line {bare[0]}.")
        # Where an entry has a row for every category, a blank is not a tick.
        is_long = any(categories) and any(weights) and list_cells.repeats([*chain(*texts)])
        entries, blank = [], "0" if is_long else "1"
        for own, category, cell, line in zip(texts, categories, weights, lines, strict=True):
            if IGNORE in (category.casefold(), cell.casefold()):
                category, cell = IGNORE, "1"
            weight = read_weight(
                cell or ("1" if line in self._flagged else blank), f"{self.path} line {line}"
            )
            names = _parts(category)  # "a|b" is two categories, if each is known by itself.
            if not names or self.is_class(category) or not known >= set(map(label_key, names)):
                names = [category]
            always = line in self._flagged
            entries += [Entry(text, name, weight, always) for text in own for name in names]
        return entries

    def _announce(self, used: list[str], names: Iterable[str]) -> None:
        is_guess = not all(role_of(name, loosely=True) or self.is_class(name) for name in used)
        if (left_out := [name for name in names if name not in used]) or is_guess:
            rest = f" and not {quote_all(left_out)}" if left_out else ""
            self.note(f"read the columns {quote_all(used)}{rest}; choose with --lexicon-column.")

    def _unclear(self, what: str, names: Iterable[str]) -> SanaError:
        return SanaError(
            f"{self.path}: it is unclear which columns of {quote_all(names, 30)} hold {what}; give "
            "--lexicon-column with the entries' column and then the others to read, joined by "
            "commas, or name the columns word, category and weight."
        )


def _parts(cell: str) -> list[str]:
    return cut_entries(cell, ",;|\n")
