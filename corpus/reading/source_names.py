"""What can be given as data, and what it is called."""

import os
from pathlib import Path

from sana.core.errors import BadInputError
from sana.corpus.reading.frames import FRAME_NAME, Frame

Source = str | Path | Frame


def source_name(source: Source) -> str:
    """Returns what messages call a source."""
    if isinstance(source, Frame):
        return FRAME_NAME
    if not isinstance(source, str | os.PathLike):
        raise BadInputError(f"The data is a {type(source).__name__}; give a path or a DataFrame.")
    return str(source)


def path_and_split(source: str) -> tuple[str, str | None]:
    """Parts `all.csv@dev`. A path that really holds an @ wins."""
    path, _, split = source.rpartition("@")
    is_file = path and os.access(path, os.F_OK) and not os.access(source, os.F_OK)
    return (path, split) if is_file or path.startswith("tfds:") else (source, None)
