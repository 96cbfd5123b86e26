"""Where `sana predict` gets its texts and puts its answers."""

import codecs
import csv
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from sana.cli.highlight import print_predictions, print_translations, strongest_words
from sana.core import events
from sana.core.errors import SanaError, count
from sana.core.files import atomic_file
from sana.corpus.reading.names import is_number
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader, Row
from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.translation import Translation

Answer = tuple[Row, Any]  # With a Prediction or a Translation.
_CHUNK_ROWS = 1024
_COLUMNS = ("id", "text", "label", "probability", "truncated", "top_words")
_PAIR_COLUMNS = ("id", "source", "output", "truncated")
_TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}


@contextmanager
def input_rows(
    texts: list[str], source: str | None, options: ReadOptions, pairs: bool
) -> Iterator[Iterable[Row]]:
    if texts and source:
        raise SanaError("Both texts and --input were given; give one or the other.")
    if texts:
        yield [
            Row(n, os.fsencode(text).decode("utf-8", "replace")) for n, text in enumerate(texts, 1)
        ]
        return
    if source is None and sys.stdin.isatty():
        raise SanaError("There is nothing to predict; give texts, or a file with --input.")
    with ExitStack() as stack:
        if source in (None, "-", "/dev/stdin"):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "stdin")
            with path.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            if source is None and not path.stat().st_size:
                raise SanaError("There is nothing to predict; give texts, or a file with --input.")
            source = str(path)
        reader = Reader(str(source), options, labelled=False, split="test", pairs=pairs)
        rows = iter(reader)
        first = list(islice(rows, 1))  # A bad file fails here, before the model loads.
        yield chain(first, rows)
        for notice in reader.notices:
            events.warn(notice)


def checked_output(output: str | None, source: str | None) -> Path | None:
    if output is None:
        return None
    path = Path(output).resolve()
    if source and path == Path(source).resolve():
        raise SanaError(f"--output {output} is the input file; name another, so that it is kept.")
    if path.suffix.lower() in (".xlsx", ".parquet", ".gz"):
        raise SanaError(f"--output cannot write {path.suffix}; name a .csv, .tsv or .jsonl file.")
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise SanaError(
            f"--output {output} cannot be written; name a file in a folder that exists."
        )
    return path


def predicted(model: Any, rows: Iterable[Row], options: dict[str, bool]) -> Iterator[Answer]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        predictions = model.predict([row.text for row in chunk], **options)
        yield from zip(chunk, predictions, strict=True)


def write(answers: Iterator[Answer], output: Path | None, as_json: bool, pairs: bool) -> None:
    if output is None and as_json:
        sys.stdout.writelines(map(_json_line, answers))
    elif output is None:
        (print_translations if pairs else print_predictions)(answers)
    else:
        delimiter = None if as_json else _TABLE_DELIMITERS.get(output.suffix.lower())
        with atomic_file(output) as stream:
            if delimiter:
                rows = _write_table(answers, stream, delimiter, pairs)
            else:
                rows = sum(bool(stream.write(_json_line(answer).encode())) for answer in answers)
        events.note(f"Wrote {count(rows, 'prediction')} to {output}.")


def _json_line(answer: Answer) -> str:
    row, prediction = answer
    return json.dumps(({} if row.id is None else {"id": row.id}) | prediction.to_dict()) + "\n"


def _write_table(answers: Iterator[Answer], stream: BinaryIO, delimiter: str, pairs: bool) -> int:
    rows, is_ascii = 0, True
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as table:
        # Quoting everything keeps a cell whole in spreadsheets that split on semicolons too.
        writer = csv.writer(table, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        first = list(islice(answers, 1))
        extras = list(_extra_cells(first[0][1])) if first and not pairs else []
        header = _PAIR_COLUMNS if pairs else [*_COLUMNS, *extras]
        csv.writer(table, delimiter=delimiter).writerow(header)
        for row, answer in chain(first, answers):
            rows += 1
            values = [str(rows) if row.id is None else row.id, row.text, *_cells(answer)]
            cells = [_as_text(value) if isinstance(value, str) else value for value in values]
            is_ascii &= all(str(cell).isascii() for cell in cells)
            writer.writerow(cells)
        table.seek(0)
        # Excel needs the mark to read UTF-8; other programs do better without it.
        stream.write(b"" if is_ascii else codecs.BOM_UTF8)
        stream.writelines(line.encode() for line in table)
    return rows


def _cells(answer: Prediction | Translation) -> list[str | float]:
    truncated = str(answer.truncated).lower()
    if isinstance(answer, Translation):
        return [answer.output, truncated]
    words = " ".join(word.text for word, _ in strongest_words(answer))
    probability = round(answer.probabilities[answer.label], 6)
    return [answer.label, probability, truncated, words, *_extra_cells(answer).values()]


def _extra_cells(prediction: Prediction) -> dict[str, str]:
    cells = {}
    if prediction.labels is not None:
        cells["labels"] = "|".join(prediction.labels)
    if prediction.abstained is not None:
        cells["abstained"] = str(prediction.abstained).lower()
    return cells


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    risky = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky and not is_number(cell) else cell
