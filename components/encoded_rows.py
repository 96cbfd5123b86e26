"""Turns transformed examples into rows for training."""

import numpy as np
import tensorflow as tf

from sana.components.examples import LABEL_FEATURES, labels_of, read_batches
from sana.core.errors import SanaError, quote_all
from sana.corpus.labels import names_in
from sana.corpus.lexicons.glossary import Links
from sana.corpus.words import split_words
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel
from sana.training.classification.text_rows import RowsBuilder
from sana.training.rows import Rows
from sana.training.seq2seq.pair_rows import PairRowsBuilder


def read_classes(files: list[str]) -> tuple[list[str], bool]:
    """Returns the classes, and whether a text may have several."""
    labels = {label for batch in read_batches(files, *LABEL_FEATURES) for label in labels_of(batch)}
    classes = sorted({name for label in labels for name in names_in(label)})
    return classes, any(isinstance(label, tuple) for label in labels)


def read_rows(files: list[str], model: TextModel) -> tuple[Rows, np.ndarray]:
    """Returns the rows, and where each record went among them.

    Rows are ordered by a hash of their content, so that Beam's sharding cannot change the model.
    """
    builder, hashes = RowsBuilder(model), []
    for batch in read_batches(files, "text", "words", "annotation", *LABEL_FEATURES):
        words, annotation = batch["words"], batch["annotation"].values.numpy()
        if len(annotation) != len(words.values):  # Not annotated yet.
            annotation = np.zeros(len(words.values), np.float32)
        labels = labels_of(batch)
        if unknown := {name for label in labels for name in names_in(label)} - set(model.classes):
            raise SanaError(
                f"The eval split has labels that the train split lacks ({quote_all(unknown)}); "
                "add training rows."
            )
        typed = split_words(batch["text"]).first(model.max_words).raw if model.bert else None
        builder.add(words, typed, annotation, labels)
        hashes.append(_content_hashes(batch))
    return _in_order(builder, hashes)


def read_pair_rows(files: list[str], model: PairModel) -> tuple[Rows, np.ndarray]:
    """Like `read_rows`, for an encoder-decoder."""
    builder, hashes = PairRowsBuilder(model), []
    features = "links", "target_links", "annotation"
    for batch in read_batches(files, "text", "label", *features):
        links = Links(*(batch[name].values.numpy() for name in features))
        builder.add(batch["text"], batch["label"], links)
        hashes.append(_content_hashes(batch))
    return _in_order(builder, hashes)


def _content_hashes(batch: dict[str, tf.Tensor]) -> np.ndarray:
    content = tf.strings.join([batch["text"], batch["label"]], "\n")
    return tf.strings.to_hash_bucket_fast(content, 2**63 - 1).numpy()


def _in_order(
    builder: RowsBuilder | PairRowsBuilder, hashes: list[np.ndarray]
) -> tuple[Rows, np.ndarray]:
    order = np.argsort(np.concatenate(hashes), kind="stable")
    return builder.build(order), np.argsort(order)
