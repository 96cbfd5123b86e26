"""Listed words vote, and binding entries decide. It is the twin of `ListScorer`."""

from typing import NamedTuple

import numpy as np

from sana.models.classifier.rules import Rules
from sana.serving.portable.runtime.entries import Entries, Found
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.spellings import Words


class Votes(NamedTuple):
    """What listed words add to logits."""

    places: np.ndarray  # Among the kept words.
    classes: np.ndarray
    shares: np.ndarray


class ListPath:
    def __init__(self, parts: Parts):
        self._facts = facts = parts.facts
        self.rules, self._is_multi_label = Rules(**facts["rules"]), bool(facts["thresholds"])
        self.binding = Entries(parts, "binding") if "binding" in facts else None
        self._voting = Entries(parts, "voting") if "voting" in facts else None
        if self._voting:
            self._classes, self._sizes = parts.array("votes.classes"), parts.array("votes.sizes")
        # Softmax ignores a shift that all classes share, so such a shift is no evidence.
        self._shared = 0.0 if self._is_multi_label else 1 / len(facts["classes"])

    def add_logits(
        self, words: Words, kept: np.ndarray | None, logits: np.ndarray
    ) -> tuple[list[Votes], np.ndarray]:
        """Adds to the other paths' `logits`. Returns what it added, and each text's rule or -1."""
        rows, added, rules = (
            words.rows if kept is None else words.rows[kept],
            [],
            np.full(len(logits), -1),
        )

        def add(votes: Votes) -> None:
            cells = rows[votes.places] * logits.shape[1] + votes.classes
            sums = np.bincount(cells, votes.shares, logits.size).reshape(logits.shape)
            logits[:] += sums - self._shared * sums.sum(1, keepdims=True)
            added.append(votes)

        if self._voting:
            add(self._votes(self._voting.find(words, kept), rows, logits.shape[1]))
        if self.binding:  # They come last, so that nothing can overrule them.
            places, entries, _ = self.binding.find(words, kept)
            rules, _, shares = self.rules.decide(
                logits, rows[places], entries, self._is_multi_label
            )
            add(Votes(places, np.take(self.rules.classes, entries), shares))
        return added, rules

    def add_evidence(self, votes: Votes, columns: np.ndarray, evidence: np.ndarray) -> None:
        """Adds each word's part in its `columns`."""
        is_own = columns[votes.places] == votes.classes[:, None]
        np.add.at(evidence, votes.places, votes.shares[:, None] * (is_own - self._shared))

    def _votes(self, found: Found, rows: np.ndarray, width: int) -> Votes:
        classes, sizes = self._classes[found.entries], found.shares * self._sizes[found.entries]
        cells = rows[found.places] * width + classes
        totals = np.bincount(cells, sizes)[cells]
        shares = sizes / np.where(totals == 0, 1, totals) * np.log1p(2 * totals)
        return Votes(found.places, classes, self._facts["vote_scale"] * shares)
