"""Admits requests, and cuts them into slices so that none holds up the others for long."""

import threading
from concurrent.futures import Future

from grpc import StatusCode

from sana.serving.runtime.batching import batches
from sana.serving.server.errors import RequestError
from sana.serving.server.lane import Lane
from sana.serving.server.model_store import ServedModel
from sana.serving.server.request import Outputs, Request
from sana.serving.server_config import MAX_BATCH_ROWS, MAX_REQUEST_ROWS

MAX_REQUEST_BYTES = 16 << 20
DEADLINE_SECONDS = 30
MAX_WAITING = 256
_MAX_WAITING_BYTES = 64 << 20  # A request that is only one slice gets in regardless.


class Batcher:
    """A text cannot be cut, so those longer than a slice run beside the rest, one at a time."""

    def __init__(self) -> None:
        self._usual, self._long = Lane(), Lane()
        self._sizes: dict[Future, int] = {}
        self._lock = threading.Lock()

    def submit(
        self, client: str, model: ServedModel, signature: str, values: list[bytes]
    ) -> "Future[Outputs]":
        """Cancelling the future drops the slices that have not started."""
        if len(values) > MAX_REQUEST_ROWS:
            raise RequestError(
                f"The request has {len(values)} rows; send at most {MAX_REQUEST_ROWS}."
            )
        request, size = Request(client, model, signature, values), sum(map(len, values))
        with self._lock:
            is_large = size > request.slice_bytes
            is_over = is_large and size + sum(self._sizes.values()) > _MAX_WAITING_BYTES
            if is_over or len(self._sizes) >= MAX_WAITING:
                raise RequestError("The batching queue is full; try again.", StatusCode.UNAVAILABLE)
            self._sizes[request.future] = size
        request.future.add_done_callback(self._forget)
        by_lane: dict[Lane, list[list[int]]] = {} if values else {self._usual: [[]]}
        for rows in batches(values, request.slice_bytes, MAX_BATCH_ROWS):
            lane = self._long if len(values[rows[0]]) > request.slice_bytes else self._usual
            by_lane.setdefault(lane, []).append(rows)
        for lane, slices in by_lane.items():
            lane.add(request, slices)
        return request.future

    def close(self) -> None:
        self._usual.close()
        self._long.close()

    def _forget(self, future: Future) -> None:
        with self._lock:
            del self._sizes[future]
