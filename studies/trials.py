"""Trains the arms of a comparison. Arms with the same lexicon share their first fit."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from sana.core.config import Config, DataSettings
from sana.corpus.dataset import Dataset
from sana.corpus.reading.row import Row
from sana.corpus.splits import hard_keys, held_out_keys, keys_by_class, text_key
from sana.models.classifier.text_classifier import TextClassifier
from sana.studies.saved_runs import SavedRuns, Trained
from sana.training.path import Annotated, adapt, annotate, fit
from sana.training.task import Lexicon, Start


class NamedLexicon(NamedTuple):
    name: str  # Part of the saved runs' names.
    lexicon: Lexicon


NO_LIST = NamedLexicon("none", "none")


def sample(rows: Sequence[Row], count: int | None, seed: int = 0) -> list[Row]:
    return random.Random(seed).sample(rows, count) if count and count < len(rows) else list(rows)


def hold_out(rows: Sequence[Row], settings: DataSettings) -> tuple[list[Row], list[Row]]:
    """Returns the rows that are kept for training, and those that are held out."""
    keyed = [(text_key(row.text), row) for row in rows]
    held = held_out_keys(keys_by_class((key, row.label) for key, row in keyed), settings)
    held -= hard_keys(rows)
    return [r for key, r in keyed if key not in held], [r for key, r in keyed if key in held]


@dataclass(frozen=True)
class Trials:
    """`name` must differ wherever the rows, the settings or the starting point do."""

    name: str
    rows: Sequence[Row]
    config: Config
    saved: SavedRuns
    start: Start = Start()

    def train(self, source: NamedLexicon, **adaptation: Any) -> Trained:
        """Trains with some `adaptation` settings changed. The facts are about the rounds."""
        changes = [f"{key}-{value}" for key, value in adaptation.items()]
        settings = self.config.adaptation.model_copy(update=adaptation)
        config = self.config.model_copy(update={"adaptation": settings})

        def work() -> Trained:
            annotated = self.annotated(source)
            first = self.saved.fitted(
                f"{self.name}-{source.name}-first-fit",
                lambda: fit(annotated, self.config, self.start),
            )
            adapted = adapt(annotated, first, config)
            rounds = adapted.history.rounds
            facts = {
                "epochs": [len(entry["epochs"]) for entry in rounds],
                "validation_accuracy": [entry["validation"].get("accuracy") for entry in rounds],
                "pass_rates": [entry["pass_rate"] for entry in rounds if "pass_rate" in entry],
                "kept_round": adapted.history.kept_round,
            }
            return Trained(cast(TextClassifier, adapted.model), facts)

        return self.saved.model("-".join([self.name, source.name, *changes]), work)

    def annotated(self, source: NamedLexicon) -> Annotated:
        start = self.start
        if source.lexicon == "distill":
            teacher = self.train(NO_LIST, rounds=0).model
            start = replace(start, teacher=teacher)
        return annotate(
            Dataset.of(self.rows), source.lexicon, self.config, start=start, strict=False
        )
