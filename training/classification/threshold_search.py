"""Finds thresholds that meet targets for recall and precision on the judged rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.models.classifier.decision import Decision
from sana.training.classification.targets import Target

Z = 1.959964  # Standard errors in a 95% interval.
_LOWEST, _HIGHEST = 1e-30, 1 - 1e-7  # Within what float32 can tell from 0 and 1.
_SWEEPS = 20
# Without this floor, one lucky answer would pass for a precision of 100%.
_FEWEST_HITS = 10


def wilson_low(hits: np.ndarray | int, rows: np.ndarray | int) -> np.ndarray:
    """Returns the low end of the 95% Wilson interval. With no rows it is 0."""
    spread = Z * np.sqrt(hits * (rows - hits) / np.maximum(rows, 1) + Z**2 / 4)
    return np.maximum(hits + Z**2 / 2 - spread, 0) / (rows + Z**2)


class Counts(NamedTuple):
    """One class's figures, under one threshold or under each of many."""

    hits: np.ndarray
    answers: np.ndarray
    rows: int

    def tried(self, measure: str) -> np.ndarray | int:
        return self.rows if measure == "recall" else self.answers

    def share(self, measure: str) -> np.ndarray:
        return self.hits / np.maximum(self.tried(measure), 1)

    def low(self, measure: str) -> np.ndarray:
        return wilson_low(self.hits, self.tried(measure))

    def are_enough(self) -> np.ndarray:
        """Says whether a precision rests on enough right answers to mean anything."""
        return self.hits >= min(_FEWEST_HITS, max(self.rows / 2, 1))

    def meet(self, target: Target, floor: float = 0.0) -> np.ndarray:
        """Says whether the figure reaches the target, and its interval's low end `floor`."""
        met = (self.share(target.measure) >= target.least) & (self.low(target.measure) >= floor)
        return met if target.measure == "recall" else met & self.are_enough()


class ThresholdSearch:
    """`probabilities` and `truth` are (rows, classes). `start` holds any fixed thresholds."""

    def __init__(self, probabilities: np.ndarray, truth: np.ndarray, start: Decision):
        self._probabilities, self._truth = probabilities.astype(np.float32), truth
        self._start, self._columns = start, {name: n for n, name in enumerate(start.classes)}

    def choose(self, targets: Sequence[Target]) -> tuple[Decision, list[Target]]:
        """Returns the thresholds, and the targets that they meet. Earlier targets come first.

        Only when every target that can be met is met, each gets the margin of its interval.
        """
        decision, floors = self._start, dict[Target, float]()
        for target in targets:
            if found := self._solve(decision, floors | {target: 0.0}):
                decision, floors[target] = found, 0.0
        for target in floors:
            counts = self._all_counts(decision, target.name)
            allowed = np.all([counts.meet(t) for t in floors if t.name == target.name], 0)
            floor = min(target.least, counts.low(target.measure)[allowed].max(initial=0))
            if found := self._solve(decision, floors | {target: floor}):
                decision, floors[target] = found, floor
        return decision, list(floors)

    def best_alone(self, target: Target) -> float:
        """Returns the most that any threshold reaches, with no other class having one."""
        counts = self._all_counts(self._start.usual(), target.name)
        return float(counts.share(target.measure)[counts.are_enough()].max(initial=0))

    def counts(self, given: np.ndarray, name: str) -> Counts:
        answered, true = (table[:, self._columns[name]] for table in (given, self._truth))
        return Counts((answered & true).sum(), answered.sum(), int(true.sum()))

    def _all_counts(self, decision: Decision, name: str) -> Counts:
        return self._cuts(next(self._limits(decision, [name])), name)[1]

    def _solve(self, decision: Decision, floors: dict[Target, float]) -> Decision | None:
        """Moves the threshold of each class that misses a target, as little as it must.

        That can make another class miss its own, so it repeats until none does, or gives up.
        """
        goals = defaultdict(list)
        for target, floor in floors.items():
            goals[target.name].append((target, floor))
        for _ in range(_SWEEPS):
            given, moved = decision.given(self._probabilities), dict[str, float]()
            counts = {name: self.counts(given, name) for name in goals}
            missed = [n for n in goals if not all(counts[n].meet(*goal) for goal in goals[n])]
            if not missed:
                return decision
            for name, limits in zip(missed, self._limits(decision, missed), strict=True):
                thresholds, cuts = self._cuts(limits, name)
                allowed = np.flatnonzero(np.all([cuts.meet(*goal) for goal in goals[name]], 0))
                if not allowed.size:
                    return None
                changes = np.abs(cuts.answers[allowed] - counts[name].answers)
                moved[name] = float(thresholds[allowed[changes.argmin()]])
            decision = replace(decision, job_thresholds={**decision.job_thresholds, **moved})
        return None

    def _limits(self, decision: Decision, names: list[str]) -> Iterator[np.ndarray]:
        """Yields, for each class, the highest threshold at which each row would get it."""
        columns = [self._columns[name] for name in names]
        if decision.label_thresholds:
            yield from self._probabilities.T[columns]
            return
        has_one = ~np.isnan(decision.thresholds)
        ratios, rows = (
            self._probabilities * (decision.scales * has_one),
            np.arange(len(self._truth)),
        )
        leaders = ratios.argmax(1)
        first, ratios[rows, leaders] = ratios[rows, leaders], 0
        second = ratios.max(1)
        for column in columns:
            # It must beat the others' ratios. If one has no threshold, it must reach its own.
            least = _LOWEST if np.delete(has_one, column).all() else 1.0
            rivals = np.where(leaders == column, second, first).clip(least)
            yield self._probabilities[:, column] / rivals.astype(float)

    def _cuts(self, limits: np.ndarray, name: str) -> tuple[np.ndarray, Counts]:
        """Returns each threshold that gives a class other answers, and its figures there."""
        column = self._columns[name]
        order = np.argsort(-limits, kind="stable")
        edges = np.r_[_HIGHEST, limits[order].clip(_LOWEST, _HIGHEST)]
        hits = np.r_[0, self._truth[order, column].cumsum()]
        # Halfway to the next row, no rounding can move a judged row across.
        thresholds = ((edges + np.r_[edges[1:], _LOWEST]) / 2).astype(np.float32)
        answers = np.flatnonzero((thresholds < edges) & (thresholds > np.r_[edges[1:], 0]))
        return thresholds[answers], Counts(hits[answers], answers, int(hits[-1]))
