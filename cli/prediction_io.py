"""Where `sana predict` gets its texts and puts its answers."""

import codecs
import csv
import json
import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from sana.cli.highlight import print_predictions, print_translations, strongest_words
from sana.core import events
from sana.core.earlier_run import KINDS
from sana.core.errors import SanaError, count
from sana.core.files import atomic_file, checked_destination, is_among
from sana.corpus.reading.names import is_number
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.runs.reading import reading_for
from sana.serving.runtime.prediction import Prediction, warn_of_blanks
from sana.serving.runtime.translation import Translation

Answer = tuple[Row, Any]  # With a Prediction or a Translation.
_CHUNK_ROWS, _CHUNK_VALUES = 1024, 2_000_000
_COLUMNS = ("id", "text", "label", "probability", "truncated", "top_words")
_PAIR_COLUMNS = ("id", "source", "output", "truncated")
_TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_UNWRITABLE = (".xlsx", ".parquet", ".gz")


@contextmanager
def input_rows(
    texts: list[str], source: str | None, options: ReadOptions, pairs: bool, model: Path | None
) -> Iterator[Iterable[Row]]:
    """`model` is a SavedModel, whose run may say how to read the source."""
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
        kind: dict[str, Any] = {"labelled": False, "split": "test", "pairs": pairs}
        if model:
            options = reading_for(model, str(source), options, **kind)
        reader = Reader(str(source), options, **kind)
        rows = iter(reader)
        first = list(islice(rows, 1))  # A bad file fails here, before the model loads.
        yield chain(first, rows)
        for notice in reader.notices:
            events.warn(notice)


def checked_output(output: str | None, *inputs: str | Path | None) -> Path | None:
    """Checks --output, or else standard output, against the `inputs`. "-" is standard input."""
    if output is None:
        if is_among(Path("/dev/stdout"), [i for i in inputs if i and not Path(i).is_dir()]):
            raise SanaError("Standard output goes to the input file; send it to another.")
        return None
    path = checked_destination(output, inputs)
    if path.suffix.lower() in _UNWRITABLE:
        raise SanaError(f"--output cannot write {path.suffix}; name a .csv, .tsv or .jsonl file.")
    return path


def asked_options(arguments: Namespace, pairs: bool) -> dict[str, bool]:
    """Returns the arguments for a model's `predict`."""
    options = {name: True for name in ("all_classes", "greedy") if getattr(arguments, name)}
    if ("all_classes" if pairs else "greedy") in options:
        flag = "--all-classes" if pairs else "--greedy"
        raise SanaError(f"{flag} is for {KINDS[not pairs]}, and this is {KINDS[pairs]}; drop it.")
    return options


def is_blank(answer: Prediction | Translation) -> bool:
    return not answer.source_words if isinstance(answer, Translation) else answer.blank


def predicted(
    model: Any, rows: Iterable[Row], options: dict[str, bool], classes: int = 1
) -> Iterator[Answer]:
    """Yields each row's answer, and holds only one chunk's answers at a time."""
    blank = 0
    for chunk in _chunks(rows, classes, "all_classes" in options):
        answers = model.predict([row.text for row in chunk], **options)
        blank += sum(map(is_blank, answers))
        yield from zip(chunk, answers, strict=True)
        del answers
    warn_of_blanks(blank)


def _chunks(rows: Iterable[Row], classes: int, all_classes: bool) -> Iterator[list[Row]]:
    """With many classes a chunk has fewer rows, since an answer has values for each class."""
    chunk, values = list[Row](), 0
    for row in rows:
        chunk.append(row)
        values += classes * (3 + all_classes * len(row.text))
        if len(chunk) == _CHUNK_ROWS or values > _CHUNK_VALUES:
            yield chunk
            chunk, values = [], 0
    if chunk:
        yield chunk


def write(
    answers: Iterator[Answer],
    output: Path | None,
    as_json: bool,
    pairs: bool,
    places: Iterator[str] | None = None,
) -> None:
    """`places` gives each row of a file a `place`."""
    if output is None and as_json:
        sys.stdout.writelines(map(_json_line, answers))
    elif output is None:
        (print_translations if pairs else print_predictions)(answers)
    else:
        delimiter = None if as_json else _TABLE_DELIMITERS.get(output.suffix.lower())
        with atomic_file(output) as stream:
            if delimiter:
                rows = _write_table(answers, stream, delimiter, pairs, places)
            else:
                lines = (_json_line(answer, places and next(places)) for answer in answers)
                rows = sum(bool(stream.write(line.encode())) for line in lines)
        events.note(f"Wrote {count(rows, 'prediction')} to {output}.")


def _json_line(answer: Answer, place: object = None) -> str:
    row, prediction = answer
    names = {"id": row.id, "place": place}
    given = {name: value for name, value in names.items() if value is not None}
    return json.dumps(given | prediction.to_dict()) + "\n"


def _write_table(
    answers: Iterator[Answer],
    stream: BinaryIO,
    delimiter: str,
    pairs: bool,
    places: Iterator[str] | None,
) -> int:
    rows, is_ascii = 0, True
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as table:
        # Quoting everything keeps a cell whole in spreadsheets that split on semicolons too.
        writer = csv.writer(table, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        first = list(islice(answers, 1))
        extras = list(_extra_cells(first[0][1])) if first and not pairs else []
        header = _PAIR_COLUMNS if pairs else [*_COLUMNS, *extras, "blank"]
        csv.writer(table, delimiter=delimiter).writerow([*header, "place"] if places else header)
        for row, answer in chain(first, answers):
            rows += 1
            values = [str(rows) if row.id is None else row.id, row.text, *_cells(answer)]
            values += [next(places)] if places else []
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
    extras = [*_extra_cells(answer).values(), str(answer.blank).lower()]
    return [answer.label, probability, truncated, words, *extras]


def _extra_cells(prediction: Prediction) -> dict[str, str]:
    cells = {}
    if prediction.labels is not None:
        cells["labels"] = "|".join(prediction.labels)
    if prediction.abstained is not None:
        cells["abstained"] = str(prediction.abstained).lower()
    if prediction.unfamiliar is not None:
        cells["unfamiliar"] = str(prediction.unfamiliar).lower()
    cells["rule"] = prediction.rule or ""
    return cells


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    # Other programs cut a cell at a NUL, and UTF-8 cannot hold half of a surrogate pair.
    cell = cell.replace("\0", " ").encode("utf-8", "replace").decode()
    risky = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky and not is_number(cell) else cell
