"""Finds the class names behind the labels 0, 1, 2, which scikit-learn's wrappers pass for `y`."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sana.core.errors import BadInputError, quote_all
from sana.corpus.label_coding import LabelCoding
from sana.corpus.labels import UNLABELLED, Label, label_key, names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.renaming import Renaming
from sana.corpus.splits import text_key

_SAMPLE_TEXTS, _SAMPLE_WORDS, _SIGNIFICANCE = 5000, 400, 0.01


@dataclass(frozen=True)
class NamedNumbers(LabelCoding):
    """Answers with numbers, for a model whose classes have names."""

    class_names: list[str]

    @property
    def names(self) -> list[str]:
        return self.class_names

    def renamed(self, renaming: Renaming) -> "NamedNumbers":
        if len(names := renaming.names(self.class_names)) < len(self.class_names):
            raise BadInputError("Classes that y numbers cannot be merged; give y as names.")
        return replace(self, class_names=names)

    def named(self, labels: Sequence[Label]) -> list[Label]:
        name_of = dict(zip(map(str, self.classes), self.class_names, strict=True))
        groups = [sorted(name_of.get(number, number) for number in names_in(x)) for x in labels]
        pairs = zip(labels, groups, strict=True)
        return [tuple(names) if isinstance(x, tuple) else "".join(names) for x, names in pairs]


def is_numbered(labels: Sequence[Label], coding: LabelCoding) -> bool:
    """Says whether the labels are what a label encoder or a binarizer gives."""
    is_whole = coding.classes.dtype.kind in "iu" and coding.form != "lists"
    counts_up = is_whole and coding.classes.tolist() == list(range(len(coding.classes)))
    return counts_up and len(coding.classes) > 1 and UNLABELLED not in labels


def names_behind(
    size: int, given: Sequence[Any], word_list: WordList, rows: list[tuple[str, Label]]
) -> list[str] | None:
    """Returns the name of each number below `size`, or None if the numbers are the classes."""
    numbers = {str(number) for number in range(size)}
    names = [str(name) for name in given] or list(word_list.categories())
    others = set(names) - numbers
    if given and not isinstance(given[0], str):
        are_classes = not others or len(names) != size  # Such `classes` add to those of `y`.
    else:
        is_shifted = any(name.lstrip("-").isdigit() for name in others)
        are_classes = numbers <= set(names) or (others < set(names) and not is_shifted)
    if are_classes or not names:
        return None
    if len(names) == size:
        # A wrapper numbers the classes in sorted order, and a person in the order of `classes`.
        if given and isinstance(given[0], str) and names == sorted(names):
            return names
        if found := _shown_by_the_list(names, word_list, rows):
            return found
    raise BadInputError(
        f"y holds the numbers 0 to {size - 1}, as scikit-learn's wrappers pass it, and nothing "
        f"shows which of them {quote_all(names)} stand for. Give `classes` the names of all {size} "
        "classes, as text in sorted order, if that is how they are numbered. If the numbers are "
        f"your own, give y as names, or give classes=range({size}) to keep them."
    )


def _shown_by_the_list(
    names: list[str], word_list: WordList, rows: list[tuple[str, Label]]
) -> list[str] | None:
    """Returns the order of `names` under which listed words go with their labels, beyond luck."""
    from scipy.optimize import linear_sum_assignment
    from scipy.stats import hypergeom

    from sana.corpus.lexicons.matching import LexiconMatcher
    from sana.corpus.lexicons.spans import Located
    from sana.corpus.words import split_texts

    texts, labels = zip(
        *heapq.nsmallest(_SAMPLE_TEXTS, rows, lambda row: text_key(row[0])), strict=True
    )
    words, members = Located.of(split_texts(texts, _SAMPLE_WORDS)), word_list.members()
    hits = np.zeros((len(names), len(names)), int)  # Texts, by listed class and by number.
    for row, name in zip(hits, names, strict=True):
        entries = {e: 1.0 for e, (side, _) in members if label_key(side) == label_key(name)}
        if not entries:
            return None
        is_listed = LexiconMatcher(entries, limit=_SAMPLE_WORDS).annotate(words) > 0
        for text in np.unique(words.rows.numpy()[is_listed]):
            row[[int(number) for number in names_in(labels[text])]] += 1
    order = linear_sum_assignment(np.log1p(hits).T, maximize=True)[1]
    hits = hits[order]
    # For each pair of classes, Fisher's exact test against the two being exchanged.
    own, other = hits.diagonal()[:, None], hits.diagonal()[None]
    luck = hypergeom.sf(own - 1, own + other + hits + hits.T, own + hits, own + hits.T)
    is_certain = (luck < _SIGNIFICANCE) | np.eye(len(names), dtype=bool)
    return [names[index] for index in order] if is_certain.all() else None
