"""Turns scikit-learn's `y` into class names, and a model's answers back into `y`'s own form."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from sana.core.errors import BadInputError, quote, quote_all
from sana.corpus.labels import UNLABELLED, Label
from sana.corpus.reading.limits import MAX_CLASSES, MAX_LABEL_CHARACTERS

SEVERAL = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class LabelCoding:
    classes: np.ndarray
    form: Literal["one", "lists", "matrix"]

    @property
    def names(self) -> list[str]:
        """The model's name for each of `classes`."""
        return [str(value) for value in self.classes]

    def decode(self, given: np.ndarray) -> Any:
        """Takes (texts, classes), True for each answer."""
        if self.form == "one":
            return self.classes[given.argmax(1)]
        return (
            given.astype(int)
            if self.form == "matrix"
            else [self.classes[r].tolist() for r in given]
        )


def encode_labels(y: Any, more: Iterable = ()) -> tuple[list[Label], LabelCoding]:
    """Returns each row's label as text, or UNLABELLED. `more` names classes that `y` may lack."""
    if isinstance(y, str | bytes | Mapping | Set) or not (
        isinstance(y, Iterable) or hasattr(y, "__array__")
    ):
        raise BadInputError(f"y is a {type(y).__name__}; give a list with a label for each text.")
    columns = getattr(y, "columns", None)
    values: Any = y.toarray() if sparse.issparse(y) else y
    values = np.asarray(values) if hasattr(values, "__array__") else list(values)
    if getattr(values, "shape", ())[1:] == (1,):
        values = values[:, 0]
    if _is_matrix(values):
        classes = np.arange(len(values[0])) if columns is None else np.asarray(columns)
        coding = LabelCoding(classes, "matrix")
        names = coding.names
        return [tuple(sorted(names[i] for i in np.flatnonzero(row))) for row in values], coding
    several = any(isinstance(value, SEVERAL) for value in values)
    groups = [list(v) if isinstance(v, SEVERAL) else [v] * (not is_missing(v)) for v in values]
    for index, group in enumerate(groups):
        if any(map(is_missing, group)):
            raise BadInputError(f"Label {index} is a list with a missing value; remove that value.")
    typed = getattr(values, "dtype", None)
    classes = _unique(
        [value for group in groups for value in group], list(more), None if several else typed
    )
    coding = LabelCoding(classes, "lists" if several else "one")
    name_of = dict(zip(classes.tolist(), coding.names, strict=True))
    labels = [tuple(sorted({name_of[value] for value in group})) for group in groups]
    if not several:
        return ["".join(label) for label in labels], coding
    return [UNLABELLED if is_missing(v) else n for v, n in zip(values, labels, strict=True)], coding


def _is_matrix(values: Sequence) -> bool:
    if not len(values) or not all(isinstance(row, list | tuple | np.ndarray) for row in values):
        return False
    is_table = len({len(row) for row in values}) == 1 and len(values[0]) > 1
    return is_table and {cell for row in values for cell in row} <= {0, 1}


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _unique(values: list, more: list, dtype: np.dtype | None) -> np.ndarray:
    distinct = list(dict.fromkeys([*values, *more]))
    if len({isinstance(value, str) for value in distinct}) > 1:
        raise BadInputError(
            f"The labels mix text and numbers ({quote_all(distinct)}); use one kind."
        )
    for value in distinct:
        if value == "" or (isinstance(value, float | np.floating) and not value.is_integer()):
            raise BadInputError(
                f"Unknown label type: {quote(value)} is blank or continuous; give classes."
            )
        if isinstance(value, str) and len(value) > MAX_LABEL_CHARACTERS:
            raise BadInputError(
                f"The label {quote(value)} is over the limit of {MAX_LABEL_CHARACTERS:,} "
                "characters; check that y holds classes and not texts."
            )
    if len(distinct) > MAX_CLASSES:
        raise BadInputError(f"y has {len(distinct):,} classes; the limit is {MAX_CLASSES:,}.")
    is_widened = dtype is not None and dtype.kind != "O" and bool(more)
    return np.unique(np.array(distinct, None if is_widened else dtype))
