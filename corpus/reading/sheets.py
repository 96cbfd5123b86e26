"""The cells of the sheet that `sana suggest --output` writes, and how they are read back.

A sheet is known by its column of guesses. In one, a blank label always means unlabelled.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from sana.core.errors import quote
from sana.corpus.reading.names import is_number, normal
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import Notify, Record, shown
from sana.corpus.reading.text import is_unicode

GUESS, GUESSES = "sana_guess", "sana_guesses"  # The second makes a sheet multi-label.
ORIGINAL = "original "  # Goes before a column whose name the sheet needs for one of its own.
_FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r])")


def guarded(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _is_risky(cell) else cell


def is_sheet(record: Record) -> bool:
    return GUESS in record.values or is_multi_label_sheet(record)


def is_multi_label_sheet(record: Record) -> bool:
    return GUESSES in record.values


def as_written(options: ReadOptions, path: Path) -> ReadOptions:
    """Drops the flags about a file's form. Given with a sheet, they are for other files."""
    encoding = None if options.encoding and is_unicode(path) else options.encoding
    form: dict[str, Any] = dict.fromkeys(["format", "delimiter", "header", "header_rows"])
    return replace(options, encoding=encoding, **form)


def with_own_columns(options: ReadOptions, sample: list[Record], notify: Notify) -> ReadOptions:
    """Reads a sheet's own columns in place of those that it was made from."""
    rows = [{normal(name): shown(cell) for name, cell in r.values.items()} for r in sample]
    columns, changes = {name for row in rows for name in row}, dict[str, Any]()
    for role in ("text", "label", "id", "rationale"):
        given = getattr(options, f"{role}_column") or ""
        parts = [normal(part) for part in given.split(",")]
        has_them = normal(given) in columns or columns.issuperset(parts)
        if has_them and not (role == "text" and any(_is_joined(row, parts) for row in rows)):
            continue
        changes[f"{role}_column"] = role if role in columns & {"text", "label"} else None
        if given and role == "label":
            notify(f'The sheet has no column {quote(given)}, so its "label" is read.')
    for flag in ("weak_label_column", "weight_column"):
        if given := getattr(options, flag):  # The sheet's own `label` is not the one that it was.
            parts = [part.strip() for part in given.split(",")]
            moved = [ORIGINAL + p if normal(ORIGINAL + p) in columns else p for p in parts]
            changes[flag] = given if moved == parts else ",".join(moved)
    return replace(options, **changes)


def _is_joined(row: dict[str, str], parts: list[str]) -> bool:
    cells = [row.get(ORIGINAL + part, row.get(part, "")) for part in parts]
    return all(cells) and " ".join(cells).split() == row.get("text", "").split()


def unguarded(record: Record) -> Record:
    """Takes away the apostrophes that `guarded` added."""

    def plain(cell: Any) -> Any:
        is_guarded = isinstance(cell, str) and cell.startswith("'") and _is_risky(cell[1:])
        return cell[1:] if is_guarded else cell

    return record._replace(values={plain(n): plain(cell) for n, cell in record.values.items()})


def _is_risky(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not is_number(cell)
