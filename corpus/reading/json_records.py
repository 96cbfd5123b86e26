"""JSON: an object on each line, an array of them, or one object that holds the rows."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from sana.core.errors import SanaError, quote
from sana.corpus.reading import limits
from sana.corpus.reading.json_tables import parted_rows
from sana.corpus.reading.limits import MAX_NESTING, MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import Record, Records
from sana.corpus.reading.text import TextFile

# Numbers stay as typed, and NaN, which pandas writes for a blank, is a blank.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]|"|\[\s*["\d]|$))')
_BETWEEN = re.compile(r"[\s,]*")


def looks_like_json(head: str) -> bool:
    """JSON under a comment counts, so that it is refused and not taken for plain lines."""
    return _OPENING.match(re.sub(r"\A(?:(?:```|//|/\*|#).*\n)+", "", head)) is not None


def json_records(file: TextFile, options: ReadOptions) -> Records:
    if _has_a_row_a_line(file):
        return _line_records(file)
    if file.head.lstrip().startswith("["):
        return _array_records(file)
    return _object_records(file, options)


def _has_a_row_a_line(file: TextFile) -> bool:
    with file.open() as stream:
        lines = filter(None, map(str.strip, iter(lambda: stream.readline(MAX_ROW_CHARACTERS), "")))
        first, has_more = next(lines, ""), next(lines, None) is not None
    try:
        value = has_more and _DECODER.decode(first.removesuffix(","))
    except (ValueError, RecursionError):
        return False
    is_array_of_rows = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    return isinstance(value, list | dict) and not is_array_of_rows


def _line_records(file: TextFile) -> Records:
    for number, line in file.lines():
        if line := line.strip():
            for value in _decoded(line, file, number):
                yield Record(number, _fields(value, f"{file.path} line {number}"))


def _object_records(file: TextFile, options: ReadOptions) -> Records:
    """Reads the file whole, since pandas writes a column at a time."""
    with file.open() as stream:
        text = stream.read(limits.MAX_OBJECT_CHARACTERS + 1)
    values = sum(map(text.count, ",[{"))
    if len(text) > limits.MAX_OBJECT_CHARACTERS or values > limits.MAX_OBJECT_VALUES:
        raise SanaError(
            f"{file.path} is a JSON object over the limit of {limits.MAX_OBJECT_CHARACTERS:,} "
            f"characters or {limits.MAX_OBJECT_VALUES:,} values; give JSON Lines or an array."
        )
    documents = _decoded(text.lstrip("\ufeff"), file, 1)
    rows: Iterator[tuple[str | None, Any]] = ((None, document) for document in documents)
    if len(documents) == 1 and isinstance(documents[0], dict):
        rows = parted_rows(documents[0], str(file.path), options)
    for number, (part, row) in enumerate(rows, 1):
        yield Record(number, _fields(row, f"{file.path} item {number}"), part=part)


def _decoded(text: str, file: TextFile, line: int) -> list[Any]:
    """Returns the JSON values that follow each other in a text, which starts at `line`."""
    values, end = [], 0
    try:
        while (between := _BETWEEN.match(text, end)) and between.end() < len(text):
            value, end = _DECODER.raw_decode(text, between.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise SanaError(
            f"{file.path} line {line + error.lineno - 1} is not valid JSON ({error.msg} at "
            f"character {error.colno}); correct it, or give one whole object on each line."
        ) from None
    except RecursionError:
        raise _too_deep(f"{file.path} line {line}") from None
    if text.count("[") + text.count("{") > MAX_NESTING and _depth(values) > MAX_NESTING + 1:
        raise _too_deep(f"{file.path} line {line}")
    return values


def _array_records(file: TextFile) -> Records:
    with file.open() as stream:
        source = _ItemSource(stream, str(file.path))
        try:
            events = ijson.parse(_shallow(ijson.basic_parse(source, multiple_values=True), source))
            for value in ijson.items(events, "item"):
                yield Record(source.item, _fields(value, source.place))
                source.next_item()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if isinstance(error, UnicodeError):
                raise
            cause = quote(str(error).partition("\n")[0].strip(" ."), 100)
            raise SanaError(
                f"{source.place} is not valid JSON ({cause}); correct it, or give JSON Lines."
            ) from None


class _ItemSource:
    """Feeds the parser UTF-8, and stops it from swallowing one endless item."""

    def __init__(self, stream: TextIO, name: str):
        self._stream, self._name = stream, name
        self.item, self._characters = 1, 0

    @property
    def place(self) -> str:
        return f"{self._name} item {self.item}"

    def next_item(self) -> None:
        self.item, self._characters = self.item + 1, 0

    def read(self, size: int) -> bytes:
        if self._characters > MAX_ROW_CHARACTERS:
            raise row_too_long(self.place)
        text = self._stream.read(size)
        self._characters += len(text)
        return text.encode()


def _shallow(events: Iterator[tuple], source: _ItemSource) -> Iterator[tuple]:
    depth = 0
    for event in events:
        depth += event[0].startswith("start_") - event[0].startswith("end_")
        if depth > MAX_NESTING:
            raise _too_deep(source.place)
        yield event


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [
            child for item in level for child in (item.values() if isinstance(item, dict) else item)
        ]
    return depth


def _too_deep(place: str) -> SanaError:
    return SanaError(f"{place} is nested over {MAX_NESTING} levels deep; flatten it.")


def _fields(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):
        return {"text": value[0]} | value[1]  # spaCy's pairs of a text and its annotations.
    if isinstance(value, list):
        return {f"column {position}": cell for position, cell in enumerate(value, 1)}
    if not isinstance(value, dict):
        raise SanaError(f'{place} is not an object; write {{"text": ..., "label": ...}}.')
    return value
