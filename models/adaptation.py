"""A classifier's rounds. Each ends in a whole model: both paths and their calibration."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.models.classifier.ngram_path import NgramPath
from sana.models.text_model import TextModel
from sana.models.training import loop_rows, make_loop
from sana.training.classification.calibration import calibrate, validation_metrics
from sana.training.classification.ngram_fitting import NgramFitter, Steering
from sana.training.classification.ngram_matrix import path_logits
from sana.training.classification.text_rows import label_table
from sana.training.loop import Epoch, kept_epoch
from sana.training.rounds import Adapted, Round, Rounds
from sana.training.rows import Rows
from sana.training.rules import Verdict, paper_rule, signed_rule

_SAMPLE_TEXTS = 5


def adapt(
    model: TextModel, history: list[Epoch], train: Rows, validation: Rows, config: Config
) -> Adapted[TextModel]:
    """Completes and adapts a model from `train_model`, whose epochs are `history`."""
    return WordListRounds(model, train, validation, config).run(history)


class WordListRounds(Rounds[TextModel]):
    def __init__(
        self,
        model: TextModel,
        train: Rows,
        validation: Rows,
        config: Config,
        checkpoints: Path | None = None,
    ):
        self._train, self._validation = train, validation
        self._train_inputs = loop_rows(model, train)
        loop, self._task = make_loop(model, self._train_inputs, config, checkpoints)
        # The validation targets are only reported. They stay as they are, so rounds are comparable.
        validation_inputs = loop_rows(model, validation, config.supervision.contrast)
        super().__init__(model, loop, train.per_word["annotation"], validation_inputs)
        self._effects, self._pushes, self._logits = map(
            loop.compile, (self._task.word_effects, self._task.word_pushes, self._task.logits)
        )
        self._ngrams = NgramFitter(model, train, config) if config.ngrams.enabled else None
        self._path: NgramPath | None = None

    def test(self, previous: Verdict, title: str) -> Verdict:
        settings, loop, rows = self.config.adaptation, self.loop, self._train_inputs
        if settings.rule == "paper":
            tvd = loop.apply_to_words(self._effects, rows, title)["tvd"]
            return paper_rule(previous, tvd, settings, self.config.supervision.contrast)
        if self._ngrams:
            pushes = self._ngrams.held_out_pushes(Steering(self._train.per_word["annotation"]))
        else:
            pushes = loop.apply_to_words(self._pushes, rows, title)["push"]
        return signed_rule(previous, pushes, self._train, settings)

    def training_rows(self, verdict: Verdict) -> Rows:
        salience = np.float32(verdict.contrast) * verdict.annotation
        return self._train_inputs.with_words(salience=salience)

    def complete(self, verdict: Verdict, epochs: list[Epoch]) -> tuple[TextModel, Round]:
        model, rows = self.model, self._validation
        labels = label_table(rows, len(model.classes))
        attention = self.loop.apply_to_rows(self._logits, self.validation_inputs)["logits"]
        if self._ngrams and not (self._path and self.config.adaptation.rule == "control"):
            self._path = self._ngrams.fit(verdict.steering)
        path = self._path
        ngram = path_logits(path, rows) if path else np.zeros_like(attention)
        truth = labels, self._task.class_weights, model.multi_label
        calibration = model.calibration
        if self.config.training.calibrate:
            calibration = calibrate(calibration, (attention, ngram), *truth)
        metrics = validation_metrics(calibration, calibration.mix(attention, ngram), *truth)
        entry = {
            "validation": kept_epoch(epochs, len(rows))["validation"] | metrics,
            "samples": self._samples(),
        }
        if path:
            events.note(f"With the n-gram path: validation accuracy {metrics['accuracy']:.1%}")
        weights = self._task.model.get_weights()
        return replace(model, weights=weights, ngrams=path, calibration=calibration), entry

    def _samples(self) -> list[list[tuple[str, float]]]:
        shown = self.validation_inputs.take(np.arange(min(_SAMPLE_TEXTS, len(self._validation))))
        attention = self.loop.apply_to_words(self._effects, shown, "Sampling")["attention"]
        words = self._validation.tables["folded"][shown.per_word["word_ids"]]
        return [
            [
                (w.decode(), round(float(a), 4))
                for w, a in zip(text[: shown.limit], shares, strict=False)
            ]
            for text, shares in zip(shown.split(words), shown.split(attention), strict=True)
        ]
