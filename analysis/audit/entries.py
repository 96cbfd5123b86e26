"""The word-list audit: how each entry fared in the tests, and what the model leans on instead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sana.analysis.audit.leanings import Evidences, Field, Leaning
from sana.corpus.lexicons.word_list import WordList
from sana.serving.runtime.prediction import Prediction
from sana.training.classification.entry_records import Record

# Passing this share of the tests that luck would fail earns half the full trust.
_CLEAR_SKILL = 0.2
_LEANED_ON, _ATTENDED = 40, 10
GROUPS = {
    "passed": "Passed the counterfactual test",
    "chance": "Passed too seldom to trust",
    "failed": "Never passed",
    "untested": "Seen, but not tested",
    "unseen": "Never seen in training",
}


@dataclass(frozen=True)
class Audit:
    word_list: WordList
    groups: dict[
        str, dict[str, Record]
    ]  # By the keys of GROUPS, most doubtful and then commonest first.
    unlisted: list[Leaning]
    fields: list[Field]
    signs: dict[str, float]  # For each class, how far the list's positive side speaks for it.
    texts: int  # Behind `unlisted`, `fields` and `attended`.
    attended: dict[str, list[str]]  # The unlisted words that draw attention, by the texts' class.


def audit(
    word_list: WordList,
    records: dict[str, Record],
    rule: str,
    answers: Sequence[tuple[str, Prediction]],
) -> Audit:
    groups: dict[str, dict[str, Record]] = {name: {} for name in GROUPS}
    for entry, record in sorted(records.items(), key=_order):
        groups[_group(record, rule)][entry] = record
    # A rule's push would drown what the model has learned.
    answers = [(text, prediction) for text, prediction in answers if not prediction.rule]
    found = Evidences(answers)
    plus, minus = (
        found.covered_by(entry for entry, (side, _) in word_list.sides.items() if side == sign)
        for sign in "+-"
    )
    signed = found.pushes * (plus.astype(int) - minus)
    signs = {str(name): signed[found.labels == name].sum() for name in np.unique(found.labels)}
    unlisted = ~found.covered_by([*word_list.weights, *word_list.ignored])
    leanings, fields = found.leanings(unlisted, _LEANED_ON), found.fields(unlisted)
    return Audit(
        word_list,
        groups,
        leanings,
        fields,
        signs,
        len(answers),
        found.attended(unlisted, _ATTENDED),
    )


def _order(item: tuple[str, Record]) -> tuple:
    entry, record = item
    return min(record.margin or 0, 0), -record.seen, entry


def _group(record: Record, rule: str) -> str:
    if not record.tested:
        return "untested" if record.seen else "unseen"
    if not record.passed:
        return "failed"
    bar = record.chance + _CLEAR_SKILL * (1 - record.chance)
    is_clear = rule == "paper" or record.passed >= bar * record.tested
    return "passed" if is_clear else "chance"
