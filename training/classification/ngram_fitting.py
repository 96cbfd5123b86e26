"""Fits the n-gram path: one linear SVM a class, on features weighted by naive Bayes.

The weighting follows Wang and Manning (2012). The word list steers it in two ways. A listed word
is penalised less, and the entries of a side share one more weight, which also reaches those that
training never saw.
"""

import copy
import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from sana.core import events
from sana.core.config import Config
from sana.core.memory import return_memory
from sana.corpus.lexicons.matching import spelled_out
from sana.models.classifier.ngram_features import NO_KEY, SPANS
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.text_classifier import Outline
from sana.training.classification.ngram_matrix import (
    FeatureMatrix,
    choose_features,
    feature_matrix,
    phrase_keys,
)
from sana.training.classification.text_rows import class_weights, label_shares, label_table
from sana.training.rows import Rows
from sana.training.rules import Pushes, Steering
from sana.training.workers import Workers

# More words than this are fitted in parts, whose weights are averaged, so that memory stays flat.
_PART_WORDS = 7_000_000
_MAX_WEIGHTS = 30_000_000
_RATIO_FLOOR = 0.5
_EMPHASIS = 0.5
# The typical size of a shared column, where a text's own features together have size 1.
_SIDE_SIZE, _EARLIER_SIZE = 0.3, 1.0
_FOLDS, _CHUNK_WORDS = 4, 20_000
_OWN_SLOTS = [slot for slot, span in enumerate(SPANS) if span == 1]


class _Part(NamedTuple):
    rows: np.ndarray
    words: slice
    matrix: FeatureMatrix


class NgramFitter:
    """Fits n-gram paths to one set of rows. Each builds on the `earlier` path, if there is one.

    The rows may each have a `task_weight`.
    """

    def __init__(self, outline: Outline, earlier: NgramPath | None, train: Rows, config: Config):
        self._train, self._cost = train, config.ngrams.cost
        self._multi_label = outline.multi_label
        self._labels = label_table(train, len(outline.classes))
        self._class_weights = class_weights(train, outline.classes, config)
        self._row_weights = train.per_row.get("task_weight", np.ones(len(train), np.float32))
        self._runs = train.runs(_PART_WORDS)
        is_seen = np.zeros(len(train.tables["folded"]), bool)
        is_seen[train.per_word["word"]] = True
        seen = train.tables["folded"][is_seen]
        sides = spelled_out(outline.word_list, map(bytes.decode, seen), outline.splitter)
        listed = phrase_keys([entry for entry, _ in sides], outline.splitter)
        required = np.r_[listed[listed != NO_KEY], earlier.keys if earlier else listed[:0]]
        limit = min(config.ngrams.max_features, _MAX_WEIGHTS // len(outline.classes))
        self.keys, self.rarity = choose_features(train.take(self._runs[0]), limit, required)
        self._sides = self._side_columns(listed, [side for _, side in sides])
        self._earlier = None
        if earlier:
            places = np.searchsorted(self.keys, earlier.keys)
            self.rarity[places] = earlier.rarity
            self._earlier = np.zeros((len(self.keys), len(outline.classes)), np.float32)
            self._earlier[places] = earlier.kernel
        self._only_part: _Part | None = None
        self._keeps_part = len(self._runs) == 1

    def fit(self, steering: Steering) -> NgramPath:
        kernel = np.zeros((len(self.keys), self._labels.shape[1]), np.float32)
        bias = np.zeros(kernel.shape[1], np.float32)
        for part in self._parts():
            steered = self._steer(part, steering)
            weights, offsets = self._solve(part, np.arange(len(part.rows)), *steered, self._earlier)
            kernel += weights / len(self._runs)
            bias += offsets / len(self._runs)
            del part  # Before the next is built.
        return NgramPath(self.keys, self.rarity, kernel, bias)

    def held_out_pushes(self, workers: Workers = Workers()) -> Pushes:
        """Returns how much of its text's true classes' score each annotated word's own slots give.

        A fit agrees with every row that it saw. So each text is judged by one that left out the
        text and its duplicates, and the earlier path too, which may have seen it.
        """
        pushes = Pushes(*(np.zeros_like(self._train.per_word["annotation"]) for _ in range(2)))
        folds = np.unique(self._train.per_row["key"], return_inverse=True)[1] % _FOLDS
        starts = iter(self._train.starts[[run[0] for run in self._runs]])

        def take(found: Pushes) -> None:
            words = slice(start := next(starts), start + len(found.push))
            pushes.push[words], pushes.chance[words] = found

        shards = ((self._for_run(run), folds[run]) for run in self._runs)
        workers.each("Counterfactuals", partial(_pushes, label_shares(self._labels)), shards, take)
        return pushes

    def pushes_by_fold(self, folds: np.ndarray, sets: np.ndarray, shares: np.ndarray) -> Pushes:
        """Gives `held_out_pushes` for rows that are all in one part."""
        (part,), annotation = self._parts(), self._train.per_word["annotation"]
        pushes = Pushes(np.zeros_like(annotation), np.zeros_like(annotation))
        words, matrix = np.flatnonzero(annotation), part.matrix
        rows, steered = self._train.rows_of(words), self._steer(part, Steering(annotation))
        for fold in np.unique(folds[rows]):
            kernel, _ = self._solve(part, np.flatnonzero(folds != fold), *steered)
            inside = np.flatnonzero(folds[rows] == fold)
            for chunk in np.split(inside, range(_CHUNK_WORDS, len(inside), _CHUNK_WORDS)):
                places = words[chunk]
                scores = sum(
                    kernel[matrix.slot_ids[places, slot]] * matrix.slot_shares[places, slot, None]
                    for slot in _OWN_SLOTS
                )
                pushes.push[places] = (scores * self._labels[rows[chunk]]).sum(1)
                pushes.chance[places] = (scores @ sets.T > 0) @ shares
        return pushes

    def _for_run(self, run: np.ndarray) -> "NgramFitter":
        """Returns a fitter with the same features, that holds only one part's rows."""
        if len(self._runs) == 1:
            return self
        fitter = copy.copy(self)
        fitter._train, fitter._runs = self._train.take(run), [np.arange(len(run))]
        fitter._labels, fitter._row_weights = self._labels[run], self._row_weights[run]
        fitter._keeps_part, fitter._earlier = False, None
        return fitter

    def _parts(self) -> Iterator[_Part]:
        starts = self._train.starts
        for run in self._runs:
            if not (part := self._only_part):
                if len(self._runs) > 1:
                    return_memory()
                rows = self._train.take(run)
                words = slice(starts[run[0]], starts[run[0]] + rows.lengths.sum())
                part = _Part(run, words, feature_matrix(rows, self.keys, self.rarity))
                self._only_part = part if self._keeps_part else None
            yield part
            del part

    def _side_columns(self, keys: np.ndarray, sides: list[tuple[str, float]]) -> sparse.csr_matrix:
        names = {name: index for index, name in enumerate(sorted({name for name, _ in sides}))}
        owners = np.array([names[name] for name, _ in sides], np.int64)
        chosen = np.unique(np.c_[keys, owners], return_index=True, axis=0)[1]
        chosen = chosen[keys[chosen] != NO_KEY]
        features = np.searchsorted(self.keys, keys[chosen])
        # A listed word says as much when it is common as when it is rare.
        strengths = np.array([sides[i][1] for i in chosen]) / np.sqrt(self.rarity[features])
        cells = features, owners[chosen]
        return sparse.csr_matrix((strengths, cells), (len(self.keys), len(names)))

    def _steer(self, part: _Part, steering: Steering) -> tuple[np.ndarray, sparse.csr_matrix]:
        """Returns each feature's emphasis, and the side columns as far as they are trusted."""
        first, now = self._train.per_word["annotation"][part.words], steering.annotation[part.words]
        marked, size = np.flatnonzero(first), len(self.keys)
        ids = part.matrix.slot_ids[marked].ravel()
        before, after = (np.bincount(ids, a[marked].repeat(len(SPANS)), size) for a in (first, now))
        trust = np.divide(after, before, np.full(size, steering.unseen_trust), where=before > 0)
        words = part.matrix.slot_ids[:, 0]
        occurrences = np.bincount(words, minlength=size).clip(1)
        mean = np.bincount(words[marked], now[marked], size) / occurrences
        return 1 + _EMPHASIS * mean, sparse.diags(trust) @ self._sides

    def _solve(
        self,
        part: _Part,
        chosen: np.ndarray,
        emphasis: np.ndarray,
        sides: sparse.csr_matrix,
        base: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        values, labels = part.matrix.values, self._labels[part.rows[chosen]]
        values = values if len(chosen) == len(part.rows) else values[chosen]
        # The untested list sets the scale, so that a list that fails its tests also counts less.
        sides = sides * (_SIDE_SIZE / _typical_size(values @ self._sides))
        everywhere = np.bincount(values.indices, minlength=len(self.keys))
        count, weights = labels.shape[1], labels @ self._class_weights
        row_weights = self._row_weights[part.rows[chosen]]
        is_binary = count == 2 and not self._multi_label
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
                values, scale, shared, positive, weights * row_weights, self._cost
            )
        if self._multi_label:
            return kernel, bias
        return kernel - kernel.mean(1, keepdims=True), bias - bias.mean()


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
