"""A text classifier that shows the words behind each answer: `load().predict(["a text"])`."""

from pathlib import Path

from sana.core.errors import SanaError
from sana.serving.portable.runtime.model import Model
from sana.serving.portable.runtime.parts import MODEL_FOLDER
from sana.serving.runtime.prediction import Evidence, Prediction

__all__ = ["Evidence", "Model", "Prediction", "SanaError", "load"]


def load(*, threads: int | None = None) -> Model:
    """Loads the model. A transformer runs on `threads` cores, by default all."""
    return Model(Path(__file__).with_name(MODEL_FOLDER), threads)
