"""Models in their trainable form, as they pass between steps."""

import json

from sana.components.artifacts import reading, writing
from sana.components.encoded_rows import read_classes
from sana.components.transform import read_vocabulary
from sana.core.config import Config
from sana.models.checkpoints import read_state
from sana.models.loop import Epoch
from sana.models.text_model import TextModel

VECTORS_FILE = "vectors.npz"
GPU_EXPORT = "Format-Serving-GPU"
_MODEL_FILE = "model.npz"
_HISTORY_FILE = "history.json"


def initial_model(
    config: Config, transform_graph: str, train_files: list[str], vectors_uri: str | None
) -> TextModel:
    vectors = {}
    if vectors_uri:
        with reading(f"{vectors_uri}/{VECTORS_FILE}") as path, path.open("rb") as stream:
            words, arrays = read_state(stream)
        vectors = dict(zip(words, arrays["table"][0], strict=True))
    classes = read_classes(train_files)
    return TextModel.initial(config, read_vocabulary(transform_graph), classes, vectors)


def write_trained(uri: str, model: TextModel, history: list[Epoch], name: str) -> None:
    with writing(uri) as folder, (folder / _MODEL_FILE).open("wb") as stream:
        model.write(stream)
        (folder / _HISTORY_FILE).write_text(json.dumps({"name": name, "epochs": history}))


def read_trained(uri: str) -> tuple[TextModel, list[Epoch], str]:
    """Returns the model, its epochs, and the name of its training in the run folder."""
    with reading(uri) as folder, (folder / _MODEL_FILE).open("rb") as stream:
        history = json.loads((folder / _HISTORY_FILE).read_text())
        return TextModel.read(stream), history["epochs"], history["name"]
