"""What every format is turned into before columns are chosen."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from sana.core.errors import SanaError, quote

Notify = Callable[[str], None]
SAMPLE_ROWS = 1000
WITHHELD = object()  # A label that is not known. Unlike a blank, it never means "none applies".


class Record(NamedTuple):
    line: int  # The line, sheet row or item at which the record starts, from 1.
    values: dict[str, Any]
    file: str | None = None  # Its place, when the source is a folder.
    part: str | None = None  # The JSON key that it is under.
    left_out: str | None = None  # Why it must not be learned or scored, as "a row with a ...".


Records = Iterator[Record]
GridRow = tuple[int, list[str]]


class CellError(SanaError):
    """A cell cannot be used. The reader puts the place and the column before the message."""


def peek(records: Records) -> tuple[list[Record], Records]:
    """Returns the first records, and then all of them."""
    sample = list(islice(records, SAMPLE_ROWS))
    return sample, chain(sample, records)


def value_at(values: Any, path: str) -> Any:
    """Returns a column's value, or follows a dotted path such as `turns.0.text`."""
    if isinstance(values, dict) and path in values:
        return values[path]
    if isinstance(values, list) and not path[:1].isdigit():  # As `name` is in `labels.name`.
        return [found for item in values if (found := value_at(item, path)) is not None] or None
    if isinstance(values, list):
        values = {str(index): value for index, value in enumerate(values)}
    if not isinstance(values, dict):
        return None
    keys = [key for key in values if f"{path}.".startswith(f"{key}.")]
    if not keys:
        return None
    key = max(keys, key=len)
    return values[key] if key == path else value_at(values[key], path[len(key) + 1 :])


def as_text(value: Any) -> str:
    """Returns a single value as it would be typed, and "" for a missing one."""
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    if value is None or value is WITHHELD or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, list | dict):
        raise CellError(
            f"holds several values ({quote(value)}); put plain text there, or name one of them "
            "by a dotted path, as in ticket.body."
        )
    return str(value).lower() if isinstance(value, bool) else str(value)


def shown(value: Any) -> str:
    """Like `as_text`, stripped, for a look at a column that may hold anything."""
    return "" if isinstance(value, list | dict) else as_text(value).strip()
