"""Training state that survives a kill."""

import json
import zlib
from pathlib import Path

import tensorflow as tf

from sana.core import events
from sana.core.errors import SanaError
from sana.core.state import State, read_state, write_state
from sana.training.devices import workers_agree


class Checkpoints:
    """Named states in a folder that belongs to one set of inputs. With no folder, keeps nothing."""

    def __init__(self, folder: Path | None = None):
        self.folder = folder

    def save(self, name: str, state: State) -> None:
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_state(self.folder / f"{name}.npz", state)

    def load(self, name: str, strategy: tf.distribute.Strategy) -> State | None:
        state = None
        if self.folder and (path := self.folder / f"{name}.npz").exists():
            try:
                state = read_state(path)
            except SanaError:
                events.warn(f"{path} is damaged, so that part of training starts again.")
        # A kill can leave one worker an epoch ahead of another; then all start this part again.
        progress = zlib.crc32(json.dumps(state and state.facts).encode()) >> 1
        return state if workers_agree(strategy, progress) else None

    def discard(self, name: str) -> None:
        if self.folder:
            (self.folder / f"{name}.npz").unlink(missing_ok=True)
