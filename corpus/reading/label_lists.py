"""Parses a cell in which several labels are written out, as a list or between separators."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection
from typing import Any

from sana.corpus.labels import label_key

_SEPARATORS = "|;；\n,，、"
_PIECE_END = re.compile(r"[|;；\n,，、#]| \(| [-–—] |[.:] | is ")
_CLOSING = {"[": "]", "(": ")", "{": "}"}
_QUOTED = r"""u?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_QUOTED_ITEMS = re.compile(rf"(?:[\s,]*{_QUOTED})+[\s,]*")
_NUMPY_SCALAR = re.compile(r"""\bnp\.\w{1,12}\(('[^']*'|"[^"]*"|[^()]*)\)""")
_NUMPY_ARRAY = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^,]{1,20})?\)", re.DOTALL)
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def unwrapped(cell: str) -> list[Any] | dict[str, Any] | str | None:
    """Reads a list or dictionary as JSON, Python, NumPy or a person writes it.

    Items without quotation marks come back as one text. A cell without brackets gives None.
    """
    cell = re.sub(r"\A```\w*\s|```\Z", "", cell).strip()
    if cell.startswith("array(") and (array := _NUMPY_ARRAY.fullmatch(cell)):
        cell = array[1]
    if cell == "set()":
        return []
    if len(cell) < 2 or _CLOSING.get(cell[0]) != cell[-1]:
        return None
    cell = _NUMPY_SCALAR.sub(r"\1", cell)
    inner = cell[1:-1].strip()
    if "'" not in inner and '"' not in inner:
        is_remark = cell[0] == "(" and "," not in inner
        return inner or [] if not (inner and is_remark) and not set(inner) & set("[]{}") else None
    if _QUOTED_ITEMS.fullmatch(inner):  # NumPy writes no commas, and Python would join the items.
        cell = f"[{','.join(re.findall(_QUOTED, inner))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = parse(cell)
        except _NOT_A_LITERAL:
            continue
        if isinstance(value, list | tuple | dict):
            return value if isinstance(value, dict) else list(value)
    return inner.replace('"', "")


def choose_separators(cells: Collection[str], is_list: bool) -> str:
    """Returns what parts the labels, or "". One serves a file, so "Arts, crafts|Food" is two.

    Unless the cells are known to be lists, the parts of some cell must all occur alone too.
    """
    alone = {cell.casefold() for cell in cells}

    def joins_known_labels(separator: str) -> bool:
        parted = (parts(cell.casefold(), separator) for cell in cells)
        return any(len(set(names)) > 1 and alone.issuperset(names) for names in parted)

    text = "".join(cells)
    usual = next((separator for separator in _SEPARATORS if separator in text), "")
    if not is_list:
        return next((s for s in (usual, "#") if s and joins_known_labels(s)), "")
    if usual:
        return usual
    if re.fullmatch(r"[-+.\de ]*", text):
        return _SEPARATORS + " "
    return _SEPARATORS + next((s for s in "#/+ " if joins_known_labels(s)), "")


def split_labels(cell: str, separators: str) -> list[str]:
    if separators and "__label__" in cell:
        return [name.strip(" ,") for name in cell.split("__label__")]
    return parts(cell, next((s for s in separators if s in cell), ""))


def parts(cell: str, separator: str) -> list[str]:
    pieces = cell.split(separator) if separator else [cell]
    return [piece.strip() for piece in pieces if piece.strip()]


def joined_looking(classes: Collection[str]) -> list[str]:
    """Returns the classes that share a part with another, as `a|b` and `a (so I think)` may."""
    pieces = {name: set(map(label_key, _PIECE_END.split(name))) - {""} for name in classes}
    holders = Counter(piece for own in pieces.values() for piece in own)
    return [
        name
        for name, own in pieces.items()
        if len(own) > 1
        and any(holders[piece] > 1 for piece in own)
        and not re.fullmatch(r"-?\d+,\d+", name)
    ]
