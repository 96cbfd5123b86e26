"""Named entities from a pretrained token classifier: the paper's annotation for news."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.errors import SanaError, quote
from sana.corpus.words import encode, split_words
from sana.models.encoders.transformer.checkpoint import load_checkpoint
from sana.models.encoders.transformer.network import BertEncoder
from sana.models.encoders.transformer.word_pieces import make_tokenizer

_OUTSIDE = "O"
_WINDOW = 256
_BATCH_CHARACTERS = 8_000


class EntityTagger:
    """Tags each word by its first piece, which is the one that such models are trained on."""

    def __init__(self, name: str, max_words: int):
        checkpoint = load_checkpoint(name)
        if _OUTSIDE not in checkpoint.tags:
            raise SanaError(
                f"{quote(name, 300)} is not a named-entity model with the tag {_OUTSIDE}; set "
                "supervision.entity_model to one such as dslim/bert-base-NER."
            )
        self._outside = checkpoint.tags.index(_OUTSIDE)
        self._kernel, self._bias = map(tf.constant, checkpoint.tag_head)
        self._encoder = BertEncoder(checkpoint.shape, _WINDOW)
        self._encoder.set_weights(checkpoint.weights)
        self._pieces, self._max_words = make_tokenizer(checkpoint.shape), max_words
        self._tag = tf.function(self._entities, [tf.TensorSpec([None], tf.string)], autograph=False)

    def spans(self, texts: Sequence[str]) -> list[list[list[int]]]:
        """Returns the [start, end) of each word that is part of an entity, for each text."""
        found: list[list[list[int]]] = [[] for _ in texts]
        order = np.argsort([len(text) for text in texts], kind="stable")
        batch_of = np.cumsum([len(texts[index]) for index in order]) // _BATCH_CHARACTERS
        batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)
        for number, batch in enumerate(batches, 1):
            events.progress("Finding entities", number, len(batches))
            for row, start, end in self._tag(encode([texts[i] for i in batch])).numpy().tolist():
                found[batch[row]].append([start, end])
        return found

    def _entities(self, texts: tf.Tensor) -> tf.Tensor:
        words = split_words(texts).first(self._max_words)
        ids = self._pieces.ids(words.typed().values)
        is_piece = tf.reshape(ids > 0, [-1])
        counts = tf.reduce_sum(tf.cast(ids > 0, tf.int64), 1)
        # Given to the encoder as words of their own, the pieces keep their separate states.
        piece_rows = tf.repeat(words.raw.value_rowids(), counts)
        pieces = tf.RaggedTensor.from_value_rowids(
            tf.reshape(ids, [-1])[is_piece], piece_rows, words.raw.nrows(), validate=False
        ).to_tensor()
        states = tf.boolean_mask(self._encoder(pieces[..., None]), pieces > 0)
        first = tf.gather(states, tf.cumsum(counts, exclusive=True))
        is_entity = tf.argmax(first @ self._kernel + self._bias, 1) != self._outside
        spans = tf.stack([words.raw.value_rowids(), words.starts.values, words.ends.values], 1)
        return tf.boolean_mask(spans, is_entity)
