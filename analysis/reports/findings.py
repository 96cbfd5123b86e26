"""Says in plain words how good a model is, and whether the list and the adaptation helped."""

from collections.abc import Iterator
from typing import Any

from sana.analysis.reports.controls import Gain
from sana.analysis.reports.outcome import Outcome
from sana.core.errors import count, quote
from sana.core.wording import percent, points
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.training.classification.rule_records import contradictions


def findings(outcome: Outcome) -> list[str]:
    contradicted = contradictions(outcome.history.rules)
    return [*_quality(outcome), *_controls(outcome), *filter(None, [contradicted])]


def _quality(outcome: Outcome) -> Iterator[str]:
    """Leads with the test rows if there are any, since nothing was chosen by them."""
    validation, test = outcome.validation, outcome.test
    if not (metrics := test or validation):
        yield "How good this model is could not be measured."
        yield "Measuring takes two labelled texts in each of two classes."
    else:
        rows = count(metrics["rows"], "test text" if test else "validation text")
        doing = "gets every label right for" if "micro_f1" in metrics else "is right on"
        low, high = percent(metrics["accuracy_low"]), percent(metrics["accuracy_high"])
        yield (
            f"The model {doing} {percent(metrics['accuracy'])} of {rows} "
            f"(95% interval {low} to {high})."
        )
        if outcome.is_no_better_than_chance:
            yield "On the validation texts it is no better than chance, so do not rely on it."
        yield " ".join(_context(metrics, is_test=bool(test)))
    if not validation:
        yield "The probabilities are not calibrated."


def _context(metrics: dict[str, Any], is_test: bool) -> Iterator[str]:
    classes = metrics["per_class"]
    if "micro_f1" in metrics:
        yield f"Label by label, its micro F1 is {percent(metrics['micro_f1'])}."
    else:
        commonest = max(classes, key=lambda name: classes[name]["rows"])
        share = classes[commonest]["rows"] / metrics["rows"]
        standing = "clearly" if metrics["accuracy_low"] > share else "not clearly"
        yield f"That is {standing} better than always saying {quote(commonest)} ({percent(share)})."
    if metrics["rows"] < MIN_RELIABLE_ROWS:
        yield "So few texts give only a rough figure."
    if not is_test:
        yield "These texts also tuned the model, which flatters it a little."


def _controls(outcome: Outcome) -> Iterator[str]:
    if not outcome.has_list:
        yield "There were no listed words to follow, and so none to adapt."
        return
    history, gains, unmeasured = outcome.history, outcome.gains, []
    if "list" in gains:
        yield _compared("The word list", gains["list"])
    else:
        unmeasured.append("the word list")
    if "adaptation" in gains:
        dropped = " It was not kept." * (history.kept_round == 0)
        yield _compared("Adaptation, which tests each entry,", gains["adaptation"]) + dropped
    elif len(history.rounds) == 1 or outcome.rule == "control":
        yield "Adaptation did not run, so no entry was tested."
    elif history.kept_round == 0:
        yield "Adaptation was not kept, since the model did as well or better before it."
    else:
        unmeasured.append("adaptation")
    if unmeasured:
        given = "" if outcome.validation else ", given labelled texts"
        yield (
            f"Whether {' or '.join(unmeasured)} helped was not measured; "
            f"`sana study` measures it{given}."
        )


def _compared(subject: str, gain: Gain) -> str:
    effect = "helped" if gain["low"] > 0 else "hurt" if gain["high"] < 0 else None
    return (
        f"{subject} {effect or 'made no clear difference'}: {points(gain['mean'])} points of "
        f"validation accuracy ({points(gain['low'])} to {points(gain['high'])})."
    )
