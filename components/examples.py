"""Reads and writes the `tf.Example` records that pass between steps."""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice

import numpy as np
import tensorflow as tf
from tfx import types
from tfx.types import artifact_utils

from sana.components.artifacts import writing
from sana.corpus.dataset import Dataset
from sana.corpus.labels import Label, label_from_json
from sana.corpus.reading.row import Row
from sana.corpus.words import by_row

Features = Mapping[str, str | np.ndarray]
_SHARD_ROWS = 20_000
# Where `multi_label` is "true", `label` holds a JSON array. Among pairs, `text` holds the
# source and `label` the target. Without `has_id`, an `id` is only the row's line.
# `row_extras` holds `Row.extras` as JSON.
_TEXTS = ("text", "label", "multi_label", "rationale", "id", "has_id", "row_extras")
_MARKS = {"annotation": tf.float32, "links": tf.int64, "target_links": tf.int64}


def files_in(folder: str) -> list[str]:
    """Lists a folder without globbing, since a run's path may hold brackets."""
    return [f"{folder}/{name}" for name in sorted(tf.io.gfile.listdir(folder))]


def split_files(uri: str, split: str) -> list[str]:
    """Returns no file if the Examples at `uri` lack the split."""
    return files_in(folder) if tf.io.gfile.isdir(folder := f"{uri}/Split-{split}") else []


def read_split(uri: str, split: str) -> Dataset:
    """Opens a split of the Examples at `uri`, with a shard for each file."""
    return Dataset(*(functools.partial(file_rows, file) for file in split_files(uri, split)))


def read_records(uri: str, split: str) -> Iterator[bytes]:
    return chain.from_iterable(map(file_records, split_files(uri, split)))


def file_records(file: str) -> Iterator[bytes]:
    return chain.from_iterable(batch.numpy() for batch in _batches(file))


def label_features(label: Label) -> dict[str, str]:
    if isinstance(label, str):
        return {"label": label}
    return {"label": json.dumps(label), "multi_label": "true"}


def serialize(features: Features) -> bytes:
    """Returns a record. Appending it to another record adds its features to that one's."""
    example = tf.train.Example()
    for name, value in features.items():
        feature = example.features.feature[name]
        if isinstance(value, str):
            feature.bytes_list.value.append(value.encode())
        else:
            values = feature.float_list if value.dtype.kind == "f" else feature.int64_list
            values.SetInParent()
            values.value.extend(value.tolist())
    return example.SerializeToString()


def write_splits(examples: types.Artifact, splits: Mapping[str, Iterable[bytes]]) -> None:
    for split, folder in name_splits(examples, splits).items():
        remaining = iter(splits[split])
        for shard in count():
            # An empty split still gets a file, for the steps that look for one.
            if not (first := list(islice(remaining, 1))) and shard:
                break
            write_shard(folder, shard, chain(first, islice(remaining, _SHARD_ROWS - 1)))


def name_splits(examples: types.Artifact, names: Iterable[str]) -> dict[str, str]:
    """Gives an Examples artifact its splits, and returns their URIs."""
    examples.split_names = artifact_utils.encode_split_names(names := list(names))
    return {name: artifact_utils.get_split_uri([examples], name) for name in names}


def write_shard(split_uri: str, number: int, records: Iterable[bytes]) -> None:
    options = tf.io.TFRecordOptions("GZIP", compression_level=1)
    with (
        writing(split_uri) as folder,
        tf.io.TFRecordWriter(str(folder / f"data-{number:05}.gz"), options) as writer,
    ):
        for record in records:
            writer.write(record)


def _batches(file: str) -> tf.data.Dataset:
    options = tf.data.Options()
    options.autotune.enabled = False  # Its sleeping thread holds up each pass's end by seconds.
    return tf.data.TFRecordDataset(file, "GZIP").batch(1000).with_options(options)


def file_rows(file: str) -> Iterator[Row]:
    wanted = dict.fromkeys(_TEXTS, tf.io.FixedLenFeature([], tf.string, ""))
    wanted |= {name: tf.io.RaggedFeature(kind) for name, kind in _MARKS.items()}
    for records in _batches(file):
        batch = tf.io.parse_example(records, wanted)
        cells = ([cell.decode(errors="replace") for cell in batch[name].numpy()] for name in _TEXTS)
        marks = (by_row(batch[name].values.numpy(), batch[name]) for name in _MARKS)
        for record, *fields in zip(records.numpy(), *cells, *marks, strict=True):
            text, label, several, rationale, row_id, has_id, extras, *values = fields
            label = label_from_json(json.loads(label)) if several == "true" else label
            spans, given_id = json.loads(rationale or "[]") or None, row_id if has_id else None
            row_marks = dict(zip(_MARKS, values, strict=True))
            row = Row(0, text, label, given_id, spans, row_marks, record)
            yield row.with_extras(json.loads(extras or "{}"))
