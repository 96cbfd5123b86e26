"""The distinct texts that suggestions are drawn from, as the model reads them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from scipy import sparse, special
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from sana.analysis.audit.passages import Passages
from sana.core import events
from sana.corpus.words import Words, split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.task import reads_states
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import evidence, score
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import encode

_BATCH_CHARACTERS, _BATCH_TEXTS = 300_000, 4000
_CHARACTERS_A_WORD = 6
_STEM_LETTERS = 5


@dataclass(frozen=True)
class Pool:
    model: TextClassifier
    logits: np.ndarray  # (texts, classes)
    states: np.ndarray  # (texts, features): each mean state's direction from the pool's centre.
    passages: Passages

    @cached_property
    def probabilities(self) -> np.ndarray:
        is_multi_label = self.model.outline.multi_label
        return special.expit(self.logits) if is_multi_label else special.softmax(self.logits, 1)

    @cached_property
    def answers(self) -> np.ndarray:
        """(texts, classes), True for each class that the model gives without a job's thresholds."""
        if self.model.outline.multi_label:
            return self.probabilities >= self.model.calibration.thresholds
        return self.logits.argmax(1)[:, None] == np.arange(self.logits.shape[1])

    @cached_property
    def ngrams(self) -> sparse.csr_matrix:
        """Each text's words, their first letters and its pairs of words, weighted by TF-IDF."""
        words, texts, spellings = self.passages.words, self.passages.texts, self.passages.spellings
        stems = np.unique([word[:_STEM_LETTERS] for word in spellings], return_inverse=True)[1]
        joined = np.flatnonzero(texts[1:] == texts[:-1])
        pairs = words[joined].astype(np.int64) * len(spellings) + words[joined + 1]
        kinds = (texts, words), (texts, stems[words]), (texts[joined], _numbered(pairs))
        counts = sparse.hstack([_counts(rows, ids, len(self.logits)) for rows, ids in kinds], "csr")
        counts = counts[:, (counts.getnnz(0) > 1) | (np.arange(counts.shape[1]) == 0)]
        return TfidfTransformer(sublinear_tf=True).fit_transform(counts)

    def similarity(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Returns the cosines between two sets of texts."""
        if self.model.encoder.is_pretrained:
            return self.states[some] @ self.states[others].T
        return (self.ngrams[some] @ self.ngrams[others].T).toarray()


def read_pool(
    model: TextClassifier,
    texts: Sequence[str],
    labels: np.ndarray | None = None,
    folder: Path | None = None,
) -> Pool:
    """Runs the model, with any states that training left in memory or in `folder`.

    Words push toward a text's likeliest class among its `labels`, which are (texts, classes), or
    else toward the model's answer.
    """
    read = partial(_scored, folder=folder) if reads_states(model) else _read
    parts, numbers, outline = [], dict[bytes, int](), model.outline
    for batch in _batches(texts, _CHARACTERS_A_WORD * outline.max_words):
        words = split_texts([texts[index] for index in batch], outline.max_words, outline.splitter)
        logits, means, pushes = read(model, words, 0 if labels is None else 1e4 * labels[batch])
        distinct, positions = tf.unique(words.folded.values)
        ids = np.array([numbers.setdefault(word, len(numbers)) for word in distinct.numpy()], "i4")
        spans, lengths = np.c_[words.starts.values, words.ends.values], words.folded.row_lengths()
        parts.append((batch, logits, means, ids[positions], pushes, spans, lengths))
        events.progress("Reading", sum(len(part[0]) for part in parts), len(texts))
    order, logits, means, ids, pushes, spans, lengths = map(
        np.concatenate, zip(*parts, strict=True)
    )
    spellings, ranks = np.unique(np.array(list(numbers), object), return_inverse=True)
    folded, sources = list(map(bytes.decode, spellings)), np.array(texts, object)[order]
    passages = Passages(folded, ranks[ids], pushes, lengths, outline.splitter, sources, spans)
    back = np.argsort(order)
    return Pool(model, logits[back], normalize(means - means.mean(0))[back], passages.take(back))


def _scored(model: TextClassifier, words: Words, lead: Any, folder: Path | None) -> tuple:
    """Returns the logits, the mean states, and the pushes toward the best of logits + `lead`."""
    solution, states = Solution.of(model), encode(word_rows(model, words), model, cache=folder)
    logits, kept = score(solution, states).logits, model.ignored.kept(words).numpy()
    pushes = np.zeros(len(kept), np.float32)
    pushes[kept] = evidence(solution, states, (logits + lead).argmax(1))
    return logits, states.pooling(0 * solution.scorer).pooled, pushes


def _read(model: TextClassifier, words: Words, lead: Any) -> tuple:
    """As `_scored`, for a model whose states are not cached."""
    reading = model.read(words)
    columns = tf.constant((reading.logits.numpy() + lead).argmax(1)[:, None])
    return reading.logits, reading.attended["mean_state"], model.evidence(reading, columns)[1][:, 0]


def _batches(texts: Sequence[str], read: int) -> Iterator[np.ndarray]:
    """Groups texts of like length. Only the first `read` characters of each take memory."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        size = min(len(texts[index].encode("utf-8", "replace")), read)
        if len(batch) == _BATCH_TEXTS or len(batch) * size > _BATCH_CHARACTERS:
            yield np.array(batch)
            batch = []
        batch.append(index)
    yield np.array(batch)


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _counts(texts: np.ndarray, columns: np.ndarray, size: int) -> sparse.csr_matrix:
    shape = size, columns.max(initial=0) + 1
    return sparse.csr_matrix((np.ones(len(texts), np.float32), (texts, columns)), shape)
