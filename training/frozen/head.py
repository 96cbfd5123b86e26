"""The head: logistic regression on pooled states, drawn toward the classes' directions."""

import numpy as np

from sana.training.classification.calibration import Truth
from sana.training.frozen.directions import class_directions
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.minimum import minimum
from sana.training.frozen.solution import Head
from sana.training.frozen.states import unit

_PRIOR_SCALE = 5.0  # Before any label, a class's logit is this times its cosine to the text.
_SURE_DEVIATIONS = 2.0
_CLASS_DISTANCE = 0.08  # How far a class's texts typically lie along its direction.
# For each class that needs them. They are easier to tell apart than real texts, so they weigh more.
_STAND_INS, _STAND_IN_WEIGHT = 200, 3
_TOPIC_DISTANCE, _OTHER_WEIGHT = 0.3, 0.7  # The same two, for the `other` class.


def head_cost(classes: int) -> float:
    """Returns logistic regression's C. More classes need larger logits."""
    return 2 * classes**0.5


def head_prior(knowledge: Knowledge, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Returns the kernel that the head has before any label: (features, classes)."""
    entries, names = knowledge.entries, knowledge.names
    votes = entries.votes(knowledge.trust, len(names))
    sums = votes.T @ entries.vectors
    prior = _PRIOR_SCALE * class_directions(names, sums, votes.sum(0), knowledge.list_weight).T
    if knowledge.earlier:
        kernel = knowledge.earlier.head.kernel
        return np.where(kernel.any(0), kernel, prior)
    if len(knowledge.unlabelled) or entries.texts.any() or not labels.any(0).all():
        return prior
    # With no list, class names are trusted only if the labels agree with them.
    return prior * agreement(inputs @ prior, labels)


def agreement(logits: np.ndarray, labels: np.ndarray) -> float:
    """Returns 0 for logits that fit the labels as chance would, and 1 for a clearly better fit."""
    centred = logits - logits.mean(1, keepdims=True)
    deviation = np.sqrt(labels.sum(1) @ np.square(centred).mean(1))
    return float(np.clip(centred[labels].sum() / max(deviation, 1e-9) / _SURE_DEVIATIONS, 0, 1))


def solve_head(
    inputs: np.ndarray,
    truth: Truth,
    weights: np.ndarray,
    prior: np.ndarray,
    start: Head | None = None,
    steps: int = 60,
) -> Head:
    """Returns the head with the least weighted log loss plus squared distance from `prior`."""
    classes, weights = prior.shape[1], weights.astype(np.float32)
    cost, origin = head_cost(classes), np.r_[prior, np.zeros((1, classes), np.float32)]
    # The last row is the bias. In these units the loss is about as steep in it as in the kernel.
    steepness = np.r_[np.full(len(prior), weights.sum() / len(prior)), weights.sum()]
    units = (steepness / classes + 1 / cost)[:, None].astype(np.float32) ** -0.5

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(origin.shape).astype(np.float32) * units
        head = origin + change
        losses, slopes = truth.loss(inputs @ head[:-1] + head[-1])
        slopes = (weights[:, None] * slopes).astype(np.float32)
        gradient = np.r_[inputs.T @ slopes, slopes.sum(0, keepdims=True)] + change / cost
        loss = np.sum(weights * losses, dtype=float) + np.sum(change**2, dtype=float) / cost / 2
        return loss, (gradient * units).ravel().astype(float)

    first = np.r_[start.kernel, start.bias[None]] if start else origin
    scaled = ((first - origin) / units).ravel()
    found = minimum(objective, scaled, maxiter=steps, ftol=1e-5, maxcor=5)
    head = origin + found.reshape(origin.shape).astype(np.float32) * units
    return Head(head[:-1], head[-1])


def stand_ins(
    inputs: np.ndarray, labels: np.ndarray, prior: np.ndarray, knowledge: Knowledge
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Makes up inputs, labels and weights for classes that have a direction but no text.

    Without them, the other classes' labels would teach the head never to give such a class. Each is
    a labelled text, moved from the mean of its own class to where the missing class should lie.
    The `other` class lies at the topics that are part of no class.
    """
    sizes, places = labels.sum(0), _CLASS_DISTANCE * unit(prior.T)
    is_other = np.arange(len(sizes)) == knowledge.other
    missing = np.flatnonzero((sizes == 0) & (prior.any(0) | is_other))
    if knowledge.multi_label or not (len(missing) and sizes.any()):
        return inputs[:0], labels[:0], np.zeros(0)
    means = (labels.T @ inputs) / sizes.clip(1)[:, None]
    # What the labelled classes have in common, which one class alone cannot show.
    shared = (means - places)[sizes > 0].mean(0) if np.count_nonzero(sizes) > 1 else 0
    chosen = np.linspace(0, len(inputs) - 1, min(len(inputs), _STAND_INS)).astype(int)
    spread = inputs[chosen] - means[labels[chosen].argmax(1)]
    made = places[missing, None] + spread + shared  # (missing, texts, features)
    if is_other[missing].any():
        meanings = knowledge.meanings
        topics = meanings.rivals - meanings.classes[~is_other].mean(0)
        made[is_other[missing]] = unit(spread + _TOPIC_DISTANCE * np.resize(topics, spread.shape))
    weights = np.where(is_other, _OTHER_WEIGHT, _STAND_IN_WEIGHT) * sizes[sizes > 0].mean()
    columns = missing.repeat(len(chosen))
    return (
        made.reshape(-1, len(prior)).astype(np.float32),
        columns[:, None] == np.arange(len(sizes)),
        weights[columns] / len(chosen),
    )
