"""Measures packaged models beside their runs, sentence-transformers, fastText and model2vec.

The wheels are installed alone, in a new environment of the peers' Python. Runs, wheels and each
finished measurement are kept in WORK. The times need the machine to themselves.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

PEERS = Path(__file__).with_name("peers")
sys.path.append(str(PEERS))
os.environ["SANA_BFLOAT16"] = "0"  # The SavedModel is the float32 reference.

import numpy as np  # noqa: E402
from machine import SANA, describe  # noqa: E402
from run import print_table  # noqa: E402
from samples import Problem  # noqa: E402
from sides import Sides  # noqa: E402

import sana  # noqa: E402

# A child's peak memory counts what its parent held, so the parent is a small process.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Bench:
    def __init__(self, options: argparse.Namespace, sides: Sides):
        self.options, self.sides, self.work = options, sides, options.results
        self.python = self.work / "environment/bin/python"

    def problem(self, name: str, texts: int) -> Problem:
        rows = self.sides.samples.rows
        return Problem.of(rows(name, "train")[: self.options.rows], rows(name, "test")[:texts])

    def run(self, name: str, preset: str) -> Path:
        if not (run := self.work / f"{name}-{preset}").joinpath("serving").exists():
            problem, lexicon = self.problem(name, 0), self.sides.samples.word_list(name)
            classifier = sana.Classifier(lexicon or None, preset=preset, random_state=0)
            classifier.fit(problem.texts, problem.labels).save(run)
        return run

    def installed(self, name: str, preset: str, int8: bool = False) -> str:
        """Returns the name to import."""
        module = f"{preset}_{name.replace('-', '_')}{'_int8' * int8}"

        def install() -> dict:
            made = sana.package(self.run(name, preset), self.work, name=module, int8=int8)
            if not self.python.exists():
                venv = [self.options.peer_python, "-m", "venv", self.work / "environment"]
                subprocess.run(venv, check=True)
            subprocess.run([self.python, "-m", "pip", "install", "-q", made.wheel], check=True)
            return {"megabytes": made.wheel.stat().st_size / 1e6}

        self.sides.saved(f"wheel-{module}", install)
        return module

    def wheel(self, name: str, preset: str, texts: list[str], int8: bool = False) -> dict:
        """Returns a wheel's rates, and how it agrees with the SavedModel."""

        def served() -> dict:
            return {"values": sana.load(self.run(name, preset)).probabilities(texts).tolist()}

        def measure() -> dict:
            theirs = np.array(self.sides.saved(f"served-{name}-{preset}", served)["values"])
            command = [self.python, PEERS / "packaged.py", module]
            found = json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))
            ours = np.array(found["probabilities"])
            return {
                "first_rate": found["first_rate"],
                "rate": found["rate"],
                "shift": np.abs(ours - theirs).max(),
                "same": np.mean(ours.argmax(1) == theirs.argmax(1)),
            }

        module = self.installed(name, preset, int8)
        return self.sides.saved(f"rates-{module}", measure)

    def start(self, key: str, *command: object) -> dict:
        def once() -> tuple[float, float]:
            started = time.perf_counter()
            kibibytes = subprocess.check_output([self.python, "-S", "-c", PEAK, *map(str, command)])
            return time.perf_counter() - started, int(kibibytes) * 1024 / 1e6

        def measure() -> dict:
            seconds, megabytes = zip(*(once() for _ in range(self.options.starts)), strict=True)
            return {"seconds": statistics.median(seconds), "megabytes": max(megabytes)}

        return self.sides.saved(f"start-{key}", measure)


def start_up(bench: Bench, name: str) -> dict:
    text, rows = bench.problem(name, 1).test[0], {}
    for preset, int8 in ("default", False), ("default", True), ("fast", False):
        module = bench.installed(name, preset, int8)
        script = f"import sys, {module}; print({module}.load().predict(sys.argv[1:]))"
        ours = bench.start(module, bench.python, "-c", script, text)
        theirs = bench.start(f"{name}-{preset}", SANA, "predict", bench.run(name, preset), text)
        rows[f"`{preset}`{' --int8' * int8}"] = {
            "`sana predict`": f"{theirs['seconds']:.1f} s, {theirs['megabytes']:.0f} MB",
            "The wheel": f"{ours['seconds']:.2f} s, {ours['megabytes']:.0f} MB",
            "Ratio": f"{ours['seconds'] / theirs['seconds']:.3f}",
            "The wheel's file, MB": bench.sides.saved(f"wheel-{module}", dict)["megabytes"],
        }
    return rows


def transformer(bench: Bench, name: str) -> dict:
    problem = bench.problem(name, bench.options.texts)
    # Its head's fit is no part of the rate.
    few = problem._replace(texts=problem.texts[:200], labels=problem.labels[:200])
    peer = bench.sides.theirs(name, "script", few, fresh=True)["rate"]
    bench.sides.close()
    rows = {"sentence-transformers": {"First pass": round(peer)}}
    for int8 in (False, True):
        found = bench.wheel(name, "default", problem.test, int8)
        rows[f"`default`{' --int8' * int8}"] = _cells(found, peer)
    return rows


def static(bench: Bench, name: str) -> dict:
    problem = bench.problem(name, bench.options.fast_texts)
    fasttext, model2vec = (
        bench.sides.theirs(name, peer, problem)["rate"] for peer in ("fasttext", "model2vec")
    )
    bench.sides.close()
    return {
        "fastText": {"First pass": round(fasttext)},
        "model2vec": {"First pass": _beside(model2vec, fasttext)},
        "`fast`": _cells(bench.wheel(name, "fast", problem.test), fasttext),
    }


def _cells(found: dict, peer: float) -> dict:
    return {
        "First pass": _beside(found["first_rate"], peer),
        "With every word met before": _beside(found["rate"], peer),
        "The SavedModel's labels": f"{found['same']:.1%}",
        "Largest change in a probability": f"{found['shift']:.1g}",
    }


def _beside(rate: float, peer: float) -> str:
    return f"{rate:,.0f} ({rate / peer:.2f}×)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of data sets")
    parser.add_argument("results", type=Path, metavar="WORK")
    parser.add_argument("--peer-python", type=Path, required=True, help="has peer-requirements.txt")
    parser.add_argument("--sets", nargs="*", default=["agnews"], help="for start-up and `default`")
    parser.add_argument("--fast-sets", nargs="*", default=["agnews", "imdb"])
    parser.add_argument("--rows", type=int, default=3000, help="to train on")
    parser.add_argument("--texts", type=int, default=1000, help="to time `default` on")
    parser.add_argument("--fast-texts", type=int, default=25_000, help="to time `fast` on, at most")
    parser.add_argument("--starts", type=int, default=3, help="of each process, for a median")
    parser.set_defaults(max_rows=None, max_test_rows=None, set=[])
    options = parser.parse_args()
    print(describe())
    with closing(Sides(options)) as sides:
        bench = Bench(options, sides)
        for name in options.sets:
            print_table(f"To the first answer, {name}", start_up(bench, name))
            print_table(f"Texts a second, {name}", transformer(bench, name))
        for name in options.fast_sets:
            print_table(f"Texts a second, {name}", static(bench, name))


if __name__ == "__main__":
    main()
