"""An encoder-decoder's loss, and the counterfactual test of each glossary pair."""

import tensorflow as tf

from sana.core.config import SupervisionSettings
from sana.models.layers.equations import attention_loss, masked_softmax
from sana.models.seq2seq.encoder_decoder import EncoderDecoder
from sana.training.rows import Batch
from sana.training.seq2seq.pair_rows import Sides

_LABEL_SMOOTHING = 0.1


class TeacherForcing:
    """Scores batches of `pair_rows`, with the true pieces so far given to the decoder."""

    def __init__(
        self, model: EncoderDecoder, supervision: SupervisionSettings, usual_length: float
    ):
        self.model = model
        self.pretrained_weights: list = []
        self._supervision, self._usual_length = supervision, usual_length

    def measure(self, batch: Batch, dropout_seed: tf.Tensor | None = None) -> Batch:
        """The loss weighs every piece alike. The other figures are means over a row's pieces."""
        sides = Sides.of(batch)
        target = sides.target(batch["id"])
        outputs = self.model(sides.source(batch["id"]), target, dropout_seed)
        cells = tf.where(sides.target_mask)  # Padding is spared the costly softmax.
        features, ids = tf.gather_nd(outputs["features"], cells), tf.gather_nd(target, cells)
        logits = self.model.logits(features)

        def by_row(values: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(values, cells[:, 0], tf.shape(target)[0])

        task_loss = by_row(tf.nn.sparse_softmax_cross_entropy_with_logits(ids, logits))
        smoothing = _LABEL_SMOOTHING * by_row(self.model.logit_over_mean(features, ids))
        # Eq. 3 over the source, for each target piece. A decayed pair pulls less, and never toward
        # even attention.
        salience = self._supervision.contrast * tf.cast(_linked(batch, sides), tf.float32)
        misses = attention_loss(outputs["scores"], salience, sides.source_mask[:, None])
        alignment_loss = tf.reduce_sum(sides.target(batch["annotation"]) * misses, 1)
        total = task_loss + smoothing + self._supervision.weight * alignment_loss
        lengths = by_row(tf.ones_like(ids, tf.float32))
        return {
            "loss": total / self._usual_length,
            "task_loss": task_loss / lengths,
            "attention_loss": alignment_loss / lengths,
            "accuracy": by_row(tf.cast(tf.math.in_top_k(ids, logits, 1), tf.float32)) / lengths,
        }

    def changes(self, batch: Batch) -> Batch:
        """Says, for each annotated piece, whether the predicted piece changes once the attention
        on its linked source words is zeroed and the rest is renormalised."""
        sides, model = Sides.of(batch), self.model
        outputs = model(sides.source(batch["id"]), sides.target(batch["id"]))
        rest = masked_softmax(
            outputs["scores"], sides.source_mask[:, None] & ~_linked(batch, sides)
        )
        without = model.features(outputs["memory"], outputs["hidden"], rest)
        cells = tf.where(sides.target(batch["annotation"]) > 0)
        before, after = (
            tf.argmax(model.logits(tf.gather_nd(features, cells)), 1)
            for features in (outputs["features"], without)
        )
        shape = tf.shape(sides.target_mask, tf.int64)
        changed = tf.scatter_nd(cells, tf.cast(before != after, tf.float32), shape)
        return {"changed": sides.from_target(changed, tf.shape(batch["id"]))}


def _linked(batch: Batch, sides: Sides) -> tf.Tensor:
    """Returns (batch, target pieces, source pieces), True where the glossary pairs the two."""
    source, target = sides.source(batch["link"])[:, None], sides.target(batch["link"])[..., None]
    return (source == target) & (target > 0)
