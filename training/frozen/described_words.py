"""Finds the descriptions' words in the texts, whose states say what they mean there."""

import numpy as np
from scipy import sparse

from sana.corpus.words import folded_words
from sana.models.classifier.outline import Outline
from sana.training.frozen.meanings import Meanings
from sana.training.frozen.states import States, unit

_SHORTEST_BYTES, _STEM = 3, 5  # Words with the same first five letters count as one.
_COMMON = 0.1  # A word in a larger share of the texts says little about a class.
_HALF_TEXTS, _MOST_WORDS = 2, 100_000
_WEIGHT = 0.5  # Beside the names and the whole descriptions.


def with_described_words(
    meanings: Meanings, outline: Outline, states: States, texts: np.ndarray
) -> Meanings:
    """Adds each class's described words to its contrast. Classes share a word that both use."""
    lines = {
        outline.classes.index(name): line
        for name, line in outline.descriptions.items()
        if name != outline.other_class
    }
    if not (lines and len(texts)):
        return meanings
    stems = [
        {word[:_STEM] for word in words if word.isalpha() and len(word.encode()) >= _SHORTEST_BYTES}
        for words in folded_words(list(lines.values()), outline.splitter)
    ]
    every = sorted(set().union(*stems))
    uses = np.array([[stem in own for stem in every] for own in stems], bool)
    sums = (uses / uses.sum(0)) @ _stem_vectors(every, states, texts)
    is_found, contrasts = sums.any(1), meanings.contrasts.copy()
    if is_found.any():
        middle = sums[is_found].mean(0) if is_found.sum() > 1 else 0
        columns = np.array(list(lines))[is_found]
        contrasts[columns] = unit(contrasts[columns] + _WEIGHT * unit(sums[is_found] - middle))
    named = len(outline.classes) - bool(outline.other_class)
    return meanings._replace(contrasts=contrasts, described=len(lines) / named)


def _stem_vectors(stems: list[str], states: States, texts: np.ndarray) -> np.ndarray:
    """Returns the direction of each stem's mean state, shorter where few texts hold it."""
    numbers, rows = {stem: number for number, stem in enumerate(stems)}, states.words
    spellings = (word.decode(errors="replace") for word in rows.tables["folded"])
    of_spelling = np.array([numbers.get(word[:_STEM], -1) for word in spellings], int)
    words = states.attended(texts)
    found = of_spelling[rows.per_word["word"][states.places[words]]]
    words, found = words[found >= 0], found[found >= 0]
    pairs = np.unique(found * len(states) + rows.rows_of(states.places[words]))
    holders = np.bincount(pairs // len(states), minlength=len(stems))
    kept = np.flatnonzero(holders[found] < _COMMON * len(texts))[:_MOST_WORDS]
    centre = states.means[texts].mean(0)
    cells = np.ones(len(kept), np.float32), (found[kept], np.arange(len(kept)))
    sums = sparse.csr_matrix(cells, (len(stems), len(kept))) @ (
        states.vectors(words[kept]) - centre
    )
    return unit(sums) * (holders / (holders + _HALF_TEXTS))[:, None]
