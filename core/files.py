"""Writes that are whole or absent, and digests of content."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from sana.core.errors import SanaError


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yields a stream whose content replaces `path` only if the block finishes."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def move_into_place(folder: Path, destination: Path) -> None:
    """Renames a finished folder, after flushing it so that a power cut cannot leave it hollow."""
    for path in [*folder.rglob("*"), folder]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    destination.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(destination)


def write_json(path: Path, value: Any) -> None:
    with atomic_file(path) as stream:
        stream.write(json.dumps(value, indent=1).encode() + b"\n")


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
        if value["format_version"] <= newest:
            return value
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SanaError(
            f"{path} is missing or damaged ({error}); restore it from a copy."
        ) from None
    raise SanaError(
        f"{path} has format version {value['format_version']}, and this release reads up to "
        f"{newest}; upgrade sana-text."
    )


def digest(*parts: Any) -> str:
    """Digests JSON values and buffers such as contiguous arrays."""
    total = hashlib.sha256()
    for part in parts:
        try:
            content = memoryview(part)
        except TypeError:
            content = memoryview(json.dumps(part, sort_keys=True).encode())
        total.update(hashlib.sha256(content).digest())
    return total.hexdigest()[:24]


def file_digest(path: Path) -> str:
    total = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            total.update(block)
    return total.hexdigest()[:24]
