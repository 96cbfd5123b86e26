"""Runs waiting requests together. A lone request never waits for company."""

import threading
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from grpc import StatusCode

from sana.serving.server.errors import RequestError
from sana.serving.server.model_store import ServedModel
from sana.serving.server_config import MAX_BATCH_ROWS, MAX_REQUEST_ROWS

MAX_REQUEST_BYTES = 16 << 20
DEADLINE_SECONDS = 30
_MAX_WAITING = 256
Outputs = dict[str, np.ndarray]


class _Request(NamedTuple):
    target: tuple[ServedModel, str]
    values: list[bytes]
    future: "Future[Outputs]"


class Batcher:
    def __init__(self) -> None:
        self._waiting: deque[_Request] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, model: ServedModel, signature: str, values: list[bytes]) -> "Future[Outputs]":
        if len(values) > MAX_REQUEST_ROWS:
            raise RequestError(
                f"The request has {len(values)} rows; send at most {MAX_REQUEST_ROWS}."
            )
        request = _Request((model, signature), values, Future())
        with self._changed:
            if len(self._waiting) >= _MAX_WAITING:
                raise RequestError("The batching queue is full; try again.", StatusCode.UNAVAILABLE)
            self._waiting.append(request)
            self._changed.notify()
        return request.future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while batch := self._next_batch():
            if live := [
                request for request in batch if request.future.set_running_or_notify_cancel()
            ]:
                _answer(live)

    def _next_batch(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            batch: list[_Request] = []
            rows = 0
            for _ in range(len(self._waiting)):
                request = self._waiting.popleft()
                fits = rows + len(request.values) <= MAX_BATCH_ROWS
                if not batch or (fits and request.target == batch[0].target):
                    batch.append(request)
                    rows += len(request.values)
                else:
                    self._waiting.append(request)
            return batch


def _answer(batch: list[_Request]) -> None:
    model, signature = batch[0].target
    values = [value for request in batch for value in request.values]
    try:
        starts = range(0, max(len(values), 1), MAX_BATCH_ROWS)
        parts = [model.run(signature, values[start : start + MAX_BATCH_ROWS]) for start in starts]
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    except Exception as error:
        if len(batch) == 1:
            batch[0].future.set_exception(error)
        else:  # One bad request must not fail its batch mates.
            for request in batch:
                _answer([request])
        return
    start = 0
    for request in batch:
        rows = slice(start, start := start + len(request.values))
        request.future.set_result({name: column[rows] for name, column in outputs.items()})
