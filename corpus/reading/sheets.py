"""The cells of the sheet that `sana suggest --output` writes, and how they are read back.

A sheet is known by its column of guesses. In one, a blank label always means unlabelled.
"""

import re
from typing import Any

from sana.corpus.reading.names import is_number
from sana.corpus.reading.table import Record

GUESS, GUESSES = "sana_guess", "sana_guesses"  # The second makes a sheet multi-label.
_FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r])")


def guarded(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _is_risky(cell) else cell


def is_sheet(record: Record) -> bool:
    return GUESS in record.values or is_multi_label_sheet(record)


def is_multi_label_sheet(record: Record) -> bool:
    return GUESSES in record.values


def unguarded(record: Record) -> Record:
    """Takes away the apostrophes that `guarded` added."""

    def plain(cell: Any) -> Any:
        is_guarded = isinstance(cell, str) and cell.startswith("'") and _is_risky(cell[1:])
        return cell[1:] if is_guarded else cell

    return record._replace(values={name: plain(cell) for name, cell in record.values.items()})


def _is_risky(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not is_number(cell)
