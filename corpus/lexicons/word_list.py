"""A word list: its entries, the side that each speaks for, and the words to ignore."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

from sana.core.errors import BadInputError, count, quote
from sana.core.migrations import upgrade_word_list
from sana.corpus.lexicons.patterns import as_plain, is_expression, parse_pattern

IGNORE, ALWAYS = "ignore", "always"
MAX_EXPRESSIONS = 500  # Each is a pass over every text.
SIGNS = ("+", "-")
Side = tuple[str, float]  # A sign or a category in lower case, and the entry's strength there.


class Entry(NamedTuple):
    """What one line of a list says. Without a category, the weight's sign is the side."""

    text: str
    category: str = ""
    weight: float = 1.0
    always: bool = False  # It decides the answer.


@dataclass(frozen=True)
class WordList:
    """Entries are kept as typed, patterns included.

    A side is a sign or a category: entries that speak for the same thing. A side that is
    named like a class speaks for that class.
    """

    weights: dict[str, float] = field(default_factory=dict)  # The annotation, in (0, 1].
    sides: dict[str, Side] = field(default_factory=dict)  # Each entry's strongest.
    ignored: list[str] = field(default_factory=list)
    side_names: dict[str, str] = field(default_factory=dict, compare=False)  # As first typed.
    other_sides: dict[str, list[Side]] = field(default_factory=dict)
    # In a format-1 model, `ignored` has no wildcards, and a hyphen is not a space.
    literal: bool = False
    # Each `always` entry with its side, in the list's order. They are in `weights` too.
    binding: list[tuple[str, str]] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)  # By side.

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "WordList":
        """Leaves out entries that weigh 0. Weights over 1 scale the whole list down."""
        entries = [entry for entry in entries if entry.weight]
        _check_patterns([*dict.fromkeys(entry.text for entry in entries)])
        ignored = dict.fromkeys(e.text for e in entries if e.category.casefold() == IGNORE)
        for text, category, _, always in entries:
            if always and text in ignored and category.casefold() != IGNORE:
                raise BadInputError(f"The entry {quote(text)} is both always and ignore; keep one.")
        entries = [entry for entry in entries if entry.text not in ignored]
        scale = max([1.0, *(abs(entry.weight) for entry in entries)])
        found: dict[str, dict[str, float]] = {}
        binding = []
        for text, category, weight, always in entries:
            side, own = category.casefold() or sign_side(weight)[0], found.setdefault(text, {})
            own[side] = max(own.get(side, 0), abs(weight) / scale)
            binding += [(text, side)] * always
        ranked = {text: sorted(own.items(), key=lambda s: -s[1]) for text, own in found.items()}
        others = {text: [s for s in own[1:] if s[0] not in SIGNS] for text, own in ranked.items()}
        return cls(
            {text: own[0][1] for text, own in ranked.items()},
            {text: own[0] for text, own in ranked.items()},
            list(ignored),
            {e.category.casefold(): e.category for e in entries[::-1] if e.category},
            {text: own for text, own in others.items() if own},
            binding=list(dict.fromkeys(binding)),
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "WordList":
        fields = upgrade_word_list(fields, as_plain)
        sides = {entry: tuple(side) for entry, side in fields["sides"].items()}
        others = {e: list(map(tuple, own)) for e, own in fields.get("other_sides", {}).items()}
        changed: dict[str, Any] = {"sides": sides, "other_sides": others}
        changed["binding"] = list(map(tuple, fields["binding"]))
        return cls(**fields | changed)

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(upgrade_word_list(fields, as_plain))

    def described(self, lines: Mapping[str, str]) -> "WordList":
        """Takes a description for some categories, by their names as typed."""
        names = {name.casefold(): name for name in lines} | self.side_names
        descriptions = {name.casefold(): line for name, line in lines.items()}
        return replace(self, side_names=names, descriptions=descriptions)

    def renamed(self, new_name: Callable[[str], str]) -> "WordList":
        """Passes each category, as typed, through `new_name`. Two may become one."""
        typed = {side: side for _, (side, _) in self.members()}
        typed |= {side: side for side in (*self.descriptions, *dict(self.binding).values())}
        names = {s: new_name(n) for s, n in (typed | self.side_names).items() if s not in SIGNS}

        def moved(side: str) -> str:
            return names.get(side, side).casefold()

        strengths: dict[str, dict[str, float]] = {}
        for entry, (side, strength) in self.members():
            own = strengths.setdefault(entry, {})
            own[moved(side)] = max(own.get(moved(side), 0), strength)
        lines: dict[str, list[str]] = {}
        for side, line in self.descriptions.items():
            lines.setdefault(moved(side), []).append(line)
        sides = {entry: list(own.items()) for entry, own in strengths.items()}
        return replace(
            self,
            sides={entry: own[0] for entry, own in sides.items()},
            other_sides={entry: own[1:] for entry, own in sides.items() if own[1:]},
            side_names={name.casefold(): name for name in names.values()},
            binding=list(dict.fromkeys((entry, moved(side)) for entry, side in self.binding)),
            descriptions={side: "; ".join(own) for side, own in lines.items()},
        )

    def members(self) -> list[tuple[str, Side]]:
        """Returns each entry with each of its sides."""
        return [
            (entry, side)
            for entry, first in self.sides.items()
            for side in (first, *self.other_sides.get(entry, ()))
        ]

    def categories(self) -> dict[str, int]:
        """Returns how many entries each category has, under its name as typed."""
        sizes = Counter(side for _, (side, _) in self.members() if side not in SIGNS)
        return {self.side_names.get(side, side): sizes[side] for side in sorted(sizes)}


def _check_patterns(entries: list[str]) -> None:
    if (expressions := sum(map(is_expression, entries))) > MAX_EXPRESSIONS:
        raise BadInputError(
            f"The list has {count(expressions, 'expression')}, and the limit is "
            f"{MAX_EXPRESSIONS}; join some with |, or list their words."
        )
    for entry in entries:
        parse_pattern(entry)


def sign_side(value: float) -> Side:
    return "-" if value < 0 else "+", abs(value)


def word_list_of(entries: Mapping | Sequence[Mapping]) -> WordList:
    """Takes `{class: [words]}`, `{word: weight}` or records. A record may stand for a word, too."""
    if not isinstance(entries, Mapping):
        return WordList.of(_entry_of(record, "") for record in entries)
    found = []
    for key, value in entries.items():
        if isinstance(key, str) and isinstance(value, Real) and math.isfinite(value):
            found.append(Entry(key, weight=float(value)))
            continue
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        words = list(value) if is_list else []
        if not is_list or not all(isinstance(word, str | Mapping) for word in words):
            raise BadInputError(
                f"The lexicon has {quote(value)} for {quote(key)}; give a list of words for a "
                "class, or a number for a word."
            )
        if isinstance(value, Mapping) and "word" in value and ALWAYS in value:
            words = [value]
        found += [_entry_of({"word": w} if isinstance(w, str) else w, str(key)) for w in words]
    return WordList.of(found)


def _entry_of(record: object, category: str) -> Entry:
    """None and NaN, as a DataFrame's records have for a blank, leave a field out."""
    given = record.items() if isinstance(record, Mapping) else ()
    fields: dict[str, Any] = {"category": category, "weight": 1.0, ALWAYS: False}
    fields |= {name: value for name, value in given if value is not None and value == value}
    text, weight, always = fields.pop("word", None), fields["weight"], fields[ALWAYS]
    is_weight = isinstance(weight, Real) and math.isfinite(weight)
    if not (isinstance(text, str) and is_weight and always in (True, False) and len(fields) == 3):
        raise BadInputError(
            f'The lexicon has {quote(record, 100)}; give a record a "word", and any of "category", '
            'a number as "weight", and True or False as "always".'
        )
    return Entry(text, str(fields["category"]), float(weight), bool(always))
