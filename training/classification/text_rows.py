"""Builds the rows that a classifier trains on.

They hold `word` and `annotation` for each word, and `label`, `key`, `row_weight`, `drawn` and
`suggested` for each row. `word` indexes the tables `folded` and `typed`. A label is a class's
index, -1 for none, or a 0 or 1 for every class. For weak labels, see `vote_rows.py`.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import Config
from sana.core.errors import SanaError, quote_all
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.labels import Label, named_weights, names_in
from sana.corpus.lexicons.ignoring import keep_words
from sana.corpus.reading.row import Row, Votes
from sana.corpus.splits import text_key
from sana.corpus.words import Words, by_row, fold, row_words
from sana.models.classifier.outline import Outline
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.vote_rows import with_votes
from sana.training.rows import Rows
from sana.training.task import marks_of

_MAX_LABEL_SETS = 500


class Examples(NamedTuple):
    """Some rows to learn from."""

    texts: np.ndarray  # Their numbers.
    labels: np.ndarray  # (texts, classes)
    weights: np.ndarray

    @classmethod
    def of(cls, texts: np.ndarray, labels: np.ndarray) -> "Examples":
        return cls(texts, labels, np.ones(len(texts)))

    def take(self, chosen: np.ndarray | slice) -> "Examples":
        return Examples(*(part[chosen] for part in self))


def text_rows(model: TextClassifier, data: Dataset, order: np.ndarray) -> Rows:
    """Numbers the words of annotated rows, without the ignored ones, and puts them in `order`."""
    outline, parts = model.outline, defaultdict(list)
    votes: list[Votes | None] = []

    def kept_words() -> Iterator[tf.RaggedTensor]:
        for chunk in chunks(data):
            words = row_words(chunk, outline.max_words, outline.splitter)
            annotation = marks_of(chunk, "annotation", words.folded.row_lengths().numpy())
            kept = model.ignored.kept(words)
            parts["annotation"].append(annotation[kept.numpy()].astype(np.float32))
            parts["label"].append(_encoded([row.label for row in chunk], outline))
            parts["key"].append(np.array([text_key(row.text) for row in chunk], np.uint64))
            parts["row_weight"].append(np.array([row.weight for row in chunk], "f4").clip(1e-9))
            parts["drawn"].append(np.array([row.drawn for row in chunk]))
            parts["suggested"].append(np.array([row.suggested for row in chunk]))
            parts["text"].append(words.texts.numpy())
            votes.extend(row.votes for row in chunk)
            yield keep_words(words.typed(), kept)

    rows = _numbered(kept_words(), outline.splitter)
    per_row = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    rows = replace(rows.with_words(annotation=per_row.pop("annotation")), per_row=per_row)
    return with_votes(rows, votes, outline.classes).take(order)


def word_rows(model: TextClassifier, words: Words) -> Rows:
    """As `text_rows`, for words that have no annotations or labels."""
    kept = keep_words(words.typed(), model.ignored.kept(words))
    return replace(_numbered([kept], model.outline.splitter), per_row={"text": words.texts.numpy()})


def with_ignored_words(
    model: TextClassifier, rows: Iterable[Row], values: list[np.ndarray]
) -> Iterator[np.ndarray]:
    """Yields each row's values with a 0 for each ignored word, which training rows lack."""
    remaining = iter(values)
    for chunk in chunks(rows) if model.outline.word_list.ignored else ():
        words = row_words(chunk, model.outline.max_words, model.outline.splitter)
        flat = np.zeros(len(words.folded.values), np.float32)
        flat[model.ignored.kept(words).numpy()] = np.concatenate([next(remaining) for _ in chunk])
        yield from by_row(flat, words.folded)
    yield from remaining


def _numbered(chunks_of_words: Iterable[tf.RaggedTensor], splitter: int) -> Rows:
    spellings: dict[bytes, int] = {}
    lengths, words = [], []
    for typed in chunks_of_words:
        distinct, positions = tf.unique(typed.values)
        ids = [spellings.setdefault(word, len(spellings)) for word in distinct.numpy()]
        lengths.append(typed.row_lengths().numpy())
        words.append(np.array(ids, np.int32)[positions.numpy()])
    # Sorted, the tables do not depend on the order in which the rows came.
    table = np.array(sorted(spellings), object)
    ranks = np.argsort([spellings[word] for word in table]).astype(np.int32)
    tables = {
        "typed": table,
        "folded": _traced_fold(splitter)(tf.constant(table, tf.string)).numpy(),
    }
    return Rows(np.concatenate(lengths), {"word": ranks[np.concatenate(words)]}, {}, tables)


@functools.cache
def _traced_fold(splitter: int) -> Callable[[tf.Tensor], tf.Tensor]:
    """Op by op, folding one short text takes longer than encoding it."""
    traced = tf.function(functools.partial(fold, splitter=splitter), autograph=False)
    return traced.get_concrete_function(tf.TensorSpec([None], tf.string))


def _encoded(labels: Sequence[Label], outline: Outline) -> np.ndarray:
    classes = {name: index for index, name in enumerate(outline.classes)}
    if unknown := {name for label in labels for name in names_in(label)} - classes.keys():
        raise SanaError(
            f"The validation rows have labels that the training rows lack "
            f"({quote_all(sorted(unknown))}); add training rows, or correct the labels."
        )
    if not outline.multi_label:
        return np.array([classes.get(str(label), -1) for label in labels], np.int32)
    table = np.zeros((len(labels), len(classes)), np.int8)
    for row, names in enumerate(labels):
        table[row, [classes[name] for name in names_in(names)]] = 1
    return table


def label_shares(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the commonest rows of a `label_table` that have a label, and the share of each."""
    if not labels.any():
        return np.eye(labels.shape[1], dtype="f4"), np.zeros(labels.shape[1], "f4")
    sets, counts = np.unique(labels[labels.any(1)], axis=0, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MAX_LABEL_SETS]
    return sets[common].astype("f4"), (counts[common] / counts[common].sum()).astype("f4")


def label_table(rows: Rows, class_count: int) -> np.ndarray:
    """Returns (rows, classes), True where a row has the class."""
    labels = rows.per_row["label"]
    return labels > 0 if labels.ndim == 2 else labels[:, None] == np.arange(class_count)


def class_weights(train: Rows, classes: list[str], config: Config) -> np.ndarray:
    """Under softmax they average 1 over the rows. With several labels, they weigh the positives."""
    setting, counts = config.training.class_weights, label_table(train, len(classes)).sum(0).clip(1)
    is_multi_label = train.per_row["label"].ndim == 2
    if setting == "none":
        return np.ones(len(classes), np.float32)
    if isinstance(setting, dict):
        weights = np.array(named_weights(setting, classes))
    else:
        weights = (len(train) - counts).clip(1) / counts if is_multi_label else 1 / counts
    return (weights / (1 if is_multi_label else np.average(weights, weights=counts))).astype("f4")
