"""Streams the rows of any supported source."""

import json
import math
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sana.core.errors import BadInputError, SanaError, quote
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.columns import NoLabelColumnError, choose_columns
from sana.corpus.reading.delimited import read_cells
from sana.corpus.reading.folders import folder_records
from sana.corpus.reading.frames import FRAME_NAME, Frame, frame_records
from sana.corpus.reading.grid import grid_records
from sana.corpus.reading.json_records import json_records, looks_like_json
from sana.corpus.reading.label_lists import choose_separators, holds_several, label_values
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.line_records import fasttext_records, looks_like_fasttext, plain_records
from sana.corpus.reading.options import ReadOptions, for_pairs
from sana.corpus.reading.source import extension, first_bytes
from sana.corpus.reading.table import SAMPLE_ROWS, Record, Records
from sana.corpus.reading.text import TextFile

Source = str | Path | Frame
Spans = list[tuple[int, int]]
Marks = dict[str, np.ndarray]  # A value for each word, such as its `annotation`.


class Row(NamedTuple):
    line: int
    text: str
    label: Label = ""
    id: str | None = None
    rationale: Spans | None = None
    marks: Marks | None = None


class Reader:
    """Iterating yields rows, and fills `notices` and `skipped`.

    With `labelled`, rows with a blank text or label are skipped. Without it, every row is kept.
    With `keep_unlabelled`, a blank label is kept, and so is a source that has no label column.
    In multi-label data a label is a tuple, and a blank one means that no label applies.
    With `pairs`, a row's text is a source and its label is the target.
    `split` picks the part of a source that has several, such as a TFDS data set.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions | None = None,
        *,
        labelled: bool = True,
        split: str = "train",
        pairs: bool = False,
        keep_unlabelled: bool = False,
    ):
        self.source, self.pairs = source_name(source), pairs
        self._frame = source if isinstance(source, Frame) else None
        self._options = options or ReadOptions()
        if pairs:
            self._options = for_pairs(self._options)
        self._labelled, self._split = labelled, split
        self._keep_unlabelled = keep_unlabelled and not pairs
        self.notices: list[str] = []
        self.skipped: list[dict[str, Any]] = []

    def __iter__(self) -> Iterator[Row]:
        self.notices, self.skipped = [], []
        records = self._records()
        sample = list(islice(records, SAMPLE_ROWS))
        if not sample:
            return
        try:
            columns = choose_columns(
                sample, self.source, self._options, self._labelled, self._notify
            )
        except SanaError as error:
            is_missing = isinstance(error, NoLabelColumnError) or self._is_prose(sample)
            if not (self._keep_unlabelled and self._labelled and is_missing):
                raise
            self._labelled = False  # Without labels, a comma need not be a delimiter.
            yield from self
            self._notify(f"{self.source}: no label column was found, so its texts are unlabelled.")
            return
        separators = self._separators([r.values.get(columns.label or "") for r in sample])
        for record in chain(sample, records):
            text = self._cell(record, columns.text)
            row_id = self._cell(record, columns.id) if columns.id else None
            if not (self._labelled or self._keep_unlabelled):
                yield Row(record.line, text, id=row_id)
                continue
            label = self._label(record, columns.label, separators) if columns.label else UNLABELLED
            if not text.strip() or (label == UNLABELLED and not self._keep_unlabelled):
                cells = ("source", "target") if self.pairs else ("text", "label")
                reason = f"blank {cells[bool(text.strip())]}"
                entry = {"line": record.line, "reason": reason}
                self.skipped.append(entry | {"file": record.file} if record.file else entry)
                continue
            spans = self._spans(record, columns.rationale, text) if columns.rationale else None
            yield Row(record.line, text, label, row_id, spans)

    def _is_prose(self, sample: list[Record]) -> bool:
        """Says whether the source is plain lines, whose commas only looked like delimiters."""
        if self._options != ReadOptions() or self._frame is not None:
            return False
        if "column 1" not in sample[0].values or _binary_format(path := Path(self.source)):
            return False
        return read_cells(TextFile(path, None, lambda _: None), self._options, False) is None

    def _notify(self, message: str) -> None:
        self.notices.append(message)

    def _separators(self, cells: list[Any]) -> str | None:
        """Returns what parts a cell's labels, or None if each row has one."""
        if self.pairs:
            return None
        if self._options.multi_label is None and holds_several(cells):
            self._notify(f"{self.source}: some rows have several labels, so it is multi-label.")
        elif not self._options.multi_label:
            return None
        return choose_separators(cells)

    def _label(self, record: Record, column: str, separators: str | None) -> Label:
        cell = record.values.get(column)
        if separators:
            names = (self._text(record, column, v).strip() for v in label_values(cell, separators))
            return tuple(sorted(set(filter(None, names))))
        if not self.pairs and holds_several([cell]):
            raise SanaError(
                f"{self._place(record)}: {quote(column)} holds several values ({quote(cell)}); "
                "give --multi-label, or give each row one label."
            )
        return self._cell(record, column).strip()

    def _records(self) -> Records:
        options = self._options
        if self._frame is not None:
            return frame_records(self._frame)
        if self.source.startswith("tfds:"):
            from sana.corpus.reading.tfds_records import tfds_records

            return tfds_records(self.source, self._split)
        path = Path(self.source)
        if path.is_dir() and self.pairs:
            raise SanaError(f"{path} is a folder; give a file with source and target columns.")
        if path.is_dir():
            return folder_records(path, self._split, options.encoding, self._notify)
        if path.exists() and not path.is_file():
            raise SanaError(f"{path} is a pipe or device, which cannot be reread; save it first.")
        kind = options.format or _binary_format(path)
        if kind == "xlsx":
            from sana.corpus.reading.workbook import sheet_rows

            rows = sheet_rows(path, options, self._notify)
            return grid_records(rows, self.source, options, self._notify)
        if kind == "parquet":
            from sana.corpus.reading.parquet import parquet_records

            return parquet_records(path)
        file = TextFile(path, options.encoding, self._notify)
        kind = kind or _text_format(file)
        if kind == "json":
            return json_records(file)
        if kind == "fasttext":
            return fasttext_records(file)
        if kind == "lines" or (cells := read_cells(file, options, self._labelled)) is None:
            return plain_records(file)
        return grid_records(cells, self.source, options, self._notify)

    def _place(self, record: Record) -> str:
        return record.file or f"{self.source} line {record.line}"

    def _cell(self, record: Record, column: str | None) -> str:
        return self._text(record, column, record.values.get(column or ""))

    def _text(self, record: Record, column: str | None, value: Any) -> str:
        if isinstance(value, list) and len(value) < 2:
            value = value[0] if value else None
        if isinstance(value, str):
            if len(value) > MAX_ROW_CHARACTERS:
                raise row_too_long(self._place(record))
            # JSON can hold half of a surrogate pair, which UTF-8 cannot.
            return value if value.isascii() else value.encode("utf-8", "replace").decode()
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if isinstance(value, bytes):
            return value.decode("utf-8", "replace")
        if isinstance(value, list | dict):
            raise SanaError(
                f"{self._place(record)}: {quote(column)} holds several values ({quote(value)}); "
                "put plain text there."
            )
        return str(value).lower() if isinstance(value, bool) else str(value)

    def _spans(self, record: Record, column: str, text: str) -> Spans | None:
        value = record.values.get(column)
        try:
            pairs = json.loads(value.strip() or "[]") if isinstance(value, str) else value
            spans = [(int(start), int(end)) for start, end in pairs or []]
            if all(0 <= start <= end <= len(text) for start, end in spans):
                return spans
        except (TypeError, ValueError, RecursionError):
            if not self._options.rationale_column:
                return None  # A column of that name may well hold prose.
        raise SanaError(
            f"{self._place(record)}: the rationale {quote(value)} does not fit the text; give "
            f"[[start, end], ...] with character offsets from 0 to {len(text)}."
        )


def source_name(source: Source) -> str:
    """Returns what messages call a source."""
    if isinstance(source, Frame):
        return FRAME_NAME
    if not isinstance(source, str | os.PathLike):
        raise BadInputError(f"The data is a {type(source).__name__}; give a path or a DataFrame.")
    return str(source)


def _binary_format(path: Path) -> str | None:
    start = first_bytes(path, 8)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise SanaError(f"{path} is an old or encrypted Excel file; save it as xlsx or CSV.")
    return {b"PK\3\4": "xlsx", b"PAR1": "parquet"}.get(start[:4])


def _text_format(file: TextFile) -> str:
    if looks_like_json(file.head) or (
        extension(file.path) in (".jsonl", ".ndjson") and "{" in file.head[:200]
    ):
        return "json"
    return "fasttext" if looks_like_fasttext(file.head) else "csv"
