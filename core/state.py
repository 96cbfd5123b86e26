"""Files of JSON facts and named lists of arrays. Nothing in them is pickled."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sana.core.errors import SanaError
from sana.core.files import atomic_file


class State(NamedTuple):
    facts: Any
    arrays: Mapping[str, Sequence[np.ndarray]]


def write_state(path: Path, state: State) -> None:
    named: dict[str, Any] = {
        f"{group}/{index}": array
        for group, arrays in state.arrays.items()
        for index, array in enumerate(arrays)
    }
    with atomic_file(path) as stream:
        np.savez(stream, facts=np.frombuffer(json.dumps(state.facts).encode(), np.uint8), **named)


def read_state(path: Path) -> State:
    arrays: dict[str, list[np.ndarray]] = {}
    try:
        with np.load(path, allow_pickle=False) as archive:
            for name in archive.files:
                if name != "facts":
                    arrays.setdefault(name.partition("/")[0], []).append(archive[name])
            return State(json.loads(archive["facts"].tobytes()), arrays)
    except (OSError, zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise SanaError(
            f"{path} is missing or damaged ({error}); restore it from a copy."
        ) from None
