"""Finds the texts that are like no class, for the class that means "none of these"."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse, special

from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.mixture import ROWS_A_CLASS, centred_on_surest
from sana.training.frozen.states import States, unit

_ANCHORS, _NEIGHBOURS, _TEXTS_A_NEIGHBOUR, _CHUNK_TEXTS = 2000, 10, 20, 4000
_RIVAL_WEIGHT, _SOFTNESS = 0.75, 0.1
_HALF_LABELS = 4  # With this many, a class's labels count as much as half its meaning.
# Likeness is 0 for an unrelated text, and 1 for a class's most typical ones. Among many classes,
# any text is somewhat like one, so the bar rises with the logarithm of their number.
_STRAY_BELOW, _FEW_CLASSES, _RISE = 0.42, 3, 0.085
_DOMINANT_EXCESS = 0.25  # A class dominates with a share this far above an even one.
_PULL = 4.0  # Logits for each unit of likeness.
_LABELS_LOST, _MOST_SHIFT = 0.03, 2.5

_neighbourhoods: WeakKeyDictionary[States, tuple[bytes, np.ndarray]] = WeakKeyDictionary()


class Strays(NamedTuple):
    """How far each unlabelled text should lean toward the `other` class."""

    column: int
    leans: np.ndarray

    def leads(self, logits: np.ndarray) -> np.ndarray:
        """Returns how far `other` is ahead of the best class."""
        return logits[:, self.column] - self._best(logits)

    def ahead_by(self, leads: np.ndarray, logits: np.ndarray) -> np.ndarray:
        logits = logits.copy()
        logits[:, self.column] = self._best(logits) + leads
        return logits

    def size_scales(self, logits: np.ndarray) -> np.ndarray:
        """Scales each class's weight in self-training. `other` may be many topics, or none."""
        scales, strays = np.ones(logits.shape[1]), np.count_nonzero(self.leads(logits) > 0)
        named = len(scales) - 1
        in_classes = named * strays / max(len(logits) - strays, 1)
        scales[self.column] = np.clip(in_classes, 1 / 6, max(named, 3))
        return scales

    def _best(self, logits: np.ndarray) -> np.ndarray:
        return np.delete(logits, self.column, 1).max(1)


def find_strays(states: States, knowledge: Knowledge) -> Strays | None:
    """Compares the unlabelled texts with the classes, and with topics that no class is about."""
    other, pool, texts = knowledge.other, knowledge.unlabelled, knowledge.texts
    if other is None or knowledge.labels[knowledge.labelled, other].sum() >= ROWS_A_CLASS:
        return None  # With that many labels, it is learned like any class.
    smooth = _smoothed(states, texts)
    classes = np.delete(_class_vectors(states, knowledge), other, 0)
    if not classes.any(1).all():  # The texts of a class with no meaning would be strays.
        return None
    topics, yardstick = knowledge.meanings.topics, _yardstick(smooth, classes)
    smooth = smooth + (smooth.mean(0) - smooth[yardstick].mean(0))
    rivals = (smooth @ knowledge.meanings.rivals.T).max(1, keepdims=True, initial=0)
    # A text described as a blend of classes and topics has lost its style, and kept its subject.
    both = np.r_[topics, classes]
    blends = unit(special.softmax(unit(smooth) @ both.T / _SOFTNESS, 1) @ both)
    views = smooth @ classes.T - _RIVAL_WEIGHT * rivals, blends @ classes.T
    scaled = np.mean([_scaled(view, view[yardstick]) for view in views], 0)
    likeness = scaled.max(1)[np.searchsorted(texts, pool)]
    bar = _STRAY_BELOW + _RISE * np.log(max(len(classes) / _FEW_CLASSES, 1))
    return Strays(other, (_PULL * (bar - likeness)).astype(np.float32))


def other_shift(judged_logits: np.ndarray, knowledge: Knowledge) -> float:
    """Returns what to add to the logit of an `other` class that has no label.

    It should begin where the labelled texts end. What it found among unlabelled texts, it keeps.
    """
    other = knowledge.other
    if other is None or knowledge.multi_label or knowledge.labels[:, other].any():
        return 0.0
    leads = judged_logits[:, other] - np.delete(judged_logits, other, 1).max(1)
    edge = np.quantile(leads, 1 - _LABELS_LOST, method="weibull")  # Few rows give their highest.
    keeps = len(knowledge.unlabelled) or knowledge.earlier
    return float(np.clip(-edge - 0.01, 0 if keeps else None, _MOST_SHIFT))


def _class_vectors(states: States, knowledge: Knowledge) -> np.ndarray:
    """Adds each class's entries and labelled texts to its meaning."""
    entries, labels = knowledge.entries, knowledge.labels[knowledge.labelled]
    votes = entries.votes(knowledge.trust, labels.shape[1])
    listed = unit(votes.T @ entries.vectors) * votes.sum(0).clip(0, 1)[:, None]
    means = unit(labels.T @ _directions(states, knowledge.texts, knowledge.labelled))
    sizes = labels.sum(0)[:, None]
    vectors = knowledge.meanings.classes + listed + means * sizes / (sizes + _HALF_LABELS)
    if knowledge.earlier:
        vectors += unit(knowledge.earlier.head.kernel.T)
    return unit(vectors).astype(np.float32)


def _yardstick(smooth: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Marks the texts that likeness is measured against: all, but only some of a dominant class.

    Against itself, such a class looks ordinary, and its less typical texts would be strays.
    """
    kept = np.ones(len(smooth), bool)
    if len(classes) == 1:
        return kept
    answers = centred_on_surest(smooth @ unit(classes - classes.mean(0)).T).argmax(1)
    common = np.flatnonzero(answers == np.bincount(answers).argmax())
    if len(common) / len(smooth) > 1 / len(classes) + _DOMINANT_EXCESS:
        room = max((len(smooth) - len(common)) // (len(classes) - 1), ROWS_A_CLASS)
        kept[np.random.default_rng(0).permutation(common)[room:]] = False
    return kept


def _scaled(scores: np.ndarray, yardstick: np.ndarray) -> np.ndarray:
    """Puts each class's lower quartile in `yardstick` at 0, and its best texts there at 1."""
    best = max(len(yardstick) // (4 * (scores.shape[1] + 1)), min(5, len(yardstick)))
    low, high = np.quantile(yardstick, 0.25, 0), np.sort(yardstick, 0)[-best:].mean(0)
    return (scores - low) / (high - low).clip(1e-6)


def _smoothed(states: States, texts: np.ndarray) -> np.ndarray:
    """Returns the mean of each text's neighbours' neighbours: its subject, without its details."""
    key, found = _neighbourhoods.get(states, (b"", np.zeros(0)))
    if key == texts.tobytes():
        return found
    points = _directions(states, texts, texts)
    anchors = np.linspace(0, len(texts) - 1, min(len(texts), _ANCHORS)).astype(int)
    count = int(np.clip(len(anchors) // _TEXTS_A_NEIGHBOUR, 1, _NEIGHBOURS))
    nearest = [
        np.argpartition(part @ -points[anchors].T, count - 1, 1)[:, :count].ravel()
        for part in np.array_split(points, 1 + len(points) // _CHUNK_TEXTS)
    ]
    cells = np.full(len(texts) * count, 1 / count, np.float32), np.concatenate(nearest)
    means = sparse.csr_matrix(
        (*cells, np.arange(len(texts) + 1) * count), (len(texts), len(anchors))
    )
    found = means @ (means[anchors] @ points[anchors])
    _neighbourhoods[states] = texts.tobytes(), found
    return found


def _directions(states: States, pool: np.ndarray, texts: np.ndarray) -> np.ndarray:
    means = states.means
    return unit(means[texts] - means[pool].mean(0)) * (states.lengths[texts, None] > 0)
