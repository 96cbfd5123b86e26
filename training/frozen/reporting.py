"""What the report, the audit and TensorBoard are told of a fit over frozen states."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sana.core import events
from sana.training.frozen.counterfactuals import Tested
from sana.training.frozen.folds import Folds, Judged
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.score import score
from sana.training.rules import describe_outcomes, note_outcomes, with_outcomes
from sana.training.task import Round

_SAMPLE_TEXTS = 5


def describe(judged: Judged, folds: Folds) -> Round:
    """Returns the judged texts' metrics, a sample of the attention, and the unlabelled answers."""
    solution, states, knowledge = judged.solution, folds.states, folds.knowledge[-1]
    if judged.metrics:
        events.note(f"Whole model: validation accuracy {judged.metrics['accuracy']:.1%}")
    attention, spellings = states.pooling(solution.scorer).attention, states.words.tables["folded"]

    def sample(text: int) -> list[tuple[str, float]]:
        words = states.attended(np.array([text]))
        spelled = spellings[states.words.per_word["word"][states.places[words]]]
        return list(
            zip(map(bytes.decode, spelled), attention[words].round(4).tolist(), strict=True)
        )

    entry: Round = {"validation": judged.metrics}
    entry["samples"] = list(map(sample, knowledge.texts[-_SAMPLE_TEXTS:]))
    if len(knowledge.unlabelled) and solution.problem:
        answers = score(solution, states, knowledge.unlabelled).logits.argmax(1)
        counts = np.bincount(answers, minlength=len(knowledge.classes)).tolist()
        entry["unlabelled_answers"] = dict(zip(knowledge.classes, counts, strict=True))
        entry["added_rows"] = int(
            np.isin(solution.problem.examples.texts, knowledge.unlabelled).sum()
        )
    if knowledge.weak_labels and solution.source_trust is not None:
        entry["sources"] = _sources(knowledge, solution.source_trust)
    return entry


def _sources(knowledge: Knowledge, trust: np.ndarray) -> list[dict[str, Any]]:
    assert knowledge.weak_labels
    names, votes, _ = knowledge.weak_labels
    answered = votes[np.union1d(knowledge.labelled, knowledge.unlabelled)] >= 0
    return [
        {"name": name, "texts": int(own.sum()), "coverage": float(own.mean()), "trust": round(t, 3)}
        for name, own, t in zip(names, answered.T, trust.tolist(), strict=True)
    ]


def describe_tests(tested: Tested, round_number: int) -> Round:
    found = describe_outcomes(tested.occurrences.passed, tested.occurrences.distances)
    note_outcomes(found, tested.knowledge.contrast, round_number)
    return found


def word_outcomes(tests: Sequence[Tested], words: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each word's best outcome in any round, and its chance of passing by luck."""
    outcomes, chances = np.zeros(words, np.int8), np.zeros(words, np.float16)
    for _, occurrences, _ in tests:
        outcomes = with_outcomes(outcomes, occurrences.words, occurrences.passed)
        chances[occurrences.words] = occurrences.chances
    return outcomes, chances


def phrase_margins(tests: Sequence[Tested]) -> dict[str, float]:
    """Returns the last margin of each tested phrase. One with two classes has its better one."""
    if not tests:
        return {}
    pairs = zip(tests[-1].knowledge.entries.phrases, tests[-1].margins.tolist(), strict=False)
    return dict(sorted(pair for pair in pairs if not np.isnan(pair[1])))
