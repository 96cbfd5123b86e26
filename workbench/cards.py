"""Texts as the page shows them: with their labels, answers and words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sana.core.errors import SanaError, quote
from sana.training.frozen.score import evidence
from sana.workbench.answers import Answers, Effect, Model
from sana.workbench.draft import Draft, Listed
from sana.workbench.models import Models
from sana.workbench.pool import places_among
from sana.workbench.texts import Texts

Json = dict[str, Any]
SHOWN_CHARACTERS, _TOP_CLASSES = 20_000, 5
_NO_ANSWER: Json = dict.fromkeys(["answer", "confidence", "doubt", "rule", "was"]) | {
    "probabilities": [],
    "unfamiliar": False,
    "disagrees": False,
}


@dataclass(frozen=True)
class Cards:
    """Labels and entries are those of `draft`. The answers may be for an earlier one."""

    texts: Texts
    models: Models
    draft: Draft
    answers: Answers | None
    effect: Effect | None = None

    def of(
        self, ids: Sequence[int], toward: str | None = None, top: int = _TOP_CLASSES
    ) -> list[Json]:
        return self.written([self.texts.rows[text].text for text in ids], ids, toward, top)

    def written(
        self, texts: Sequence[str], ids: Sequence[int], toward: str | None, top: int = _TOP_CLASSES
    ) -> list[Json]:
        """Takes each text apart from its id, so that a what-if can have a text of its own."""
        if not texts:
            return []
        answered, cards = dict(self._answered(ids, toward, top)), []
        for number, text, words in zip(ids, texts, self._words(texts, ids), strict=True):
            mark, (answer, pushes) = self.draft.labels.get(number), answered.get(number, ({}, []))
            for word, push in zip(words, pushes, strict=False):
                word["evidence"] = push
            card = {"id": number, "text": text[:SHOWN_CHARACTERS], "words": words}
            card |= {"labels": mark and [*mark.names], "drawn": bool(mark and mark.drawn)}
            cards.append(card | {"cut": len(text) > SHOWN_CHARACTERS} | _NO_ANSWER | answer)
        return cards

    def _words(self, texts: Sequence[str], ids: Sequence[int]) -> Iterator[list[Json]]:
        """Texts of the pool need not be split again."""
        listed, entries = self.models.folded_list(self.draft), self.draft.entries
        places = numbers = np.zeros(0, int)
        pool = self.answers.model.pool if self.answers and self.answers.model else None
        if pool and ((rows := pool.places(ids)) >= 0).all():
            spans, bounds, hits = pool.spans, pool.bounds, pool.hits(listed.phrases)
            places, numbers = (
                part[np.isin(hits.texts, rows)] for part in (hits.words, hits.phrases)
            )
        else:
            words, rows = (
                self.models.split([t[:SHOWN_CHARACTERS] for t in texts]),
                np.arange(len(ids)),
            )
            spans, bounds = (
                np.c_[words.starts.values, words.ends.values],
                words.folded.row_splits.numpy(),
            )
            if listed.phrases:
                places, numbers = self.models.find(listed.phrases, words)
        found = zip(places.tolist(), (listed.entries[n] for n in numbers), strict=True)
        # An ignored entry takes a word from a plain one, and a binding entry from either.
        covering = dict(sorted(found, key=lambda hit: _strength(entries[hit[1]])))
        ignored = {place for place, entry in covering.items() if entries[entry].ignored}
        for row in rows:
            own = enumerate(spans[bounds[row] : bounds[row + 1]].tolist(), bounds[row])
            yield [
                {"start": start, "end": end, "evidence": 0.0}
                | {"entry": covering.get(place), "ignored": place in ignored}
                for place, (start, end) in own
                if end <= SHOWN_CHARACTERS
            ]

    def _answered(
        self, ids: Sequence[int], toward: str | None, top: int
    ) -> Iterator[tuple[int, tuple[Json, list[float]]]]:
        """Yields the texts that have an answer, each with its words' evidence."""
        if not (answers := self.answers) or not len(
            places := _found(places_among(answers.ids, ids))
        ):
            return
        if toward is not None and toward not in answers.classes:
            raise SanaError(f"The model has no class {quote(toward)}; it may be catching up.")
        shares = answers.probabilities[places]
        leading = (shares + answers.given[places]).argmax(1)
        columns = leading if toward is None else np.full(len(places), answers.classes.index(toward))
        pushes = _evidence(answers.model, places, columns) if answers.model else [[]] * len(places)
        for row, (text, place) in enumerate(zip(answers.ids[places].tolist(), places, strict=True)):
            best = np.argsort(-shares[row], kind="stable")[:top]
            flip = self.effect and self.effect.flips.get(text)
            answer = {
                "answer": [*answers.names[text]],
                "confidence": float(shares[row, leading[row]]),
                "doubt": float(answers.doubt[place]),
                "probabilities": [
                    {"class": answers.classes[n], "probability": float(shares[row, n])}
                    for n in best
                ],
                "unfamiliar": bool(answers.unfamiliar[place]),
                "rule": answers.rules[place],
                "disagrees": answers.disagrees(text, self.draft),
                "was": [*flip[0]] if flip else None,
            }
            yield text, (answer, pushes[row])


def _evidence(model: Model, places: np.ndarray, columns: np.ndarray) -> list[list[float]]:
    part = model.pool.take(places)
    pushes = np.zeros(len(part.kept))
    pushes[part.kept] = evidence(model.solution, part.states, columns)
    return [own.tolist() for own in np.split(pushes.round(4), part.bounds[1:-1])]


def _found(places: np.ndarray) -> np.ndarray:
    return np.unique(places[places >= 0])


def _strength(listed: Listed) -> tuple[bool, bool]:
    return listed.always, listed.ignored
