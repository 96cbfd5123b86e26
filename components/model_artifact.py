"""Models in their trainable form, as they pass between steps."""

import json
from typing import Any

import tensorflow as tf

from sana.components.artifacts import reading, writing
from sana.components.encoded_rows import read_classes
from sana.components.examples import read_batches
from sana.components.transform import read_vocabulary
from sana.core.config import Config
from sana.core.earlier_run import require_same_task
from sana.core.run_folder import TRAINABLE_FILE
from sana.corpus.lexicons.word_list import WordList
from sana.models.model_file import AnyModel, read_model, write_model
from sana.models.seq2seq.pair_model import PairModel
from sana.models.text_model import TextModel
from sana.training.checkpoints import read_state
from sana.training.classification.starting_point import starting_model
from sana.training.loop import Epoch
from sana.training.seq2seq.task import starting_pair_model

VECTORS_FILE = "vectors.npz"
GPU_EXPORT = "Format-Serving-GPU"
_HISTORY_FILE = "history.json"
_WORD_LIST_FILE = "word_list.json"


def initial_model(
    config: Config,
    transform_graph: str,
    train_files: list[str],
    base_uri: str | None,
    annotated_uri: str | None = None,
) -> TextModel:
    """The base holds pretrained vectors, or an earlier run's model."""
    vectors = earlier = None
    if base_uri and tf.io.gfile.exists(f"{base_uri}/{VECTORS_FILE}"):
        with reading(f"{base_uri}/{VECTORS_FILE}") as path, path.open("rb") as stream:
            words, arrays = read_state(stream)
        vectors = dict(zip(words, arrays["table"][0], strict=True))
    elif base_uri:
        earlier = _read_earlier(base_uri, config)
    classes, multi_label = read_classes(train_files)
    return starting_model(
        config,
        read_vocabulary(transform_graph),
        classes,
        multi_label=multi_label,
        word_list=read_word_list(annotated_uri) if annotated_uri else None,
        vectors=vectors,
        earlier=earlier,
    )


def initial_pair_model(
    config: Config, transform_graph: str, train_files: list[str], base_uri: str | None, _: str
) -> PairModel:
    batches = ((b["text"], b["label"]) for b in read_batches(train_files, "text", "label"))
    earlier = _read_earlier(base_uri, config) if base_uri else None
    return starting_pair_model(config, read_vocabulary(transform_graph), batches, earlier)


def _read_earlier(uri: str, config: Config) -> Any:
    with reading(f"{uri}/{TRAINABLE_FILE}") as path:
        earlier = read_model(path)
    require_same_task(isinstance(earlier, PairModel), config)
    return earlier


def write_word_list(examples_uri: str, word_list: WordList) -> None:
    """The stock Trainer has no input for a list, so it travels beside the annotated splits."""
    with writing(examples_uri) as folder:
        (folder / _WORD_LIST_FILE).write_text(json.dumps(vars(word_list)))


def read_word_list(examples_uri: str) -> WordList:
    with reading(f"{examples_uri}/{_WORD_LIST_FILE}") as path:
        return WordList.from_json(json.loads(path.read_text()))


def write_trained(uri: str, model: AnyModel, history: list[Epoch], name: str) -> None:
    with writing(uri) as folder:
        write_model(model, folder / TRAINABLE_FILE)
        (folder / _HISTORY_FILE).write_text(json.dumps({"name": name, "epochs": history}))


def read_trained(uri: str) -> tuple[AnyModel, list[Epoch], str]:
    """Returns the model, its epochs, and the name of its training in the run folder."""
    with reading(uri) as folder:
        history = json.loads((folder / _HISTORY_FILE).read_text())
        return read_model(folder / TRAINABLE_FILE), history["epochs"], history["name"]
