"""Tells a source's format, and hands it to the code that reads that format."""

import re
from pathlib import Path

from sana.core.errors import SanaError
from sana.core.extras import require_extra
from sana.corpus.reading.delimited import read_cells
from sana.corpus.reading.folders import folder_records, shard_records, shards_in
from sana.corpus.reading.grid import grid_records
from sana.corpus.reading.json_records import json_records, looks_like_json
from sana.corpus.reading.line_records import fasttext_records, line_records, looks_like_fasttext
from sana.corpus.reading.options import PairOptions, ReadOptions
from sana.corpus.reading.source import extension, first_bytes
from sana.corpus.reading.table import Notify, Records
from sana.corpus.reading.text import TextFile

_UNREAD = {  # By a file's first bytes.
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as xlsx or CSV",
    b"ARROW1|\xff{4}": "an Arrow file, as from save_to_disk or Feather; write it with to_parquet",
    b"SQLite format 3": "a SQLite database; export its table as CSV",
    b"\x80[\x02-\x05]": "a Python pickle; write it with to_parquet",
}


def source_records(
    source: str, options: ReadOptions, labelled: bool, split: str, notify: Notify
) -> Records:
    if source.startswith("tfds:"):
        require_extra("tfds", source)
        from sana.corpus.reading.tfds_records import tfds_records

        return tfds_records(source, split)

    def read(path: Path) -> Records:
        return _file_records(path, options, labelled, notify)

    if not (path := Path(source)).is_dir():
        return read(path)
    if shards := shards_in(path):
        return shard_records(path, shards, split, read, notify)
    if isinstance(options, PairOptions):
        raise SanaError(f"{path} is a folder; give a file with source and target columns.")
    return folder_records(path, split, options.encoding, notify)


def is_prose(path: Path) -> bool:
    """Says whether a file is plain lines, whose commas only look like delimiters."""
    if not path.is_file() or _binary_format(path):
        return False
    file = TextFile(path, None, lambda _: None)
    return _text_format(file) == "csv" and read_cells(file, ReadOptions(), False) is None


def _file_records(path: Path, options: ReadOptions, labelled: bool, notify: Notify) -> Records:
    if path.exists() and not path.is_file():
        raise SanaError(f"{path} is a pipe or device, which cannot be reread; save it first.")
    kind = options.format or _binary_format(path)
    if kind == "xlsx":
        from sana.corpus.reading.workbook import sheet_rows

        return grid_records(sheet_rows(path, options, notify), str(path), options, notify)
    if kind == "parquet":
        from sana.corpus.reading.parquet import parquet_records

        return parquet_records(path)
    file = TextFile(path, options.encoding, notify)
    kind = kind or _text_format(file)
    if kind == "json":
        return json_records(file, options)
    if kind == "fasttext":
        return fasttext_records(file)
    if kind == "lines" or (cells := read_cells(file, options, labelled)) is None:
        return line_records(file)
    return grid_records(cells, str(path), options, notify)


def _binary_format(path: Path) -> str | None:
    start = first_bytes(path, 16)
    for magic, cause in _UNREAD.items():
        if re.match(magic, start):
            raise SanaError(f"{path} is {cause}.")
    return {b"PK\3\4": "xlsx", b"PAR1": "parquet"}.get(start[:4])


def _text_format(file: TextFile) -> str:
    if looks_like_json(file.head) or (
        extension(file.path) in (".jsonl", ".ndjson") and "{" in file.head[:200]
    ):
        return "json"
    return "fasttext" if looks_like_fasttext(file.head) else "csv"
