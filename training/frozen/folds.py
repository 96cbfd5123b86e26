"""Cuts the knowledge into folds, and calibrates a solution on texts that it did not learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.training.classification.calibration import weigh_paths
from sana.training.classification.text_rows import Examples
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.other_class import other_shift
from sana.training.frozen.score import Scores, score
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import States
from sana.training.loop import Metrics
from sana.training.plan import Plan

_NEVER = -20.0  # As a logit's offset.


class Folds(NamedTuple):
    """Each fold's knowledge lacks the labels of its judged texts. The last is the published one."""

    states: States
    knowledge: list[Knowledge]
    judged: list[np.ndarray]
    has_hard_texts: bool = False  # See `Plan`.

    @classmethod
    def of(cls, states: States, knowledge: Knowledge, plan: Plan) -> "Folds":
        trained, judged = zip(*plan.fold_rows(), strict=True)
        folds = [replace(knowledge, labelled=texts) for texts in trained]
        return cls(states, folds, list(judged), bool(plan.has_hard_texts))

    def score(self, solutions: Sequence[Solution]) -> Scores:
        """Scores each judged text by its own fold's solution."""
        pairs = zip(solutions, self.judged, strict=True)
        parts = [score(solution, self.states, texts) for solution, texts in pairs]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))


class Judged(NamedTuple):
    solution: Solution  # The published one, calibrated.
    probabilities: np.ndarray
    ngram_logits: np.ndarray
    metrics: Metrics
    attention_metrics: Metrics  # Of the attention path alone.


def calibrate(solutions: Sequence[Solution], folds: Folds) -> Judged:
    """Weighs the three paths by the judged texts, and measures the result on them."""
    knowledge, scores = folds.knowledge[-1], folds.score(solutions)
    judged = knowledge.examples(np.concatenate(folds.judged))
    truth = knowledge.truth(judged.labels)
    if not len(truth.labels):
        return Judged(solutions[-1], scores.logits, scores.ngrams, {}, {})
    if knowledge.config.training.calibrate:
        base = _offsets_for_labels(solutions[-1], knowledge, judged, folds.has_hard_texts)
        usual = replace(solutions[-1].calibration, offsets=base.tolist())
        fitted, vote_factor = weigh_paths(usual, scores[1:], truth, judged.weights)

        def calibrated(solution: Solution) -> Solution:
            offsets = solution.calibration.offsets + (fitted.offsets - base)
            calibration = replace(fitted, offsets=offsets.tolist())
            listed = solution.listed and solution.listed.scaled(vote_factor)
            return replace(solution, calibration=calibration, listed=listed)

        solutions = list(map(calibrated, solutions))
        scores = folds.score(solutions)
        if shift := other_shift(scores.logits, knowledge):
            solutions = [_shifted(solution, knowledge, shift) for solution in solutions]
            scores = folds.score(solutions)
    metrics = truth.metrics(scores.logits, solutions[-1].calibration.thresholds)
    alone = truth.metrics(scores.attention, [0.5] * truth.labels.shape[1])
    return Judged(solutions[-1], truth.probabilities(scores.logits), scores.ngrams, metrics, alone)


def _shifted(solution: Solution, knowledge: Knowledge, shift: float) -> Solution:
    """Raises the logit of the `other` class."""
    offsets = [
        o + shift * (n == knowledge.other) for n, o in enumerate(solution.calibration.offsets)
    ]
    return replace(solution, calibration=replace(solution.calibration, offsets=offsets))


def _offsets_for_labels(
    solution: Solution, knowledge: Knowledge, judged: Examples, has_hard_texts: bool
) -> np.ndarray:
    """Returns the offsets that suit texts whose classes are as common as they are in the labels.

    People label the classes evenly, or skip one. Calibrating under these offsets keeps that choice
    from undoing the shares that the model should expect. Suggested texts are not judged, so their
    classes do not count here.
    """
    given, judged_sizes = knowledge.examples(knowledge.labelled), judged.weights @ judged.labels
    sizes = given.weights @ given.labels
    if has_hard_texts:
        sizes = np.where(sizes > 0, judged_sizes + 0.5, 0)
    offsets = np.zeros(len(sizes))
    if solution.problem and not knowledge.multi_label:
        seen = sizes > 0
        offsets[seen] = np.log(
            sizes[seen] / solution.problem.class_sizes[seen].clip(sizes[seen].clip(0, 1))
        )
    return np.where(sizes + judged_sizes, offsets, _NEVER)
