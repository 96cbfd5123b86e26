"""Takes each measurement once, on our side or a peer's, and saves it."""

import json
import multiprocessing
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ours
from samples import Problem, Samples

import sana
from sana.core.config import Config
from sana.core.files import digest
from sana.core.settings import parse_assignments
from sana.studies.saved_runs import SavedRuns


class Sides:
    def __init__(self, options: Namespace):
        self.options = options
        self.samples = Samples(options.data, options.max_rows, options.max_test_rows)
        self._saved, self._settings = SavedRuns(options.results), parse_assignments(options.set)
        self.config, self.states = Config().updated(self._settings), options.results / "states"
        self._peer: subprocess.Popen | None = None

    def classifier(self, preset: str = "default", seed: int = 0) -> sana.Classifier:
        return sana.Classifier(preset=preset, settings=self._settings, random_state=seed)

    def saved(self, name: str, work: Callable[[], dict]) -> dict:
        """Names that start with "sana" are ours, and are kept apart for each `--set`."""
        name = name.replace("/", "-")  # It may hold a class's name.
        if self._settings and name.startswith("sana"):
            name += f"-{digest(self._settings)[:8]}"
        if self.options.max_rows:
            name += f"-{self.options.max_rows}-rows"
        if self.options.max_test_rows:
            name += f"-{self.options.max_test_rows}-test-rows"
        if not self._saved.has(name):
            print(f"Measuring {name}", file=sys.stderr, flush=True)
        return self._saved.result(name, work)

    def ours(
        self,
        name: str,
        measure: Callable[..., dict],
        problem: Problem,
        *more: object,
        preset: str = "default",
        seed: int = 0,
        fresh: bool = False,
    ) -> dict:
        """A `fresh` process has no cached states, so its seconds are a first fit's."""

        def work() -> dict:
            arguments = self.classifier(preset, seed), problem, *more
            if not fresh:
                if preset == "default":  # Brings the states into memory from RESULTS.
                    ours.embeddings(problem.texts + problem.test, self.config, self.states)
                return measure(*arguments)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(measure, *arguments).result()

        return self.saved(f"sana-{preset}-{name}", lambda: problem.scored(work()))

    def script(self, name: str, problem: Problem) -> dict:
        work = lambda: ours.script(problem, self.config, self.states)  # noqa: E731
        return self.saved(f"sana-script-{name}", lambda: problem.scored(work()))

    def theirs(
        self, name: str, peer: str, problem: Problem, *more: object, fresh: bool = False
    ) -> dict:
        def work() -> dict:
            if fresh:
                self.close()
            if not self.options.peer_python:
                sys.exit(f"error: {peer} needs --peer-python.")
            if not self._peer:
                command = [self.options.peer_python, Path(__file__).with_name("theirs.py")]
                pipe = subprocess.PIPE
                self._peer = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
            request = [peer, problem.texts, problem.labels, problem.test, *more]
            print(json.dumps(request), file=self._peer.stdin, flush=True)
            if not (reply := self._peer.stdout.readline()):
                sys.exit(f"error: {peer} failed; install benchmarks/peer-requirements.txt for it.")
            return problem.scored(json.loads(reply))

        return self.saved(f"{peer}-{name}", work)

    def close(self) -> None:
        if self._peer:
            self._peer.communicate()
            self._peer = None
