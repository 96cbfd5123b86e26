"""Chooses the three things to do next. Each rule speaks only if the run gave it cause.

No rule reads the test rows' scores, so following the advice cannot spoil the test.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from sana.analysis.evaluation.intervals import share_interval
from sana.analysis.reports.outcome import Outcome
from sana.analysis.reports.verdict import Step
from sana.core.errors import count, quote
from sana.core.wording import percent
from sana.corpus.splits import MIN_RELIABLE_ROWS

_STEPS, _NAMED = 3, 3
_SHEET = "sana suggest RUN DATA --output sheet.csv"
_DIFF = "sana diff RUN --data DATA"
_SURE = 0.9
_LOPSIDED_SHARE, _LOPSIDED_TEXTS = 0.9, 10
_WIDE_INTERVAL = 0.1
_STUDY_ROWS = 20  # With fewer, a study cannot set rows aside.
# A longer list is a general one, of which most entries are rightly never seen.
_OWN_LIST_ENTRIES = 200


def next_steps(outcome: Outcome) -> list[Step]:
    """The rules stand in order of urgency. A command is given only once."""
    if outcome.is_no_better_than_chance:
        return list(_start_over(outcome))
    rules = (
        _lopsided_answers,
        _harm,
        _few_labels,
        _failed_entries,
        _shortcuts,
        _doubtful_labels,
        _weak_class,
        _unsure_figure,
        _new_words,
        _unseen_entries,
        _unmeasured_list,
        _confirm,
    )
    steps: list[Step] = []
    for step in islice(chain.from_iterable(rule(outcome) for rule in rules), _STEPS):
        commands = [earlier["command"] for earlier in steps]
        if step["command"] and step["command"] in commands:
            number = commands.index(step["command"]) + 1
            step = _step(f"{step['advice']} Use the command of step {number}.")
        steps.append(step)
    return steps


def _start_over(outcome: Outcome) -> Iterator[Step]:
    """Such a model is not published, so these commands need no version."""
    yield _step("See that the texts and labels are read as you meant.", "sana check DATA")
    labels = count(len(outcome.history.plan.learned_keys), "labelled text")
    yield _step(f"Label more texts: {labels} taught it nothing that holds on others.")
    if outcome.has_list:
        yield _step(
            "See that the list marks words that tell the classes apart.",
            "sana check DATA --lexicon LIST",
        )
    else:
        yield _step("List a few words for each class, and give them to `--lexicon`.")


def _lopsided_answers(outcome: Outcome) -> Iterator[Step]:
    answers = outcome.unlabelled_answers
    if outcome.validation or answers.total() < _LOPSIDED_TEXTS:
        return
    ((name, most),) = answers.most_common(1)
    if most > _LOPSIDED_SHARE * answers.total():
        share = percent(most / answers.total(), 0)
        yield _step(f"List words for the other classes: {quote(name)} gets {share} of the texts.")
    elif unused := [name for name in outcome.classes if not answers[name]]:
        yield _step(f"List more words for the classes that no text gets: {_some(unused)}.")


def _harm(outcome: Outcome) -> Iterator[Step]:
    hurt = {part for part, gain in outcome.gains.items() if gain["high"] < 0}
    if "list" in hurt:
        yield _step("The list hurt, so train again without `--lexicon`, and compare.", _DIFF)
    if "adaptation" in hurt and outcome.history.kept_round:
        again = "train again with `--set adaptation.rule=control`"
        yield _step(f"Adaptation hurt, so {again}, and compare.", _DIFF)


def _few_labels(outcome: Outcome) -> Iterator[Step]:
    if not (validation := outcome.validation):
        yield _label(outcome, "Label a few texts of each class, to validate and calibrate it.")
    elif unjudged := [
        name for name in outcome.classes if not validation["per_class"].get(name, {}).get("rows")
    ]:
        yield _label(outcome, f"Label the classes that validation lacks: {_some(unjudged)}.")
    elif validation["rows"] < MIN_RELIABLE_ROWS:
        yield _label(outcome, f"Label more texts: only {validation['rows']:,} could be judged.")


def _failed_entries(outcome: Outcome) -> Iterator[Step]:
    groups, binding = outcome.audit.groups, dict(outcome.audit.word_list.binding)
    if failed := [
        entry for entry in (*groups["failed"], *groups["chance"]) if entry not in binding
    ]:
        yield _step(
            f"Drop or move listed words that failed their test: {_some(failed)}. "
            f"Edit the run's `{outcome.audit_file}`, train with it as `--lexicon`, and compare.",
            _DIFF,
        )


def _shortcuts(outcome: Outcome) -> Iterator[Step]:
    if fields := outcome.audit.fields:
        yield _step(
            f"Look for shortcuts: lines that start with {quote(fields[0].name + ':')} carry "
            f"{percent(fields[0].share, 0)} of the evidence. If new texts will differ there, "
            "remove those lines, train again and compare.",
            _DIFF,
        )


def _doubtful_labels(outcome: Outcome) -> Iterator[Step]:
    if doubtful := sum(a.confidence >= _SURE and not a.is_right for a in outcome.judged):
        yield _step(
            f"Check the labels that look wrong: on {count(doubtful, 'text')}, the model is at "
            f"least {_SURE:.0%} sure of another answer.",
            _SHEET,
        )


def _weak_class(outcome: Outcome) -> Iterator[Step]:
    """A class is weak if its recall is clearly below the recall over all classes."""
    classes = outcome.validation["per_class"] if outcome.validation else {}
    found = {
        name: (round(part["recall"] * part["rows"]), part["rows"])
        for name, part in classes.items()
        if part["rows"]
    }
    if not found:
        return
    name = min(found, key=lambda name: share_interval(*found[name])[1])
    (hits, rows), (all_hits, all_rows) = found[name], map(sum, zip(*found.values(), strict=True))
    if share_interval(hits, rows)[1] < all_hits / all_rows:
        yield _step(
            f"Add labels or listed words for {quote(name)}: the model finds {hits:,} of its "
            f"{count(rows, 'text')}.",
            _SHEET,
        )


def _unsure_figure(outcome: Outcome) -> Iterator[Step]:
    validation = outcome.validation
    if validation and not any(_few_labels(outcome)):
        width = validation["accuracy_high"] - validation["accuracy_low"]
        if width > _WIDE_INTERVAL:
            reason = f"the validation accuracy's interval is {100 * width:.0f} points wide"
            yield _label(outcome, f"Label more texts: {reason}.")


def _new_words(outcome: Outcome) -> Iterator[Step]:
    if words := [found.word for found in outcome.audit.unlisted if found.word[0].isalpha()]:
        start = "Extend the list" if outcome.audit.word_list.weights else "Start a word list"
        yield _step(
            f"{start}. The model leans on {_some(words)}: list those that belong to the task, "
            "and mark shortcuts as `ignore`.",
            "sana suggest RUN DATA",
        )


def _unseen_entries(outcome: Outcome) -> Iterator[Step]:
    unseen = outcome.audit.groups["unseen"]
    if unseen and len(outcome.audit.word_list.weights) <= _OWN_LIST_ENTRIES:
        yield _step(
            f"Check the spelling of listed words that no training text holds: {_some(unseen)}.",
            "sana check DATA --lexicon LIST",
        )


def _unmeasured_list(outcome: Outcome) -> Iterator[Step]:
    can_study = outcome.validation and outcome.validation["rows"] >= _STUDY_ROWS
    if can_study and outcome.has_list and "list" not in outcome.gains:
        yield _step(
            "Measure whether the list helps, with this training's other options.",
            "sana study DATA --lexicon LIST --out study",
        )


def _confirm(outcome: Outcome) -> Iterator[Step]:
    """Fills the places that are left when little was found to mend."""
    if not outcome.test:
        yield _step(
            "There was no test set, so score it on labelled texts that it has never seen.",
            "sana evaluate RUN new.csv",
        )
    yield _step(
        "Nothing else stands out, so read its evidence for texts of your own.", "sana serve RUN"
    )
    yield _step(
        "Before you rely on it, see that new texts are like those it learned from.",
        "sana check new.csv --against RUN",
    )
    yield _step("After your next training, see what it fixed and what it broke.", _DIFF)


def _label(outcome: Outcome, advice: str) -> Step:
    if pool := outcome.history.plan.unlabelled:
        return _step(f"{advice} This picks from your {count(pool, 'unlabelled text')}.", _SHEET)
    return _step(f"{advice} Add unlabelled texts to the data, and this picks from them.", _SHEET)


def _step(advice: str, command: str = "") -> Step:
    return {"advice": advice, "command": command}


def _some(names: Iterable[str]) -> str:
    quoted = [quote(name, 30) for name in islice(names, _NAMED + 1)]
    shown = ", ".join(quoted[:_NAMED])
    return f"{shown} and others" if len(quoted) > _NAMED else shown
