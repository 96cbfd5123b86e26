"""Times `sana workbench` through its HTTP interface, as the page uses it, and prints one table.

Usage: python benchmarks/workbench.py DATA_FOLDER WORK_FOLDER [--only PART ...]
It needs the machine to itself. Each part's figures are saved as they come, and a second call
skips the parts that are done. A browser's drawing of the answers is not counted.
"""

import argparse
import csv
import json
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import requests
from machine import SANA, describe
from peers.samples import Samples

import sana
from sana.corpus.splits import text_key

LABELS, PARTS = 300, ("four", "memory", "many", "large")
# As the command imports it all, and without the seconds that TensorFlow takes to shut down.
IMPORTS = (
    "import os, sana.core.start_up as s; s.collect_garbage_less_often(); "
    "import sana.workbench.session; os._exit(0)"
)


class Bench:
    """A running workbench, and the peak memory of it and its children together."""

    def __init__(self, process: psutil.Popen, rows: list[dict], started: float, imports: float):
        self.process, self.rows, self.started, self.peak = process, rows, started, 0.0
        self.imports = imports  # The seconds that a process takes to import it all.
        self.root, _, secret = process.stdout.readline().strip().partition("/#token=")
        self.http, self.random = requests.Session(), random.Random(0)
        self.http.trust_env, self.http.headers["Authorization"] = False, f"Bearer {secret}"
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, path: str, body: dict | None = None, **query: object) -> dict:
        method = "GET" if body is None else "POST"
        reply = self.http.request(method, f"{self.root}/api/{path}", params=query, json=body)
        assert reply.ok, reply.text
        return reply.json()

    def until(self, condition: Callable[[dict], bool]) -> dict:
        state = self.ask("state")
        while not condition(state):
            assert state["model"]["status"] != "failed", state["model"]["message"]
            state = self.ask("state", after=state["tick"])
        return state

    def settle(self) -> dict:
        return self.until(lambda state: state["model"]["status"] == "ready")

    def first_answers(self) -> dict[str, float]:
        self.until(lambda state: state["model"]["answers_for"] is not None)
        assert self.ask("texts")["texts"][0]["answer"]
        whole = time.perf_counter() - self.started
        return {"s, imports aside": whole - self.imports, "s in all": whole}

    def some_edit(self, number: int) -> dict:
        """Labels, new entries and undoing take turns, so that the labels stay about as many."""
        text = self.random.choice(self.rows[LABELS : LABELS + 2000])
        if number % 4 == 0:
            return {"kind": "label", "ids": [text["id"]], "labels": [text["label"]]}
        if number % 4 == 1:
            phrase = max(filter(str.isalpha, text["text"].split()), key=len, default="word")
            return {"kind": "set_entry", "phrase": phrase, "class": text["label"]}
        return {"kind": "undo"}

    def edit_to_answers(self, edit: dict) -> None:
        revision = self.ask("edits", edit)["revision"]
        self.until(lambda state: state["model"]["answers_for"] == revision)
        assert self.ask("texts")["answers_for"] == revision

    def edit_seconds(self, edits: int) -> dict[str, float]:
        """A pause comes before each edit, so that it meets a full fit in progress."""
        times = []
        for number in range(edits):
            time.sleep(self.random.uniform(0, 2))
            times.append(seconds(self.edit_to_answers, self.some_edit(number)))
        return spread(times)

    def read_seconds(self, repeats: int) -> dict[str, dict[str, float]]:
        """Each read comes just after an edit, and so during its fit."""
        times: dict[str, list[float]] = {}
        for _ in range(repeats):
            row = self.random.choice(self.rows[LABELS : LABELS + 2000])
            word = max(row["text"].split(), key=len).strip(".,?!\\/")
            reads = {
                "search by word": lambda word=word: self.ask("texts", q=word),
                "search by meaning": lambda word=word: self.ask("texts", q=word, by="meaning"),
                "matches": lambda word=word: self.ask("entries/matches", {"phrase": word}),
                "what-if": lambda row=row: self.ask("what-if", {"text": f"So {row['text']}"}),
            }
            for name, read in reads.items():
                times.setdefault("label", []).append(seconds(self.ask, "edits", self.some_edit(0)))
                times.setdefault(name, []).append(seconds(read))
        return {name: spread(found) for name, found in times.items()}

    def answers(self, texts: int) -> list[dict]:
        pages = (self.ask("texts", offset=start, limit=200) for start in range(0, texts, 200))
        return [card for page in pages for card in page["texts"] if card["answer"]]

    def agreement(self, run: Path, texts: int) -> dict[str, float]:
        """Sets the quick answers to one edit, and then the settled ones, beside the published."""
        self.settle()
        started = time.perf_counter()
        self.edit_to_answers(self.some_edit(1))
        quick, is_quick = self.answers(texts), self.ask("state")["model"]["status"] != "ready"
        self.settle()
        found, settled = {"seconds to settle": time.perf_counter() - started}, self.answers(texts)
        self.ask("publish", {"force": True})
        outcome = self.until(lambda state: state["publishing"]["status"] != "running")
        assert outcome["publishing"]["status"] == "published", outcome["publishing"]
        served = sana.load(run).predict([card["text"] for card in settled])
        for name, cards in {"settled": settled, **({"quick": quick} if is_quick else {})}.items():
            same = [card["answer"] == [p.label] for card, p in zip(cards, served, strict=True)]
            found[f"{name} %"] = 100 * np.mean(same)
        return found

    def gigabytes(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(member.memory_info().rss for member in family) / 1e9

    def _watch(self) -> None:
        while self.process.poll() is None:
            with suppress(psutil.Error):
                self.peak = max(self.peak, self.gigabytes())
            time.sleep(0.25)


def seconds(work: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def spread(times: list[float]) -> dict[str, float]:
    return {"median s": np.median(times), "95% s": np.percentile(times, 95)}


def recombined(rows: list[dict], size: int) -> list[dict]:
    """Makes more texts than a set has, each from the halves of two real ones of one class."""
    generator, by_class, made = random.Random(0), {}, []
    for row in rows:
        by_class.setdefault(row["label"], []).append(row["text"].split())
    for row in generator.choices(rows, k=size):
        first, second = row["text"].split(), generator.choice(by_class[row["label"]])
        words = first[: len(first) // 2] + second[len(second) // 2 :]
        made.append({"text": " ".join(words), "label": row["label"]})
    return made


@contextmanager
def started(given: argparse.Namespace, name: str, size: int, run: Path) -> Iterator[Bench]:
    """Smaller sets are the larger one's sample, so they can share its states."""
    rows = Samples(given.data).rows(name, "train")
    rows = rows if name == "banking77" else recombined(rows, given.large)
    rows = sorted(rows, key=lambda row: text_key(row["text"]))[:size]
    rows = [row | {"id": number} for number, row in enumerate(rows)]
    with (data := given.work / f"{name}-{size}.csv").open("w", newline="") as stream:
        table = [(row["text"], row["label"] * (row["id"] < LABELS)) for row in rows]
        csv.writer(stream).writerows([("text", "label"), *table])
    classes, words = given.work / "classes.json", given.data / name / "words.tsv"
    classes.write_text(json.dumps(sorted({row["label"] for row in rows})))
    command = [SANA, "workbench", data, "--out", run, "--classes", classes, *given.flag]
    command += ["--lexicon", words] if words.exists() else []
    imports = seconds(subprocess.run, [sys.executable, "-c", IMPORTS])
    start = time.perf_counter()
    with psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Bench(process, rows, start, imports)
        finally:
            process.terminate()


def measured(part: str, given: argparse.Namespace) -> Iterator[tuple[str, object]]:
    name, size = "banking77" if part == "many" else "agnews", given.texts
    run, first = given.work / part, given.work / "four"
    shutil.rmtree(run, ignore_errors=True)
    if part in ("memory", "large") and first.exists():
        shutil.copytree(first / "states", run / "states")
        shutil.copy(first / "sana-run.json", run)
    with started(given, name, given.large if part == "large" else size, run) as bench:
        if part == "four":
            yield "Start to first answers", bench.first_answers()
        state = bench.settle()
        about = f"{state['texts']:,} texts, a sample of {state['sample']:,}"
        about += f", {len(state['classes'])} classes"
        if part == "memory":
            yield f"Memory over edits: {about}", dict(memory_over_edits(bench, given.memory_edits))
            return
        yield f"An edit to its answers: {about}", bench.edit_seconds(given.edits)
        for read, times in bench.read_seconds(given.edits // 4).items():
            yield f"During a fit, {read}: {about}", times
        bench.settle()
        peaks = {"GB": bench.peak}
        yield f"The same label as published: {about}", bench.agreement(run, given.compared)
        yield f"Peak memory: {about}", peaks | {"GB with publishing": bench.peak}
    if part == "four":
        with started(given, name, size, run) as bench:
            yield "Reopening to first answers", bench.first_answers()


def memory_over_edits(bench: Bench, edits: int) -> Iterator[tuple[str, float]]:
    """Every fifth edit is waited for, and each fifth of them all ends with a full fit."""
    for number in range(1, edits + 1):
        edit = bench.some_edit(number - 1)
        bench.ask("edits", edit) if number % 5 else bench.edit_to_answers(edit)
        if number % (edits // 5) == 0:
            bench.settle()
            time.sleep(2)
            yield f"GB after {number}", bench.gigabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    sizes = {"texts": 10_000, "large": 100_000, "edits": 40, "memory-edits": 1000, "compared": 2000}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--flag", action="append", default=[], help="one more for the command")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    path = given.work / "workbench.json"
    results = json.loads(path.read_text()) if path.exists() else {"done": [], "rows": {}}
    for part in (part for part in given.only if part not in results["done"]):
        for title, figures in measured(part, given):
            results["rows"][title] = figures
            path.write_text(json.dumps(results, indent=1))
            print(title, figures, file=sys.stderr)
        results["done"].append(part)
        path.write_text(json.dumps(results, indent=1))
    print(describe(), "\n\n| Measure | Result |\n|---|---|")
    for title, figures in results["rows"].items():
        print(f"| {title} | {', '.join(f'{name}: {v:.2f}' for name, v in figures.items())} |")


if __name__ == "__main__":
    main()
