"""How long a study will take, from a short trial of its own model on this machine."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sana.analysis.experiment import Experiment, sample
from sana.analysis.study import extras
from sana.analysis.study.arms import Arms, Run
from sana.analysis.study.request import Request
from sana.core.errors import count
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.training import loop_rows, make_loop
from sana.training.classification.ngram_fitting import NgramFitter, Steering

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
            if run.size * config.data.validation_share >= MIN_RELIABLE_ROWS:
                least = min(most, config.training.patience + 2)
            fixed = _TRACINGS * tracing + _NGRAM_FITS * ngrams * run.size + scoring
            low += fixed + (least + extra) * epoch * run.size
            high += fixed + (most + extra) * epoch * run.size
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
    start = Experiment.of(rows, WordList(), config, vectors=found.vectors, earlier=found.earlier)
    inputs = loop_rows(start.model, start.train)
    loop, _ = make_loop(start.model, inputs, config)
    order = np.random.default_rng(0).permutation(len(inputs))
    first, steady = (
        inputs.take(order[:n]) for n in (1, _TRIAL_BATCHES * config.training.batch_size)
    )
    tracing = _seconds(lambda: loop.train_epoch(first, (0,), "Timing"))
    epoch = _seconds(lambda: loop.train_epoch(steady, (0,), "Timing")) / len(steady)
    steering = Steering(start.train.per_word["annotation"])
    ngrams = _seconds(lambda: NgramFitter(start.model, start.train, config).fit(steering))
    return tracing, epoch, ngrams / len(inputs), float(inputs.lengths.mean())


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _span(low: float, high: float) -> str:
    if high > 3 * 3600:
        return f"{low / 3600:.1f} to {high / 3600:.1f} hours"
    least = max(round(low / 60), 1)
    return f"{least} to {max(round(high / 60), least + 1)} minutes"
