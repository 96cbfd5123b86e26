"""Step 3, `refine`: trains the Keras attention layer and the head together, by Eq. 1-3.

`solve` fits the attention to the list and the head to the labels. Here the labels reach the
attention too.
"""

import functools
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from sana.core import events
from sana.models.layers.equations import direction_from, task_loss
from sana.models.layers.supervised_attention import LinearAttention
from sana.training.frozen.head import head_cost
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.scorer import scorer_penalty
from sana.training.frozen.solution import Head, HeadProblem, Solution
from sana.training.frozen.states import States
from sana.training.lazy_adam import LazyAdam
from sana.training.loop import Epoch, epoch_title, learning_rate, require_finite
from sana.training.rows import Rows

_ADDED_TEXTS = 512  # An epoch has every labelled text, and a fresh sample of this many added ones.


class _Batch(NamedTuple):
    states: tf.Tensor  # (texts, words, features)
    mask: tf.Tensor
    salience: tf.Tensor  # lambda * A
    labels: tf.Tensor  # (texts, classes)
    task_weights: tf.Tensor
    attention_weights: tf.Tensor


class _Fixed(NamedTuple):
    """What every batch of one refining shares."""

    centre: tf.Tensor
    prior: tf.Tensor
    class_weights: tf.Tensor
    penalties: tf.Tensor  # On the scorer, and on the head's distance from the prior.
    learns: tf.Tensor  # 1 or 0 for each weight.


class _Trainer:
    """The layers and their traced step. Its users take turns, and each loads its own weights."""

    def __init__(self, features: int, classes: int, multi_label: bool):
        self._attention = LinearAttention(1)
        self._head = keras.layers.Dense(classes, kernel_initializer="zeros")
        self._attention.build((None, None, features))
        self._head.build((None, features))
        self.weights = [*self._attention.weights, *self._head.weights]
        self.optimizer, self.lock, self._multi_label = LazyAdam(0.0), threading.Lock(), multi_label
        self.optimizer.build(self.weights)
        shapes = [None, None, features], *[[None, None]] * 3, [None], [None]
        batch = _Batch(*map(tf.TensorSpec, shapes))
        fixed = _Fixed(*map(tf.TensorSpec, ([features], [features, classes], [classes], [2], [3])))
        self.step = tf.function(self._step, [batch, fixed], autograph=False)

    def load(self, solution: Solution) -> None:
        self._attention.set_weights([solution.scorer[:, None]])
        self._head.set_weights(list(solution.head))
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))

    def _step(self, batch: _Batch, fixed: _Fixed) -> dict[str, tf.Tensor]:
        scorer, kernel, _ = weights = [weight.value for weight in self.weights]
        with tf.GradientTape() as tape:
            attended = self._attention(batch.states, batch.mask > 0, salience=batch.salience)
            logits = self._head(direction_from(fixed.centre, attended)[0])
            losses, right = task_loss(logits, batch.labels, fixed.class_weights, self._multi_label)
            supervised = batch.attention_weights * attended["loss"]
            sizes = tf.stack([tf.nn.l2_loss(scorer), tf.nn.l2_loss(kernel - fixed.prior)])
            penalty = tf.tensordot(fixed.penalties, sizes, 1)
            total = batch.task_weights * losses + supervised + penalty
            mean = tf.reduce_mean(total)  # Eq. 2
        gradients = tape.gradient(mean, weights)
        self.optimizer.apply([g * fixed.learns[n] for n, g in enumerate(gradients)], self.weights)
        found = {"loss": total, "task_loss": losses, "attention_loss": attended["loss"]}
        return tf.nest.map_structure(tf.reduce_sum, found | {"accuracy": right})


_trainer = functools.lru_cache(maxsize=8)(_Trainer)


def refine(
    solution: Solution, states: States, knowledge: Knowledge, round_number: int = 0, step: int = 0
) -> tuple[Solution, list[Epoch]]:
    """Trains on from a `solve`, and returns the result and each epoch's figures."""
    problem, config = solution.problem, knowledge.config
    assert problem, "Only a solution from `solve` can be refined."
    epochs = config.adaptation.epochs if round_number else config.training.epochs
    total, classes = problem.examples.weights.sum(), len(knowledge.names)
    fixed = _Fixed(
        centre=solution.centre,
        prior=problem.prior,
        class_weights=knowledge.class_weights,
        penalties=[scorer_penalty(knowledge, total), 1 / (head_cost(classes) * max(total, 1))],
        # Batches hold no stand-ins, so the head would unlearn their classes.
        learns=[config.model.attention, *[not problem.has_stand_ins] * 2],
    )
    fixed = _Fixed(*(tf.constant(np.array(part, np.float32)) for part in fixed))
    trainer, history = _trainer(states.features, classes, knowledge.multi_label), []
    with trainer.lock:
        trainer.load(solution)
        for number in range(1, epochs + 1):
            title = epoch_title(round_number, number, epochs)
            seed = config.seed, round_number, number
            sums, texts = dict.fromkeys(("loss", "task_loss", "attention_loss", "accuracy"), 0.0), 0
            for done, batch in _batches(states, knowledge, problem, seed, title):
                rate = learning_rate(config.training, (number - 1 + done) / epochs)
                trainer.optimizer.learning_rate = rate
                for name, value in trainer.step(batch, fixed).items():
                    sums[name] += float(value)
                texts, step = texts + len(batch.labels), step + 1
            train = require_finite({name: v / max(texts, 1) for name, v in sums.items()}, title)
            events.note(f"{title}: loss {train['loss']:.3f}")
            epoch = {"round": round_number, "epoch": number, "step": step}
            history.append(epoch | {"train": train, "validation": {}})
        scorer, kernel, bias = (weight.numpy() for weight in trainer.weights)
    return replace(solution, scorer=scorer[:, 0], head=Head(kernel, bias)), history


def _batches(
    states: States, knowledge: Knowledge, problem: HeadProblem, seed: tuple[int, ...], title: str
) -> Iterator[tuple[float, _Batch]]:
    """Yields an epoch's batches, each with the share of the epoch that is done at its middle."""
    examples, config = problem.examples, knowledge.config
    is_added = np.isin(examples.texts, knowledge.unlabelled)
    added = np.random.default_rng(seed).permutation(np.flatnonzero(is_added))[:_ADDED_TEXTS]
    chosen = np.r_[np.flatnonzero(~is_added), added]
    if not len(chosen):
        return
    texts, labels = examples.texts[chosen], examples.labels[chosen]
    stands_for = is_added.sum() / max(len(added), 1)  # The added texts behind each sampled one.
    weights = examples.weights[chosen] * np.where(is_added[chosen], stands_for, 1)
    salience, lengths = knowledge.contrast * knowledge.trusted_annotation, states.lengths[texts]
    first = states.words.per_word["annotation"][states.places[states.attended(texts)]]
    is_marked = np.add.reduceat(first, lengths.cumsum() - lengths) > 0
    is_marked |= not config.supervision.skip_unlisted_texts
    # Each loss is a mean over the texts that it applies to.
    task_weights = weights / weights.mean()
    attention_weights = knowledge.attention_weight * is_marked / max(is_marked.mean(), 1e-9)

    batches = Rows(lengths, {}, {}).shuffled_batches(config.training.batch_size, seed)
    for number, rows in enumerate(batches):
        words = states.attended(texts[rows])
        mask = np.arange(lengths[rows].max()) < lengths[rows, None]
        vectors = np.zeros((*mask.shape, states.features), np.float32)
        targets = np.zeros(mask.shape, np.float32)
        vectors[mask], targets[mask] = states.vectors(words), salience[states.places[words]]
        parts = vectors, mask, targets, labels[rows], task_weights[rows], attention_weights[rows]
        yield (number + 0.5) / len(batches), _Batch(*(np.asarray(p, np.float32) for p in parts))
        events.progress(title, number + 1, len(batches))
