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
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# With the code pages of DOS and mainframes, short files in Windows' are often mistaken.
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC | EncodingEra.LEGACY_ISO


class TextFile:
    """A text file of known encoding that can be read more than once."""

    def __init__(self, path: Path, encoding: str | None, notify: Notify, errors: str = "strict"):
        self.path = path
        self._errors = errors
        start = first_bytes(path, _SAMPLE_BYTES)
        self.encoding = encoding or detect_encoding([path], path, notify)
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
            name = self.encoding.lower().removesuffix("-sig")
            raise SanaError(
                f"{self.path} line {self._bad_line()} is not valid {name}; "
                "correct it, name the encoding with --encoding, or save it as UTF-8."
            ) from None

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


def detect_encoding(paths: Iterable[Path], place: object, notify: Notify) -> str:
    """Names the encoding of the files taken together, and announces a guess."""
    if _is_utf8(sample := _sample(paths)):
        return "utf-8"
    found = chardet.detect(sample, encoding_era=_ERAS, prefer_superset=True)
    encoding = found["encoding"]
    if encoding is None or found["confidence"] < _MIN_CONFIDENCE:
        raise SanaError(
            f"{place} is not a text file, or its encoding is unclear or mixed; name it with "
            "--encoding, such as utf-8, or save the data as CSV, JSON Lines, xlsx or Parquet."
        )
    if not sample.startswith(_WIDE_MARKS):
        notify(
            f"{place} is not UTF-8 and was read as {encoding}; if that is wrong, give --encoding."
        )
    return encoding


def is_unicode(path: Path) -> bool:
    """Says whether a file, or a folder's files, are UTF-8 or marked as UTF-16 or UTF-32."""
    files = filter(Path.is_file, sorted(path.rglob("[!.]*")) if path.is_dir() else [path])
    return (sample := _sample(files)).startswith(_WIDE_MARKS) or _is_utf8(sample)


def _is_utf8(sample: bytes) -> bool:
    """Damaged UTF-8 counts, so that it is refused at its line and not read as a code page."""
    runs = re.findall(r"[^\0-\x7f]+", text := sample.decode("utf-8", "replace"))
    sound = sum("\ufffd" not in run for run in runs)
    is_mostly_sound = 3 * text.count("\ufffd") <= sum(map(len, runs))
    return not _is_wide(sample) and (is_mostly_sound or 5 * sound >= len(runs))


def _is_wide(start: bytes) -> bool:
    return start.startswith(_WIDE_MARKS) or start.count(0) > max(4, len(start) // 50)


def _sample(paths: Iterable[Path]) -> bytes:
    """Joins the first blocks that are not ASCII, since the others say nothing of the encoding."""
    sample = b""
    for path in paths:
        with open_bytes(path) as stream:
            while block := stream.read(1 << 13) + stream.readline(_SAMPLE_BYTES):
                sample += block if _is_wide(block) or not block.isascii() else b""
                if len(sample) > _SAMPLE_BYTES:
                    return sample
    return sample
