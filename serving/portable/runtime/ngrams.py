"""The n-gram path. It is the twin of ngram_features.py and ngram_path.py in models/classifier."""

from typing import NamedTuple

import numpy as np

from sana.models.classifier.ngram_keys import (
    BEFORE_PREVIOUS,
    HASHES,
    PREFIXES,
    PREVIOUS,
    SLOT_BITS,
    SPANS,
)
from sana.serving.portable.runtime.fingerprints import span_fingerprints
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.segments import (
    KeySet,
    byte_offsets,
    firsts,
    reduced,
    sizes,
    weighted_sums,
)
from sana.serving.portable.runtime.spellings import Words

_WORD, _PAIR, _TRIPLE, _FIRST_PREFIX = range(4)  # The slots.
_ID_BITS = 32


class Features(NamedTuple):
    """A cell is a text's number and a feature's, in one integer."""

    slots: list[tuple[int, np.ndarray, np.ndarray]]  # Each one's number, last words and cells.
    cells: np.ndarray  # Distinct and sorted.
    counts: np.ndarray
    values: np.ndarray
    lengths: np.ndarray  # (texts,): how many of the `cells` each has.


class Ngrams:
    def __init__(self, parts: Parts):
        self._keys = KeySet(parts.array("ngrams.keys"))
        self._rarity, self._kernel = parts.array("ngrams.rarity"), parts.array("ngrams.kernel")

    def features(self, words: Words) -> Features:
        rows, (word, own, *prefixes) = words.rows, words.column(self._hash_and_ids).T
        found = []
        for slot, ids in [(_WORD, own), *enumerate(prefixes, _FIRST_PREFIX)]:
            places = np.flatnonzero(ids >= 0)
            found.append((slot, places, ids[places]))
        pair = word[1:] + PREVIOUS * word[:-1]
        for slot, keys in (_PAIR, pair), (_TRIPLE, pair[1:] + BEFORE_PREVIOUS * word[:-2]):
            starts, ids = self._keys.find(keys * SLOT_BITS + slot)
            places = starts + SPANS[slot] - 1
            in_one_text = rows[starts] == rows[places]
            found.append((slot, places[in_one_text], ids[in_one_text]))
        slots = [(slot, places, rows[places] << _ID_BITS | ids) for slot, places, ids in found]
        cells, counts = np.unique(np.concatenate([s[-1] for s in slots]), return_counts=True)
        lengths = np.bincount(cells >> _ID_BITS, minlength=len(words.lengths))
        values = (1 + np.log(counts, dtype=np.float32)) * self._rarity.take(_ids(cells))
        values /= np.sqrt(reduced(np.add, values * values, lengths)).repeat(lengths)
        return Features(slots, cells, counts, values, lengths)

    def logits(self, features: Features) -> np.ndarray:
        return weighted_sums(self._kernel, _ids(features.cells), features.values, features.lengths)

    def add_evidence(self, features: Features, columns: np.ndarray, evidence: np.ndarray) -> None:
        """Adds each word's part in its `columns`. An n-gram's words get equal parts."""
        each = features.values / features.counts.astype(np.float32)
        for slot, places, cells in features.slots:
            shares = each[features.cells.searchsorted(cells)] / SPANS[slot]
            scores = self._kernel[_ids(cells)[:, None], columns[places]] * shares[:, None]
            for back in range(SPANS[slot]):
                evidence[places - back] += scores

    def _hash_and_ids(self, typed: list[str], folded: list[str]) -> np.ndarray:
        """Returns each word's hash, and the feature of the word and of each prefix, or -1."""
        data, letters = "".join(folded).encode(), sizes(folded)
        bounds, first_letters = byte_offsets(data), firsts(letters)

        def hashes(size: np.ndarray) -> np.ndarray:
            starts = bounds[first_letters]
            return span_fingerprints(data, starts, bounds[first_letters + size] - starts) % HASHES

        columns = [word := hashes(letters), self._keys.ids(word * SLOT_BITS + _WORD)]
        for slot, size in enumerate(PREFIXES, _FIRST_PREFIX):
            ids = self._keys.ids(hashes(np.minimum(letters, size)) * SLOT_BITS + slot)
            columns.append(np.where(letters >= size, ids, -1))
        return np.stack(columns, 1)


def _ids(cells: np.ndarray) -> np.ndarray:
    return cells & 2**_ID_BITS - 1
