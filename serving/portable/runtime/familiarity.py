"""Says which texts are unfamiliar. It is the twin of models/classifier/familiarity.py."""

import numpy as np

from sana.models.classifier.ngram_keys import HASHES
from sana.serving.portable.runtime.attention import Attended
from sana.serving.portable.runtime.characters import compiled
from sana.serving.portable.runtime.fingerprints import fingerprints
from sana.serving.portable.runtime.parts import Parts
from sana.serving.portable.runtime.segments import KeySet, weighted_sums
from sana.serving.portable.runtime.spellings import Words

_KNOWN, _UNKNOWN, _MARK = range(3)  # A mark is an unknown word with no letter.


class Familiarity:
    def __init__(self, parts: Parts):
        self._facts, self._groups = parts.facts["familiarity"], parts.array("familiar.groups")
        self._known = KeySet(parts.array("familiar.words"))

    def unfamiliar(self, words: Words, attended: Attended) -> np.ndarray:
        kinds, texts = words.column(self._kinds), len(words.lengths)
        counts = np.bincount(3 * words.rows + kinds, minlength=3 * texts).astype(np.float32)
        known, unknown, _ = counts.reshape(texts, 3).T
        found = unknown > np.float32(self._facts["most_unknown"]) * (known + unknown + 1)
        if len(self._groups):
            ones = np.ones(len(attended.ids), np.float32)
            sums = weighted_sums(attended.table, attended.ids, ones, attended.words.lengths)
            cosines = (sums @ self._groups.T).max(1) / np.linalg.norm(sums, axis=1).clip(1e-6)
            is_long = words.lengths >= self._facts["fewest_words"]
            found |= (cosines < self._facts["least_cosine"]) & is_long
        return found

    def _kinds(self, typed: list[str], folded: list[str]) -> np.ndarray:
        is_known = self._known.ids(fingerprints(list(map(str.encode, folded))) % HASHES) >= 0
        has_letter = list(map(bool, map(compiled(self._facts["letter"]).search, folded)))
        return np.where(is_known, _KNOWN, np.where(has_letter, _UNKNOWN, _MARK))
