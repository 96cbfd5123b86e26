"""What the verdict says of runs whose answers and controls are made to order."""

import shlex
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.analysis.audit.entries import audit
from sana.analysis.audit.leanings import Field, Leaning
from sana.analysis.evaluation.answers import Answer, summarise
from sana.analysis.evaluation.intervals import paired_rows
from sana.analysis.reports.findings import findings
from sana.analysis.reports.next_steps import next_steps
from sana.analysis.reports.outcome import Outcome
from sana.cli.main import _parse
from sana.corpus.lexicons.word_list import WordList
from sana.serving.runtime.prediction import Prediction
from sana.serving.runtime.predictor import Predictor
from sana.training.classification.entry_records import Record
from sana.training.fitted import History
from sana.training.plan import Plan

CLASSES = ["a", "b"]
SHEET, DIFF = "sana suggest RUN DATA --output sheet.csv", "sana diff RUN --data DATA"
GOOD_LIST = {"good": Record(9, 9, 9)}


def judged(rows, wrong=0, confidence=0.7):
    """The classes take turns, and the first `wrong` rows get the other one."""
    return [
        Answer(f"text {n}", CLASSES[n % 2], CLASSES[(n + (n < wrong)) % 2], confidence)
        for n in range(rows)
    ]


def probabilities(found):
    return np.array([[0.9 if name in a.predicted else 0.1 for name in CLASSES] for a in found])


def metrics(found):
    thresholds = [0.5, 0.5] if found and isinstance(found[0].true, tuple) else None
    info = {"costly": False, "classes": CLASSES, "thresholds": thresholds, "abstain_below": 0}
    return summarise(Predictor(info, None), found) if found else None


def verdict(found, entries=GOOD_LIST, test=(), without=None, pool=None, kept=1, **changes):
    """`without` has the answers of each control, and `pool` those to the unlabelled texts."""
    folds = np.array([0] * len(found) + [-2] * sum((pool or {}).values()), int)
    history = History(
        name="",
        plan=replace(Plan.unjudged(len(folds)), folds=folds),
        trained_keys=np.array([]),
        rounds=[{"unlabelled_answers": pool or {}}] * 2,
        kept_round=kept,
        arrays={
            f"control-{part}": [probabilities(found), probabilities(other)]
            for part, other in (without or {}).items()
        },
    )
    blank = Prediction(
        label="a", probabilities={}, logits={}, bias={}, truncated=False, evidence=[]
    )
    audited = audit(WordList(dict.fromkeys(entries, 1.0)), entries, "signed", [("", blank)])
    outcome = Outcome(
        classes=changes.pop("classes", CLASSES),
        judged=found,
        validation=metrics(found),
        test=metrics(test),
        history=history,
        rule="signed",
        audit=replace(audited, **changes),
        audit_file="audits/1.txt",
    )
    steps = next_steps(outcome)
    return SimpleNamespace(
        said=" ".join(findings(outcome)),
        advice=[step["advice"] for step in steps],
        commands=[step["command"] for step in steps],
    )


def test_it_leads_with_the_accuracy_its_interval_and_a_yardstick():
    said = verdict(judged(1000, 100)).said
    assert said.startswith(
        "The model is right on 90.0% of 1,000 validation texts (95% interval 88.0% to 91.7%). "
        'That is clearly better than always saying "a" (50.0%).'
    )
    assert "flatters" in said
    assert "rough" not in said


def test_a_high_accuracy_on_unequal_classes_is_not_praised():
    found = [Answer(str(n), "ab"[n < 12], "ab"[n < 2]) for n in range(200)]
    assert 'not clearly better than always saying "a" (94.0%)' in verdict(found).said


def test_test_rows_give_the_figure_but_never_the_advice():
    good, bad = (verdict(judged(400, 40), test=judged(200, wrong, 0.99)) for wrong in (2, 90))
    assert "99.0% of 200 test texts" in good.said
    assert "flatters" not in good.said
    assert good.advice == bad.advice


def test_without_labels_it_gives_no_figure_and_asks_for_labels():
    found = verdict([], pool={"a": 200, "b": 100})
    assert not any(map(str.isdigit, found.said))
    for part in ("could not be measured", "not calibrated", "`sana study` measures it, given"):
        assert part in found.said
    assert ("300 unlabelled texts" in found.advice[0], found.commands[0]) == (True, SHEET)
    tested = verdict([], pool={"a": 200, "b": 100}, test=judged(200, 20)).said
    assert "90.0% of 200 test texts" in tested
    assert "not calibrated" in tested


def test_a_few_right_answers_prove_little():
    found = verdict(judged(4), without={"list": judged(4, 4)})
    assert "100.0% of 4 validation texts (95% interval 51.0% to 100.0%)" in found.said
    assert "rough" in found.said
    assert "list made no clear difference: +100.0" in found.said
    assert found.advice[0].startswith("Label more texts: only 4")


def test_with_several_labels_every_one_must_be_right():
    both = [Answer(str(n), ("a", "b")[: n % 3], ("a", "b")[: n % 3]) for n in range(120)]
    lacking = [answer._replace(predicted=answer.predicted[:1]) for answer in both]
    said = verdict(lacking, without={"list": both}).said
    assert "gets every label right for 66.7%" in said
    assert "micro F1 is 80.0%" in said
    assert "list hurt: -33.3 points" in said
    assert "always saying" not in said


@pytest.mark.parametrize(
    ("wrong", "effect"),
    [(80, "helped: +10.0"), (42, "made no clear difference: +0.5"), (0, "hurt: -10.0")],
)
@pytest.mark.parametrize(
    ("part", "subject", "other"),
    [("list", "The word list", "adaptation"), ("adaptation", "each entry,", "the word list")],
)
def test_a_control_says_helped_hurt_or_neither(wrong, effect, part, subject, other):
    found = verdict(judged(400, 40), without={part: judged(400, wrong)})
    assert f"{subject} {effect} points" in found.said
    assert f"Whether {other} helped was not measured; `sana study` measures it." in found.said
    assert ("hurt" in found.advice[0]) == (wrong == 0)


def test_copies_of_one_text_are_not_proof():
    found, control = (
        [a._replace(text="Same", true="a", predicted=answer) for a in judged(20)] + judged(100)
        for answer in "ab"
    )
    assert "no clear difference" in verdict(found, without={"list": control}).said


def test_nothing_is_credited_to_a_list_or_a_round_that_the_model_lacks():
    assert "helped" not in verdict(judged(400), entries={}).said
    assert "Adaptation was not kept" in verdict(judged(400), kept=0).said


WORD = Leaning("superb", "a", 0.1, 9, 1.0, ("", "superb", ""))
WEAK = [a._replace(predicted="a") if n < 120 else a for n, a in enumerate(judged(400))]


@pytest.mark.parametrize(
    ("run", "advice", "command"),
    [
        ({"entries": {"film": Record(9, 9, 0)}}, 'failed their test: "film"', DIFF),
        ({"found": judged(400, 6, 0.95)}, "on 6 texts, the model is at least 90% sure", SHEET),
        ({"found": WEAK}, '"b": the model finds 140 of its 200', SHEET),
        ({"found": judged(120, 30)}, "interval is 15 points wide", SHEET),
        ({"classes": [*CLASSES, "c"]}, 'validation lacks: "c"', SHEET),
        ({"fields": [Field("From", 9, 0.3, [])]}, '"From:" carry 30%', DIFF),
        ({"unlisted": [WORD]}, 'Extend the list. The model leans on "superb"', "sana suggest RUN"),
        ({"unlisted": [WORD], "entries": {}}, "Start a word list", "sana suggest RUN"),
        ({"entries": {"godo": Record(0, 0, 0)}}, 'holds: "godo"', "sana check DATA --lexicon"),
        ({"found": [], "pool": {"a": 99, "b": 1}}, '"a" gets 99%', ""),
        ({}, "Measure whether the list helps", "sana study DATA"),
    ],
)
def test_a_finding_brings_its_step_and_a_sound_run_does_not(run, advice, command):
    found = verdict(**{"found": judged(400, 6)} | run)
    assert advice in found.advice[0]
    assert found.commands[0].startswith(command)
    sound = verdict(judged(400, 6), without={"list": judged(400, 60)})
    assert advice not in " ".join(sound.advice)


def test_a_model_that_is_refused_gets_commands_that_need_no_version():
    found = verdict(judged(400, 200))
    assert "no better than chance" in found.said
    assert not any("RUN" in command for command in found.commands)


@given(st.integers(0, 150), st.floats(0, 1), st.booleans(), st.booleans(), st.booleans())
def test_there_are_always_three_steps_and_no_command_twice(pairs, wrong, sure, listed, tested):
    rows = judged(2 * pairs, round(pairs * wrong), 0.95 if sure else 0.6)
    found = verdict(rows, GOOD_LIST if listed else {}, judged(10 * tested))
    commands = list(filter(None, found.commands))
    assert len(set(found.advice)) == 3
    assert len(set(commands)) == len(commands)
    for command in commands:
        assert _parse(shlex.split(command)[1:]).handler


@pytest.mark.parametrize("rows", [8, 30, 300])
@pytest.mark.parametrize(("won", "lost"), [(0.02, 0.02), (0.2, 0.05), (0.4, 0.4)])
def test_the_paired_interval_covers_the_truth(rows, won, lost):
    draws = np.random.default_rng(0).choice(3, (1000, rows), p=[won, lost, 1 - won - lost])
    found = [paired_rows(draw != 1, draw != 0) for draw in draws]
    assert np.mean([gain["low"] <= won - lost <= gain["high"] for gain in found]) > 0.93
