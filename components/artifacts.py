"""Reads and writes artifacts, whose URIs may be local paths or in an object store."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tensorflow as tf
from tfx import types

from sana.core.errors import SanaError

Artifacts = dict[str, list[types.Artifact]]
REPORT_FILE = "report.json"
ENTRIES_FILE = "entries.json"


def write_report(uri: str, report: Any, name: str = REPORT_FILE) -> None:
    with writing(uri) as folder:
        (folder / name).write_text(json.dumps(report), "utf-8")


def read_report(uri: str, name: str = REPORT_FILE) -> Any:
    with tf.io.gfile.GFile(f"{uri}/{name}", "rb") as stream:
        return json.load(stream)


def location(parameter: str, artifact: types.Artifact | None) -> str:
    """A file comes as a parameter, or as an imported artifact where only that can reach it."""
    return artifact.uri if artifact else parameter


def uri_and_split(source: str) -> tuple[str, str]:
    """Parts `s3://bucket/all.csv@dev` into the URI and "@dev". A split holds no dot or slash."""
    found = re.fullmatch(r"(\w+://.+)(@[\w-]+)", source)
    return (found[1], found[2]) if found else (source, "")


@contextmanager
def reading(uri: str) -> Iterator[Path]:
    """Yields a local path that holds the file or folder at `uri`."""
    if "://" not in uri:
        yield Path(uri)
        return
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, uri.rstrip("/").rpartition("/")[2])
        try:
            _copy(uri, str(path))
        except (tf.errors.NotFoundError, tf.errors.UnimplementedError) as error:
            raise SanaError(f"{uri} could not be read ({error.message}); check the URI.") from None
        yield path


@contextmanager
def writing(uri: str) -> Iterator[Path]:
    """Yields a local folder whose content ends up at `uri`."""
    if "://" not in uri:
        Path(uri).mkdir(parents=True, exist_ok=True)
        yield Path(uri)
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        _copy(scratch, uri)


def _copy(source: str, destination: str) -> None:
    if not tf.io.gfile.isdir(source):
        tf.io.gfile.copy(source, destination, overwrite=True)
        return
    tf.io.gfile.makedirs(destination)
    for entry in tf.io.gfile.listdir(source):
        name = entry.strip("/")
        _copy(f"{source}/{name}", f"{destination}/{name}")
