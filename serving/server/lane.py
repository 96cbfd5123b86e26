"""A thread that runs requests slice by slice, and takes their clients in turn."""

import threading
from collections import deque
from dataclasses import dataclass
from itertools import count

from sana.serving.server.request import Request
from sana.serving.server_config import MAX_BATCH_ROWS

_Slice = tuple[Request, list[int]]


@dataclass
class _Waiting:
    request: Request
    slices: deque[list[int]]
    turn: int


class Lane:
    """Slices that wait together share a batch. A lone one never waits for company."""

    def __init__(self) -> None:
        self._waiting: list[_Waiting] = []
        self._client_turns: dict[str, int] = {}
        self._clock, self._changed, self._closed = count(), threading.Condition(), False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, request: Request, slices: list[list[int]]) -> None:
        with self._changed:
            self._waiting.append(_Waiting(request, deque(slices), turn := next(self._clock)))
            self._client_turns.setdefault(request.client, turn)
            self._changed.notify()

    def close(self) -> None:
        """Finishes what waits."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while self._waiting or not self._closed:
            _answer(self._next_batch())  # No name holds on to it, or to its model.

    def _next_batch(self) -> list[_Slice]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            turns, batch = self._client_turns, list[_Slice]()
            for waiting in sorted(self._waiting, key=lambda w: (turns[w.request.client], w.turn)):
                request = waiting.request
                if request.future.done():  # Its caller has gone, or another slice failed.
                    waiting.slices.clear()
                elif not batch or _fits(batch, request, waiting.slices[0]):
                    batch.append((request, waiting.slices.popleft()))
                    turns[request.client] = waiting.turn = next(self._clock)
            self._waiting = [waiting for waiting in self._waiting if waiting.slices]
            self._client_turns = {w.request.client: turns[w.request.client] for w in self._waiting}
            return batch


def _fits(batch: list[_Slice], request: Request, rows: list[int]) -> bool:
    first, slices = batch[0][0], [*batch, (request, rows)]
    if (request.model, request.signature) != (first.model, first.signature):
        return False
    size = sum(len(rows) for _, rows in slices)
    longest = max(len(owner.values[rows[-1]]) if rows else 0 for owner, rows in slices)
    return size <= MAX_BATCH_ROWS and size * longest <= request.slice_bytes


def _answer(batch: list[_Slice]) -> None:
    if not batch:
        return
    first, values = batch[0][0], [request.values[row] for request, rows in batch for row in rows]
    try:
        outputs = first.model.run(first.signature, values)
    except Exception as error:
        if len(batch) == 1:
            first.fail(error)
        else:  # One bad request must not fail its batch mates.
            for one in batch:
                _answer([one])
        return
    start = 0
    for request, rows in batch:
        own = slice(start, start := start + len(rows))
        request.take(rows, {name: column[own] for name, column in outputs.items()})
