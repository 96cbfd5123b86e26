"""Trains attention and a head over a frozen encoder's states, each worked out once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_path import NgramPath
from sana.training.classification.calibration import Truth
from sana.training.classification.frozen_texts import FrozenTexts
from sana.training.classification.head_fitting import (
    PRIOR_SCALE,
    agreement,
    head_cost,
    solve_head,
)
from sana.training.classification.learner import ClassifierLearner
from sana.training.classification.list_prior import trust_of
from sana.training.classification.ngram_fitting import NgramFitter
from sana.training.classification.self_training import ROWS_A_CLASS, Lesson, self_train
from sana.training.classification.text_rows import label_table
from sana.training.loop import Weights
from sana.training.plan import Fold
from sana.training.rows import Rows
from sana.training.rules import Steering, Verdict, trust_rule
from sana.training.task import Round

_SCORER_PENALTY = 3.0  # Against the labels' summed loss.
# The most unlabelled rows in an epoch: with the model's own labels, and for Eq. 2 alone.
_LOOP_ROWS, _MARKED_ROWS = 512, 64
_NGRAM_WEIGHT = 4  # Sparse features take more from an added row than the head does.


class _Start(NamedTuple):
    lesson: Lesson
    prior: np.ndarray  # The head that the penalty pulls toward.
    trust: np.ndarray


class FrozenLearner(ClassifierLearner):
    """Each fit starts from convex solutions for the scorer and the head, which the loop refines."""

    _scorer: np.ndarray
    _earlier_head: np.ndarray  # Zeros, unless training goes on from an earlier run.

    def start_weights(
        self, verdicts: Sequence[Verdict], previous: Sequence[Weights]
    ) -> list[Weights]:
        scorer = [self._scorer[:, None]] * len(self.model.attention.weights)
        return [scorer + self._start(fold, v).lesson.head for fold, v in enumerate(verdicts)]

    def inputs(self, verdicts: Sequence[Verdict]) -> list[Fold]:
        return [
            Fold(self._lesson_inputs(number, verdict), self._inputs(fold.judged))
            for number, (fold, verdict) in enumerate(zip(self.folds, verdicts, strict=True))
        ]

    def test(self, fold: int, previous: Verdict, title: str) -> Verdict:
        train = self.folds[fold].train
        if self.config.adaptation.rule == "paper" or not self._prior.has_entries:
            return super().test(fold, previous, title)
        rows = train.per_row["row"]
        margins = self._prior.test(self._pooled[rows], self._labels(train), self._workers)
        trust = self.rows.words_of(rows, self._word_trust(trust_of(margins)))
        return trust_rule(previous, margins, trust_of(margins), trust, train)

    @property
    def round_criterion(self) -> str:
        """A few judged rows cannot outweigh what a round learns from the unlabelled ones."""
        return self.plan.criterion if len(self.plan.judged) >= MIN_RELIABLE_ROWS else "last"

    def whole_verdict(self, verdict: Verdict) -> Verdict:
        if not len(verdict.margins):
            return super().whole_verdict(verdict)
        trust, rows = trust_of(verdict.margins), self.trained
        by_word = self._word_trust(trust)[: rows.lengths.sum()]
        first = Verdict.untested(rows.per_word["annotation"], verdict.contrast)
        return trust_rule(first, verdict.margins, trust, by_word, rows)

    def margins(self, verdict: Verdict) -> dict[str, float]:
        return dict(zip(self._prior.hits.phrases, verdict.margins.tolist(), strict=False))

    def _prepare(self, rows: Rows) -> Rows:
        rows, model, trained = (
            super()._prepare(rows),
            self.model,
            self.plan.trained[self.plan.order],
        )
        self._texts = texts = FrozenTexts(
            model, rows, self._ids, self._checkpoints.states, self._workers
        )
        self._earlier_head = model.head.kernel.numpy()
        if self._resumed:
            self._scorer, self._earlier_head = self._resumed["start"]
        elif self._earlier_head.any() and model.attention.weights:
            self._scorer = model.attention.kernel.numpy()[:, 0]
        else:
            self._scorer = texts.first_scorer(trained, self.config.supervision)
        self._kept["start"] = [self._scorer, self._earlier_head]
        self._pooled, self._prior = texts.pooled(self._scorer, trained), texts.list_prior(trained)
        self._starts: dict[int, tuple[Verdict, _Start]] = {}
        numbered = replace(rows, per_row=rows.per_row | {"row": np.arange(len(rows))})
        return numbered.with_words(states=texts.places)

    def _start(self, fold: int, verdict: Verdict) -> _Start:
        """Fits a fold's head to its labels and, in a round, to the surest unlabelled rows too."""
        if fold in self._starts and self._starts[fold][0] is verdict:
            return self._starts[fold][1]
        train, unlabelled = self.folds[fold].train, self._unlabelled
        rows, labels, trust = train.per_row["row"], self._labels(train), self._trust(verdict)
        prior = (PRIOR_SCALE * self._prior.directions(trust).T).astype(np.float32)
        if self._earlier_head.any():
            prior = np.where(self._earlier_head.any(0), self._earlier_head, prior)
        elif not (len(unlabelled) or self._prior.has_entries):
            prior *= agreement(self._pooled[rows] @ prior, labels)
        truth = Truth(labels, self._objective.class_weights, self.model.outline.multi_label)
        # Until the unlabelled rows have had their say, a few labels must not undo the prior.
        share = len(rows) / (len(rows) + self._added_rows()) if len(rows) else 0.0
        head = solve_head(self._pooled[rows], truth, np.full(len(rows), share), prior)
        lesson = Lesson(rows, labels, np.ones(len(rows)), head)
        if self._resumed:
            logits = self._prior.path(trust, truth.multi_label)[1]
            lesson = self_train(lesson, unlabelled, self._pooled, prior, logits, truth)
        self._starts[fold] = verdict, _Start(lesson, prior, trust)
        return self._starts[fold][1]

    def _lesson_inputs(self, fold: int, verdict: Verdict) -> Rows:
        (rows, labels, weights, _), prior, trust = self._start(fold, verdict)
        train, texts = self.folds[fold].train, self._texts
        added = len(rows) - len(train)
        # These have no say in the head. They keep Eq. 2 on texts other than the labelled ones.
        others = self._unlabelled[np.argsort(~texts.is_marked[self._unlabelled], kind="stable")]
        others = others[: 0 if added else _MARKED_ROWS]
        chosen = self.rows.take(np.r_[rows, others])
        labels = np.r_[labels, np.zeros((len(others), labels.shape[1]), bool)]
        if len(unlabelled := chosen.per_row["row"][len(train) :]):
            trusted = np.nan_to_num(self.rows.words_of(unlabelled, self._word_trust(trust)), nan=1)
            trusted *= self.rows.words_of(unlabelled, self.rows.per_word["annotation"])
            verdict = verdict._replace(annotation=np.r_[verdict.annotation, trusted])
        inputs = self._inputs(chosen, verdict)

        total, supervision, size = max(weights.sum(), 1), self.config.supervision, len(chosen)
        is_marked = texts.is_marked[chosen.per_row["row"]] | (not supervision.skip_unlisted_texts)
        is_multi_label = self.model.outline.multi_label
        # Each loss is a mean over the rows that it applies to.
        per_row = {
            "label": labels.astype(np.int8) if is_multi_label else labels.argmax(1).astype("i4"),
            "task_weight": (np.r_[weights, 0 * others] * size / total).astype("f4"),
            "attention_weight": np.full(size, texts.breadth * size / max(is_marked.sum(), 1), "f4"),
        }
        head_penalty = 1 / (head_cost(prior.shape[1]) * total)
        list_penalty = texts.breadth * texts.penalty if supervision.weight else 0
        scorer_penalty = _SCORER_PENALTY / total + list_penalty
        constants = {
            "all_prior": prior,
            "all_penalties": np.array([head_penalty, scorer_penalty], "f4"),
        }
        return replace(
            inputs,
            per_row=inputs.per_row | per_row,
            constants=constants,
            epoch_limit=len(train) + _LOOP_ROWS,
        )

    def _inputs(self, rows: Rows, verdict: Verdict | None = None) -> Rows:
        inputs, ones = super()._inputs(rows, verdict), np.ones(len(rows), np.float32)
        lengths = rows.lengths.clip(0, inputs.limit).astype(np.int32)
        return replace(
            inputs,
            per_word={
                "states": rows.per_word["states"],
                "annotation": inputs.per_word["annotation"],
            },
            per_row=inputs.per_row
            | {"length": lengths, "task_weight": ones, "attention_weight": ones},
            tables={"states": self._texts.states},
            constants={"all_prior": 0 * self._earlier_head, "all_penalties": np.zeros(2, "f4")},
        )

    def _list_path(self, verdicts: Sequence[Verdict]) -> tuple[ListPath | None, np.ndarray]:
        if not self._prior.hits.phrases:
            return super()._list_path(verdicts)
        judged = []
        for fold, verdict in zip(self.folds, verdicts, strict=True):
            path, logits = self._prior.path(self._trust(verdict), self.model.outline.multi_label)
            judged.append(logits[fold.judged.per_row["row"]])
        return path, np.concatenate(judged)

    def _ngram_path(
        self, verdicts: Sequence[Verdict], rows: int
    ) -> tuple[NgramPath | None, np.ndarray]:
        if not self._teaches_ngrams:
            return super()._ngram_path(verdicts, rows)
        return self._judged_paths(self._taught_ngrams(*pair) for pair in enumerate(verdicts))

    def _taught_ngrams(self, fold: int, verdict: Verdict) -> NgramPath:
        """Fits n-grams to a lesson. The list chose its added rows, so it does not steer as well."""
        rows, labels, weights, _ = self._start(fold, verdict).lesson
        per_row = {"label": labels.argmax(1), "task_weight": (_NGRAM_WEIGHT * weights).clip(0, 1)}
        train = replace(self.rows.take(rows), per_row=per_row)
        fitter = NgramFitter(self.model.outline, self._earlier, train, self.config)
        return fitter.fit(Steering(0 * train.per_word["annotation"], unseen_trust=0.0))

    @property
    def _teaches_ngrams(self) -> bool:
        """With several labels a text, a class that the model did not give may still apply."""
        self_trains = bool(self._resumed and self.plan.unlabelled)
        return self_trains and self.config.ngrams.enabled and not self.model.outline.multi_label

    def _learned_rows(self) -> tuple[int, int]:
        rows, added = len(self.folds[-1].train), self._added_rows()
        return (rows + added, 0) if self._teaches_ngrams else (rows, added)

    def _findings(self, verdict: Verdict) -> Round:
        """Returns how many unlabelled rows were added, and how many would get each class."""
        if not len(rows := self._unlabelled):
            return {}
        lesson, _, trust = self._start(len(self.folds) - 1, verdict)
        logits = self._pooled[rows] @ lesson.head[0] + lesson.head[1]
        answers = (logits + self._prior.path(trust, False)[1][rows]).argmax(1)
        counts = np.bincount(answers, minlength=logits.shape[1]).tolist()
        return {
            "added_rows": len(lesson.rows) - len(self.folds[-1].train),
            "unlabelled_answers": dict(zip(self.model.outline.classes, counts, strict=True)),
        }

    @property
    def _unlabelled(self) -> np.ndarray:
        return np.arange(self.plan.unlabelled)

    def _added_rows(self) -> int:
        """Returns how many labelled rows the unlabelled ones weigh as much as."""
        return ROWS_A_CLASS * len(self.model.outline.classes) * bool(self.plan.unlabelled)

    def _labels(self, rows: Rows) -> np.ndarray:
        return label_table(rows, len(self.model.outline.classes))

    def _trust(self, verdict: Verdict) -> np.ndarray:
        untested = np.full(len(self._prior.hits.phrases), np.nan)
        return trust_of(verdict.margins if len(verdict.margins) else untested)

    def _word_trust(self, trust: np.ndarray) -> np.ndarray:
        """Returns each word's most trusted entry's trust, or NaN for a word in no tied entry."""
        by_word, hits = np.full(self.rows.lengths.sum(), np.nan, np.float32), self._prior.hits
        np.fmax.at(by_word, hits.words, trust[hits.entries])
        return by_word
