"""The first fit (Eq. 2), before any adaptation. Rows hold `word_ids`, `annotation` and `label`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.files import digest
from sana.models.checkpoints import Checkpoints
from sana.models.classification import Classification
from sana.models.loop import Epoch, TrainingLoop
from sana.models.rows import Rows
from sana.models.text_model import TextModel


def with_salience(rows: Rows, contrast: float, annotation: np.ndarray | None = None) -> Rows:
    """Returns rows for the loop, which takes lambda * A."""
    annotation = rows.per_word["annotation"] if annotation is None else annotation
    salience = (contrast * annotation).astype(np.float32, copy=False)
    return replace(rows, per_word={"word_ids": rows.per_word["word_ids"], "salience": salience})


def inputs_digest(
    module: str, model: TextModel, train: Rows, validation: Rows, config: Config
) -> str:
    """Names a piece of training by everything that decides its result."""
    settings = config.model_dump(exclude={"export": True, "runtime": {"beam_args"}})
    return digest(
        code_digest(module), settings, train.digest(), validation.digest(), *model.weights
    )


def make_loop(
    model: TextModel, train: Rows, config: Config, checkpoints: Path | None
) -> tuple[TrainingLoop, Classification]:
    # With nothing annotated, Eq. 3 would pull attention toward uniform and not leave it free.
    weight = config.supervision.weight if train.per_word["annotation"].any() else 0.0
    task = Classification(model.training_network(config), weight)
    signature = with_salience(train.take(np.arange(1)), 1).signature()
    return TrainingLoop(task, config, signature, Checkpoints(checkpoints)), task


def train_model(
    model: TextModel,
    train: Rows,
    validation: Rows,
    config: Config,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
) -> tuple[TextModel, list[Epoch]]:
    loop, task = make_loop(model, train, config, checkpoints)
    contrast = config.supervision.contrast
    history = loop.fit(
        with_salience(train, contrast),
        with_salience(validation, contrast),
        config.training.epochs,
        on_epoch=on_epoch,
    )
    return model.with_weights(task.model.get_weights()), history


def distil(model: TextModel, splits: list[Rows], config: Config) -> list[np.ndarray]:
    """Annotates rows with a trained model's attention.

    A word with more than an even share gets its share of the text's largest; the rest get 0.
    """
    loop, task = make_loop(model, splits[0], config, None)
    effects = loop.compile(task.word_effects)
    annotations = []
    for rows in splits:
        flat = loop.apply_to_words(effects, with_salience(rows, 1), "Distilling")["attention"]
        for attention in rows.split(flat):
            if len(attention):
                attention[attention * len(attention) < 1] = 0
                attention /= attention.max() or 1
        annotations.append(flat)
    return annotations
