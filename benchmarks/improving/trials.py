"""One trial of each kind of suggestion, through `sana.Classifier`."""

import random
import time
from collections import Counter

from samples import Problem

import sana
from sana.analysis.suggestions.pool import read_pool

FIRST_LABELS, ROUNDS, BATCH = 4, 5, 25
NOISY_ROWS, SPOILED_SHARE, FLAGGED = 2000, 0.1, 100
WORDS_A_CLASS = 5
Lexicon = dict[str, list[str]]


def labelling(problem: Problem, seed: int, suggested: bool) -> dict:
    """Adds five rounds of suggested labels to a few, or as many random ones."""
    known, picked = _first_labels(problem, seed), {}
    if not suggested:
        rest = [row for row in range(len(problem.texts)) if row not in known]
        known |= set(random.Random(f"random {seed}").sample(rest, ROUNDS * BATCH))
    for _ in range(ROUNDS * suggested):
        found = _fit(problem, known, seed, picked).suggest(problem.texts, BATCH)
        picked |= {entry["row"]: entry["picked"] for entry in found["label_next"]}
        known |= picked.keys()
    marked = _judged(_fit(problem, known, seed, picked), problem) | {"labels": len(known)}
    # The control has the same labels, and is judged on all of them.
    return marked | ({"unmarked": _judged(_fit(problem, known, seed), problem)} if picked else {})


def spoiled(problem: Problem, seed: int) -> tuple[Problem, set[int]]:
    """Gives a tenth of the first rows another class, each as likely as any."""
    generator, labels = random.Random(seed), problem.labels[:NOISY_ROWS]
    rows = generator.sample(range(len(labels)), round(SPOILED_SHARE * len(labels)))
    for row in rows:
        labels[row] = generator.choice(sorted(set(problem.labels) - {labels[row]}))
    return problem._replace(texts=problem.texts[:NOISY_ROWS], labels=labels), set(rows)


def flagged(problem: Problem, seed: int) -> list[int]:
    """Trains on the spoiled labels, and asks about the same rows."""
    classifier = sana.Classifier(random_state=seed).fit(problem.texts, problem.labels)
    return [entry["row"] for entry in classifier.suggest(problem.texts, FLAGGED)["label_errors"]]


def accepting(problem: Problem, lexicon: Lexicon, seed: int) -> dict:
    """Trains with no labels, accepts each class's best words unread, and trains again.

    Each seed draws five sixths of the pool, since the seed alone changes little here.
    """
    texts = random.Random(seed).sample(problem.texts, len(problem.texts) * 5 // 6)
    classes = sorted(set(problem.labels))
    first = sana.Classifier(lexicon or None, random_state=seed, classes=classes).fit(texts)
    added: Lexicon = {name: [] for name in classes}
    for entry in first.suggest(texts, 2 * WORDS_A_CLASS * len(classes))["add_words"]:
        added[entry["category"]] = [*added[entry["category"]], entry["word"]][:WORDS_A_CLASS]
    longer = {name: [*lexicon.get(name, ()), *added[name]] for name in classes}
    second = sana.Classifier(longer, random_state=seed, classes=classes).fit(texts)
    return {"before": _scored(first, problem), "after": _scored(second, problem), "added": added}


def timing(problem: Problem, seed: int) -> dict:
    """Times a first fit, then a refit with one more round of labels and a `suggest`.

    It needs a process that has encoded nothing. Imports and downloads are off the clock.
    """
    from sana.core.config import ModelSettings
    from sana.models.encoders.transformer.checkpoint import fetch_checkpoint

    fetch_checkpoint(ModelSettings().pretrained)
    known, started = _first_labels(problem, seed), time.perf_counter()
    _fit(problem, known, seed)
    fitted = time.perf_counter()
    known |= set([row for row in range(len(problem.texts)) if row not in known][:BATCH])
    classifier = _fit(problem, known, seed)
    refitted = time.perf_counter()
    classifier.suggest(problem.texts, BATCH)
    suggest = time.perf_counter() - refitted
    return {"fit": fitted - started, "refit": refitted - fitted, "suggest": suggest}


def _first_labels(problem: Problem, seed: int) -> set[int]:
    seen, known = Counter(), set()
    for row in random.Random(seed).sample(range(len(problem.texts)), len(problem.texts)):
        seen[problem.labels[row]] += 1
        if seen[problem.labels[row]] <= FIRST_LABELS:
            known.add(row)
    return known


def _fit(
    problem: Problem, known: set[int], seed: int, picked: dict | None = None
) -> sana.Classifier:
    labels = [label if row in known else None for row, label in enumerate(problem.labels)]
    marks = map((picked or {}).get, range(len(labels)))
    return sana.Classifier(random_state=seed).fit(problem.texts, labels, picked=marks)


def _judged(classifier: sana.Classifier, problem: Problem) -> dict:
    """The drawn texts stand for the pool, which may be harder than the test rows."""
    reported = classifier._bundle.record["validation"]["accuracy"]
    pool = _scored(classifier, problem._replace(test=problem.texts, truth=problem.labels))
    return _scored(classifier, problem) | {"reported": 100 * reported, "pool": pool["accuracy"]}


def _scored(classifier: sana.Classifier, problem: Problem) -> dict:
    """Gives `predict`'s answers from cached states, so that the test texts are encoded once."""
    model = classifier._bundle.model
    columns = read_pool(model, problem.test).logits.argmax(1)
    return problem.scored({"answers": [model.outline.classes[column] for column in columns]})
