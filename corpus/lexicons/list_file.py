"""Opens a word list's file, and gives it to the reader of its form."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sana.core.errors import SanaError
from sana.corpus.lexicons.list_columns import ColumnReader
from sana.corpus.lexicons.list_documents import document_entries, parse_document
from sana.corpus.lexicons.list_lines import line_rows
from sana.corpus.lexicons.list_tables import table_entries
from sana.corpus.lexicons.liwc import is_liwc, liwc_entries
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source import first_bytes
from sana.corpus.reading.table import GridRow, Notify
from sana.corpus.reading.text import TextFile

MAX_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class ListSource:
    """A `--lexicon` value, with what helps to read it if it is a file."""

    name: str
    read: ReadOptions = field(default_factory=ReadOptions)  # Only `encoding` and `sheet` count.
    classes: Iterable[str] = ()  # They tell a table's categories from its entries.

    @classmethod
    def of(cls, source: "str | Path | ListSource") -> "ListSource":
        return source if isinstance(source, ListSource) else cls(str(source))

    def __str__(self) -> str:
        return self.name


def read_word_list(file: Path | ListSource, notify: Notify) -> WordList:
    source = ListSource.of(file)
    path = Path(source.name)
    reader = ColumnReader(path, source.classes, notify)
    if _is_workbook(path):
        entries = table_entries(reader, _sheet_rows(path, source.read, notify))
    elif is_liwc(lines := _lines(path, source.read, notify)):
        entries = liwc_entries(lines, path, notify)
    elif (document := parse_document(lines, path)) is not None:
        entries = document_entries(document, reader)
    else:
        entries = table_entries(reader, line_rows(lines, path, notify))
    word_list = WordList.of(entries)
    if not word_list.weights and not word_list.ignored:
        raise SanaError(f"{path} has no entries; put one word or phrase on each line.")
    return word_list


def read_rows(source: ListSource, notify: Notify) -> list[GridRow]:
    """Returns each line's number and filled cells, from text or a workbook, without comments."""
    if _is_workbook(path := Path(source.name)):
        rows = _sheet_rows(path, source.read, notify)
    else:
        rows = line_rows(_lines(path, source.read, notify), path, notify)
    return [(number, list(filter(None, cells))) for number, cells in rows if any(cells)]


def _is_workbook(path: Path) -> bool:
    return first_bytes(path, 4) == b"PK\3\4"


def _sheet_rows(path: Path, read: ReadOptions, notify: Notify) -> list[GridRow]:
    from sana.corpus.reading.workbook import sheet_rows

    try:
        rows = list(sheet_rows(path, ReadOptions(sheet=read.sheet), notify))
    except SanaError as error:  # --sheet may be meant for the data.
        try:
            rows = list(sheet_rows(path, ReadOptions(), notify))
        except SanaError:
            raise error from None
    return [(number, [cell.strip() for cell in cells]) for number, cells in rows]


def _lines(path: Path, read: ReadOptions, notify: Notify) -> list[str]:
    """`--encoding` may be meant for the data, so a list in UTF-8, such as an audit, stays so."""
    if read.encoding:
        with suppress(SanaError):
            lines = _decoded(TextFile(path, "utf-8", notify))
            if not any("\0" in line or "\x1b" in line for line in lines):
                return lines
    return _decoded(TextFile(path, read.encoding, notify))


def _decoded(file: TextFile) -> list[str]:
    lines, size = [], 0
    for _, line in file.lines():
        # A list that was pasted from a chat comes between Markdown fences.
        lines.append("" if line.startswith("```") else line.rstrip("\r\n"))
        if (size := size + len(line)) > MAX_CHARACTERS:
            raise SanaError(
                f"{file.path} is over a list's limit of {MAX_CHARACTERS:,} characters; check that "
                "--lexicon names the list, or keep only its strongest entries."
            )
    return lines
