"""Runs a model that is still in memory, sparing the export."""

from collections.abc import Iterable
from types import SimpleNamespace

import numpy as np
import tensorflow as tf
from scipy import special

from sana.corpus.reading.frames import text_list
from sana.corpus.words import split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.export.signatures import Signatures
from sana.serving.runtime.batching import batches
from sana.serving.runtime.predictor import Predictor
from sana.training.classification.task import reads_states
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import score
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import encode

_SCORED_CHARACTERS, _SCORED_TEXTS = 1_000_000, 4000  # At a time.


class LivePredictor(Predictor):
    """Over a frozen transformer it uses `score`, so a text that training met is not encoded again.

    Evidence, and every other kind of model, comes from the graph that an export would hold.
    """

    def __init__(self, model: TextClassifier, abstain_below: float = 0.0):
        encoder = model.encoder.for_this_cpu()
        quickest = model if encoder is model.encoder else model.with_encoder(encoder)
        graph, texts = Signatures(quickest, abstain_below), tf.TensorSpec([None], tf.string)
        graph.whole_evidence.assign(True)
        functions = {
            name: tf.function(endpoint, [texts], autograph=False)
            for name, endpoint in (graph.endpoints | {"logits": graph.logits}).items()
        }
        super().__init__(graph.facts, lambda: SimpleNamespace(signatures=functions))
        self._model, self._is_scored = model, reads_states(model) and model.encoder.is_costly

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        if not self._is_scored:
            return super().probabilities(texts)
        logits = self.logits(texts)
        return special.expit(logits) if self.thresholds else special.softmax(logits, 1)

    def logits(self, texts: Iterable[str]) -> np.ndarray:
        if not self._is_scored:
            return self._by_class("logits", "logits", texts)
        texts, outline, solution = text_list(texts), self._model.outline, Solution.of(self._model)
        logits = np.zeros((len(texts), len(self.classes)), np.float32)
        for batch in batches(texts, _SCORED_CHARACTERS, _SCORED_TEXTS):
            words = split_texts([texts[n] for n in batch], outline.max_words, outline.splitter)
            logits[batch] = score(
                solution, encode(word_rows(self._model, words), self._model)
            ).logits
        return logits
