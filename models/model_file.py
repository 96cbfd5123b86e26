"""A model in its trainable form, which passes between steps and which a run keeps for `--from`."""

import zipfile
from pathlib import Path
from typing import Any

from sana.core.errors import SanaError
from sana.core.files import atomic_file
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel
from sana.training.checkpoints import State, read_state, write_state

FORMAT_VERSION = 1
AnyModel = TextModel | PairModel


def write_model(model: AnyModel, path: Path) -> None:
    facts, arrays = model.to_state()
    with atomic_file(path) as stream:
        write_state(stream, State({"format_version": FORMAT_VERSION, "model": facts}, arrays))


def read_model(path: Path) -> Any:
    """Returns the kind of model that was written."""
    try:
        with path.open("rb") as stream:
            facts, arrays = read_state(stream)
        if facts["format_version"] <= FORMAT_VERSION:
            kind = PairModel if "pieces" in facts["model"] else TextModel
            return kind.from_state(State(facts["model"], arrays))
    except (OSError, zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise SanaError(
            f"{path} is missing or damaged ({error}); restore it from a copy."
        ) from None
    raise SanaError(
        f"{path} has format version {facts['format_version']}, and this release reads up to "
        f"{FORMAT_VERSION}; upgrade sana-text."
    )
