"""Shows steps, notes, warnings and a progress bar on standard error."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from sana.core import events
from sana.core.errors import printable

# Without a terminal, a long epoch reports this often.
_PLAIN_PROGRESS_SECONDS = 30


class _Display(logging.Handler):
    def __init__(self, console: Console):
        super().__init__()
        self._console = console
        columns = TextColumn("  {task.description}"), BarColumn(), TimeRemainingColumn()
        self._bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._step_started = self._last_line = time.monotonic()

    def emit(self, record: Any) -> None:
        event = record.event
        if event["kind"] == "progress":
            self._show_progress(event["message"], event["done"], event["total"])
        elif event["kind"] == "warning":
            self._line(f"warning: {event['message']}", "yellow")
        elif event["kind"] == "note":
            self._line(f"  {event['message']}", "dim")
        elif event["state"] == "running":
            self._step_started = time.monotonic()
            self._show_progress(event["name"], 0, None)
        else:
            seconds = time.monotonic() - self._step_started
            outcome = "cached" if event["state"] == "cached" else f"done in {seconds:.0f} s"
            self._line(f"{event['name']}: {outcome}", "")

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
        super().close()

    def _line(self, text: str, style: str) -> None:
        self.close()
        self._console.print(printable(text), style=style, markup=False, soft_wrap=True)
        self._last_line = time.monotonic()

    def _show_progress(self, title: str, done: int, total: int | None) -> None:
        if not self._console.is_terminal:
            if total and time.monotonic() - self._last_line > _PLAIN_PROGRESS_SECONDS:
                self._line(f"  {title}: {done / total:.0%}", "")
            return
        if [task.description for task in self._bar.tasks] != [title]:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(title, total=total)
        self._bar.update(self._bar.task_ids[0], completed=done)
        self._bar.start()


@contextmanager
def showing_events() -> Iterator[None]:
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as stream:
        display = _Display(Console(file=stream, highlight=False, emoji=False))
        level, propagate = events.logger.level, events.logger.propagate
        events.logger.addHandler(display)
        events.logger.setLevel(logging.DEBUG)
        events.logger.propagate = False
        try:
            yield
        finally:
            display.close()
            events.logger.removeHandler(display)
            events.logger.setLevel(level)
            events.logger.propagate = propagate
