"""Finds words and phrases in the graph, so that training and the exported model find the same."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.patterns import (
    Piece,
    is_pattern_key,
    parse_pattern,
    pattern_key,
    plain_text,
)
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.vocabulary import FIRST_WORD_ID, word_table
from sana.corpus.words import folded_words, runs

# Stands in for a wildcard's star while an entry is split. It is a private-use character.
_STAR = "\U0010fffd"


def folded_phrases(entries: Sequence[str], splitter: int = LATEST_SPLITTER) -> list[str]:
    """Returns each entry as `plain_phrases` does, or as its `pattern_key` if it is a pattern."""
    patterns = {entry: pieces for entry in entries if (pieces := parse_pattern(entry))}
    plain = [entry for entry in entries if entry not in patterns]
    phrases = dict(zip(plain, plain_phrases(list(map(plain_text, plain)), splitter), strict=True))
    texts = [p.value for pieces in patterns.values() for p in pieces if p.kind == "words"]
    folded = dict(zip(texts, plain_phrases(texts, splitter), strict=True))
    for entry, pieces in patterns.items():
        phrases[entry] = pattern_key(
            [p._replace(value=folded[p.value]) if p.kind == "words" else p for p in pieces]
        )
    return [phrases[entry] for entry in entries]


def binding_phrases(word_list: WordList, splitter: int) -> list[str]:
    """Returns every binding entry as a pattern, since only patterns see the ignored words."""
    phrases = folded_phrases([entry for entry, _ in word_list.binding], splitter)
    return [p if is_pattern_key(p) else pattern_key([Piece("words", p)]) for p in phrases]


def plain_phrases(entries: Sequence[str], splitter: int = LATEST_SPLITTER) -> list[str]:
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


class Groups:
    """Takes the group of each member. The groups are numbered below `size`."""

    def __init__(self, groups: np.ndarray, size: int):
        self.order = np.argsort(groups, kind="stable")
        self.bounds = np.searchsorted(groups[self.order], np.arange(size + 1))

    def members(self, groups: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the members of each of `groups`, and for each the place of its group there."""
        bounds = tf.constant(self.bounds, tf.int64)
        places, owners = runs(tf.gather(bounds, groups), tf.gather(bounds, groups + 1))
        return tf.gather(self.order, places), owners


class Walk(NamedTuple):
    """Runs of words that begin some phrase."""

    starts: tf.Tensor
    lengths: tf.Tensor
    nodes: tf.Tensor


class PhraseTable:
    """Finds `plain_phrases` by walking a trie from every word at once.

    A text may have a hyphen between two words of a phrase, unless the table is `literal`.
    """

    def __init__(self, phrases: Sequence[str], literal: bool = False):
        self.words = words = sorted({"-", *(word for phrase in phrases for word in phrase.split())})
        ids = {word: index for index, word in enumerate(words, FIRST_WORD_ID)}
        self.table, self.base = word_table(words), FIRST_WORD_ID + len(words)
        self.stem_sizes = sorted({len(word.encode()) - 1 for word in words if is_wildcard(word)})
        edges = {-1: 0}  # node * base + word id -> next node. Node 0 is the root.

        def step(node: int, word: str, target: int | None = None) -> int:
            return edges.setdefault(node * self.base + ids[word], target or len(edges))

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
        self.edges, self.targets = np.array(sorted(edges.items()), np.int64).T
        self.ending = Groups(self.nodes, self.size)

    def word_ids(self, words: tf.Tensor) -> tf.Tensor:
        """Returns (words, ways): a word's own id, then those of the wildcards that it fits."""
        if not self.stem_sizes:
            return self.table.lookup(words)[:, None]
        distinct, positions = tf.unique(words)
        sizes, ways = tf.strings.length(distinct), [distinct]
        for size in self.stem_sizes:
            stems = tf.strings.join([tf.strings.substr(distinct, 0, size), "*"])
            ways.append(tf.where(sizes >= size, stems, ""))
        return tf.gather(self.table.lookup(tf.stack(ways, 1)), positions)

    def walk(self, ids: tf.Tensor, rows: tf.Tensor) -> Walk:
        """Takes `word_ids`, and the text of each word. No run leaves its text."""
        edges, targets = tf.constant(self.edges), tf.constant(self.targets)
        rows = tf.pad(rows, [[0, 1]], constant_values=-1)

        def step(starts: tf.Tensor, nodes: tf.Tensor, length: tf.Tensor, done: tf.Tensor) -> tuple:
            words = tf.gather(ids, starts + length)
            ways = tf.where(words >= FIRST_WORD_ID)
            keys = tf.gather(nodes, ways[:, 0]) * self.base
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

    def spans(self, ids: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Takes what `walk` does. Returns each match's first word, its end and its phrase."""
        walk = self.walk(ids, rows)
        phrases, matches = self.ending.members(walk.nodes)
        starts = tf.gather(walk.starts, matches)
        return starts, starts + tf.gather(walk.lengths, matches), phrases
