"""Finds patterns without TensorFlow, for a packaged model. It is the graph's twin."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

import re2

from sana.corpus.lexicons.patterns import MAX_MATCHES, Piece, pieces_of
from sana.corpus.lexicons.placeholders import PLACEHOLDERS

Span = tuple[int, int]  # A range of words.


class PlainPatterns:
    """Takes pattern keys, and the `limit` of `TextSearch.spans`."""

    def __init__(self, keys: Sequence[str], limit: int | None):
        self._patterns, self._limit = list(map(pieces_of, keys)), limit
        pieces = {piece[:2] for pattern in self._patterns for piece in pattern}
        self.phrases = sorted(value for kind, value in pieces if kind == "words")
        self._expressions = {v: re2.compile(v) for kind, v in pieces if kind == "expression"}
        self._placeholders = {
            name: [*map(re2.compile, PLACEHOLDERS[name])]
            for kind, name in pieces
            if kind == "placeholder"
        }
        self._starting_with = defaultdict(list)
        for number, pattern in enumerate(self._patterns):
            self._starting_with[pattern[0][:2]].append(number)

    def find(
        self,
        text: str,
        starts: Sequence[int],
        ends: Sequence[int],
        phrases: Iterable[tuple[int, int, int]],
    ) -> Iterator[tuple[int, int, float]]:
        """Yields each word of each match in one `readable` text: its place, pattern and share.

        `starts` and `ends` are the offsets of every word that is read, ignored or not. `phrases`
        gives each match of `self.phrases` among them: its first word, its end and its number.
        """
        found: dict[tuple, list[Span]] = defaultdict(list)
        for first, end, number in phrases:
            found["words", self.phrases[number]].append((first, end))
        for name in self._placeholders:
            found["placeholder", name] += self._placeholder(name, text, starts, ends)
        for source in self._expressions:
            found["expression", source] += self._expression(source, text, starts, ends)
        for number in [n for piece in found for n in self._starting_with.get(piece, ())]:
            pieces = self._patterns[number]
            chained = _chained(pieces, [found.get(piece[:2], []) for piece in pieces])
            for piece, spans in zip(pieces, chained, strict=True):
                for first, end in spans:
                    share = 1 if piece.kind == "words" else 1 / (end - first)
                    yield from ((place, number, share) for place in range(first, end))

    def _placeholder(
        self, name: str, text: str, starts: Sequence[int], ends: Sequence[int]
    ) -> Iterator[Span]:
        search, look_alike = self._placeholders[name]
        for match in search.finditer(text):
            first, end = bisect_right(ends, match.start()), bisect_left(starts, match.end())
            is_whole = (
                first < end and match.start() <= starts[first] and ends[end - 1] <= match.end()
            )
            if is_whole and not look_alike.fullmatch(match[0]):
                yield first, end

    def _expression(
        self, source: str, text: str, starts: Sequence[int], ends: Sequence[int]
    ) -> Iterator[Span]:
        for match in islice(self._expressions[source].finditer(text), MAX_MATCHES):
            first, end = bisect_right(ends, match.start()), bisect_left(starts, match.end())
            if first < end:
                yield first, end
            elif self._limit is not None and first < len(starts):
                yield first, first + 1
            elif self._limit is not None and 0 < len(starts) < self._limit:
                yield first - 1, first


def _chained(pieces: list[Piece], spans: list[list[Span]]) -> list[list[Span]]:
    """Keeps each piece's spans that are part of a whole match."""
    steps = list(pairwise(range(len(pieces))))
    for before, after in steps:
        allowed = {end + gap for _, end in spans[before] for gap in range(pieces[after].gap + 1)}
        spans[after] = [span for span in spans[after] if span[0] in allowed]
    for before, after in reversed(steps):
        allowed = {first - gap for first, _ in spans[after] for gap in range(pieces[after].gap + 1)}
        spans[before] = [span for span in spans[before] if span[1] in allowed]
    return spans
