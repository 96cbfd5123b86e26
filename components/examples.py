"""Reads and writes the `tf.Example` records that pass between steps."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any

import numpy as np
import tensorflow as tf
from tfx import types
from tfx.types import artifact_utils

from sana.components.artifacts import writing
from sana.corpus.labels import Label, label_from_json

# Where `multi_label` is "true", `label` holds a JSON array. Among pairs, `text` holds the
# source and `label` the target.
LABEL_FEATURES = ("label", "multi_label")
SPLITS = ("train", "eval")
_SHARD_ROWS = 20_000
_TEXT = tf.io.FixedLenFeature([], tf.string, "")
_FEATURES = {
    "text": _TEXT,
    "label": _TEXT,
    "multi_label": _TEXT,
    "rationale": _TEXT,
    "words": tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int64),
    "starts": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    "ends": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    "target_words": tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int64),
    "links": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    "target_links": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    "annotation": tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int64),
}


def split_files(examples: types.Artifact, split: str) -> list[str]:
    return files_in(artifact_utils.get_split_uri([examples], split))


def files_in(folder: str) -> list[str]:
    """Lists without globbing, since a run's path may hold brackets."""
    return [f"{folder}/{name}" for name in sorted(tf.io.gfile.listdir(folder))]


def read_batches(files: list[str], *features: str) -> Iterator[dict[str, Any]]:
    """Yields the named features, and each whole record as `record`."""
    wanted = {name: _FEATURES[name] for name in features}
    options = tf.data.Options()
    options.autotune.enabled = False
    for records in tf.data.TFRecordDataset(files, "GZIP").batch(1000).with_options(options):
        yield (tf.io.parse_example(records, wanted) if wanted else {}) | {"record": records}


def labels_of(batch: dict[str, Any]) -> list[Label]:
    cells = zip(*(batch[name].numpy() for name in LABEL_FEATURES), strict=True)
    return [
        label_from_json(json.loads(label)) if several == b"true" else label.decode()
        for label, several in cells
    ]


def label_features(label: Label) -> dict[str, str]:
    if isinstance(label, str):
        return {"label": label}
    return {"label": json.dumps(label), "multi_label": "true"}


def read_labelled(examples: types.Artifact, split: str) -> Iterator[tuple[str, Label]]:
    for batch in read_batches(split_files(examples, split), "text", *LABEL_FEATURES):
        yield from zip(map(bytes.decode, batch["text"].numpy()), labels_of(batch), strict=True)


def serialize(features: Mapping[str, Any]) -> bytes:
    """Takes strings, integers and arrays. Appending the result to a record adds them."""
    example = tf.train.Example()
    for name, value in features.items():
        feature = example.features.feature[name]
        if isinstance(value, str):
            feature.bytes_list.value.append(value.encode())
        elif isinstance(value, int):
            feature.int64_list.value.append(value)
        else:
            values = feature.float_list if value.dtype.kind == "f" else feature.int64_list
            values.SetInParent()
            values.value.extend(value.tolist())
    return example.SerializeToString()


def with_features(batch: dict[str, Any], **features: tf.RaggedTensor) -> Iterator[bytes]:
    """Yields the batch's records, each with its row of every feature."""
    by_row = {
        name: np.split(values.values.numpy(), values.row_starts().numpy()[1:])
        for name, values in features.items()
    }
    for index, record in enumerate(batch["record"].numpy()):
        yield record + serialize({name: rows[index] for name, rows in by_row.items()})


def write_splits(examples: types.Artifact, splits: Mapping[str, Iterable[bytes]]) -> None:
    examples.split_names = artifact_utils.encode_split_names(list(splits))
    options = tf.io.TFRecordOptions("GZIP", compression_level=1)
    for split, records in splits.items():
        remaining = iter(records)
        with writing(artifact_utils.get_split_uri([examples], split)) as folder:
            for shard in count():
                if (first := next(remaining, None)) is None:
                    break
                with tf.io.TFRecordWriter(str(folder / f"data-{shard:05}.gz"), options) as writer:
                    writer.write(first)
                    for record in islice(remaining, _SHARD_ROWS - 1):
                        writer.write(record)
