"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson

from sana.core.errors import SanaError
from sana.corpus.reading.limits import MAX_NESTING, MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.table import Record, Records
from sana.corpus.reading.text import TextFile

# Numbers stay as typed, and NaN, which pandas writes for a blank, is a blank.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]|"|$))')


def looks_like_json(head: str) -> bool:
    return _OPENING.match(head) is not None


def json_records(file: TextFile) -> Records:
    if file.head.lstrip().startswith("["):
        return _streamed_records(file, "item")
    first_line = file.head.lstrip().partition("\n")[0].strip()
    wrapper = re.match(r'\s*\{\s*"([^"\\.]+)"\s*:\s*\[\s*\{', file.head)  # {"data": [{...
    if wrapper and not (first_line.endswith("}") and "\n{" in file.head):
        return _streamed_records(file, f"{wrapper[1]}.item")
    return _streamed_records(file, "") if first_line == "{" else _line_records(file)


def _line_records(file: TextFile) -> Records:
    for number, line in file.lines():
        if not (line := line.strip()):
            continue
        place = f"{file.path} line {number}"
        try:
            value = _DECODER.decode(line.removesuffix(","))
        except json.JSONDecodeError as error:
            raise SanaError(
                f"{place} is not valid JSON ({error.msg} at character {error.pos + 1}); "
                "give one whole object on each line."
            ) from None
        except RecursionError:
            raise _too_deep(place) from None
        if line.count("[") + line.count("{") > MAX_NESTING and _depth(value) > MAX_NESTING:
            raise _too_deep(place)
        yield Record(number, _fields(value, place))


def _streamed_records(file: TextFile, prefix: str) -> Records:
    with file.open() as stream:
        source = _ItemSource(stream, str(file.path))
        try:
            events = ijson.parse(_shallow(ijson.basic_parse(source, multiple_values=True), source))
            for value in ijson.items(events, prefix):
                yield Record(source.item, _fields(value, source.place))
                source.next_item()
        except ijson.JSONError as error:
            cause = str(error).splitlines()[0].strip(" .")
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
    if not isinstance(value, dict):
        raise SanaError(f'{place} is not an object; write {{"text": ..., "label": ...}}.')
    return value
