"""The two tests that a round puts a word list to, and what it changes by them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.training.frozen.directions import class_directions
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.score import head_inputs
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import States, unit

_CHUNK_WORDS, _CHUNK_CELLS = 20_000, 20_000_000
# An entry loses all trust where it is this much closer, in cosine, to another class than its own.
_TRUST_WIDTH, _PASSES = 0.1, 2
_HALF_LABELS = 30  # Beside the list, a class's labels count half when it has this many.


class Occurrences(NamedTuple):
    """What happened to the answer without each tested word."""

    words: np.ndarray  # Places among all the words.
    distances: np.ndarray  # Eq. 4's total variation distance.
    passed: np.ndarray
    chances: np.ndarray  # How often it would pass if its text had another's class.


class Tested(NamedTuple):
    knowledge: Knowledge  # With the annotation, lambda and trust for the next fit.
    occurrences: Occurrences
    margins: np.ndarray  # From `entry_margins`.

    def changes_nothing_in(self, before: Knowledge) -> bool:
        after = self.knowledge
        is_same = np.array_equal(after.trusted_annotation, before.trusted_annotation)
        return is_same and after.contrast == before.contrast


def run_tests(solution: Solution, states: States, knowledge: Knowledge) -> Tested:
    """Algorithm 1 lowers the annotation of each occurrence that fails.

    It cannot see that an entry is listed under the wrong class, so the default rule also tests
    each entry as a whole.
    """
    settings = knowledge.config.adaptation
    occurrences = occurrence_test(solution, states, knowledge)
    annotation = knowledge.annotation.copy()
    annotation[occurrences.words[~occurrences.passed]] *= settings.decay
    if settings.rule == "paper":
        changed = replace(
            knowledge, annotation=annotation, contrast=knowledge.contrast / settings.decay
        )
        return Tested(changed, occurrences, np.zeros(0))
    margins = entry_margins(solution, states, knowledge)
    changed = replace(knowledge, annotation=annotation, trust=trust_of(margins))
    return Tested(changed, occurrences, margins)


def occurrence_test(solution: Solution, states: States, knowledge: Knowledge) -> Occurrences:
    """Takes each annotated word out of its text's attention, and sees how the answer moves.

    By the paper's rule it passes if the answer moves far enough. By the default rule it passes if
    the text's class, which is its label or else the model's answer, becomes less likely.
    """
    settings, truth = knowledge.config.adaptation, knowledge.truth(knowledge.labels)
    words = states.attended(np.union1d(knowledge.labelled, knowledge.unlabelled))
    words = words[knowledge.annotation[states.places[words]] > 0]
    distances, falls, chances = np.zeros((3, len(words)))
    sizes = truth.labels[knowledge.labelled].sum(0) + 1
    for start in range(0, len(words), _CHUNK_WORDS):
        span = slice(start, start + _CHUNK_WORDS)
        texts = states.words.rows_of(states.places[words[span]])
        before, after = map(truth.probabilities, logits_without(solution, states, words[span]))
        moves = np.abs(before - after)
        distances[span] = moves.max(1) if knowledge.multi_label else moves.sum(1) / 2
        answers = before.argmax(1)[:, None] == np.arange(before.shape[1])
        is_labelled = np.isin(texts, knowledge.labelled)[:, None]
        classes = np.where(is_labelled, truth.labels[texts], answers)
        falls[span] = ((before - after) * classes).sum(1)
        chances[span] = (before >= after) @ sizes / sizes.sum()
    passed = distances >= settings.threshold if settings.rule == "paper" else falls >= 0
    return Occurrences(states.places[words], distances, passed, chances)


def logits_without(
    solution: Solution, states: States, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the attention path's logits for each attended word's text: with it, and without it.

    Zeroing a word's attention takes its share out of the pooled state. The head reads only a
    direction, so scaling the rest to length 1 renormalises the attention too.
    """
    texts = states.words.rows_of(states.places[words])
    attention, pooled = states.pooling(solution.scorer)
    share = attention[words, None] * (states.vectors(words) - solution.centre)
    rest = unit(pooled[texts] - solution.centre - share) * (states.lengths[texts, None] > 1)
    whole = head_inputs(states, solution.scorer, solution.centre, texts)
    return solution.head.logits(whole), solution.head.logits(rest)


def entry_margins(solution: Solution, states: States, knowledge: Knowledge) -> np.ndarray:
    """Returns how much nearer each entry lies to its class than to any other, or NaN if unseen.

    Each is judged by the classes' directions as they would be without it. The labelled texts move
    those directions too, and overrule the list as they grow.
    """
    entries, names = knowledge.entries, knowledge.names
    labels = knowledge.labels[knowledge.labelled]
    sizes = labels.sum(0)
    means = unit(
        labels.T @ head_inputs(states, solution.scorer, solution.centre, knowledge.labelled)
    )
    pull = unit(means - means.mean(0)) * (2 * sizes / (sizes + _HALF_LABELS))[:, None].astype("f4")
    margins, seen = np.full(len(entries.phrases), np.nan, np.float32), np.flatnonzero(entries.texts)
    for _ in range(_PASSES):
        votes = entries.votes(trust_of(margins), len(names))
        sums, masses = votes.T @ entries.vectors, votes.sum(0)
        for part in np.array_split(seen, 1 + len(seen) * names.size // _CHUNK_CELLS):
            vectors = entries.vectors[part]
            is_own = entries.classes[part, None] == np.arange(len(names))
            without = sums - votes[part, :, None] * vectors[:, None], masses - votes[part]
            # Any word lies nearer to classes that list words, so a lone entry meets only the names.
            rest = without[1][is_own].clip(0, 1)[:, None, None]
            directions = unit(class_directions(names, *without, rest) + pull)
            cosines = np.einsum("ecf,ef->ec", directions, vectors)
            margins[part] = cosines[is_own] - np.where(is_own, -1, cosines).max(1)
    return margins


def trust_of(margins: np.ndarray) -> np.ndarray:
    """Turns margins into trust. An untested entry gets the mean of the tested ones."""
    trust = np.clip(1 + margins / _TRUST_WIDTH, 0, 1)
    tested = ~np.isnan(trust)
    return np.where(tested, trust, trust[tested].mean() if tested.any() else 1).astype(np.float32)
