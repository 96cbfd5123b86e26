"""The rounds: test each annotated word by a counterfactual, change its annotation, train on.

Every round, and round 0 before them, ends in a whole model: both paths and their calibration.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.calibration import calibrate, validation_metrics
from sana.models.checkpoints import State
from sana.models.loop import Epoch, kept_epoch, rank
from sana.models.ngrams.fitting import NgramFitter, Steering
from sana.models.ngrams.matrix import path_logits
from sana.models.ngrams.path import NgramPath
from sana.models.rows import Rows
from sana.models.rules import Verdict, paper_rule, signed_rule
from sana.models.text_model import TextModel
from sana.models.text_rows import label_table
from sana.models.training import loop_rows, make_loop

Round = dict[str, Any]
_SAMPLE_TEXTS = 5


@dataclass(frozen=True)
class Adapted:
    model: TextModel
    annotation: np.ndarray  # A after the last round, laid out like the training words.
    outcomes: np.ndarray  # Each word's best Outcome in any round, laid out alike.
    rounds: list[Round]  # Round 0 is the first fit.
    kept_round: int
    kept_because: str


def adapt(
    model: TextModel,
    history: list[Epoch],
    train: Rows,
    validation: Rows,
    config: Config,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
    on_round: Callable[[Round], None] = lambda _: None,
) -> Adapted:
    """Completes and adapts a model from `train_model`, whose epochs are `history`."""
    settings, first = config.adaptation, train.per_word["annotation"]
    work = _Work(model, train, validation, config, checkpoints)
    choosing = settings.keep == "best" and len(validation) >= MIN_RELIABLE_ROWS

    def kept_round() -> int:
        kept = max(rounds, key=lambda r: rank(r["validation"])) if choosing else rounds[-1]
        return kept["round"]

    if resumed := work.resume():
        rounds, verdict, kept = resumed
        events.note(f"Resuming after round {rounds[-1]['round']}.")
    else:
        verdict = Verdict.untested(first, config.supervision.contrast)
        kept, entry = work.complete(0, verdict, history)
        rounds = [entry]
    for finished in rounds:
        for epoch in finished["epochs"]:
            on_epoch(epoch)
        on_round(finished)

    while len(rounds) <= settings.rounds and (first.any() or settings.rule == "control"):
        number, first_step = len(rounds), rounds[-1]["epochs"][-1]["step"]
        verdict = work.test(verdict, f"Round {number}, counterfactuals")
        salience = np.float32(verdict.contrast) * verdict.annotation
        rows = work.train_inputs.with_words(salience=salience)
        epochs = work.loop.fit(
            rows, work.validation_inputs, settings.epochs, number, first_step, on_epoch
        )
        del rows, salience
        whole, entry = work.complete(number, verdict, epochs)
        rounds.append(entry | {"first_step": first_step})
        if kept_round() == number:
            kept = whole
        work.save(rounds, verdict, kept)
        on_round(rounds[-1])
    because = "best on validation" if choosing else "last"
    return Adapted(kept, verdict.annotation, verdict.outcomes, rounds, kept_round(), because)


class _Work:
    """The steps of a round, and what they share."""

    def __init__(
        self, model: TextModel, train: Rows, validation: Rows, config: Config, folder: Path | None
    ):
        self._model, self._train, self._validation, self._config = model, train, validation, config
        self.train_inputs = loop_rows(model, train)
        # The validation targets are only reported. They stay as they are, so rounds are comparable.
        self.validation_inputs = loop_rows(model, validation, config.supervision.contrast)
        self.loop, self._task = make_loop(model, self.train_inputs, config, folder)
        self._effects, self._pushes, self._logits = map(
            self.loop.compile, (self._task.word_effects, self._task.word_pushes, self._task.logits)
        )
        self._ngrams = NgramFitter(model, train, config) if config.ngrams.enabled else None
        self._path: NgramPath | None = None

    def test(self, previous: Verdict, title: str) -> Verdict:
        settings, loop, rows = self._config.adaptation, self.loop, self.train_inputs
        if settings.rule == "control":
            return previous
        if settings.rule == "paper":
            tvd = loop.apply_to_words(self._effects, rows, title)["tvd"]
            verdict = paper_rule(previous, tvd, settings, self._config.supervision.contrast)
        else:
            if self._ngrams:
                pushes = self._ngrams.held_out_pushes(Steering(self._train.per_word["annotation"]))
            else:
                pushes = loop.apply_to_words(self._pushes, rows, title)["push"]
            verdict = signed_rule(previous, pushes, self._train, settings)
        events.note(
            f"{title}: {verdict.summary['pass_rate']:.2%} of {verdict.summary['tested_words']:,} "
            f"annotated words passed; lambda is {verdict.contrast:g}"
        )
        return verdict

    def complete(
        self, number: int, verdict: Verdict, epochs: list[Epoch]
    ) -> tuple[TextModel, Round]:
        model, rows = self._model, self._validation
        labels = label_table(rows, len(model.classes))
        attention = self.loop.apply_to_rows(self._logits, self.validation_inputs)["logits"]
        if self._ngrams and not (self._path and self._config.adaptation.rule == "control"):
            self._path = self._ngrams.fit(verdict.steering)
        path = self._path
        ngram = path_logits(path, rows) if path else np.zeros_like(attention)
        truth = labels, self._task.class_weights, model.multi_label
        calibration = model.calibration
        if self._config.training.calibrate:
            calibration = calibrate(calibration, (attention, ngram), *truth)
        metrics = validation_metrics(calibration, calibration.mix(attention, ngram), *truth)
        entry = {
            "round": number,
            "lambda": verdict.contrast,
            "validation": kept_epoch(epochs, len(rows))["validation"] | metrics,
            "epochs": epochs,
            "samples": self._samples(),
        }
        if path:
            events.note(f"With the n-gram path: validation accuracy {metrics['accuracy']:.1%}")
        weights = self._task.model.get_weights()
        whole = replace(model, weights=weights, ngrams=path, calibration=calibration)
        return whole, entry | verdict.summary

    def save(self, rounds: list[Round], verdict: Verdict, kept: TextModel) -> None:
        facts, arrays = kept.to_state()
        progress = {"rounds": rounds, "kept": facts}
        current = {
            "verdict": [verdict.annotation, verdict.outcomes],
            "current": self._task.model.get_weights(),
        }
        self.loop.checkpoints.save("rounds", State(progress, {**arrays, **current}))
        self.loop.checkpoints.discard(f"round-{rounds[-1]['round']}")

    def resume(self) -> tuple[list[Round], Verdict, TextModel] | None:
        if not (state := self.loop.checkpoints.load("rounds", self.loop.strategy)):
            return None
        facts, arrays = state
        self._task.model.set_weights(arrays["current"])
        annotation, outcomes = arrays["verdict"]
        # Only `control` carries its steering into the next round, and it never changes A.
        contrast = facts["rounds"][-1]["lambda"]
        verdict = Verdict(annotation, contrast, Steering(annotation), outcomes, {})
        return facts["rounds"], verdict, TextModel.from_state(State(facts["kept"], arrays))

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
