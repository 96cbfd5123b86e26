"""A whole model in the graph: from words to logits, and to each word's part in them."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.ignoring import IgnoredWords, keep_words
from sana.corpus.words import Words
from sana.models.classifier.ngram_features import Features
from sana.models.classifier.ngram_path import NgramScorer
from sana.models.text_model import TextModel
from sana.models.word_inputs import WordInputs


class Pass(NamedTuple):
    logits: tf.Tensor  # (texts, classes)
    kept: tf.Tensor | None  # For each word read, whether it is not ignored.
    words: tf.RaggedTensor  # The kept words.
    attended: dict[str, tf.Tensor]
    features: Features | None


class BothPaths:
    """Softmax ignores a shift common to all classes, so under it everything is centred."""

    def __init__(self, model: TextModel, cudnn: bool):
        self._model, mix = model, model.calibration

        def centred(values: np.ndarray) -> np.ndarray:
            return values if model.multi_label else values - values.mean(-1, keepdims=True)

        self._network = model.network(cudnn)
        kernel, head_bias = self._network.head.get_weights()
        bias = mix.mix(head_bias, model.ngrams.bias if model.ngrams else np.zeros(1))
        self.bias = centred(bias).astype(np.float32)
        self._network.head.set_weights([mix.attention * centred(kernel), self.bias])
        # One trace serves every signature.
        ids = tf.TensorSpec([None] * (3 if model.bert else 2), tf.int32)
        self._attend = tf.function(lambda word_ids: self._network(word_ids), [ids], autograph=False)
        self._inputs = WordInputs(model)
        self.resources = [self._network, self._inputs.table]
        self._ngrams = self._ignored = None
        if path := model.ngrams:
            self._ngrams = NgramScorer(path._replace(kernel=mix.ngrams * centred(path.kernel)))
            self.resources.append(self._ngrams)
        if model.word_list.ignored:
            self._ignored = IgnoredWords(model.word_list.ignored)
            self.resources.append(self._ignored.table)

    def run(self, words: Words) -> Pass:
        folded, typed, kept = words.folded, words.raw, None
        if self._ignored:
            kept = self._ignored.kept(folded)
            folded, typed = keep_words(folded, kept), keep_words(typed, kept)
        attended = self._attend(self._word_ids(folded, typed))
        logits, features = attended["logits"], None
        if self._ngrams:
            features = self._ngrams.features(folded)
            logits += self._ngrams.scores(features, folded.nrows())
        return Pass(logits, kept, folded, attended, features)

    def by_word(self, run: Pass, columns: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each word's attention, and its contributions to its text's `columns`."""
        rows = run.words.value_rowids()
        count = tf.size(rows, tf.int64)
        chosen = tf.gather(run.attended["contributions"], columns, axis=2, batch_dims=1)
        dense = tf.concat([run.attended["attention"][..., None], chosen], 2)
        # Words that attention did not reach read a last column of zeros.
        places = tf.range(count) - tf.gather(run.words.row_starts(), rows)
        places = tf.minimum(places, tf.shape(dense, tf.int64)[1])
        values = tf.gather_nd(tf.pad(dense, [[0, 0], [0, 1], [0, 0]]), tf.stack([rows, places], 1))
        if self._ngrams and run.features:
            shares = self._ngrams.word_scores(run.features, count, columns)
            values += tf.pad(shares, [[0, 0], [1, 0]])
        if run.kept is not None:
            read = tf.size(run.kept, tf.int64)
            values = tf.math.unsorted_segment_sum(values, tf.where(run.kept)[:, 0], read)
        return values[:, 0], values[:, 1:]

    def _word_ids(self, folded: tf.RaggedTensor, typed: tf.RaggedTensor) -> tf.Tensor:
        if (limit := self._model.settings.attended_words) < self._model.max_words:
            folded, typed = folded[:, :limit], typed[:, :limit]
        ids = folded.with_values(self._inputs.ids(folded.values, typed.values)).to_tensor()
        # The encoder needs one step even when no text has a word.
        missing = tf.maximum(1 - tf.shape(ids)[1], 0)
        return tf.pad(ids, [[0, 0], [0, missing], [0, 0]][: ids.shape.rank])
