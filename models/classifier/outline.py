"""A classifier's classes and list, apart from its weights."""

from dataclasses import dataclass, field

from sana.core.config import LATEST_SPLITTER
from sana.corpus.lexicons.word_list import WordList


@dataclass(frozen=True, kw_only=True)
class Outline:
    """What a classifier reads and answers."""

    classes: list[str]
    multi_label: bool
    max_words: int
    word_list: WordList  # Its sides, and its ignored and binding entries.
    class_of_side: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)  # Of some of the classes.
    other_class: str | None = None  # The one that means "none of these".
    renamed: dict[str, str] = field(default_factory=dict)  # Each former name's class.
    splitter: int = LATEST_SPLITTER
    spreads: bool = False  # See `is_attended`.
