"""The attention path's first fit (Eq. 2), on rows from `RowsBuilder`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.files import digest
from sana.models.model_file import AnyModel
from sana.models.text_model import TextModel
from sana.models.word_inputs import WordInputs
from sana.training.checkpoints import Checkpoints
from sana.training.classification.objective import Classification
from sana.training.classification.text_rows import class_weights
from sana.training.devices import training_network
from sana.training.loop import Epoch, TrainingLoop
from sana.training.rows import Rows


def loop_rows(model: TextModel, rows: Rows, contrast: float = 1.0) -> Rows:
    """Returns rows for the loop, which takes the model's ids and lambda * A."""
    spellings = (tf.constant(rows.tables[name], tf.string) for name in ("folded", "typed"))
    inputs = replace(
        rows,
        per_word={"word_ids": rows.per_word["word"]},
        tables={"word_ids": WordInputs(model).ids(*spellings).numpy()},
        limit=model.settings.attended_words,
    )
    annotation = rows.per_word["annotation"]
    return inputs.with_words(
        salience=annotation if contrast == 1 else np.float32(contrast) * annotation
    )


def inputs_digest(
    module: str, model: AnyModel, train: Rows, validation: Rows, config: Config
) -> str:
    """Names a piece of training by everything that decides its result."""
    settings = config.model_dump(exclude={"export": True, "runtime": {"beam_args"}})
    parts = [part.digest() for part in (model, train, validation)]
    return digest(code_digest(module), settings, *parts)


def make_loop(
    model: TextModel, train: Rows, config: Config, checkpoints: Path | None = None
) -> tuple[TrainingLoop, Classification]:
    """`train` comes from `loop_rows`."""
    # With nothing annotated, Eq. 3 would pull attention toward uniform and not leave it free.
    weight = config.supervision.weight if train.per_word["salience"].any() else 0.0
    task = Classification(
        training_network(model.network, config),
        class_weights(train, model.classes, config),
        weight,
        config.supervision.skip_unlisted_texts,
    )
    return TrainingLoop(task, config, train.signature(), Checkpoints(checkpoints)), task


def train_model(
    model: TextModel,
    train: Rows,
    validation: Rows,
    config: Config,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
) -> tuple[TextModel, list[Epoch]]:
    train, validation = (
        loop_rows(model, rows, config.supervision.contrast) for rows in (train, validation)
    )
    loop, task = make_loop(model, train, config, checkpoints)
    history = loop.fit(train, validation, config.training.epochs, on_epoch=on_epoch)
    return model.with_weights(task.model.get_weights()), history


def distil(model: TextModel, splits: list[Rows], config: Config) -> list[np.ndarray]:
    """Annotates rows with a trained model's attention.

    A word with more than an even share gets its share of the text's largest; the rest get 0.
    """
    splits = [loop_rows(model, rows) for rows in splits]
    loop, task = make_loop(model, splits[0], config)
    effects = loop.compile(task.word_effects)
    annotations = []
    for rows in splits:
        flat = loop.apply_to_words(effects, rows, "Distilling")["attention"]
        for attention in rows.split(flat):
            if len(attention):
                attention[attention * len(attention[: rows.limit]) < 1] = 0
                attention /= attention.max() or 1
        annotations.append(flat)
    return annotations
