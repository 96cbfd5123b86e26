"""Binding entries, which decide the answer. `ListScorer.decide` is the same rule as a graph."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A bound class leads by this much. Another's probability is then below the lowest threshold, 1e-30.
LEAD = 70.0


class Ruling(NamedTuple):
    rules: np.ndarray  # (texts,): the first rule that each text matches, or -1.
    pushes: np.ndarray  # (texts, classes): what the rules add to the logits.
    shares: np.ndarray  # For each matched word, its part in the push for its rule's class.


@dataclass(frozen=True)
class Rules:
    """In the list's order. The first that matches decides. With several labels, all do."""

    entries: tuple[str, ...] = ()  # As typed.
    phrases: tuple[str, ...] = ()  # From `binding_phrases`.
    classes: tuple[int, ...] = ()

    def first(self, count: int, texts: np.ndarray, rules: np.ndarray) -> np.ndarray:
        """Returns the first rule that each of `count` texts matches, or -1."""
        first = np.full(count, len(self.entries))
        np.minimum.at(first, texts, rules)
        return np.where(first < len(self.entries), first, -1)

    def decide(
        self, logits: np.ndarray, texts: np.ndarray, rules: np.ndarray, multi_label: bool
    ) -> Ruling:
        """`texts` and `rules` give the text and the rule of each matched word."""
        first, classes = self.first(len(logits), texts, rules), np.array([*self.classes, -1])
        counts = np.zeros(logits.shape, np.float32)
        np.add.at(counts, (texts, classes[rules]), 1)
        is_bound, rivals = counts > 0, 0.0
        if not multi_label:
            is_bound = classes[first, None] == np.arange(logits.shape[1])
            rivals = np.where(is_bound, -np.inf, logits).max(1, keepdims=True)
        pushes = np.where(is_bound, np.maximum(rivals + LEAD - logits, 0), 0).astype(np.float32)
        shares = (pushes / counts.clip(1))[texts, classes[rules]]
        return Ruling(first, pushes, shares)

    def named(self, rules: np.ndarray) -> list[str | None]:
        return [self.entries[rule] if rule >= 0 else None for rule in rules]
