"""Trains a classifier. Each fit ends in a whole model: both paths and their calibration."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.config import Config
from sana.corpus.dataset import chunks
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.reader import Row
from sana.corpus.words import by_row, split_texts
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.checkpoints import Checkpoints
from sana.training.classification.calibration import Truth, usual_calibration, weigh_paths
from sana.training.classification.entry_records import entry_records
from sana.training.classification.ngram_fitting import NgramFitter
from sana.training.classification.ngram_matrix import path_logits
from sana.training.classification.objective import ClassifierObjective
from sana.training.classification.text_rows import (
    class_weights,
    label_shares,
    label_table,
)
from sana.training.devices import on_devices
from sana.training.loop import Epoch, TrainingLoop, Weights
from sana.training.plan import Fold, Plan
from sana.training.rows import Rows
from sana.training.rules import Pushes, Verdict, paper_rule, signed_rule
from sana.training.sweep import Sweep
from sana.training.task import Arrays, Calibrated, Learner, Round
from sana.training.workers import Workers

_SAMPLE_TEXTS = 5
# Beside pretrained states, the n-gram path has half its usual say with this many rows a class.
_HALF_NGRAM_ROWS = 12


class ClassifierLearner(Learner[TextClassifier]):
    def __init__(
        self,
        model: TextClassifier,
        rows: Rows,
        plan: Plan,
        config: Config,
        checkpoints: Checkpoints,
        resumed: Arrays | None,
        workers: Workers = Workers(),
    ):
        self._workers = workers
        self.model, self.plan, self.config = on_devices(model, config), plan, config
        self._resumed, self._earlier, self._checkpoints = resumed, model.ngrams, checkpoints
        if resumed is not None:
            self._earlier = NgramPath(*resumed["earlier"]) if resumed.get("earlier") else None
        self._kept: Arrays = {
            "earlier": list(vars(self._earlier).values()) if self._earlier else []
        }
        rows = self._prepare(rows)
        super().__init__(self.model, rows, plan, config)
        weights = class_weights(self.folds[-1].train, model.outline.classes, config)
        shares = label_shares(label_table(self.folds[-1].train, len(weights)))
        # With nothing annotated, Eq. 3 would pull attention toward uniform and not leave it free.
        supervision = config.supervision.weight * rows.per_word["annotation"].any()
        self._objective = objective = ClassifierObjective(
            self.model,
            weights,
            shares,
            float(supervision),
            config.supervision.skip_unlisted_texts,
        )
        self.loop = TrainingLoop(objective, config, self._inputs(rows).signature(), checkpoints)
        self._effects, self._pushes = (Sweep(self.loop, n) for n in ("word_effects", "word_pushes"))
        self._logits = self.loop.compile(objective.logits)
        labelled_classes = label_table(self.folds[-1].train, len(weights)).any(0).sum()
        self._has_ngrams = config.ngrams.enabled and labelled_classes > 1
        self._fitters: dict[int, NgramFitter] = {}
        self._held_out_pushes: dict[int, Pushes] = {}

    def inputs(self, verdicts: Sequence[Verdict]) -> list[Fold]:
        # The judged rows keep their first annotation, so that rounds are comparable.
        return [
            Fold(self._inputs(fold.train, verdict), self._inputs(fold.judged))
            for fold, verdict in zip(self.folds, verdicts, strict=True)
        ]

    def test(self, fold: int, previous: Verdict, title: str) -> Verdict:
        settings, train = self.config.adaptation, self.folds[fold].train
        if not train.per_word["annotation"].any():
            return previous
        if settings.rule == "paper":
            inputs = self._inputs(train)
            tvd = self._effects.over(inputs, self._workers, title)["tvd"]
            return paper_rule(
                previous, tvd, inputs.within_limit(self.model.settings.attended_words), self.config
            )
        if not self._has_ngrams:
            found = self._pushes.over(self._inputs(train), self._workers, title)
            return signed_rule(previous, Pushes(found["push"], found["chance"]), train, settings)
        if fold not in self._held_out_pushes:  # They depend on no round.
            self._held_out_pushes[fold] = self._fitter(fold).held_out_pushes(self._workers)
        return signed_rule(previous, self._held_out_pushes[fold], train, settings)

    def calibrate(
        self, weights: Sequence[Weights], verdicts: Sequence[Verdict], epochs: list[Epoch]
    ) -> Calibrated:
        outline, judged = self.model.outline, [fold.judged for fold in self.folds]
        attention = np.zeros((0, len(outline.classes)), np.float32)
        for fold_weights, part in zip(weights, judged, strict=True):
            self.loop.load(fold_weights)
            if len(part):
                found = self.loop.apply_to_rows(self._logits, self._inputs(part))["logits"]
                attention = np.r_[attention, found]
        path, ngram = self._ngram_path(verdicts, len(attention))
        labels = np.concatenate([label_table(rows, len(outline.classes)) for rows in judged])
        truth = Truth(labels, self._objective.class_weights, outline.multi_label)
        rows, head_only = self._learned_rows()
        share = rows / (rows + head_only + _HALF_NGRAM_ROWS * len(outline.classes))
        calibration = usual_calibration(self.model, share, self.config)
        listed, votes = self._list_path(verdicts)
        if self.config.training.calibrate and len(labels):
            calibration, factor = weigh_paths(calibration, (attention, ngram, votes), truth)
            listed, votes = listed and listed.scaled(factor), factor * votes
        self.model.complete(path, calibration, listed)
        logits = calibration.mix(attention, ngram) + votes
        metrics = self.plan.best(epochs)["validation"]
        if len(labels):
            metrics = metrics | truth.metrics(logits, calibration.thresholds)
        if path and metrics:
            events.note(f"With the n-gram path: validation accuracy {metrics['accuracy']:.1%}")
        arrays = self._kept | {
            "probabilities": [truth.probabilities(logits)],
            "ngram_logits": [ngram],
        }
        return Calibrated({"validation": metrics} | self._findings(verdicts[-1]), arrays)

    def word_annotations(self, rows: Iterable[Row], verdict: Verdict) -> Iterator[np.ndarray]:
        return with_ignored_words(self.model, rows, self.by_trained_row(verdict.annotation))

    def entry_records(self, word_list: WordList, verdict: Verdict) -> dict[str, Any]:
        splitter = self.model.outline.splitter
        return entry_records(word_list, self.trained, verdict, self.margins(verdict), splitter)

    def margins(self, verdict: Verdict) -> dict[str, float]:
        """Returns the margin of each folded phrase that was tested by one."""
        return {}

    def attention(self, rows: Rows, title: str) -> list[np.ndarray]:
        """Returns each row's attention, by word."""
        found = self._effects.over(self._inputs(rows), self._workers, title)
        return rows.split(found["attention"])

    def _prepare(self, rows: Rows) -> Rows:
        spellings = (tf.constant(rows.tables[name], tf.string) for name in ("folded", "typed"))
        self._ids = self.model.encoder.inputs(*spellings).numpy()
        return rows

    def _list_path(self, verdicts: Sequence[Verdict]) -> tuple[ListPath | None, np.ndarray]:
        """Returns the list's own path, if this kind of model has one, and its judged logits."""
        return None, np.zeros((len(self.plan.judged), len(self.model.outline.classes)), np.float32)

    def _findings(self, verdict: Verdict) -> Round:
        return {}

    def _learned_rows(self) -> tuple[int, int]:
        """Returns the weight of the rows that both paths learn, and that attention alone does."""
        return len(self.folds[-1].train), 0

    def _inputs(self, rows: Rows, verdict: Verdict | None = None) -> Rows:
        """Returns rows for the loop, which takes the encoder's ids and lambda * A."""
        contrast, annotation = self.config.supervision.contrast, rows.per_word["annotation"]
        if verdict:
            contrast, annotation = verdict.contrast, verdict.annotation
        return replace(
            rows,
            per_word={"word_ids": rows.per_word["word"], "annotation": annotation},
            per_row={
                "label": rows.per_row["label"],
                "contrast": np.full(len(rows), contrast, "f4"),
            },
            tables={"word_ids": self._ids},
            limit=self.model.settings.attended_words,
        )

    def _fitter(self, fold: int) -> NgramFitter:
        if fold not in self._fitters:
            train, outline = self.folds[fold].train, self.model.outline
            self._fitters[fold] = NgramFitter(outline, self._earlier, train, self.config)
        return self._fitters[fold]

    def _ngram_path(
        self, verdicts: Sequence[Verdict], rows: int
    ) -> tuple[NgramPath | None, np.ndarray]:
        """Returns the last fold's path, and each judged row's logits from its own fold's."""
        if not self._has_ngrams:
            return self._earlier, np.zeros((rows, len(self.model.outline.classes)), np.float32)
        if self._resumed and not verdicts[-1].summary:  # No test has changed anything.
            return self.model.ngrams, self._resumed["ngram_logits"][0]
        return self._judged_paths(
            self._fitter(fold).fit(verdict.steering) for fold, verdict in enumerate(verdicts)
        )

    def _judged_paths(self, paths: Iterable[NgramPath]) -> tuple[NgramPath, np.ndarray]:
        logits = []
        for fold, path in zip(self.folds, paths, strict=True):
            logits.append(path_logits(path, fold.judged))
        return path, np.concatenate(logits)

    def samples(self) -> list[list[tuple[str, float]]]:
        shown = self.rows.take(np.arange(len(self.rows))[-_SAMPLE_TEXTS:])
        words, limit = shown.tables["folded"][shown.per_word["word"]], self.config.attended_words
        return [
            [(w.decode(), round(float(a), 4)) for w, a in zip(text[:limit], shares, strict=False)]
            for text, shares in zip(
                shown.split(words), self.attention(shown, "Sampling"), strict=True
            )
        ]


def with_ignored_words(
    model: TextClassifier, rows: Iterable[Row], values: list[np.ndarray]
) -> Iterator[np.ndarray]:
    """Yields each row's values with a 0 for each ignored word, which training rows lack."""
    remaining = iter(values)
    for chunk in chunks(rows) if model.outline.word_list.ignored else ():
        texts = [row.text for row in chunk]
        words = split_texts(texts, model.outline.max_words, model.outline.splitter).folded
        flat = np.zeros(len(words.values), np.float32)
        flat[model.ignored.kept(words).numpy()] = np.concatenate([next(remaining) for _ in chunk])
        yield from by_row(flat, words)
    yield from remaining
