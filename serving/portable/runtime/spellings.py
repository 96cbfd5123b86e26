"""The words that a loaded model has met, so that each is folded, hashed and cut only once."""

from collections import defaultdict
from collections.abc import Callable
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from sana.serving.portable.runtime.segments import places_within


class Numbering:
    """Gives each new string the next number."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def add(self, strings: list[str]) -> tuple[np.ndarray, list[str]]:
        """Returns the strings' numbers, and the strings that were new."""
        known = len(self._numbers)
        numbers = np.fromiter(map(self._numbers.__getitem__, strings), np.int64, len(strings))
        return numbers, list(islice(reversed(self._numbers), len(self._numbers) - known))[::-1]


class Growing:
    """An array that takes more rows in amortised constant time."""

    def __init__(self, rows: np.ndarray):
        self.values = self._room = rows

    def extend(self, rows: np.ndarray) -> None:
        start, end = len(self.values), len(self.values) + len(rows)
        if end > len(self._room):
            self._room = np.empty((2 * end, *rows.shape[1:]), rows.dtype)
            self._room[:start] = self.values
        self._room[start:end] = rows
        self.values = self._room[:end]


Describe = Callable[[list[str], list[str]], np.ndarray]  # From typed and folded words, a row each.


class Spellings:
    """A word as typed begins with a space, unless it touches the word before it."""

    def __init__(self, fold: Callable[[str], str]):
        self._fold, self._numbering = fold, Numbering()
        self._columns: dict[Describe, Growing] = {}
        self.typed: list[str] = []
        self.folded: list[str] = []

    def numbers(self, typed: list[str]) -> np.ndarray:
        numbers, new = self._numbering.add(typed)
        self.typed += new
        self.folded += map(self._fold, map(str.lstrip, new))
        return numbers

    def column(self, describe: Describe) -> np.ndarray:
        """Returns a row for every spelling. `describe` sees each spelling once."""
        if describe not in self._columns:
            self._columns[describe] = Growing(describe(self.typed, self.folded))
        column = self._columns[describe]
        if (known := len(column.values)) < len(self.typed):
            column.extend(describe(self.typed[known:], self.folded[known:]))
        return column.values


class Words(NamedTuple):
    """A batch's words, end to end. Offsets count code points in each text as given."""

    spellings: Spellings
    texts: list[str]  # As far as they are read.
    lengths: np.ndarray  # (texts,)
    rows: np.ndarray  # (words,), as are the rest.
    numbers: np.ndarray  # Among the `spellings`.
    starts: np.ndarray
    ends: np.ndarray

    def column(self, describe: Describe) -> np.ndarray:
        """Returns a row for each word."""
        return self.spellings.column(describe).take(self.numbers, 0)

    def take(self, places: np.ndarray) -> "Words":
        rows, *rest = (part[places] for part in (self.rows, self.numbers, self.starts, self.ends))
        lengths = np.bincount(rows, minlength=len(self.lengths))
        return Words(self.spellings, self.texts, lengths, rows, *rest)

    def first(self, limit: int) -> "Words":
        if self.lengths.max(initial=0) <= limit:
            return self
        return self.take(np.flatnonzero(places_within(self.lengths) < limit))
