"""Trains attention and a head over a frozen encoder's states, each worked out once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.corpus.words import split_texts
from sana.models.classifier.list_path import ListPath
from sana.training.classification.calibration import Truth
from sana.training.classification.head_fitting import (
    PRIOR_SCALE,
    agreement,
    head_cost,
    readable_names,
    solve_head,
    unit,
)
from sana.training.classification.learner import ClassifierLearner
from sana.training.classification.list_prior import ListPrior, find_hits, trust_of
from sana.training.classification.pooling import pool, solve_scorer, widened
from sana.training.classification.self_training import ROWS_A_CLASS, Lesson, self_train
from sana.training.classification.text_rows import label_table
from sana.training.loop import Weights
from sana.training.plan import Fold
from sana.training.rows import Rows
from sana.training.rules import Verdict, trust_rule
from sana.training.state_cache import word_states
from sana.training.task import Round

# Penalties on the scorer's size: against the labels' summed loss, and against Eq. 2's mean loss
# for each distinct annotated word.
_LABEL_PENALTY, _LIST_PENALTY = 3.0, 10.0
# Eq. 2 counts half where the texts hold this many annotated words a class. A few topic names say
# little about where else to attend.
_HALF_WORDS = 10
_MAX_HITS = 200_000
# The most unlabelled rows in an epoch: with the model's own labels, and for Eq. 2 alone.
_LOOP_ROWS, _MARKED_ROWS = 512, 64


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
        margins = self._prior.test(self._pooled[train.per_row["row"]], self._labels(train))
        trust = self._word_trust(trust_of(margins))[self.rows.word_places(train.per_row["row"])]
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
        """Works out the states, the scorer that Eq. 2 gives, and what the list says."""
        rows, model = super()._prepare(rows), self.model
        limit, self._starts = model.settings.attended_words, dict[int, tuple[Verdict, _Start]]()
        shown, lengths = rows.within_limit(limit), rows.lengths.clip(0, limit)
        if model.encoder.reads_context:
            ids = Rows(
                lengths, {"word_ids": rows.per_word["word"][shown]}, {}, {"word_ids": self._ids}
            )
            self._states = word_states(model.encoder, ids, self._checkpoints.states)
            places = (np.cumsum(shown, dtype=np.int32) - 1).clip(0)
        else:
            self._states = model.encoder(self._ids[None]).numpy()[0].astype(np.float16)
            places = rows.per_word["word"]
        rows = rows.with_words(states=places)
        per_word = {name: rows.per_word[name][shown] for name in ("states", "annotation")}
        attended = Rows(lengths, per_word, {}, {"states": self._states})
        marked_words = np.flatnonzero(shown & (rows.per_word["annotation"] > 0))
        self._is_marked = np.bincount(rows.rows_of(marked_words), minlength=len(rows)) > 0
        distinct = set(rows.tables["folded"][np.unique(rows.per_word["word"][marked_words])])
        self._list_penalty = _LIST_PENALTY / len(distinct) if distinct else 0.0
        half = _HALF_WORDS * len(model.outline.classes)
        self._breadth = len(distinct) ** 2 / (len(distinct) ** 2 + half**2)
        is_trained = self.plan.trained[self.plan.order] & (lengths > 0)

        # An earlier run's model brings its own scorer, head and centre.
        scorer = [weight[:, 0] for weight in model.attention.get_weights()]
        first = [
            scorer[0] if scorer else np.zeros(model.encoder.features, "f4"),
            model.head.kernel.numpy(),
        ]
        self._scorer, self._earlier_head = self._resumed["start"] if self._resumed else first
        is_new = not (self._resumed or self._earlier_head.any())
        marked = np.flatnonzero(self._is_marked & is_trained)
        supervision = self.config.supervision
        if (
            is_new
            and scorer
            and supervision.weight
            and model.outline.word_list.sides
            and len(marked)
        ):
            penalty = self._list_penalty / supervision.weight
            self._scorer = self._breadth * solve_scorer(
                attended.take(marked), supervision.contrast, penalty
            )
        self._kept["start"] = [self._scorer, self._earlier_head]
        pooled = pool(attended, self._scorer)
        if is_new:
            model.centre.assign(pooled[is_trained].sum(0) / max(is_trained.sum(), 1))
        self._pooled = unit(pooled - model.centre.numpy()) * (lengths > 0)[:, None]
        self._prior = self._list_prior(rows, shown & np.repeat(is_trained, rows.lengths))
        return replace(rows, per_row=rows.per_row | {"row": np.arange(len(rows))})

    def _list_prior(self, rows: Rows, usable: np.ndarray) -> ListPrior:
        model, hits = self.model, find_hits(self.model.outline, rows)
        names = np.zeros((len(model.outline.classes), model.encoder.features), np.float32)
        if texts := readable_names(model.outline.classes):
            words = split_texts(texts)
            states = model.encoder(model.word_ids(words.folded, words.typed())).numpy()
            names = unit(unit(states.sum(1)) - unit(states.sum(1)).mean(0))
        kept = np.flatnonzero(usable[hits.words])
        kept = kept[np.argsort(hits.words[kept], kind="stable")[:_MAX_HITS]]
        states = widened(self._states[rows.per_word["states"][hits.words[kept]]])
        cells = hits.entries[kept], np.arange(len(kept))
        owners = sparse.csr_matrix(
            (np.ones(len(kept), "f4"), cells), (len(hits.phrases), len(kept))
        )
        return ListPrior(hits, rows, names, unit(owners @ (states - model.centre.numpy())))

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
        train = self.folds[fold].train
        added = len(rows) - len(train)
        # These have no say in the head. They keep Eq. 2 on texts other than the labelled ones.
        others = self._unlabelled[np.argsort(~self._is_marked[self._unlabelled], kind="stable")]
        others = others[: 0 if added else _MARKED_ROWS]
        chosen = self.rows.take(np.r_[rows, others])
        labels = np.r_[labels, np.zeros((len(others), labels.shape[1]), bool)]
        annotation = self.rows.per_word["annotation"] * np.nan_to_num(
            self._word_trust(trust), nan=1
        )
        annotation = annotation[self.rows.word_places(chosen.per_row["row"])]
        annotation[: len(verdict.annotation)] = verdict.annotation
        inputs = self._inputs(chosen, verdict._replace(annotation=annotation))

        total, supervision = max(weights.sum(), 1), self.config.supervision
        is_marked = self._is_marked[chosen.per_row["row"]] | (not supervision.skip_unlisted_texts)
        per_row = {
            "label": labels.astype(np.int8)
            if self.model.outline.multi_label
            else labels.argmax(1).astype("i4"),
            "task_weight": (np.r_[weights, 0 * others] * len(chosen) / total).astype("f4"),
            "attention_weight": np.full(
                len(chosen), self._breadth * len(chosen) / max(is_marked.sum(), 1), "f4"
            ),
        }
        head_penalty = 1 / (head_cost(prior.shape[1]) * total)
        scorer_penalty = _LABEL_PENALTY / total + self._breadth * self._list_penalty * bool(
            supervision.weight
        )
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
            tables={"states": self._states},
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
