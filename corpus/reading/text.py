"""Turns a file's bytes into lines. chardet names the encoding when none is given."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import chardet
from chardet import EncodingEra

from sana.core.errors import SanaError
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.source import first_bytes, open_bytes
from sana.corpus.reading.table import Notify

_SAMPLE_BYTES = 1 << 16
_MIN_CONFIDENCE = 0.01
# With the code pages of DOS and mainframes, short files in Windows' are often mistaken.
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC | EncodingEra.LEGACY_ISO


class TextFile:
    """A text file of known encoding that can be read more than once."""

    def __init__(self, path: Path, encoding: str | None, notify: Notify, errors: str = "strict"):
        self.path = path
        self._errors = errors
        start = first_bytes(path, _SAMPLE_BYTES)
        self.encoding = encoding or detect_encoding(_sample(path, start), path, notify)
        if codecs.lookup(self.encoding).name == "utf-8":
            self.encoding = "utf-8-sig"
        self.head = start.decode(self.encoding, "replace").lstrip("\ufeff")
        # A lone carriage return ends a line only in files whose first line ends so.
        self._newline = "" if re.match(r"[^\r\n]*\r+[^\r\n]", self.head) else "\n"

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with open_bytes(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding, self._errors, self._newline)
        except UnicodeError:
            raise not_decodable(f"{self.path} line {self._bad_line()}", self.encoding) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields each line, with its ending, and its number."""
        with self.open() as stream:
            number = 0
            while line := stream.readline(MAX_ROW_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_ROW_CHARACTERS:
                    raise row_too_long(f"{self.path} line {number}")
                # Files joined end to end hold a byte-order mark at each seam.
                yield number, line.removeprefix("\ufeff")

    def _bad_line(self) -> int:
        with open_bytes(self.path) as stream, suppress(UnicodeError):  # UTF-16 without its mark.
            lines = io.TextIOWrapper(stream, self.encoding, "replace", self._newline)
            return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
        return 1


def detect_encoding(pieces: Iterable[bytes], place: object, notify: Notify) -> str:
    """Names the encoding of the pieces taken together, and announces a guess."""
    sample = bytearray()
    for piece in pieces:
        sample += piece
        if len(sample) > _SAMPLE_BYTES:
            break
    found = _detect(bytes(sample))
    encoding = found["encoding"]
    if encoding is None or found["confidence"] < _MIN_CONFIDENCE:
        raise SanaError(
            f"{place} is not a text file, or its encoding is unclear or mixed; name it with "
            "--encoding, such as utf-8, or save the data as CSV, JSON Lines, xlsx or Parquet."
        )
    if encoding.lower() not in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        notify(
            f"{place} is not UTF-8 and was read as {encoding}; if that is wrong, give --encoding."
        )
    return encoding


def unicode_form(content: bytes) -> str | None:
    """Names the encoding of a whole small file, if it is a form of Unicode."""
    encoding = "utf-8" if content.isascii() else _detect(content)["encoding"] or ""
    return encoding if encoding.lower().startswith("utf") else None


def not_decodable(place: object, encoding: str) -> SanaError:
    return SanaError(
        f"{place} is not valid {encoding.lower().removesuffix('-sig')}; correct it, name the "
        "encoding with --encoding, or save it as UTF-8."
    )


def _detect(sample: bytes) -> chardet.DetectionDict:
    return chardet.detect(sample, encoding_era=_ERAS, max_bytes=_SAMPLE_BYTES, prefer_superset=True)


def _sample(path: Path, start: bytes) -> Iterator[bytes]:
    """Yields the blocks that are not all ASCII, since the others say nothing of the encoding."""
    if start.count(0) > max(4, len(start) // 50):  # Wide characters cannot be cut at a byte.
        yield start
        return
    with open_bytes(path) as stream:
        while block := stream.read(1 << 13) + stream.readline(_SAMPLE_BYTES):
            if not block.isascii():
                yield block.replace(b"\0", b" ")
