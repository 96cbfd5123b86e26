"""A classifier's loss (Eq. 2), and the counterfactual test of each word."""

import numpy as np
import tensorflow as tf

from sana.models.classifier.text_classifier import TextClassifier
from sana.models.layers.equations import counterfactual_logits, total_variation
from sana.training.rows import Batch


class ClassifierObjective:
    """Batches hold `word_ids`, `annotation` (A), `contrast` (lambda) and `label`.

    Over a frozen encoder, `states` and `length` replace the ids. Each row then has weights for its
    two losses, and the batch has a prior and penalties.
    """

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
        outputs = self._forward(batch, salience, dropout_seed)
        logits, labels = outputs["logits"], batch["label"]
        if _is_multi_label(batch):
            weights, right = 1.0, tf.reduce_all((logits > 0) == (labels > 0), 1)
            losses = tf.nn.weighted_cross_entropy_with_logits(
                tf.cast(labels, tf.float32), logits, self.class_weights
            )
            task_loss = tf.reduce_sum(losses, 1)
        else:
            weights = tf.gather(self.class_weights, labels)
            right = tf.argmax(logits, 1, labels.dtype) == labels
            task_loss = weights * tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        attention_loss = outputs["attention_loss"]
        if self._skip_unlisted:
            attention_loss = tf.where(tf.reduce_any(salience > 0, 1), attention_loss, 0.0)
        loss = task_loss + self._supervision_weight * attention_loss
        if "states" in batch:
            task_loss *= batch["task_weight"]
            supervised = self._supervision_weight * batch["attention_weight"] * attention_loss
            loss = task_loss + supervised + self._penalty(batch)
        accuracy = tf.cast(right, tf.float32)
        return {
            "loss": loss,
            "task_loss": task_loss,
            "attention_loss": attention_loss,
            "accuracy": accuracy,
            "weighted_accuracy": weights * accuracy,
        }

    def logits(self, batch: Batch) -> Batch:
        return {"logits": self._forward(batch)["logits"]}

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
        fall, labels = outputs["logits"][:, None] - without, batch["label"]
        if not _is_multi_label(batch):
            fall -= tf.reduce_mean(fall, -1, keepdims=True)
            labels = tf.one_hot(labels, fall.shape[-1])
        sets, shares = self._label_shares
        return {
            "push": tf.reduce_sum(fall * tf.cast(labels, tf.float32)[:, None], -1),
            "chance": tf.linalg.matvec(tf.cast(fall @ sets.T > 0, tf.float32), shares),
        }

    def _forward(
        self, batch: Batch, salience: tf.Tensor | None = None, seed: tf.Tensor | None = None
    ) -> Batch:
        if "states" not in batch:
            return self.model(batch["word_ids"], salience, seed)
        states = tf.cast(batch["states"], tf.float32)
        return self.model.attend(
            states, tf.sequence_mask(batch["length"], tf.shape(states)[1]), salience
        )

    def _penalty(self, batch: Batch) -> tf.Tensor:
        """Holds the head near its prior, and the attention near mean pooling."""
        head = tf.nn.l2_loss(self.model.head.kernel.value - batch["all_prior"])
        scorer = sum(tf.nn.l2_loss(weight.value) for weight in self.model.attention.weights)
        return batch["all_penalties"][0] * head + batch["all_penalties"][1] * scorer

    def _counterfactuals(self, batch: Batch) -> tuple[Batch, tf.Tensor]:
        outputs = self._forward(batch)
        return outputs, counterfactual_logits(
            outputs["scores"], outputs["word_logits"], outputs["bias"], outputs["mask"]
        )


def _is_multi_label(batch: Batch) -> bool:
    return batch["label"].shape.rank == 2
