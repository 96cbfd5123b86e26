"""Turns transformed examples into rows for training."""

import numpy as np
import tensorflow as tf

from sana.components.examples import read_batches
from sana.core.errors import SanaError, quote_all
from sana.corpus.vocabulary import word_ids, word_table
from sana.models.rows import Rows
from sana.models.text_model import TextModel


def read_classes(files: list[str]) -> list[str]:
    batches = read_batches(files, "label")
    return sorted({label.decode() for batch in batches for label in set(batch["label"].numpy())})


def read_rows(files: list[str], model: TextModel) -> tuple[Rows, np.ndarray]:
    """Returns the rows, and where each record went among them.

    Rows are ordered by a hash of their content, so that Beam's sharding cannot change the model.
    """
    table = word_table(model.words)
    classes = {name.encode(): index for index, name in enumerate(model.classes)}
    parts: dict[str, list[np.ndarray]] = {}
    for batch in read_batches(files, "text", "label", "words", "annotation"):
        ids = word_ids(table, batch["words"].values).numpy()
        annotation = batch["annotation"].values.numpy()
        if len(annotation) != len(ids):  # Not annotated yet.
            annotation = np.zeros(len(ids), np.float32)
        labels = batch["label"].numpy()
        if unknown := set(labels) - set(classes):
            raise SanaError(
                f"The eval split has labels that the train split lacks "
                f"({quote_all(label.decode() for label in unknown)}); add training rows."
            )
        content = tf.strings.join([batch["text"], batch["label"]], "\n")
        arrays = {
            "lengths": batch["words"].row_lengths().numpy(),
            "word_ids": ids,
            "annotation": annotation,
            "label": np.array([classes[label] for label in labels], np.int32),
            "hash": tf.strings.to_hash_bucket_fast(content, 2**63 - 1).numpy(),
        }
        for name, values in arrays.items():
            parts.setdefault(name, []).append(values)
    joined = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    order = np.argsort(joined.pop("hash"), kind="stable")
    lengths, per_row = joined.pop("lengths"), {"label": joined.pop("label")}
    return Rows(lengths, joined, per_row).take(order), np.argsort(order)
