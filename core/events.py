"""What a run tells its user, sent through the `sana` logger.

A record's `event` attribute holds the same facts as a dictionary, for displays.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

logger = logging.getLogger("sana")
Event = dict[str, Any]


def step(name: str, state: str) -> None:
    """Says that a pipeline step is `running`, `done` or `cached`."""
    emit({"kind": "step", "message": f"{name}: {state}", "name": name, "state": state})


def progress(message: str, done: int, total: int) -> None:
    emit({"kind": "progress", "message": message, "done": done, "total": total})


def note(message: str) -> None:
    emit({"kind": "note", "message": message})


def warn(message: str) -> None:
    emit({"kind": "warning", "message": message})


def without(*kinds: str) -> AbstractContextManager[None]:
    """Drops events of some kinds, for work that repeats a training."""
    return _only(lambda record: record.event["kind"] not in kinds)


def warning_once() -> AbstractContextManager[None]:
    """Drops a repeated warning, as when a step makes a check that preflight has made."""
    said = Counter[str]()

    def is_new(record: Any) -> bool:
        said[record.event["message"]] += record.event["kind"] == "warning"
        return said[record.event["message"]] < 2

    return _only(is_new)


@contextmanager
def _only(passes: Callable[[Any], bool]) -> Iterator[None]:
    logger.addFilter(passes)
    try:
        yield
    finally:
        logger.removeFilter(passes)


def emit(event: Event) -> None:
    level = {"progress": logging.DEBUG, "warning": logging.WARNING}.get(event["kind"], logging.INFO)
    logger.log(level, "%s", event["message"], extra={"event": event})
