"""A word's state from a static table. It is the twin of models/encoders/static.py."""

import numpy as np

from sana.serving.portable.runtime.parts import Parts, PieceTable
from sana.serving.portable.runtime.spellings import Words
from sana.serving.portable.runtime.tokenizers import NO_PIECE, Tokenizer


class StaticTable:
    batch_characters = 300_000

    def __init__(self, parts: Parts, tokenizer: Tokenizer):
        self._table, self._tokenizer = PieceTable(parts), tokenizer

    def states(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Returns a table of states, and each word's row in it."""
        return words.spellings.column(self._sums), words.numbers

    def _sums(self, typed: list[str], folded: list[str]) -> np.ndarray:
        first, *later = self._tokenizer.ids(typed, folded).T
        sums = self._table[first]
        for pieces in later:
            if not len(longer := np.flatnonzero(pieces != NO_PIECE)):
                break
            sums[longer] += self._table[pieces[longer]]
        return sums
