"""Training state that survives a kill. Arrays and JSON only, so nothing is unpickled."""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.files import atomic_file
from sana.training.devices import workers_agree

Arrays = Mapping[str, Sequence[np.ndarray]]


class State(NamedTuple):
    facts: Any
    arrays: Arrays


def write_state(stream: BinaryIO, state: State) -> None:
    named: dict[str, Any] = {
        f"{group}/{index}": array
        for group, arrays in state.arrays.items()
        for index, array in enumerate(arrays)
    }
    np.savez(stream, facts=np.frombuffer(json.dumps(state.facts).encode(), np.uint8), **named)


def read_state(stream: BinaryIO) -> State:
    arrays: dict[str, list[np.ndarray]] = {}
    with np.load(stream, allow_pickle=False) as archive:
        for name in archive.files:
            if name != "facts":
                arrays.setdefault(name.partition("/")[0], []).append(archive[name])
        return State(json.loads(archive["facts"].tobytes()), arrays)


class Checkpoints:
    """Named states in a folder that belongs to one set of inputs. With no folder, keeps nothing."""

    def __init__(self, folder: Path | None = None):
        self._folder = folder

    def save(self, name: str, state: State) -> None:
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_file(self._folder / f"{name}.npz") as stream:
                write_state(stream, state)

    def load(self, name: str, strategy: tf.distribute.Strategy) -> State | None:
        state = None
        if self._folder and (path := self._folder / f"{name}.npz").exists():
            try:
                with path.open("rb") as stream:
                    state = read_state(stream)
            except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
                events.warn(f"{path} is damaged, so that part of training starts again.")
        # A kill can leave one worker an epoch ahead of another; then all start this part again.
        progress = zlib.crc32(json.dumps(state and state.facts).encode()) >> 1
        return state if workers_agree(strategy, progress) else None

    def discard(self, name: str) -> None:
        if self._folder:
            (self._folder / f"{name}.npz").unlink(missing_ok=True)
