"""Opens a file's bytes, unpacking them when they are compressed."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from sana.core.errors import SanaError
from sana.corpus.reading.limits import check_expansion

_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip,
    b"BZh[1-9](1AY|\x17rE)": bz2,
    b"\xfd7zXZ\0": lzma,
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz")


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as stream:
            start = stream.peek(8)
            for magic, unpacker in _UNPACKERS.items():
                if re.match(magic, start):
                    yield io.BufferedReader(_Bounded(unpacker.open(stream), path), 1 << 18)
                    return
            yield stream
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise SanaError(f"{path} is cut short or damaged ({error}); copy it again.") from None
    except OSError as error:
        raise SanaError(f"{path}: {error.strerror or error}; check the path.") from None


def first_bytes(path: Path, size: int = 4096) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(size)


def extension(path: Path) -> str:
    """Returns the extension that lies under any compression suffix."""
    return (Path(path.stem) if path.suffix.lower() in _PACKED_SUFFIXES else path).suffix.lower()


class _Bounded(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase, path: Path):
        self._stream, self._path = stream, path
        self._packed = path.stat().st_size
        self._unpacked = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._unpacked += size
        check_expansion(str(self._path), self._packed, self._unpacked)
        return size
