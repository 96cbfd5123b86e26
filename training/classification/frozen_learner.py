"""Trains attention and a head over a frozen encoder's states, each worked out once."""

from dataclasses import replace

import numpy as np
import tensorflow as tf
from scipy import sparse

from sana.corpus.words import split_texts
from sana.training.classification.calibration import Truth
from sana.training.classification.head_fitting import (
    agreement,
    head_cost,
    name_directions,
    readable_names,
    solve_head,
    unit,
)
from sana.training.classification.learner import ClassifierLearner
from sana.training.classification.objective import Anchor
from sana.training.classification.text_rows import label_table
from sana.training.loop import Weights
from sana.training.rows import Rows
from sana.training.rules import Verdict
from sana.training.state_cache import word_states

_CHUNK_WORDS = 100_000


class FrozenLearner(ClassifierLearner):
    """Starts as logistic regression on the mean state, and attends only as far as that pays."""

    def first_weights(self) -> list[Weights]:
        scorer, weights = self.loop.weights()[:-2], []
        for fold in self.folds:
            pooled, labels = self._pooled[fold.train.per_row["row"]], self._labels(fold.train)
            truth = Truth(labels, self._objective.class_weights, self.model.outline.multi_label)
            weights.append(
                scorer + solve_head(pooled, truth, self._trust(fold.train) * self._prior)
            )
        return weights

    def _prepare(self, rows: Rows) -> Rows:
        """Adds each word's place in the table of states, and each row's number."""
        encoder, rows = self.model.encoder, super()._prepare(rows)
        if encoder.reads_context:
            shown = rows.within_limit(self.model.settings.attended_words)
            ids = Rows(
                rows.lengths.clip(0, self.model.settings.attended_words),
                {"word_ids": rows.per_word["word"][shown]},
                {},
                {"word_ids": self._ids},
            )
            self._states = word_states(encoder, ids, self._checkpoints.states)
            places = (np.cumsum(shown, dtype=np.int32) - 1).clip(0)
        else:
            self._states = encoder(self._ids[None]).numpy()[0].astype(np.float16)
            places = rows.per_word["word"]
        rows = replace(
            rows.with_words(state=places), per_row=rows.per_row | {"row": np.arange(len(rows))}
        )
        means = self._mean_states(rows)
        if self._resumed is None and not self.model.centre.numpy().any():
            trained = self.plan.trained[self.plan.order] & (rows.lengths > 0)
            self.model.centre.assign(means[trained].sum(0) / max(trained.sum(), 1))
        self._pooled = unit(means - self.model.centre.numpy()) * (rows.lengths > 0)[:, None]
        return rows

    def _anchor(self) -> Anchor:
        """An earlier model's head, or else the class names, is what the head stays near."""
        if self._resumed is not None:
            self._prior, self._is_named = (
                self._resumed["anchor"][0],
                bool(self._resumed["anchor"][1]),
            )
        else:
            self._prior = self.model.head.kernel.numpy()
            names = readable_names(self.model.outline.classes)
            self._is_named = not self._prior.any()
            if names and self._is_named:
                self._prior = name_directions(self._text_states(names)).astype(np.float32)
        self._kept["anchor"] = [self._prior, np.array(self._is_named)]
        return Anchor(self._prior, head_cost(len(self.model.outline.classes)))

    def _inputs(self, rows: Rows, verdict: Verdict | None = None) -> Rows:
        inputs = super()._inputs(rows, verdict)
        per_word = {"states": rows.per_word["state"], "annotation": inputs.per_word["annotation"]}
        per_row = {
            "length": rows.lengths.clip(0, inputs.limit).astype(np.int32),
            "trust": np.full(len(rows), self._trust(rows) if verdict else 0, np.float32),
            "share": np.full(len(rows), 1 / len(rows) if verdict else 0, np.float32),
        }
        tables = {"states": self._states}
        return replace(inputs, per_word=per_word, per_row=inputs.per_row | per_row, tables=tables)

    def _labels(self, rows: Rows) -> np.ndarray:
        return label_table(rows, len(self.model.outline.classes))

    def _trust(self, rows: Rows) -> float:
        """Class names count only as far as these rows' labels bear them out."""
        if not self._is_named:
            return 1.0
        return agreement(self._pooled[rows.per_row["row"]] @ self._prior, self._labels(rows))

    def _mean_states(self, rows: Rows) -> np.ndarray:
        means, limit = [], self.model.settings.attended_words
        for run in rows.runs(_CHUNK_WORDS):
            part = rows.take(run)
            lengths = part.lengths.clip(0, limit)
            used, columns = np.unique(
                part.per_word["state"][part.within_limit(limit)], return_inverse=True
            )
            shares = np.repeat(1 / lengths.clip(1), lengths).astype(np.float32)
            matrix = sparse.csr_matrix(
                (shares, columns, np.r_[0, lengths.cumsum()]), (len(run), len(used))
            )
            means.append(matrix @ tf.cast(self._states[used], tf.float32).numpy())
        return np.concatenate(means)

    def _text_states(self, texts: list[str]) -> np.ndarray:
        """Returns the mean state of each of a few short texts."""
        words = split_texts(texts)
        ids = self.model.word_ids(words.folded, words.typed())
        return (
            self.model.encoder(ids).numpy().sum(1)
            / words.folded.row_lengths().numpy().clip(1)[:, None]
        )
