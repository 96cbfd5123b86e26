"""The one training loop. It knows a model only by its loss."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.config import Config, TrainingSettings
from sana.core.errors import SanaError
from sana.core.state import State
from sana.training.checkpoints import Checkpoints
from sana.training.devices import compile_forward, replica_share, strategy_named
from sana.training.lazy_adam import LazyAdam
from sana.training.plan import Fold, Plan, rank
from sana.training.rows import Batch, Rows

_WARM_UP = 0.1
Metrics = dict[str, float]
Weights = list[np.ndarray]  # A model's trainable ones.
Epoch = dict[str, Any]  # round, epoch, step, and Metrics under train and validation.


class Objective(Protocol):
    """A model with its loss."""

    model: keras.Model
    pretrained_weights: list[keras.Variable]  # These take the pretrained learning rate.

    def measure(self, batch: Batch, dropout_seed: tf.Tensor | None = None) -> Batch:
        """Returns, for each row, the `loss` to minimise, `task_loss`, `attention_loss` and
        `accuracy`. A `weighted_accuracy` takes the last one's place in choosing an epoch."""


class TrainingLoop:
    """Trains `objective.model`, which was built in the scope of the configured strategy."""

    def __init__(
        self, objective: Objective, config: Config, signature: dict, checkpoints: Checkpoints
    ):
        self.objective, self.config, self.checkpoints = objective, config, checkpoints
        self.strategy = strategy_named(config.runtime.strategy)
        rate, pretrained = config.training.learning_rate, set(map(id, objective.pretrained_weights))
        slower = config.training.pretrained_learning_rate / rate
        scales = [
            slower if id(w) in pretrained else 1.0 for w in objective.model.trainable_variables
        ]
        with self.strategy.scope():
            self._optimizer = self._adam = LazyAdam(rate, scales if pretrained else ())
            if config.runtime.mixed_precision:
                self._optimizer = keras.optimizers.LossScaleOptimizer(self._optimizer)
            self._optimizer.build(objective.model.trainable_variables)
        self._fresh_optimizer = _values(self._optimizer.variables)
        self.signature = signature
        self.train_step = tf.function(
            self._train_step, [signature, tf.TensorSpec([2], tf.int64)], autograph=False
        )
        self._measure = self.compile(objective.measure)

    def compile(self, function: Callable[[Batch], Batch]) -> Callable[[Batch], Batch]:
        return compile_forward(self.strategy, function, self.signature)

    def weights(self) -> Weights:
        return _values(self.objective.model.trainable_variables)

    def load(self, weights: Weights) -> None:
        _assign(self.objective.model.trainable_variables, weights)

    def fit(
        self,
        folds: Sequence[Fold],
        weights: Sequence[Weights],
        plan: Plan,
        round_number: int = 0,
        first_step: int = 0,
        on_epoch: Callable[[Epoch], None] = lambda _: None,
    ) -> tuple[list[Epoch], list[Weights]]:
        """Trains each fold from its `weights` with a fresh optimizer, an epoch at a time.

        Their judged rows together choose one epoch. Returns every epoch, and that one's weights.
        """
        settings, name = self.config.training, f"round-{round_number}"
        epochs = self.config.adaptation.epochs if round_number else settings.epochs
        history: list[Epoch] = []
        # Each fold's weights, and then its optimizer's.
        states, size = [[*found, *self._fresh_optimizer] for found in weights], len(weights[0])
        best = list(weights)
        if saved := self.checkpoints.load(name, self.strategy):
            history, states = saved.facts, [list(saved.arrays[str(n)]) for n in range(len(folds))]
            best = [list(saved.arrays.get(f"best-{n}", s[:size])) for n, s in enumerate(states)]
            events.note(f"Resuming {_title(round_number).lower()} after epoch {len(history)}.")
        for epoch in history:
            on_epoch(epoch)

        variables = [*self.objective.model.trainable_variables, *self._optimizer.variables]
        steps = len(folds[-1].train.shuffled_batches(settings.batch_size, (0,)))
        while len(history) < epochs and not self._has_stalled(history, plan):
            number, judged = len(history) + 1, []
            title = epoch_title(round_number, number, epochs)
            seed, stretch = (self.config.seed, round_number, number), (number - 1, epochs)
            for index, fold in enumerate(folds):
                _assign(variables, states[index])
                training = self.train_epoch(fold.train, seed, title, stretch)
                states[index] = _values(variables)
                judged += (
                    [self.apply_to_rows(self._measure, fold.judged)] if len(fold.judged) else []
                )
            epoch = {"round": round_number, "epoch": number, "step": first_step + number * steps}
            history.append(epoch | {"train": training, "validation": _means(judged, title)})
            arrays = {str(index): state for index, state in enumerate(states)}
            if plan.best(history) is history[-1]:
                best = [state[:size] for state in states]
            else:
                arrays |= {f"best-{index}": found for index, found in enumerate(best)}
            self.checkpoints.save(name, State(history, arrays))
            events.note(f"{title}: {_summary(history[-1])}")
            on_epoch(history[-1])
        return history, best

    def train_epoch(
        self, rows: Rows, seed: tuple[int, ...], title: str, stretch: tuple[int, int] = (0, 1)
    ) -> Metrics:
        """`stretch` gives the epochs done and planned, which place this one in the schedule."""
        settings = self.config.training
        batches = rows.shuffled_batches(settings.batch_size, seed)
        dropout_seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
        totals: Metrics = {}
        for step, batch in enumerate(rows.padded(batches, self.strategy.num_replicas_in_sync)):
            if settings.schedule != "constant":
                done = (stretch[0] + (step + 0.5) / len(batches)) / stretch[1]
                self._adam.learning_rate = learning_rate(settings, done)
            sums = self.train_step(batch, np.array([dropout_seed, step]))
            totals = {
                name: totals.get(name, 0.0) + float(value.numpy()) for name, value in sums.items()
            }
            require_finite(totals, title)
            events.progress(title, step + 1, len(batches))
        return {name: total / sum(map(len, batches)) for name, total in totals.items()}

    def apply(
        self, function: Callable[[Batch], Batch], rows: Rows
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Runs a compiled function over `rows`, yielding row indices and their outputs."""
        batches = rows.sorted_batches(2 * self.config.training.batch_size)
        dataset = rows.padded(batches, self.strategy.num_replicas_in_sync)
        for indices, batch in zip(batches, dataset, strict=True):
            yield indices, {name: v.numpy()[: len(indices)] for name, v in function(batch).items()}

    def apply_to_rows(
        self, function: Callable[[Batch], Batch], rows: Rows
    ) -> dict[str, np.ndarray]:
        """Like `apply` for outputs of a fixed width, which it puts in the rows' order."""
        indices, parts = zip(*self.apply(function, rows), strict=True)
        order = np.argsort(np.concatenate(indices))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}

    def apply_to_words(
        self, function: Callable[[Batch], Batch], rows: Rows, title: str
    ) -> dict[str, np.ndarray]:
        """Like `apply` for (batch, words) outputs, which it lays out like `rows.per_word`."""
        flat: dict[str, np.ndarray] = {}
        starts, done = rows.starts, 0
        for indices, outputs in self.apply(function, rows):
            for name, values in outputs.items():
                if name not in flat:
                    flat[name] = np.zeros(rows.lengths.sum(), values.dtype)
                offsets = np.arange(values.shape[1])
                mask = offsets < rows.lengths[indices, None]
                flat[name][(starts[indices, None] + offsets)[mask]] = values[mask]
            done += len(indices)
            if title:
                events.progress(title, done, len(rows))
        return flat

    def _has_stalled(self, history: list[Epoch], plan: Plan) -> bool:
        """Says whether neither accuracy nor loss has set a record for `patience` epochs."""
        if not history or not plan.has_reliable_accuracy:
            return False
        most_accurate = np.argmax([rank(epoch["validation"])[0] for epoch in history])
        least_loss = np.argmin([epoch["validation"]["task_loss"] for epoch in history])
        return (
            len(history) - 1 - int(max(most_accurate, least_loss)) >= self.config.training.patience
        )

    def _train_step(self, batch: Batch, seed: tf.Tensor) -> Batch:
        def on_replica(whole: Batch, seed: tf.Tensor) -> Batch:
            share = replica_share(whole)
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            seed += tf.stack([tf.cast(replica, tf.int64), 0])
            with tf.GradientTape() as tape:
                values = self.objective.measure(share, seed)
                sums = {name: tf.reduce_sum(v * share["weight"]) for name, v in values.items()}
                loss = self._optimizer.scale_loss(sums["loss"] / tf.reduce_sum(whole["weight"]))
            variables = self.objective.model.trainable_variables
            self._optimizer.apply(tape.gradient(loss, [v.value for v in variables]), variables)
            return sums

        sums = self.strategy.run(on_replica, args=(batch, seed))
        return {name: self.strategy.reduce("SUM", value, None) for name, value in sums.items()}


def _means(parts: list[dict[str, np.ndarray]], title: str) -> Metrics:
    if not parts:
        return {}
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return require_finite({name: float(v.mean(dtype=float)) for name, v in joined.items()}, title)


def _summary(epoch: Epoch) -> str:
    loss, judged = f"loss {epoch['train']['loss']:.3f}", epoch["validation"]
    return f"{loss}, validation accuracy {judged['accuracy']:.1%}" if judged else loss


def _assign(variables: list, values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


def learning_rate(settings: TrainingSettings, done: float) -> float:
    """Returns the rate when this share of a fit is `done`."""
    rise_and_fall = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
    return settings.learning_rate * (rise_and_fall if settings.schedule == "linear" else 1)


def epoch_title(round_number: int, epoch: int, epochs: int) -> str:
    return f"{_title(round_number)}, epoch {epoch} of {epochs}"


def _values(variables: list) -> list[np.ndarray]:
    return [variable.numpy() for variable in variables]


def _title(round_number: int) -> str:
    return f"Round {round_number}" if round_number else "Training"


def require_finite(metrics: Metrics, title: str) -> Metrics:
    if not math.isfinite(metrics["loss"]):
        raise SanaError(
            f"{title}: the loss is not finite, so training stopped; lower "
            "training.learning_rate or supervision.contrast, or check the vectors."
        )
    return metrics
