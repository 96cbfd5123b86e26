"""A frozen encoder's states, kept by encoder and text so that each text is encoded once."""

import hashlib
import tempfile
import threading
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import ml_dtypes
import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.files import atomic_file, digest
from sana.models.encoders.encoder import Encoder
from sana.training.rows import Rows

# As small as float16, and a CPU widens it many times faster.
STATE_TYPE = np.dtype(ml_dtypes.bfloat16)
_MAX_BYTES = 1 << 30  # For the cache, and again for one training's states.
_BATCH_WORDS, _FILE_WORDS = 4000, 200_000
_recent: OrderedDict[bytes, np.ndarray] = OrderedDict()
_lock = threading.Lock()


def word_states(encoder: Encoder, rows: Rows, folder: Path | None = None) -> np.ndarray:
    """Returns a state for each word of `rows`, which hold `word_ids` within their limit.

    States come from memory, from `folder`, or else from the encoder, and are then kept in both.
    """
    ids, name = rows.tables["word_ids"], _fingerprint(encoder)
    keys = [
        hashlib.sha256(name.encode() + ids[words].tobytes()).digest()[:16]
        for words in rows.split(rows.per_word["word_ids"])
    ]
    table = _table(int(rows.lengths.sum()), encoder.features)
    views, firsts = rows.split(table), dict(zip(keys[::-1], range(len(keys))[::-1], strict=True))
    missing = dict(firsts)

    def found(key: bytes, states: np.ndarray) -> None:
        views[missing.pop(key)][:] = states

    stored = _read(folder / name, missing, found) if folder else set()
    with _lock:
        for key in missing.keys() & _recent.keys():
            found(key, _recent[key])

    # Groups are cut from all the rows, so a resumed run encodes the very same batches.
    order = np.array(sorted(firsts.values(), key=lambda row: (rows.lengths[row], keys[row])))
    encode, total = _compiled(encoder, rows), len(missing)
    for group in _cut(order, rows.lengths, _FILE_WORDS):
        wanted = group[[keys[row] in missing for row in group]]
        batches = _cut(wanted, rows.lengths, _BATCH_WORDS)
        for indices, batch in zip(batches, rows.padded(batches), strict=True):
            for row, states in zip(indices, encode(batch["word_ids"]).numpy(), strict=True):
                found(keys[row], states[: rows.lengths[row]])
            events.progress("Encoding", total - len(missing), total)
        if folder and (new := {keys[row]: views[row] for row in group if keys[row] not in stored}):
            _write(folder / name, new)
    for row, key in enumerate(keys):
        if row != firsts[key]:
            views[row][:] = views[firsts[key]]
    if not isinstance(table, np.memmap):
        _remember({key: views[row] for key, row in firsts.items()})
    return table


def _fingerprint(encoder: Encoder) -> str:
    """Names an encoder by a sample of every weight, since any training changes nearly all."""
    samples = [weight.numpy().ravel()[::101].copy() for weight in encoder.weights]
    shape = {key: value for key, value in encoder.blueprint.shape.items() if key != "scores"}
    return digest(encoder.blueprint.settings.window, shape, STATE_TYPE.name, *samples)


def _table(words: int, features: int) -> np.ndarray:
    if 2 * words * features <= _MAX_BYTES:
        return np.zeros((words, features), STATE_TYPE)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, STATE_TYPE, "w+", shape=(words, features))


def _compiled(encoder: Encoder, rows: Rows) -> Callable[[tf.Tensor], tf.Tensor]:
    signature = [rows.signature()["word_ids"]]
    return tf.function(lambda ids: tf.cast(encoder(ids), STATE_TYPE), signature, autograph=False)


def _cut(order: np.ndarray, lengths: np.ndarray, words: int) -> list[np.ndarray]:
    parts = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order] + 2) // words)) + 1)
    return [part for part in parts if len(part)]


def _remember(states: dict[bytes, np.ndarray]) -> None:
    with _lock:
        for key, values in states.items():
            _recent[key] = _recent.pop(key) if key in _recent else values.copy()
        size = sum(values.nbytes for values in _recent.values())
        while size > _MAX_BYTES:
            size -= _recent.popitem(last=False)[1].nbytes


def _read(folder: Path, wanted: dict[bytes, int], found: Callable) -> set[bytes]:
    """Hands over the wanted states that the folder holds, and returns all of its keys."""
    stored: set[bytes] = set()
    for path in sorted(folder.glob("*.npz")):
        try:
            with np.load(path) as file:
                keys = [key.tobytes() for key in file["keys"]]
                if not wanted.keys().isdisjoint(keys):
                    for key, states in zip(
                        keys, np.split(file["states"].view(STATE_TYPE), file["ends"]), strict=False
                    ):
                        if key in wanted:
                            found(key, states)
            stored.update(keys)
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
            path.unlink()  # Its texts are encoded again.
    return stored


def _write(folder: Path, states: dict[bytes, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keys, values = np.frombuffer(b"".join(states), np.uint8), list(states.values())
    with atomic_file(folder / f"{digest(keys)}.npz") as stream:
        ends = np.cumsum([len(part) for part in values])
        bits = np.concatenate(values).view(np.uint16)
        np.savez(stream, keys=keys.reshape(len(values), -1), ends=ends, states=bits)
