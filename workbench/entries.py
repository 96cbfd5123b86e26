"""How the list's entries, and one that is being typed, fare among the texts."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.patterns import parse_pattern
from sana.workbench.answers import Model
from sana.workbench.cards import Cards, Json
from sana.workbench.edits import Name, Phrase, Request, clean_phrase, listed_as
from sana.workbench.models import Models
from sana.workbench.search import Page, Searcher

_SHOWN_MATCHES = 8


class EntryQuery(Page):
    q: str = Field(default="", max_length=2000)
    name: Name | None = Field(default=None, alias="class")
    limit: int = Field(default=100, ge=0, le=1000)


class TypedEntry(Request):
    phrase: Phrase
    name: Name | None = Field(default=None, alias="class")


def require_words(phrase: str, models: Models) -> None:
    if not models.folded([clean_phrase(phrase)])[0]:
        raise SanaError(f"{quote(phrase)} has no word that a text could hold.")


def entry_list(query: EntryQuery, searcher: Searcher, tested: Model | None) -> Json:
    """`tested` is the full fit's model, since only that tests the entries."""
    entries, wanted = searcher.draft.entries, query.q.casefold()
    phrases = [
        phrase
        for phrase in reversed(searcher.draft.phrases)
        if wanted in phrase.casefold() and query.name in (None, *entries[phrase].categories)
    ]
    shown = phrases[query.offset : query.offset + query.limit]
    return {"total": len(phrases), "entries": list(_described(shown, searcher, tested))}


def entry_matches(
    typed: TypedEntry, searcher: Searcher, cards: Cards, tested: Model | None
) -> Json:
    draft, phrase = searcher.draft, clean_phrase(typed.phrase)
    holders = searcher.holders(phrase).tolist()
    labels = [draft.labels[text].names for text in holders if text in draft.labels]
    by_class = Counter(name for names in labels for name in names)
    right, same = by_class[typed.name or ""], listed_as(phrase, draft)
    shown = cards.of(holders[:_SHOWN_MATCHES])
    return {
        "matches": len(holders),
        "of": len(searcher.pool.ids) if searcher.pool else 0,
        "labelled": len(labels),
        "right": right,
        "precision": right / len(labels) if labels and typed.name else None,
        "labels": [{"class": name, "count": size} for name, size in by_class.most_common()],
        "listed": next(_described([same], searcher, tested)) if same else None,
        "texts": _with_spans(shown, phrase, searcher),
    }


def _described(phrases: list[str], searcher: Searcher, tested: Model | None) -> Iterator[Json]:
    draft, pool, folded = searcher.draft, searcher.pool, searcher.models.folded(phrases)
    numbers = ids = np.zeros(0, int)
    votes = tested.votes if tested else {}
    if pool and phrases:
        hits = pool.hits(folded)
        numbers, places = np.divmod(
            np.unique(hits.phrases * len(pool.ids) + hits.texts), len(pool.ids)
        )
        ids = pool.ids[places]
    is_labelled, matches = (
        searcher.texts.flags(draft.labels)[ids],
        np.bincount(numbers, minlength=len(phrases)),
    )
    for number, phrase in enumerate(phrases):
        listed = draft.entries[phrase]
        own = [name for name in listed.categories if name in draft.classes]
        labels = [draft.labels[text].names for text in ids[is_labelled & (numbers == number)]]
        weight = max(abs(side.weight) for side in listed.sides)
        vote = votes.get(folded[number]) if own and matches[number] else None
        yield {
            "phrase": phrase,
            "class": own[0] if own else None,
            "weight": weight,
            "always": listed.always,
            "ignored": listed.ignored,
            "pattern": parse_pattern(phrase) is not None,
            "matches": int(matches[number]),
            "labelled": len(labels),
            "right": sum(not set(own).isdisjoint(names) for names in labels),
            "trust": None if vote is None else min(vote / weight, 1.0),
        }


def _with_spans(cards: list[Json], phrase: str, searcher: Searcher) -> list[Json]:
    """Adds where the entry matches. Neighbouring words make one span."""
    pool = searcher.pool
    assert pool
    hits = pool.hits(searcher.models.folded([phrase]))
    for card, row in zip(cards, pool.places([card["id"] for card in cards]), strict=True):
        words = np.unique(hits.words[hits.texts == row])
        runs = np.split(words, np.flatnonzero(np.diff(words) > 1) + 1)
        spans = [[int(pool.spans[run[0], 0]), int(pool.spans[run[-1], 1])] for run in runs]
        card["spans"] = [span for span in spans if span[1] <= len(card["text"])]
    return cards
