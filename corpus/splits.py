"""Decides which texts a model is judged on. Duplicates stay together, in any order of rows."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from itertools import cycle
from typing import NamedTuple

from sana.core.config import DataSettings
from sana.core.errors import count
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.reading.row import Row

# Under this many judged rows, their accuracy is too noisy to choose by.
MIN_RELIABLE_ROWS = 100
_MIN_ROWS_A_CLASS = 10
# For a quick model: the most texts that are all judged, and the most whose share is held out.
_MAX_FOLDED_TEXTS, _MAX_SHARED_TEXTS = 2500, 20_000
KeysByClass = Mapping[str, set[int]]


class Folds(NamedTuple):
    """The fold of each judged text. One fold is held out for good; several are cross-validated."""

    of_key: dict[int, int]
    hard: int = 0  # How many texts are not judged because `suggest` chose them.

    @property
    def size(self) -> int:
        return len(set(self.of_key.values()))

    def describe(self) -> str:
        hard = f"; {count(self.hard, 'suggested text')} not judged, being the hard ones"
        return self._judging() + hard * bool(self.hard)

    def _judging(self) -> str:
        if not self.of_key:
            kind = "randomly drawn" if self.hard else "labelled"
            return (
                f"nothing can be measured, since that takes two {kind} texts in each of two "
                "classes, so every row is learned and no accuracy is given"
            )
        texts = count(len(self.of_key), "text")
        if self.size == 1:
            return f"{texts} held out for validation"
        return f"{texts} judged by {self.size}-fold cross-validation, and every row learned"


def text_key(text: str) -> int:
    """A 64-bit hash that ignores case, spacing and Unicode composition."""
    folded = unicodedata.normalize("NFC", text).casefold().replace("\xa0", " ")
    words = folded.encode("utf-8", "replace").split()
    return int.from_bytes(hashlib.sha256(b" ".join(words)).digest()[:8], "big")


def keys_by_class(rows: Iterable[tuple[int, Label]]) -> dict[str, set[int]]:
    """Groups text keys by class. Those to which no class applies are under ""."""
    grouped = defaultdict(set)
    for key, label in rows:
        for name in names_in(label) or ("",) * (label != UNLABELLED):
            grouped[name].add(key)
    return grouped


def hard_keys(rows: Iterable[Row]) -> set[int]:
    """Returns the keys of the labelled texts that were suggested, and not also drawn at random."""
    marked = [row for row in rows if (row.suggested or row.drawn) and row.label != UNLABELLED]
    return {text_key(r.text) for r in marked} - {text_key(r.text) for r in marked if r.drawn}


def assign_folds(
    classes: KeysByClass,
    settings: DataSettings,
    seen: Set[int] = frozenset(),
    is_quick: bool = False,
    hard: Set[int] = frozenset(),
) -> Folds:
    """Holds out a share of the texts, or cross-validates where that share is too few to judge by.

    The `seen` texts, which an earlier model trained on, are never judged. Nor are the `hard` ones,
    which would understate the model. A model that `is_quick` to fit, once its texts are encoded, is
    cross-validated on more texts and holds out fewer.
    """
    if not classes:
        return Folds({})
    seen, texts = seen | hard, len(set().union(*classes.values()) - hard)
    if is_quick and texts > _MAX_SHARED_TEXTS:
        share = settings.validation_share * _MAX_SHARED_TEXTS / texts
        settings = settings.model_copy(update={"validation_share": share})
    held = held_out_keys(classes, settings) - seen
    is_enough = len(held) >= max(MIN_RELIABLE_ROWS, _MIN_ROWS_A_CLASS * len(classes))
    if settings.folds == 1 or (is_enough and not (is_quick and texts <= _MAX_FOLDED_TEXTS)):
        folds = dict.fromkeys(held, 0)
    else:
        folds = _stratified(classes, settings, seen)
    # One class alone cannot tell a model from a constant answer.
    judged_classes = sum(not keys.isdisjoint(folds) for keys in classes.values())
    is_telling = judged_classes >= (1 if classes.keys() == {""} else 2)
    return Folds(folds if is_telling else {}, len(hard))


def held_out_keys(classes: KeysByClass, settings: DataSettings) -> set[int]:
    """Chooses by each text alone, so rows keep their side as data is added.

    Every class keeps a training text.
    """

    def position(key: int) -> float:
        return _position(key, settings)

    groups = [classes[name] for name in sorted(classes)]
    held = {key for keys in groups for key in keys if position(key) < settings.validation_share}

    def keep_training_texts() -> None:
        for keys in groups:
            if keys and keys <= held:
                held.remove(max(keys, key=position))

    keep_training_texts()
    if sum(not held.isdisjoint(keys) for keys in groups) < 2:
        held |= {min(keys, key=position) for keys in groups if len(keys) > 1}
        keep_training_texts()
    return held


def _stratified(classes: KeysByClass, settings: DataSettings, seen: Set[int]) -> dict[int, int]:
    """Deals each class's texts to the folds in turn, rarest class first."""
    # Without its only text, a class could not be learned.
    unfit = {key for keys in classes.values() if len(keys) == 1 for key in keys} | seen
    groups = sorted((classes[name] - unfit for name in sorted(classes)), key=len)
    turns, folds = cycle(range(min(settings.folds, len(groups[-1])))), dict[int, int]()
    for keys in groups if len(groups[-1]) > 1 else ():
        for key in sorted(keys - folds.keys(), key=lambda key: _position(key, settings)):
            folds[key] = next(turns)
    return folds


def _position(key: int, settings: DataSettings) -> float:
    salted = hashlib.sha256(f"{settings.split_seed}:{key}".encode()).digest()
    return int.from_bytes(salted[:8], "big") / 2**64
