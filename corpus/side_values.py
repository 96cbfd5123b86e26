"""Turns the estimator's `sample_weight` and `weak_labels` into a value for each text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from sana.core.errors import BadInputError, count, quote, quote_all
from sana.corpus.label_coding import SEVERAL, LabelCoding, encode_labels, is_missing
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.limits import MAX_LABEL_CHARACTERS, MAX_SOURCES, MAX_WEIGHT
from sana.corpus.reading.row import Row, Votes
from sana.corpus.reading.side_columns import WEIGHT_RULE, too_many_sources


class SideValues:
    """A weight and any votes for each text. Texts of weight 0 are left out from the start."""

    def __init__(self, y: Any, sample_weight: Any, weak_labels: Any, multi_label: bool):
        labels, coding = encode_labels(y)
        self._count, self._weights = len(labels), _row_weights(sample_weight, len(labels))
        self._kept = [index for index, weight in enumerate(self._weights) if weight]
        self.multi_label = multi_label or coding.form != "one"
        self._columns = _vote_columns(weak_labels, self._count, self.multi_label)
        self.multi_label |= not any(labels) and _has_lists(self._columns)

    def kept(self, values: Any) -> Any:
        """Takes a list, array or table with a row for each text."""
        if len(self._kept) == self._count:
            return values
        is_indexed = hasattr(values, "shape") or isinstance(values, list)
        return _safe_indexing(values if is_indexed else list(values), self._kept)

    def rows(self, coding: LabelCoding) -> list[Row]:
        """Returns a row without a text for each kept one. Its line is its place among them all."""
        votes = _row_votes(self._columns, self._kept, coding, self.multi_label)
        return [
            Row(index, "", weight=self._weights[index], votes=own)
            for index, own in zip(self._kept, votes, strict=True)
        ]

    def typed(self, names: Sequence[str], known: Sequence) -> list:
        """Returns classes that only votes name as numbers, if the votes and the `known` are."""
        cells = (self._columns[source][row] for source in self._columns for row in self._kept)
        values = (v for cell in cells for v in (cell if isinstance(cell, SEVERAL) else [cell]))
        value_of = {_name(value, {}, ""): value for value in values} if names else {}
        found = [value_of.get(name, name) for name in names]
        if any(isinstance(value, str) for value in [*known, *found]):
            return list(names)
        return [value if isinstance(value, bool | np.bool_) else int(value) for value in found]


def _row_weights(sample_weight: Any, texts: int) -> list[float]:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = [1 if sample_weight is None else sample_weight] * texts
    weights = _listed(sample_weight, "sample_weight")
    _require_one_each(len(weights), texts, "sample_weight")
    for index, weight in enumerate(weights):
        if not isinstance(weight, Real | np.bool_) or not 0 <= float(weight) <= MAX_WEIGHT:
            raise BadInputError(f"sample_weight[{index}] is {quote(weight)}; {WEIGHT_RULE}.")
    if texts and not any(weights):
        raise BadInputError("Every sample_weight is zero; give some texts a weight above 0.")
    return list(map(float, weights))


def _vote_columns(weak_labels: Any, texts: int, multi_label: bool) -> dict[str, list]:
    """Returns each source's cells. A source without a name is called by its column's number."""
    if weak_labels is None:
        return {}
    if isinstance(weak_labels, Mapping) or hasattr(weak_labels, "columns"):
        pairs = [(str(name), cells) for name, cells in weak_labels.items()]
        if twice := [n for n, times in Counter(n for n, _ in pairs).items() if times > 1]:
            raise BadInputError(f"weak_labels has several columns {quote_all(twice)}; rename them.")
        columns = {name: _listed(cells, f"weak_labels[{name!r}]") for name, cells in pairs}
    else:
        rows = _listed(weak_labels, "weak_labels")
        _require_one_each(len(rows), texts, "weak_labels")
        columns = _columns_of(rows, getattr(weak_labels, "name", None), multi_label)
    if len(columns) > MAX_SOURCES:
        raise too_many_sources("weak_labels", len(columns))
    for name, cells in columns.items():
        _require_one_each(len(cells), texts, f"weak_labels[{name!r}]")
    return columns


def _has_lists(columns: dict[str, list]) -> bool:
    return any(isinstance(cell, SEVERAL) for cells in columns.values() for cell in cells)


def _row_votes(
    columns: dict[str, list], kept: list[int], coding: LabelCoding, multi_label: bool
) -> list[Votes | None]:
    """A vote that equals one of the `coding`'s classes gets that one's name."""
    name_of = dict(zip(coding.classes.tolist(), coding.names, strict=True))
    flags = coding.names if coding.form == "matrix" else []
    if flags and len(columns) == len(flags) and all(map(_are_flags, columns.values())):
        raise BadInputError(
            "weak_labels is a 0/1 table like y, and its columns would be read as sources; give "
            "an array of (texts, sources, classes), such as table[:, None, :]."
        )

    def vote(source: str, index: int) -> Label:
        cell, place = columns[source][index], f"weak_labels row {index}: {quote(source)}"
        values = list(cell) if isinstance(cell, SEVERAL) else [cell]
        if flags and len(values) == len(flags) and _are_flags(values):
            return tuple(sorted(name for name, flag in zip(flags, values, strict=True) if flag))
        names = {_name(value, name_of, place) for value in values} - {""}
        if values and not names:
            return UNLABELLED
        if len(names) > 1 and not multi_label:
            raise BadInputError(
                f"{place} holds several classes ({quote_all(sorted(names))}), and y has one a "
                "text; give one vote, or give y as lists."
            )
        return tuple(sorted(names)) if multi_label else "".join(names)

    return [{source: vote(source, n) for source in columns} or None for n in kept]


def _columns_of(rows: list, name: object, multi_label: bool) -> dict[str, list]:
    filled = [row for row in rows if not is_missing(row)]
    if filled and all(isinstance(row, Mapping) for row in filled):
        sources = {source: None for row in filled for source in row}
        return {
            str(s): [r.get(s) if isinstance(r, Mapping) else None for r in rows] for s in sources
        }
    is_row = [isinstance(row, list | tuple | np.ndarray) for row in filled]
    widths = {len(row) if is_one else -1 for row, is_one in zip(filled, is_row, strict=True)}
    if not any(is_row) or (multi_label and len(widths) > 1):
        return {"source 0" if name is None else str(name): rows}
    if len(widths) > 1:
        first = next(row for row in rows if isinstance(row, list | tuple | np.ndarray))
        index = next(n for n, r in enumerate(rows) if not is_missing(r) and _width(r) != len(first))
        raise BadInputError(
            f"weak_labels row {index} is {quote(rows[index])}, and another has "
            f"{count(len(first), 'column')}; give each source a cell in every row, with None for "
            "no answer. A cell may be a list of classes."
        )
    return {
        f"source {n}": [None if is_missing(row) else row[n] for row in rows]
        for n in range(widths.pop())
    }


def _width(row: Any) -> int:
    return len(row) if isinstance(row, list | tuple | np.ndarray) else -1


def _name(value: object, name_of: dict, place: str) -> str:
    if is_missing(value):
        return UNLABELLED
    if isinstance(value, str) and len(value) <= MAX_LABEL_CHARACTERS:
        return name_of.get(value, value.strip())
    if isinstance(value, bool | np.bool_):
        return name_of.get(value, str(value))
    if isinstance(value, Real) and float(value).is_integer():
        return name_of.get(value, f"{value:.0f}")
    raise BadInputError(f"{place} holds {quote(value)}; give a class, or None for no answer.")


def _are_flags(values: list) -> bool:
    return all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in values)


def _listed(values: Any, name: str) -> list:
    if hasattr(values, "__array__"):
        values = values.tolist() if hasattr(values, "tolist") else np.asarray(values).tolist()
    if isinstance(values, str | bytes | Set | Mapping) or not isinstance(values, Iterable):
        raise BadInputError(f"{name} is a {type(values).__name__}; give a value for each text.")
    return list(values)


def _require_one_each(rows: int, texts: int, name: str) -> None:
    if rows != texts:
        raise BadInputError(
            f"There are {count(texts, 'text')}, and {name} has {count(rows, 'row')}; give one "
            "for each text."
        )
