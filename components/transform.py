"""The stock Transform, set up to split texts into words and to count the vocabulary."""

from typing import Any

import tensorflow as tf
import tensorflow_transform as tft
from tfx import types
from tfx.components import Transform

from sana.components.parameters import pack, unpack
from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.corpus.words import split_words

_VOCABULARY = "words"


def make_transform(
    *, examples: types.BaseChannel, schema: types.BaseChannel, config: Config | None = None
) -> Transform:
    """`examples` need `text` and `label` features, and may have `id` and `rationale`."""
    config = config or Config()
    words = config.words.model_copy(update={"max_words": config.read_words})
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
    kept = ("id", "text", "label", "multi_label", "rationale")
    outputs = {name: _strings(inputs[name]) for name in kept if name in inputs}
    words = split_words(outputs["text"]).first(settings.max_words)
    tft.vocabulary(
        words.folded.values,
        top_k=settings.max_vocabulary,
        frequency_threshold=settings.min_count,
        vocab_filename=_VOCABULARY,
    )
    per_word = {"words": words.folded, "starts": words.starts, "ends": words.ends}
    if config.has_pairs:
        per_word["target_words"] = split_words(outputs["label"]).first(settings.max_words).folded
    return outputs | {name: values.to_sparse() for name, values in per_word.items()}


def read_vocabulary(transform_graph: str) -> list[str]:
    path = f"{transform_graph}/{tft.TFTransformOutput.TRANSFORM_FN_DIR}/assets/{_VOCABULARY}"
    with tf.io.gfile.GFile(path, "rb") as stream:
        return stream.read().decode().split("\n")[:-1]


def _strings(feature: tf.Tensor | tf.SparseTensor) -> tf.Tensor:
    """Other ExampleGens give numbers for numeric labels, and sparse features for blank cells."""
    if isinstance(feature, tf.SparseTensor):
        shape = [feature.dense_shape[0], 1]
        feature = tf.sparse.to_dense(tf.SparseTensor(feature.indices, feature.values, shape))
    feature = tf.reshape(feature, [-1])
    return feature if feature.dtype == tf.string else tf.strings.as_string(feature)
