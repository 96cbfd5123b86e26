"""A thread that works on the newest request, and the way to stop work that is out of date."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

from sana.core import events

Job = TypeVar("Job")
_listeners = threading.local()


class Superseded(BaseException):
    """Newer work has replaced this. Like an interrupt, it passes any `except Exception`."""


class Latest(Generic[Job]):
    """Calls `work` with one job at a time, and skips any that a newer one has replaced."""

    def __init__(self, work: Callable[[Job], None], fail: Callable[[Job, Exception], None]):
        self._work, self._fail = work, fail
        self._condition, self._is_closed = threading.Condition(), False
        self.waiting: Job | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, job: Job, unless_waiting: bool = False) -> None:
        with self._condition:
            self.waiting = self.waiting if unless_waiting and self.waiting is not None else job
            self._condition.notify_all()

    def check(self, replaces: Callable[[Job], bool] = lambda _: True, pause: float = 0) -> None:
        """Raises Superseded if a job that `replaces` this one comes within `pause` seconds."""

        def is_replaced() -> bool:
            return self._is_closed or (self.waiting is not None and replaces(self.waiting))

        with self._condition:
            if self._condition.wait_for(is_replaced, pause):
                raise Superseded

    def close(self) -> None:
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._is_closed or self.waiting is not None)
                job, self.waiting = self.waiting, None
            if self._is_closed or job is None:
                return
            with suppress(Superseded):
                try:
                    self._work(job)
                except Exception as error:
                    self._fail(job, error)


@contextmanager
def listening(hear: Callable[[events.Event], object] = lambda _: None) -> Iterator[None]:
    """Hands this thread's events to `hear`, and to no display. `hear` may raise Superseded."""
    events.logger.setLevel(logging.DEBUG)
    events.logger.addFilter(_unheard)
    outer, _listeners.hear = getattr(_listeners, "hear", None), hear
    try:
        yield
    finally:
        _listeners.hear = outer


def _unheard(record: Any) -> bool:
    if hear := getattr(_listeners, "hear", None):
        hear(record.event)
    return hear is None
