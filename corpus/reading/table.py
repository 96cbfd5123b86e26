"""What every format is turned into before columns are chosen."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Notify = Callable[[str], None]
SAMPLE_ROWS = 1000


class Record(NamedTuple):
    line: int  # The line, sheet row or item at which the record starts, from 1.
    values: dict[str, Any]
    file: str | None = None  # Set when each record is a file of its own.


Records = Iterator[Record]
GridRow = tuple[int, list[str]]
