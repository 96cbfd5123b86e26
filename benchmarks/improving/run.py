"""Measures what following `sana suggest` is worth, and prints tables for docs/improving.md.

Each finished measurement is saved in RESULTS and is not taken again. `time` needs the machine to
itself.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent), str(HERE.parent / "peers")]  # For machine.py and samples.py.

import numpy as np  # noqa: E402
import trials  # noqa: E402
from machine import describe  # noqa: E402
from samples import POOL_ROWS, Problem, Samples  # noqa: E402

from sana.studies.saved_runs import SavedRuns  # noqa: E402

SETS = ["agnews", "phrasebank", "offensive", "sst2"]
Figures = dict[str, float]


class Parts:
    """Each public method returns one set's figures for one seed."""

    def __init__(self, options: argparse.Namespace):
        self._options, self._samples = options, Samples(options.data)
        self._saved = SavedRuns(options.results / ("tuning" if options.tuning else "test"))

    def labels(self, name: str, seed: int) -> Figures:
        problem = self._problem(name)
        chosen = self._once(f"picked-{name}-{seed}", lambda: trials.labelling(problem, seed, True))
        drawn = self._once(f"random-{name}-{seed}", lambda: trials.labelling(problem, seed, False))
        return _gains("Random", drawn, "Suggested", chosen)

    def sample(self, name: str, seed: int) -> Figures:
        problem = self._problem(name)
        found = self._once(f"picked-{name}-{seed}", lambda: trials.labelling(problem, seed, True))
        sides = {"with marks": found, "without": found["unmarked"]}
        return {
            f"{title} {side}": figures[key]
            for side, figures in sides.items()
            for title, key in (("Reported", "reported"), ("On the pool", "pool"), ("Test F1", "f1"))
        }

    def errors(self, name: str, seed: int) -> Figures:
        problem, wrong = trials.spoiled(self._problem(name), seed)
        found = {"SANA": self._once(f"errors-{name}-{seed}", lambda: trials.flagged(problem, seed))}
        if self._options.peer_python:
            seeds = self._options.seeds
            theirs = self._once(f"cleanlab-{name}-{seeds}", lambda: self._cleanlab(name))[seed]
            found |= {f"cleanlab, {head}": rows for head, rows in theirs.items()}
        return {
            side: len(wrong.intersection(rows[: trials.FLAGGED])) for side, rows in found.items()
        }

    def words(self, name: str, seed: int) -> Figures:
        arguments = self._problem(name), self._samples.word_list(name), seed
        found = self._once(f"words-{name}-{seed}", lambda: trials.accepting(*arguments))
        return _gains("Before", found["before"], "After", found["after"])

    def time(self, name: str, seed: int) -> Figures:
        def work() -> dict:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                return fresh.submit(trials.timing, self._problem(name), seed).result()

        found = self._once(f"time-{name}-{seed}", work)
        seconds = {
            "First fit": found["fit"],
            "Refit": found["refit"],
            "`suggest`": found["suggest"],
        }
        return seconds | {
            "Both, % of first": 100 * (found["refit"] + found["suggest"]) / found["fit"]
        }

    def _problem(self, name: str) -> Problem:
        if not self._options.tuning:
            return self._samples.pool(name)
        rows = self._samples.rows(name, "train")[: POOL_ROWS + 1000][::-1]
        return Problem.of(rows[:2000], rows[2000:])

    def _once(self, name: str, work: Callable[[], object]) -> dict:
        if not self._saved.has(name):
            print(f"Measuring {name}", file=sys.stderr, flush=True)
        return self._saved.result(name, work)

    def _cleanlab(self, name: str) -> list[dict]:
        problems = [trials.spoiled(self._problem(name), s)[0] for s in range(self._options.seeds)]
        request = json.dumps([problems[0].texts, [problem.labels for problem in problems]])
        command = [self._options.peer_python, HERE / "cleanlab_peer.py"]
        done = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])


TITLES = {
    "labels": "Macro F1 with 125 more labels",
    "sample": "Accuracy after 125 suggested labels",
    "errors": "Spoiled rows among the first 100",
    "words": "Macro F1 with five more words a class",
    "time": "Seconds",
}


def _gains(control: str, before: dict, arm: str, after: dict) -> Figures:
    gains = {
        "Gain": after["f1"] - before["f1"],
        "In accuracy": after["accuracy"] - before["accuracy"],
    }
    return {control: before["f1"], arm: after["f1"]} | gains


def print_table(title: str, by_set: dict[str, list[Figures]]) -> None:
    """Shows means over the seeds, and each gain's standard error."""
    columns = list(next(iter(by_set.values()))[0])
    values = {
        name: np.array([[f[c] for c in columns] for f in found]) for name, found in by_set.items()
    }
    values["Mean"] = np.mean(list(values.values()), 0)
    print(f"\n| {' | '.join([title, *columns])} |\n{'|---' * (len(columns) + 1)}|")
    for name, table in values.items():
        errors = table.std(0) / np.sqrt(max(len(table) - 1, 1))
        cells = (
            f"{mean:+.1f} ± {error:.1f}" if column in ("Gain", "In accuracy") else f"{mean:.1f}"
            for column, mean, error in zip(columns, table.mean(0), errors, strict=True)
        )
        print(f"| {' | '.join([name, *cells])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of data sets")
    parser.add_argument("results", type=Path, metavar="RESULTS")
    parser.add_argument("--peer-python", type=Path, help="has peer-requirements.txt, for cleanlab")
    parser.add_argument("--only", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument("--tuning", action="store_true", help="use training rows alone")
    options = parser.parse_args()
    print(describe())
    parts, tables = Parts(options), defaultdict(dict)
    for name in options.sets:  # Set by set, so that each one's states stay in memory.
        for part in options.only:
            tables[part][name] = [getattr(parts, part)(name, seed) for seed in range(options.seeds)]
    for part, by_set in tables.items():
        print_table(TITLES[part], by_set)


if __name__ == "__main__":
    main()
