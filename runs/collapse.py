"""Finds a model that gives nearly every text the same answer."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sana.analysis.evaluation.answers import Answer, Model, answers
from sana.core.errors import quote_all
from sana.corpus.dataset import chunks
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.reading.row import Row
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Predictor
from sana.training.plan import Plan

_FEWEST_TEXTS, _MOST_TEXTS, _CHUNK = 10, 400, 32
# The share of other answers that is still a collapse. A model repeats a rare label that it learned.
_STRAYS = {"unlabelled": 0.01, "labelled": 0.05}


def is_testable(validation: dict[str, Any]) -> bool:
    """Says whether the judged rows can tell a good model from a lucky one."""
    return bool(validation["rows"] and validation.get("testable", True))


def for_sample(validation: dict[str, Any], plan: Plan) -> dict[str, Any]:
    """Marks the metrics as no test, where they rest on the first few randomly drawn texts."""
    return validation | {"testable": 0.0} if plan.has_small_sample else validation


def find_collapse(
    model: Model, rows: Iterable[Row], judged: Sequence[Answer], validation: dict[str, Any]
) -> str | None:
    """Describes any collapse, where the judged rows are too few to show one."""
    if not isinstance(model, Predictor) or is_testable(validation):
        return None
    kind, sample = "unlabelled", _sample(row for row in rows if row.label == UNLABELLED)
    if len(sample) < _FEWEST_TEXTS:
        labelled = [row for row in rows if row.label != UNLABELLED]
        kind, sample = "labelled", _sample(labelled)
        is_varied = len({answer.predicted for answer in judged}) > 1
        if is_varied or len({row.label for row in labelled}) < 2 or len(sample) < _FEWEST_TEXTS:
            return None
    found: Counter[Label] = Counter()
    for chunk in chunks((Row(0, row.text, model.classes[0]) for row in sample), _CHUNK):
        found.update(answer.predicted for answer in answers(model, chunk))
        ((label, most),) = found.most_common(1)
        if found.total() - most > _STRAYS[kind] * len(sample):
            return None
    name = quote_all(names_in(label)) or "none"
    return f"it gives {most / found.total():.0%} of the {kind} texts one class, {name}"


def _sample(rows: Iterable[Row]) -> list[Row]:
    return heapq.nsmallest(_MOST_TEXTS, rows, lambda row: text_key(row.text))
