"""Ways to score each word of a case. A higher score means more support for the answer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tensorflow as tf

from sana.corpus.lexicons.matching import LexiconMatcher
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import Words, split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.recurrent import RecurrentEncoder
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.explaining.case import Case

Explainer = Callable[[Case], np.ndarray]


def explainers(model: TextClassifier, word_list: WordList, seed: int = 0) -> dict[str, Explainer]:
    """Returns those that apply to the model, by name."""
    random = np.random.default_rng(seed)
    found: dict[str, Explainer] = {"Evidence": evidence, "Attention": attention}
    if isinstance(model.encoder, RecurrentEncoder):
        found["Gradient × input"] = GradientTimesInput(model)
    found["Occlusion"] = occlusion
    if word_list.weights:
        matcher = LexiconMatcher(word_list.weights, model.outline.splitter, model.outline.max_words)
        found["The list alone"] = lambda case: matcher.annotate(Located.of(_words(model, case)))
    return found | {"Random": lambda case: random.random(len(case.words))}


def evidence(case: Case) -> np.ndarray:
    return np.array([word.contribution for word in case.prediction.evidence])


def attention(case: Case) -> np.ndarray:
    return np.array([word.attention for word in case.prediction.evidence])


def occlusion(case: Case) -> np.ndarray:
    """The fall in probability on deleting each word alone."""
    count = len(case.words)
    found = case.probabilities(~np.eye(count + 1, count, dtype=bool))
    return found[-1] - found[:-1]


class GradientTimesInput:
    """Of the predicted class's logit, in the word vectors and the n-gram features.

    The n-gram path is linear, so its part is its evidence.
    """

    def __init__(self, model: TextClassifier):
        self._model = model
        signature = [tf.TensorSpec([None], tf.int32), tf.TensorSpec([None])]
        self._products = tf.function(self._vector_products, signature, autograph=False)
        no_attention = model.copy()
        no_attention.complete(model.ngrams, replace(model.calibration, attention=0.0))
        self._ngrams = LivePredictor(no_attention) if model.ngrams else None

    def __call__(self, case: Case) -> np.ndarray:
        model, label, split = self._model, case.prediction.label, _words(self._model, case)
        scores = np.zeros(len(case.words))
        if self._ngrams:
            (alone,) = self._ngrams.predict([case.text], all_classes=True)
            scores += [(word.contributions or {})[label] for word in alone.evidence]
        read = np.flatnonzero(model.ignored.kept(split))[: model.settings.attended_words]
        if len(read):
            words = tf.gather(split.folded.values, read)
            direction = np.array([name == label for name in model.outline.classes], np.float32)
            direction -= 0 if model.outline.multi_label else direction.mean()
            products = self._products(model.encoder.inputs(words, words), direction)
            scores[read] += model.calibration.attention * products.numpy()
        return scores

    def _vector_products(self, word_ids: tf.Tensor, direction: tf.Tensor) -> tf.Tensor:
        network, positions = self._model, tf.range(tf.size(word_ids))[None]
        vectors = tf.gather(network.encoder.embeddings.value, word_ids)
        with tf.GradientTape() as tape:
            tape.watch(vectors)
            states = network.encoder.stack(vectors, positions, tf.shape(word_ids), training=True)
            logits = network.head(network.attention(states, positions >= 0)["context"])
            logit = tf.reduce_sum(logits * direction)
        return tf.reduce_sum(tf.convert_to_tensor(tape.gradient(logit, vectors)) * vectors, 1)


def _words(model: TextClassifier, case: Case) -> Words:
    return split_texts([case.text], len(case.words), model.outline.splitter)
