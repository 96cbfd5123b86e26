"""Learns how each source of weak labels errs, by expectation-maximisation (Dawid and Skene 1979).

The texts are one more witness (Raykar et al. 2010), so even a lone source can be judged. A vote is
a class's number, or the number of classes for no answer. Silence is evidence too: that is how a
rule that only ever gives one class says anything.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

_STEPS, _MATCHING_STEPS = 12, 3  # In each stage, and in each of its steps.
_LABEL_WEIGHT = 5.0  # A true label shows a source's errors as well as this many guessed ones.
_PRIOR_VOTES, _PRIOR_MISTAKES, _BEST_PRECISION = 5.0, 20.0, 0.995
_SCALE_SPREAD = 0.5
# How many standard deviations above chance a source must agree: for any trust, and for all of it.
_DEVIATIONS = (3.0, 4.5)
_SILENCE_CORRELATIONS = (0.08, 0.16)
_SLIGHT_SHIFT = 1.5  # As a factor on any class's share.
_KEPT_SAY = 1.5  # Times the scale that the model's own view loses to the one that votes taught.
_FIRST_OFFSETS = 0.5  # The model is half believed about which classes are common.

Predictor = Callable[[np.ndarray], np.ndarray]  # Logits for each text, from the others' classes.


class Judgement(NamedTuple):
    evidence: np.ndarray  # (texts, classes): the log-likelihood of each text's votes.
    belief: np.ndarray  # (texts, classes): probabilities, from the votes and the text.
    trust: np.ndarray  # By source: 0 if no better than chance, and 1 if always right.


def judge_sources(
    votes: np.ndarray, labels: np.ndarray, logits: np.ndarray, from_others: Predictor
) -> Judgement:
    """`votes` is (texts, sources), and `logits` are those of a model that saw no vote.

    A text without a true label has a row of False in `labels`.
    """
    panel, own_view = _Panel(votes, labels), logits - logits.mean(0)
    # At first each source is judged by the model alone, which shows who copies whom.
    first = panel.fit(own_view[None], np.ones(1), _FIRST_OFFSETS * logits.mean(0))
    panel.find_copies()
    # A source that answers a fair sample can teach what the model has misunderstood. A rule
    # would only teach its own keywords, and then seem to be borne out.
    answered = votes < labels.shape[1]
    reaches = np.maximum(answered.mean(0) ** 2, fair_samples(answered, from_others))
    reach = (answered * reaches).max(1, keepdims=True)
    evidence = panel.evidence(reaches)
    taught = reach * panel.belief(evidence) + (1 - reach) * panel.belief(first.logits + evidence)
    views = np.stack([own_view, from_others(taught)])
    second = panel.fit(views, np.r_[first.scales, 1], first.offsets)
    # Sources often lean toward a class. A slight shift from the model's shares is taken for that.
    shares, shifted = (_shares(view[~labels.any(1)]) for view in (logits, second.logits))
    if logits.any() and np.abs(np.log(shifted / shares)).max() < np.log(_SLIGHT_SHIFT):
        panel = _Panel(votes, labels, shares)
        first = panel.fit(own_view[None], np.ones(1), logits.mean(0))
        panel.find_copies()
        second = panel.fit(views, np.r_[first.scales, 1], first.offsets)
    panel.test_against_chance(second.logits)
    evidence = panel.evidence()
    # What the votes taught fits them best, mistakes and all. So the first view keeps its say.
    lost = _KEPT_SAY * max(first.scales[0] - second.scales[0], 0)
    belief = panel.belief(evidence + second.logits + lost * own_view)
    return Judgement(evidence, belief, panel.trust())


def fair_samples(answered: np.ndarray, from_others: Predictor) -> np.ndarray:
    """Returns 1 for each source whose silences the texts cannot predict, and 0 for a clear rule."""
    guessed, answered = from_others(answered.astype(float)), answered - answered.mean(0)
    sizes = np.linalg.norm(guessed, axis=0) * np.linalg.norm(answered, axis=0)
    return np.interp((guessed * answered).sum(0) / sizes.clip(1e-9), _SILENCE_CORRELATIONS, (1, 0))


class _View(NamedTuple):
    """What the texts say: a weighted sum of some logits, and an offset for each class."""

    logits: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray


class _Panel:
    """The sources, each with a table of how likely each vote is for a text of each class."""

    def __init__(self, votes: np.ndarray, labels: np.ndarray, shares: np.ndarray | None = None):
        """The view of the texts is held to any `shares`."""
        self._shares = shares
        (texts, sources), classes = votes.shape, labels.shape[1]
        self._votes, self._labels, self._is_labelled = votes.T, labels, labels.any(1)
        self._weights = np.where(self._is_labelled, _LABEL_WEIGHT, 1.0)
        self._tallies = [
            sparse.csr_matrix((self._weights, (own, np.arange(texts))), (classes + 1, texts))
            for own in self._votes
        ]
        self._tables = np.stack([_first_table(tally.sum(1).A1) for tally in self._tallies])
        self._counts = np.zeros_like(self._tables)  # (sources, votes, classes)
        self._likeness = np.ones((sources, sources))  # 1 where a source copies another.
        self._passed = np.ones(sources)

    def belief(self, logits: np.ndarray) -> np.ndarray:
        return np.where(self._is_labelled[:, None], self._labels, special.softmax(logits, -1))

    def evidence(self, scales: np.ndarray | float = 1.0) -> np.ndarray:
        return np.tensordot(scales * self._says(), self._likelihoods(), 1)

    def fit(self, views: np.ndarray, scales: np.ndarray, offsets: np.ndarray) -> _View:
        is_open = ~self._is_labelled
        for _ in range(_STEPS):
            logits, own = np.tensordot(scales, views, 1) + offsets, self._likelihoods()
            beliefs = self.belief(logits + own + self._from_unlike_sources(own))
            self._counts = np.stack([t @ b for t, b in zip(self._tallies, beliefs, strict=True)])
            self._tables = np.stack(list(map(_table, self._counts)))
            # A source that knows nothing would only hold the view where it is.
            leads = [_lead_over_chance(counts) + 1e-3 for counts in self._counts]
            belief = np.average(beliefs[:, is_open], 0, leads)
            scales, offsets = _view_step(views[:, is_open], scales, offsets, belief)
            if self._shares is None:
                continue
            for _ in range(_MATCHING_STEPS):
                found = special.softmax(np.tensordot(scales, views, 1) + offsets, 1).mean(0)
                offsets = offsets + np.log((self._shares + 1e-3) / (found + 1e-3))
        return _View(np.tensordot(scales, views, 1) + offsets, scales, offsets)

    def find_copies(self) -> None:
        """Measures how much more two sources agree than they would if they erred apart."""
        silence = self._labels.shape[1]
        answered = self._counts[:, :-1].sum((1, 2)).clip(1e-9)[:, None]
        same = [(self._votes == own) @ (self._weights * (own < silence)) for own in self._votes]
        expected = np.einsum("svk,rvk->sr", self._counts[:, :-1], self._tables[:, :-1]) / answered
        self._likeness = ((same / answered - expected) / (1 - expected).clip(1e-3)).clip(0, 1)
        np.fill_diagonal(self._likeness, 1)

    def test_against_chance(self, logits: np.ndarray) -> None:
        """Silences a source that the texts, the labels and the other sources do not bear out."""
        texts, classes = self._labels.shape
        beliefs = self.belief(logits + self._from_unlike_sources(self._likelihoods()))
        found = [_deviations(*pair) for pair in zip(self._votes, beliefs, strict=True)]
        doubt = np.interp(texts, (30 + classes, 4 * (30 + classes)), (1, 0))  # Too few to tell.
        self._passed = np.maximum(np.interp(found, _DEVIATIONS, (0, 1)), doubt)

    def trust(self) -> np.ndarray:
        return self._passed * [_lead_over_chance(counts) for counts in self._counts]

    def _says(self) -> np.ndarray:
        """Sources that copy each other share one say."""
        return self._passed / (self._likeness @ self._passed + 1 - self._passed)

    def _likelihoods(self) -> np.ndarray:
        """(sources, texts, classes)"""
        sources = np.arange(len(self._votes))[:, None]
        return np.log(self._tables).astype(np.float32)[sources, self._votes]

    def _from_unlike_sources(self, likelihoods: np.ndarray) -> np.ndarray:
        """Returns for each source the evidence without it, and without its copies."""
        return np.tensordot((1 - self._likeness) * self._says(), likelihoods, 1)


def _shares(logits: np.ndarray) -> np.ndarray:
    counts = np.bincount(logits.argmax(1), minlength=logits.shape[1]) + 1
    return counts / counts.sum()


def _first_table(habit: np.ndarray) -> np.ndarray:
    """Presumes that a source, which gives each vote this often, is right about half the time."""
    classes = len(habit) - 1
    lift = np.r_[1 + classes * np.eye(classes), np.full((1, classes), 2)]
    table = (habit[:, None] + 0.01) * lift
    return table / table.sum(0)


def _table(counts: np.ndarray) -> np.ndarray:
    """Smooths the (votes, classes) counts, and returns each vote's chance for each class.

    A rare vote is presumed as good as the source's others. None is taken to be worse than chance,
    or the classes could change places.
    """
    shares = (counts.sum(0) + 0.5) / (counts.sum(0) + 0.5).sum()
    given, right = counts[:-1].sum(1), counts.diagonal()
    usual = shares + _lead_over_chance(counts, _PRIOR_VOTES) * (1 - shares)
    precision = (right + _PRIOR_VOTES * usual) / (given + _PRIOR_VOTES)
    precision = np.maximum(precision.clip(0, _BEST_PRECISION), shares)
    mistakes = counts[:-1] + _PRIOR_MISTAKES * shares / (1 - shares)[:, None]
    np.fill_diagonal(mistakes, 0)
    mistakes *= ((1 - precision) / mistakes.sum(1))[:, None]
    silences = counts[-1] + _PRIOR_MISTAKES * shares
    by_vote = np.r_[np.diag(precision) + mistakes, silences[None] / silences.sum()]
    table = by_vote * (counts.sum(1, keepdims=True) + 1e-3)
    return table / table.sum(0)


def _lead_over_chance(counts: np.ndarray, prior_votes: float = 0.0) -> float:
    """Cohen's kappa between a source's answers and the classes, from 0. The prior's is a half."""
    shares, given = counts.sum(0) / max(counts.sum(), 1e-9), counts[:-1].sum(1)
    lead = counts.trace() - given @ shares + prior_votes / 2
    return float(np.clip(lead / max(given @ (1 - shares) + prior_votes, 1e-9), 0, 1))


def _deviations(votes: np.ndarray, belief: np.ndarray) -> float:
    """Returns how much better the votes fit the belief than they would if shuffled."""
    chosen = votes[:, None] == np.arange(belief.shape[1])
    chosen, belief = chosen - chosen.mean(0), belief - belief.mean(0)
    variance = np.sum((chosen.T @ chosen) * (belief.T @ belief)) / len(votes)
    return float(np.sum(chosen * belief) / np.sqrt(max(variance, 1e-18)))


def _view_step(
    views: np.ndarray, scales: np.ndarray, offsets: np.ndarray, belief: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Moves the view toward the belief: one Newton step for the scales, whose prior is 1."""
    found = special.softmax(np.tensordot(scales, views, 1) + offsets, 1)
    centred = views - (views * found).sum(2, keepdims=True)
    curvature = np.tensordot(centred * found, centred, ((1, 2), (1, 2)))
    slope = np.tensordot(views, belief - found) - (scales - 1) / _SCALE_SPREAD**2
    step = np.linalg.solve(curvature + np.eye(len(scales)) / _SCALE_SPREAD**2, slope)
    shift = np.log((belief.sum(0) + 1) / (found.sum(0) + 1))
    return (scales + step.clip(-1, 1)).clip(0), offsets + shift
