"""Puts the four kinds of suggestion together."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from sana.analysis.evaluation.answers import Answer
from sana.analysis.suggestions.label_errors import Labelled, doubtful_labels
from sana.analysis.suggestions.next_labels import texts_to_label
from sana.analysis.suggestions.pool import Pool, read_pool
from sana.analysis.suggestions.random_draw import draw, drawn_share, interleaved
from sana.analysis.suggestions.word_changes import entries_to_drop, words_to_add
from sana.core import events
from sana.corpus.labels import UNLABELLED, Label, label_key, names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.picks import RANDOM, SUGGESTED
from sana.corpus.splits import text_key
from sana.models.classifier.text_classifier import TextClassifier

Suggestions = dict[str, list[dict[str, Any]]]
# These bound the time. The texts come in the order of their hashes, so the first are a sample.
_MAX_UNLABELLED, _MAX_WORDS = 10_000, 3_000_000
_DRAWN = "Drawn at random, to measure the model."


class Known(Protocol):
    """What a version remembers of its data."""

    @property
    def judged(self) -> list[Answer]: ...

    @property
    def trained_keys(self) -> set[int]: ...

    @property
    def labelled_keys(self) -> set[int]: ...


class _Texts(NamedTuple):
    """The distinct texts that are read."""

    keys: list[int]
    rows: list[int]  # Each one's first.
    is_open: np.ndarray  # Neither the rows nor the model know a label for it.


def suggestions(
    model: TextClassifier,
    known: Known,
    texts: Sequence[str],
    labels: Sequence[Label],
    count: int,
    states: Path | None = None,
    word_list: WordList | None = None,
) -> Suggestions:
    """Returns what `sana suggest --json` prints.

    `states` is a run's cache of encoder states. `word_list` is the list that the model was trained
    with, of which some models keep nothing.
    """
    keys = {row: text_key(text) for row, text in enumerate(texts) if text.strip()}
    if not keys:
        return {"label_next": [], "label_errors": [], "add_words": [], "drop_words": []}
    distinct = _distinct(keys, labels, known, max(count, _MAX_UNLABELLED))
    given = _labelled(model, known, keys, labels, distinct.keys)
    table = np.zeros((len(distinct.keys), len(given.classes)), bool)
    np.logical_or.at(table, given.texts, given.labels)
    size = len(model.outline.classes)
    pool = read_pool(model, [texts[row] for row in distinct.rows], table[:, :size], states)

    def named(flags: np.ndarray) -> str | list[str]:
        names = list(compress(given.classes, flags))
        return names if model.outline.multi_label else names[0]

    def about(row: int) -> dict[str, Any]:
        return {"row": int(row), "text": texts[row]}

    return {
        "label_next": [
            about(distinct.rows[text])
            | {"label": named(pool.answers[text]), "reason": reason, "picked": picked}
            for text, reason, picked in _next_texts(pool, distinct, count)
        ],
        "label_errors": [
            about(given.rows[entry])
            | {"given": named(given.labels[entry]), "label": named(answer), "reason": reason}
            for entry, answer, reason in doubtful_labels(pool, given, count)
        ],
        **_word_changes(pool, word_list or model.outline.word_list, table, given, count),
    }


def _next_texts(pool: Pool, distinct: _Texts, count: int) -> list[tuple[int, str, str]]:
    """Returns texts of the pool, each with its reason and how it was picked.

    The draw comes first, so that it can take a hard text as well as an easy one.
    """
    offered = np.flatnonzero(distinct.is_open & (pool.passages.lengths > 0))
    places = {distinct.keys[place]: int(place) for place in offered}
    drawn = [places[key] for key in draw(places, drawn_share(count))]
    is_open = distinct.is_open.copy()
    is_open[drawn] = False
    hard = [(*found, SUGGESTED) for found in texts_to_label(pool, is_open, count - len(drawn))]
    return interleaved(hard, [(text, _DRAWN, RANDOM) for text in drawn])


def _distinct(
    keys: dict[int, int], labels: Sequence[Label], known: Known, most_open: int
) -> _Texts:
    firsts = {key: row for row, key in reversed(keys.items())}
    closed = {key for row, key in keys.items() if labels[row] != UNLABELLED}
    closed |= known.labelled_keys & firsts.keys()
    unlabelled = sorted(firsts.keys() - closed)
    if len(unlabelled) > most_open:
        events.note(f"Looking at {most_open:,} of the {len(unlabelled):,} unlabelled texts.")
    chosen = sorted([*closed, *unlabelled[:most_open]])
    return _Texts(
        chosen, [firsts[key] for key in chosen], np.array([k not in closed for k in chosen])
    )


def _labelled(
    model: TextClassifier,
    known: Known,
    keys: dict[int, int],
    labels: Sequence[Label],
    pool_keys: list[int],
) -> Labelled:
    """A label takes the model's spelling of its class, or else adds a class."""
    rows, classes = [row for row in keys if labels[row] != UNLABELLED], [*model.outline.classes]
    columns = {name: column for column, name in enumerate(classes)}
    alike = {label_key(name): column for name, column in columns.items()}
    for name in sorted({name for row in rows for name in names_in(labels[row])} - columns.keys()):
        columns[name] = alike.setdefault(label_key(name), len(classes))
        if columns[name] == len(classes):
            classes.append(name)

    def table(values: list[Label]) -> np.ndarray:
        flags = np.zeros((len(values), len(classes)), bool)
        for index, label in enumerate(values):
            flags[index, [columns[name] for name in names_in(label)]] = True
        return flags

    places = {key: place for place, key in enumerate(pool_keys)}
    stored = {text_key(answer.text): answer.predicted for answer in known.judged}
    return Labelled(
        rows=np.array(rows, int),
        texts=np.array([places[keys[row]] for row in rows], int),
        labels=table([labels[row] for row in rows]),
        is_learned=np.array([keys[row] in known.trained_keys for row in rows], bool),
        stored=table([stored.get(keys[row], UNLABELLED) for row in rows]),
        classes=classes,
    )


def _word_changes(
    pool: Pool, word_list: WordList, labels: np.ndarray, given: Labelled, count: int
) -> Suggestions:
    """A text's class is its label, or else the model's answer."""
    has_label = np.isin(np.arange(len(labels)), given.texts)
    answers = np.pad(pool.answers, [(0, 0), (0, labels.shape[1] - pool.answers.shape[1])])
    sample = np.flatnonzero(pool.passages.lengths.cumsum() <= _MAX_WORDS)
    classes = np.where(has_label[:, None], labels, answers)[sample]
    evidence = word_list, pool.passages.take(sample), classes, given.classes
    sources = {"labelled": has_label.any(), "taken for": not has_label.all()}
    verb = " or ".join(source for source, applies in sources.items() if applies)
    return {
        "add_words": words_to_add(*evidence)[:count],
        "drop_words": entries_to_drop(pool.model, *evidence, f"are {verb}")[:count],
    }
