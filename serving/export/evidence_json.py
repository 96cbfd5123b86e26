"""JSON written inside the graph, since an output's width may not depend on the text."""

import json
from collections.abc import Sequence

import tensorflow as tf

from sana.corpus.words import Words


def quoted(names: Sequence[str]) -> tf.Tensor:
    return tf.constant([json.dumps(name) for name in names])


def number(values: tf.Tensor) -> tf.Tensor:
    return tf.strings.as_string(values, precision=7, shortest=True)


def joined(items: tf.Tensor, groups: tf.Tensor, count: tf.Tensor, brackets: str) -> tf.Tensor:
    """Returns one JSON array or object for each of `count` groups."""
    inner = tf.strings.unsorted_segment_join(items, groups, count, separator=",")
    return tf.strings.join([brackets[0], inner, brackets[1]])


def evidence_json(words: Words, fields: dict[str, tf.Tensor]) -> tf.Tensor:
    """Returns one array a row. A word holds no control character, so two escapes suffice."""
    text = tf.strings.regex_replace(words.raw.values, r'["\\]', r"\\\0")
    parts = ['{"text":"', text, '","start":', tf.strings.as_string(words.starts.values)]
    for name, values in {"end": tf.strings.as_string(words.ends.values), **fields}.items():
        parts += [f',"{name}":', values]
    objects = tf.strings.join([*parts, "}"])
    return joined(objects, words.raw.value_rowids(), words.raw.nrows(), "[]")
