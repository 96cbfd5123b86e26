"""The column that says how a text came to be labelled: drawn at random, or suggested as hard."""

import re
from typing import Any

from sana.core.errors import quote
from sana.corpus.reading.names import normal
from sana.corpus.reading.sheets import is_sheet
from sana.corpus.reading.table import CellError, Record, shown

PICKED = "sana_picked"
RANDOM, SUGGESTED = "random", "suggested"
# A sheet without the column still gives the reason for each text that it suggested.
_DOUBT = re.compile(r"The model (is torn between|prefers|is least sure of) ")


def is_pick_column(name: str) -> bool:
    return normal(name).replace(" ", "_") == PICKED


def pick_column(sample: list[Record]) -> str | None:
    columns = dict.fromkeys(name for record in sample for name in record.values)
    return next(filter(is_pick_column, columns), None)


def pick_of(row: Any) -> str:
    """Returns a `Row`'s cell in that column."""
    return RANDOM if row.drawn else SUGGESTED if row.suggested else ""


def pick_fields(cell: Any) -> dict[str, Any]:
    """Returns the fields of a `Row` that a cell stands for."""
    if (pick := normal(shown(cell))) not in ("", RANDOM, SUGGESTED):
        raise CellError(f'is {quote(cell)}; give "{RANDOM}", "{SUGGESTED}" or a blank.')
    return {"drawn": pick == RANDOM, "suggested": pick == SUGGESTED}


def pick_in(record: Record, column: str | None) -> Any:
    """Returns a record's cell. `column` is what `pick_column` found."""
    if column:
        return record.values.get(column)
    return SUGGESTED if is_sheet(record) and _DOUBT.match(shown(record.values.get("why"))) else ""
