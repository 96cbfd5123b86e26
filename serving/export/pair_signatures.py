"""An encoder-decoder's exported graph: raw strings in; text and its alignment out."""

import tensorflow as tf

from sana.core.config import FIRST_SPLITTER
from sana.corpus.pieces import END_ID, PieceSplitter, join_pieces
from sana.corpus.words import Words, is_cut, split_words
from sana.models.seq2seq.pair_model import PairModel
from sana.models.seq2seq.search import beam_search
from sana.serving.export.evidence_json import evidence_json, joined, number
from sana.serving.export.signatures import Endpoints, Outputs


class PairSignatures:
    def __init__(self, model: PairModel, beam_width: int):
        self._model, self._splitter = model, PieceSplitter(model.outline.pieces)
        self.resources, self.words = [model, self._splitter.table], model.outline.words
        self.facts = {
            "task": "seq2seq",
            "max_words": model.outline.max_words,
            "beam_width": beam_width,
            "encoder": model.settings.encoder,
            "operations": 2 * model.count_params() * beam_width * model.outline.longest_target,
        }
        # One traced search serves every width.
        inputs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int32)]
        translate = tf.function(self._translate, inputs, autograph=False)
        self.endpoints: Endpoints = {
            "serving_default": lambda text: translate(text, beam_width),
            "explain": lambda text: translate(text, beam_width),
            "greedy": lambda text: translate(text, 1),
        }

    def _translate(self, text: tf.Tensor, width: tf.Tensor) -> Outputs:
        outline = self._model.outline
        # One more, empty, row keeps every dimension above 0.
        text = tf.pad(text, [[0, 1]], constant_values="")
        whole = split_words(text, FIRST_SPLITTER)
        ids, numbers = self._splitter.split(whole.first(outline.max_words))
        ids, numbers, uncut = ids[:, : outline.max_pieces], numbers[:, : outline.max_pieces], ids
        words = _leading(whole, tf.maximum(tf.reduce_max(numbers, 1), -1) + 1)
        source, lengths = _padded(ids, 0), tf.cast(ids.row_lengths(), tf.int32)
        limits = tf.clip_by_value(2 * lengths + 10, outline.longest_target, outline.max_pieces + 1)
        limits *= tf.sign(lengths)
        written = beam_search(self._model, source, limits, width)

        output, starts, ends = join_pieces(outline.pieces, written)
        output_words = split_words(output, FIRST_SPLITTER)
        in_word = (starts[:, None] < output_words.ends.to_tensor()[..., None]) & (
            ends[:, None] > output_words.starts.to_tensor()[..., None]
        )  # (batch, output words, output pieces)
        shares = tf.cast(in_word, tf.float32)
        shares = tf.math.divide_no_nan(shares, tf.reduce_sum(shares, 2, keepdims=True))
        owners = tf.one_hot(_padded(numbers, -1), tf.maximum(tf.reduce_max(numbers.values), 0) + 1)
        alignment = shares @ self._model(source, written)["attention"] @ owners

        ran_out = (tf.math.count_nonzero(written > END_ID, 1, dtype=tf.int32) == limits) & (
            limits > 0
        )
        unread = is_cut(text) | (words.raw.row_lengths() < whole.raw.row_lengths())
        outputs = {
            "output": output,
            "alignment": _matrix_json(alignment, output_words, words),
            "source_words": evidence_json(words, {}),
            "output_words": evidence_json(output_words, {}),
            "truncated": unread | (ids.row_lengths() < uncut.row_lengths()) | ran_out,
        }
        return {name: values[:-1] for name, values in outputs.items()}


def _padded(values: tf.RaggedTensor, padding: int) -> tf.Tensor:
    return tf.pad(values.to_tensor(padding), [[0, 0], [0, 1]], constant_values=padding)


def _leading(words: Words, counts: tf.Tensor) -> Words:
    places = tf.ragged.range(words.raw.row_lengths())
    kept = places.with_values(
        places.values < tf.gather(tf.cast(counts, tf.int64), places.value_rowids())
    )
    return Words._make([*(tf.ragged.boolean_mask(p, kept) for p in words.by_word()), words.texts])


def _matrix_json(matrices: tf.Tensor, rows: Words, columns: Words) -> tf.Tensor:
    """Writes each padded matrix as a JSON array of arrays."""
    heights, widths = rows.raw.row_lengths(), columns.raw.row_lengths()
    lines = tf.gather_nd(matrices, tf.where(tf.sequence_mask(heights)))
    cells = tf.where(tf.sequence_mask(tf.repeat(widths, heights)))
    texts = joined(number(tf.gather_nd(lines, cells)), cells[:, 0], tf.shape(lines)[0], "[]")
    return joined(texts, rows.raw.value_rowids(), rows.raw.nrows(), "[]")
