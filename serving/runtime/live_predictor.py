"""Runs the exported graph of a model that is still in memory, sparing the export."""

from collections.abc import Iterable
from types import SimpleNamespace

import numpy as np
import tensorflow as tf

from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.export.signatures import Signatures
from sana.serving.runtime.predictor import Predictor


class LivePredictor(Predictor):
    def __init__(self, model: TextClassifier, abstain_below: float = 0.0):
        graph, texts = Signatures(model, abstain_below), tf.TensorSpec([None], tf.string)
        functions = {
            name: tf.function(endpoint, [texts], autograph=False)
            for name, endpoint in (graph.endpoints | {"logits": graph.logits}).items()
        }
        super().__init__(graph.facts, lambda: SimpleNamespace(signatures=functions))

    def logits(self, texts: Iterable[str]) -> np.ndarray:
        return self._by_class("logits", "logits", texts)
