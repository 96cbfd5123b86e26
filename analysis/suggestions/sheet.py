"""Writes the sheet that a person fills in and gives back to `sana train`."""

import codecs
import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from sana.core.errors import SanaError, count, quote
from sana.core.files import atomic_file
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.reader import Reader, Row, Source
from sana.corpus.reading.sheets import GUESS, GUESSES, guarded
from sana.corpus.splits import text_key

_KINDS = (".csv", ".tsv", ".xlsx", ".jsonl")
_WORKBOOK_ROWS, _WORKBOOK_CHARACTERS = 1_048_575, 32_767
_WIDTHS = {"text": 80, "label": 18, GUESS: 18, GUESSES: 18, "why": 80}
Table = list[dict[str, Any]]


def sheet_path(output: str | Path, data: Source) -> Path:
    """Checks where a sheet is to go, before any slow work."""
    path = Path(output)
    if path.suffix.lower() not in _KINDS:
        raise SanaError(f"--output {output}: name a file that ends in {', '.join(_KINDS)}.")
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise SanaError(
            f"--output {output} cannot be written; name a file in a folder that exists."
        )
    if (
        isinstance(data, str | Path)
        and path.exists()
        and Path(data).exists()
        and path.samefile(data)
    ):
        raise SanaError(f"--output {output} is the input file; name another, so that it is kept.")
    return path


def require_nothing_lost(path: Path, rows: Sequence[Row]) -> None:
    """Refuses to replace a file whose texts or labels the new sheet would lack."""
    if not path.exists() or not path.stat().st_size:
        return
    kept = {(text_key(row.text), label) for row in rows for label in (row.label, UNLABELLED)}
    try:
        old = list(Reader(path, keep_unlabelled=True))
        lost = count(sum((text_key(row.text), row.label) not in kept for row in old), "row")
    except SanaError:
        lost = "other content"
    if lost != count(0, "row"):
        raise SanaError(
            f"--output {path} holds {lost} that the new sheet would not; name another file, or "
            "delete this one."
        )


def write_sheet(
    path: Path, rows: Sequence[Row], found: dict[str, Table], multi_label: bool
) -> None:
    """Writes every row, those to label and those to check first. No label comes from the model."""
    asked = {entry["row"]: entry for entry in (*found["label_next"], *found["label_errors"])}
    has_ids, has_spans = any(row.id for row in rows), any(row.rationale for row in rows)
    table = []
    for number in [*asked, *(number for number in range(len(rows)) if number not in asked)]:
        row, entry = rows[number], asked.get(number, {})
        cells: dict[str, Any] = {"id": row.id or ""} if has_ids else {}
        cells["text"], cells["label"] = row.text, _label_cell(row.label)
        cells[GUESSES if multi_label else GUESS] = _label_cell(entry.get("label", UNLABELLED))
        cells["why"], cells["row"] = entry.get("reason", ""), number
        table.append(cells | ({"rationale": json.dumps(row.rationale or [])} if has_spans else {}))
    kind = path.suffix.lower()
    with atomic_file(path) as stream:
        if kind == ".xlsx":
            _write_workbook(table, stream)
        elif kind == ".jsonl":
            lines = (json.dumps(_guarded(cells), ensure_ascii=False) + "\n" for cells in table)
            stream.writelines(line.encode() for line in lines)
        else:
            _write_delimited(table, stream, "," if kind == ".csv" else "\t")


def _label_cell(label: Label | list[str]) -> str:
    if isinstance(label, str):
        return label
    is_plain = label and not any(re.search(r"[|;,\[]", name) for name in label)
    return "|".join(label) if is_plain else json.dumps(list(label), ensure_ascii=False)


def _guarded(cells: dict[str, Any]) -> dict[str, Any]:
    return {name: guarded(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}


def _write_delimited(table: Table, stream: BinaryIO, delimiter: str) -> None:
    # Excel needs the mark to read UTF-8; other programs do better without it.
    is_ascii = all(str(cell).isascii() for cells in table for cell in cells.values())
    text = codecs.getwriter("utf-8" if is_ascii else "utf-8-sig")(stream)
    csv.writer(text, delimiter=delimiter).writerow(table[0])
    # Quoting everything keeps a cell whole in spreadsheets that split on semicolons too.
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(_guarded(cells).values() for cells in table)


def _write_workbook(table: Table, stream: BinaryIO) -> None:
    import openpyxl

    if len(table) > _WORKBOOK_ROWS:
        raise SanaError(f"{count(len(table), 'row')} do not fit in a workbook; write a .csv file.")
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(list(table[0]))
    sheet.freeze_panes = "A2"
    for header in sheet[1]:
        sheet.column_dimensions[header.column_letter].width = _WIDTHS.get(header.value, 8)
    for line, cells in enumerate(table, 2):
        for column, value in enumerate(_guarded(cells).values(), 1):
            if isinstance(value, str):
                cell = sheet.cell(line, column, _escaped(value) or None)
                # As text, a label typed as 007 or 1/2 stays so, and "#N/A" is no error.
                cell.data_type, cell.number_format = "s", "@"
            else:
                sheet.cell(line, column, value)
    book.save(stream)


def _escaped(text: str) -> str:
    """Writes the characters that XML lacks, and what looks like their escapes, as Excel does."""
    unsafe = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    escaped = re.sub(unsafe, lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > _WORKBOOK_CHARACTERS:
        raise SanaError(
            f"The text {quote(text)} is too long for a workbook's cell, which holds "
            f"{_WORKBOOK_CHARACTERS:,} characters; write a .csv or .jsonl file."
        )
    return escaped
