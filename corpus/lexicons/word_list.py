"""Reads a user's word list: one word or phrase on each line, with an optional second cell."""

import csv
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from sana.core.errors import BadInputError, SanaError, quote
from sana.corpus.reading import names
from sana.corpus.reading.source import first_bytes
from sana.corpus.reading.table import Notify
from sana.corpus.reading.text import TextFile

_ENTRY_HEADERS = {"word", "words", "term", "terms", "phrase", "token", "entry", "keyword"}
_COMMENT = re.compile(r"^\s*(#|;|//).*|\s#(\s.*|$)")
_IGNORE = "ignore"
Line = tuple[int, list[str]]


@dataclass(frozen=True)
class WordList:
    """Entries are kept as typed.

    A side is a sign or a category: entries that speak for the same thing. A side that is
    named like a class speaks for that class.
    """

    weights: dict[str, float] = field(default_factory=dict)  # The annotation, in (0, 1].
    sides: dict[str, tuple[str, float]] = field(default_factory=dict)  # Side and strength.
    ignored: list[str] = field(default_factory=list)
    side_names: dict[str, str] = field(default_factory=dict, compare=False)  # As first typed.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "WordList":
        sides = {entry: tuple(side) for entry, side in fields["sides"].items()}
        return cls(fields["weights"], sides, fields["ignored"], fields.get("side_names", {}))


def sign_side(value: float) -> tuple[str, float]:
    return "-" if value < 0 else "+", abs(value)


def read_word_list(path: Path, notify: Notify) -> WordList:
    """A second cell is a weight, a category or `ignore`. Weights over 1 scale the whole list."""
    lines = read_lines(path, notify)
    has_header = bool(lines) and _is_header(lines, path)
    lines = lines[has_header:]
    ignored = dict.fromkeys(cells[0] for _, cells in lines if _is_ignored(cells))
    lines = [(number, cells) for number, cells in lines if not _is_ignored(cells)]
    weighted = any(names.is_number(cells[1]) for _, cells in lines if len(cells) > 1)
    # In "good,positive" the second cell is a category; in "good, bad" it is another entry.
    seconds = [cells[1] for _, cells in lines if len(cells) > 1]
    categories = has_header or (len(seconds) == len(lines) and len(set(seconds)) < len(seconds))
    if seconds and categories and not weighted:
        notify(f"{path}: took the entries from the first column, and categories from the second.")

    sides: dict[str, tuple[str, float]] = {}
    for number, cells in lines:
        side = "+", 1.0
        if weighted and cells[1:]:
            side = sign_side(read_weight(cells[1], f"{path} line {number}"))
        elif categories and cells[1:]:
            side = cells[1].casefold(), 1.0
        for entry in cells[:1] if weighted or categories else cells:
            if entry not in ignored and side[1] > sides.get(entry, ("", 0))[1]:
                sides[entry] = side
    if not sides and not ignored:
        raise SanaError(f"{path} has no entries; put one word or phrase on each line.")
    return _scaled(sides, list(ignored), seconds if categories and not weighted else [])


def word_list_of(entries: Mapping) -> WordList:
    """Takes `{class: [words]}` or `{word: weight}`. The class `ignore` hides its words."""
    sides, ignored = dict[str, tuple[str, float]](), list[str]()
    for key, value in entries.items():
        if isinstance(key, str) and isinstance(value, Real) and math.isfinite(value):
            sides |= {key: sign_side(float(value))} if value else {}
            continue
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        words = list(value) if is_list else []
        if not is_list or not all(isinstance(word, str) for word in words):
            raise BadInputError(
                f"The lexicon has {quote(value)} for {quote(key)}; give a list of words for a "
                "class, or a number for a word."
            )
        if str(key).casefold() == _IGNORE:
            ignored += words
        else:
            sides |= {word: (str(key).casefold(), 1.0) for word in words if word not in sides}
    return _scaled(
        {entry: side for entry, side in sides.items() if entry not in ignored},
        ignored,
        map(str, entries),
    )


def _scaled(
    sides: dict[str, tuple[str, float]], ignored: list[str], categories: Iterable[str]
) -> WordList:
    scale = max([1.0, *(weight for _, weight in sides.values())])
    sides = {entry: (side, weight / scale) for entry, (side, weight) in sides.items()}
    used = {side for side, _ in sides.values()}
    typed = {name.casefold(): name for name in list(categories)[::-1] if name.casefold() in used}
    return WordList({entry: weight for entry, (_, weight) in sides.items()}, sides, ignored, typed)


def read_lines(path: Path, notify: Notify) -> list[Line]:
    """Returns each line's number and filled cells, from text or a workbook, without comments."""
    return (_sheet_lines if first_bytes(path, 4) == b"PK\3\4" else _text_lines)(path, notify)


def _is_ignored(cells: list[str]) -> bool:
    return len(cells) > 1 and cells[1].casefold() == _IGNORE


def _sheet_lines(path: Path, notify: Notify) -> list[Line]:
    from sana.corpus.reading.options import ReadOptions
    from sana.corpus.reading.workbook import sheet_rows

    rows = sheet_rows(path, ReadOptions(), notify)
    return [(number, kept) for number, cells in rows if (kept := _filled(cells))]


def _text_lines(path: Path, notify: Notify) -> list[Line]:
    numbered = TextFile(path, None, notify).lines()
    texts = [(n, text) for n, line in numbered if (text := _COMMENT.sub("", line).strip())]
    delimiter = max("\t;|,", key=lambda d: sum(d in text[1:] for _, text in texts))
    lines = [(number, _cells(text, delimiter)) for number, text in texts]
    # "top 10" is a phrase, unless every line ends in a number.
    tails = [cells[0].rsplit(None, 1) for _, cells in lines if len(cells) == 1]
    all_weighted = len(tails) > 1 and all(t[1:] and names.is_number(t[1]) for t in tails)
    weight = r"[-+]?\d*\.?\d+" if all_weighted else r"[-+]?\d*\.\d+"
    return [
        (number, list(match.groups()) if match else cells)
        for number, cells in lines
        for match in [len(cells) == 1 and re.fullmatch(rf"(.+?)\s+({weight})", cells[0])]
    ]


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        cells = text.split(delimiter)
    return _filled(cells) or [text]


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_header(lines: list[Line], path: Path) -> bool:
    cells = lines[0][1]
    if _is_ignored(cells) or names.normal(cells[0]) not in _ENTRY_HEADERS:
        return False
    if len(lines) == 1:
        return cells[1:] in (["weight"], ["category"])
    return not names.is_number(cells[1]) if cells[1:] else path.suffix in (".csv", ".xlsx")


def read_weight(cell: str, place: str) -> float:
    weight = float(cell.replace(",", ".")) if names.is_number(cell) else math.nan
    if not math.isfinite(weight):
        raise SanaError(
            f"{place}: the weight {quote(cell)} is not a number; correct it, or put quotation "
            "marks around a phrase that holds the delimiter."
        )
    return weight
