"""Trains a classifier. Each fit ends in a whole model: both paths and their calibration."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from sana.core import events
from sana.core.config import Config
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.checkpoints import Checkpoints
from sana.training.classification.calibration import Truth, usual_calibration, weigh_paths
from sana.training.classification.class_shares import given_shares, share_offsets
from sana.training.classification.entry_finder import EntryFinder
from sana.training.classification.entry_records import entry_records
from sana.training.classification.ngram_fitting import NgramFitter, list_sides
from sana.training.classification.ngram_matrix import NgramCounter, path_logits
from sana.training.classification.objective import ClassifierObjective
from sana.training.classification.text_rows import (
    Examples,
    class_weights,
    label_shares,
    label_table,
    with_ignored_words,
)
from sana.training.devices import on_devices
from sana.training.loop import Epoch, TrainingLoop, Weights
from sana.training.plan import Fold, Plan
from sana.training.rows import Rows
from sana.training.rules import Pushes, Verdict, paper_rule, signed_rule
from sana.training.sweep import Sweep
from sana.training.task import Arrays, Calibrated, Learner
from sana.training.workers import Workers

_SAMPLE_TEXTS = 5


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
        super().__init__(on_devices(model, config), rows, plan, config)
        self._workers, self._resumed, self._earlier = workers, resumed, model.ngrams
        if resumed is not None:
            self._earlier = NgramPath(*resumed["earlier"]) if resumed.get("earlier") else None
        spellings = (tf.constant(rows.tables[name], tf.string) for name in ("folded", "typed"))
        self._ids = self.model.encoder.inputs(*spellings).numpy()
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
            self._held_out_pushes[fold] = self.fitter(fold).held_out_pushes(self._workers)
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
        trained = label_table(self.folds[-1].train, len(outline.classes))
        calibration = usual_calibration(self.model, len(trained), self.config)
        if self.config.training.calibrate and len(labels):
            counts = np.concatenate([rows.per_row["row_weight"] for rows in judged])
            calibration, _ = weigh_paths(calibration, (attention, ngram, 0 * ngram), truth, counts)
        given = given_shares(self.config, outline.classes, outline.multi_label)
        shift = share_offsets(
            trained,
            self.folds[-1].train.per_row["row_weight"].astype(float),
            given,
            outline.multi_label,
        )
        calibration = replace(calibration, offsets=(calibration.offsets + shift).tolist())
        self.model.complete(path, calibration)
        logits = self._ruled(calibration.mix(attention, ngram))
        metrics = self.plan.best(epochs)["validation"]
        if len(labels):
            metrics = metrics | truth.metrics(logits, calibration.thresholds)
        if path and metrics:
            events.note(f"With the n-gram path: validation accuracy {metrics['accuracy']:.1%}")
        arrays = {
            "earlier": list(vars(self._earlier).values()) if self._earlier else [],
            "probabilities": [truth.probabilities(logits)],
            "ngram_logits": [ngram],
        }
        return Calibrated({"validation": metrics}, arrays)

    def word_annotations(self, rows: Iterable[Row], verdict: Verdict) -> Iterator[np.ndarray]:
        values = self.plan.in_data_order(self.trained.split(verdict.annotation))
        return with_ignored_words(self.model, rows, values)

    def entry_records(self, word_list: WordList, verdict: Verdict) -> dict[str, Any]:
        tests = verdict.outcomes, verdict.chances
        return entry_records(word_list, EntryFinder.of(self.trained, self.model), *tests, {})

    def attention(self, rows: Rows, title: str) -> list[np.ndarray]:
        """Returns each row's attention, by word."""
        found = self._effects.over(self._inputs(rows), self._workers, title)
        return rows.split(found["attention"])

    def _ruled(self, logits: np.ndarray) -> np.ndarray:
        """Applies the binding entries to the judged rows' logits."""
        if not (rules := self.model.rules).entries:
            return logits
        judged = self.rows.take(np.concatenate([rows for _, rows in self.plan.fold_rows()]))
        hits, multi_label = (
            EntryFinder.of(judged, self.model).hits(rules.phrases),
            self.model.outline.multi_label,
        )
        return logits + rules.decide(logits, hits.texts, hits.phrases, multi_label).pushes

    def _inputs(self, rows: Rows, verdict: Verdict | None = None) -> Rows:
        """Returns rows for the loop, which takes the encoder's ids and lambda * A."""
        contrast, annotation = self.config.supervision.contrast, rows.per_word["annotation"]
        weights = rows.per_row["row_weight"]
        if verdict:
            contrast, annotation = verdict.contrast, verdict.annotation
        return replace(
            rows,
            per_word={"word_ids": rows.per_word["word"], "annotation": annotation},
            per_row={
                "label": rows.per_row["label"],
                "contrast": np.full(len(rows), contrast, "f4"),
                # The loss is a mean over a batch, so only the weights' ratios can count.
                "row_weight": weights / (weights.mean() if len(rows) else 1),
            },
            tables={"word_ids": self._ids},
            limit=self.model.settings.attended_words,
        )

    def fitter(self, fold: int) -> NgramFitter:
        if fold not in self._fitters:
            train, outline = self.folds[fold].train, self.model.outline
            labels = label_table(train, len(outline.classes))
            examples = Examples(
                np.arange(len(train)), labels, train.per_row["row_weight"].astype(float)
            )
            weights = class_weights(train, outline.classes, self.config)
            self._fitters[fold] = NgramFitter(
                NgramCounter(train),
                examples,
                Truth(examples.labels, weights, outline.multi_label),
                list_sides(outline, train),
                self._earlier,
                self.config.ngrams,
            )
        return self._fitters[fold]

    def _ngram_path(
        self, verdicts: Sequence[Verdict], rows: int
    ) -> tuple[NgramPath | None, np.ndarray]:
        """Returns the last fold's path, and each judged row's logits from its own fold's."""
        if not self._has_ngrams:
            return self._earlier, np.zeros((rows, len(self.model.outline.classes)), np.float32)
        if self._resumed and not verdicts[-1].summary:  # No test has changed anything.
            return self.model.ngrams, self._resumed["ngram_logits"][0]
        logits = []
        for number, (fold, verdict) in enumerate(zip(self.folds, verdicts, strict=True)):
            path = self.fitter(number).fit(verdict.steering)
            counts = NgramCounter(fold.judged).count(np.arange(len(fold.judged)))
            logits.append(path_logits(path, counts))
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
