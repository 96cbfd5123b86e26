"""What a person knows at one moment of their work, and the difference between two moments."""

from collections.abc import Iterable, Mapping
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


class Side(NamedTuple):
    """What an entry speaks for. Without a category, that is the weight's sign."""

    category: str
    weight: float = 1.0
    always: bool = False


class Listed(NamedTuple):
    sides: tuple[Side, ...]
    rank: int = 0  # Its place in the list. Of two binding entries, the first decides.

    @property
    def ignored(self) -> bool:
        return self.sides[0].category == IGNORE

    @property
    def always(self) -> bool:
        return any(side.always for side in self.sides)

    @property
    def categories(self) -> list[str]:
        return [side.category for side in self.sides if side.category and not self.ignored]


@dataclass(frozen=True)
class Patch:
    """New values for some keys of a draft's tables. None removes the key."""

    classes: dict[str, str | None] = field(default_factory=dict)
    entries: dict[str, Listed | None] = field(default_factory=dict)
    labels: dict[int, Mark | None] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    renamed: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def joined(cls, patches: Iterable["Patch"]) -> "Patch":
        """Returns one patch that does what these do in turn."""
        whole = cls()
        for patch in patches:
            for name, table in vars(whole).items():
                table.update(getattr(patch, name))
        return whole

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
    renamed: dict[str, str] = field(default_factory=dict)  # Each former name, with today's.

    def joined(self, other: "Draft") -> "Draft":
        return Draft(*(getattr(self, name) | getattr(other, name) for name in _TABLES))

    def patched(self, patch: Patch) -> "Draft":
        return Draft(*(_updated(getattr(self, name), getattr(patch, name)) for name in _TABLES))

    def patch_to(self, other: "Draft") -> Patch:
        return Patch(*(_changes(getattr(self, name), getattr(other, name)) for name in _TABLES))

    def unknown_classes(self) -> set[str]:
        """Returns the names that labels or settings use, and that are not classes."""
        used = {name for names in {mark.names for mark in self.labels.values()} for name in names}
        used.update(*(table for table in self.settings.values() if isinstance(table, dict)))
        return used - self.classes.keys()

    def successor(self, name: str, renamed_then: Mapping[str, str]) -> str | None:
        """Returns today's class for one of another draft, which had made these renames."""
        formers = [old for old, new in renamed_then.items() if new == name]
        ways = (way for old in [name, *formers] for way in (old, self.renamed.get(old)))
        return next((way for way in ways if way in self.classes), None)

    @property
    def next_rank(self) -> int:
        return max((listed.rank for listed in self.entries.values()), default=-1) + 1

    @cached_property
    def phrases(self) -> list[str]:
        return sorted(self.entries, key=lambda phrase: (self.entries[phrase].rank, phrase))

    @cached_property
    def hiding(self) -> list[Entry]:
        """The lines that decide which words the encoder reads. A binding one is never hidden."""
        ignored = [line for line in self.list_lines if line.category == IGNORE]
        binding = [line._replace(category="") for line in self.list_lines if line.always]
        return ignored and ignored + binding

    @cached_property
    def list_lines(self) -> list[Entry]:
        return [Entry(text, *side) for text in self.phrases for side in self.entries[text].sides]

    @cached_property
    def word_list(self) -> WordList:
        return WordList.of(self.list_lines)


def listed_entries(word_list: WordList, class_of_side: Mapping[str, str]) -> dict[str, Listed]:
    """Takes a list apart, with each side under its class's own name."""

    binding, sides = set(word_list.binding), dict[str, list[Side]]()
    for phrase, (side, strength) in word_list.members():
        name = class_of_side.get(side) or word_list.side_names.get(side, side)
        if side in SIGNS and side not in class_of_side:
            name, strength = "", -strength if side == "-" else strength
        sides.setdefault(phrase, []).append(Side(name, strength, (phrase, side) in binding))
    sides = {phrase: [Side("", weight)] for phrase, weight in word_list.weights.items()} | sides
    sides |= {phrase: [Side(IGNORE)] for phrase in word_list.ignored}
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
