"""The one training path: annotate, fit, adapt and calibrate.

The pipeline, the estimator, studies and benchmarks all call these functions. The first fit and
each round of adaptation end in a calibration, so either gives a model that can be served.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from typing import cast

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.core.earlier_run import require_same_task
from sana.core.encoders import AUTO
from sana.core.memory import return_memory
from sana.core.presets import FROZEN_TRAINING, for_rows
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.annotation import Annotator, Coverage
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Marks
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.choice import encoder_settings
from sana.models.seq2seq.pair_model import PairModel
from sana.training.classification.familiar_texts import known_words
from sana.training.classification.rule_records import rule_records
from sana.training.classification.task import Classification, distil, reads_states
from sana.training.devices import strategy_named
from sana.training.fitted import Fitted, History
from sana.training.frozen import path as frozen_path
from sana.training.plan import make_plan, rank
from sana.training.rounds import calibrate, planned_rounds, run_rounds, untested
from sana.training.rows import Rows
from sana.training.seq2seq.task import Seq2Seq
from sana.training.task import Lexicon, Start, Task
from sana.training.workspace import Workspace

# Python hardly ever collects old cycles beside the frameworks' many objects, so a search over
# settings would keep every discarded model. A collection takes too long to do for each fit.
_fits, _FITS_A_COLLECTION = count(1), 4


@dataclass(frozen=True)
class Annotated:
    """Rows whose words are marked, and the list that marked them."""

    data: Dataset
    validation: Dataset | None = None  # Only ever judged on.
    word_list: WordList = field(default_factory=WordList)
    coverage: Coverage | None = None

    @property
    def rows(self) -> Dataset:
        return self.data + (self.validation or Dataset())


def task_for(config: Config) -> Task:
    """Also sets up the devices, which must come before any other TensorFlow work."""
    strategy_named(config.runtime.strategy)
    return Seq2Seq() if config.has_pairs else Classification()


def annotate(
    data: Dataset,
    lexicon: Lexicon,
    config: Config,
    validation: Dataset | None = None,
    start: Start = Start(),
    workspace: Workspace = Workspace(),
    strict: bool = True,
) -> Annotated:
    """Gives each word its annotation. If `strict`, a lexicon that marks no word is an error.

    Only `distill`, which trains a model, uses `start` and `workspace`.
    """
    marker, word_list = task_for(config).marker(lexicon, config)

    def marked(rows: Dataset) -> Dataset:
        return _with_marks(rows, [marks for chunk in chunks(rows) for marks in marker.mark(chunk)])

    data = marked(data)
    is_marked = strict or any(row.marks and row.marks["annotation"].any() for row in data)
    coverage = marker.report() if is_marked else None
    annotated = Annotated(data, validation and marked(validation), word_list, coverage)
    if lexicon != "distill":
        return annotated
    teacher = start.teacher or fit(annotated, config, start, replace(workspace, logs=False)).model
    counter = Annotator("distill", word_list, config.read_words)

    def distilled(rows: Dataset) -> Dataset:
        return _with_marks(rows, counter.counted(distil(teacher, rows, config)))

    data, coverage = distilled(data), counter.report()
    return Annotated(
        data, annotated.validation and distilled(annotated.validation), word_list, coverage
    )


def fit(
    annotated: Annotated, config: Config, start: Start = Start(), workspace: Workspace = Workspace()
) -> Fitted:
    """Trains a new model with its attention supervised (Eq. 2), and calibrates it.

    A pretrained encoder is fitted frozen first. Fine-tuning is kept only if it does better.
    """
    task = task_for(config)
    if next(_fits) % _FITS_A_COLLECTION == 0:
        return_memory()
    if start.earlier:
        require_same_task(isinstance(start.earlier, PairModel), config)
    chosen = _chosen_settings(annotated, config, start)
    config = config.updated(chosen)
    plan = make_plan(annotated.data, annotated.validation, config, start.seen)
    train = Dataset(lambda: compress(annotated.data, plan.trained))
    model = task.start(train, annotated.word_list, start, config)
    if isinstance(model, TextClassifier) and model.outline.descriptions:
        chosen["data.descriptions"] = model.outline.descriptions  # With those of the list.
    rows = task.rows(model, annotated.rows, plan.order)
    keys = np.union1d(plan.learned_keys, np.fromiter(start.seen, np.uint64))
    blank = History(name="", plan=plan, trained_keys=keys, rounds=[], arrays={}, settings=chosen)
    blank = replace(blank, rules=rule_records(model, rows, plan))
    if not reads_states(model):
        if isinstance(model, TextClassifier):
            model.familiarity = known_words(model, rows, np.flatnonzero(plan.trained[plan.order]))
        return _train(Fitted(model, blank), rows, config, workspace)
    if not _is_fine_tuned(cast(TextClassifier, model), config):
        return frozen_path.fit(Fitted(model, blank), rows, config, workspace)

    usual = for_rows(FROZEN_TRAINING, _labelled(annotated))
    blank = replace(blank, settings=chosen | usual)
    frozen = frozen_path.fit(Fitted(model, blank), rows, config.updated(usual), workspace)
    if plan.unlabelled:
        events.note("The encoder stays frozen, since only then are unlabelled texts learned from.")
        return frozen
    events.note("Fine-tuning the encoder.")
    thawed = cast(TextClassifier, frozen.model).thawed()
    tuned = _train(
        Fitted(thawed, replace(frozen.history, settings=chosen)), rows, config, workspace
    )
    first, second = frozen.history.rounds[0], tuned.history.rounds[0]
    if first["validation"] and rank(second["validation"]) > rank(first["validation"]):
        return tuned
    events.note("Fine-tuning did not prove better on validation, so the frozen encoder is kept.")
    return frozen


def adapt(
    annotated: Annotated, fitted: Fitted, config: Config, workspace: Workspace = Workspace()
) -> Fitted:
    """Tests each annotated word by a counterfactual, changes its annotation and trains on."""
    task, first, plan = task_for(config), fitted.history, fitted.history.plan
    config = first.applied_to(config)
    rounds = planned_rounds(annotated.data, config)
    if not (annotated.word_list.weights or rounds):
        return Fitted(fitted.model, replace(first, fold_weights=[]))
    rows = task.rows(fitted.model, annotated.rows, plan.order)
    if reads_states(fitted.model):
        return frozen_path.adapt(
            fitted, annotated.data, annotated.word_list, rows, rounds, config, workspace
        )
    name = workspace.name(__name__, config, fitted.model, rows, plan)
    with workspace.opened(name, config, replacing=first.name) as (checkpoints, board):
        learner = task.learner(
            fitted.model, rows, plan, config, checkpoints, first.arrays, workspace.workers
        )
        adapted = run_rounds(learner, fitted, rounds, board)
    verdict = learner.whole_verdict(adapted.verdict)
    history = replace(
        adapted.fitted.history,
        name=name,
        fold_weights=[],
        entries=learner.entry_records(annotated.word_list, verdict),
    )
    trained = compress(annotated.data, plan.trained)
    annotations = list(learner.word_annotations(trained, verdict))
    return Fitted(adapted.fitted.model, history, annotations)


def _chosen_settings(annotated: Annotated, config: Config, start: Start) -> dict[str, object]:
    """Returns the encoder, if the user left it open, and the settings that it calls for."""
    fixed: dict[str, object] = {}
    if config.model.encoder == AUTO and (start.earlier or start.vectors):
        fixed["model.encoder"] = start.earlier.settings.encoder if start.earlier else "gru"
        if isinstance(start.earlier, TextClassifier) and start.earlier.encoder.is_frozen:
            fixed["training.pretrained_learning_rate"] = 0.0
    texts, labelled = annotated.data.texts(), _labelled(annotated)
    return fixed | encoder_settings(config.updated(fixed), texts, labelled)


def _labelled(annotated: Annotated) -> int:
    return sum(row.label != UNLABELLED for row in annotated.data)


def _is_fine_tuned(model: TextClassifier, config: Config) -> bool:
    rate = config.training.pretrained_learning_rate
    return model.encoder.reads_context and rate > 0


def _train(start: Fitted, rows: Rows, config: Config, workspace: Workspace) -> Fitted:
    """Runs the first fit, from an untrained model or from a frozen one's result."""
    before, plan = start.history, start.history.plan
    name = workspace.name(__name__, config, start.model, rows, plan)
    with workspace.opened(name, config) as (checkpoints, board):
        resumed = before.arrays if before.rounds else None
        learner = task_for(config).learner(
            start.model, rows, plan, config, checkpoints, resumed, workspace.workers
        )
        verdicts = untested(learner)
        weights = [learner.loop.weights()] * len(verdicts)
        if before.rounds:  # Each fold's attention and head come last among the weights.
            own = 2 + len(cast(TextClassifier, start.model).attention.weights)
            weights = [weights[0][:-own] + fold[-own:] for fold in before.fold_weights]
        epochs, weights = learner.loop.fit(
            learner.inputs(verdicts), weights, plan, on_epoch=board.log_epoch
        )
        entry, arrays = calibrate(learner, weights, verdicts, epochs, board)
        board.log_round(entry)
    history = replace(before, name=name, rounds=[entry], arrays=arrays, fold_weights=weights)
    return Fitted(learner.model.copy(), history)


def _with_marks(data: Dataset, marks: Sequence[Marks]) -> Dataset:
    return Dataset(lambda: (row._replace(marks=m) for row, m in zip(data, marks, strict=True)))
