"""The word list's own logits: each listed word votes for its class, and binding entries decide."""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
import tensorflow as tf

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.lexicons.entry_table import EntryTable, Found
from sana.corpus.lexicons.phrases import binding_phrases
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import Words
from sana.models.classifier.rules import LEAD, Rules


@dataclass(frozen=True)
class ListPath:
    """A class's logit is `scale` times log(1 + 2 * its votes), plus its `bias`."""

    phrases: np.ndarray  # (entries,): from `folded_phrases`.
    classes: np.ndarray  # (entries,)
    votes: np.ndarray  # (entries,)
    scale: np.ndarray  # ()
    bias: np.ndarray  # (classes,)

    def scaled(self, factor: float) -> "ListPath":
        scale, bias = (np.array(factor * part, np.float32) for part in (self.scale, self.bias))
        return replace(self, scale=scale, bias=bias)


def binding_rules(
    word_list: WordList, classes: list[str], class_of_side: dict[str, str], splitter: int
) -> Rules:
    for entry, side in word_list.binding:
        if side not in class_of_side:
            raise SanaError(
                f"The entry {quote(entry)} is marked always, but names no class; give it a "
                f"category, one of {quote_all(classes)}."
            )
    return Rules(
        tuple(entry for entry, _ in word_list.binding),
        tuple(binding_phrases(word_list, splitter)),
        tuple(classes.index(class_of_side[side]) for _, side in word_list.binding),
    )


class Votes(NamedTuple):
    """What listed words add to logits."""

    places: tf.Tensor  # Among the kept words.
    classes: tf.Tensor
    shares: tf.Tensor

    def logits(self, rows: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
        cells = tf.stack([tf.gather(rows, self.places), self.classes], 1)
        return tf.scatter_nd(cells, self.shares, shape)


class ListScorer:
    """Finds the voting and the binding entries in one search."""

    def __init__(self, path: ListPath | None, rules: Rules, limit: int):
        self._path, self._rules = path, rules
        self._voters = path.phrases.tolist() if path else []
        self.table = EntryTable([*self._voters, *rules.phrases], limit)

    def find(self, words: Words, kept: tf.Tensor | None) -> tuple[Found, Found]:
        """Returns the matches of the voting entries, and those of the rules."""
        found, voters = self.table.find(Located.of(words), kept), len(self._voters)
        bound = found.where(found.entries >= voters)
        voting = found.where(found.entries < voters) if self._rules.entries else found
        return voting, bound._replace(entries=bound.entries - voters)

    def votes(self, found: Found, rows: tf.Tensor) -> Votes:
        """`rows` gives each kept word's text."""
        path = cast(ListPath, self._path)
        classes = tf.gather(path.classes, found.entries)
        votes = found.shares * tf.gather(path.votes, found.entries)
        totals = _totals(votes, tf.gather(rows, found.places) * len(path.bias) + classes)
        shares = tf.math.divide_no_nan(votes, totals) * tf.math.log1p(2 * totals)
        return Votes(found.places, classes, path.scale * shares)

    def decide(
        self, logits: tf.Tensor, found: Found, rows: tf.Tensor, multi_label: bool
    ) -> tuple[tf.Tensor, Votes]:
        """Follows `Rules.decide`. Returns each text's rule, and the words' shares of the pushes."""
        none, class_of = len(self._rules.entries), np.array([*self._rules.classes, -1], np.int64)
        texts, classes = tf.gather(rows, found.places), tf.gather(class_of, found.entries)
        first = tf.math.unsorted_segment_min(found.entries, texts, tf.shape(logits)[0])
        first = tf.minimum(first, none)
        lacking = LEAD - logits
        if not multi_label:
            is_bound = tf.gather(class_of, first)[:, None] == list(range(logits.shape[1]))
            rivals = tf.reduce_max(tf.where(is_bound, logits.dtype.min, logits), 1, keepdims=True)
            lacking = tf.where(is_bound, rivals + lacking, 0.0)
        pushes = tf.gather_nd(tf.maximum(lacking, 0.0), tf.stack([texts, classes], 1))
        shares = pushes / _totals(tf.ones_like(pushes), texts * logits.shape[1] + classes)
        return tf.where(first < none, first, -1), Votes(found.places, classes, shares)


def _totals(values: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    """Returns, for each value, the sum of those in its cell."""
    distinct, groups = tf.unique(cells)
    return tf.gather(tf.math.unsorted_segment_sum(values, groups, tf.size(distinct)), groups)
