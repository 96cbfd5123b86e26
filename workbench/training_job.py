"""What a full fit is given and gives back. It calls what the direct runner calls."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from sana.core.config import Config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.corpus.vocabulary import free_dropped_tables
from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.thresholds import with_thresholds
from sana.training.frozen.solution import Solution
from sana.training.frozen.state_cache import limit_memory
from sana.training.path import adapt, annotate, fit
from sana.training.workspace import Workspace

_REMEMBERED_BYTES = 32 << 20  # Of states. The run's folder has the rest.


def keep_memory_flat() -> None:
    """Sets up a process of our own that fits again and again."""
    limit_memory(_REMEMBERED_BYTES)
    free_dropped_tables()


class Trained(NamedTuple):
    solution: Solution
    familiarity: Familiarity | None
    judged: np.ndarray  # Places among the rows.
    probabilities: np.ndarray  # For those, each from a fold that did not learn its label.


@dataclass(frozen=True)
class _StatesOnly(Workspace):
    """Shares the run's states, and leaves no checkpoint or log there."""

    cache: Path | None = None

    @property
    def states(self) -> Path | None:
        return self.cache


@dataclass(frozen=True)
class TrainingJob:
    rows: list[Row]
    word_list: WordList
    config: Config
    cache: Path

    def run(self) -> Trained:
        keep_memory_flat()
        config, workspace = self.config, _StatesOnly(cache=self.cache)
        marked = annotate(Dataset.of(self.rows), self.word_list, config, strict=False)
        adapted = adapt(marked, fit(marked, config, workspace=workspace), config, workspace)
        fitted = with_thresholds(adapted, marked.rows, config.export)
        model, history = cast(TextClassifier, fitted.model), fitted.history
        probabilities = history.arrays["probabilities"][0]
        return Trained(Solution.of(model), model.familiarity, history.plan.judged, probabilities)
