"""Turns words into the attention path's ids, in the graph."""

import tensorflow as tf

from sana.corpus.vocabulary import word_ids, word_table
from sana.models.encoders.transformer.word_pieces import WordPieces
from sana.models.text_model import TextModel


class WordInputs:
    def __init__(self, model: TextModel):
        self._pieces = WordPieces(model.bert) if model.bert else None
        self.table = self._pieces.table if self._pieces else word_table(model.words)

    def ids(self, folded: tf.Tensor, typed: tf.Tensor) -> tf.Tensor:
        return self._pieces.ids(typed) if self._pieces else word_ids(self.table, folded)
