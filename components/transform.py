"""The stock Transform, set up to split texts into words."""

from typing import Any

import tensorflow as tf
from tfx import types
from tfx.components import Transform

from sana.components.examples import read_records
from sana.components.parameters import pack, unpack
from sana.core.code_digest import code_digest
from sana.core.config import Config, WordSettings
from sana.corpus.words import FEATURES, SETTINGS, TARGET, traced_splitter


def make_transform(
    *, examples: types.BaseChannel, schema: types.BaseChannel, config: Config | None = None
) -> Transform:
    """`examples` need `text` and `label` features, and may have `id` and `rationale`."""
    config = config or Config()
    words = WordSettings(max_words=config.read_words, splitter=config.splitter)
    return Transform(
        examples=examples,
        schema=schema,
        preprocessing_fn=f"{__name__}.preprocessing_fn",
        custom_config={
            "config": pack(Config(task=config.task, words=words), "words"),
            "code_digest": code_digest(__name__),
        },
        disable_statistics=True,
        disable_analyzer_cache=True,
    )


def preprocessing_fn(inputs: dict[str, Any], custom_config: dict[str, str]) -> dict[str, Any]:
    config = unpack(custom_config["config"])
    settings = config.words
    kept = ("id", "has_id", "text", "label", "multi_label", "rationale", "row_extras")
    outputs = {name: _strings(inputs[name]) for name in kept if name in inputs}
    split, limit = traced_splitter(config.splitter), tf.constant(settings.max_words, tf.int64)
    sides = {"": "text", TARGET: "label"} if config.has_pairs else {"": "text"}
    per_word = dict[str, tf.RaggedTensor]()
    for side, source in sides.items():
        words = split(outputs[source], limit)
        parts = words.folded, words.plain, words.starts, words.ends
        per_word |= {side + name: part for name, part in zip(FEATURES, parts, strict=True)}
    # LexiconAnnotator needs no `config`, so these settings travel with the rows.
    for name in SETTINGS:
        value = tf.constant(getattr(settings, name), tf.int64)
        outputs[name] = tf.fill(tf.shape(outputs["text"]), value)
    return outputs | {name: values.to_sparse() for name, values in per_word.items()}


def word_settings(examples_uri: str) -> dict[str, int]:
    """Returns the `words` settings that transformed examples were split with."""
    first = tf.train.Example.FromString(next(read_records(examples_uri, "train")))
    found = {name: first.features.feature[name].int64_list.value for name in SETTINGS}
    return {name: values[0] for name, values in found.items() if values}


def _strings(feature: tf.Tensor | tf.SparseTensor) -> tf.Tensor:
    """Other ExampleGens give numbers for numeric labels, and sparse features for blank cells."""
    if isinstance(feature, tf.SparseTensor):
        shape = [feature.dense_shape[0], 1]
        feature = tf.sparse.to_dense(tf.SparseTensor(feature.indices, feature.values, shape))
    feature = tf.reshape(feature, [-1])
    return feature if feature.dtype == tf.string else tf.strings.as_string(feature)
