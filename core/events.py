"""What a run tells its user, sent through the `sana` logger.

A record's `event` attribute holds the same facts as a dictionary, for displays.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def without(*kinds: str) -> Iterator[None]:
    """Drops events of some kinds, for work that repeats a training."""

    def passes(record: Any) -> bool:
        return record.event["kind"] not in kinds

    logger.addFilter(passes)
    try:
        yield
    finally:
        logger.removeFilter(passes)


def emit(event: Event) -> None:
    level = {"progress": logging.DEBUG, "warning": logging.WARNING}.get(event["kind"], logging.INFO)
    logger.log(level, "%s", event["message"], extra={"event": event})
