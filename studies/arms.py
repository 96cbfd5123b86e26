"""A study's arms, each trained once for a number of rows and a seed."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sana.analysis.evaluation.answers import right_answers
from sana.core import events
from sana.core.config import Config
from sana.core.files import digest
from sana.corpus.reading.row import Row
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.linear_baseline import linear_answers
from sana.studies.materials import Materials
from sana.studies.random_list import random_list
from sana.studies.request import StudyFolder
from sana.studies.saved_runs import SavedRuns, Trained
from sana.studies.trials import NO_LIST, NamedLexicon, Trials, sample
from sana.training.classification.task import EntityFinder

TITLES = {
    "linear": "A linear model",
    "none": "No list",
    "list": "The list, unadapted",
    "adapted": "The list, adapted",
    "random": "A random list, adapted",
}
_WITHOUT_LIST = ("linear", "none")


class Run(NamedTuple):
    arm: str
    size: int
    seed: int


class Arms:
    def __init__(self, materials: Materials, config: Config, folder: StudyFolder):
        if config.ngrams.enabled and config.adaptation.rule == "signed":
            # Its second round would repeat the first, and the other arms must train as long.
            once = config.adaptation.model_copy(update={"rounds": min(config.adaptation.rounds, 1)})
            config = config.model_copy(update={"adaptation": once})
        self.materials, self.config = materials, config
        self.names = list(TITLES if materials.lexicon else _WITHOUT_LIST)
        self.results, self.models = SavedRuns(folder.runs), SavedRuns(folder.models)

    def name(self, run: Run, *purpose: Any) -> str:
        """Arms without the list keep their names, and so their results, when it is edited."""
        lexicon = self.materials.lexicon
        listed = [lexicon.name] if lexicon and run.arm not in _WITHOUT_LIST else []
        return "-".join(map(str, [self.materials.name, *run, *listed, *purpose]))

    def saved(self, title: str, name: str, work: Callable[[], Any]) -> Any:
        is_new = not self.results.has(name)
        events.step(title, "running")
        with events.without("note"):
            result = self.results.result(name, work)
        events.step(title, "done" if is_new else "cached")
        return result

    def scores_name(self, run: Run, tests: dict[str, list[Row]]) -> str:
        content = {key: [(row.text, row.label) for row in rows] for key, rows in tests.items()}
        return self.name(run, digest(content)[:8])

    def scores(self, run: Run, tests: dict[str, list[Row]], title: str) -> dict[str, np.ndarray]:
        """Returns, for each test set, whether each row was answered rightly."""

        def work() -> dict[str, str]:
            rows = [row for part in tests.values() for row in part]
            flags = iter(self._right(run, rows).astype(int).astype(str))
            return {key: "".join(next(flags) for _ in part) for key, part in tests.items()}

        found = self.saved(title, self.scores_name(run, tests), work)
        return {key: np.array(list(flags)) == "1" for key, flags in found.items()}

    def trials(self, size: int, seed: int) -> Trials:
        found, config = self.materials, self.config.model_copy(update={"seed": seed})
        name, rows = f"{found.name}-{size}-{seed}", sample(self._rows, size, seed)
        return Trials(name, rows, config, self.models, found.start)

    def trained(self, run: Run) -> Trained:
        """An arm that is not adapted trains as long as one that is, under the rule `control`."""
        trials, lexicon = self.trials(run.size, run.seed), self.materials.lexicon
        if run.arm == "none" or not lexicon:
            return trials.train(NO_LIST, rule="control")
        if run.arm == "random":
            lexicon = self.random_lexicon(trials, lexicon)
        if run.arm == "list" or not self.coverage(trials, lexicon):
            return trials.train(lexicon, rule="control")
        return trials.train(lexicon)

    def coverage(self, trials: Trials, source: NamedLexicon) -> float:
        """Returns the share of the words that a lexicon marks."""
        coverage = trials.annotated(source).coverage
        return coverage["word_coverage"] if coverage else 0.0

    def random_lexicon(self, trials: Trials, source: NamedLexicon) -> NamedLexicon:
        annotated, config = trials.annotated(source), trials.config
        drawn = random_list(
            annotated.word_list, annotated.data, config.read_words, config.seed, config.splitter
        )
        has_entries = drawn.weights or drawn.ignored
        return NamedLexicon(f"random-{source.name}", drawn) if has_entries else NO_LIST

    @functools.cached_property
    def _rows(self) -> list[Row]:
        rows, lexicon = self.materials.rows, self.materials.lexicon
        if not lexicon or lexicon.name != "ner":
            return rows
        name = f"{self.materials.name}-entities"
        spans = self.results.result(name, lambda: EntityFinder(self.config)(rows))
        return [row._replace(rationale=found) for row, found in zip(rows, spans, strict=True)]

    def _right(self, run: Run, rows: Sequence[Row]) -> np.ndarray:
        if run.arm == "linear":
            training = sample(self.materials.rows, run.size, run.seed)
            return linear_answers(training, self.config.data, rows)
        return right_answers(LivePredictor(self.trained(run).model), rows)
