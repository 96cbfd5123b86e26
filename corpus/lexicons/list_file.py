"""Opens a word list's file, and gives it to the reader of its form."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sana.core.errors import SanaError, count, quote
from sana.corpus.labels import group_spellings, label_key
from sana.corpus.lexicons.dictionaries import dictionary_entries
from sana.corpus.lexicons.list_columns import ColumnReader
from sana.corpus.lexicons.list_documents import SUFFIXES, document_entries, parse_document
from sana.corpus.lexicons.list_expressions import hide_expressions, line_of, show_expressions
from sana.corpus.lexicons.list_lines import line_rows
from sana.corpus.lexicons.list_tables import table_entries
from sana.corpus.lexicons.patterns import BadPatternError
from sana.corpus.lexicons.word_list import IGNORE, Entry, WordList
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source import extension, first_bytes
from sana.corpus.reading.table import GridRow, Notify
from sana.corpus.reading.text import TextFile, is_unicode

MAX_CHARACTERS = 20_000_000
_BOLD = re.compile(r"^\*\*(\w.*)\*\*$")
_PARTS_OF_SPEECH = r"\|[A-Z]+|[/_](NN|VB|JJ|RB|ADJ|ADV|NOUN|VERB)[A-Z]?| \((n|v|adj|noun|verb)\.?\)"
# As in gain|VB, gain_NOUN, gain (verb), gain#v#1, gain.v.01 and GAIN#2.
_TAG = re.compile(rf"(?<=\w)({_PARTS_OF_SPEECH}|#[nvars](#\d+)?|\.[nvars]\.\d\d|#\d)$")


@dataclass(frozen=True)
class ListSource:
    """A `--lexicon` value, with what helps to read it if it is a file."""

    name: str
    read: ReadOptions = field(default_factory=ReadOptions)  # Its encoding, sheet and columns.
    classes: Iterable[str] = ()  # They tell a table's categories from its entries.

    @classmethod
    def of(cls, source: "str | Path | ListSource") -> "ListSource":
        return source if isinstance(source, ListSource) else cls(str(source))

    def __str__(self) -> str:
        return self.name


def read_word_list(file: Path | ListSource, notify: Notify) -> WordList:
    source = ListSource.of(file)
    path = Path(source.name)
    reader = ColumnReader(path, source.classes, notify, source.read.lexicon_column)
    if _is_workbook(path):
        rows = _sheet_rows(path, source.read, notify)
        lines, entries = [(n, "\t".join(cells)) for n, cells in rows], table_entries(reader, rows)
    else:
        typed = _lines(path, source.read, notify)
        lines, entries = list(enumerate(typed, 1)), _text_entries(typed, reader, notify)
    try:
        return _checked(entries, reader)
    except BadPatternError as error:
        line = line_of(error.entry, lines)
        raise BadPatternError(f"{path}{f' line {line}' if line else ''}: {error}") from None


def _text_entries(lines: list[str], reader: ColumnReader, notify: Notify) -> list[Entry]:
    path, entries, hidden = reader.path, None, lines
    if extension(path) not in SUFFIXES:
        hidden = list(map(hide_expressions, lines))
        entries = dictionary_entries(hidden, reader)
    if entries is None and (document := parse_document(lines, path)) is not None:
        return document_entries(document, reader)
    if entries is None:
        entries = table_entries(reader, line_rows(hidden, path, notify))
    return [Entry(show_expressions(t), show_expressions(c), w, a) for t, c, w, a in entries]


def _checked(entries: list[Entry], reader: ColumnReader) -> WordList:
    is_total = entries[2:] and entries[-1].text.casefold() in ("total", "sum")
    if is_total and abs(entries[-1].weight - sum(e.weight for e in entries[:-1])) < 1e-6:
        reader.note(f"left out the last row, {quote(entries.pop().text)}, which sums the others.")
    spellings = group_spellings(Counter(entry.category for entry in entries if entry.category))
    name_of = {typed: name for name, group in spellings.items() for typed in group}
    entries = [Entry(_BOLD.sub(r"\1", t), name_of.get(c, ""), w, a) for t, c, w, a in entries]
    tagged = sum(bool(_TAG.search(entry.text)) for entry in entries)
    if tagged > 1 and 4 * tagged > len(entries):
        entries = [entry._replace(text=_TAG.sub("", entry.text)) for entry in entries]
        reader.note(f"took a part of speech or a sense number off {tagged:,} entries.")
    positive = {entry.category for entry in entries if entry.weight > 0} - {""}
    if mixed := next((e for e in entries if e.weight < 0 and e.category in positive), None):
        raise SanaError(
            f"{reader.path}: {quote(mixed.text)} has a negative weight in the category "
            f"{quote(mixed.category)}, where others are positive; keep only the entries that speak "
            "for their category, or name only the words and weights with --lexicon-column."
        )
    word_list = WordList.of(entries)
    if not word_list.weights and not word_list.ignored:
        raise SanaError(f"{reader.path} has no entries; put one word or phrase on each line.")
    if unused := {entry.text for entry in entries} - {*word_list.weights, *word_list.ignored}:
        reader.note(f"left out {count(len(unused), 'word')} with a weight of 0 or no mark.")
    return _described(word_list, reader)


def _described(word_list: WordList, reader: ColumnReader) -> WordList:
    known = {label_key(name): name for name in word_list.side_names.values()}
    lines = {
        (known.setdefault(label_key(name), name), show_expressions(line))
        for name, line in sorted(reader.descriptions)
        if name.casefold() != IGNORE
    }
    if len(dict(lines)) < len(lines):
        reader.note("left out the descriptions, since a category has several; give each one.")
        return word_list
    return word_list.described(dict(sorted(lines)))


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
    file = TextFile(path, None if read.encoding and is_unicode(path) else read.encoding, notify)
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
