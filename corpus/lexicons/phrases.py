"""Finds words and phrases in the graph, so that training and the exported model find the same."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.vocabulary import FIRST_WORD_ID, word_table
from sana.corpus.words import folded_words, runs

# Stands in for a wildcard's star while an entry is split. It is a private-use character.
_STAR = "\U0010fffd"


def folded_phrases(entries: Sequence[str], splitter: int = LATEST_SPLITTER) -> list[str]:
    """Returns each entry as its folded words, joined by spaces.

    A wildcard keeps its star, as in "late fee*". A hyphen between two words is left out.
    """
    if not entries:
        return []
    marked = [" ".join(map(_star_marked, entry.split())) for entry in entries]
    phrases = (" ".join(_unhyphenated(words)) for words in folded_words(marked, splitter))
    return [phrase.replace(f" {_STAR}", "*") for phrase in phrases]


def is_wildcard(word: str) -> bool:
    """Takes a word of a folded phrase, where a star that is only a star stands alone."""
    return len(word) > 1 and word.endswith("*")


def _star_marked(token: str) -> str:
    """The stars of "f**k", "*sigh*", "A*" and "5*" are no wildcards."""
    stem = token.removesuffix("*")
    is_stem = token.count("*") == 1 and len(stem.encode("utf-8", "replace")) > 1 and stem != token
    if is_stem and any(map(str.isalpha, stem)) and unicodedata.category(stem[-1])[0] in "LMN":
        return f"{stem} {_STAR}"
    return token


def _unhyphenated(words: list[str]) -> list[str]:
    return [
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if not (word == "-" and takes_hyphen(before, after))
    ]


def takes_hyphen(before: str, after: str) -> bool:
    return before[:1].isalnum() and after[:1].isalnum()


class Walk(NamedTuple):
    """Runs of words that begin some phrase."""

    starts: tf.Tensor
    lengths: tf.Tensor
    nodes: tf.Tensor


class PhraseTable:
    """Finds `folded_phrases` by walking a trie from every word at once.

    A text may have a hyphen between two words of a phrase, unless the table is `literal`.
    """

    def __init__(self, phrases: Sequence[str], literal: bool = False):
        words = sorted({"-", *(word for phrase in phrases for word in phrase.split())})
        ids = {word: index for index, word in enumerate(words, FIRST_WORD_ID)}
        self.table, self._base = word_table(words), FIRST_WORD_ID + len(words)
        self._stem_sizes = sorted({len(word.encode()) - 1 for word in words if is_wildcard(word)})
        edges = {-1: 0}  # node * base + word id -> next node. Node 0 is the root.

        def step(node: int, word: str, target: int | None = None) -> int:
            return edges.setdefault(node * self._base + ids[word], target or len(edges))

        self.nodes = np.zeros(len(phrases), np.int64)  # Where each phrase ends.
        for index, phrase in enumerate(phrases):
            node, before = 0, ""
            for word in phrase.split():
                after = step(node, word)
                if not literal and takes_hyphen(before, word):
                    step(step(node, "-"), word, after)
                node, before = after, word
            self.nodes[index] = node
        self.size = len(edges)  # Above every node.
        self._edges, self._targets = np.array(sorted(edges.items()), np.int64).T
        self._by_node = np.argsort(self.nodes, kind="stable")
        self._bounds = np.searchsorted(self.nodes[self._by_node], np.arange(self.size + 1))

    def word_ids(self, words: tf.Tensor) -> tf.Tensor:
        """Returns (words, ways): a word's own id, then those of the wildcards that it fits."""
        if not self._stem_sizes:
            return self.table.lookup(words)[:, None]
        distinct, positions = tf.unique(words)
        sizes, ways = tf.strings.length(distinct), [distinct]
        for size in self._stem_sizes:
            stems = tf.strings.join([tf.strings.substr(distinct, 0, size), "*"])
            ways.append(tf.where(sizes >= size, stems, ""))
        return tf.gather(self.table.lookup(tf.stack(ways, 1)), positions)

    def walk(self, ids: tf.Tensor, rows: tf.Tensor) -> Walk:
        """Takes `word_ids`, and the text of each word. No run leaves its text."""
        edges, targets = tf.constant(self._edges), tf.constant(self._targets)
        rows = tf.pad(rows, [[0, 1]], constant_values=-1)

        def step(starts: tf.Tensor, nodes: tf.Tensor, length: tf.Tensor, done: tf.Tensor) -> tuple:
            words = tf.gather(ids, starts + length)
            ways = tf.where(words >= FIRST_WORD_ID)
            keys = tf.gather(nodes, ways[:, 0]) * self._base
            keys += tf.cast(tf.gather_nd(words, ways), tf.int64)
            slots = tf.searchsorted(edges, keys, side="right") - 1
            found = tf.where(tf.gather(edges, slots) == keys)[:, 0]
            starts = tf.gather(starts, tf.gather(ways[:, 0], found))
            nodes, length = tf.gather(targets, tf.gather(slots, found)), length + 1
            done = tf.concat([done, tf.stack([starts, 0 * starts + length, nodes])], 1)
            inside = tf.where(tf.gather(rows, starts + length) == tf.gather(rows, starts))[:, 0]
            return tf.gather(starts, inside), tf.gather(nodes, inside), length, done

        starts = tf.where(tf.reduce_any(ids >= FIRST_WORD_ID, 1))[:, 0]
        *_, done = tf.while_loop(
            lambda starts, *_: tf.size(starts) > 0,
            step,
            (starts, 0 * starts, tf.zeros([], tf.int64), tf.zeros([3, 0], tf.int64)),
            shape_invariants=tuple(map(tf.TensorShape, ([None], [None], [], [3, None]))),
        )
        return Walk(*tf.unstack(done, 3))

    def find(self, words: tf.RaggedTensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each word of each match, as its place in `words.values` and its phrase."""
        walk = self.walk(self.word_ids(words.values), words.value_rowids())
        bounds = tf.constant(self._bounds, tf.int64)
        slots, matches = runs(tf.gather(bounds, walk.nodes), tf.gather(bounds, walk.nodes + 1))
        starts = tf.gather(walk.starts, matches)
        places, owners = runs(starts, starts + tf.gather(walk.lengths, matches))
        return places, tf.gather(self._by_node.astype(np.int32), tf.gather(slots, owners))
