"""The first fit and the rounds of adaptation, each as solve, refine and score."""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from sana.core import events
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.dashboard import Dashboard
from sana.training.fitted import Fitted
from sana.training.frozen.counterfactuals import Tested, run_tests
from sana.training.frozen.folds import Folds, calibrate
from sana.training.frozen.refine import refine
from sana.training.frozen.reporting import describe, describe_tests
from sana.training.frozen.solution import Head, Reusable, Solution
from sana.training.frozen.solve import solve
from sana.training.task import Arrays, Round


class Result(NamedTuple):
    solutions: list[Solution]  # One for each fold. The last is the one to publish.
    entry: Round
    arrays: Arrays


def first_fit(start: Fitted, folds: Folds, board: Dashboard) -> Fitted:
    """Trains the untrained model of `start`."""
    first = solve(folds.states, folds.knowledge[0])
    # The other folds reuse its scorer, which no label has reached, but not its head.
    shared = replace(first, head=Head(*map(np.zeros_like, first.head)))
    solutions = [first, *(solve(folds.states, known, shared) for known in folds.knowledge[1:])]
    result = _finish(solutions, folds, board, round_number=0, step=0)
    board.log_round(result.entry)
    weights = [[fold.scorer[:, None], *fold.head] for fold in result.solutions]
    arrays = start.history.arrays | result.arrays
    history = replace(start.history, rounds=[result.entry], arrays=arrays, fold_weights=weights)
    return Fitted(result.solutions[-1].as_model(cast(TextClassifier, start.model)), history)


def run_rounds(
    fitted: Fitted, folds: Folds, rounds: int, board: Dashboard
) -> tuple[Fitted, list[Tested]]:
    """Returns the kept round's model, and each round's tests of the published fold."""
    model, history = cast(TextClassifier, fitted.model), fitted.history
    settings, states = folds.knowledge[0].config.adaptation, folds.states
    published = replace(Solution.of(model), reusable=Reusable.of(history.arrays["reusable"]))
    solutions = [
        replace(published, scorer=scorer[:, 0], head=Head(kernel, bias))
        for scorer, kernel, bias in history.fold_weights
    ]
    tests: list[Tested] = []
    for number in range(len(history.rounds), rounds + 1):
        found: Round = {}
        if settings.rule != "control":
            pairs = zip(solutions, folds.knowledge, strict=True)
            tested = [run_tests(solution, states, known) for solution, known in pairs]
            if tests and tested[-1].changes_nothing_in(folds.knowledge[-1]):
                events.note(f"Round {number} would repeat round {number - 1}, so adaptation stops.")
                break
            tests.append(tested[-1])
            found = describe_tests(tested[-1], number)
            folds = folds._replace(knowledge=[fold.knowledge for fold in tested])

        pairs = zip(solutions, folds.knowledge, strict=True)
        solutions = [solve(states, known, start=solution) for solution, known in pairs]
        step = history.rounds[-1]["epochs"][-1]["step"]
        solutions, entry, arrays = _finish(solutions, folds, board, number, step)
        entries = [*history.rounds, entry | found | {"first_step": step}]
        board.log_round(entries[-1])

        chooses = settings.keep == "best" and history.plan.has_reliable_accuracy
        because = history.plan.criterion if chooses else "last"
        history = replace(history, rounds=entries, kept_because=because)
        if not chooses or history.plan.best(entries) is entries[-1]:
            model = solutions[-1].as_model(model)
            history = replace(history, arrays=history.arrays | arrays, kept_round=number)
    return Fitted(model, history), tests


def _finish(
    solutions: list[Solution], folds: Folds, board: Dashboard, round_number: int, step: int
) -> Result:
    """Refines the solution to publish, and calibrates it on every fold's judged texts."""
    knowledge = folds.knowledge[-1]
    refined, epochs = refine(solutions[-1], folds.states, knowledge, round_number, step)
    judged = calibrate([*solutions[:-1], refined], folds)
    epochs[-1]["validation"] = judged.attention_metrics
    for epoch in epochs:
        board.log_epoch(epoch)
    entry = {"round": round_number, "lambda": knowledge.contrast, "epochs": epochs}
    arrays = {
        "probabilities": [judged.probabilities],
        "ngram_logits": [judged.ngram_logits],
        "reusable": list(map(np.asarray, cast(Reusable, refined.reusable))),
    }
    return Result([*solutions[:-1], judged.solution], entry | describe(judged, folds), arrays)
