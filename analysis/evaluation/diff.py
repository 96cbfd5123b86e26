"""What changed between two classifiers' answers to the same texts."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr

from sana.analysis.audit.passages import Passages
from sana.analysis.evaluation.answers import answers
from sana.core import events
from sana.core.errors import count
from sana.corpus.labels import UNLABELLED, Label, label_key, names_in
from sana.corpus.reading.row import Row
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import text_key
from sana.corpus.words import folded_words
from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.predictor import Predictor

_SIGNIFICANCE = 0.05
_EXAMPLES, _WORDS, _EXAMPLE_WORDS = 10, 20, 3  # The examples are of each kind.
_EXPLAINED_TEXTS, _COUNTED_TEXTS = 500, 5000


class _Change(NamedTuple):
    row: int
    before: Label
    after: Label
    kind: str  # "fixed", "broken", or "changed" for neither.


def difference(
    old: Predictor,
    new: Predictor,
    old_rows: Sequence[Row],
    rows: Sequence[Row],
    learned: set[int],
    renamings: Sequence[Renaming] = (UNCHANGED, UNCHANGED),
) -> dict[str, Any]:
    """Returns what `sana diff --json` prints. `learned` has the keys of either's training texts.

    `old_rows` are the same rows as the old model reads them, perhaps from other columns.
    `renamings` gives each model's classes the names that the rows have.
    """
    keys = [text_key(row.text) for row in rows]
    before, after = _answers(old, old_rows, renamings[0]), _answers(new, rows, renamings[1])
    changes = [
        _Change(number, was, now, _kind(row.label, was, now))
        for number, (row, was, now) in enumerate(zip(rows, before, after, strict=True))
        if _keys(was) != _keys(now)
    ]
    labelled = [number for number, row in enumerate(rows) if row.label != UNLABELLED]
    if seen := sum(keys[n] in learned or text_key(old_rows[n].text) in learned for n in labelled):
        events.warn(
            f"A model trained on {count(seen, 'row')} of the {len(labelled):,} with a label, which "
            "flatters it. For a fair comparison, give rows that neither trained on."
        )
    explained = _sample(sorted(changes, key=lambda change: keys[change.row]))
    counted = [rows[number].text for number in np.argsort(keys)[:_COUNTED_TEXTS]]
    predictions = [
        model.predict([own[change.row].text for change in explained], all_classes=True)
        for model, own in ((old, old_rows), (new, rows))
    ]
    reasons, words = _shifted_words(predictions, renamings, explained, counted)
    classes = [*renamings[0].names(old.classes), *renamings[1].names(new.classes)]
    kinds = Counter(change.kind for change in changes)
    scores: dict[str, Any] = {
        "fixed": kinds["fixed"],
        "broken": kinds["broken"],
        "accuracy": [
            sum(_keys(given[n]) == _keys(rows[n].label) for n in labelled) / max(len(labelled), 1)
            for given in (before, after)
        ],
        "p_value": (p_value := _p_value(changes, keys)),
        "beyond_noise": p_value < _SIGNIFICANCE,
    }
    return {
        "rows": len(rows),
        "labelled": len(labelled),
        "changed": len(changes),
        **(scores if labelled else dict.fromkeys(scores)),
        "classes": _by_class(classes, rows, before, after),
        "examples": _examples(rows, explained, reasons),
        "words": words,
    }


def _answers(model: Predictor, rows: Sequence[Row], renaming: Renaming) -> list[Label]:
    # `answers` wants a true label, which plays no part in the answer.
    asked = (row._replace(label=model.classes[0]) for row in rows)
    return [renaming.label(answer.predicted) for answer in answers(model, asked)]


def _keys(label: Label) -> set[str]:
    return set(map(label_key, names_in(label)))


def _kind(label: Label, was: Label, now: Label) -> str:
    if label == UNLABELLED:
        return "changed"
    if _keys(now) == _keys(label):
        return "fixed"
    return "broken" if _keys(was) == _keys(label) else "changed"


def _p_value(changes: list[_Change], keys: list[int]) -> float:
    """Returns the two-sided exact sign test's (McNemar's). A repeated text counts once."""
    fixed, broken = (
        len({keys[c.row] for c in changes if c.kind == k}) for k in ("fixed", "broken")
    )
    return min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))


def _sample(changes: list[_Change]) -> list[_Change]:
    """Returns the first changes, and enough of each kind for the examples."""
    seen, kept = Counter[str](), []
    for place, change in enumerate(changes):
        seen[change.kind] += 1
        if place < _EXPLAINED_TEXTS or seen[change.kind] <= _EXAMPLES:
            kept.append(change)
    return kept


def _by_class(
    names: list[str], rows: Sequence[Row], before: list[Label], after: list[Label]
) -> dict[str, dict[str, int]]:
    """Counts each class's answers, and its labelled rows that are newly found or newly missed."""
    given = sorted({name for row in rows for name in names_in(row.label)})
    spelled = {label_key(name): name for name in [*given, *names]}
    fields = ("rows", "fixed", "broken", "before", "after")
    counts = {key: dict.fromkeys(fields, 0) for key in sorted(spelled)}
    for row, old, new in zip(rows, before, after, strict=True):
        true, was, now = _keys(row.label), _keys(old), _keys(new)
        members = true, true & now - was, true & was - now, was, now
        for field, keys in zip(fields, members, strict=True):
            for key in keys:
                counts[key][field] += 1
    return {spelled[key]: figures for key, figures in counts.items()}


def _examples(
    rows: Sequence[Row], changes: list[_Change], reasons: list[list[str]]
) -> list[dict[str, Any]]:
    def shown(label: Label) -> str | list[str] | None:
        return (label or None) if isinstance(label, str) else list(label)

    found: dict[str, list[dict[str, Any]]] = {"broken": [], "fixed": [], "changed": []}
    for (number, before, after, kind), words in zip(changes, reasons, strict=True):
        labels = {"given": rows[number].label, "before": before, "after": after}
        example = {"row": number, "text": rows[number].text, "kind": kind, "words": words}
        found[kind].append(example | {name: shown(label) for name, label in labels.items()})
    return [example for examples in found.values() for example in examples[:_EXAMPLES]]


def _shifted_words(
    explained: list[list[Prediction]],
    renamings: Sequence[Renaming],
    changes: list[_Change],
    counted: list[str],
) -> tuple[list[list[str]], list[dict[str, Any]]]:
    """Returns the words whose evidence moved most toward the new answer: by text, and overall."""
    if not changes:
        return [], []
    holders = Counter(word for words in folded_words(counted) for word in set(words))
    reasons, totals = [], defaultdict[tuple[str, str, int], list[float]](list)
    spelled = [_spelled(predictions) for predictions in explained]
    for index, change in enumerate(changes):
        gained = [n for n in names_in(change.after) if label_key(n) not in _keys(change.before)]
        lost = [n for n in names_in(change.before) if label_key(n) not in _keys(change.after)]
        signs = {label_key(name): 1 for name in gained} | {label_key(name): -1 for name in lost}
        shifts = defaultdict[str, float](float)
        for side, sign in enumerate((-1, 1)):
            pushes = _pushes(explained[side][index], renamings[side], signs)
            for word, push in zip(spelled[side][index], pushes, strict=True):
                shifts[word] += sign * push
        moved = [word for word in shifts if shifts[word] > 0 and not _is_punctuation(word)]
        # Over a contextual encoder every word moves with its text, so common words count less.
        ranked = sorted(
            moved, key=lambda word: -shifts[word] * _rarity(holders[word], len(counted))
        )
        reasons.append(ranked[:_EXAMPLE_WORDS])
        for word in reasons[-1]:
            totals[word, (gained or lost)[0], 1 if gained else -1].append(shifts[word])
    ranking = sorted(
        totals, key=lambda key: -sum(totals[key]) * _rarity(holders[key[0]], len(counted))
    )
    return reasons, [
        {"word": word, "class": name, "shift": sign * float(np.mean(shifts)), "texts": len(shifts)}
        for word, name, sign in ranking[:_WORDS]
        for shifts in [totals[word, name, sign]]
    ]


def _spelled(predictions: Sequence[Prediction]) -> list[np.ndarray]:
    """Returns each prediction's folded words."""
    passages = Passages.of(predictions)
    return np.split(np.array(passages.spellings, object)[passages.words], passages.lengths.cumsum())


def _pushes(prediction: Prediction, renaming: Renaming, signs: dict[str, int]) -> list[float]:
    """Returns each word's evidence for the classes gained, less that for the classes lost."""
    # The likeliest part of a merged class speaks for it.
    by_logit = sorted(prediction.logits, key=prediction.logits.__getitem__)
    parts = {label_key(renaming.name(name)): name for name in by_logit}
    named = {name: signs[key] for key, name in parts.items() if key in signs}
    return [
        sum(sign * (word.contributions or {})[name] for name, sign in named.items())
        for word in prediction.evidence
    ]


def _rarity(holders: int, texts: int) -> float:
    return float(np.log((texts + 2) / (holders + 1))) ** 2


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in word)
