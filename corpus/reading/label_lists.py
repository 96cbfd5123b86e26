"""Cells that hold several labels: a list, a list written out, or names between separators."""

import ast
import json
import math
from collections.abc import Iterable
from typing import Any

_SEPARATORS = "|;,"


def holds_several(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, list) and len(cell) > 1 for cell in cells)


def choose_separators(cells: Iterable[Any]) -> str:
    """One separator serves a file, so that "Arts, crafts|Food" is two labels."""
    text = "".join(cell for cell in cells if isinstance(cell, str))
    return next((separator for separator in _SEPARATORS if separator in text), _SEPARATORS)


def label_values(cell: Any, separators: str) -> list[Any]:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return []
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [cell]
    if cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):  # pandas writes lists as Python does.
            try:
                if isinstance(values := parse(cell.strip()), list):
                    return values
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell.split(next((s for s in separators if s in cell), separators[0]))
