"""The word-list audit: how each entry fared in the tests, and what the model leans on instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.analysis.leanings import Evidences, Field, Leaning
from sana.corpus.lexicons.matching import LexiconMatcher
from sana.corpus.lexicons.word_list import WordList
from sana.serving.runtime.prediction import Prediction
from sana.training.classification.ngram_matrix import runs_of_rows
from sana.training.rows import Rows
from sana.training.rules import Outcome

# Under the signed rule any word passes half of its tests, and this rate earns half the full trust.
_CLEAR_RATE = 0.6
_CHUNK_WORDS = 2_000_000
_LEANED_ON = 40
GROUPS = {
    "passed": "Passed the counterfactual test",
    "chance": "Passed too seldom to trust",
    "failed": "Never passed",
    "untested": "Seen, but not tested",
    "unseen": "Never seen in training",
}


class Record(NamedTuple):
    """The training texts that hold an entry, that tested it, and in which it passed."""

    seen: int
    tested: int
    passed: int


@dataclass(frozen=True)
class Audit:
    word_list: WordList
    groups: dict[str, dict[str, Record]]  # By the keys of GROUPS, commonest entry first.
    unlisted: list[Leaning]
    fields: list[Field]
    signs: dict[str, float]  # For each class, how far the list's positive side speaks for it.
    texts: int  # Behind `unlisted` and `fields`.


def entry_records(word_list: WordList, train: Rows, outcomes: np.ndarray) -> dict[str, Record]:
    """In a text, an entry has the best outcome among its words and its repeats."""
    if not word_list.weights:
        return {}
    matcher = LexiconMatcher(word_list.weights)
    ids, starts = matcher.word_ids(tf.constant(train.tables["folded"], tf.string)), train.starts
    size = max(matcher.nodes.values()) + 1
    counts = np.zeros((len(Outcome), size), int)
    for run in runs_of_rows(train, _CHUNK_WORDS):
        lengths = train.lengths[run]
        span = slice(starts[run[0]], starts[run[0]] + lengths.sum())
        texts, results = np.repeat(np.arange(len(run)), lengths), outcomes[span]
        for length, firsts, nodes in matcher.matches(ids[train.per_word["word"][span]], lengths):
            best = np.max([results[firsts + offset] for offset in range(length)], 0)
            for level in Outcome:
                pairs = np.unique((texts[firsts] * size + nodes)[best >= level])
                counts[level] += np.bincount(pairs % size, minlength=size)
    return {entry: Record(*counts[:, node].tolist()) for entry, node in matcher.nodes.items()}


def audit(
    word_list: WordList,
    records: dict[str, Record],
    rule: str,
    answers: Sequence[tuple[str, Prediction]],
) -> Audit:
    groups: dict[str, dict[str, Record]] = {name: {} for name in GROUPS}
    for entry, record in sorted(records.items(), key=lambda item: (-item[1].seen, item[0])):
        groups[_group(record, rule)][entry] = record
    found = Evidences(answers)
    plus, minus = (
        found.covered_by(entry for entry, (side, _) in word_list.sides.items() if side == sign)
        for sign in "+-"
    )
    signed = found.pushes * (plus.astype(int) - minus)
    signs = {str(name): signed[found.labels == name].sum() for name in np.unique(found.labels)}
    unlisted = ~found.covered_by([*word_list.weights, *word_list.ignored])
    leanings, fields = found.leanings(unlisted, _LEANED_ON), found.fields(unlisted)
    return Audit(word_list, groups, leanings, fields, signs, len(answers))


def _group(record: Record, rule: str) -> str:
    if not record.tested:
        return "untested" if record.seen else "unseen"
    if not record.passed:
        return "failed"
    is_clear = rule == "paper" or record.passed >= _CLEAR_RATE * record.tested
    return "passed" if is_clear else "chance"
