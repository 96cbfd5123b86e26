"""A trained model, with all that adaptation, the report and the publishing checks need of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sana.core.config import Config
from sana.core.run_folder import TRAINABLE_FILE
from sana.core.state import State, read_state, write_state
from sana.models.model_file import read_model, write_model
from sana.models.text_model import TextModel
from sana.training.loop import Weights
from sana.training.plan import Plan
from sana.training.task import Arrays, Round

_STATE_FILE = "fitted.npz"
_REPORTED = (
    "round",
    "lambda",
    "pass_rate",
    "tested_words",
    "validation",
    "epochs",
    "added_rows",
    "unlabelled_answers",
    "sources",
)


@dataclass(frozen=True, kw_only=True)
class History:
    """How a model was trained and judged."""

    name: str  # Names the training's checkpoints and logs.
    plan: Plan
    trained_keys: np.ndarray  # Of the texts that it or any model before it trained on.
    rounds: list[Round]  # Round 0 is the first fit.
    arrays: Arrays  # From the kept round's calibration.
    fold_weights: list[Weights] = field(default_factory=list)  # For adaptation to go on from.
    settings: dict[str, Any] = field(default_factory=dict)  # Those that training chose itself.
    kept_round: int = 0
    kept_because: str = "last"
    entries: dict[str, Any] = field(default_factory=dict)  # Each list entry's `Record`.
    rules: list[Any] = field(default_factory=list)  # Each binding entry's `RuleRecord`.
    thresholds: dict[str, Any] | None = None  # What the job's thresholds are, and what they reach.

    def applied_to(self, config: Config) -> Config:
        """Adds the settings that training chose. It never saw those given for adaptation."""
        given = {key: value for key, value in config.given().items() if "adaptation." in key}
        return config.updated(self.settings | given)

    @property
    def sources(self) -> list[dict[str, Any]]:
        """Each source of weak labels, with its `name`, `texts`, `coverage` and `trust`."""
        return self.rounds[self.kept_round].get("sources", []) if self.rounds else []

    @property
    def voted_keys(self) -> np.ndarray:
        """The keys of the texts whose weak labels it learned."""
        return self.arrays.get("voted_keys", [self.trained_keys[:0]])[0]

    def report(self) -> dict[str, Any]:
        rounds = [{key: entry[key] for key in _REPORTED if key in entry} for entry in self.rounds]
        kept = {"kept_round": self.kept_round, "kept_because": self.kept_because, "rounds": rounds}
        kept |= {"sources": self.sources} if self.sources else {}
        return kept | ({"thresholds": self.thresholds} if self.thresholds else {})

    def write(self, folder: Path) -> None:
        write_state(folder / _STATE_FILE, self.to_state())

    def to_state(self) -> State:
        facts = dict(vars(self))
        arrays = {"plan": [*vars(facts.pop("plan")).values(), facts.pop("trained_keys")]}
        arrays |= {f"kept-{name}": values for name, values in facts.pop("arrays").items()}
        arrays |= {f"fold-{n}": weights for n, weights in enumerate(facts.pop("fold_weights"))}
        return State(facts, arrays)

    @classmethod
    def read(cls, folder: Path) -> "History":
        return cls.from_state(read_state(folder / _STATE_FILE))

    @classmethod
    def from_state(cls, state: State) -> "History":
        facts, arrays = state
        *plan, trained_keys = arrays["plan"]
        kept = {name[5:]: list(found) for name, found in arrays.items() if name[:5] == "kept-"}
        weights = [list(found) for name, found in arrays.items() if name[:5] == "fold-"]
        return cls(
            plan=Plan(*plan), trained_keys=trained_keys, arrays=kept, fold_weights=weights, **facts
        )


@dataclass(frozen=True)
class Fitted:
    model: TextModel
    history: History
    # After adaptation: each trained row's last annotation, by word and in the data's order.
    # It is empty if no round ran.
    annotations: list[np.ndarray] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        write_model(self.model, folder / TRAINABLE_FILE)
        self.history.write(folder)

    @classmethod
    def read(cls, folder: Path) -> "Fitted":
        return cls(read_model(folder / TRAINABLE_FILE), History.read(folder))
