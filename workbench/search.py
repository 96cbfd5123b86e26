"""Finds texts by word, meaning or entry, filters them, and labels all that a search finds."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from sana.core.errors import SanaError, count
from sana.corpus.lexicons.patterns import parse_pattern
from sana.workbench.answers import DOUBTFUL, Answers, Effect
from sana.workbench.draft import Draft
from sana.workbench.edits import Edit, Edited, LabelTexts, Name, Phrase, Request, clean_phrase
from sana.workbench.errors import ConflictError
from sana.workbench.models import Models
from sana.workbench.pool import Pool, places_among
from sana.workbench.texts import Texts

Filter = Literal[
    "doubtful",
    "disagree",
    "unfamiliar",
    "changed",
    "fixed",
    "broke",
    "labelled",
    "unlabelled",
    "drawn",
]


def _parts(value: Any) -> Any:
    return list(filter(None, value.split(","))) if isinstance(value, str) else value


class Page(Request):
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=30, ge=0, le=200)


class Search(Page):
    q: str = Field(default="", max_length=2000)
    by: Literal["word", "meaning"] = "word"
    like: int | None = None
    entry: Phrase | None = None
    answer: Name | None = None
    label: Name | None = None
    only: Annotated[list[Filter], BeforeValidator(_parts)] = Field(default=[])
    sort: Literal["file", "doubt"] = "file"
    ids: Annotated[list[int], BeforeValidator(_parts), Field(max_length=200)] | None = None

    @property
    def is_by_meaning(self) -> bool:
        return self.like is not None or (self.by == "meaning" and bool(self.q.strip()))


class LabelSearch(Edit):
    kind: Literal["label_search"]
    search: Search
    labels: list[Name] | None
    expect: int = Field(ge=1)  # How many texts the person saw that it finds.
    overwrite: bool = False

    def apply_to(self, found: np.ndarray, draft: Draft, texts: Texts) -> Edited:
        """A drawn text keeps the label that was given to it alone, since it measures quality."""
        found = found[: self.expect] if self.search.is_by_meaning else found
        if len(found) != self.expect:
            raise ConflictError(
                f"The search now finds {count(len(found), 'text')}, and not {self.expect:,}. "
                "Look at them again before you label them all."
            )
        replaces = self.overwrite or self.labels is None
        closed = [text for text, mark in draft.labels.items() if mark.drawn or not replaces]
        if not (ids := found[~texts.flags(texts.with_copies(closed))[found]].tolist()):
            raise ConflictError("Every text that the search finds has a label already.")
        return LabelTexts(kind="label", ids=ids, labels=self.labels).apply(draft, texts)


@dataclass(frozen=True)
class Searcher:
    texts: Texts
    models: Models
    draft: Draft
    pool: Pool | None
    answers: Answers | None
    effect: Effect | None

    def found(self, search: Search) -> np.ndarray:
        """Returns ids in the order to show. Texts that have an answer come first."""
        texts, answers = self.texts, self.answers
        if search.ids is not None:
            texts.require(search.ids)
            return np.array(search.ids, int)
        ids = self._nearest(search) if search.is_by_meaning else texts.containing(search.q)
        for wanted in self._filters(search):
            ids = ids[texts.flags(wanted)[ids]]
        if search.is_by_meaning or not (encoded := answers or self.pool):
            return ids
        places = places_among(encoded.ids, ids)
        ranks = -answers.doubt[places] if answers and search.sort == "doubt" else 0
        return ids[np.argsort(np.where(places < 0, 1, ranks), kind="stable")]

    def holders(self, phrase: str) -> np.ndarray:
        """Returns the encoded texts that an entry matches."""
        parse_pattern(phrase := clean_phrase(phrase))
        return self._encoded().holders(*self.models.folded([phrase]))

    def _nearest(self, search: Search) -> np.ndarray:
        pool = self._encoded()
        if search.like is not None:
            self.texts.require([search.like])
        text = search.q if search.like is None else self.texts.rows[search.like].text
        query = Pool.of(np.zeros(1, int), [text], self.draft, self.models, None)
        if not query.states.lengths.any():
            raise SanaError("The search has no word that the model reads.")
        nearness = pool.directions @ pool.directions_of(query.states)[0]
        return pool.ids[np.argsort(-nearness, kind="stable")]

    def _filters(self, search: Search) -> list[Any]:
        """Returns the ids that pass each filter."""
        labels, names = self.draft.labels, self.answers.names if self.answers else {}
        passing: list[Any] = [self._passing(name) for name in search.only]
        if search.entry:
            passing.append(self.holders(search.entry))
        if search.answer is not None:
            passing.append(text for text, answer in names.items() if search.answer in answer)
        if search.label is not None:
            passing.append(text for text, mark in labels.items() if search.label in mark.names)
        return passing

    def _passing(self, name: Filter) -> Any:
        labels, answers, effect = self.draft.labels, self.answers, self.effect
        if name == "labelled":
            return labels
        if name == "unlabelled":
            return np.flatnonzero(~self.texts.flags(labels))
        if name == "drawn":
            return (text for text, mark in labels.items() if mark.drawn)
        if name in ("changed", "fixed", "broke"):
            return getattr(effect, "flips" if name == "changed" else name, ())
        if not answers:
            return ()
        if name == "disagree":
            return (text for text in labels if answers.disagrees(text, self.draft))
        return answers.ids[answers.doubt > DOUBTFUL if name == "doubtful" else answers.unfamiliar]

    def _encoded(self) -> Pool:
        if not self.pool:
            raise ConflictError("The first texts are still being encoded; try again in a moment.")
        return self.pool
