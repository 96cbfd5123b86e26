"""A solution's answers for a pool, and what changed between two sets of answers."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from sana.models.classifier.decision import Decision
from sana.models.classifier.familiarity import Familiarity
from sana.training.frozen.score import rules_of, score
from sana.training.frozen.solution import Solution
from sana.workbench.draft import Draft
from sana.workbench.journal import Revision
from sana.workbench.pool import Pool

Names = tuple[str, ...]
DOUBTFUL = 0.7  # As a doubt: the two best probabilities are within 0.3.
_SHOWN_MOVES = 8


class Model(NamedTuple):
    solution: Solution
    pool: Pool
    familiarity: Familiarity | None = None

    def answers(self, revision: Revision) -> "Answers":
        solution, pool, familiarity = self
        logits, is_several = score(solution, pool.states).logits, solution.multi_label
        return Answers(
            revision=revision,
            ids=pool.ids,
            probabilities=special.expit(logits) if is_several else special.softmax(logits, 1),
            decision=solution.calibration.decision(sorted(revision.draft.classes), is_several),
            unfamiliar=pool.unfamiliar(familiarity),
            rules=rules_of(solution, pool.states),
            model=self,
        )

    @property
    def votes(self) -> dict[str, float]:
        """Each folded phrase's largest vote, which is its weight times its trust."""
        listed = self.solution.listed
        pairs = zip(listed.phrases.tolist(), listed.votes.tolist(), strict=True) if listed else ()
        return dict(sorted(pairs))


@dataclass(frozen=True, eq=False, kw_only=True)
class Answers:
    """Arrays have a row for each of `ids`."""

    revision: Revision
    ids: np.ndarray
    probabilities: np.ndarray
    decision: Decision
    unfamiliar: np.ndarray
    rules: list[str | None]
    model: Model | None = None  # None if they were saved when the session was last open.

    @property
    def classes(self) -> list[str]:
        return self.decision.classes

    @cached_property
    def given(self) -> np.ndarray:
        return self.decision.given(self.probabilities)

    @cached_property
    def names(self) -> dict[int, Names]:
        """Each text's answer, by its id."""
        distinct, kinds = np.unique(np.packbits(self.given, 1), axis=0, return_inverse=True)
        names = [tuple(compress(self.classes, row)) for row in np.unpackbits(distinct, 1)]
        return {n: names[k] for n, k in zip(self.ids.tolist(), kinds.ravel(), strict=True)}

    @cached_property
    def doubt(self) -> np.ndarray:
        """From 0 for a certain answer to 1 for a tie, or for a label that is at its threshold."""
        if self.decision.label_thresholds:
            shares, bars = self.probabilities, self.decision.thresholds
            return np.where(shares < bars, shares / bars, (1 - shares) / (1 - bars)).max(1)
        return 1 - np.diff(np.sort(self.probabilities, 1)[:, -2:])[:, 0]

    def disagrees(self, text: int, draft: Draft) -> bool:
        """Says whether a text has a label in `draft`, and another answer here."""
        mark, answer = draft.labels.get(text), self.names.get(text)
        if mark is None or answer is None:
            return False
        return mark.names != _renamed(answer, self.revision.draft, draft)


class Earlier(NamedTuple):
    """What is kept of some answers once newer ones have come. It holds no states."""

    revision: Revision
    names: dict[int, Names]

    @classmethod
    def of(cls, answers: Answers) -> "Earlier":
        return cls(answers.revision, answers.names)


@dataclass(frozen=True)
class Effect:
    since: int
    revision: int
    flips: dict[int, tuple[Names, Names]]  # By id: the answer before, and the one after.
    fixed: list[int]
    broke: list[int]

    @classmethod
    def between(cls, before: Earlier, after: Answers) -> "Effect":
        """A class that was renamed or merged is the same answer under its new name."""
        draft, then = after.revision.draft, before.revision.draft
        today = {names: _renamed(names, then, draft) for names in set(before.names.values())}
        pairs = ((n, today[was], after.names.get(n)) for n, was in before.names.items())
        flips = {text: (was, now) for text, was, now in pairs if now is not None and now != was}
        labels = {text: draft.labels[text].names for text in flips if text in draft.labels}
        fixed = [text for text, names in labels.items() if flips[text][1] == names]
        broke = [text for text, names in labels.items() if flips[text][0] == names]
        return cls(before.revision.number, after.revision.number, flips, fixed, broke)

    def to_json(self) -> dict[str, Any]:
        moves = Counter(self.flips.values()).most_common(_SHOWN_MOVES)
        return {
            "since": self.since,
            "revision": self.revision,
            "flipped": len(self.flips),
            "fixed": len(self.fixed),
            "broke": len(self.broke),
            "moves": [{"from": [*was], "to": [*now], "count": n} for (was, now), n in moves],
        }


def _renamed(names: Names, then: Draft, now: Draft) -> Names:
    return tuple(sorted({now.successor(name, then.renamed) or name for name in names}))
