"""Uneven classes, a broad list, long texts, and whether the reported intervals hold."""

import random
from collections import Counter
from collections.abc import Iterator

import numpy as np
import ours
from samples import Problem
from sides import Sides
from sklearn.metrics import recall_score
from unlabelled import intervals

import sana

Tables = Iterator[tuple[str, dict[str, dict]]]
SKEWS = [("agnews", 0.7), ("agnews", 0.9), ("sst2", 0.8)]
VADER_SETS, CROSS_DOMAIN_LABELS = ["sst2", "imdb"], 300
INTERVAL_SETS = ["agnews", "dbpedia", "phrasebank", "offensive", "sst2"]
INTERVAL_ROWS = [100, 150, 200, 300, 500, 800, 1200, 2000]
FILLER_TEXTS, POSITION_TEXTS = 5, 200


def uneven(sides: Sides) -> Tables:
    """Each class is the common one in turn, in the pool and in the test rows alike."""
    rows = {}
    for name, share in SKEWS:
        pool, lexicon, found = sides.samples.pool(name), sides.samples.word_list(name), []
        classes = sorted(set(pool.labels))
        for common in classes:
            texts, _ = _skewed(pool.texts, pool.labels, common, share)
            problem = Problem(
                texts, [None] * len(texts), *_skewed(pool.test, pool.truth, common, share)
            )
            given = {common: share} | {
                c: (1 - share) / (len(classes) - 1) for c in classes if c != common
            }
            key = f"{name}-{share}-{common}"
            estimated = _trained(sides, key, problem, lexicon, classes)
            told = _trained(
                sides, f"{key}-given", problem, lexicon, classes, {"data.class_shares": given}
            )
            found.append([estimated["f1"], estimated["accuracy"], told["f1"]])
        f1, accuracy, told = np.array(found).T
        rows[f"{name}, {share:.0%} one class"] = {
            "Macro F1": float(f1.mean()),
            "Worst": float(f1.min()),
            "Accuracy": float(accuracy.mean()),
            "Macro F1 with `data.class_shares`": float(told.mean()),
        }
    yield "No labels", rows


def unlabelled_class(sides: Sides) -> Tables:
    """Every class of agnews but one has 100 labels."""
    pool, lexicon, rows = sides.samples.pool("agnews"), sides.samples.word_list("agnews"), {}
    for missing in (classes := sorted(set(pool.labels))):

        def recall(classifier: sana.Classifier, problem: Problem, name: str = missing) -> dict:
            classifier.set_params(lexicon=lexicon, classes=classes)
            answers = ours.score(classifier, problem)["answers"]
            return {
                "recall": 100 * recall_score(problem.truth, answers, labels=[name], average="macro")
            }

        seen, labels = Counter({missing: 100}), []
        for label in pool.labels:
            seen[label] += 1
            labels.append(label if seen[label] <= 100 else None)
        cases = {"No labels at all": [None] * len(labels), "The others labelled": labels}
        rows[missing] = {
            case: sides.ours(f"agnews-{missing}-{case}", recall, pool._replace(labels=y))["recall"]
            for case, y in cases.items()
        }
    yield "Recall", rows


def vader(sides: Sides) -> Tables:
    """Compares VADER with no list: without labels, and with labels from the other set."""
    rows, pools = {}, {name: sides.samples.pool(name) for name in VADER_SETS}
    for name, other in zip(VADER_SETS, VADER_SETS[::-1], strict=True):
        pool, source = pools[name], pools[other]
        classes, found = sorted(set(pool.labels)), {}
        for seed in range(sides.options.seeds):
            chosen = random.Random(seed).sample(range(len(source.texts)), CROSS_DOMAIN_LABELS)
            texts, labels = ([part[n] for n in chosen] for part in source[:2])
            for case, problem in {
                "No labels": pool._replace(labels=[None] * len(pool.texts)),
                "Labels from the other set": pool._replace(texts=texts, labels=labels),
            }.items():
                listed, plain = (
                    _trained(
                        sides, f"{name}-{case}-{lexicon}", problem, lexicon, classes, seed=seed
                    )
                    for lexicon in ("vader", "none")
                )
                found.setdefault(case, []).append(listed["accuracy"])
                found.setdefault(f"{case}: gain", []).append(listed["accuracy"] - plain["accuracy"])
        rows[name] = {column: np.array(values) for column, values in found.items()}
    yield "Accuracy with VADER", intervals(rows)


def position(sides: Sides) -> Tables:
    """Puts a news text before or after about 130 words of financial sentences, all neutral."""
    finance = sides.samples.pool("phrasebank")
    neutral = [text for text, label in zip(*finance[:2], strict=True) if label == "neutral"]
    news, generator = sides.samples.few("agnews", 16, 0), random.Random(0)
    news = news._replace(test=news.test[:POSITION_TEXTS], truth=news.truth[:POSITION_TEXTS])
    fillers = [
        [" ".join(generator.sample(neutral, FILLER_TEXTS)) for _ in texts]
        for texts in (news.texts, news.test)
    ]
    cells = {}
    for place, form in {"First": "{0} {1}", "Last": "{1} {0}"}.items():
        texts, test = map(
            list, (map(form.format, *p) for p in zip((news.texts, news.test), fillers, strict=True))
        )
        cells[place] = sides.ours(
            f"passage-{place}", ours.score, news._replace(texts=texts, test=test)
        )["f1"]
    yield "Macro F1 by the deciding passage's place", {"agnews, 16 a class": cells}


def reported_intervals(sides: Sides) -> Tables:
    """Some publishers' test rows are easier than their training rows, so both are scored."""
    rows = {}
    for name in sides.options.sets or INTERVAL_SETS:
        pool, fits = sides.samples.pool(name), []
        ours.embeddings(pool.texts, sides.config, sides.states)
        for size in INTERVAL_ROWS:
            order = random.Random(size).sample(range(len(pool.texts)), len(pool.texts))
            texts, labels = ([part[n] for n in order] for part in pool[:2])

            def measure(
                classifier: sana.Classifier,
                problem: Problem,
                rest: tuple = (texts[size:], labels[size:]),
            ) -> dict:
                return ours.score(classifier, problem) | {"rest": 100 * classifier.score(*rest)}

            problem = pool._replace(texts=texts[:size], labels=labels[:size])
            found = sides.ours(f"{name}-{size}-rows", measure, problem)
            mean, low, high = (
                100 * found["validation"][f"accuracy{end}"] for end in ("", "_low", "_high")
            )
            scores = found["accuracy"], found["rest"]
            fits.append([figure for s in scores for figure in (low <= s <= high, mean - s)])
        rows[name] = np.array(fits)
    rows["All"] = np.concatenate(list(rows.values()))
    yield (
        "95% intervals",
        {
            name: {
                "Hold the test accuracy": f"{fits[:, 0].sum():.0f} of {len(fits)}",
                "Mean optimism": float(fits[:, 1].mean()),
                "Hold that on the pool's other rows": f"{fits[:, 2].sum():.0f} of {len(fits)}",
                "Mean optimism there": float(fits[:, 3].mean()),
            }
            for name, fits in rows.items()
        },
    )


def _skewed(texts: list[str], labels: list[str], common: str, share: float) -> tuple[list, list]:
    """Keeps every text of the `common` class, and as many of each other as give it that share."""
    others = round(labels.count(common) * (1 - share) / share / (len(set(labels)) - 1))
    seen, kept = Counter(), []
    for text, label in zip(texts, labels, strict=True):
        seen[label] += 1
        kept += [(text, label)] * (label == common or seen[label] <= others)
    return tuple(map(list, zip(*kept, strict=True)))


def _trained(
    sides: Sides,
    key: str,
    problem: Problem,
    lexicon: dict | str,
    classes: list[str],
    settings: dict | None = None,
    seed: int = 0,
) -> dict:
    def measure(classifier: sana.Classifier, problem: Problem) -> dict:
        changed = classifier.settings | (settings or {})
        return ours.score(
            classifier.set_params(lexicon=lexicon, classes=classes, settings=changed), problem
        )

    return sides.ours(f"{key}-{seed}", measure, problem, seed=seed)
