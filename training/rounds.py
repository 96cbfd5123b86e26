"""The rounds: test each annotated word by a counterfactual, change its annotation, train on.

Every round, and round 0 before them, ends in a whole model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from sana.core import events
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.training.checkpoints import State
from sana.training.loop import Epoch, TrainingLoop, rank
from sana.training.rows import Rows
from sana.training.rules import Verdict

Round = dict[str, Any]


class Storable(Protocol):
    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Any: ...


Model = TypeVar("Model", bound=Storable)


@dataclass(frozen=True)
class Adapted(Generic[Model]):
    model: Model
    annotation: np.ndarray  # A after the last round, laid out like the training words.
    outcomes: np.ndarray  # Each word's best Outcome in any round, laid out alike.
    rounds: list[Round]  # Round 0 is the first fit.
    kept_round: int
    kept_because: str


class Rounds(ABC, Generic[Model]):
    """A task supplies the test, and what makes its model whole."""

    def __init__(
        self, model: Model, loop: TrainingLoop, annotation: np.ndarray, validation_inputs: Rows
    ):
        self.model, self.loop, self.config = model, loop, loop.config
        self.validation_inputs, self._first_annotation = validation_inputs, annotation

    @abstractmethod
    def test(self, previous: Verdict, title: str) -> Verdict: ...

    @abstractmethod
    def training_rows(self, verdict: Verdict) -> Rows: ...

    @abstractmethod
    def complete(self, verdict: Verdict, epochs: list[Epoch]) -> tuple[Model, Round]:
        """Returns the model as it stands, and at least its metrics under `validation`."""

    def run(
        self,
        history: list[Epoch],
        on_epoch: Callable[[Epoch], None] = lambda _: None,
        on_round: Callable[[Round], None] = lambda _: None,
    ) -> Adapted[Model]:
        """`history` holds the epochs of the first fit."""
        settings, first = self.config.adaptation, self._first_annotation
        choosing = settings.keep == "best" and len(self.validation_inputs) >= MIN_RELIABLE_ROWS

        def kept_round() -> int:
            kept = max(rounds, key=lambda r: rank(r["validation"])) if choosing else rounds[-1]
            return kept["round"]

        if resumed := self._resume():
            rounds, verdict, kept = resumed
            events.note(f"Resuming after round {rounds[-1]['round']}.")
        else:
            verdict = Verdict.untested(first, self.config.supervision.contrast)
            kept, entry = self._finish(0, verdict, history)
            rounds = [entry]
        for finished in rounds:
            for epoch in finished["epochs"]:
                on_epoch(epoch)
            on_round(finished)

        while len(rounds) <= settings.rounds and (first.any() or settings.rule == "control"):
            number, first_step = len(rounds), rounds[-1]["epochs"][-1]["step"]
            if settings.rule != "control":
                verdict = self._judge(verdict, f"Round {number}, counterfactuals")
            rows, validation = self.training_rows(verdict), self.validation_inputs
            epochs = self.loop.fit(rows, validation, settings.epochs, number, first_step, on_epoch)
            del rows
            whole, entry = self._finish(number, verdict, epochs)
            rounds.append(entry | {"first_step": first_step})
            if kept_round() == number:
                kept = whole
            self._save(rounds, verdict, kept)
            on_round(rounds[-1])
        because = "best on validation" if choosing else "last"
        return Adapted(kept, verdict.annotation, verdict.outcomes, rounds, kept_round(), because)

    def _judge(self, previous: Verdict, title: str) -> Verdict:
        verdict = self.test(previous, title)
        events.note(
            f"{title}: {verdict.summary['pass_rate']:.2%} of {verdict.summary['tested_words']:,} "
            f"annotated words passed; lambda is {verdict.contrast:g}"
        )
        return verdict

    def _finish(self, number: int, verdict: Verdict, epochs: list[Epoch]) -> tuple[Model, Round]:
        whole, found = self.complete(verdict, epochs)
        entry = {"round": number, "lambda": verdict.contrast, "epochs": epochs}
        return whole, entry | found | verdict.summary

    def _save(self, rounds: list[Round], verdict: Verdict, kept: Model) -> None:
        facts, arrays = kept.to_state()
        progress = {"rounds": rounds, "kept": facts}
        current = {
            "verdict": [verdict.annotation, verdict.outcomes],
            "current": self.loop.task.model.get_weights(),
        }
        self.loop.checkpoints.save("rounds", State(progress, {**arrays, **current}))
        self.loop.checkpoints.discard(f"round-{rounds[-1]['round']}")

    def _resume(self) -> tuple[list[Round], Verdict, Model] | None:
        if not (state := self.loop.checkpoints.load("rounds", self.loop.strategy)):
            return None
        facts, arrays = state
        self.loop.task.model.set_weights(arrays["current"])
        annotation, outcomes = arrays["verdict"]
        # Only `control` carries its steering into the next round, and it never changes A.
        verdict = Verdict.untested(annotation, facts["rounds"][-1]["lambda"])
        kept = self.model.from_state(State(facts["kept"], arrays))
        return facts["rounds"], verdict._replace(outcomes=outcomes), kept
