"""Class descriptions, the `other` class and unfamiliar texts. No model here has a word list."""

import random
import string
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import ours
import yaml
from parts import FEW_SETS
from samples import Problem
from sides import Sides
from unlabelled import intervals

import sana
from sana.corpus.words import split_texts
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.score import unfamiliar
from sana.training.frozen.states import encode

Tables = Iterator[tuple[str, dict[str, dict]]]
DESCRIPTIONS = yaml.safe_load(Path(__file__).with_name("descriptions.yaml").read_text("utf-8"))
UNNAMED = {"agnews": 1, "dbpedia": 4, "banking77": 19}  # How many classes are left out.
STRANGE_TEXTS = 200
SETS = [name for name in FEW_SETS if name != "20ng-all"]  # Its long posts are slow to encode.


def descriptions(sides: Sides) -> Tables:
    rows = {}
    for name in sides.options.sets or SETS:
        pool, lines = sides.samples.pool(name), DESCRIPTIONS[name]
        codes = {label: f"c{number}" for number, label in enumerate(lines)}
        arms = {
            "names": (pool, dict.fromkeys(lines)),
            "described": (pool, lines),
            "codes": (
                pool._replace(truth=[codes[label] for label in pool.truth]),
                {codes[label]: line for label, line in lines.items()},
            ),
        }
        names, described, coded = (
            np.array(
                [
                    _unlabelled(sides, f"{name}-{arm}", problem, classes, seed)["f1"]
                    for seed in range(sides.options.seeds)
                ]
            )
            for arm, (problem, classes) in arms.items()
        )
        rows[name] = {"Names": names, "With descriptions": described, "Gain": described - names}
        rows[name]["Codes with descriptions"] = coded
    yield "Macro F1, no labels", intervals(rows)


def other(sides: Sides) -> Tables:
    """A seed draws the unnamed classes. The control has the same texts and no `other` class."""
    rows = {}
    for name, size in UNNAMED.items():
        pool, lines, found = sides.samples.pool(name), DESCRIPTIONS[name], []
        # With one class to leave out, each has its turn.
        draws = [random.Random(s).sample(list(lines), size) for s in range(sides.options.seeds)]
        for seed, unnamed in enumerate([[label] for label in lines] if size == 1 else draws):
            named = [label for label in lines if label not in unnamed]
            problem = pool._replace(truth=[t if t in named else "other" for t in pool.truth])
            alone, beside, described = (
                _unlabelled(sides, f"{name}-unnamed-{arm}", problem, classes, seed)
                for arm, classes in {
                    "control": dict.fromkeys(named),
                    "other": dict.fromkeys([*named, "other"]),
                    "described": {label: lines[label] for label in named} | {"other": None},
                }.items()
            )
            lost = [alone["named"] - arm["named"] for arm in (beside, described)]
            found.append([beside["other"], lost[0], described["other"], lost[1]])
        columns = "To `other`", "Accuracy lost", "Described: to `other`", "Described: lost"
        rows[f"{name}, {size} unnamed"] = dict(
            zip(columns, np.mean(found, 0).tolist(), strict=True)
        )
    yield "No labels", rows


def unfamiliar_texts(sides: Sides) -> Tables:
    generator, rows = random.Random(0), {}

    def word() -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=generator.randint(2, 9)))

    german = [row["target"] for row in sides.samples.rows("multi30k", "val")[:STRANGE_TEXTS]]
    gibberish = [" ".join(word() for _ in range(generator.randint(1, 20))) for _ in german]

    def measure(classifier: sana.Classifier, problem: Problem) -> dict:
        classes = sorted(set(problem.truth))
        model = classifier.set_params(classes=classes).fit(*problem[:2])._bundle.model

        def flagged(texts: list[str]) -> float:
            states = encode(word_rows(model, split_texts(texts)), model)
            return 100 * float(unfamiliar(model.familiarity, states).mean())

        kinds = {"test texts": problem.test, "German": german, "gibberish": gibberish}
        return {kind: flagged(texts) for kind, texts in kinds.items()}

    for name in sides.options.sets or SETS:
        pool = sides.samples.pool(name)
        cases = {
            "Pool": pool._replace(labels=[None] * len(pool.texts)),
            "8 a class": sides.samples.few(name, 8, 0),
        }
        rows[name] = {
            f"{case}: {kind}": share
            for case, problem in cases.items()
            for kind, share in sides.ours(f"{name}-unfamiliar-{case}", measure, problem).items()
        }
    yield "Percent flagged", rows


def _unlabelled(sides: Sides, key: str, problem: Problem, classes: dict, seed: int) -> dict:
    def measure(classifier: sana.Classifier, problem: Problem) -> dict:
        found, truth = ours.score(classifier.set_params(classes=classes), problem), problem.truth
        is_right, is_other = np.array(found["answers"]) == truth, np.array(truth) == "other"
        parts = {"named": is_right[~is_other], "other": is_right[is_other]}
        return found | {name: 100 * float(part.mean()) for name, part in parts.items() if len(part)}

    unlabelled = problem._replace(labels=[None] * len(problem.texts))
    return sides.ours(f"{key}-{seed}", measure, unlabelled, seed=seed)
