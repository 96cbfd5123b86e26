"""Data sets from tensorflow-datasets, named `tfds:NAME` or `tfds:NAME@SPLIT`."""

import contextlib
import os
import sys
from typing import Any

import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading.parts import ANY_SPLIT
from sana.corpus.reading.table import WITHHELD, Record, Records


def tfds_records(source: str, split: str) -> Records:
    name, split = source.removeprefix("tfds:"), "test" if split == ANY_SPLIT else split
    # Otherwise TFDS looks for metadata in a cloud bucket, and TensorFlow for credentials.
    gcs_utils._is_gcs_disabled = True
    try:
        with contextlib.redirect_stdout(sys.stderr):
            builder = tfds.builder(name, data_dir=os.environ.get("TFDS_DATA_DIR"), try_gcs=False)
            if not builder.is_prepared():
                builder.download_and_prepare()
    except Exception as error:  # Builders raise whatever their downloads and parsers raise.
        cause = str(error).strip().partition("\n")[0][:200]
        raise SanaError(
            f"{source} could not be loaded ({cause}); check the name and the network, "
            "or set TFDS_DATA_DIR to where it is built."
        ) from None
    if split.partition("[")[0] not in builder.info.splits:
        raise SanaError(
            f"{source} has no split {quote(split)}; write tfds:{name}@SPLIT with one of "
            f"{quote_all(builder.info.splits)}."
        )
    features = builder.info.features
    examples = builder.as_dataset(split=split, shuffle_files=False).as_numpy_iterator()
    for number, example in enumerate(examples, 1):
        yield Record(number, {key: _plain(value, features[key]) for key, value in example.items()})


def _plain(value: Any, feature: Any) -> Any:
    """Turns arrays into lists and class numbers into names, at any depth."""
    value = value.tolist() if hasattr(value, "tolist") else value
    feature = getattr(feature, "feature", feature)  # What a sequence holds.
    if isinstance(value, dict):
        return {key: _plain(item, feature[key]) for key, item in value.items()}
    if not isinstance(feature, tfds.features.ClassLabel):
        return value
    numbers = value if isinstance(value, list) else [value]
    if -1 in numbers:
        return WITHHELD
    return [_plain(n, feature) for n in value] if numbers is value else feature.int2str(value)
