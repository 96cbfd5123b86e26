"""From texts to logits, and each word's part in them. It is the twin of `TextClassifier`."""

from typing import NamedTuple

import numpy as np

from sana.serving.portable.runtime.attention import Attended, Attention, Encoder
from sana.serving.portable.runtime.entries import Entries
from sana.serving.portable.runtime.familiarity import Familiarity
from sana.serving.portable.runtime.list_path import ListPath, Votes
from sana.serving.portable.runtime.ngrams import Features, Ngrams
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.spellings import Words
from sana.serving.portable.runtime.splitter import Splitter
from sana.serving.portable.runtime.static import StaticTable
from sana.serving.portable.runtime.tokenizers import load_tokenizer
from sana.serving.portable.runtime.transformer import Transformer


class Reading(NamedTuple):
    """A batch of texts after every path."""

    logits: np.ndarray  # (texts, classes)
    rules: np.ndarray  # (texts,): the binding entry that decided each, or -1.
    unfamiliar: np.ndarray | None
    has_more: np.ndarray  # (texts,): whether it has more words than are read.
    words: Words  # Those read.
    kept: np.ndarray | None  # The places of those that are not ignored, if any can be.
    attended: Attended
    features: Features | None
    votes: list[Votes]


class Classifier:
    def __init__(self, parts: Parts, threads: int):
        facts, self.splitter = parts.facts, Splitter(parts.facts["splitter"])
        self._max_words, self.bias = facts["max_words"], parts.array("bias")
        tokenizer = load_tokenizer(parts, self.splitter.characters)
        self.encoder: Encoder
        if "transformer" in facts:
            self.encoder = Transformer(parts, tokenizer, threads)
        else:
            self.encoder = StaticTable(parts, tokenizer)
        self._attention = Attention(parts, self.encoder)
        self._ngrams = Ngrams(parts) if parts.has("ngrams.keys") else None
        self._familiarity = Familiarity(parts) if "familiarity" in facts else None
        self._ignored = Entries(parts, "ignored") if "ignored" in facts else None
        self._list = ListPath(parts)
        self.rules = self._list.rules

    def read(self, texts: list[str], with_unfamiliar: bool) -> Reading:
        whole = self.splitter.split(texts)
        read = whole.first(self._max_words)
        kept = self._kept(read)
        words = read if kept is None else read.take(kept)
        attended = self._attention.attend(words)
        logits, features, unfamiliar = attended.logits + self.bias, None, None
        if self._ngrams:
            features = self._ngrams.features(words)
            logits += self._ngrams.logits(features)
        votes, rules = self._list.add_logits(read, kept, logits)
        if self._familiarity and with_unfamiliar:
            unfamiliar = self._familiarity.unfamiliar(words, attended)
        has_more = whole.lengths > self._max_words
        return Reading(logits, rules, unfamiliar, has_more, read, kept, attended, features, votes)

    def evidence(self, reading: Reading, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each word's attention, and its contributions to its text's class `columns`."""
        rows, attended = reading.words.rows, reading.attended
        kept = slice(None) if reading.kept is None else reading.kept
        own_columns = columns[rows[kept]]
        found = np.zeros((len(own_columns), 1 + columns.shape[1]), np.float32)
        found[attended.places, 0], contributions = attended.attention, found[:, 1:]
        self._attention.add_evidence(attended, own_columns, contributions)
        if self._ngrams and reading.features:
            self._ngrams.add_evidence(reading.features, own_columns, contributions)
        for votes in reading.votes:
            self._list.add_evidence(votes, own_columns, contributions)
        every = np.zeros((len(rows), found.shape[1]), np.float32)  # Ignored words keep zeros.
        every[kept] = found
        return every[:, 0], every[:, 1:]

    def _kept(self, words: Words) -> np.ndarray | None:
        """A word that a binding entry covers is never ignored."""
        if not self._ignored:
            return None
        is_kept = np.ones(len(words.rows), bool)
        is_kept[self._ignored.find(words).places] = False
        if self._list.binding:
            is_kept[self._list.binding.find(words).places] = True
        return np.flatnonzero(is_kept)
