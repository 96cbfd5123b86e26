"""An encoder-decoder's starting point, first fit and rounds."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.config import SHAPE_SETTINGS, Config
from sana.core.earlier_run import require_same_kind
from sana.core.errors import count
from sana.corpus.pieces import learn_pieces, spell
from sana.corpus.words import split_words
from sana.models.seq2seq.pair_model import PairModel
from sana.training.checkpoints import Checkpoints
from sana.training.devices import training_network
from sana.training.loop import Epoch, TrainingLoop, kept_epoch
from sana.training.rounds import Round, Rounds
from sana.training.rows import Rows
from sana.training.rules import Verdict, changed_word_rule
from sana.training.seq2seq.teacher_forcing import TeacherForcing

_ENOUGH_STEPS = 1000
# At the full learning rate, a round undoes the first fit's annealing and validation accuracy falls.
_ROUND_RATE = 0.2


def starting_pair_model(
    config: Config,
    words: list[str],
    batches: Iterable[tuple[tf.Tensor, tf.Tensor]],
    earlier: PairModel | None = None,
) -> PairModel:
    """Learns pieces from batches of sources and targets, or keeps an earlier model's."""
    limit = config.read_words
    if earlier:
        require_same_kind(earlier.settings.encoder, False, False, config, False)
        shape = earlier.settings.model_dump(include=SHAPE_SETTINGS)
        known = list(dict.fromkeys([*earlier.words, *words]))
        settings = config.model.model_copy(update=shape)
        return replace(earlier, settings=settings, max_words=limit, words=known)
    source, target = Counter[str](), Counter[str]()
    for batch in batches:
        for counts, texts in zip((source, target), batch, strict=True):
            counts.update(map(bytes.decode, spell(split_words(texts).first(limit)).numpy()))
    pieces, written = learn_pieces(source, target, config.words)
    model = PairModel(
        settings=config.model, max_words=limit, words=words, pieces=pieces, written=written
    )
    keras.utils.set_random_seed(config.seed)
    return model.with_weights(model.network().get_weights())


def train_pair_model(
    model: PairModel,
    train: Rows,
    validation: Rows,
    config: Config,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
) -> tuple[PairModel, list[Epoch]]:
    if cut := int(train.per_row["cut"].sum()):
        events.warn(
            f"{count(cut, 'training pair')} ran past {model.max_words} words or {model.max_pieces} "
            "subwords, and lost the rest; split them, or raise words.max_words."
        )
    steps = config.training.epochs * math.ceil(len(train) / config.training.batch_size)
    if steps < _ENOUGH_STEPS and not model.longest_target:
        events.warn(
            f"Training takes only {count(steps, 'step')}, and a new encoder-decoder usually needs "
            f"{_ENOUGH_STEPS:,} or more; raise training.epochs, or add pairs."
        )
    loop, task = _make_loop(model, train, config, checkpoints)
    history = loop.fit(train, validation, config.training.epochs, on_epoch=on_epoch)
    longest = max(model.longest_target, int(train.per_row["target_length"].max()))
    return replace(model, weights=task.model.get_weights(), longest_target=longest), history


class GlossaryRounds(Rounds[PairModel]):
    def __init__(
        self,
        model: PairModel,
        train: Rows,
        validation: Rows,
        config: Config,
        checkpoints: Path | None = None,
    ):
        rate = _ROUND_RATE * config.training.learning_rate
        gentler = config.training.model_copy(update={"learning_rate": rate})
        config = config.model_copy(update={"training": gentler})
        loop, task = _make_loop(model, train, config, checkpoints)
        super().__init__(model, loop, train.per_word["annotation"], validation)
        self._train, self._changes = train, loop.compile(task.changes)

    def test(self, previous: Verdict, title: str) -> Verdict:
        changed = self.loop.apply_to_words(self._changes, self._train, title)["changed"]
        return changed_word_rule(previous, changed > 0, self._train, self.config.adaptation)

    def training_rows(self, verdict: Verdict) -> Rows:
        return self._train.with_words(annotation=verdict.annotation)

    def complete(self, verdict: Verdict, epochs: list[Epoch]) -> tuple[PairModel, Round]:
        metrics = kept_epoch(epochs, len(self.validation_inputs))["validation"]
        return self.model.with_weights(self.loop.task.model.get_weights()), {"validation": metrics}


def _make_loop(
    model: PairModel, train: Rows, config: Config, checkpoints: Path | None
) -> tuple[TrainingLoop, TeacherForcing]:
    usual_length = float(np.mean(train.per_row["target_length"]))
    task = TeacherForcing(training_network(model.network, config), config.supervision, usual_length)
    return TrainingLoop(task, config, train.signature(), Checkpoints(checkpoints)), task
