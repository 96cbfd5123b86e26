"""The data, settings and arms that the experiments share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sana.core.settings import resolve_config
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.vectors import load_vectors
from sana.corpus.vocabulary import count_vocabulary
from sana.studies.saved_runs import SavedRuns, Trained
from sana.studies.trials import NamedLexicon, Trials, sample
from sana.training.classification.task import EntityFinder
from sana.training.task import Start

SETS = {"sst2": "SST-2", "imdb": "IMDB", "20ng": "20NG"}
SEEDS = {"sst2": 3, "imdb": 1, "20ng": 3}
# The paper trains to convergence, and then for five rounds of ten epochs.
BUDGETS: dict[str, dict[str, object]] = {
    "sst2": {"adaptation.epochs": 5},
    "imdb": {"training.epochs": 3, "adaptation.rounds": 3, "adaptation.epochs": 1},
    "20ng": {"training.epochs": 20, "adaptation.epochs": 2},
}
# Each arm's annotation, and its changes to the adaptation settings.
ARMS: dict[str, tuple[str, dict[str, object]]] = {
    "unsupervised": ("none", {"rounds": 0}),
    "distilled": ("distill", {"rounds": 0}),
    "distilled-sana": ("distill", {}),
    "task": ("task", {"rounds": 0}),
    "task-control": ("task", {"rule": "control"}),
    "task-sana": ("task", {}),
    "sample": ("rationales", {"rounds": 0}),
}
TITLES = {
    "unsupervised": "Unsupervised",
    "distilled": "Distillation",
    "distilled-sana": "Distillation + SANA",
    "task": "Task-level",
    "task-control": "Task-level, equal epochs",
    "task-sana": "Task-level + SANA",
    "sample": "Sample-level",
}
COMPARED = ("unsupervised", "task", "task-sana")


class Bench:
    def __init__(
        self, data: Path, vectors: Path, work: Path, results: Path, pattern: str, peer_python: Path
    ):
        self.peer_python = peer_python
        self._data, self._vector_file, self._pattern = data, vectors, pattern
        self.work, self._results = SavedRuns(work), SavedRuns(results)
        self.rows, self.start = functools.cache(self._rows), functools.cache(self._start)

    def result(self, name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        """Returns None for a run that is neither saved nor asked for."""
        if self._results.has(name) or re.search(self._pattern, name):
            return self._results.result(name, lambda: work(self, *arguments))
        return None

    def trials(self, name: str, seed: int = 0, variant: str = "", **settings: object) -> Trials:
        """`variant` names the `settings`, whose keys have __ for the dot."""
        changes = {key.replace("__", "."): value for key, value in settings.items()}
        config = resolve_config(f"paper-{name}", overrides=BUDGETS[name] | changes, seed=seed)
        rows = self.rows(name, "train")
        if name == "20ng":
            spans = self.work.result("20ng-entities", lambda: EntityFinder(config)(rows))
            rows = [row._replace(rationale=found) for row, found in zip(rows, spans, strict=True)]
        return Trials(f"{name}{variant}-{seed}", rows, config, self.work, self.start(name))

    def train(self, trials: Trials, arm: str, **adaptation: object) -> Trained:
        source, changes = ARMS[arm]
        if source == "task":
            source = "ner" if trials.name.startswith("20ng") else "sentiwordnet"
        return trials.train(_lexicon(source), **changes | adaptation)

    def test_rows(self, name: str, count: int | None = None) -> list[Row]:
        return sample(self.rows(name, "test"), count)

    def _rows(self, name: str, split: str) -> list[Row]:
        rows = list(Reader(self._data / name / f"{split}.jsonl.gz"))
        if (name, split) != ("imdb", "train"):
            return rows
        edited = set(map(_letters, self.rows("imdb-cad", "test")))
        return [row for row in rows if _letters(row) not in edited]

    def _start(self, name: str) -> Start:
        config = resolve_config("paper-imdb" if name == "movies" else f"paper-{name}")
        words = count_vocabulary(self.rows(name, "train"), config)
        return Start(load_vectors(self._vector_file, words, config.model.extra_words))


@functools.cache
def _lexicon(source: str) -> NamedLexicon:
    if source == "sentiwordnet":
        return NamedLexicon(source, load_word_list(source, print))
    # `Bench.trials` keeps the entities as the rows' rationales.
    return NamedLexicon(source, "rationales" if source == "ner" else source)


def _letters(row: Row) -> str:
    return re.sub(r"<br ?/>|\W", "", row.text).casefold()
