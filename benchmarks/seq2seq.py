"""Trains the encoder-decoders of docs/seq2seq.md on Multi30k, and prints its tables.

Each finished run is saved in WORK, and is not run again.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import sana
from sana.corpus.reading.reader import Reader
from sana.corpus.words import folded_words
from sana.studies.saved_runs import SavedRuns

Pair = tuple[str, str]
JOINED_WORDS, FEW_PAIRS, SEEDS = 50, 2000, 3
JOINED_SETTINGS = {"training.epochs": 8, "training.batch_size": 24}
FEW_SETTINGS = {
    "training.epochs": 14,
    "adaptation.rounds": 2,
    "adaptation.epochs": 1,
    "adaptation.keep": "last",
}
# Each arm's use of the glossary, and its rule. All three train for as many epochs.
GLOSSARY_ARMS = {
    "No glossary": (False, "control"),
    "Glossary": (True, "control"),
    "Glossary and counterfactual rounds": (True, "signed"),
}


def read_pairs(path: Path) -> list[Pair]:
    return [(row.text, str(row.label)) for row in Reader(path, pairs=True)]


def write_pairs(path: Path, pairs: list[Pair]) -> Path:
    lines = (json.dumps({"source": source, "target": target}) + "\n" for source, target in pairs)
    path.write_text("".join(lines), "utf-8")
    return path


def join_pairs(pairs: list[Pair], seed: int = 0) -> list[Pair]:
    """Uses each pair once, in runs of one to four whose source has at most 50 words."""
    generator, joined = random.Random(seed), []
    waiting = list(zip(pairs, map(len, folded_words([s for s, _ in pairs])), strict=True))
    generator.shuffle(waiting)
    while waiting:
        group, wanted = [waiting.pop()], generator.randint(1, 4)
        while waiting and len(group) < wanted:
            if sum(words for _, words in group) + waiting[-1][1] > JOINED_WORDS:
                break
            group.append(waiting.pop())
        joined.append(tuple(map(" ".join, zip(*(pair for pair, _ in group), strict=True))))
    return joined


def induce_glossary(pairs: list[Pair]) -> list[Pair]:
    """Pairs words that meet in three rows or more and are each other's best by Dice's score."""
    sides = [[set(words) for words in folded_words(texts)] for texts in zip(*pairs, strict=True)]
    counts = [Counter(word for words in side for word in words) for side in sides]
    together = Counter(pair for row in zip(*sides, strict=True) for pair in product(*row))
    dice = {
        (source, target): 2 * rows / (counts[0][source] + counts[1][target])
        for (source, target), rows in sorted(together.items())
        if rows >= 3 and source.isalpha() and target.isalpha()
    }
    ranked = sorted(dice, key=dice.get)
    best = [{pair[side]: pair for pair in ranked} for side in (0, 1)]
    return [pair for pair in dice if best[0][pair[0]] == best[1][pair[1]] and dice[pair] >= 0.3]


class Experiments:
    def __init__(self, data: Path, work: Path, pattern: str):
        self._data, self._work, self._pattern = data, work, pattern
        self._saved = SavedRuns(work / "results")
        self._train, self._test = data / "train.jsonl.gz", data / "test2016.jsonl.gz"

    def attention(self) -> None:
        for joined, attention in product((False, True), (True, False)):
            name = f"{'joined' if joined else 'plain'}-{'attention' if attention else 'fixed'}"
            if found := self._result(name, self._whole, joined, attention):
                groups = (
                    f"{g['words']} ({g['rows']}): {g['bleu']:.1f}" for g in found["by_length"]
                )
                scores = f"BLEU {found['bleu']:.1f}, chrF {found['chrf']:.1f}"
                print(f"{name}: {scores}, {found['minutes']:.0f} minutes; {', '.join(groups)}")

    def glossary(self) -> None:
        for index, (title, arm) in enumerate(GLOSSARY_ARMS.items()):
            runs = [
                self._result(f"few-{seed}-{index}", self._few, seed, *arm) for seed in range(SEEDS)
            ]
            if runs := list(filter(None, runs)):
                bleu, chrf = (np.round([run[key] for run in runs], 1) for key in ("bleu", "chrf"))
                print(f"{title}: BLEU {bleu}, chrF {chrf}, passed {runs[0]['pass_rates']}")

    def _result(self, name: str, work: object, *arguments: object) -> dict | None:
        if self._saved.has(name) or re.search(self._pattern, name):
            return self._saved.result(name, lambda: work(name, *arguments))
        return None

    def _whole(self, name: str, joined: bool, attention: bool) -> dict:
        files, settings = [self._train, self._test], {"model.attention": attention}
        if joined:
            files = [
                write_pairs(self._work / f"{name}-{index}.jsonl", join_pairs(read_pairs(file)))
                for index, file in enumerate(files)
            ]
            settings |= JOINED_SETTINGS
        return self._run(name, *files, settings=settings)

    def _few(self, name: str, seed: int, listed: bool, rule: str) -> dict:
        pairs = random.Random(0).sample(read_pairs(self._train), FEW_PAIRS)
        run = f"few-{seed}-{'glossary' if listed else 'none'}"  # Arms share their first fit.
        glossary = self._work / f"{run}.tsv"
        glossary.write_text("".join(f"{a}\t{b}\n" for a, b in induce_glossary(pairs)), "utf-8")
        return self._run(
            run,
            write_pairs(self._work / f"{run}.jsonl", pairs),
            self._test,
            lexicon=glossary if listed else "none",
            seed=seed,
            settings=FEW_SETTINGS | {"adaptation.rule": rule},
        )

    def _run(self, name: str, train: Path, test: Path, **options: object) -> dict:
        started = time.monotonic()
        result = sana.train(
            train, self._work / name, test=test, task="seq2seq", force=True, **options
        )
        rates = [round(entry["pass_rate"], 3) for entry in result.rounds if "pass_rate" in entry]
        return result.test | {"minutes": (time.monotonic() - started) / 60, "pass_rates": rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train and test2016.jsonl.gz")
    parser.add_argument("work", type=Path, help="a folder for the runs")
    parser.add_argument("--runs", default="", metavar="REGEX", help="start only runs so named")
    given = parser.parse_args()
    given.work.mkdir(exist_ok=True)
    experiments = Experiments(given.data, given.work, given.runs)
    experiments.attention()
    experiments.glossary()


if __name__ == "__main__":
    main()
