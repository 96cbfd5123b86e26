"""Turns a file's bytes into lines, working out the encoding when none is given."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sana.core.errors import SanaError
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.source import first_bytes, open_bytes
from sana.corpus.reading.table import Notify

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BLOCK = 1 << 20
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2,3}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
# Symbols in Windows-1252 that are letters in its Central European and Mac neighbours.
_SYMBOL_INSIDE_WORD = re.compile(rb"[a-z][\x81\x86-\x89\x8d-\x90\x9d\xa5\xb3\xb9\xbe\xbf][a-z]")


class TextFile:
    """A text file of known encoding that can be read more than once."""

    def __init__(self, path: Path, encoding: str | None, notify: Notify, errors: str = "strict"):
        self.path = path
        self._errors = errors
        self.encoding = encoding or _detect_encoding(path, notify, errors)
        if codecs.lookup(self.encoding).name == "utf-8":
            self.encoding = "utf-8-sig"
        head = first_bytes(path, 1 << 16).decode(self.encoding, "replace")
        self.head = head.lstrip("\ufeff")
        # A lone carriage return ends a line only in files whose first line ends so.
        self._newline = "" if re.match(r"[^\r\n]*\r+[^\r\n]", head) else "\n"

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with open_bytes(self.path) as stream:
                yield io.TextIOWrapper(stream, self.encoding, self._errors, self._newline)
        except UnicodeError:
            line, _ = _first_fault(self.path, self.encoding) or (1, b"")
            raise SanaError(
                f"{self.path} line {line} is not valid {self.encoding.removesuffix('-sig')}; "
                "name the file's encoding with --encoding, or save it as UTF-8."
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


def _detect_encoding(path: Path, notify: Notify, errors: str) -> str:
    start = first_bytes(path)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if (encoding_without_mark := _utf16_without_mark(start)) is not None:
        notify(f"{path} was read as {encoding_without_mark}; if that is wrong, give --encoding.")
        return encoding_without_mark
    if len(re.findall(rb"[\0-\x07\x0e-\x19]", start)) > max(4, len(start) // 50):
        raise SanaError(f"{path} is not a text file; save it as CSV, JSON Lines, xlsx or Parquet.")
    fault = _first_fault(path, "utf-8")
    if fault is None:
        return "utf-8"
    line, block = fault
    high_runs = _HIGH_RUN.findall(block)
    valid_runs = sum(not _UTF8_SEQUENCE.sub(b"", run) for run in high_runs)
    if 2 * valid_runs >= len(high_runs):
        if errors != "strict":
            return "utf-8"
        raise SanaError(
            f"{path} is UTF-8, but line {line} is not; correct that line, or give --encoding."
        )
    if _looks_western(block, high_runs):
        # Windows-1252 leaves five bytes undefined.
        encoding = "latin-1" if _first_fault(path, "cp1252") else "cp1252"
        name = "Windows-1252 (cp1252)" if encoding == "cp1252" else "Latin-1"
        notify(f"{path} is not UTF-8 and was read as {name}; if that is wrong, give --encoding.")
        return encoding
    from charset_normalizer import from_bytes

    guess = from_bytes(block[: block.rfind(b"\n") + 1] or block).best()
    raise SanaError(
        f"{path} line {line} is not UTF-8, and its encoding is unclear; save it as UTF-8, or name "
        f"the encoding, perhaps --encoding {guess.encoding if guess else 'cp1252'}."
    )


def _utf16_without_mark(start: bytes) -> str | None:
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 20 and min(even, odd) * 4 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _looks_western(block: bytes, high_runs: list[bytes]) -> bool:
    """Western text has accents among ASCII letters; other scripts fill whole words."""
    in_long_runs = sum(len(run) for run in high_runs if len(run) > 3)
    odd_symbols = len(_SYMBOL_INSIDE_WORD.findall(block))
    return 4 * in_long_runs < sum(map(len, high_runs)) and 10 * odd_symbols < len(high_runs)


def _first_fault(path: Path, encoding: str) -> tuple[int, bytes] | None:
    """Returns the first line that does not decode, and bytes that show the file's habits."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line, earlier = 1, b""
    with open_bytes(path) as stream:
        while True:
            block = stream.read(_BLOCK)
            try:
                line += decoder.decode(block, final=not block).count("\n")
            except UnicodeError as error:
                before = block[: getattr(error, "start", 0)]
                return line + before.count(b"\n"), earlier + block
            if not block:
                return None
            if not block.isascii():
                earlier = block


def decode_document(content: bytes, encoding: str | None, path: Path) -> tuple[str, bool]:
    """Decodes one small file. Also says whether Windows-1252 was guessed."""
    marked = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    try:
        return content.decode(encoding or marked or "utf-8").removeprefix("\ufeff"), False
    except UnicodeError:
        if encoding or marked or b"\0" in content:
            raise SanaError(
                f"{path} is not {encoding or marked or 'UTF-8'} text; remove it or give --encoding."
            ) from None
        return content.decode("cp1252", "replace"), True
