"""What a person knows at one moment of their work, and the difference between two moments."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from sana.corpus.lexicons.word_list import IGNORE, SIGNS, Entry, WordList


class Mark(NamedTuple):
    """A text's label. One that is neither `drawn` nor `suggested` came with the data."""

    names: tuple[str, ...]
    drawn: bool = False  # Its text was picked at random.
    suggested: bool = False  # Its text was picked in some other way, such as by a search.
    confirmed: bool = False  # It was given twice, so it is not doubted again.


class Listed(NamedTuple):
    """An entry's categories with their weights. Without a category, the sign is the side."""

    sides: tuple[tuple[str, float], ...]
    always: bool = False

    @property
    def ignored(self) -> bool:
        return self.sides[0][0] == IGNORE

    @property
    def categories(self) -> list[str]:
        return [category for category, _ in self.sides if category and not self.ignored]


@dataclass(frozen=True)
class Patch:
    """New values for some keys of a draft's tables. None removes the key."""

    classes: dict[str, str | None] = field(default_factory=dict)
    entries: dict[str, Listed | None] = field(default_factory=dict)
    labels: dict[int, Mark | None] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(vars(self).values())


_TABLES = [table.name for table in fields(Patch)]


@dataclass(frozen=True)
class Draft:
    """It is never changed in place, so any thread may read it."""

    classes: dict[str, str] = field(default_factory=dict)  # Each one's description.
    entries: dict[str, Listed] = field(default_factory=dict)
    labels: dict[int, Mark] = field(default_factory=dict)  # By the text's id.
    settings: dict[str, Any] = field(default_factory=dict)  # Those that name classes.

    def patched(self, patch: Patch) -> "Draft":
        return Draft(*(_updated(getattr(self, name), getattr(patch, name)) for name in _TABLES))

    def patch_to(self, other: "Draft") -> Patch:
        return Patch(*(_changes(getattr(self, name), getattr(other, name)) for name in _TABLES))

    def unknown_classes(self) -> set[str]:
        """Returns the names that labels or settings use, and that are not classes."""
        used = {name for names in {mark.names for mark in self.labels.values()} for name in names}
        used.update(*(table for table in self.settings.values() if isinstance(table, dict)))
        return used - self.classes.keys()

    @cached_property
    def ignored(self) -> list[str]:
        return sorted(phrase for phrase, listed in self.entries.items() if listed.ignored)

    @cached_property
    def list_lines(self) -> list[Entry]:
        return [
            Entry(phrase, category, weight)
            for phrase, listed in sorted(self.entries.items())
            for category, weight in listed.sides
        ]

    @cached_property
    def word_list(self) -> WordList:
        return WordList.of(self.list_lines)


def listed_entries(word_list: WordList, class_of_side: Mapping[str, str]) -> dict[str, Listed]:
    """Takes a list apart, with each side under its class's own name."""

    def side(name: str, strength: float) -> tuple[str, float]:
        if name in SIGNS and name not in class_of_side:
            return "", -strength if name == "-" else strength
        return class_of_side.get(name) or word_list.side_names.get(name, name), strength

    sides: dict[str, list[tuple[str, float]]] = {}
    for phrase, own in word_list.members():
        sides.setdefault(phrase, []).append(side(*own))
    sides = {phrase: [("", weight)] for phrase, weight in word_list.weights.items()} | sides
    sides |= {phrase: [(IGNORE, 1.0)] for phrase in word_list.ignored}
    return {phrase: Listed(tuple(own)) for phrase, own in sides.items()}


def _updated(table: dict, changes: dict) -> dict:
    if not changes:
        return table
    return {key: value for key, value in (table | changes).items() if value is not None}


def _changes(old: dict, new: dict) -> dict:
    if old is new:
        return {}
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return changed | {key: None for key in old if key not in new}
