"""A model in its trainable form, which passes between steps and which a run keeps for `--from`."""

from pathlib import Path

from sana.core.config import FORMAT_VERSION
from sana.core.errors import SanaError
from sana.core.state import State, read_state, write_state
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel


def write_model(model: TextModel, path: Path) -> None:
    facts, arrays = model.to_state()
    write_state(path, State({"format_version": FORMAT_VERSION, "model": facts}, arrays))


def read_model(path: Path) -> TextModel:
    """Returns the kind of model that was written."""
    facts, arrays = read_state(path)
    if facts["format_version"] > FORMAT_VERSION:
        raise SanaError(
            f"{path} has format version {facts['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade sana-text."
        )
    model = facts["model"]
    return (PairModel if "pieces" in model else TextClassifier).from_state(State(model, arrays))
