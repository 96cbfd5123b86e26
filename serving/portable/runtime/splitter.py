"""Splits texts into words by the graph's own patterns. It is the twin of corpus/words.py."""

from collections.abc import Iterable
from itertools import compress
from operator import add

import numpy as np

from sana.serving.portable.runtime.characters import Characters, compiled
from sana.serving.portable.runtime.parts import Facts
from sana.serving.portable.runtime.plain_text import GAP, PlainText, without_markup
from sana.serving.portable.runtime.segments import firsts, runs, sizes
from sana.serving.portable.runtime.spellings import Growing, Numbering, Spellings, Words

# Past either of these, what was remembered is dropped. That bounds the memory.
_MAX_CHARACTERS, _MAX_SPELLINGS = 3_000_000, 150_000


class Splitter:
    """No word holds a space, so the pattern reads each distinct chunk between spaces only once."""

    def __init__(self, facts: Facts):
        self._facts, self.characters = facts, Characters(facts)
        self.forget()

    def forget(self) -> None:
        self._spellings = Spellings(self.characters.fold)
        self._numbering, self._characters = Numbering(), 0
        self._chunks = Growing(np.zeros((0, 3), np.int64))  # Size, first word and count of words.
        self._words = Growing(np.zeros((0, 3), np.int32))  # Spelling, start and end in the chunk.

    def is_cut(self, text: str) -> bool:
        """Says whether a text goes on past what `split` reads."""
        return len(text.encode("utf-8", "replace")) > self._facts["max_bytes"]

    def split(self, texts: list[str]) -> Words:
        if self._characters > _MAX_CHARACTERS or len(self._spellings.typed) > _MAX_SPELLINGS:
            self.forget()
        texts = list(map(self._readable, texts))
        plain = self._plain(texts)
        chunks, new = self._numbering.add(plain.text.split(" "))
        if new:
            self._learn(new)
        widths, first_words, counts = self._chunks.values.take(chunks, 0).T
        numbers, starts, ends = self._words.values.take(runs(first_words, counts), 0).T
        chunk_starts = firsts(widths + 1).repeat(counts)
        starts, ends = (plain.given_offsets(chunk_starts + part) for part in (starts, ends))
        text_starts = firsts(sizes(texts) + len(GAP))
        lengths = np.diff(starts.searchsorted(text_starts), append=len(starts))
        rows, origins = np.arange(len(texts)).repeat(lengths), text_starts.repeat(lengths)
        numbers = numbers.astype(np.int64)
        return Words(
            self._spellings, texts, lengths, rows, numbers, starts - origins, ends - origins
        )

    def _readable(self, text: str) -> str:
        limit = self._facts["max_bytes"]
        if not text.isascii():
            text = text[:limit].encode("utf-8", "replace")[:limit].decode("utf-8", "replace")
        return text[:limit].replace(self._facts["cut"], " ")

    def _plain(self, texts: list[str]) -> PlainText:
        if not (line_break := self._facts["line_break"]):
            return without_markup(texts)
        # The first splitter knows no other markup.
        blanked = (compiled(line_break).sub(lambda tag: " " * len(tag[0]), text) for text in texts)
        return PlainText(GAP.join(blanked), [], [])

    def _learn(self, chunks: list[str]) -> None:
        """The pattern for ASCII alone is several times quicker, and far quicker to compile."""
        rows, is_ascii = np.zeros((len(chunks), 3), np.int64), _flags(map(str.isascii, chunks))
        for chosen, pattern in (is_ascii, "ascii_word"), (~is_ascii, "word"):
            if chosen.any():
                rows[chosen] = self._add_words(list(compress(chunks, chosen.tolist())), pattern)
        self._chunks.extend(rows)

    def _add_words(self, chunks: list[str], pattern: str) -> np.ndarray:
        """Returns the rows for `_chunks`."""
        joined = " ".join(chunks)
        pieces = compiled(f"({self._facts[pattern]})").split(joined)  # A gap, a word, a gap...
        bounds, words = sizes(pieces).cumsum(), pieces[1::2]
        starts, ends = bounds[:-1:2], bounds[1::2]
        if not joined.isascii():  # A word of invisible characters is none.
            is_visible = _flags(map(self.characters.fold, words))
            words, starts, ends = (
                list(compress(words, is_visible)),
                starts[is_visible],
                ends[is_visible],
            )
        spaces = map(["", " "].__getitem__, (starts != np.append(-1, ends)[:-1]).tolist())
        numbers = self._spellings.numbers(list(map(add, spaces, words)))

        chunk_starts = firsts((widths := sizes(chunks)) + 1)
        first_words = starts.searchsorted(chunk_starts)
        counts = np.diff(first_words, append=len(starts))
        origins, known = chunk_starts.repeat(counts), len(self._words.values)
        self._words.extend(np.stack([numbers, starts - origins, ends - origins], 1, dtype=np.int32))
        self._characters += len(joined) + 1
        return np.stack([widths, known + first_words, counts], 1)


def _flags(values: Iterable[object]) -> np.ndarray:
    return np.fromiter(values, bool)
