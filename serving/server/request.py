"""A request under way, which puts its slices' outputs back together."""

import contextlib
import threading
from concurrent.futures import Future, InvalidStateError

import numpy as np

from sana.serving.runtime.batching import batch_characters
from sana.serving.server.errors import RequestError
from sana.serving.server.model_store import ServedModel

Outputs = dict[str, np.ndarray]
_MAX_REPLY_BYTES = 512 << 20
_MAX_SLICE_BYTES = 30_000  # Even a cheap model takes tens of milliseconds to explain this much.
_MAX_COSTLY_SLICE_BYTES = 3_000  # The default encoder takes tenths of a second.


class Request:
    """Its `future` never counts as running, so it can be cancelled between any two slices."""

    def __init__(self, client: str, model: ServedModel, signature: str, values: list[bytes]):
        self.client, self.model, self.signature, self.values = client, model, signature, values
        limit = _MAX_COSTLY_SLICE_BYTES if model.info["costly"] else _MAX_SLICE_BYTES
        self.slice_bytes = min(batch_characters(model.info, signature), limit)
        self.future: Future[Outputs] = Future()
        self._rows: list[int] = []
        self._parts: list[Outputs] = []
        self._reply_bytes, self._lock = 0, threading.Lock()

    def take(self, rows: list[int], outputs: Outputs) -> None:
        with self._lock, contextlib.suppress(InvalidStateError):
            self._rows += rows
            self._parts.append(outputs)
            self._reply_bytes += byte_count(outputs)
            if self._reply_bytes > _MAX_REPLY_BYTES:
                limit = f"{_MAX_REPLY_BYTES >> 20} MiB"
                self.fail(RequestError(f"The reply would be over {limit}; send fewer texts."))
            elif len(self._rows) == len(self.values):
                order = np.argsort(self._rows)
                columns = {name: [part[name] for part in self._parts] for name in outputs}
                self.future.set_result({k: np.concatenate(v)[order] for k, v in columns.items()})

    def fail(self, error: Exception) -> None:
        with contextlib.suppress(InvalidStateError):
            self.future.set_exception(error)


def byte_count(outputs: Outputs) -> int:
    return sum(
        sum(map(len, column.flat)) if column.dtype == object else column.nbytes
        for column in outputs.values()
    )
