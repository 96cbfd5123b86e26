"""What to label, correct and list next. The choices are those of `sana suggest`."""

import threading
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.analysis.audit.passages import Passages
from sana.analysis.suggestions.label_errors import Labelled, doubtful_labels
from sana.analysis.suggestions.next_labels import texts_to_label
from sana.analysis.suggestions.pool import Pool as SuggestionPool
from sana.analysis.suggestions.word_changes import entries_to_drop, words_to_add
from sana.core.errors import count, quote
from sana.corpus.lexicons.patterns import as_plain
from sana.training.frozen.score import evidence, score
from sana.workbench.answers import Answers, Model, Names
from sana.workbench.background import listening
from sana.workbench.cards import Cards, Json
from sana.workbench.edits import listed_as
from sana.workbench.models import Models
from sana.workbench.quick_fit import fitted_places
from sana.workbench.texts import Texts

_MOST, _MOST_TEXTS = 200, 60
_NO_MODEL = "There is no model yet. Suggestions need two classes, and the first texts encoded."


class _Found(NamedTuple):
    answers: Answers
    texts: list[tuple[int, str]]  # Each with its reason.
    labels: list[tuple[int, str, list[str]]]  # And with the label that is suggested.
    words: list[Json]


class Queues:
    """Works suggestions out once for each set of answers, and leaves out those acted on since."""

    def __init__(self, texts: Texts, models: Models):
        self._texts, self._models = texts, models
        self._found: _Found | None = None
        self._lock = threading.Lock()

    def random(self, cards: Cards, limit: int) -> Json:
        def reason(card: Json) -> str:
            again = " It has a label already: give that again, or correct it."
            return "Drawn at random, to measure quality." + again * (card["labels"] is not None)

        drawn = cards.of(self._texts.next_draws(cards.draft, limit))
        items = [{"text": card, "reason": reason(card)} for card in drawn]
        return _queue(items, "Every text has been drawn and labelled.")

    def all(self, cards: Cards, held_out: dict[int, Names], limit: int, is_stale: bool) -> Json:
        """While the answers are stale, earlier suggestions serve, so the fit is not slowed."""
        queues = {"random": self.random(cards, limit)}
        if not cards.answers or not cards.answers.model:
            empty = {name: _queue([], _NO_MODEL) for name in ("texts", "labels", "words")}
            return queues | empty | {"answers_for": None}
        with self._lock, listening():
            if not self._found or not (is_stale or self._found.answers is cards.answers):
                self._found = self._find(cards.answers, cards.answers.model, held_out)
            found = self._found
        return queues | {
            "answers_for": found.answers.revision.number,
            "texts": self._open_texts(found, cards, limit),
            "labels": self._doubts(found, cards, limit),
            "words": self._words(found, cards, limit),
        }

    def _open_texts(self, found: _Found, cards: Cards, limit: int) -> Json:
        labels = cards.draft.labels
        reasons = dict([item for item in found.texts if item[0] not in labels][:limit])
        items = [{"text": card, "reason": reasons[card["id"]]} for card in cards.of(list(reasons))]
        if self._texts.flags(labels)[found.answers.ids].all():
            return _queue(items, "Every text that has an answer has a label.")
        return _queue(items, "These have been labelled. More come when the model has caught up.")

    def _doubts(self, found: _Found, cards: Cards, limit: int) -> Json:
        now, then = cards.draft.labels, found.answers.revision.draft.labels
        doubts = [doubt for doubt in found.labels if now.get(doubt[0]) == then[doubt[0]]][:limit]
        items = [
            {"text": card, "reason": reason, "suggested": names}
            for card, (_, reason, names) in zip(
                cards.of([d[0] for d in doubts]), doubts, strict=True
            )
        ]
        if not now:
            return _queue(items, "No text has a label yet.")
        return _queue(items, "Models that did not learn a label find none of them unlikely.")

    def _words(self, found: _Found, cards: Cards, limit: int) -> Json:
        draft, then = cards.draft, found.answers.revision.draft

        def is_open(item: Json) -> bool:
            phrase = listed_as(item["phrase"], draft) or item["phrase"]
            is_known = item["class"] is None or item["class"] in draft.classes
            return is_known and draft.entries.get(phrase) == then.entries.get(phrase)

        why = "No unlisted word is both common enough and clear enough, and no entry misleads."
        return _queue(list(filter(is_open, found.words))[:limit], why)

    def _find(self, answers: Answers, model: Model, held_out: dict[int, Names]) -> _Found:
        draft, classes = answers.revision.draft, answers.classes
        places = fitted_places(draft, self._texts, model.pool)
        # Copies of a text would vouch for each other.
        places = places[np.unique(self._texts.keys[answers.ids[places]], return_index=True)[1]]
        ids = answers.ids[places]
        has_label = self._texts.flags(draft.labels)[ids]
        labelled = ids[has_label].tolist()
        given = Labelled(
            rows=ids[has_label] + 1,  # As the page counts them.
            texts=np.flatnonzero(has_label),
            labels=_table([draft.labels[text].names for text in labelled], classes),
            is_learned=np.ones(len(labelled), bool),
            stored=_table([held_out.get(text, ()) for text in labelled], classes),
            classes=classes,
        )
        taken = answers.given[places]  # A text's class is its label, or else its answer.
        taken[has_label] = given.labels
        pool = self._suggestion_pool(answers, model, places, taken)
        doubts = [
            (labelled[entry], reason, list(compress(classes, answer)))
            for entry, answer, reason in doubtful_labels(pool, given, _MOST)
            if not draft.labels[labelled[entry]].confirmed
        ]
        texts = [(int(ids[n]), why) for n, why in texts_to_label(pool, ~has_label, _MOST_TEXTS)]
        return _Found(answers, texts, doubts, _word_items(pool, answers, taken))

    def _suggestion_pool(
        self, answers: Answers, fitted: Model, places: np.ndarray, taken: np.ndarray
    ) -> SuggestionPool:
        part, model = fitted.pool.take(places), self._models.of(answers.revision.draft)
        columns, pushes = (
            (answers.probabilities[places] + taken).argmax(1),
            np.zeros(len(part.kept)),
        )
        pushes[part.kept] = evidence(fitted.solution, part.states, columns)
        texts = [self._texts.rows[text].text for text in part.ids]
        words = self._models.split(texts)
        distinct, numbers = tf.unique(words.folded.values)
        spellings, ranks = np.unique(distinct.numpy(), return_inverse=True)
        passages = Passages(
            [spelling.decode() for spelling in spellings],
            ranks[numbers],
            pushes,
            np.diff(part.bounds),
            model.outline.splitter,
            sources=np.array(texts, object),
            spans=part.spans,
        )
        # The answers are at hand, so the model needs no n-grams.
        model = replace(fitted.solution, ngrams=None).as_model(model)
        directions = fitted.pool.directions[places]
        return SuggestionPool(
            model, score(fitted.solution, part.states).logits, directions, passages
        )


def _word_items(pool: SuggestionPool, answers: Answers, taken: np.ndarray) -> list[Json]:
    """Entries that mislead come first, and take turns with words to add."""
    found = answers.revision.draft.word_list, pool.passages, taken, answers.classes
    added, dropped = [], []
    moves = {f"Move it to {quote(name)}": name for name in answers.classes}
    for term in words_to_add(*found)[:_MOST]:
        phrase, name = as_plain(term["word"]), term["category"]
        reason = f"{count(term['texts'], 'text')} of {len(taken):,} hold it, mostly {quote(name)}."
        edit = {"kind": "set_entry", "phrase": phrase, "class": name}
        added.append(
            {"phrase": phrase, "class": name, "action": "add", "reason": reason, "edit": edit}
        )
    for entry in entries_to_drop(pool.model, *found, "are labelled or taken for")[:_MOST]:
        phrase, name = entry["word"], moves.get(entry["reason"].partition('": ')[0] + '"')
        edit = {"kind": "set_entry", "class": name} if name else {"kind": "remove_entry"}
        item = {"phrase": phrase, "class": name, "action": "move" if name else "remove"}
        dropped.append(item | {"reason": entry["reason"], "edit": edit | {"phrase": phrase}})
    turns = [*enumerate(dropped), *enumerate(added)]
    return [item for _, item in sorted(turns, key=lambda turn: turn[0])]


def _table(labels: list[Names], classes: list[str]) -> np.ndarray:
    columns, table = (
        {name: n for n, name in enumerate(classes)},
        np.zeros((len(labels), len(classes)), bool),
    )
    for row, names in zip(table, labels, strict=True):
        row[[columns[name] for name in names if name in columns]] = True
    return table


def _queue(items: list[Json], why_empty: str) -> Json:
    return {"items": items, "empty": None if items else why_empty}
