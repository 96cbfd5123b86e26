"""A frozen encoder's states, kept by encoder and text so that each text is encoded once."""

import hashlib
import tempfile
import threading
import time
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.disk import mark_used, trim_cache
from sana.core.files import atomic_file, digest
from sana.models.encoders.encoder import Blueprint, Compute, Encoder
from sana.training.rows import Rows
from sana.training.workers import Workers

_MAX_BYTES = 1 << 30  # For the cache, and again for one training's states.
_memory_bytes = float("inf")  # See `limit_memory`.
_BATCH_WORDS, _SHARD_WORDS = 4000, 100_000
_recent: OrderedDict[bytes, np.ndarray] = OrderedDict()
_traced: dict[str, "_Encoding"] = {}  # The last encoder's, under its fingerprint.
_fingerprints: WeakKeyDictionary[Encoder, str] = WeakKeyDictionary()
_lock = threading.Lock()
_STARTED = time.time()  # No file that this process has used is dropped from a folder.


def limit_memory(size: int) -> None:
    """Keeps at most `size` bytes of states in memory, for a process that has them in a folder."""
    global _memory_bytes
    _memory_bytes = size


def packed(states: np.ndarray) -> np.ndarray:
    """Stores each state as 16-bit integers and a scale: half the size, and exact to five digits."""
    table = np.zeros(len(states), _state_type(states.shape[1]))
    table["scale"] = np.abs(states).max(1, initial=1e-12) / np.iinfo(np.int16).max
    table["steps"] = np.rint(states / table["scale"][:, None])
    return table


def unpacked(table: np.ndarray) -> np.ndarray:
    return table["steps"] * table["scale"][..., None]


def word_states(
    encoder: Encoder, rows: Rows, folder: Path | None = None, workers: Workers = Workers()
) -> np.ndarray:
    """Returns a `packed` state for each word of `rows`, which hold `word_ids`.

    States come from memory, from `folder`, or else from the encoder, and are then kept in both.
    """
    quickest = encoder.for_this_cpu()
    ids, name = rows.tables["word_ids"], _fingerprint(encoder) + "-bfloat16" * quickest.in_bfloat16
    keys = [
        hashlib.sha256(name.encode() + ids[words].tobytes()).digest()[:16]
        for words in rows.split(rows.per_word["word_ids"])
    ]
    table = _table(int(rows.lengths.sum()), _state_type(encoder.features))
    views, firsts = rows.split(table), dict(zip(keys[::-1], range(len(keys))[::-1], strict=True))
    missing = dict(firsts)

    def found(key: bytes, states: np.ndarray) -> None:
        views[missing.pop(key)][:] = states

    stored = _read(folder / name, missing, found) if folder else set()
    with _lock:
        for key in missing.keys() & _recent.keys():
            found(key, _recent[key])

    # Groups are cut from all the rows, so a resumed run encodes the very same batches.
    order = np.array(sorted(firsts.values(), key=lambda row: (rows.lengths[row], keys[row])), int)
    groups, total = _cut(order, rows.lengths, _SHARD_WORDS), len(missing)
    wanted = [group[[keys[row] in missing for row in group]] for group in groups]
    waiting = ((group, some) for group, some in zip(groups, wanted, strict=True) if len(some))

    def shards() -> Iterator[tuple[Rows, int, int]]:
        done = 0
        for some in filter(len, wanted):
            yield rows.take(some).detached(), done, total
            done += len(some)

    def store(group: np.ndarray) -> None:
        if folder and (new := {keys[row]: views[row] for row in group if keys[row] not in stored}):
            _write(folder / name, new)

    def take(encoded: list[np.ndarray]) -> None:
        group, some = next(waiting)
        for row, states in zip(some, encoded, strict=True):
            found(keys[row], states)
        store(group)
        events.progress("Encoding", total - len(missing), total)

    if missing:
        with _lock:
            if name not in _traced:
                _traced.clear()
                _traced[name] = _Encoding(quickest, tf.TensorSpec([None, *ids.shape[1:]], tf.int32))
            encoding = _traced[name]
        workers.each("Encode", encoding, shards(), take)
    for group, some in zip(groups, wanted, strict=True):
        if not len(some):
            store(group)
    if folder:
        trim_cache(folder.glob("*/*.npz"), _STARTED)
    for row, key in enumerate(keys):
        if row != firsts[key]:
            views[row][:] = views[firsts[key]]
    if table.nbytes <= min(_MAX_BYTES, _memory_bytes):
        _remember({key: views[row] for key, row in firsts.items()})
    return table


class _Encoding:
    """Returns the states of a shard's rows, which come with the count of rows before them."""

    def __init__(self, encoder: Encoder, ids: tf.TensorSpec):
        self._encoder, self._ids = encoder, ids
        signature = [ids, tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)]
        self._encode = tf.function(encoder.word_states, signature, autograph=False)

    def __call__(self, shard: tuple[Rows, int, int]) -> list[np.ndarray]:
        (rows, before, total), states = shard, []
        for indices in _cut(np.arange(len(rows)), rows.lengths, _BATCH_WORDS):
            batch = rows.take(indices)
            ids = batch.tables["word_ids"][batch.per_word["word_ids"]]
            texts = np.arange(len(batch), dtype=np.int32).repeat(batch.lengths)
            states += batch.split(packed(self._encode(ids, texts, np.int32(len(batch))).numpy()))
            events.progress("Encoding", before + len(states), total)
        return states

    def __reduce__(self) -> tuple:
        """Workers keep this precision whatever their own CPU, since the cache's keys name it."""
        encoder, compute = self._encoder, Compute(bfloat16=self._encoder.in_bfloat16)
        parts = type(encoder), encoder.blueprint, compute, encoder.get_weights(), self._ids
        return _rebuilt, parts


def _rebuilt(
    kind: type[Encoder],
    blueprint: Blueprint,
    compute: Compute,
    weights: list[np.ndarray],
    ids: tf.TensorSpec,
) -> _Encoding:
    encoder = kind(blueprint, compute)
    encoder.set_weights(weights)
    return _Encoding(encoder, ids)


def _fingerprint(encoder: Encoder) -> str:
    """Names an encoder by a sample of every weight, since any training changes nearly all."""
    if encoder not in _fingerprints:
        samples = [weight.numpy().ravel()[::101].copy() for weight in encoder.weights]
        shape = {key: value for key, value in encoder.blueprint.shape.items() if key != "scores"}
        _fingerprints[encoder] = digest(encoder.blueprint.settings.window, shape, "int16", *samples)
    return _fingerprints[encoder]


def _state_type(features: int) -> np.dtype:
    return np.dtype([("steps", np.int16, (features,)), ("scale", np.float32)])


def _table(words: int, kind: np.dtype) -> np.ndarray:
    if words * kind.itemsize <= _MAX_BYTES:
        return np.zeros(words, kind)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, kind, "w+", shape=words)


def _cut(order: np.ndarray, lengths: np.ndarray, words: int) -> list[np.ndarray]:
    parts = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order] + 2) // words)) + 1)
    return [part for part in parts if len(part)]


def _remember(states: dict[bytes, np.ndarray]) -> None:
    with _lock:
        for key, values in states.items():
            _recent[key] = _recent.pop(key) if key in _recent else values.copy()
        size = sum(values.nbytes for values in _recent.values())
        while size > min(_MAX_BYTES, _memory_bytes):
            size -= _recent.popitem(last=False)[1].nbytes


def _read(folder: Path, wanted: dict[bytes, int], found: Callable) -> set[bytes]:
    """Hands over the wanted states that the folder holds, and returns all of its keys."""
    stored: set[bytes] = set()
    for path in sorted(folder.glob("*.npz")):
        try:
            with np.load(path) as file:
                keys = [key.tobytes() for key in file["keys"]]
                if not wanted.keys().isdisjoint(keys):
                    mark_used(path)
                    texts = np.split(file["states"], file["ends"][:-1])
                    for key, states in zip(keys, texts, strict=True):
                        if key in wanted:
                            found(key, states)
            stored.update(keys)
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, FileNotFoundError):
            path.unlink(missing_ok=True)  # Its texts are encoded again.
    return stored


def _write(folder: Path, states: dict[bytes, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keys, values = np.frombuffer(b"".join(states), np.uint8), list(states.values())
    with atomic_file(folder / f"{digest(keys)}.npz") as stream:
        ends = np.cumsum([len(part) for part in values])
        table = np.concatenate(values)
        np.savez(stream, keys=keys.reshape(len(values), -1), ends=ends, states=table)
