"""Reads the columns of weak labels and of weights, which stand beside a row's text and label."""

from typing import Any

from sana.core.errors import SanaError, quote
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading import names
from sana.corpus.reading.label_cells import LabelCells
from sana.corpus.reading.limits import MAX_SOURCES, MAX_WEIGHT
from sana.corpus.reading.table import CellError, Record, as_text, shown, value_at

WEIGHT_RULE = f"give a number from 0 to {MAX_WEIGHT:,}"


class SideCells:
    """Works out from the first rows how the votes are stored, and reads each row's."""

    def __init__(
        self,
        sources: tuple[str, ...],
        weight: tuple[str, ...],
        sample: list[Record],
        several: bool | None,
    ):
        """`several` says whether a text may have several labels, where that is known."""
        if len(sources) > MAX_SOURCES:
            raise too_many_sources("--weak-label-column", len(sources))
        self._weight = weight
        self._sources = {
            name: LabelCells((name,), [[value_at(r.values, name)] for r in sample], several or None)
            for name in sources
        }
        self.several = (
            any(c.several for c in self._sources.values()) if several is None else several
        )
        for cells in self._sources.values():
            cells.several = self.several

    def votes(self, record: Record) -> dict[str, Label] | None:
        found = {}
        for name, cells in self._sources.items():
            cell = value_at(record.values, name)
            try:
                found[name] = UNLABELLED if is_blank(cell) else cells.label([cell])
            except CellError as error:
                problem = str(error).replace("--label-column", "--weak-label-column")
                raise CellError(f"{quote(name)} {problem}") from None
        return found or None

    def weight(self, record: Record, may_be_blank: bool) -> float:
        if not self._weight:
            return 1.0
        (name,) = self._weight
        cell = value_at(record.values, name)
        if is_blank(cell):
            if may_be_blank:
                return 1.0
            raise CellError(f"the weight in {quote(name)} is blank; {WEIGHT_RULE}, such as 1.")
        typed = as_text(cell).strip() if not isinstance(cell, list | dict) else ""
        whole, comma, decimals = typed.partition(",")
        if comma and len(decimals) == 3 and whole.strip("0") and names.is_number(typed):
            raise CellError(
                f"the weight {quote(typed)} in {quote(name)} can be read in two ways; write "
                f"{whole}{decimals} or {whole}.{decimals}."
            )
        if not names.is_number(typed) or not 0 <= float(typed.replace(",", ".")) <= MAX_WEIGHT:
            raise CellError(f"the weight in {quote(name)} is {quote(cell)}; {WEIGHT_RULE}.")
        return float(typed.replace(",", "."))


def is_blank(cell: Any) -> bool:
    return not isinstance(cell, list | dict) and not shown(cell)


def too_many_sources(given: str, sources: int) -> SanaError:
    return SanaError(
        f"{given} has {sources:,} sources, and the limit is {MAX_SOURCES}; give one column for "
        "each source, and join rules that never both answer."
    )
