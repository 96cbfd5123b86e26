"""What some rows' weak labels hold, and which classes they may vote for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sana.core.errors import BadInputError, quote, quote_all
from sana.corpus.labels import UNLABELLED, group_spellings, label_key, names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.limits import MAX_CLASSES
from sana.corpus.reading.row import Row

# Tools write these where a source gave no answer, but each could be a class too.
_NO_ANSWER = {"-1", "abstain", "n/a", "na", "nan", "none", "null", "unknown"}


@dataclass
class VoteTally:
    answered: Counter[str] = field(default_factory=Counter)  # Rows, by source.
    spellings: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)  # Where each spelling is first seen.
    multi_label: bool = False
    unlabelled: int = 0  # Rows that have a vote and no label. Only their votes teach.

    @classmethod
    def of(cls, rows: Iterable[Row], place: str = "Row") -> "VoteTally":
        tally = cls()
        for row in rows:
            tally.add(row, place)
        return tally

    def add(self, row: Row, place: str) -> None:
        """`place` goes before the row's line in a message."""
        votes = row.votes or {}
        self.unlabelled += row.label == UNLABELLED and any(v != UNLABELLED for v in votes.values())
        for source, vote in votes.items():
            self.answered[source] += vote != UNLABELLED
            self.multi_label |= isinstance(vote, tuple)
            for name in names_in(vote):
                self.spellings[name] += 1
                if name not in self.places:
                    self.places[name] = f"{place} {row.line}: {quote(source)}"
                if len(self.places) > MAX_CLASSES:
                    raise BadInputError(
                        f"{self.places[name]} takes the weak labels past the limit of "
                        f"{MAX_CLASSES:,} classes; give columns that hold the names of classes."
                    )

    def __add__(self, other: "VoteTally") -> "VoteTally":
        answered = self.answered.copy()
        answered.update(other.answered)  # Unlike +, it keeps a source that never answered.
        return VoteTally(
            answered,
            self.spellings + other.spellings,
            other.places | self.places,
            self.multi_label or other.multi_label,
            self.unlabelled + other.unlabelled,
        )

    def new_classes(self, classes: Sequence[str], word_list: WordList) -> list[str]:
        """Returns the classes that the votes add. They add none if anything else names two."""
        listed = set(map(label_key, word_list.categories()))
        is_listed = len(listed) > 1 and not listed.isdisjoint(map(label_key, self.spellings))
        known = set(map(label_key, classes))
        if is_listed or len(known) > 1:
            return []
        for name in self.spellings:
            if label_key(name) in _NO_ANSWER - known:
                raise BadInputError(
                    f"{self.places[name]} holds {quote(name)}, which may be a class or no answer; "
                    "leave it blank for no answer, or name all the classes with --classes."
                )
        return sorted(n for n in group_spellings(self.spellings) if label_key(n) not in known)

    def require_one_each(self) -> None:
        """For data whose labels are one a text."""
        if self.multi_label:
            raise BadInputError(
                "The weak labels are several a text, and the labels are one; give --multi-label, "
                "or leave one class in each vote."
            )

    def require_known(self, classes: Sequence[str]) -> None:
        known = set(map(label_key, classes))
        for name in self.spellings:
            if label_key(name) not in known:
                raise BadInputError(
                    f"{self.places[name]} votes for {quote(name)}, and the classes are "
                    f"{quote_all(classes)}; correct it, leave it blank for no answer, or add the "
                    "class with --classes."
                )

    def warnings(self) -> Iterator[str]:
        if silent := [source for source, rows in self.answered.items() if not rows]:
            yield f"No text has a weak label from {quote_all(silent)}."
        if self.answered.total() and not self.unlabelled:
            yield "Every text with a weak label has a true one too, so only those are learned."

    def rare_classes(self, new_classes: Sequence[str]) -> Iterator[str]:
        groups = group_spellings(self.spellings)
        rare = [c for c in new_classes if sum(map(self.spellings.__getitem__, groups[c])) == 1]
        if rare:
            yield (
                f"{self.places[rare[0]]} holds the only vote for {quote(rare[0])}, which becomes a "
                "class. If that is a slip, correct it, and name the classes with --classes."
            )


def needs_pretrained_encoder() -> BadInputError:
    return BadInputError(
        "Weak labels need a pretrained encoder, whose view of the texts shows how far to trust "
        "them; use the default preset or --preset fast where it can be fetched, or drop them."
    )
