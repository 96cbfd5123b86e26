"""A classifier's loss (Eq. 2), and the counterfactual test of each word."""

import numpy as np
import tensorflow as tf

from sana.models.classifier.text_classifier import TextClassifier
from sana.models.layers.equations import counterfactual_logits, task_loss, total_variation
from sana.training.rows import Batch


class ClassifierObjective:
    """Batches hold `word_ids`, `annotation` (A), `contrast` (lambda), `label`, `row_weight`."""

    def __init__(
        self,
        model: TextClassifier,
        class_weights: np.ndarray,
        label_shares: tuple[np.ndarray, np.ndarray],
        supervision_weight: float,
        skip_unlisted_texts: bool,
    ):
        self.model = model
        self.pretrained_weights = (
            model.encoder.trainable_weights if model.encoder.is_pretrained else []
        )
        self.class_weights, self._label_shares = class_weights, label_shares
        self._supervision_weight, self._skip_unlisted = supervision_weight, skip_unlisted_texts

    def __reduce__(self) -> tuple:
        weights = self.class_weights, self._label_shares, self._supervision_weight
        return ClassifierObjective, (self.model, *weights, self._skip_unlisted)

    def measure(self, batch: Batch, dropout_seed: tf.Tensor | None = None) -> Batch:
        salience = batch["contrast"][:, None] * batch["annotation"]
        outputs = self.model(batch["word_ids"], salience, dropout_seed)
        labels, is_multi_label = self._label_table(batch), _is_multi_label(batch)
        losses, right = task_loss(outputs["logits"], labels, self.class_weights, is_multi_label)
        weights = 1.0 if is_multi_label else tf.linalg.matvec(labels, self.class_weights)
        row_weights = batch.get("row_weight", 1.0)
        losses, weights = row_weights * losses, row_weights * weights
        attention_loss = row_weights * outputs["attention_loss"]
        if self._skip_unlisted:
            attention_loss = tf.where(tf.reduce_any(salience > 0, 1), attention_loss, 0.0)
        return {
            "loss": losses + self._supervision_weight * attention_loss,
            "task_loss": losses,
            "attention_loss": attention_loss,
            "accuracy": right,
            "weighted_accuracy": weights * right,
        }

    def logits(self, batch: Batch) -> Batch:
        return {"logits": self.model(batch["word_ids"])["logits"]}

    def word_effects(self, batch: Batch) -> Batch:
        """Returns each word's attention, and how far the prediction moves without it (Eq. 4)."""
        outputs, without = self._counterfactuals(batch)
        logits = outputs["logits"][:, None]
        if _is_multi_label(batch):
            tvd = tf.reduce_max(tf.abs(tf.sigmoid(logits) - tf.sigmoid(without)), -1)
        else:
            tvd = total_variation(logits, without)
        return {"attention": outputs["attention"], "tvd": tvd}

    def word_pushes(self, batch: Batch) -> Batch:
        """Returns the parts of `Pushes`, by how much the logits fall without each word."""
        outputs, without = self._counterfactuals(batch)
        fall = outputs["logits"][:, None] - without
        if not _is_multi_label(batch):
            fall -= tf.reduce_mean(fall, -1, keepdims=True)
        sets, shares = self._label_shares
        return {
            "push": tf.reduce_sum(fall * self._label_table(batch)[:, None], -1),
            "chance": tf.linalg.matvec(tf.cast(fall @ sets.T > 0, tf.float32), shares),
        }

    def _label_table(self, batch: Batch) -> tf.Tensor:
        if _is_multi_label(batch):
            return tf.cast(batch["label"], tf.float32)
        return tf.one_hot(batch["label"], len(self.class_weights))

    def _counterfactuals(self, batch: Batch) -> tuple[Batch, tf.Tensor]:
        outputs = self.model(batch["word_ids"])
        return outputs, counterfactual_logits(
            outputs["scores"], outputs["word_logits"], outputs["bias"], outputs["mask"]
        )


def _is_multi_label(batch: Batch) -> bool:
    return batch["label"].shape.rank == 2
