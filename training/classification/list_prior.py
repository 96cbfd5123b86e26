"""What a word list and the class names say about the classes before any label does."""

from functools import partial
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from sana.corpus.lexicons.phrases import PhraseTable, folded_phrases
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.text_classifier import Outline
from sana.training.classification.head_fitting import unit
from sana.training.rows import Rows
from sana.training.workers import Workers

_CHUNK_WORDS, _CHUNK_CELLS = 1_000_000, 20_000_000
_COUNT_SCALE = 0.5
# An entry loses all trust where it is this much closer, in cosine, to another class than its own.
_TRUST_WIDTH, _TEST_PASSES = 0.1, 2
# An entry counts half when this many texts hold it, and a class's labels when it has this many.
_HALF_TEXTS, _HALF_LABELS = 2, 30


class Hits(NamedTuple):
    """The entries that have a class, and where they occur."""

    phrases: list[str]
    classes: np.ndarray  # (entries,)
    strengths: np.ndarray  # (entries,)
    words: np.ndarray  # (hits,): places among the rows' words.
    entries: np.ndarray  # (hits,)


def find_hits(outline: Outline, rows: Rows) -> Hits:
    columns = {name: i for i, name in enumerate(outline.classes)}
    tied = [
        (e, side) for e, side in outline.word_list.members() if side[0] in outline.class_of_side
    ]
    spelled = folded_phrases([entry for entry, _ in tied], outline.splitter)
    votes: dict[tuple[str, int], float] = {}
    for phrase, (_, (side, strength)) in zip(spelled, tied, strict=True):
        votes.setdefault((phrase, columns[outline.class_of_side[side]]), strength)
    pairs = sorted(pair for pair in votes if pair[0])
    phrases, classes = [phrase for phrase, _ in pairs], [column for _, column in pairs]
    strengths = np.array([votes[pair] for pair in pairs], np.float32)
    words, found, table = [np.zeros(0, int)], [np.zeros(0, int)], PhraseTable(phrases)
    for run in rows.runs(_CHUNK_WORDS) if phrases else ():
        part = rows.take(run)
        folded = tf.gather(tf.constant(rows.tables["folded"], tf.string), part.per_word["word"])
        places, numbers = table.find(tf.RaggedTensor.from_row_lengths(folded, part.lengths))
        words.append(places.numpy() + rows.starts[run[0]])
        found.append(numbers.numpy())
    return Hits(
        phrases, np.array(classes, np.int64), strengths, *map(np.concatenate, (words, found))
    )


def trust_of(margins: np.ndarray) -> np.ndarray:
    """Turns the tests' margins into trust. An entry that no text holds gets the others' mean."""
    trust = np.clip(1 + margins / _TRUST_WIDTH, 0, 1)
    tested = ~np.isnan(trust)
    return np.where(tested, trust, trust[tested].mean() if tested.any() else 1).astype(np.float32)


class ListPrior:
    """Gives each class a direction, from its name and from its entries' states in the texts.

    `names` is (classes, features), and `vectors` is (entries, features).
    """

    def __init__(self, hits: Hits, rows: Rows, names: np.ndarray, vectors: np.ndarray):
        self.hits, self._names, self._seen = hits, names, np.flatnonzero(vectors.any(1))
        cells = rows.rows_of(hits.words), hits.entries
        shape = len(rows), len(hits.phrases)
        self._counts = sparse.csr_matrix((np.ones(len(hits.words), np.float32), cells), shape)
        texts = self._counts.getnnz(0)[self._seen]
        self._own = np.eye(len(names), dtype=np.float32)[hits.classes]
        self._votes = self._own[self._seen] * (texts / (texts + _HALF_TEXTS))[:, None]
        self._vectors = vectors[self._seen]

    @property
    def has_entries(self) -> bool:
        return bool(len(self._seen))

    def directions(self, trust: np.ndarray) -> np.ndarray:
        """Returns (classes, features)."""
        votes = self._votes * (trust * self.hits.strengths)[self._seen, None]
        return _directions(self._names, votes.T @ self._vectors, votes.sum(0))

    def test(
        self, pooled: np.ndarray, labels: np.ndarray, workers: Workers = Workers()
    ) -> np.ndarray:
        """Returns each entry's margin: how much nearer it lies to its class than to any other.

        Each entry is judged by the classes as they would be without it, which has a closed form.
        The labelled rows, `pooled`, move the classes too, and overrule the list as they grow.
        """
        sizes, margins = labels.sum(0), np.full(len(self._own), np.nan, np.float32)
        means = unit(labels.T @ pooled)
        means = unit(means - means.mean(0)) * (2 * sizes / (sizes + _HALF_LABELS))[:, None]
        parts = np.array_split(
            np.arange(len(self._seen)), 1 + len(self._seen) * means.size // _CHUNK_CELLS
        )
        for _ in range(_TEST_PASSES):
            votes = self._votes * (trust_of(margins) * self.hits.strengths)[self._seen, None]
            work = partial(_margins, self._names, means, votes.T @ self._vectors, votes.sum(0))
            shards = ((self._vectors[p], votes[p], self._own[self._seen[p]] > 0) for p in parts)
            margins[self._seen] = np.concatenate(workers.map("Counterfactuals", work, shards))
        return margins

    def path(self, trust: np.ndarray, multi_label: bool) -> tuple[ListPath, np.ndarray]:
        """Returns the list's path, and its logits for every row.

        They average 0, so that a text with no listed word speaks for the classes that list none.
        """
        votes = trust * self.hits.strengths
        logits = _COUNT_SCALE * np.log1p(2 * (self._counts @ (self._own * votes[:, None])))
        logits -= 0 if multi_label else logits.mean(1, keepdims=True)
        bias, scale = -logits.mean(0).astype(np.float32), np.array(_COUNT_SCALE, np.float32)
        phrases = np.array(self.hits.phrases)
        return ListPath(phrases, self.hits.classes, votes, scale, bias), logits + bias


def _margins(
    names: np.ndarray, means: np.ndarray, sums: np.ndarray, masses: np.ndarray, entries: tuple
) -> np.ndarray:
    """Takes each of some entries out of the classes' sums, and measures it against what is left."""
    vectors, votes, own = entries
    rest = sums - votes[:, :, None] * vectors[:, None], masses - votes
    cosines = np.einsum("ekd,ed->ek", unit(_directions(names, *rest) + means), vectors)
    return cosines[own] - np.where(own, -1, cosines).max(1)


def _directions(names: np.ndarray, sums: np.ndarray, masses: np.ndarray) -> np.ndarray:
    listed = sums / np.sqrt(masses.clip(0) + 1)[..., None]
    listed -= listed.mean(-2, keepdims=True)
    # A class with little to go on is not scaled up.
    both = names + listed / np.linalg.norm(listed, axis=-1, keepdims=True).clip(0.5)
    return unit(both - both.mean(-2, keepdims=True))
