"""Where each class lies among the states before any label: by its meaning and its entries."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sana.corpus.lexicons.phrases import folded_phrases
from sana.models.classifier.outline import Outline
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import Hits, States, unit

_HALF_TEXTS = 2  # An entry counts half when this many texts hold it.
_CHUNK_HITS = 50_000
# The cosines to the names at which a list starts to repeat them, and at which it only does that.
_REPEATS_FROM, _REPEATS_AT = 0.4, 0.7
_LEAST_LIST_WEIGHT = 0.15


class Entries(NamedTuple):
    """The list's entries that have a class. One with two classes is here twice."""

    phrases: list[str]
    classes: np.ndarray
    strengths: np.ndarray
    hits: Hits
    vectors: np.ndarray  # (entries, features): the direction of its mean state in the texts.
    texts: np.ndarray  # How many texts that mean is from.

    def votes(self, trust: np.ndarray | float, classes: int) -> np.ndarray:
        """Returns (entries, classes): each entry's weight in its own class's direction."""
        weights = trust * self.strengths * self.texts / (self.texts + _HALF_TEXTS)
        return (np.eye(classes)[self.classes] * weights[:, None]).astype(np.float32)


def list_entries(
    outline: Outline, states: States, texts: np.ndarray, earlier: Solution | None
) -> Entries:
    """Finds the entries, and gives each its mean state in the attended words of `texts`."""
    tied = [
        (e, side) for e, side in outline.word_list.members() if side[0] in outline.class_of_side
    ]
    columns = {side: outline.classes.index(name) for side, name in outline.class_of_side.items()}
    spelled = folded_phrases([entry for entry, _ in tied], outline.splitter)
    strengths: dict[tuple[str, int], float] = {}
    for phrase, (_, (side, strength)) in zip(spelled, tied, strict=True):
        strengths.setdefault((phrase, columns[side]), strength)
    pairs = sorted(pair for pair in strengths if pair[0])
    phrases = [phrase for phrase, _ in pairs]
    hits = states.hits(phrases)

    is_read = np.isin(hits.words, states.places[states.attended(texts)], kind="table")
    words, owners = np.searchsorted(states.places, hits.words[is_read]), hits.phrases[is_read]
    sums = np.zeros((len(pairs), states.features), np.float32)
    if len(words):
        centre = earlier.centre if earlier else states.means[texts].mean(0)
    for start in range(0, len(words), _CHUNK_HITS):
        part = owners[start : start + _CHUNK_HITS]
        cells = np.ones(len(part), np.float32), (part, np.arange(len(part)))
        vectors = states.vectors(words[start : start + _CHUNK_HITS]) - centre
        sums += sparse.csr_matrix(cells, (len(pairs), len(part))) @ vectors
    holders = np.unique(owners * len(states) + hits.texts[is_read]) // len(states)
    return Entries(
        phrases=phrases,
        classes=np.array([column for _, column in pairs], np.int64),
        strengths=np.array([strengths[pair] for pair in pairs], np.float32),
        hits=hits,
        vectors=unit(sums),
        texts=np.bincount(holders, minlength=len(pairs)),
    )


def class_directions(
    names: np.ndarray, sums: np.ndarray, masses: np.ndarray, weight: np.ndarray | float = 1.0
) -> np.ndarray:
    """Adds the list's directions, times `weight`, to the names'.

    `sums` is each class's weighted sum of entry vectors, and `masses` the sum of those weights.
    Both may have a leading axis, for several versions of the list at once.
    """
    listed = sums / np.sqrt(masses.clip(0) + 1)[..., None]
    listed -= listed.mean(-2, keepdims=True)
    # A class with little to go on is not scaled up.
    both = names + weight * listed / np.linalg.norm(listed, axis=-1, keepdims=True).clip(0.5)
    return unit(both - both.mean(-2, keepdims=True))


def list_weight(names: np.ndarray, entries: Entries, breadth: float) -> float:
    """Says how much a list counts, by comparing the classes without it and with it alone.

    A dictionary that points where the names already do adds only its errors. A short list always
    counts in full, since someone chose each word.
    """
    votes = entries.votes(1.0, len(names))
    if not votes.any():
        return 1.0
    alone = class_directions(0 * names, votes.T @ entries.vectors, votes.sum(0))
    cosine = (alone * names).sum(1)[votes.any(0)].mean()
    repeats = np.clip((cosine - _REPEATS_FROM) / (_REPEATS_AT - _REPEATS_FROM), 0, 1)
    return float(1 - (1 - _LEAST_LIST_WEIGHT) * breadth * repeats)
