"""Teaches the head from weak labels, as far as each source has earned trust.

It follows self-training, whose answers owe nothing to the votes and so can judge them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from sana.training.classification.text_rows import Examples
from sana.training.classification.vote_rows import WeakLabels
from sana.training.frozen.head import solve_head
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.mixture import ROWS_A_CLASS, Mixture
from sana.training.frozen.self_training import SelfTrained
from sana.training.frozen.source_trust import Judgement, Predictor, fair_samples, judge_sources

_RIDGE = 2.0
_LEAST_MARGIN = 0.1  # A text is left out if its likeliest two classes are closer than this.

Inputs = Callable[[np.ndarray], np.ndarray]  # What the head reads for some texts.


class _Guesses(NamedTuple):
    """What the votes and the texts together say of the unlabelled texts."""

    labels: np.ndarray
    margins: np.ndarray  # From 0 to 1: how sure each guess is.
    backing: np.ndarray  # From 0 to 1: how far the votes alone support it.
    shares: np.ndarray
    trust: np.ndarray  # By source.


def teach(
    trained: SelfTrained, given: Examples, inputs: Inputs, prior: np.ndarray, knowledge: Knowledge
) -> tuple[SelfTrained, np.ndarray]:
    """Returns the head that the votes teach, and each source's trust.

    A text weighs as little as in self-training, or up to as much as a label where votes back it.
    """
    pool, has_meaning = knowledge.unlabelled, prior.any() or given.labels.any()
    guessed = _guess(trained.logits * has_meaning, given, inputs, knowledge)
    if not (guessed.trust.any() and guessed.backing.any()):
        return trained, guessed.trust
    added = trained.examples.take(slice(len(given.texts), None))
    class_sizes = np.maximum(added.weights @ added.labels, ROWS_A_CLASS)
    if knowledge.multi_label:
        least = np.full(len(pool), class_sizes.sum() / len(pool)).clip(0, 1)
    else:
        least = guessed.labels @ (class_sizes / guessed.labels.sum(0).clip(1)).clip(0, 1)
    weights = guessed.margins * (least + (1 - least) * guessed.backing) * knowledge.weights[pool]
    taught = Examples(pool, guessed.labels, weights).take(guessed.margins > _LEAST_MARGIN)
    examples = Examples(*map(np.concatenate, zip(given, taught, strict=True)))
    truth = knowledge.truth(examples.labels)
    head = solve_head(inputs(examples.texts), truth, examples.weights, prior, trained.head)
    mixture = None if knowledge.multi_label else Mixture(trained.logits, guessed.shares, False)
    return SelfTrained(head, examples, mixture, trained.logits), guessed.trust


def trust_by_labels(given: Examples, inputs: Inputs, knowledge: Knowledge) -> np.ndarray:
    """Judges the sources where every text has a true label, so that they have nothing to teach."""
    return _guess(np.zeros((0, len(knowledge.classes))), given, inputs, knowledge).trust


def _guess(logits: np.ndarray, given: Examples, inputs: Inputs, knowledge: Knowledge) -> _Guesses:
    """Reads no label but those `given`, so a fold learns nothing from its judged ones."""
    weak, pool = knowledge.weak_labels, knowledge.unlabelled
    assert weak, "There are no weak labels."
    if (weak.votes[given.texts] < 0).all() and len(pool):  # The sources were never shown them.
        given = given.take(slice(0))
    texts = np.r_[pool, given.texts]
    logits = np.r_[logits, np.tile(logits.sum(0) / max(len(pool), 1), (len(given.texts), 1))]
    labels = np.r_[np.zeros((len(pool), logits.shape[1]), bool), given.labels]
    weak, from_others = weak._replace(votes=weak.votes[texts]), _from_others(inputs(texts))
    # A rule answers the texts that hold its words, which are no fair sample of a class.
    answered = weak.votes >= 0
    fair = (answered * fair_samples(answered, from_others)).max(1)[: len(pool)]
    coverage = np.sum(answered[: len(pool)].any(1)) / max(len(pool), 1)
    guess = _guess_several if knowledge.multi_label else _guess_one
    guessed = guess(weak, labels, logits, from_others, len(pool))
    return guessed._replace(backing=np.maximum(coverage, fair) * guessed.backing)


def _guess_one(
    weak: WeakLabels, labels: np.ndarray, logits: np.ndarray, from_others: Predictor, count: int
) -> _Guesses:
    """The first `count` texts are unlabelled."""
    votes = np.r_[weak.answers.argmax(1), labels.shape[1]][weak.votes]
    return _guesses(judge_sources(votes, labels, logits, from_others), count)


def _guess_several(
    weak: WeakLabels, labels: np.ndarray, logits: np.ndarray, from_others: Predictor, count: int
) -> _Guesses:
    """Takes each class as a question of its own, to which a vote is no or yes."""
    is_labelled, parts, yeses = np.arange(len(labels)) >= count, [], []
    for answers, label, logit in zip(weak.answers.T, labels.T, logits.T, strict=True):
        votes = np.r_[answers, 2][weak.votes]
        truth = np.c_[~label, label] & is_labelled[:, None]
        guessed = _guesses(
            judge_sources(votes, truth, np.c_[-logit, logit] / 2, from_others), count
        )
        if not guessed.trust.any():  # No source knows this class, so the model's answers stand.
            is_given = (logit > 0)[:count]
            guessed = guessed._replace(labels=np.c_[~is_given, is_given], margins=np.ones(count))
        parts.append(guessed)
        yeses.append((votes == 1).sum(0) + 1e-9)
    given, margins, backing, shares, trust = map(np.array, zip(*parts, strict=True))
    # A text is backed as far as its classes are. One with none needs votes against them all.
    counted = given[..., 1] | ~given[..., 1].any(0)
    backing = (backing * counted).sum(0) / counted.sum(0)
    trust = np.average(trust, 0, yeses)
    return _Guesses(given[..., 1].T, margins.min(0), backing, shares[:, 1], trust)


def _guesses(judged: Judgement, count: int) -> _Guesses:
    belief, evidence = judged.belief[:count], judged.evidence[:count]
    labels = belief.argmax(1)[:, None] == np.arange(belief.shape[1])
    lead = evidence[labels] - np.where(labels, -np.inf, evidence).max(1)
    return _Guesses(
        labels=labels,
        margins=belief[labels] - np.where(labels, 0, belief).max(1),
        backing=(2 * special.expit(lead) - 1).clip(0) ** 2,
        shares=(belief.sum(0) + 1) / (count + belief.shape[1]),
        trust=judged.trust,
    )


def _from_others(inputs: np.ndarray) -> Predictor:
    """Predicts each text by a ridge regression on all the others, which has a closed form."""
    inputs = inputs - inputs.mean(0)
    factor = linalg.cholesky(inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1]), lower=True)
    whitened = linalg.solve_triangular(factor, inputs.T, lower=True).T.astype(np.float32)
    leverage = np.square(whitened).sum(1, keepdims=True)

    def logits(belief: np.ndarray) -> np.ndarray:
        targets = (belief - belief.mean(0)).astype(np.float32)
        left_out = (whitened @ (whitened.T @ targets) - leverage * targets) / (1 - leverage)
        return 2 * np.sqrt(2 + belief.shape[1]) * left_out  # About the size of logits.

    return logits
