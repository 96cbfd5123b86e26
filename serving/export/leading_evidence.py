"""Evidence for each text's first words, at a cost that the later words do not add to."""

import tensorflow as tf

from sana.corpus.words import Words
from sana.models.classifier.ngram_features import SPANS, Features
from sana.models.classifier.text_classifier import Reading, TextClassifier


def leading_evidence(
    model: TextClassifier, words: Words, reading: Reading, columns: tf.Tensor, limit: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Is `model.evidence`, for the words of `words.first(limit)`."""
    is_shown = _positions(words.raw) < limit
    # Each of the reading's words, which leave out ignored ones, has a number among those shown.
    numbers = _numbers(is_shown)
    if reading.kept is not None:
        numbers = tf.gather(numbers, _places(reading.kept))
    # An n-gram's score is held by its last word, which may come just after the cut.
    rows, texts = reading.words.value_rowids(), reading.words.nrows()
    shown = tf.math.unsorted_segment_sum(tf.cast(numbers >= 0, tf.int64), rows, texts)
    is_needed = _positions(reading.words) < tf.gather(shown, rows) + max(SPANS) - 1
    attention, contributions = model.evidence(_part_of(reading, is_needed), columns)
    numbers, count = tf.gather(numbers, _places(is_needed)), tf.math.count_nonzero(is_shown)
    return (
        tf.math.unsorted_segment_sum(attention, numbers, count),
        tf.math.unsorted_segment_sum(contributions, numbers, count),
    )


def _part_of(reading: Reading, is_needed: tf.Tensor) -> Reading:
    """Keeps some of a reading's words, and numbers them anew."""
    numbers, needed, words = _numbers(is_needed), _places(is_needed), reading.words
    rows, values = tf.gather(words.value_rowids(), needed), tf.gather(words.values, needed)
    part = tf.RaggedTensor.from_value_rowids(values, rows, words.nrows(), validate=False)
    # A sum by word passes over the number -1.
    attended = reading.attended | {"places": tf.gather(numbers, reading.attended["places"])}
    votes = reading.votes
    if votes:
        places = tf.gather(numbers, votes[0])
        found = _places(places >= 0)
        votes = tf.gather(places, found), tf.gather(votes[1], found), tf.gather(votes[2], found)
    features = reading.features and _features_of(reading.features, numbers)
    return reading._replace(
        kept=None, words=part, attended=attended, features=features, votes=votes
    )


def _features_of(features: Features, numbers: tf.Tensor) -> Features:
    words, slots = tf.gather(numbers, features.places // len(SPANS)), features.places % len(SPANS)
    found = _places(words >= 0)
    used, entries = tf.unique(tf.gather(features.entries, found))
    return Features(
        rows=tf.gather(features.rows, used),
        ids=tf.gather(features.ids, used),
        values=tf.gather(features.values, used),
        places=tf.gather(words * len(SPANS) + slots, found),
        entries=entries,
        counts=tf.gather(features.counts, used),
    )


def _positions(words: tf.RaggedTensor) -> tf.Tensor:
    """Returns each word's position in its text."""
    rows = words.value_rowids()
    return tf.range(tf.size(rows, tf.int64)) - tf.gather(words.row_starts(), rows)


def _places(flags: tf.Tensor) -> tf.Tensor:
    return tf.where(flags)[:, 0]


def _numbers(flags: tf.Tensor) -> tf.Tensor:
    """Numbers the true flags from 0, and gives the others -1."""
    ones = tf.cast(flags, tf.int64)
    return tf.cumsum(ones) * ones - 1
