"""What a model leans on, from its evidence for a sample of texts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sana.analysis.audit.passages import Passages
from sana.analysis.audit.telling_terms import Term, telling_terms
from sana.serving.runtime.prediction import Prediction

_CONTEXT = 35
_MIN_EXTRA, _PRIOR_TEXTS = 0.1, 2
_FIELD = re.compile(r"^(\w[\w-]{0,30}):[ \t].*", re.MULTILINE)
_MIN_FIELD_TEXTS, _MIN_FIELD_SHARE, _FIELD_WORDS = 0.1, 0.01, 8


class Leaning(NamedTuple):
    word: str  # Or a phrase.
    label: str  # The class that it tells.
    push: float  # Its contributions to that class's answers, summed and divided by all the texts.
    texts: int
    share: float  # Of those texts, the part answered with `label`.
    context: tuple[str, str, str]  # Where it counted most: the text before, the word, and after.


class Field(NamedTuple):
    """Lines that start alike in many texts, such as "From: ...". Shortcuts gather there."""

    name: str
    texts: int
    share: float  # Of all the evidence for the answers.
    words: list[Leaning]


class Evidences:
    """Every word of the answered texts, end to end."""

    def __init__(self, answers: Sequence[tuple[str, Prediction]]):
        self._answers, predictions = answers, [prediction for _, prediction in answers]
        self._words = [word for prediction in predictions for word in prediction.evidence]
        self._passages = Passages.of(predictions, [text for text, _ in answers])
        self._names = sorted({prediction.label for prediction in predictions})
        given = np.array([prediction.label for prediction in predictions], str)
        self._classes = given[:, None] == np.array(self._names, str)
        self.pushes, self.labels = self._passages.pushes, given[self._passages.texts]

    def covered_by(self, entries: Iterable[str]) -> np.ndarray:
        return self._passages.covered_by(entries)

    def leanings(self, among: np.ndarray, limit: int) -> list[Leaning]:
        """Returns the most telling terms at the places where `among` is True."""
        return [self._leaning(term) for term in self._terms(among)[:limit]]

    def attended(self, among: np.ndarray, limit: int) -> dict[str, list[str]]:
        """Returns, for each answer, the telling terms `among` these that draw most attention."""
        attention, texts = np.array([w.attention for w in self._words]), self._passages.texts
        extra = attention * np.bincount(texts, attention > 0)[texts] - 1

        def score(term: Term) -> float:
            """A term seen in few texts is drawn toward no extra attention."""
            places = term.starts[:, None] + np.arange(len(term.words))
            read = places[attention[places].all(1)]
            return extra[read].mean(1).sum() / (len(read) + _PRIOR_TEXTS)

        found: dict[str, list[str]] = defaultdict(list)
        for term in sorted(self._terms(among), key=score, reverse=True):
            if score(term) > _MIN_EXTRA:
                found[self._names[term.column]].append(term.text)
        return {name: words[:limit] for name, words in sorted(found.items())}

    def fields(self, among: np.ndarray) -> list[Field]:
        places: dict[str, list[int]] = defaultdict(list)
        texts = defaultdict(set)
        firsts = self._passages.lengths.cumsum() - self._passages.lengths
        for index, (text, prediction) in enumerate(self._answers):
            starts = [word.start for word in prediction.evidence]
            for line in _FIELD.finditer(text):
                name = line[1].title()
                places[name] += range(*(firsts[index] + np.searchsorted(starts, line.span())))
                texts[name].add(index)
        found, total = [], self.pushes.sum()
        for name, holders in texts.items() if total > 0 else ():
            share = self.pushes[places[name]].sum() / total
            if len(holders) >= _MIN_FIELD_TEXTS * len(self._answers) and share >= _MIN_FIELD_SHARE:
                inside = np.bincount(places[name], minlength=len(among)) > 0
                words = self.leanings(inside & among, _FIELD_WORDS)
                found.append(Field(name, len(holders), share, words))
        return sorted(found, key=lambda field: -field.share)

    def _terms(self, among: np.ndarray) -> list[Term]:
        return telling_terms(self._passages, self._classes, among)

    def _leaning(self, term: Term) -> Leaning:
        at = term.starts[self.pushes[term.starts].argmax()]
        start, end = self._words[at].start, self._words[at + len(term.words) - 1].end
        text = self._answers[self._passages.texts[at]][0]
        before, after = text[:start], text[end:]
        context = (
            before if len(before) <= _CONTEXT else re.sub(r"^\S*\s", "", before[-_CONTEXT:]),
            text[start:end],
            after if len(after) <= _CONTEXT else re.sub(r"\s\S*$", "", after[:_CONTEXT]),
        )
        push = term.push / len(self._answers)
        return Leaning(term.text, self._names[term.column], push, term.texts, term.share, context)
