"""Reads `classes`: names in a text or a list, names with descriptions, or a file of either."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.config import MAX_DESCRIPTION
from sana.core.errors import BadInputError, SanaError, quote, quote_all
from sana.corpus.labels import class_names, label_key
from sana.corpus.lexicons.list_documents import SUFFIXES, parse_document
from sana.corpus.reading.delimited import DELIMITERS, read_cells
from sana.corpus.reading.grid import MARKDOWN_RULE
from sana.corpus.reading.limits import MAX_CLASSES, MAX_LABEL_CHARACTERS
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source import extension, first_bytes
from sana.corpus.reading.table import GridRow
from sana.corpus.reading.text import TextFile

Classes = str | os.PathLike | Iterable | Mapping
Described = tuple[str, str, str]  # A place for messages, a class, and its description or "".
_SUFFIXES = (*SUFFIXES, ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".md")
_CLASS_HEADINGS = {"class", "classes", "label", "labels", "category", "categories", "intent"}
_CLASS_HEADINGS |= {"topic", "name", "classname", "labelname", "categoryname"}
_DESCRIPTION_HEADINGS = {"description", "descriptions", "desc", "definition", "meaning"}
_DESCRIPTION_HEADINGS |= {"classdescription", "labeldescription", "categorydescription"}
_YAML_NULLS = ("null", "Null", "NULL", "~")
_MAX_TITLE_ROWS, _MAX_BYTES = 30, 20_000_000


def read_classes(given: Classes | None) -> dict[str, str]:
    """Returns each class with its description, or with "".

    >>> read_classes("billing, other")
    {'billing': '', 'other': ''}
    """
    if given is None:
        return {}
    if names_a_file(given):
        return _checked(_from_file(Path(str(given))))
    if isinstance(given, Mapping):
        return _checked(("classes", str(k), _description(k, v)) for k, v in given.items())
    if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
        raise BadInputError(f"--classes {quote(given)} looks like JSON; save it as a .json file.")
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise BadInputError(
            f"classes is a {type(given).__name__}; give names, {{name: description}} or a path."
        )
    names = class_names(given if isinstance(given, str) else list(given))
    return _checked(("classes", name, "") for name in names)


def names_a_file(given: object) -> bool:
    """A mistyped path must not pass for a class's name."""
    if isinstance(given, str):
        is_file = os.access(given, os.F_OK) and Path(given).is_file()  # It may be too long for one.
        return is_file or extension(Path(given)) in _SUFFIXES
    return isinstance(given, os.PathLike)


def _description(name: object, value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, str):
        raise BadInputError(
            f"classes has {quote(value)} for {quote(name)}; give a line of text or None. A "
            "class's words go in the lexicon."
        )
    return value


def _checked(found: Iterable[Described]) -> dict[str, str]:
    classes, spellings = dict[str, str](), dict[str, str]()
    for place, typed, text in found:
        name, line = typed.strip(), " ".join(text.split())
        if not name:
            raise BadInputError(f"{place}: the description {quote(line)} has no class; name it.")
        if len(name) > MAX_LABEL_CHARACTERS or len(line) > MAX_DESCRIPTION:
            raise BadInputError(
                f"{place}: {quote(name)} is over the limit of {MAX_LABEL_CHARACTERS:,} characters "
                f"for a name, or of {MAX_DESCRIPTION:,} for a description; shorten it."
            )
        name = spellings.setdefault(label_key(name), name)
        if line and classes.get(name, "") not in ("", line):
            raise BadInputError(f"{place}: {quote(name)} has a second description; keep one.")
        classes[name] = line or classes.get(name, "")
        if len(classes) > MAX_CLASSES:
            raise BadInputError(f"{place}: the classes are over the limit of {MAX_CLASSES:,}.")
    return classes


def _from_file(path: Path) -> list[Described]:
    if not path.is_file():
        raise SanaError(f"--classes {quote(path, 300)} is not a file here; check the path.")
    if len(start := first_bytes(path, _MAX_BYTES + 1)) > _MAX_BYTES:
        raise SanaError(f"{path} is over {_MAX_BYTES:,} bytes; check that it lists the classes.")
    if start.startswith(b"PK\3\4"):
        from sana.corpus.reading.workbook import sheet_rows

        found = _from_table(list(sheet_rows(path, ReadOptions(), events.note)), path)
    else:
        found = _from_text(TextFile(path, None, events.note))
    if not found:
        raise SanaError(
            f"{path} has no classes that can be read; give it the header class,description and a "
            "row for each class, or write {class: description} as JSON or YAML."
        )
    return found


def _from_text(file: TextFile) -> list[Described]:
    path, lines = file.path, [line.rstrip("\r\n") for _, line in file.lines()]
    unfenced = ["" if line.startswith("```") else line for line in lines]  # As pasted from a chat.
    if (document := parse_document(unfenced, path)) is not None:
        return list(_from_document(document, path))
    tables = []
    for delimiter in DELIMITERS:
        with suppress(SanaError):  # Quotes seem broken under the wrong delimiter.
            tables.append(list(read_cells(file, ReadOptions(delimiter=delimiter), True) or ()))
    if headed := [rows for rows in tables if _header(_filled(rows))]:
        return _from_table(headed[0], path)
    rows = list(read_cells(file, ReadOptions(), True) or ())
    return _from_table(rows, path) if all(len(_cells(t)) < 2 for t in tables) else []


def _from_table(rows: list[GridRow], path: Path) -> list[Described]:
    rows = _filled(rows)
    if not (header := _header(rows)):
        return _from_one_column(rows, path)
    top, headings = header
    named = [column for column, heading in enumerate(headings) if heading in _CLASS_HEADINGS]
    named = [column for column in named if headings[column] == "class"] or named
    described = [c for c, heading in enumerate(headings) if heading in _DESCRIPTION_HEADINGS]
    if named[1:] or described[1:]:
        raise SanaError(
            f"{path} line {rows[top][0]}: it is unclear which of {quote_all(rows[top][1])} to "
            'read; name one column "class" and one "description".'
        )
    found, last = [], max(column for column, heading in enumerate(headings) if heading)
    for line, cells in (row for row in rows[top + 1 :] if row[1] != rows[top][1]):
        cells = cells + [""] * len(headings)
        if rest := list(filter(None, cells[len(headings) :])):  # A typed description has commas.
            if described[0] != last:
                raise SanaError(
                    f"{path} line {line} has more cells than the header; put quotation marks "
                    "around a description that holds the delimiter."
                )
            cells[last] = ", ".join([cells[last], *rest])
        if cells[named[0]] or cells[described[0]]:
            found.append((f"{path} line {line}", cells[named[0]], cells[described[0]]))
    return found


def _from_one_column(rows: list[GridRow], path: Path) -> list[Described]:
    """Only a plain text file may lack a heading."""
    if not rows or len(_cells(rows)) > 1:
        return []
    names = [(f"{path} line {line}", "".join(cells), "") for line, cells in rows]
    headings = [n for n, row in enumerate(names[:_MAX_TITLE_ROWS]) if _is_lone_heading(row[1])]
    return names[headings[0] + 1 :] if headings else names if extension(path) == ".txt" else []


def _is_lone_heading(cell: str) -> bool:
    return _heading(cell) in _CLASS_HEADINGS - {"name", "topic"}  # Those may be classes.


def _filled(rows: list[GridRow]) -> list[GridRow]:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    return [
        row for row in stripped if any(row[1]) and not MARKDOWN_RULE.fullmatch("|".join(row[1]))
    ]


def _cells(rows: list[GridRow]) -> list[str]:
    """Returns the filled cells of the fullest row."""
    return max(([c for c in cells if c.strip()] for _, cells in rows), key=len, default=[])


def _header(rows: list[GridRow]) -> tuple[int, list[str]] | None:
    for index, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        headings = list(map(_heading, cells))
        if _CLASS_HEADINGS & {*headings} and _DESCRIPTION_HEADINGS & {*headings}:
            return index, headings
    return None


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))


def _from_document(document: Any, path: Path) -> Iterator[Described]:
    """`parse_document` gives only texts, lists and dicts."""
    if isinstance(document, list):
        for number, item in enumerate(document, 1):
            if isinstance(item, str):
                yield f"{path} item {number}", item, ""
            elif isinstance(item, dict):
                yield from _from_document(item, path)
            else:
                raise _nested(path)
    elif not isinstance(document, dict):
        return
    elif wrapped := [v for k, v in document.items() if _is_lone_heading(k) and _is_nested(v)]:
        if len(document) > 1 and any(_is_nested(v) for v in document.values() if v != wrapped[0]):
            raise _nested(path)
        yield from _from_document(wrapped[0], path)
    elif _is_record(document):
        cells = [_text(value) if isinstance(value, str) else "" for value in document.values()]
        header = [*document] if _header([(1, [*document])]) else [*document, "description"]
        rows = [(1, header), (1, cells)]
        yield from ((str(path), name, line) for _, name, line in _from_table(rows, path))
    else:
        for name, value in document.items():
            if isinstance(value, dict):
                lines = [v for k, v in value.items() if _heading(k) in _DESCRIPTION_HEADINGS]
                value = lines[0] if lines else value
            if not isinstance(value, str):
                raise _nested(path)
            yield str(path), name, _text(value)


def _is_record(document: dict) -> bool:
    """Tells {"class": "spam", "description": ...} from {"spam": ...}."""
    is_bare = {*map(_heading, document)} - {"id"} <= _CLASS_HEADINGS
    return bool(document) and (is_bare or bool(_header([(1, [*document])])))


def _is_nested(value: Any) -> bool:
    return not isinstance(value, str)


def _text(value: str) -> str:
    return "" if value in _YAML_NULLS else value


def _nested(path: Path) -> SanaError:
    return SanaError(
        f"{path} holds more than classes and their descriptions; write {{class: description}}, "
        "and give a class's words to --lexicon."
    )
