"""The rounds of adaptation: test each annotated word, change its annotation, and train on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sana.core import events
from sana.core.config import Config
from sana.core.state import State
from sana.corpus.dataset import Dataset
from sana.training.dashboard import Dashboard
from sana.training.fitted import Fitted
from sana.training.loop import Epoch, Weights
from sana.training.rules import Verdict, note_outcomes
from sana.training.task import Calibrated, Learner


class Adapted(NamedTuple):
    fitted: Fitted  # The kept round's model, with every round's history and the last weights.
    verdicts: list[Verdict]  # The last round's, for each fold.

    @property
    def verdict(self) -> Verdict:
        return self.verdicts[-1]


def untested(learner: Learner) -> list[Verdict]:
    contrast = learner.config.supervision.contrast
    return [Verdict.untested(fold.train.per_word["annotation"], contrast) for fold in learner.folds]


def calibrate(
    learner: Learner,
    weights: Sequence[Weights],
    verdicts: Sequence[Verdict],
    epochs: list[Epoch],
    board: Dashboard,
) -> Calibrated:
    """Ends the first fit or a round: makes the learner's model whole, and judges it."""
    found, arrays = learner.calibrate(weights, verdicts, epochs)
    entry = {"round": epochs[-1]["round"], "lambda": verdicts[-1].contrast, "epochs": epochs}
    entry |= found | verdicts[-1].summary | {"samples": learner.samples() if board.folder else []}
    return Calibrated(entry, arrays)


def planned_rounds(data: Dataset, config: Config) -> int:
    """Returns 0 where there is nothing to test, unless the rounds are a control."""
    is_marked = (row.marks and row.marks["annotation"].any() for row in data)
    return config.adaptation.rounds * (config.adaptation.rule == "control" or any(is_marked))


def run_rounds(learner: Learner, fitted: Fitted, rounds: int, board: Dashboard) -> Adapted:
    """Runs the rounds, and stops early when a test repeats the verdict of the one before."""
    settings, plan = learner.config.adaptation, learner.plan
    state = _resume(learner, fitted) or Adapted(fitted, untested(learner))
    board.replay(state.fitted.history.rounds)
    is_control, choosing = settings.rule == "control", settings.keep == "best"

    for number in range(len(state.fitted.history.rounds), rounds + 1):
        model, history = state.fitted.model, state.fitted.history
        verdicts = state.verdicts if is_control else _test(learner, state, number)
        if number > 1 and not is_control and verdicts[-1].repeats(state.verdict):
            events.note(f"Round {number} would repeat round {number - 1}, so adaptation stops.")
            break
        step = history.rounds[-1]["epochs"][-1]["step"]
        epochs, weights = learner.loop.fit(
            learner.inputs(verdicts),
            history.fold_weights,
            plan,
            number,
            step,
            board.log_epoch,
        )
        entry, arrays = calibrate(learner, weights, verdicts, epochs, board)
        entries = [*history.rounds, entry | {"first_step": step}]
        because = plan.criterion if choosing else "last"
        history = replace(history, rounds=entries, fold_weights=weights, kept_because=because)
        if because == "last" or plan.best(entries) is entries[-1]:
            model, history = (
                learner.model.copy(),
                replace(history, arrays=arrays, kept_round=number),
            )
        state = Adapted(Fitted(model, history), verdicts)
        _save(learner, state)
        board.log_round(entries[-1])
    return state


def _test(learner: Learner, state: Adapted, number: int) -> list[Verdict]:
    title, verdicts = f"Round {number}, counterfactuals", []
    for fold, weights in enumerate(state.fitted.history.fold_weights):
        learner.loop.load(weights)
        verdicts.append(learner.test(fold, state.verdicts[fold], title))
    note_outcomes(verdicts[-1].summary, verdicts[-1].contrast, number)
    return verdicts


def _save(learner: Learner, state: Adapted) -> None:
    if not learner.loop.checkpoints.folder:
        return
    history, model = state.fitted.history.to_state(), state.fitted.model.to_state()
    verdicts = {f"verdict-{n}": verdict.arrays() for n, verdict in enumerate(state.verdicts)}
    arrays = {**history.arrays, **model.arrays, **verdicts}
    learner.loop.checkpoints.save("rounds", State([history.facts, model.facts], arrays))
    learner.loop.checkpoints.discard(f"round-{len(state.fitted.history.rounds) - 1}")


def _resume(learner: Learner, fitted: Fitted) -> Adapted | None:
    if not (state := learner.loop.checkpoints.load("rounds", learner.loop.strategy)):
        return None
    history = fitted.history.from_state(State(state.facts[0], state.arrays))
    model = fitted.model.from_state(State(state.facts[1], state.arrays))
    last = history.rounds[-1]
    events.note(f"Resuming after round {last['round']}.")
    verdicts = [
        Verdict.from_arrays(state.arrays[f"verdict-{fold}"], last["lambda"])
        for fold in range(len(learner.folds))
    ]
    return Adapted(Fitted(model, history), verdicts)
