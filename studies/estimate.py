"""How long a study will take, from a short trial of its own model on this machine."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sana.core.config import Config
from sana.core.errors import count
from sana.corpus.dataset import Dataset
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.classifier.text_classifier import TextClassifier
from sana.studies import extras
from sana.studies.arms import Arms, Run
from sana.studies.request import Request
from sana.studies.trials import sample
from sana.training.checkpoints import Checkpoints
from sana.training.classification.learner import ClassifierLearner
from sana.training.classification.task import reads_states
from sana.training.frozen.knowledge import gather
from sana.training.frozen.refine import refine
from sana.training.frozen.solve import solve
from sana.training.frozen.states import encode
from sana.training.path import annotate, task_for
from sana.training.plan import Plan
from sana.training.rounds import untested
from sana.training.rows import Rows

_TRIAL_ROWS, _TRIAL_BATCHES = 600, 6
# Rough factors. A run traces its graphs about this many times over a first training step's worth,
# and a forward pass costs this part of a training step.
_TRACINGS, _FORWARD = 3.0, 0.35
_NGRAM_FITS = 3
_QUERIES_PER_ATTACK, _THREAT_COST = 1500, 0.7


def estimate(arms: Arms, pending: Sequence[Run], request: Request) -> dict[str, Any]:
    """Early stopping decides where in the range a study ends."""
    low = high = 0.0
    if pending:
        tracing, epoch, ngrams, words = _trial(arms)
        config, tests = arms.config, arms.materials.tests
        extra = config.adaptation.rounds * config.adaptation.epochs
        scoring = _FORWARD * epoch * sum(map(len, tests.values()))
        for run in pending:
            if run.arm == "linear":
                low, high = (bound + 2 * ngrams * run.size + scoring for bound in (low, high))
                continue
            most = least = config.training.epochs * (run.arm != "adapted")
            is_small = run.size * config.data.validation_share < MIN_RELIABLE_ROWS
            rows = run.size * (config.data.folds if is_small else 1)
            if rows >= MIN_RELIABLE_ROWS:
                least = min(most, config.training.patience + 2)
            fixed = _TRACINGS * tracing + _NGRAM_FITS * ngrams * rows + scoring
            low += fixed + (least + extra) * epoch * rows
            high += fixed + (most + extra) * epoch * rows
        queries = request.robustness * extras.TRANSFERS * _QUERIES_PER_ATTACK * _THREAT_COST
        if request.faithfulness:
            per_text = min(words, extras.EXPLAINED_WORDS) + 100
            queries += extras.EXPLAINED_TEXTS * per_text * len(extras.explained_arms(arms))
        low, high = low + queries * _FORWARD * epoch / 2, high + queries * _FORWARD * epoch * 2
    summary = "Every training is saved already."
    if pending:
        span = _span(0.7 * low, 1.3 * high)
        summary = f"{count(len(pending), 'training')} to run, in about {span}."
    return {"trainings": len(pending), "seconds": [0.7 * low, 1.3 * high], "summary": summary}


def _trial(arms: Arms) -> tuple[float, float, float, float]:
    """Returns the seconds to trace, to train on a row and to fit its n-grams, and a row's words."""
    found, config = arms.materials, arms.config
    rows = sample(found.rows, _TRIAL_ROWS)
    annotated, task, plan = (
        annotate(Dataset.of(rows), "none", config),
        task_for(config),
        Plan.unjudged(len(rows)),
    )
    model = task.start(annotated.data, annotated.word_list, found.start, config)
    encoded = task.rows(model, annotated.data, plan.order)
    if reads_states(model):
        return _frozen_trial(model, encoded, plan, config)
    learner = ClassifierLearner(model, encoded, plan, config, Checkpoints(), None)
    loop, verdicts = learner.loop, untested(learner)
    inputs = learner.inputs(verdicts)[0].train
    order = np.random.default_rng(0).permutation(len(inputs))
    first, steady = (
        inputs.take(order[:n]) for n in (1, _TRIAL_BATCHES * config.training.batch_size)
    )
    tracing = _seconds(lambda: loop.train_epoch(first, (0,), "Timing"))
    epoch = _seconds(lambda: loop.train_epoch(steady, (0,), "Timing")) / len(steady)
    ngrams = _seconds(lambda: learner.fitter(0).fit())
    return tracing, epoch, ngrams / len(inputs), float(inputs.lengths.mean())


def _frozen_trial(
    model: TextClassifier, rows: Rows, plan: Plan, config: Config
) -> tuple[float, float, float, float]:
    """Encoding is left out: it is done once, and shows its own progress."""
    states = encode(rows, model)
    knowledge = gather(states, model, plan, None, config.updated({"training.epochs": 1}))
    solving, solution = _seconds(lambda: solve(states, knowledge)), solve(states, knowledge)
    tracing, epoch = (_seconds(lambda: refine(solution, states, knowledge)) for _ in range(2))
    return tracing, epoch / len(rows), solving / len(rows), float(rows.lengths.mean())


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _span(low: float, high: float) -> str:
    if high > 3 * 3600:
        return f"{low / 3600:.1f} to {high / 3600:.1f} hours"
    least = max(round(low / 60), 1)
    return f"{least} to {max(round(high / 60), least + 1)} minutes"
