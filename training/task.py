"""What the training path needs of a task. Classification and seq2seq each provide it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol

import numpy as np

from sana.core.config import Config
from sana.core.errors import SanaError, quote
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.annotation import Marker
from sana.corpus.lexicons.glossary_file import Glossary
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.models.text_model import Model, TextModel
from sana.training.checkpoints import Checkpoints
from sana.training.loop import Epoch, TrainingLoop, Weights
from sana.training.plan import Fold, Plan
from sana.training.rows import Rows
from sana.training.rules import Verdict
from sana.training.workers import Workers

Round = dict[str, Any]  # round, lambda, epochs, validation, and what its test found.
Arrays = dict[str, list[np.ndarray]]
Lexicon = str | ListSource | WordList | Glossary  # A list itself, or a value of `--lexicon`.


@dataclass(frozen=True)
class Start:
    """What a training begins with, besides its rows."""

    vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    earlier: TextModel | None = None
    seen: Set[int] = frozenset()  # Keys of the texts that `earlier` trained on.
    teacher: TextModel | None = None  # For `distill`, in place of training one.


class Calibrated(NamedTuple):
    """What ends a round, once the model is whole."""

    entry: Round  # At least the metrics under `validation`.
    arrays: Arrays  # A classifier's `probabilities` for the judged rows, and what it will reuse.


class Learner(ABC, Generic[Model]):
    """The task-specific steps of a training: its loss, its counterfactual test and its refit."""

    loop: TrainingLoop

    def __init__(self, model: Model, rows: Rows, plan: Plan, config: Config):
        self.model, self.rows, self.plan, self.config = model, rows, plan, config
        self.folds = plan.split(rows)

    @abstractmethod
    def inputs(self, verdicts: Sequence[Verdict]) -> list[Fold]:
        """Returns each fold's rows for the loop, annotated as its verdict says."""

    @abstractmethod
    def test(self, fold: int, previous: Verdict, title: str) -> Verdict:
        """Tests the annotated words of a fold's training rows, whose weights are in the model."""

    @abstractmethod
    def calibrate(
        self, weights: Sequence[Weights], verdicts: Sequence[Verdict], epochs: list[Epoch]
    ) -> Calibrated:
        """Makes the model whole from the last fold's weights, and judges it by every fold's."""

    @abstractmethod
    def word_annotations(self, rows: Iterable[Row], verdict: Verdict) -> Iterable[np.ndarray]:
        """Returns a `whole_verdict`'s annotation, by word, for the `rows` that were trained on."""

    def entry_records(self, word_list: WordList, verdict: Verdict) -> dict[str, Any]:
        """Returns how each entry of the list fared in the last fold's tests."""
        return {}

    @property
    def trained(self) -> Rows:
        """The unlabelled rows, and then the last fold's training rows."""
        return self.rows.take(np.arange(self.plan.trained.sum()))

    def whole_verdict(self, verdict: Verdict) -> Verdict:
        """Lays the last fold's verdict out like the words of `trained`."""
        first = self.rows.per_word["annotation"][: self.rows.lengths[: self.plan.unlabelled].sum()]
        if not len(first):
            return verdict
        before = Verdict.untested(first, verdict.contrast)
        names = ("annotation", "outcomes", "chances")
        return verdict._replace(
            **{n: np.r_[getattr(before, n), getattr(verdict, n)] for n in names}
        )

    def samples(self) -> list[list[tuple[str, float]]]:
        """Returns a few texts' words with their attention, for TensorBoard."""
        return []


class Task(Protocol[Model]):
    def marker(self, lexicon: Lexicon, config: Config) -> tuple[Marker, WordList]:
        """Returns what annotates rows from `lexicon`, and the list that steers the model."""

    def start(self, train: Dataset, word_list: WordList, start: Start, config: Config) -> Model:
        """Returns the untrained model."""

    def rows(self, model: Model, data: Dataset, order: np.ndarray) -> Rows:
        """Encodes annotated rows, and puts them in `order`."""

    def learner(
        self,
        model: Model,
        rows: Rows,
        plan: Plan,
        config: Config,
        checkpoints: Checkpoints,
        resumed: Arrays | None,
        workers: Workers = Workers(),
    ) -> Learner[Model]:
        """Sets up training. For adaptation, `resumed` holds the first fit's `Calibrated.arrays`."""


def marks_of(rows: Sequence[Row], name: str, lengths: np.ndarray) -> np.ndarray:
    """Joins one of the rows' marks, after checking that there is one for each word."""
    found = [(row.marks or {}).get(name, ()) for row in rows]
    for row, values, length in zip(rows, found, lengths, strict=True):
        if len(values) != length:
            raise SanaError(
                f"The row {quote(row.text)} has {len(values)} values of `{name}` for {length} "
                "words; annotate it with LexiconAnnotator, and give every step the same config."
            )
    return np.concatenate(found)
