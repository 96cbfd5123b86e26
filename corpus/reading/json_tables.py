"""Finds the rows in a file that is one JSON object: under keys, or laid out by pandas."""

from collections.abc import Iterable, Iterator
from typing import Any

from sana.core.errors import SanaError, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.limits import CELL_BYTES, check_columns, check_expansion
from sana.corpus.reading.options import ReadOptions, names_a_side
from sana.corpus.reading.table import value_at

_WRAPPERS = ("data", "rows", "records", "items", "examples")


def parted_rows(
    document: dict[str, Any], name: str, options: ReadOptions
) -> Iterator[tuple[str | None, Any]]:
    """Yields each row, after the key of its split if there are splits."""
    tables = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    if any(map(names.is_split, tables)) and not _is_row(document, options):
        for key, table in tables.items():
            if names.split_of(key) or _is_list_of_rows(table):
                yield from ((key, row) for row in _rows(table, name, options))
    else:
        yield from ((None, row) for row in _rows(document, name, options))


def _rows(table: Any, name: str, options: ReadOptions) -> Iterable[Any]:
    if isinstance(table, list):
        return table
    columns, data = table.get("columns"), table.get("data")
    if isinstance(columns, list) and isinstance(data, list) and {*map(type, data)} == {list}:
        return (dict(zip(map(str, columns), row, strict=False)) for row in data)
    lists = [key for key, value in table.items() if _is_list_of_rows(value)]
    wrappers = [key for key in lists if key in _WRAPPERS]
    is_label_studio_task = isinstance(data, dict) and "annotations" in table
    if is_label_studio_task or isinstance(value_at(table, options.text_column or ""), str):
        return [table]
    if not wrappers and _is_row(table, options) and lists[:1] != list(table)[:1]:
        return [table]
    if len(lists := wrappers or lists) > 1:
        raise SanaError(
            f"{name} has rows under {quote_all(lists)}; keep one of these keys, or name them "
            "train, validation and test."
        )
    if lists or (len(table) == 1 and isinstance(data, list)):
        return table[(lists or ["data"])[0]]
    if not all(isinstance(cells, list | dict) for cells in table.values()):
        return table.values() if all(map(str.isdecimal, table)) else [table]
    rows = {k: row for k, row in table.items() if isinstance(row, dict) and _is_row(row, options)}
    if rows == table and not any(names.suggests(key, "text") for key in table):
        return (({} if key.isdecimal() else {"id": key}) | row for key, row in rows.items())
    return _by_columns(table, name, options)


def _by_columns(table: dict[str, Any], name: str, options: ReadOptions) -> Iterable[Any]:
    """Reads {"text": [...], "label": [...]}, or the same with a key for each row."""
    columns = {key: dict(enumerate(c)) if isinstance(c, list) else c for key, c in table.items()}
    lengths = {len(cells) for cells in table.values() if isinstance(cells, list)}
    is_named = len(columns) == 1 or any(_names_a_column(key, options) for key in columns)
    if len(lengths) > 1 or (lengths and not is_named):
        raise SanaError(
            f"{name}: {quote_all(columns)} are not columns of one length with a usual name; give "
            '--text-column, or write [{"text": ..., "label": ...}, ...].'
        )
    keys = {key: None for cells in columns.values() for key in cells}
    check_columns(name, len(columns))
    check_expansion(name, sum(map(len, columns.values())), CELL_BYTES * len(keys) * len(columns))
    return ({column: cells.get(key) for column, cells in columns.items()} for key in keys)


def _names_a_column(key: str, options: ReadOptions) -> bool:
    given = {*options.names_given("text"), *options.names_given("label"), *options.side_names()}
    is_usual = names.suggests(key, "text") or names.suggests(key, "label")
    return is_usual or names.normal(key) in given or names_a_side(key, options)


def _is_row(values: dict[str, Any], options: ReadOptions) -> bool:
    return any(isinstance(v, str) and _names_a_column(key, options) for key, v in values.items())


def _is_list_of_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
