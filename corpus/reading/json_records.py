"""JSON: an object on each line, an array of them, or one object that holds the rows."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO, cast

from sana.core.errors import SanaError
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
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def looks_like_json(head: str) -> bool:
    """JSON under a comment counts, so that it is refused and not taken for plain lines."""
    return _OPENING.match(re.sub(r"\A(?:(?:```|//|/\*|#).*\n)+", "", head)) is not None


def json_records(file: TextFile, options: ReadOptions) -> Records:
    name = str(file.path)
    if _has_a_row_a_line(file):
        for number, line in file.lines():
            for row in json_values(line.strip(), name, _DECODER, number):
                yield Record(number, _fields(row, f"{name} line {number}"))
        return
    with file.open() as stream:
        rows: Iterable[tuple[str | None, Any]]
        if file.head.lstrip().startswith("["):
            rows = ((None, row) for row in json_values("", name, _DECODER, array=stream))
        else:
            rows = _object_rows(stream, name, options)
        for number, (part, row) in enumerate(rows, 1):
            yield Record(number, _fields(row, f"{name} item {number}"), part=part)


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


def _object_rows(
    stream: TextIO, name: str, options: ReadOptions
) -> Iterable[tuple[str | None, Any]]:
    """Reads the file whole, since pandas writes a column at a time."""
    text = stream.read(limits.MAX_OBJECT_CHARACTERS + 1)
    values = sum(map(text.count, ",[{"))
    if len(text) > limits.MAX_OBJECT_CHARACTERS or values > limits.MAX_OBJECT_VALUES:
        raise SanaError(
            f"{name} is a JSON object over the limit of {limits.MAX_OBJECT_CHARACTERS:,} "
            f"characters or {limits.MAX_OBJECT_VALUES:,} values; give JSON Lines or an array."
        )
    documents = list(json_values(text, name, _DECODER))
    if len(documents) == 1 and isinstance(documents[0], dict):
        return parted_rows(documents[0], name, options)
    return ((None, document) for document in documents)


def json_values(
    text: str, name: str, decoder: json.JSONDecoder, line: int = 1, array: TextIO | None = None
) -> Iterator[Any]:
    """Yields the values that follow each other in a text, or streams the items of an `array`."""
    at, is_open = 0, False

    def place(position: int) -> str:
        return f"{name} line " + str(line + text.count("\n", 0, position))

    while (at := cast(re.Match, _BETWEEN.match(text, at)).end()) < len(text) or array:
        if array and text.startswith("]" if is_open else "[", at):
            at, is_open = at + 1, not is_open
            continue
        try:
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # An item that is only cut off by the end of `text` fails near it, or in a string.
            is_cut = len(text) - error.pos < 20 or error.msg.startswith("Unterminated")
            if array and is_cut and (more := array.read(max(1 << 16, len(text) - at))):
                if len(text) - at > MAX_ROW_CHARACTERS:
                    raise row_too_long(place(at)) from None
                line, text, at = line + text.count("\n", 0, at), text[at:] + more, 0
                continue
            if at == len(text) and not is_open:
                return
            raise SanaError(
                f"{place(error.pos)} is not valid JSON ({error.msg}); correct it, or give one "
                "whole object on each line."
            ) from None
        except RecursionError:
            raise _too_deep(place(at)) from None
        if text.count("[", at, end) + text.count("{", at, end) > MAX_NESTING < _depth(value):
            raise _too_deep(place(at))
        yield value
        at = end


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
