"""Training from a word list and unlabelled texts, against the controls."""

import functools
import itertools
import random
from collections import Counter
from collections.abc import Iterator

import numpy as np
import ours
from samples import Problem
from scipy import stats
from sides import Sides
from sklearn.metrics import roc_auc_score

import sana

WRONG_SHARE = 0.3
ARMS = {
    "default": {},
    "no list": {},
    "unsupervised": {"supervision.weight": 0.0},
    "control": {"adaptation.rule": "control"},
}


def scores(sides: Sides, sets: list[str]) -> Iterator[tuple[str, dict[str, dict]]]:
    sizes = sides.options.sizes
    rows = {name: {f"{n} a class": _figures(sides, name, n) for n in sizes} for name in sets}
    yield "Macro F1", intervals(rows)


def controls(sides: Sides, sets: list[str]) -> Iterator[tuple[str, dict[str, dict]]]:
    rows = {}
    for name in filter(sides.samples.word_list, sets):
        figures = functools.partial(_figures, sides, name, 0)
        rows[name] = {
            "The list": figures() - figures("no list"),
            "The attention loss": figures() - figures("unsupervised"),
            "The tests, clean list": figures() - figures("control"),
            "The tests, 30% wrong": figures(wrong=True) - figures("control", wrong=True),
            "Area under ROC": 100 * figures(wrong=True, key="area"),
        }
    yield "Gain in macro F1, no labels", intervals(rows)


def _figures(
    sides: Sides, name: str, size: int, arm: str = "default", wrong: bool = False, key: str = "f1"
) -> np.ndarray:
    seeds = range(sides.options.seeds)
    return np.array([_measure(sides, name, size, seed, arm, wrong)[key] for seed in seeds])


def _measure(sides: Sides, name: str, size: int, seed: int, arm: str, wrong: bool) -> dict:
    pool, seen = sides.samples.pool(name), Counter()
    labels, classes = [None] * len(pool.texts), sorted(set(pool.labels))
    for index in random.Random(seed).sample(range(len(labels)), len(labels)):
        seen[label := pool.labels[index]] += 1
        labels[index] = label if seen[label] <= size else None
    word_list, moved = _spoiled(sides.samples.word_list(name), classes, WRONG_SHARE * wrong, seed)

    def measure(classifier: sana.Classifier, problem: Problem) -> dict:
        settings = classifier.settings | ARMS[arm]
        classifier.set_params(
            lexicon=None if arm == "no list" else word_list, classes=classes, settings=settings
        )
        found = ours.score(classifier, problem)
        records = classifier._bundle._report.history.entries
        margins = {entry: r.margin for entry, r in records.items() if r.margin is not None}
        is_moved = [entry in moved for entry in margins]
        can_rank = len(set(is_moved)) == 2
        area = roc_auc_score(is_moved, [-m for m in margins.values()]) if can_rank else np.nan
        return found | {"area": float(area)}

    key = f"{name}-{size}-and-unlabelled-{arm}{'-wrong' * wrong}-{seed}"
    return sides.ours(key, measure, pool._replace(labels=labels), seed=seed)


def _spoiled(
    word_list: dict[str, list[str]], classes: list[str], share: float, seed: int
) -> tuple[dict[str, list[str]], set[str]]:
    """Moves a share of the entries to other classes. Returns the list and those entries."""
    generator = random.Random(seed)
    entries = sorted(set(itertools.chain(*word_list.values())))
    moved, spoiled = set(generator.sample(entries, round(share * len(entries)))), {}
    for name, words in word_list.items():
        for word in words:
            others = [other for other in classes if other != name]
            spoiled.setdefault(generator.choice(others) if word in moved else name, []).append(word)
    return spoiled, moved


def intervals(rows: dict[str, dict[str, np.ndarray]]) -> dict[str, dict[str, str]]:
    """Gives each mean over the seeds with its 95% interval, and adds the mean over the sets."""

    def cell(values: np.ndarray) -> str:
        half = (
            stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if values[1:].size else np.nan
        )
        return f"{values.mean():.1f} ± {half:.1f}"

    columns = next(iter(rows.values()), {})
    mean = {column: np.nanmean([row[column] for row in rows.values()], 0) for column in columns}
    return {
        name: {c: cell(v) for c, v in row.items()} for name, row in (rows | {"Mean": mean}).items()
    }
