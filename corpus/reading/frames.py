"""Reads texts and tables that are already in memory: lists, arrays and pandas objects."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from sana.core.errors import BadInputError, quote, quote_all
from sana.corpus.reading.table import Record, Records

FRAME_NAME = "The DataFrame"


@runtime_checkable
class Frame(Protocol):
    """A pandas DataFrame, known by its methods so that pandas need not be imported."""

    columns: Any

    def to_numpy(self, dtype: Any = None) -> np.ndarray: ...

    def isna(self) -> "Frame": ...


def frame_records(frame: Frame) -> Records:
    """Yields a record for each row. Its line is its position from 1, whatever the index."""
    names = [str(name) for name in frame.columns]
    if repeated := sorted(name for name, times in Counter(names).items() if times > 1):
        raise BadInputError(f"{FRAME_NAME} has several columns {quote_all(repeated)}; rename them.")
    cells = np.where(frame.isna().to_numpy(), np.array(None), frame.to_numpy(object))
    for line, row in enumerate(cells, 1):
        yield Record(line, dict(zip(names, map(_plain, row), strict=True)))


def text_list(texts: Iterable[str]) -> list[str]:
    """Returns the texts of a list, array, Series, iterator or one-column table, in order."""
    if isinstance(texts, str | bytes):
        raise BadInputError("Give a list of texts, such as [text], and not one string.")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        names = list(getattr(texts, "column_names", getattr(texts, "columns", texts)))
        if isinstance(texts, Mapping) or len(names) != 1:
            raise BadInputError(
                f"The texts came as a table with the columns {quote_all(names)}; give only the "
                'column of texts, such as table["text"].'
            )
        texts = cast(Any, texts)[names[0]]
    if isinstance(texts, np.ndarray) and texts.shape[1:] == (1,):
        texts = texts[:, 0]
    listed = texts.to_pylist() if hasattr(texts, "to_pylist") else list(texts)  # Arrow's own way.
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise BadInputError(
                f"Text {index} is {quote(text)}, a {type(text).__name__}; give strings only. Drop "
                'a missing text with its label, or fill it with "".'
            )
    return listed


def _plain(cell: object) -> object:
    if isinstance(cell, np.ndarray | np.generic):
        return cell.tolist()
    if isinstance(cell, dict):
        return {str(key): _plain(value) for key, value in cell.items()}
    return list(map(_plain, cell)) if isinstance(cell, list | tuple | set) else cell
