"""What a model leans on, from its evidence for a sample of texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.matching import LexiconMatcher
from sana.corpus.words import encode, fold
from sana.serving.runtime.prediction import Prediction

_MIN_TEXTS, _CONTEXT = 2, 35
# "the" shares in many phrases' evidence, but it does not make their class any likelier.
_MIN_LIFT = 0.3
_MIN_EXTRA = 0.1
_FIELD = re.compile(r"^(\w[\w-]{0,30}):[ \t].*", re.MULTILINE)
_MIN_FIELD_TEXTS, _MIN_FIELD_SHARE, _FIELD_WORDS = 0.1, 0.01, 8


class Leaning(NamedTuple):
    word: str
    label: str  # The class that it does most for.
    push: float  # Its contributions to the answers, summed and divided by all the texts.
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
        self._answers = answers
        self._words = [word for _, prediction in answers for word in prediction.evidence]
        lengths = [len(prediction.evidence) for _, prediction in answers]
        folded = fold(encode([word.text for word in self._words]))
        self._folded = tf.RaggedTensor.from_row_lengths(folded, lengths)
        self._spellings, self._texts = folded.numpy(), self._folded.value_rowids().numpy()
        self._given = Counter(prediction.label for _, prediction in answers)
        self.pushes = np.array([word.contribution for word in self._words])
        self.labels = np.repeat([prediction.label for _, prediction in answers], lengths)

    def covered_by(self, entries: Iterable[str]) -> np.ndarray:
        if weights := dict.fromkeys(entries, 1.0):
            return LexiconMatcher(weights).annotate(self._folded) > 0
        return np.zeros(len(self._words), bool)

    def leanings(self, among: np.ndarray, limit: int) -> list[Leaning]:
        """Returns the words with the most push at the places where `among` is True."""
        by_word = defaultdict(list)
        for place in np.flatnonzero(among).tolist():
            by_word[self._spellings[place]].append(place)
        totals = {word: self.pushes[places].sum() for word, places in by_word.items()}
        found: list[Leaning] = []
        for word in sorted(totals, key=lambda word: -totals[word]):
            if totals[word] <= 0 or len(found) == limit:
                break
            leaning = self._leaning(np.array(by_word[word]))
            usual = self._given[leaning.label] / len(self._answers)
            if leaning.texts >= _MIN_TEXTS and leaning.share >= usual + _MIN_LIFT * (1 - usual):
                found.append(leaning)
        return found

    def attended(self, among: np.ndarray, limit: int) -> dict[str, list[str]]:
        """Returns, for each answer, the words `among` these that draw the most attention."""
        attention = np.array([word.attention for word in self._words])
        even = 1 / np.bincount(self._texts, attention > 0)[self._texts].clip(1)
        extra: dict[tuple[str, bytes], list[float]] = defaultdict(list)
        for place in np.flatnonzero(among & (attention > 0)):
            extra[self.labels[place], self._spellings[place]].append(
                attention[place] / even[place] - 1
            )
        # A word seen once or twice is drawn toward no extra attention.
        scores = {key: sum(values) / (len(values) + _MIN_TEXTS) for key, values in extra.items()}
        found: dict[str, list[str]] = defaultdict(list)
        for label, word in sorted(scores, key=lambda key: -scores[key]):
            is_clear = scores[label, word] > _MIN_EXTRA and len(extra[label, word]) >= _MIN_TEXTS
            if is_clear and word.decode().isalnum() and len(found[str(label)]) < limit:
                found[str(label)].append(word.decode())
        return dict(sorted(found.items()))

    def fields(self, among: np.ndarray) -> list[Field]:
        places: dict[str, list[int]] = defaultdict(list)
        texts = defaultdict(set)
        firsts = self._folded.row_starts().numpy()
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

    def _leaning(self, places: np.ndarray) -> Leaning:
        pushes, holders = self.pushes[places], set(self._texts[places])
        names, columns = np.unique(self.labels[places], return_inverse=True)
        label = str(names[np.bincount(columns, pushes).argmax()])
        share = sum(self._answers[text][1].label == label for text in holders) / len(holders)
        at = places[pushes.argmax()]
        text, word = self._answers[self._texts[at]][0], self._words[at]
        before, after = text[: word.start], text[word.end :]
        context = (
            before if len(before) <= _CONTEXT else re.sub(r"^\S*\s", "", before[-_CONTEXT:]),
            word.text,
            after if len(after) <= _CONTEXT else re.sub(r"\s\S*$", "", after[:_CONTEXT]),
        )
        push = pushes.sum() / len(self._answers)
        return Leaning(self._spellings[at].decode(), label, push, len(holders), share, context)
