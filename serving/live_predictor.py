"""Runs the exported graph of a model that is still in memory, sparing the export."""

from types import SimpleNamespace

import tensorflow as tf

from sana.models.text_model import TextModel
from sana.serving.export.signatures import Signatures
from sana.serving.runtime.predictor import Predictor


class LivePredictor(Predictor):
    def __init__(self, model: TextModel):
        graph, texts = Signatures(model), tf.TensorSpec([None], tf.string)
        functions = {
            name: tf.function(endpoint, [texts], autograph=False)
            for name, endpoint in graph.endpoints.items()
        }
        super().__init__(graph.facts, SimpleNamespace(signatures=functions))
