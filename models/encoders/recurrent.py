"""The paper's encoder: word vectors under an RNN, LSTM or GRU."""

import keras
import numpy as np
import tensorflow as tf

from sana.corpus.vocabulary import FIRST_WORD_ID, UNKNOWN_ID, word_ids, word_table
from sana.models.encoders.encoder import Blueprint, Compute, Encoder, Hints, word_mask
from sana.models.layers.equations import dropout, split_seed
from sana.models.layers.recurrent_stack import RecurrentStack

# Files differ in scale, and unit-length vectors learn slowly. All are brought to this mean size.
_VECTOR_SCALE = 0.17
_SIDE_SCALE = 0.4


class RecurrentEncoder(Encoder):
    def __init__(self, blueprint: Blueprint, compute: Compute):
        super().__init__(blueprint, compute)
        settings, size = blueprint.settings, FIRST_WORD_ID + len(blueprint.words)
        initializer = keras.initializers.RandomNormal(stddev=0.05)
        self.embeddings = self.add_weight((size, settings.embedding_size), initializer)
        # 0 for the words whose pretrained vectors stay as they are.
        self.tunable = self.add_weight((size, 1), "ones", trainable=False)
        self.stack = RecurrentStack.of(settings, compute.cudnn, compute.mixed_precision)
        self.features, self.table = self.stack.features, word_table(blueprint.words)

    @classmethod
    def start(cls, blueprint: Blueprint, hints: Hints) -> "RecurrentEncoder":
        """Starts from pretrained vectors, or else with the words of each side close together."""
        encoder, random = cls(blueprint, Compute()), np.random.default_rng(hints.seed)
        table, tunable = encoder.embeddings.numpy(), encoder.tunable.numpy()
        rows = {word: row for row, word in enumerate(blueprint.words, FIRST_WORD_ID)}
        if known := [word for word in rows if word in hints.vectors]:
            given, places = np.stack([hints.vectors[w] for w in known]), [rows[w] for w in known]
            table[places] = given * (_VECTOR_SCALE / (np.sqrt(np.mean(given**2)) or 1))
            tunable[places] = blueprint.settings.tune_vectors
        else:
            names = sorted({name for name, _ in hints.sides.values()})
            directions = {name: random.normal(0, _SIDE_SCALE, table.shape[1]) for name in names}
            for word in rows.keys() & hints.sides.keys():
                name, strength = hints.sides[word]
                table[rows[word]] += strength * directions[name]
        encoder.embeddings.assign(table)
        encoder.tunable.assign(tunable)
        return encoder

    def resources(self) -> list:
        return [self.table]

    def inputs(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        return word_ids(self.table, folded)

    def call(self, ids: tf.Tensor, dropout_seed: tf.Tensor | None = None) -> tf.Tensor:
        settings, seeds = self.blueprint.settings, split_seed(dropout_seed, 3)
        lengths = tf.reduce_sum(tf.cast(word_mask(ids), tf.int32), 1)
        if training := dropout_seed is not None:
            draws = tf.random.stateless_uniform(tf.shape(ids), seeds[2], alg="philox")
            ids = tf.where(draws < settings.word_dropout, UNKNOWN_ID, ids)
        distinct, positions = tf.unique(tf.reshape(ids, [-1]))
        vectors = tf.gather(self.embeddings.value, distinct)  # (distinct, size)
        if training:
            tunable = tf.gather(self.tunable.value, distinct) > 0
            vectors = tf.where(tunable, vectors, tf.stop_gradient(vectors))
            vectors = dropout(vectors, settings.embedding_dropout, seeds[0])
        positions = tf.reshape(positions, tf.shape(ids))
        return tf.cast(self.stack(vectors, positions, lengths, training=training), tf.float32)
