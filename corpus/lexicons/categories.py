"""Ties a word list's categories and signs to classes, and finds the classes that only it names."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from sana.core.config import DataSettings
from sana.core.errors import SanaError, nearest, quote, quote_all
from sana.corpus.labels import label_key
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.renaming import Renaming

_SIGN_NAMES = {"-": ("negative", "neg"), "+": ("positive", "pos")}
_OTHER = "other"
_ALIKE = 0.8
_USUAL = DataSettings()


class TooFewClassesError(SanaError):
    """The labels, the given classes and the list name under two classes."""


class Ties(NamedTuple):
    classes: list[str]
    class_of_side: dict[str, str]
    warnings: list[str]


def class_names_in(word_list: WordList) -> list[str]:
    """Returns the names that the list's categories and signs would tie to."""
    is_signed = any(side == "-" for _, (side, _) in word_list.members())
    signs = [name for names in _SIGN_NAMES.values() for name in names]
    return [*word_list.side_names.values(), *word_list.categories(), *signs * is_signed]


def tie_sides(
    labels: Sequence[str],
    word_list: WordList,
    given: Sequence[str],
    has_unlabelled: bool,
    source: str = "The data",
    settings: DataSettings = _USUAL,
) -> Ties:
    """Returns the classes: those of the `labels`, the `given` ones, and any that the list adds.

    The list adds classes only where unlabelled texts can teach them, and none were given.
    """
    by_key = {label_key(name): name for name in reversed([*labels, *given])}
    classes = {*labels, *(name if name in labels else by_key[label_key(name)] for name in given)}
    sides = sorted({*(side for _, (side, _) in word_list.members()), *word_list.descriptions})
    is_signed = "-" in sides  # A plain list has only "+", which then says nothing of sentiment.
    spellings: dict[str, tuple[str, ...]] = {
        side: (side,) for side in sides if side not in _SIGN_NAMES
    }
    spellings |= {sign: _SIGN_NAMES[sign] for sign in sides if is_signed and sign in _SIGN_NAMES}
    renaming = Renaming(settings.renamed)
    spellings = {side: tuple(renaming.names(names)) for side, names in spellings.items()}
    tied = {
        side: by_key[label_key(name)]
        for side, names in spellings.items()
        for name in names
        if label_key(name) in by_key
    }
    may_add, warnings = has_unlabelled and not given and (tied or len(classes) < 2), []
    known = sorted(classes)
    for side in sorted(spellings.keys() - tied.keys()):
        name = renaming.name(word_list.side_names.get(side, spellings[side][0]))
        if may_add:
            classes.add(tied.setdefault(side, name))
            if alike := difflib.get_close_matches(label_key(name), list(by_key), 1, _ALIKE):
                warnings.append(
                    f"The list's category {quote(name)} is a class of its own, beside "
                    f"{quote(by_key[alike[0]])}. If they are one, rename it in the list."
                )
        elif side not in _SIGN_NAMES and known:
            warnings.append(
                f"The list's category {quote(name)} matches no class; the nearest is "
                f"{quote(nearest(name, known))}. Rename it, or add it with --classes. Until then, "
                "only labels can say what its words mean."
            )
    if may_add and len(classes) == 1 and tied:
        classes.add(other := settings.other_class or _OTHER)
        warnings.append(f"Texts of no listed class get {quote(other)}; rename it with --classes.")
    if len(classes) < 2:
        found = f"only one class, {quote_all(classes)}" if classes else "no label in any row"
        raise TooFewClassesError(
            f"{source} has {found}; check --label-column, add rows of another class, or name the "
            "classes of unlabelled texts with --classes or with a word list's categories."
        )
    if loose := next((entry for entry, side in word_list.binding if side not in tied), None):
        raise SanaError(
            f"The entry {quote(loose)} is marked always, but names no class; give it a category, "
            f"one of {quote_all(sorted(classes))}."
        )
    return Ties(sorted(classes), tied, warnings)
