"""Writes the sheet that a person fills in and gives back to `sana train`."""

import codecs
import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sana.analysis.suggestions.random_draw import passed_by_the_draw
from sana.core.errors import SanaError, count, quote
from sana.core.files import atomic_file
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.names import normal
from sana.corpus.reading.picks import PICKED, RANDOM, is_pick_column, pick_of
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.reading.sheets import GUESS, GUESSES, ORIGINAL, guarded, is_sheet
from sana.corpus.reading.source_names import Source
from sana.corpus.reading.table import as_text
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import hard_keys, text_key

_KINDS = (".csv", ".tsv", ".xlsx", ".jsonl")
_WORKBOOK_ROWS, _WORKBOOK_CHARACTERS = 1_048_575, 32_767
_WIDTHS = {"text": 80, "why": 80, "row": 8}
_REMADE = (GUESS, GUESSES, PICKED, "why", "row", "other_label")  # Each sheet has its own.
Table = list[dict[str, Any]]


class SheetRow(NamedTuple):
    row: Row
    cells: Mapping[str, Any] = {}  # The user's other columns.
    other_label: Label | None = None  # A label that disagrees with the row's.
    reason: str = ""  # Where the labels come from, if not from the data alone.


def sheet_rows(reader: Reader) -> Iterator[SheetRow]:
    for row, cells in reader.with_other_cells():
        remade = _REMADE if cells.keys() & {GUESS, GUESSES} else ()
        own = [name for name in cells if name not in remade and not is_pick_column(name)]
        yield SheetRow(row, {name: cells[name] for name in own})


def with_sample_extended(rows: Sequence[SheetRow], label_next: Table) -> list[SheetRow]:
    """Marks as drawn the texts that were suggested before, and that this draw has reached."""
    drawn = [text_key(entry["text"]) for entry in label_next if entry["picked"] == RANDOM]
    passed = passed_by_the_draw(hard_keys(entry.row for entry in rows), drawn)
    return [
        entry._replace(row=entry.row._replace(drawn=True, suggested=False))
        if entry.row.suggested and text_key(entry.row.text) in passed
        else entry
        for entry in rows
    ]


def sheet_path(output: str | Path, data: Source) -> Path:
    """Checks where a sheet is to go, before any slow work. A sheet may be renewed in place."""
    path = Path(output)
    if path.suffix.lower() not in _KINDS:
        raise SanaError(f"--output {output}: name a file that ends in {', '.join(_KINDS)}.")
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise SanaError(
            f"--output {output} cannot be written; name a file in a folder that exists."
        )
    both_exist = isinstance(data, str | Path) and Path(data).exists() and path.exists()
    if both_exist and path.samefile(str(data)):
        is_workbook = path.suffix.lower() == ".xlsx"  # It would lose its colours and comments.
        if is_workbook or not any(map(is_sheet, Reader(path).sample())):
            raise SanaError(f"--output {output} is the input file; name another, to keep it.")
    return path


def require_nothing_lost(
    path: Path, rows: Sequence[SheetRow], renaming: Renaming = UNCHANGED
) -> None:
    """Refuses to replace a file whose texts, labels or other cells the new sheet would lack."""
    if not path.exists() or not path.stat().st_size:
        return
    kept = defaultdict[int, set[Label]](set)
    for entry in rows:
        kept[text_key(entry.row.text)] |= _contents(entry) | {entry.other_label or UNLABELLED}
    try:
        stored = sheet_rows(Reader(path, keep_unlabelled=True))
        old = (entry._replace(row=renaming.row(entry.row)) for entry in stored)
        safe = sum(_contents(entry) <= kept.get(text_key(entry.row.text), set()) for entry in old)
        at_risk = sum(1 for _ in Reader(path, labelled=False)) - safe
        lost = count(at_risk, "row") if at_risk else "other tabs" if _has_tabs(path) else None
    except SanaError:
        lost = "other content"
    if lost:
        raise SanaError(
            f"--output {path} holds {lost} that the new sheet would not; name another file, or "
            "delete this one."
        )


def write_sheet(
    path: Path,
    rows: Sequence[SheetRow],
    found: dict[str, Table],
    multi_label: bool,
    reserved: Iterable[str] = (),
) -> None:
    """Writes every row, those to label and those to check first. No label comes from the model.

    A user's column is renamed if it has one of the sheet's names, or a `reserved` one.
    """
    asked = {entry["row"]: entry for entry in (*found["label_next"], *found["label_errors"])}
    disputed = [number for number, entry in enumerate(rows) if entry.other_label is not None]
    has_ids, has_spans = any(e.row.id for e in rows), any(e.row.rationale for e in rows)
    reserved = [*reserved, "text", "label", *_REMADE, *["id"] * has_ids, *["rationale"] * has_spans]
    names = _column_names(rows, set(map(normal, reserved)))
    kind, table = path.suffix.lower(), []
    for number in dict.fromkeys([*asked, *disputed, *range(len(rows))]):
        (row, own, other_label, reason), advice = rows[number], asked.get(number, {})
        cells: dict[str, Any] = {"id": row.id or ""} if has_ids else {}
        cells["text"], cells["label"] = row.text, _label_cell(row.label)
        # A guess would sway the labels that the model is to be judged on.
        guess = UNLABELLED if advice.get("picked") == RANDOM else advice.get("label", UNLABELLED)
        cells[GUESSES if multi_label else GUESS] = _label_cell(guess)
        cells["why"] = f"{reason} {advice.get('reason', '')}".strip()
        cells[PICKED] = advice.get("picked") or (pick_of(row) if row.label != UNLABELLED else "")
        cells["row"] = number
        if has_spans:
            cells["rationale"] = json.dumps(row.rationale or [])
        if disputed:
            cells["other_label"] = "" if other_label is None else _label_cell(other_label)
        for name, column in names.items():
            cell = own.get(name, "")
            cells[column] = cell if kind == ".jsonl" and not isinstance(cell, str) else _text(cell)
        table.append(
            {guarded(n): guarded(c) if isinstance(c, str) else c for n, c in cells.items()}
        )
    with atomic_file(path) as stream:
        if kind == ".xlsx":
            _write_workbook(table, stream)
        elif kind == ".jsonl":
            lines = (json.dumps(cells, ensure_ascii=False, default=str) + "\n" for cells in table)
            stream.writelines(line.encode("utf-8", "replace") for line in lines)
        else:
            _write_delimited(table, stream, "," if kind == ".csv" else "\t")


def _column_names(rows: Sequence[SheetRow], reserved: set[str]) -> dict[str, str]:
    """Maps each of the user's columns to its name in the sheet."""
    names = {name: name for entry in rows for name in entry.cells}
    taken = reserved | set(map(normal, names))
    for name in [name for name in names if normal(name) in reserved]:
        while normal(names[name]) in taken:
            names[name] = ORIGINAL + names[name]
        taken.add(normal(names[name]))
    return names


def _contents(entry: SheetRow) -> set[Label]:
    return {UNLABELLED, entry.row.label, entry.row.id or "", *map(_text, entry.cells.values())}


def _has_tabs(path: Path) -> bool:
    if path.suffix.lower() != ".xlsx":
        return False
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        return len(book.sheetnames) > 1


def _text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return as_text(cell).replace("\0", " ")


def _label_cell(label: Label | list[str]) -> str:
    if isinstance(label, str):
        return label
    is_plain = label and not any(re.search(r"[|;,\[]", name) for name in label)
    return "|".join(label) if is_plain else json.dumps(list(label), ensure_ascii=False)


def _lines(table: Table) -> list[list[Any]]:
    """Returns the header, and then each row's cells."""
    return [list(table[0]), *(list(cells.values()) for cells in table)]


def _write_delimited(table: Table, stream: BinaryIO, delimiter: str) -> None:
    lines = _lines(table)
    # Excel needs the mark to read UTF-8; other programs do better without it.
    is_ascii = all(str(cell).isascii() for cells in lines for cell in cells)
    text = codecs.getwriter("utf-8" if is_ascii else "utf-8-sig")(stream)
    # Quoting keeps a cell whole in spreadsheets that split on semicolons too.
    quoting: Any = csv.QUOTE_ALL if ";" in "".join(lines[0]) else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(lines[0])
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(lines[1:])


def _write_workbook(table: Table, stream: BinaryIO) -> None:
    import openpyxl

    if len(table) > _WORKBOOK_ROWS:
        raise SanaError(f"{count(len(table), 'row')} do not fit in a workbook; write a .csv file.")
    book = openpyxl.Workbook()
    sheet = book.active
    for line, values in enumerate(_lines(table), 1):
        for column, value in enumerate(values, 1):
            if isinstance(value, str):
                cell = sheet.cell(line, column, _escaped(value) or None)
                # As text, a label typed as 007 or 1/2 stays so, and "#N/A" is no error.
                cell.data_type, cell.number_format = "s", "@"
            else:
                sheet.cell(line, column, value)
    sheet.freeze_panes = "A2"
    for header in sheet[1]:
        sheet.column_dimensions[header.column_letter].width = _WIDTHS.get(header.value, 18)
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
