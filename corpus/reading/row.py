"""One text with its label, and whatever else is known of it."""

from typing import Any, NamedTuple

import numpy as np

from sana.corpus.labels import Label, label_from_json

Spans = list[tuple[int, int]]
Marks = dict[str, np.ndarray]  # A value for each word, such as its `annotation`.
Votes = dict[str, Label]  # Each weak source's answer, or UNLABELLED where it gave none.
_EXTRAS = ("weight", "votes", "drawn", "suggested")


class Row(NamedTuple):
    line: int
    text: str
    label: Label = ""
    id: str | None = None
    rationale: Spans | None = None
    marks: Marks | None = None
    record: bytes | None = None  # The `tf.Example` that it came from, for `row_words`.
    weight: float = 1.0
    votes: Votes | None = None
    drawn: bool = False  # It was put up for labelling at random.
    suggested: bool = False  # It was put up for labelling because it was hard.

    def extras(self) -> dict[str, Any]:
        """Returns those of the last four fields that are set, to be stored as JSON."""
        found = {name: getattr(self, name) for name in _EXTRAS}
        return {name: v for name, v in found.items() if v != self._field_defaults[name]}

    def with_extras(self, stored: dict[str, Any]) -> "Row":
        if votes := stored.get("votes"):
            stored = stored | {"votes": {name: label_from_json(v) for name, v in votes.items()}}
        return self._replace(**stored)
