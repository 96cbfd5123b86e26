"""The paper's classifier: an encoder, attention and a linear head (Eq. 1)."""

from typing import Any

import keras
import tensorflow as tf

from sana.core.config import ModelSettings
from sana.corpus.vocabulary import PADDING_ID, UNKNOWN_ID
from sana.models.encoders.transformer.checkpoint import BertShape
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.layers.equations import dropout
from sana.models.layers.recurrent_stack import RecurrentEncoder
from sana.models.layers.supervised_attention import SupervisedAttention


class AttentionClassifier(keras.Model):
    """Maps right-padded word ids, (batch, words) or for BERT (batch, words, pieces), to outputs.

    `logits` (batch, classes) equal `bias` plus the sum over words of `contributions`
    (batch, words, classes), which are `attention` times `word_logits`. Dropout applies only when a
    `dropout_seed` is given, and depends on nothing else, so that a resumed run repeats it.
    """

    def __init__(
        self,
        settings: ModelSettings,
        vocabulary_size: int,
        class_count: int,
        bert: BertShape | None = None,
        cudnn: bool = False,
        mixed_precision: bool = False,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.settings, self.is_pretrained = settings, bert is not None
        self.encoder: BertEncoder | RecurrentEncoder
        if bert:
            self.encoder = BertEncoder(bert, settings.window, mixed_precision)
        else:
            self._build_recurrent(vocabulary_size, cudnn, mixed_precision)
        self.attention = SupervisedAttention(settings.attention_size if settings.attention else 0)
        self.head = keras.layers.Dense(class_count)
        self.attention.build((None, None, self.encoder.features))
        self.head.build((None, self.encoder.features))
        self.built = True

    def call(
        self,
        word_ids: tf.Tensor,
        salience: tf.Tensor | None = None,
        dropout_seed: tf.Tensor | None = None,
    ) -> dict[str, tf.Tensor]:
        seeds = None
        if dropout_seed is not None:
            seeds = tf.random.experimental.stateless_split(dropout_seed, 3, alg="philox")
        if self.is_pretrained:
            mask = word_ids[..., 0] != PADDING_ID
            states = self.encoder(word_ids, dropout_seed=None if seeds is None else seeds[0])
        else:
            mask = word_ids != PADDING_ID
            states = self._recurrent_states(word_ids, mask, seeds)
        attended = self.attention(states, mask, salience=salience)
        context = attended["context"]
        if seeds is not None:
            context = dropout(context, self.settings.dropout, seeds[1])
        word_logits = tf.tensordot(states, self.head.kernel.value, 1)  # (batch, words, classes)
        outputs = {
            "logits": self.head(context),
            "bias": tf.identity(self.head.bias.value),
            "mask": mask,
            "scores": attended["scores"],
            "attention": attended["attention"],
            "word_logits": word_logits,
            "contributions": attended["attention"][..., None] * word_logits,
        }
        return outputs if salience is None else outputs | {"attention_loss": attended["loss"]}

    def _build_recurrent(self, vocabulary_size: int, cudnn: bool, mixed_precision: bool) -> None:
        settings, size = self.settings, self.settings.embedding_size
        initializer = keras.initializers.RandomNormal(stddev=0.05)
        self.embeddings = self.add_weight((vocabulary_size, size), initializer, name="embeddings")
        # 0 for the words whose pretrained vectors stay as they are.
        self.tunable = self.add_weight(
            (vocabulary_size, 1), "ones", trainable=False, name="tunable"
        )
        self.encoder = RecurrentEncoder.of(settings, cudnn, mixed_precision)

    def _recurrent_states(
        self, word_ids: tf.Tensor, mask: tf.Tensor, seeds: tf.Tensor | None
    ) -> tf.Tensor:
        if seeds is not None:
            draws = tf.random.stateless_uniform(tf.shape(word_ids), seeds[2], alg="philox")
            word_ids = tf.where(draws < self.settings.word_dropout, UNKNOWN_ID, word_ids)
        distinct, positions = tf.unique(tf.reshape(word_ids, [-1]))
        vectors = tf.gather(self.embeddings.value, distinct)  # (distinct, size)
        if seeds is not None:
            tunable = tf.gather(self.tunable.value, distinct) > 0
            vectors = tf.where(tunable, vectors, tf.stop_gradient(vectors))
            vectors = dropout(vectors, self.settings.embedding_dropout, seeds[0])
        lengths = tf.reduce_sum(tf.cast(mask, tf.int32), 1)
        positions = tf.reshape(positions, tf.shape(word_ids))
        states = self.encoder(vectors, positions, lengths, training=seeds is not None)
        return tf.cast(states, tf.float32)
