"""Checks on test rows whether targets for recall and precision hold as the training said.

python benchmarks/thresholds.py DATA_FOLDER [--preset fast] [--seeds 3]
"""

import argparse
import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from sana.core import events
from sana.core.config import ExportSettings
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.reading.row import Row
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.classification.thresholds import choose_thresholds
from sana.training.path import adapt, annotate, fit

SETS, TARGETS = ["sst2", "offensive", "phrasebank", "agnews"], (0.8, 0.9, 0.95)


def read(path: Path) -> list[Row]:
    with gzip.open(path) as stream:
        return [Row(n, row["text"], row["label"]) for n, row in enumerate(map(json.loads, stream))]


def trial(train: list[Row], test: list[Row], preset: str, seed: int) -> Iterator[dict]:
    """Trains once, and yields each target's record with its figure on `test`, and the usual one."""
    config = resolve_config(preset, seed=seed)
    annotated = annotate(Dataset.of(train), "none", config)
    fitted = adapt(annotated, fit(annotated, config), config)
    model, history = LivePredictor(fitted.model), fitted.history
    judged, truth = (
        np.array([row.label for row in rows])[:, None] == np.array(model.classes)
        for rows in ([train[place] for place in history.plan.judged], test)
    )
    probabilities, usual = model.probabilities([row.text for row in test]), model.decision
    for name, measure, target in product(model.classes, ("recall", "precision"), TARGETS):
        settings, column = ExportSettings(**{measure: {name: target}}), model.classes.index(name)
        record = choose_thresholds(history.arrays["probabilities"][0], judged, usual, settings)
        (entry,) = record["targets"]
        rules = {"test": replace(usual, job_thresholds=record["chosen"]), "usual": usual}
        for key, rule in rules.items():
            given, true = rule.given(probabilities)[:, column], truth[:, column]
            tried = true if measure == "recall" else given
            entry[key] = (given & true).sum() / max(tried.sum(), 1)
        yield entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rows", type=int, nargs="+", default=[800, 3000])
    parser.add_argument("--sets", nargs="+", default=SETS)
    arguments, groups = parser.parse_args(), defaultdict(list)
    events.logger.disabled = True
    for name, size, seed in product(arguments.sets, arguments.rows, range(arguments.seeds)):
        pool, test = (read(arguments.folder / name / f"{s}.jsonl.gz") for s in ("train", "test"))
        for entry in trial(random.Random(seed).sample(pool, size), test, arguments.preset, seed):
            for group in (entry["measure"], name, f"{size:,} rows"):
                groups[entry["status"], group].append(entry)
    print("| Status | Of | Targets | Held on test | Without thresholds | Mean excess | Worst |")
    print("|---" * 7 + "|")
    for (status, group), entries in sorted(groups.items()):
        excess, usual = (
            100 * np.array([e[key] - e["target"] for e in entries]) for key in ("test", "usual")
        )
        print(
            f"| {status} | {group} | {len(entries)} | {np.mean(excess >= 0):.0%} | "
            f"{np.mean(usual >= 0):.0%} | {excess.mean():+.1f} | {excess.min():+.1f} |"
        )


if __name__ == "__main__":
    main()
