"""Turns a reading into predictions. It is the twin of serving/export/signatures.py."""

from collections.abc import Iterator
from itertools import compress, islice

import numpy as np

from sana.core.errors import SanaError, quote
from sana.models.classifier.decision import Decision
from sana.serving.portable.runtime.classifier import Classifier, Reading
from sana.serving.portable.runtime.parts import Facts
from sana.serving.runtime.prediction import Evidence, Prediction


class Answers:
    def __init__(self, facts: Facts, classifier: Classifier):
        self._facts, self._classifier = facts, classifier
        self.decision = Decision.from_info(facts)
        self._is_multi_label = bool(self.decision.label_thresholds)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        if self._is_multi_label:
            return np.exp(-np.logaddexp(0, -logits))
        powers = np.exp(logits - logits.max(1, keepdims=True))
        return powers / powers.sum(1, keepdims=True)

    def predictions(
        self, texts: list[str], reading: Reading, all_classes: bool
    ) -> Iterator[Prediction]:
        classes, floor = self.decision.classes, self._facts["abstain_below"]
        logits, probabilities = reading.logits, self.probabilities(reading.logits)
        given = self.decision.given(probabilities)
        column = logits.argmax(1)
        if self.decision.job_thresholds:  # The likeliest that is given, if any is.
            column = np.where(given | ~given.any(1, keepdims=True), logits, -np.inf).argmax(1)
        # With several labels, another class may be as sure as the rule's.
        rules, is_ruled = self._classifier.rules, reading.rules >= 0
        column[is_ruled] = np.array(rules.classes, int)[reading.rules[is_ruled]]
        confidence = probabilities[np.arange(len(texts)), column]
        if self._is_multi_label:
            confidence = np.maximum(probabilities, 1 - probabilities).min(1)
        abstained = ((confidence < np.float32(floor)) & ~is_ruled).tolist()
        named, unfamiliar = rules.named(reading.rules), reading.unfamiliar
        wanted = np.ones_like(given) if all_classes else given & self._is_multi_label
        for row, evidence in enumerate(self._evidence(reading, column, wanted)):
            yield Prediction(
                label=classes[column[row]],
                labels=list(compress(classes, given[row])) if self._is_multi_label else None,
                abstained=abstained[row] if floor else None,
                unfamiliar=None if unfamiliar is None else bool(unfamiliar[row]),
                rule=named[row],
                blank=not evidence,
                probabilities=self._by_class(probabilities[row]),
                logits=self._by_class(logits[row]),
                bias=self._by_class(self._classifier.bias),
                truncated=bool(reading.has_more[row])
                or self._classifier.splitter.is_cut(texts[row]),
                evidence=evidence,
            )

    def _evidence(
        self, reading: Reading, column: np.ndarray, wanted: np.ndarray
    ) -> Iterator[list[Evidence]]:
        """Yields each text's words. `wanted` says which classes its `contributions` hold."""
        words, widest = reading.words, wanted.sum(1).max()
        if words.lengths.max() * widest > self._facts["max_contributions"]:
            longest = quote(max(words.texts, key=len), 30)
            raise SanaError(f"The text {longest} is too long. {self._facts['too_much_evidence']}")
        others = np.argsort(~wanted, axis=1, kind="stable")[:, :widest]
        attention, values = self._classifier.evidence(reading, np.column_stack([column, others]))
        fields = words.starts, words.ends, attention, values[:, 0], values[:, 1:]
        by_word = zip(*(part.tolist() for part in fields), strict=True)
        for text, length, flags in zip(words.texts, words.lengths, wanted, strict=True):
            names = list(compress(self.decision.classes, flags))
            has_more = names or self._is_multi_label
            yield [
                Evidence(
                    text=text[start:end],
                    start=start,
                    end=end,
                    attention=share,
                    contribution=own,
                    contributions=dict(zip(names, more, strict=False)) if has_more else None,
                )
                for start, end, share, own, more in islice(by_word, length)
            ]

    def _by_class(self, values: np.ndarray) -> dict[str, float]:
        return dict(zip(self.decision.classes, values.tolist(), strict=True))
