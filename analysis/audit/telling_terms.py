"""Finds the words and phrases that tell a text's class, for the report and for `suggest`.

In any language, a word such as "the" is left out because other classes use it too.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sana.analysis.audit.passages import Passages

_MIN_TEXTS, _MIN_SHARE = 3, 0.75
# A term's class must take this part of the way from its usual share of the texts to all of them,
# even if the texts were this many standard errors luckier than usual.
_MIN_LIFT, _DEVIATIONS = 0.3, 1.28
# A listed word votes in every text that holds it, so a sure one ranks far above a frequent one.
_LIFT_POWER = 4
# A word is common if other classes' texts hold it this often, and its own not many times more.
_COMMON_RATE, _MIN_RATIO = 0.015, 5
# Of all the terms of one length, about this many may be as uneven among the classes by luck.
_LUCKY_TERMS = 5
# These can lean to one class in few texts. scikit-learn's list also has words with a meaning.
_MEANINGFUL = "amount back bill bottom call cry detail empty fill fire front full interest mill"
_STOP_WORDS = ENGLISH_STOP_WORDS - {*_MEANINGFUL.split(), "serious", "sincere", "system", "top"}
_STOP_WORDS |= {"", "ca", "did", "does", "wo"}  # What is left of "can't" and its kin.
# A phrase stands for a part of itself if it accounts for this share of that part's texts.
_WHOLE_SHARE = 0.85
# In a script without spaces, each character is a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
_MAX_WORDS, _MAX_CHARACTERS = 3, 8


class Term(NamedTuple):
    words: tuple[int, ...]
    text: str
    column: int  # Its class.
    texts: int  # Those that hold it.
    share: float  # Of those texts, the part in its class.
    lift: float  # From 0 if that is its class's usual share, up to 1.
    push: float  # Toward its class, summed over that class's texts.
    starts: np.ndarray  # Where it begins in them.


def share_bounds(hits: np.ndarray, total: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ends of Wilson's interval, `z` standard errors to each side."""
    centre, size = hits + z**2 / 2, total + z**2
    half = z * np.sqrt(hits * (total - hits) / np.maximum(total, 1) + z**2 / 4)
    return (centre - half) / size, (centre + half) / size


def telling_terms(passages: Passages, classes: np.ndarray, among: np.ndarray) -> list[Term]:
    """Returns the terms, those that push most and most surely first.

    `classes` is (texts, classes), True where a text has the class. Only the places where `among`
    is True are looked at.
    """
    if not among.any():
        return []
    rates = _Rates(passages, classes)
    terms = [term for found in _phrases(passages, among) for term in rates.terms(*found)]
    terms = [term for term in terms if len(term.words) > 1 or not rates.weak_words(term)[0]]
    by_words, wholes = {term.words: term for term in terms}, set[tuple[int, ...]]()
    reversals = []
    for term in terms:
        parts = [by_words[part] for part in _parts(term.words) if part in by_words]
        weak = rates.weak_words(term)
        if len(term.words) == 2 and parts and all(p.column != term.column for p in parts):
            reversals.append(term)  # Such as "not good".
        elif weak[0] or weak[-1]:
            continue  # "the referee" says no more than "referee".
        elif not parts or any(term.texts >= _WHOLE_SHARE * part.texts for part in parts):
            wholes.add(term.words)
    replaced = {
        part
        for words in wholes
        for part in _parts(words)
        if part in by_words and by_words[words].texts >= _WHOLE_SHARE * by_words[part].texts
    }
    found = list(_apart([by_words[words] for words in wholes - replaced], len(among)))
    return sorted(
        found + reversals, key=lambda term: (-term.push * term.lift**_LIFT_POWER, term.text)
    )


def _apart(terms: list[Term], places: int) -> Iterator[Term]:
    """Yields the terms that do not mostly overlap commoner ones."""
    taken = np.zeros(places, bool)
    for term in sorted(terms, key=lambda term: (-term.texts, -len(term.words), term.text)):
        spans = term.starts[:, None] + np.arange(len(term.words))
        if taken[spans].any(1).mean() < _WHOLE_SHARE:
            taken[spans] = True
            yield term


class _Rates:
    """Judges terms by how often each class's texts hold them, and by how hard they push."""

    def __init__(self, passages: Passages, classes: np.ndarray):
        self._passages, self._classes = passages, classes
        self._table, self._sizes = sparse.csr_matrix(classes, dtype=np.int32), classes.sum(0)
        self._word_totals, self._word_counts = self._counts(passages.words, passages.texts)
        self._summed = np.r_[0, passages.pushes.cumsum()]
        means = np.bincount(passages.texts, passages.pushes, len(classes))
        self._usual_push = means / passages.lengths.clip(1)

    def terms(self, length: int, starts: np.ndarray, numbers: np.ndarray) -> Iterator[Term]:
        """Takes where phrases of one length start, and a number for each distinct phrase."""
        passages, texts = self._passages, self._passages.texts[starts]
        totals, counts = self._counts(numbers, texts)
        cells, usual = counts.tocoo(), self._sizes / len(self._classes)
        low = share_bounds(cells.data, totals[cells.row], _DEVIATIONS)[0]
        lift = (low - usual[cells.col]) / (1 - usual[cells.col]).clip(1e-9)
        passes = (lift >= _MIN_LIFT) & ~self._is_common(cells.data, totals[cells.row], cells.col)
        passes &= cells.data >= _MIN_SHARE * totals[cells.row]
        luck = special.bdtrc(cells.data - 1, totals[cells.row], usual[cells.col])
        passes &= luck * np.count_nonzero(totals) <= _LUCKY_TERMS
        order = np.argsort(numbers, kind="stable")
        groups, seen = np.split(starts[order], np.bincount(numbers).cumsum()), set()
        for cell in np.flatnonzero(passes)[np.argsort(-lift[passes], kind="stable")]:
            number, column = int(cells.row[cell]), int(cells.col[cell])
            own = groups[number][self._classes[passages.texts[groups[number]], column]]
            push = np.sum(self._summed[own + length] - self._summed[own])
            # It must push at least as hard as its texts' average word.
            bar = length * self._usual_push[passages.texts[own]].sum()
            if number not in seen and push > 0 and push >= bar - 1e-9:
                seen.add(number)
                words = tuple(passages.words[own[0] : own[0] + length].tolist())
                text, total = _joined([passages.spellings[w] for w in words]), int(totals[number])
                share = float(cells.data[cell] / total)
                yield Term(words, text, column, total, share, lift[cell], push, own)

    def weak_words(self, term: Term) -> list[bool]:
        """Says of each word whether it is common. A character of an unspaced script never is."""
        spellings, column = self._passages.spellings, term.column
        return [
            _is_stop_word(spellings[word])
            or bool(
                self._is_common(self._word_counts[word, column], self._word_totals[word], column)
            )
            for word in term.words
            if " " in term.text or not _UNSPACED.match(spellings[word])
        ] or [False]

    def _counts(self, numbers: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, sparse.spmatrix]:
        """Returns how many texts hold each number, in all and by class."""
        shape = numbers.max() + 1, len(self._classes)
        holds = sparse.csr_matrix((np.ones(len(texts), np.int32), (numbers, texts)), shape).sign()
        return holds.getnnz(1), holds @ self._table

    def _is_common(
        self, own: np.ndarray, total: np.ndarray, column: np.ndarray | int
    ) -> np.ndarray:
        size = self._sizes[column]
        outside = (total - own) / np.maximum(len(self._classes) - size, 1)
        return (outside > _COMMON_RATE) & (own / size < _MIN_RATIO * outside)


def _phrases(passages: Passages, among: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yields each length, where the repeated phrases of that length start, and their numbers."""
    words, texts = passages.words, passages.texts
    has_letter = np.array([any(map(str.isalpha, word)) for word in passages.spellings])
    is_emoji = np.array([word[:1] >= "\U0001f000" for word in passages.spellings])
    is_spaced = np.array([not _UNSPACED.match(word) for word in passages.spellings])[words]
    usable = np.r_[among & (has_letter | is_emoji)[words], False]
    starts = np.flatnonzero(usable)
    numbers, spaced = words[starts].astype(np.int64), is_spaced[starts]
    for length in range(1, _MAX_CHARACTERS + 1):
        _, numbers, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        kept = counts[numbers] >= _MIN_TEXTS
        if not kept.any():
            return
        yield length, starts[kept], numbers[kept]
        kept &= usable[starts + length]
        starts, numbers, spaced = starts[kept], numbers[kept], spaced[kept]
        spaced |= is_spaced[starts + length]
        kept = (texts[starts] == texts[starts + length]) & ~(spaced & (length >= _MAX_WORDS))
        starts, spaced = starts[kept], spaced[kept]
        numbers = numbers[kept] * len(passages.spellings) + words[starts + length]


def _parts(words: tuple[int, ...]) -> list[tuple[int, ...]]:
    size = len(words)
    return [words[at : at + n] for n in range(1, size) for at in range(size - n + 1)]


def _joined(words: list[str]) -> str:
    gaps = (not (_UNSPACED.match(a) and _UNSPACED.match(b)) for a, b in pairwise(words))
    return words[0] + "".join(" " * gap + word for gap, word in zip(gaps, words[1:], strict=True))


def _is_stop_word(word: str) -> bool:
    return re.sub(r"n't$|'.*", "", word) in _STOP_WORDS or (len(word) == 1 and word.isascii())
