"""Streams word2vec (text or binary), GloVe and fastText .vec files."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sana.core.errors import SanaError, quote
from sana.corpus.reading.names import is_number
from sana.corpus.reading.source import first_bytes, open_bytes
from sana.corpus.reading.table import Notify
from sana.corpus.reading.text import TextFile

_MAX_SIZE = 10_000
_MAX_TOKEN_BYTES = 10_000


class Entry(NamedTuple):
    """Numbers stay unparsed until wanted, since most of a large file never is."""

    token: str
    numbers: list[str] | bytes
    place: str

    def vector(self) -> np.ndarray:
        try:
            if isinstance(self.numbers, bytes):
                vector = np.frombuffer(self.numbers, "<f4")
            else:
                vector = np.array(self.numbers, np.float32)
            if np.isfinite(vector).all():
                return vector
        except ValueError:
            pass
        raise SanaError(
            f"{self.place}: the vector of {quote(self.token)} is not all finite numbers; "
            "correct or remove it."
        )


def read_entries(path: Path, notify: Notify) -> Iterator[Entry]:
    start = first_bytes(path)
    if start.startswith(b"\xba\x16\x4f\x2f"):
        raise SanaError(f"{path} is a fastText model; give its .vec file to --vectors.")
    header = re.match(rb"(\d+) (\d+)\r?\n", start)
    if header and 0 < int(header[2]) <= _MAX_SIZE and _holds_floats(start[header.end() :]):
        return _binary_entries(path, int(header[1]), int(header[2]))
    return _text_entries(path, notify)


def _holds_floats(body: bytes) -> bool:
    first_line = body.partition(b"\n")[0]
    return not re.search(rb"\s[-+.\deE]+\s*$", first_line) or b"\0" in body


def _binary_entries(path: Path, total: int, size: int) -> Iterator[Entry]:
    width = 4 * size
    with open_bytes(path) as stream:
        stream.readline()
        buffer, start, has_newlines = b"", 0, False
        for number in range(1, total + 1):
            if len(buffer) - start <= width + _MAX_TOKEN_BYTES:
                buffer, start = buffer[start:] + stream.read(1 << 20), 0
            space = buffer.find(b" ", start, start + _MAX_TOKEN_BYTES)
            if number == 1:
                has_newlines = _byte(buffer, space + width + 1) == b"\n"
            # Where a newline ends each entry, it shows which space ends a token that holds spaces.
            while has_newlines and space >= 0 and _byte(buffer, space + width + 1) not in b"\n":
                space = buffer.find(b" ", space + 1, start + _MAX_TOKEN_BYTES)
            end = space + 1 + width
            if space < 0 or end > len(buffer):
                raise _cut_short(f"{path} entry {number}", total)
            token = buffer[start:space].strip().decode("utf-8", "replace")
            yield Entry(token, buffer[space + 1 : end], f"{path} entry {number}")
            start = end


def _byte(buffer: bytes, index: int) -> bytes:
    return buffer[index : index + 1]


def _text_entries(path: Path, notify: Notify) -> Iterator[Entry]:
    # word2vec cuts long tokens in the middle of a character, hence "replace".
    numbered = TextFile(path, None, notify, errors="replace").lines()
    lines = (
        (number, line.rstrip(" \t\r\n").replace("\t", " ").split(" "))
        for number, line in numbered
        if line.strip()
    )
    sample = list(islice(lines, 20))
    total = None
    if sample and len(sample[0][1]) == 2 and all(map(str.isdecimal, sample[0][1])):
        total, size = map(int, sample.pop(0)[1])
    else:
        sizes = [len(list(takewhile(is_number, reversed(parts[1:])))) for _, parts in sample]
        size = Counter(sizes or [0]).most_common(1)[0][0]
    if not 0 < size <= _MAX_SIZE or total == 0:
        raise SanaError(f"{path} holds no word vectors; give a word2vec, GloVe or .vec file.")
    number = seen = 0
    for number, parts in chain(sample, lines):
        if "" in parts[1:]:
            parts = parts[:1] + [part for part in parts[1:] if part]
        surplus = len(parts) > size + 1 and re.fullmatch(r"-?\d+\.\d+", parts[-size - 1])
        if len(parts) <= size or surplus:
            raise SanaError(
                f"{path} line {number} has {len(parts) - 1} numbers where {size} are expected; "
                "the file is cut short or damaged, so copy it again."
            )
        seen += 1
        yield Entry(" ".join(parts[:-size]), parts[-size:], f"{path} line {number}")
    if total is not None and seen < total:
        raise _cut_short(f"{path} line {number + 1}", total)


def _cut_short(place: str, total: int) -> SanaError:
    return SanaError(
        f"{place}: the file is cut short of the {total:,} vectors that its header promises; "
        "copy it again, or correct the header."
    )
