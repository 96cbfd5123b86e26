"""The word list's own logits: each listed word that a text holds votes for its class."""

from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.phrases import PhraseTable


@dataclass(frozen=True)
class ListPath:
    """A class's logit is `scale` times log(1 + 2 * its votes), plus its `bias`."""

    phrases: np.ndarray  # (entries,): folded words, joined by spaces.
    classes: np.ndarray  # (entries,)
    votes: np.ndarray  # (entries,)
    scale: np.ndarray  # ()
    bias: np.ndarray  # (classes,)

    def scaled(self, factor: float) -> "ListPath":
        scale, bias = (np.array(factor * part, np.float32) for part in (self.scale, self.bias))
        return replace(self, scale=scale, bias=bias)


class ListScorer:
    def __init__(self, path: ListPath):
        self._path, self.phrases = path, PhraseTable(path.phrases.tolist())

    def word_scores(self, words: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns each vote's word among `words.values`, its class, and its share of that logit."""
        path, (places, entries) = self._path, self.phrases.find(words)
        classes, votes = tf.gather(path.classes, entries), tf.gather(path.votes, entries)
        cells = tf.gather(words.value_rowids(), places) * len(path.bias) + classes
        distinct, groups = tf.unique(cells)
        totals = tf.gather(tf.math.unsorted_segment_sum(votes, groups, tf.size(distinct)), groups)
        shares = tf.math.divide_no_nan(votes, totals) * tf.math.log1p(2 * totals)
        return places, classes, path.scale * shares
