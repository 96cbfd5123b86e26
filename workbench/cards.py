"""Texts as the page shows them: with their labels, answers and words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sana.core.errors import SanaError, quote
from sana.training.frozen.score import evidence
from sana.workbench.answers import Answers, Effect
from sana.workbench.draft import Draft, Listed
from sana.workbench.pool import Models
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
        shown = [text[:SHOWN_CHARACTERS] for text in texts]
        for number, text, words in zip(ids, texts, self._words(shown), strict=True):
            mark, (answer, pushes) = self.draft.labels.get(number), answered.get(number, ({}, []))
            for word, push in zip(words, pushes, strict=False):
                word["evidence"] = push
            card = {"id": number, "text": text[:SHOWN_CHARACTERS], "words": words}
            card |= {"labels": mark and [*mark.names], "drawn": bool(mark and mark.drawn)}
            cards.append(card | {"cut": len(text) > SHOWN_CHARACTERS} | _NO_ANSWER | answer)
        return cards

    def _words(self, texts: list[str]) -> list[list[Json]]:
        split, phrases, entries = self.models.split(texts), self.draft.phrases, self.draft.entries
        spans = zip(
            split.starts.values.numpy().tolist(), split.ends.values.numpy().tolist(), strict=True
        )
        words = [
            {"start": start, "end": end, "evidence": 0.0, "entry": None, "ignored": False}
            for start, end in spans
        ]
        if phrases:
            hits = self.models.finder(split).hits(self.models.folded(phrases))
            found = zip(hits.words.tolist(), (phrases[n] for n in hits.phrases), strict=True)
            # A later entry takes the word: an ignored one over a plain one, and a binding one last.
            for place, phrase in sorted(found, key=lambda hit: _strength(entries[hit[1]])):
                words[place] |= {"entry": phrase, "ignored": entries[phrase].ignored}
        bounds = split.folded.row_splits.numpy()
        return [words[bounds[text] : bounds[text + 1]] for text in range(len(texts))]

    def _answered(
        self, ids: Sequence[int], toward: str | None, top: int
    ) -> Iterator[tuple[int, tuple[Json, list[float]]]]:
        """Yields the texts that have an answer, each with its words' evidence."""
        if not (answers := self.answers) or not len(places := _found(answers.pool.places(ids))):
            return
        if toward is not None and toward not in answers.classes:
            raise SanaError(f"The model has no class {quote(toward)}; it may be catching up.")
        shares, part = answers.probabilities[places], answers.pool.take(places)
        leading = (shares + answers.given[places]).argmax(1)
        columns = leading if toward is None else np.full(len(places), answers.classes.index(toward))
        pushes = np.zeros(len(part.kept))
        pushes[part.kept] = evidence(answers.solution, part.states, columns)
        for row, (text, place) in enumerate(zip(part.ids.tolist(), places, strict=True)):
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
            yield text, (answer, pushes[part.bounds[row] : part.bounds[row + 1]].round(4).tolist())


def _found(places: np.ndarray) -> np.ndarray:
    return places[places >= 0]


def _strength(listed: Listed) -> tuple[bool, bool]:
    return listed.always, listed.ignored
