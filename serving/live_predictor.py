"""Runs the exported graph of a model that is still in memory, sparing the export."""

import tensorflow as tf

from sana.models.text_model import TextModel
from sana.serving.predictor import Predictor
from sana.serving.signatures import Signatures, model_facts


class LivePredictor(Predictor):
    def __init__(self, model: TextModel):
        self._describe(model_facts(model, abstain_below=0.0))
        graph, texts = Signatures(model), tf.TensorSpec([None], tf.string)
        self._signatures = {
            name: tf.function(getattr(graph, name), [texts], autograph=False)
            for name in ("serving_default", "explain", "explain_all")
        }
