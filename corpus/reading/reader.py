"""Streams the rows of any supported source."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import ftfy

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading import picks, sheets
from sana.corpus.reading.columns import Columns, NoLabelColumnError, choose_columns
from sana.corpus.reading.exports import plain_records
from sana.corpus.reading.formats import is_prose, source_records
from sana.corpus.reading.frames import Frame, frame_records
from sana.corpus.reading.label_cells import LabelCells
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.options import ReadOptions, for_pairs
from sana.corpus.reading.parts import ANY_SPLIT, records_of_split
from sana.corpus.reading.row import Row, Spans
from sana.corpus.reading.side_columns import SideCells, is_blank
from sana.corpus.reading.source_names import Source, path_and_split, source_name
from sana.corpus.reading.table import (
    SAMPLE_ROWS,
    CellError,
    Record,
    Records,
    as_text,
    peek,
    value_at,
)


class Reader:
    """Iterating yields rows, and fills `notices` and `skipped`.

    With `labelled`, rows with a blank text or label are skipped, and so are rejected ones.
    With `keep_unlabelled`, a blank label is kept, and so is a source that has no label column.
    With neither, every row of a file is kept, whatever its split.
    In multi-label data a label is a tuple, and a blank one means that no label applies.
    With `pairs`, a row's text is a source and its label is the target.
    `split` picks the part of a source that has several, unless the source ends in `@SPLIT`.
    Votes and weights are read only with `keep_unlabelled`, and a row of weight 0 is then skipped.
    Their columns must be there, unless `shares_flags` with another source: then see `absent`.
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
        shares_flags: bool = False,
    ):
        self.source, self.pairs = source_name(source), pairs
        self._frame = source if isinstance(source, Frame) else None
        self._options = options or ReadOptions()
        if pairs:
            self._options = for_pairs(self._options)
        self._labelled, self._keep_unlabelled = labelled, keep_unlabelled and not pairs
        self._path, named_split = path_and_split(self.source)
        self._is_whole = self._keeps_all and not named_split
        self._split = named_split or (ANY_SPLIT if self._is_whole and split == "test" else split)
        self._shares_flags, self._is_table = shares_flags, False
        self.absent: dict[str, SanaError] = {}
        self.notices: list[str] = []
        self.skipped: list[dict[str, Any]] = []

    def __iter__(self) -> Iterator[Row]:
        return (row for row, _, _ in self._read())

    def with_other_cells(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        """Yields each row with the cells that it does not hold, and those joined into its text."""
        for row, record, columns in self._read():
            held = {*columns.label, *(columns.text if len(columns.text) == 1 else ())}
            held.update(name for name in columns.id if name.lower() == "id")
            held.update(columns.rationale if row.rationale is not None else ())
            yield row, {name: cell for name, cell in record.values.items() if name not in held}

    def with_places(self) -> Iterator[tuple[Row, str]]:
        """Yields each row with its file and line."""
        return ((row, self._place(record)) for row, record, _ in self._read())

    def sample(self) -> list[Record]:
        """Returns the first records, before any column is chosen. It is empty if reading fails."""
        with suppress(SanaError):
            return peek(self._records())[0]
        return []

    def _read(self) -> Iterator[tuple[Row, Record, Columns]]:
        self.notices, self.skipped = [], []
        if self._frame is None and not self.pairs:
            self._drop_flags_of_other_files()
        sample, records = peek(self._records())
        if not sample:
            return
        if any(map(sheets.is_sheet, sample)):
            self._options = sheets.with_own_columns(self._options, sample, self._notify)
        pick = picks.pick_column(sample)
        if pick:  # Its few values must not pass for labels.
            sample = [record._replace(values=record.values | {pick: ""}) for record in sample]
        on_absent = self._on_absent if self._keep_unlabelled else None
        try:
            columns = choose_columns(
                sample, self.source, self._options, self._labelled, self._notify, on_absent
            )
        except SanaError as error:
            is_missing = isinstance(error, NoLabelColumnError) or self._is_prose(sample)
            if not (self._keep_unlabelled and self._labelled and is_missing):
                raise
            self._labelled = False  # Without labels, a comma need not be a delimiter.
            self._is_table = bool(self._options.weak_label_column or self._options.weight_column)
            yield from self._read()
            self._notify(f"{self.source}: no label column was found, so its texts are unlabelled.")
            return
        labels = None
        several = any(map(sheets.is_multi_label_sheet, sample)) or self._options.multi_label
        if columns.label and not self.pairs:
            cells = [_cells(record, columns.label) for record in sample if not record.left_out]
            labels = LabelCells(columns.label, cells, several)
            several = several if all(is_blank(c) for row in cells for c in row) else labels.several
        sources, weight = (columns.weak_label, columns.weight) if on_absent else ((), ())
        sides = SideCells(sources, weight, sample, several)
        if labels:
            labels.several |= sides.several
        self._unchecked = SAMPLE_ROWS  # Texts still to look at for garbling.
        for record in records:
            row = self._row(record, columns, labels)
            if row := row and self._with_sides(row, record, sides):
                self._check_garbling(record, row.text)
                yield self._with_pick(row, record, pick), record, columns
        for notice in labels.notices() if labels else ():
            self._notify(f"{self.source}: {notice}")

    def _on_absent(self, column: str, error: SanaError) -> None:
        if not self._shares_flags:
            raise error
        self.absent[column] = error

    def _with_sides(self, row: Row, record: Record, sides: SideCells) -> Row | None:
        try:
            # A sheet's rows may come from an earlier version, without their other cells.
            weight = sides.weight(record, row.label == UNLABELLED or sheets.is_sheet(record))
            if weight:
                return row._replace(weight=weight, votes=sides.votes(record))
        except CellError as error:
            raise SanaError(f"{self._place(record)}: {error}") from None
        self._skip(record, "weight of 0")
        return None

    def _skip(self, record: Record, reason: str) -> None:
        entry = {"line": record.line, "reason": reason}
        self.skipped.append(entry | {"file": record.file} if record.file else entry)

    def _drop_flags_of_other_files(self) -> None:
        """A sheet takes a file's place in a command whose flags still serve `--test`."""
        options = sheets.as_written(self._options, Path(self._path))
        if options.sheet and not Reader(self.source, options, labelled=False).sample():
            options = replace(options, sheet=None)
        plain = Reader(self.source, options, labelled=False)
        if options != self._options and any(map(sheets.is_sheet, plain.sample())):
            self._options = options

    @property
    def _keeps_all(self) -> bool:
        return not (self._labelled or self._keep_unlabelled)

    def _records(self) -> Records:
        name, options = self._path, self._options

        def as_stored() -> Records:
            if self._frame is not None:
                return frame_records(self._frame)
            is_table = self._labelled or self._is_table
            return source_records(name, options, is_table, self._split, self._notify)

        def read() -> Records:
            return plain_records(as_stored, name, options, self._labelled, self._notify)

        if self._is_whole:
            return read()
        return records_of_split(read, self._split, name, options, self._notify)

    def _row(self, record: Record, columns: Columns, labels: LabelCells | None) -> Row | None:
        text = self._text(record, columns.text)
        row_id = self._text(record, columns.id) if columns.id else None
        if self._keeps_all:
            return Row(record.line, text, id=row_id)
        sides = ("source", "target") if self.pairs else ("text", "label")
        reason = record.left_out or (None if text.strip() else f"blank {sides[0]}")
        if not reason:
            # Beside weak labels, a blank does not mean that no label applies.
            is_open = columns.weak_label and all(map(is_blank, _cells(record, columns.label)))
            label = UNLABELLED if is_open else self._label(record, columns.label, labels)
            if label != UNLABELLED or self._keep_unlabelled:
                spans = (
                    self._spans(record, columns.rationale[0], text) if columns.rationale else None
                )
                return Row(record.line, text, label, row_id, spans)
        self._skip(record, reason or f"blank {sides[1]}")
        return None

    def _with_pick(self, row: Row, record: Record, column: str | None) -> Row:
        try:
            cell = picks.pick_in(record, column)
            return row._replace(**picks.pick_fields(cell)) if cell else row
        except CellError as error:
            raise SanaError(f"{self._place(record)}: {picks.PICKED} {error}") from None

    def _text(self, record: Record, columns: tuple[str, ...]) -> str:
        try:
            text = "\n".join(filter(None, map(as_text, _cells(record, columns))))
        except CellError as error:
            raise SanaError(f"{self._place(record)}: {quote_all(columns)} {error}") from None
        if len(text) > MAX_ROW_CHARACTERS:
            raise row_too_long(self._place(record))
        return text

    def _label(self, record: Record, columns: tuple[str, ...], labels: LabelCells | None) -> Label:
        if labels is None:
            return self._text(record, columns).strip()
        try:
            return labels.label(_cells(record, columns))
        except CellError as error:
            raise SanaError(f"{self._place(record)}: {quote_all(columns)} {error}") from None

    def _check_garbling(self, record: Record, text: str) -> None:
        """Warns once of UTF-8 that was decoded as something else, here or before it was saved."""
        if not self._unchecked or text.isascii():
            return
        self._unchecked -= 1
        words = " ".join(word for word in text[:2000].split(" ") if not word.isascii())
        if len(repaired := ftfy.fix_encoding(words)) < len(words):
            self._unchecked = 0
            self._notify(
                f"{self._place(record)} looks garbled, with {quote(words, 30)} for "
                f"{quote(repaired, 30)}, as when UTF-8 is encoded twice. Texts are read as they "
                "stand; export the data again, or check --encoding."
            )

    def _is_prose(self, sample: list[Record]) -> bool:
        is_plain = replace(self._options, lexicon_column=None) == ReadOptions()
        return is_plain and "column 1" in sample[0].values and is_prose(Path(self._path))

    def _notify(self, message: str) -> None:
        if message not in self.notices:  # A source with splits is read twice.
            self.notices.append(message)

    def _place(self, record: Record) -> str:
        return record.file or f"{self.source} line {record.line}"

    def _spans(self, record: Record, column: str, text: str) -> Spans | None:
        value = value_at(record.values, column)
        try:
            pairs = json.loads(value.strip() or "[]") if isinstance(value, str) else value
            spans = [(int(start), int(end)) for start, end in pairs or []]
            if all(0 <= start <= end <= len(text) for start, end in spans):
                return spans
        except (TypeError, ValueError, OverflowError, RecursionError):
            if not self._options.rationale_column:
                return None  # A column of that name may well hold prose.
        raise SanaError(
            f"{self._place(record)}: the rationale {quote(value)} does not fit the text; give "
            f"[[start, end], ...] with character offsets from 0 to {len(text)}."
        )


def _cells(record: Record, columns: tuple[str, ...]) -> list[Any]:
    return [value_at(record.values, column) for column in columns]
