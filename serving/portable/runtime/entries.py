"""Finds a list's entries, whether they are phrases or patterns. It is the twin of `EntryTable`."""

from typing import NamedTuple

import numpy as np

from sana.corpus.lexicons.plain_matching import PlainPatterns
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.phrases import Phrases
from sana.serving.portable.runtime.segments import firsts, runs
from sana.serving.portable.runtime.spellings import Words


class Found(NamedTuple):
    """Each word of each match."""

    places: np.ndarray
    entries: np.ndarray
    shares: np.ndarray  # 1, but the words of a placeholder or an expression share 1 among them.


class Entries:
    def __init__(self, parts: Parts, name: str):
        facts, is_pattern = parts.facts[name], parts.array(f"{name}.is_pattern")
        self._plain_numbers, self._pattern_numbers = map(np.flatnonzero, (~is_pattern, is_pattern))
        self._plain, self._pieces = (
            Phrases(parts, f"{name}.{kind}") for kind in ("plain", "pieces")
        )
        self._patterns = PlainPatterns(facts["patterns"], facts["limit"])

    def find(self, words: Words, kept: np.ndarray | None = None) -> Found:
        """Returns places among the `kept` words. Phrases see only those, and patterns see all."""
        starts, ends, numbers = self._plain.spans(words if kept is None else words.take(kept))
        places, entries = runs(starts, ends - starts), self._plain_numbers[numbers]
        plain = Found(places, entries.repeat(ends - starts), np.ones(len(places)))
        if not len(self._pattern_numbers):
            return plain
        found = self._find_patterns(words)
        if kept is not None:
            is_kept = np.isin(found.places, kept)
            places, entries, shares = (part[is_kept] for part in found)
            found = Found(kept.searchsorted(places), entries, shares)
        return Found(*map(np.concatenate, zip(plain, found, strict=True)))

    def _find_patterns(self, words: Words) -> Found:
        origins, starts, ends = (
            firsts(words.lengths).tolist(),
            words.starts.tolist(),
            words.ends.tolist(),
        )
        pieces: list[list[tuple[int, int, int]]] = [[] for _ in origins]
        for first, end, number in self._pieces.spans(words).T.tolist():
            row = words.rows[first]
            pieces[row].append((first - origins[row], end - origins[row], number))
        found = []
        for row, (origin, length) in enumerate(zip(origins, words.lengths.tolist(), strict=True)):
            own = slice(origin, origin + length)
            matches = self._patterns.find(words.texts[row], starts[own], ends[own], pieces[row])
            found += [(origin + place, number, share) for place, number, share in matches]
        places, numbers, shares = np.reshape(found, (-1, 3)).T
        return Found(places.astype(int), self._pattern_numbers[numbers.astype(int)], shares)
