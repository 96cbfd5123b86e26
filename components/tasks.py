"""What the training steps do differently for each task."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sana.components.encoded_rows import read_pair_rows, read_rows
from sana.components.examples import read_batches, with_features
from sana.components.model_artifact import initial_model, initial_pair_model
from sana.core.config import Config
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.models.adaptation import WordListRounds
from sana.models.text_model import TextModel
from sana.models.training import train_model
from sana.training.rounds import Rounds
from sana.training.rows import Rows
from sana.training.seq2seq.task import GlossaryRounds, train_pair_model


class TaskParts(NamedTuple):
    initial_model: Callable[..., Any]
    read_rows: Callable[..., tuple[Rows, np.ndarray]]
    train: Callable[..., tuple]
    rounds: Callable[..., Rounds]
    # Takes the files, the model, the rows with their last annotation, and each record's place.
    adapted_records: Callable[..., Iterator[bytes]]


def parts_for(config: Config) -> TaskParts:
    if config.has_pairs:
        return TaskParts(
            initial_pair_model, read_pair_rows, train_pair_model, GlossaryRounds, _adapted_pairs
        )
    return TaskParts(initial_model, read_rows, train_model, WordListRounds, _adapted_texts)


def _adapted_texts(
    files: list[str], model: TextModel, rows: Rows, places: np.ndarray
) -> Iterator[bytes]:
    """Training rows lack the ignored words, which get 0."""
    annotations = map(rows.split(rows.per_word["annotation"]).__getitem__, places)
    ignored = IgnoredWords(model.word_list.ignored)
    for batch in read_batches(files, "words"):
        words, records = batch["words"], batch["record"].numpy()
        flat = np.zeros(len(words.values), np.float32)
        flat[ignored.kept(words).numpy()] = np.concatenate([next(annotations) for _ in records])
        yield from with_features(batch, adapted_annotation=words.with_values(flat))


def _adapted_pairs(files: list[str], _: object, rows: Rows, places: np.ndarray) -> Iterator[bytes]:
    annotations, numbers = (rows.split(rows.per_word[name]) for name in ("annotation", "word"))
    remaining = iter(places)
    for batch in read_batches(files, "target_words"):
        words = batch["target_words"]
        flat = np.zeros(len(words.values), np.float32)
        for start, place in zip(words.row_starts().numpy(), remaining, strict=False):
            marked = annotations[place] > 0
            flat[start + numbers[place][marked]] = annotations[place][marked]
        yield from with_features(batch, adapted_annotation=words.with_values(flat))
