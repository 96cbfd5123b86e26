"""Trains the arms of a comparison. Arms with the same lexicon share their first fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sana.analysis.experiment import Experiment
from sana.analysis.saved_runs import SavedRuns, Trained
from sana.core.config import Config
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.reader import Row
from sana.models.adaptation import adapt
from sana.models.text_model import TextModel
from sana.models.training import train_model


@dataclass(frozen=True)
class Lexicon:
    name: str  # Part of the saved runs' names.
    kind: Literal["list", "spans", "distill"] = "list"  # Spans are the rows' `rationale`.
    word_list: WordList = field(default_factory=WordList)


NO_LIST = Lexicon("none")


@dataclass(frozen=True)
class Trials:
    """`name` must differ wherever the rows, the settings or the starting point do."""

    name: str
    rows: Sequence[Row]
    config: Config
    saved: SavedRuns
    vectors: Mapping[str, np.ndarray] | None = None
    earlier: TextModel | None = None

    def train(self, lexicon: Lexicon, **adaptation: Any) -> Trained:
        """`adaptation` changes settings of that section. The facts are about the rounds."""
        changes = [f"{key}-{value}" for key, value in adaptation.items()]
        settings = self.config.adaptation.model_copy(update=adaptation)
        config = self.config.model_copy(update={"adaptation": settings})

        def work() -> Trained:
            start = self.experiment(lexicon)
            adapted = adapt(*self._first_fit(lexicon, start), start.train, start.validation, config)
            rounds = adapted.rounds
            facts = {
                "epochs": [len(entry["epochs"]) for entry in rounds],
                "validation_accuracy": [entry["validation"]["accuracy"] for entry in rounds],
                "pass_rates": [entry["pass_rate"] for entry in rounds if "pass_rate" in entry],
                "kept_round": adapted.kept_round,
            }
            return Trained(adapted.model, facts)

        return self.saved.model("-".join([self.name, lexicon.name, *changes]), work)

    def experiment(self, lexicon: Lexicon) -> Experiment:
        start = Experiment.of(
            self.rows,
            lexicon.word_list,
            self.config,
            use_rationales=lexicon.kind == "spans",
            vectors=self.vectors,
            earlier=self.earlier,
        )
        if lexicon.kind == "distill":
            return start.distilled_from(self._first_fit(NO_LIST, start).model)
        return start

    def _first_fit(self, lexicon: Lexicon, start: Experiment) -> Trained:
        return self.saved.model(
            f"{self.name}-{lexicon.name}-first-fit",
            lambda: Trained(*train_model(start.model, start.train, start.validation, self.config)),
        )
