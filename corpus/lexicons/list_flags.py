"""Reads which rows of a list's table are marked `always`."""

from pathlib import Path

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.list_cells import TICKS, role_of
from sana.corpus.lexicons.word_list import ALWAYS
from sana.corpus.reading.table import GridRow

_MEANINGS = TICKS | {ALWAYS: 1, "1": 1, "1.0": 1, "": 0, "0": 0, "0.0": 0}


def is_always(cell: str) -> bool:
    return cell.casefold() == ALWAYS


def read_flag(cell: str, place: str) -> bool:
    if cell.casefold() not in _MEANINGS:
        raise SanaError(
            f'{place}: {quote(cell)} under "{ALWAYS}" is neither yes nor no; write yes, or leave '
            "it blank."
        )
    return bool(_MEANINGS[cell.casefold()])


def take_flags(
    header: list[str], rows: list[GridRow], path: Path
) -> tuple[list[GridRow], set[int]]:
    """Returns the rows with their flags blanked, and the lines that were flagged.

    The flag is in the column `always`. Without one, it is the word itself, after an entry and its
    category, where the header has nothing or a weight.
    """
    column = next((place for place, name in enumerate(header) if is_always(name)), None)
    if column is None and role_of(header[-1], True) == "entry" and header[-1].lower()[-1] == "s":
        return rows, set()  # Such as "keywords", which takes all further cells.
    flagged, blanked = set(), []
    for line, cells in rows:
        place = _spare_place(header, cells) if column is None else column
        if place is not None and place < len(cells):
            if read_flag(cells[place], f"{path} line {line}"):
                flagged.add(line)
            cells = [*cells[:place], "", *cells[place + 1 :]]
        blanked.append((line, cells))
    return blanked, flagged


def _spare_place(header: list[str], cells: list[str]) -> int | None:
    for place in range(2, len(cells)):
        name = header[place] if place < len(header) else ""
        if is_always(cells[place]) and (not name or role_of(name) == "weight"):
            return place
    return None
