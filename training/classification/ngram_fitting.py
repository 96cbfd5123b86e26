"""Fits the n-gram path: one linear SVM a class, on features weighted by naive Bayes.

The weighting follows Wang and Manning (2012). The word list steers it in two ways. A listed word
is penalised less, and the entries of a side share one more weight, which also reaches those that
training never saw.
"""

import copy
import warnings
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from sana.core import events
from sana.core.config import NgramSettings
from sana.core.memory import return_memory
from sana.corpus.lexicons.matching import spelled_out
from sana.models.classifier.ngram_features import NO_KEY, SPANS
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.outline import Outline
from sana.training.classification import ngram_matrix
from sana.training.classification.calibration import Truth
from sana.training.classification.ngram_matrix import (
    FeatureMatrix,
    NgramCounter,
    choose_features,
    feature_matrix,
    phrase_keys,
)
from sana.training.classification.text_rows import Examples, label_shares
from sana.training.rows import Rows
from sana.training.rules import Pushes, Steering
from sana.training.workers import Workers

_MAX_WEIGHTS = 30_000_000
_RATIO_FLOOR = 0.5
_EMPHASIS = 0.5
# The typical size of a shared column, where a text's own features together have size 1.
_SIDE_SIZE, _EARLIER_SIZE = 0.3, 1.0
_FOLDS, _CHUNK_WORDS = 4, 20_000
_OWN_SLOTS = [slot for slot, span in enumerate(SPANS) if span == 1]


class Sides(NamedTuple):
    """The n-grams that a list holds, each with the number of its side and its strength there."""

    keys: np.ndarray = np.zeros(0, np.int64)
    sides: np.ndarray = np.zeros(0, np.int64)
    strengths: np.ndarray = np.zeros(0)


def list_sides(outline: Outline, rows: Rows, without: Collection[str] = ()) -> Sides:
    """A wildcard stands for the words of `rows` that fit it. The sides `without` are left out."""
    if all(side in without for _, (side, _) in outline.word_list.members()):
        return Sides()
    seen = rows.tables["folded"][np.unique(rows.per_word["word"])]
    spelled = spelled_out(outline.word_list, map(bytes.decode, seen), outline.splitter)
    spelled = [(entry, side) for entry, side in spelled if side[0] not in without]
    keys = phrase_keys([entry for entry, _ in spelled], outline.splitter)
    sides = np.unique([side for _, (side, _) in spelled], return_inverse=True)[1]
    kept = np.unique(np.c_[keys, sides], return_index=True, axis=0)[1]
    kept = kept[keys[kept] != NO_KEY]
    return Sides(keys[kept], sides[kept], np.array([spelled[n][1][1] for n in kept]))


class _Part(NamedTuple):
    examples: Examples
    matrix: FeatureMatrix


class NgramFitter:
    """Fits n-gram paths to some of a counter's rows. Each builds on any `earlier` path.

    Very many words are fitted in parts, whose weights are averaged.
    """

    def __init__(
        self,
        counter: NgramCounter,
        examples: Examples,
        truth: Truth,
        sides: Sides,
        earlier: NgramPath | None,
        settings: NgramSettings,
    ):
        self._counter, self._examples, self._cost = counter, examples, settings.cost
        _, self._class_weights, self._multi_label = truth
        classes = len(self._class_weights)
        self._runs = Rows(counter.rows.lengths[examples.texts], {}, {}).runs(
            ngram_matrix.PART_WORDS
        )
        required = np.r_[sides.keys, earlier.keys if earlier else sides.keys]
        limit = min(settings.max_features, _MAX_WEIGHTS // classes)
        first = counter.count(examples.texts[self._runs[0]])
        self.keys, self.rarity = choose_features(first, limit, required)
        features = np.searchsorted(self.keys, sides.keys)
        # A listed word says as much when it is common as when it is rare.
        cells = sides.strengths / np.sqrt(self.rarity[features]), (features, sides.sides)
        self._sides = sparse.csr_matrix(cells, (len(self.keys), sides.sides.max(initial=-1) + 1))
        self._earlier, self._earlier_bias = (
            None,
            earlier.bias if earlier else np.zeros(classes, "f4"),
        )
        if earlier:
            places = np.searchsorted(self.keys, earlier.keys)
            self.rarity[places] = earlier.rarity
            self._earlier = np.zeros((len(self.keys), classes), np.float32)
            self._earlier[places] = earlier.kernel

    def fit(self, steering: Steering | None = None) -> NgramPath:
        """`steering` is laid out like the words of all the counter's rows."""
        kernel = np.zeros((len(self.keys), len(self._class_weights)), np.float32)
        bias = np.zeros(kernel.shape[1], np.float32)
        for part in self._parts():
            emphasis, sides = self._steer(part, steering) if steering else (1.0, self._sides)
            weights, offsets = self._solve(
                part.matrix.values, part.examples, emphasis, sides, self._earlier
            )
            kernel += weights / len(self._runs)
            bias += offsets / len(self._runs)
            del part  # Before the next is built.
        if not self._multi_label:
            is_taught = self._examples.labels.any(0)
            kernel = _centred(
                kernel, is_taught, 0 * kernel if self._earlier is None else self._earlier
            )
            bias = _centred(bias, is_taught, self._earlier_bias)
        return NgramPath(self.keys, self.rarity, kernel, bias)

    def held_out_pushes(self, workers: Workers = Workers()) -> Pushes:
        """Returns how much of its text's true classes' score each annotated word's own slots give.

        A fit agrees with every row that it saw. So each text is judged by one that left out the
        text and its duplicates, and the earlier path too, which may have seen it. The examples
        must be all of the counter's rows.
        """
        folds = np.unique(self._counter.rows.per_row["key"], return_inverse=True)[1] % _FOLDS
        shards = ((self._for_run(run), folds[run]) for run in self._runs)
        work = partial(_pushes, label_shares(self._examples.labels))
        found = workers.map("Counterfactuals", work, shards)
        return Pushes(*map(np.concatenate, zip(*found, strict=True)))

    def pushes_by_fold(self, folds: np.ndarray, sets: np.ndarray, shares: np.ndarray) -> Pushes:
        """Gives `held_out_pushes` for rows that are all in one part."""
        (part,), annotation = self._parts(), self._counter.rows.per_word["annotation"]
        pushes = Pushes(np.zeros_like(annotation), np.zeros_like(annotation))
        words, (examples, matrix) = np.flatnonzero(annotation), part
        rows, steered = self._counter.rows.rows_of(words), self._steer(part, Steering(annotation))
        slot_ids, slot_shares = matrix.slot_ids[words], matrix.slot_shares(words, rows)
        for fold in np.unique(folds[rows]):
            others, inside = np.flatnonzero(folds != fold), np.flatnonzero(folds[rows] == fold)
            kernel, _ = self._solve(matrix.values[others], examples.take(others), *steered)
            kernel -= 0 if self._multi_label else kernel.mean(1, keepdims=True)
            for chunk in np.split(inside, range(_CHUNK_WORDS, len(inside), _CHUNK_WORDS)):
                scores = sum(
                    kernel[slot_ids[chunk, slot]] * slot_shares[chunk, slot, None]
                    for slot in _OWN_SLOTS
                )
                pushes.push[words[chunk]] = (scores * examples.labels[rows[chunk]]).sum(1)
                pushes.chance[words[chunk]] = (scores @ sets.T > 0) @ shares
        return pushes

    def _for_run(self, run: np.ndarray) -> "NgramFitter":
        """Returns a fitter with the same features, that holds only one part's rows."""
        if len(self._runs) == 1:
            return self
        fitter, numbers = copy.copy(self), np.arange(len(run))
        fitter._counter = NgramCounter(self._counter.rows.take(run))
        fitter._examples = self._examples.take(run)._replace(texts=numbers)
        fitter._runs, fitter._earlier = [numbers], None
        return fitter

    def _parts(self) -> Iterator[_Part]:
        for examples in map(self._examples.take, self._runs):
            if len(self._runs) > 1:
                return_memory()
            yield _Part(
                examples,
                feature_matrix(self._counter.count(examples.texts), self.keys, self.rarity),
            )

    def _steer(self, part: _Part, steering: Steering) -> tuple[np.ndarray, sparse.csr_matrix]:
        """Returns each feature's emphasis, and the side columns as far as they are trusted."""
        rows, texts, size = self._counter.rows, part.examples.texts, len(self.keys)
        first = rows.words_of(texts, rows.per_word["annotation"])
        now, marked = rows.words_of(texts, steering.annotation), np.flatnonzero(first)
        ids = part.matrix.slot_ids[marked].ravel()
        before, after = (np.bincount(ids, a[marked].repeat(len(SPANS)), size) for a in (first, now))
        trust = np.divide(after, before, np.full(size, steering.unseen_trust), where=before > 0)
        words = part.matrix.slot_ids[:, 0]
        occurrences = np.bincount(words, minlength=size).clip(1)
        mean = np.bincount(words[marked], now[marked], size) / occurrences
        return 1 + _EMPHASIS * mean, sparse.diags(trust) @ self._sides

    def _solve(
        self,
        values: sparse.csr_matrix,
        examples: Examples,
        emphasis: np.ndarray | float,
        sides: sparse.csr_matrix,
        base: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        # The untested list sets the scale, so that a list that fails its tests also counts less.
        sides = sides * (_SIDE_SIZE / _typical_size(values @ self._sides))
        everywhere, labels = np.bincount(values.indices, minlength=len(self.keys)), examples.labels
        count, weights = labels.shape[1], labels @ self._class_weights
        is_binary = count == 2 and not self._multi_label  # One machine then serves both classes.
        kernel, bias = np.zeros((len(self.keys), count), np.float32), np.zeros(count, np.float32)
        for column in range(is_binary, count):
            events.progress("N-grams", column + 1, count)
            positive, shared = labels[:, column], sides
            if base is not None:
                earlier = base[:, column : column + 1]
                # A class that the new rows lack keeps these weights.
                kernel[:, column] = earlier[:, 0] * (1 + is_binary)
                scaled = earlier * (_EARLIER_SIZE / _typical_size(values @ earlier))
                shared = sparse.hstack([sides, sparse.csr_matrix(scaled)], "csr")
            if positive.all() or not positive.any():
                bias[column] = 1 if positive.any() else -1
                continue
            scale = emphasis * _naive_bayes_scale(values[positive], everywhere)
            if self._multi_label:
                weights = np.where(positive, self._class_weights[column], 1)
            kernel[:, column], bias[column] = _svm(
                values, scale, shared, positive, weights * examples.weights, self._cost
            )
        return kernel, bias


def _centred(weights: np.ndarray, is_taught: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Centres weights over the classes. One with no example stands as it did beside the others."""
    taught, before = (part[..., is_taught].mean(-1, keepdims=True) for part in (weights, earlier))
    weights = np.where(is_taught, weights - taught, earlier - before)
    return weights - weights.mean(-1, keepdims=True)


def _pushes(label_sets: tuple, shard: tuple[NgramFitter, np.ndarray]) -> Pushes:
    fitter, folds = shard
    return fitter.pushes_by_fold(folds, *label_sets)


def _naive_bayes_scale(positives: sparse.csr_matrix, everywhere: np.ndarray) -> np.ndarray:
    """The size of each feature's smoothed log-ratio, with a floor for those that look neutral."""
    inside = np.bincount(positives.indices, minlength=len(everywhere))
    share = (inside.sum() + 1) / (everywhere.sum() + 2)
    ratio = np.log(inside / share + 2) - np.log((everywhere - inside) / (1 - share) + 2)
    return np.hypot(_RATIO_FLOOR, ratio)


def _typical_size(values: sparse.csr_matrix | np.ndarray) -> float:
    entries = values.data if isinstance(values, sparse.spmatrix) else values
    return float(np.sqrt(np.square(entries).sum() / max(values.shape[0], 1))) or 1.0


def _svm(
    values: sparse.csr_matrix,
    scale: np.ndarray,
    shared: sparse.csr_matrix,
    positive: np.ndarray,
    row_weights: np.ndarray,
    cost: float,
) -> tuple[np.ndarray, float]:
    """Fits on `values * scale` and `values @ shared`, and returns weights for plain `values`."""
    inputs = sparse.csr_matrix((scale[values.indices], values.indices, values.indptr), values.shape)
    inputs.data *= values.data
    size = _typical_size(inputs)
    inputs.data /= size
    if shared.shape[1]:
        inputs = sparse.hstack([inputs, values @ shared], "csr")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        machine = LinearSVC(C=cost, dual=True, tol=0.03, max_iter=100, random_state=0)
        machine.fit(inputs, positive, row_weights)
    own, common = np.split(machine.coef_[0], [len(scale)])
    return own * scale / size + shared @ common, machine.intercept_[0]
