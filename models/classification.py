"""Classification as a task for the loop: Eq. 2, and the counterfactual test of each word."""

import tensorflow as tf

from sana.models.attention_classifier import AttentionClassifier
from sana.models.equations import counterfactual_logits, total_variation
from sana.models.rows import Batch


class Classification:
    """Batches hold `word_ids`, `salience` (lambda * A) and `label`."""

    def __init__(self, model: AttentionClassifier, supervision_weight: float):
        self.model = model
        self._supervision_weight = supervision_weight

    def measure(self, batch: Batch, dropout_seed: tf.Tensor | None = None) -> Batch:
        outputs = self.model(batch["word_ids"], batch["salience"], dropout_seed)
        logits, labels = outputs["logits"], batch["label"]
        task_loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        return {
            "loss": task_loss + self._supervision_weight * outputs["attention_loss"],
            "task_loss": task_loss,
            "attention_loss": outputs["attention_loss"],
            "accuracy": tf.cast(tf.argmax(logits, 1, labels.dtype) == labels, tf.float32),
        }

    def word_effects(self, batch: Batch) -> Batch:
        """Returns each word's attention, and how far the prediction moves without it (Eq. 4)."""
        outputs = self.model(batch["word_ids"])
        without = counterfactual_logits(
            outputs["scores"], outputs["word_logits"], outputs["bias"], outputs["mask"]
        )
        return {
            "attention": outputs["attention"],
            "tvd": total_variation(outputs["logits"][:, None], without),
        }
