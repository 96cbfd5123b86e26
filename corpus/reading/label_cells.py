"""Works out from the first rows how labels are stored, and reads each row's in that way."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sana.core.errors import count, quote, quote_all
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading import label_lists
from sana.corpus.reading.limits import MAX_CLASSES, MAX_LABEL_CELL_CHARACTERS, MAX_LABEL_CHARACTERS
from sana.corpus.reading.names import flag_value, is_number
from sana.corpus.reading.table import WITHHELD, CellError, as_text, shown

_BIT = re.compile(r"[01](\.0*)?|true|false", re.IGNORECASE)
_SCORE = re.compile(r"0?[.,]0*[1-9]\d*|\d(\.\d+)?e-\d+")
_MINUS_ONE = {"-1", "-1.0"}
_QUALIFIERS = {"score", "confidence", "probability", "selected", "checked", "start", "start_offset"}


class LabelCells:
    """Turns the cells of a row's label columns into its label."""

    def __init__(self, columns: tuple[str, ...], sample: list[list[Any]], several: bool | None):
        self._columns, self._given = columns, several
        self._unwraps, self._separators = False, ""
        self._width = 0  # Of 0/1 vectors.
        self._has_flags = self._has_zeros = False  # In a column for each label.
        self._blanks, self._classes = 0, set[str]()
        cells = [cell for row in sample for cell in row]
        if len(columns) > 1:
            self._learn_flags([[shown(cell) for cell in row] for row in sample])
        else:
            self._learn_lists(cells)
        found = [names for names in map(self._sampled, sample) if names is not None]
        marks_each = self._width or self._has_flags or any(isinstance(c, dict) for c in cells)
        self.several = any(len(names) > 1 or (marks_each and not names) for names in found)
        if several is not None:
            self.several = several

    def label(self, cells: list[Any]) -> Label:
        names = self._names(cells)
        if names is None:
            return UNLABELLED
        if long := next((name for name in names if len(name) > MAX_LABEL_CHARACTERS), None):
            raise _too_long(long, MAX_LABEL_CHARACTERS)
        if self.several:
            self._blanks += not names and (cells in ([[]], ["[]"]) or all(map(_is_blank, cells)))
            return tuple(sorted(names))
        if len(names) > 1:
            raise CellError(
                f"holds several values ({quote_all(sorted(names))}); give --multi-label, or give "
                "each row one label."
            )
        if len(self._classes) < MAX_CLASSES:
            self._classes |= names
        return "".join(names)

    def notices(self) -> Iterator[str]:
        """Says what was guessed, once every row is read."""
        if self._width:
            yield f"the labels are 0/1 vectors, so the classes are 0 to {self._width - 1}."
        if self.several and self._given is None:
            yield "some rows have several labels, or none, so it is multi-label."
            if self._separators and not self._unwraps:
                yield f"if {self._separators!r} is part of a class's name, give --no-multi-label."
        if self._blanks:
            yield (
                f"no label is taken to apply to {count(self._blanks, 'row')} with a blank cell or "
                "an empty list; give texts that are not labelled yet with --unlabelled."
            )
        if self._given is None and (joined := label_lists.joined_looking(sorted(self._classes))):
            yield (
                f"each of {quote_all(joined, 3)} is read as one class; keep only the name in "
                "each cell, give --multi-label to part them, or --no-multi-label to confirm it."
            )

    def _learn_flags(self, rows: list[list[str]]) -> None:
        """Tells columns of 0 and 1 from columns of names, in which a row repeats none."""
        flags = [[flag_value(c) for c in row if c and c not in _MINUS_ONE] for row in rows]
        every = [flag for row in flags for flag in row]
        repeats = any(row.count(False) > 1 or row.count(True) > 1 for row in flags)
        self._has_flags = repeats or every.count(None) <= len(every) / 10
        self._has_zeros = False in every

    def _learn_lists(self, cells: list[Any]) -> None:
        texts = {c.strip() for c in cells if isinstance(c, str) and _fits(c)} - {""}
        inner = [label_lists.unwrapped(text) for text in texts]
        self._unwraps = (
            bool(self._given)
            or any(isinstance(value, list | dict) for value in inner)
            or (None not in inner and any(re.search(r"[,;|]|\d\.? ", str(v)) for v in inner))
        )
        values = [self._unwrapped(cell) for cell in cells if _fits(cell) and not _is_blank(cell)]
        widths = {len(_bits(value)) for value in values}
        is_decimal = bool(texts) and texts <= {"1,0", "0,0", "1,00", "0,00"}
        if len(widths) == 1 and min(widths) > 1 and not is_decimal:
            self._width = min(widths)
            return
        bare = {value for value in values if isinstance(value, str)}
        is_list = self._unwraps or any(text.count("__label__") > 1 for text in bare)
        self._separators = label_lists.choose_separators(bare, is_list)
        if self._given is False and any(len(self._sampled([text]) or ()) > 1 for text in texts):
            self._unwraps, self._separators = False, ""

    def _sampled(self, cells: list[Any]) -> set[str] | None:
        try:
            return self._names(cells)
        except CellError:
            return None  # It is raised again where the place is known.

    def _names(self, cells: list[Any]) -> set[str] | None:
        """Returns the labels that apply, or None if they are not known."""
        if len(cells) > 1:
            return self._in_columns([as_text(cell).strip() for cell in cells])
        if not _fits(cells[0]):
            raise _too_long(cells[0], MAX_LABEL_CELL_CHARACTERS)
        value = self._unwrapped(cells[0])
        if value is WITHHELD or value == {} or (self._width and _is_blank(value)):
            return None
        if self._width:
            if len(bits := _bits(value)) != self._width:
                raise _uneven(value)
            return {str(index) for index, bit in enumerate(bits) if bit}
        if isinstance(value := _by_name(value), dict):
            return _flagged((str(name), as_text(flag)) for name, flag in value.items())
        if isinstance(value, str):
            value = label_lists.split_labels(value, self._separators)
        items = [as_text(item).strip() for item in (value if isinstance(value, list) else [value])]
        if len(items) > 2 and sum(map(bool, map(_BIT.fullmatch, items))) > 2:
            raise _uneven(items)
        return _without_scores(items)

    def _in_columns(self, cells: list[str]) -> set[str] | None:
        if not self._has_flags:
            return _without_scores(cells)
        if set(cells) <= _MINUS_ONE or (self._has_zeros and not any(cells)):
            return None
        return _flagged(zip(self._columns, cells, strict=True))

    def _unwrapped(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        inner = label_lists.unwrapped(cell.strip()) if self._unwraps else None
        return cell.strip() if inner is None else inner


def _by_name(value: Any) -> Any:
    """Turns an object such as {"id": 3, "name": "spam"}, or a list of them, into the name."""
    if isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        if value[1:] and any(_QUALIFIERS.intersection(item) for item in objects):
            raise CellError(
                f"holds labels with scores or spans ({quote(value)}); add a dotted path to "
                "--label-column, such as .label for all of them or .0.label for the first."
            )
        return [_by_name(item) if isinstance(item, dict) else item for item in value]
    if not isinstance(value, dict):
        return value
    if "choices" in value:  # From Label Studio.
        return value["choices"]
    found = (shown(value.get(key)) for key in ("name", "label", "category", "title"))
    return next((n for n in found if n and flag_value(n) is None and not is_number(n)), value)


def _bits(value: Any) -> list[bool]:
    """Returns a 0/1 vector's values, or none if it is something else."""
    items = re.split(r"[\s,;|]+", value) if isinstance(value, str) else value
    texts = list(map(shown, items)) if isinstance(items, list) else []
    return [text[0] in "1tT" for text in texts] if all(map(_BIT.fullmatch, texts)) else []


def _flagged(flags: Iterable[tuple[str, str]]) -> set[str]:
    names = set()
    for name, cell in flags:
        if cell and (flag := flag_value(cell)) is None:
            raise CellError(
                f"gives {quote(name)} the value {quote(cell)}; use 0 or 1 for each label, or name "
                "the one column or dotted path that holds the class with --label-column."
            )
        if cell and flag:
            names.add(as_text(name).strip())
    return names - {""}


def _without_scores(items: list[str]) -> set[str]:
    if len(items) > 1 and any(map(_SCORE.fullmatch, items)):
        raise CellError(f"holds scores ({quote_all(items)}); give names, or a 0/1 vector.")
    return set(items) - {""}


def _is_blank(cell: Any) -> bool:
    return not isinstance(cell, list | dict) and not shown(cell)


def _fits(cell: Any) -> bool:
    return not isinstance(cell, str) or len(cell) <= MAX_LABEL_CELL_CHARACTERS


def _uneven(value: Any) -> CellError:
    return CellError(
        f"holds {quote(value)}, and not all rows hold 0/1 vectors of one length; correct the "
        "rows that differ, or give the labels' names."
    )


def _too_long(label: str, limit: int) -> CellError:
    return CellError(
        f"holds {quote(label)}, which is over the limit of {limit:,} characters for a label; check "
        "--label-column, or give --task seq2seq if the labels are texts to write."
    )
